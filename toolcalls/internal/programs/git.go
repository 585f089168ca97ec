package programs

import (
	"slices"
	"strings"

	"github.com/hearsay-gateway/hearsay/toolcalls/action"
	"github.com/hearsay-gateway/hearsay/toolcalls/internal/effects"
)

// gitLogOptions are those of the commands that show commits or differences.
var gitLogOptions = options{
	flag: "--name-only --name-status --stat --numstat --shortstat --patch --summary --quiet",
	text: "-n --max-count --skip --author --committer --grep --since --until --after --before -S -G --diff-filter -L --date",
	// These take a value only when it is attached, so that none is mistaken for an operand.
	suffix: "-U -M -C -B", write: "--output", read: "-O", hides: "--ext-diff",
}

var gitMessageOptions = options{text: "-m --message --author --date -C -c --fixup --squash --trailer", suffix: "-S -u", read: "-F --file -t --template", hides: "--pathspec-from-file"}

func git() program {
	local := func(names string, o options, run func(*call)) program {
		return program{names: names, class: action.Git, options: o, run: run}
	}
	merging := options{text: "-m --message -X --strategy-option --strategy --onto -s", read: "-F --file"}
	return program{
		names: "git", class: action.Inspect, ownOptions: true, run: gitSettings,
		options: options{
			flag: "--no-pager -P -p --paginate --no-optional-locks --literal-pathspecs --no-replace-objects -v",
			text: "-c --git-dir --work-tree", chdir: "-C", hides: "--exec-path --config-env",
		},
		commands: slices.Concat(gitRemoteCommands(), []program{
			{names: "status check-ignore check-attr", class: action.Git, inert: true},
			{names: "merge-base rev-parse describe", class: action.Git, inert: true, run: gitPrintsName},
			{names: "show-ref for-each-ref name-rev count-objects cherry show-branch version var check-ref-format verify-commit ls-tree", class: action.Git, inert: true},
			{names: "ls-files", class: action.Git, inert: true, options: options{read: "-X --exclude-from"}, run: gitPrintsFiles},
			{names: "diff log show whatchanged shortlog rev-list diff-tree diff-index diff-files range-diff", class: action.Git, shared: &gitLogOptions, run: gitShows},
			local("blame annotate", options{text: "-L", read: "--contents -S --ignore-revs-file"}, gitShows),
			local("cat-file hash-object", options{text: "-t", hides: "--batch --batch-command --stdin-paths"}, gitShows),
			local("grep", options{text: "-e -A -B -C -m --max-depth", read: "-f", hides: "-O --open-files-in-pager"}, gitGreps),
			{names: "format-patch", class: action.Git, shared: &gitLogOptions, options: options{touch: "-o --output-directory"}},
			local("archive", options{text: "--format --prefix", write: "-o --output", read: "--add-file", get: "--remote", runs: "--exec"}, gitShows),
			{names: "add stage", class: action.Git, options: options{hides: "--pathspec-from-file"}, run: gitStages},
			{names: "commit", class: action.Git, shared: &gitMessageOptions, run: gitStages},
			{names: "tag notes", class: action.Git, shared: &gitMessageOptions},
			{names: "merge cherry-pick revert", class: action.Git, shared: &merging, run: gitMerges},
			{names: "rebase", class: action.Git, shared: &merging, options: options{runs: "-x --exec"}, run: gitMerges},
			local("branch", options{flag: "--delete --force --show-current", text: "--format --sort -u --set-upstream-to", destroys: "-D"}, gitBranches),
			local("switch", options{text: "-c --create -C --force-create --orphan", destroys: "-f --force --discard-changes"}, gitResetsBranch),
			local("checkout", options{text: "-b -B --orphan", destroys: "-f --force", hides: "--pathspec-from-file"}, gitChecksOut),
			local("restore", options{flag: "--staged --worktree", text: "-s --source", hides: "--pathspec-from-file"}, gitChecksOut),
			local("reset", options{destroys: "--hard --merge"}, nil),
			local("clean", options{flag: "--dry-run", text: "-e --exclude"}, func(c *call) {
				if !c.on("-n --dry-run") {
					c.exec.Class = action.Destroy
				}
			}),
			local("rm", options{flag: "--cached", hides: "--pathspec-from-file"}, func(c *call) {
				for _, name := range c.operands {
					if !c.on("--cached") {
						c.Access(action.Write, action.Remove, c.pathspec(name), c.has("-r"))
					}
				}
			}),
			local("mv", options{}, runCopy),
			local("apply", options{flag: "--check --stat --numstat --reverse --apply", text: "-p -C --directory --exclude --include", hides: "--unsafe-paths", write: "--build-fake-ancestor"}, gitApplies),
			local("am", options{flag: "--abort --continue --skip", text: "-p --directory"}, gitApplies),
			local("init", options{text: "-b --initial-branch", hides: "--template --separate-git-dir --bare"}, func(c *call) {
				c.MakeFolder(orHere(c.operands)[0])
			}),
			local("config", options{
				flag: "--global --system --local --get --get-all --get-regexp --list --unset --unset-all --remove-section --rename-section --edit", text: "-f --file --type --default", hides: "--blob",
			}, gitConfigures),
			local("symbolic-ref write-tree commit-tree mktree pack-refs fsck rerere sparse-checkout", options{read: "-F"}, nil),
			local("update-index", options{text: "--chmod", hides: "--cacheinfo --index-info --stdin"}, gitStages),
			local("help", options{hides: "-w --web -i --info"}, nil),
			local("gc", options{destroys: "--prune"}, nil),
			{names: "prune filter-branch filter-repo update-ref", class: action.Destroy},
			{names: "credential credential-store credential-cache credential-osxkeychain credential-manager", class: action.Secret},
			{names: "stash", class: action.Git, shared: &gitLogOptions, options: options{flag: "-u -a -k -p -q --include-untracked --keep-index --all --staged", text: "-m --message"},
				otherwise: &program{class: action.Git}, commands: []program{
					{names: "drop clear", class: action.Destroy},
					{names: "push save pop apply list branch", class: action.Git},
					{names: "show", class: action.Git, run: gitShows},
				}},
			{names: "reflog", class: action.Git, shared: &gitLogOptions, run: func(c *call) {
				if has("expire delete drop", c.operand(0).Text) {
					c.qualify(action.Destroy, c.operand(0).Text)
				}
			}},
			{names: "bisect", class: action.Git, commands: []program{
				{names: "start good bad new old skip reset log", class: action.Git},
				{names: "run", class: action.Git, raw: true, run: func(c *call) { c.wrap(c.operands) }},
			}},
			{names: "worktree", class: action.Git, commands: []program{
				{names: "list prune lock unlock repair", class: action.Git},
				{names: "add", class: action.Git, options: options{text: "-b -B --reason"}, operands: []role{writeTree, text}},
				{names: "move", class: action.Git, operands: []role{text, writeTree}, run: func(c *call) {
					c.Move(c.operand(0), c.operand(1), true)
				}},
				{names: "remove", class: action.Git, options: options{destroys: "-f --force"}, run: func(c *call) {
					// Unless it is forced, git keeps a worktree that holds changes.
					for _, name := range c.operands {
						c.Remove(name, true, action.Prune)
					}
				}},
			}},
		}),
	}
}

func mayBeSeveral(w word) bool { return w.Splits || w.IsNames() }

func (c *call) gitConfig() word { return c.Absolute(c.gitRoot()).Join(effects.Literal(".git/config")) }

// gitRoot is the top of the repository: the workspace, for a command that runs in it.
func (c *call) gitRoot() word {
	if c.Inside(c.Dir) {
		return c.Root()
	}
	return c.Dir
}

// pathspec reads one of git's path patterns, in which a star also matches slashes.
func (c *call) pathspec(spec word) word {
	if !spec.IsLiteral() {
		return spec
	}
	name := spec.Text
	if magic, rest, ok := strings.Cut(name, ")"); ok && strings.HasPrefix(magic, ":(") {
		name = rest
	} else if rest, ok := strings.CutPrefix(name, ":/"); ok {
		return c.Absolute(c.gitRoot()).Join(effects.Glob(rest))
	}
	if name = strings.ReplaceAll(strings.TrimPrefix(name, ":"), `\`, ""); strings.HasPrefix(name, "*") {
		return effects.Wildcard("**/").Concat(effects.Glob(name))
	}
	return effects.Glob(name)
}

func isExclusion(spec word) bool { return hasPrefixOf(":! :^ :(exclude", spec.Prefix()) }

// isRevision reports whether an operand looks like a commit or a range rather than a file.
func isRevision(operand word) bool {
	name := operand.Text
	if !operand.IsLiteral() {
		return !operand.IsUnknown() && !operand.IsNames() && operand.Prefix() == "" || hasPrefixOf("origin/ upstream/ HEAD", operand.Prefix())
	}
	return !strings.Contains("/"+name+"/", "/../") && !hasPrefixOf("/ ~ .", name) && (hasPrefixOf("HEAD origin/ upstream/ refs/ stash@ @", name) ||
		has("main master", name) || strings.Contains(name, "..") || strings.ContainsAny(name, "^~") || strings.Trim(name, "0123456789abcdef") == "")
}

// gitShows reports the files whose content a command prints.
func gitShows(c *call) {
	class := action.Content
	if c.has("--name-only --name-status --stat --numstat --shortstat --quiet") || has("log shortlog rev-list", c.exec.Words[1]) {
		if !c.has("-p -u --patch -U -L -S -G -c --cc --unified --word-diff --patch-with-stat --patch-with-raw --binary") {
			class = action.List
		}
	}
	for _, lines := range c.values("-L") {
		if at := strings.LastIndexByte(lines.Text, ':'); at >= 0 || !lines.Readable() {
			c.Read(orUnknown(lines, lines.Text[at+1:]), action.Content)
		}
	}
	for i, operand := range c.operands {
		isPath := c.dashes >= 0 && i >= c.dashes
		switch at := strings.LastIndexByte(operand.Text, ':'); {
		case isExclusion(operand):
		case !isPath && at >= 0 && !hasPrefixOf(":( :/", operand.Text):
			// REVISION:PATH counts from the top, unless it starts with a dot folder.
			_, name, found := operand.Cut(":")
			if operand.IsLiteral() || !found && !operand.IsUnknown() && !strings.ContainsAny(operand.Text[at:], "$%*?[0") {
				name = effects.Literal(operand.Text[at+1:])
			} else if !found {
				name = effects.Unknown(operand.Text)
			}
			if !hasPrefixOf("./ ../", name.Text) {
				name = c.Absolute(c.gitRoot()).Join(name)
			}
			c.Read(name, action.Content)
		case isPath || c.has("--no-index") || c.dashes < 0 && !isRevision(operand):
			c.Access(action.Read, class, c.pathspec(operand), c.has("--no-index"))
		}
	}
	if format, _ := c.value("--format --pretty"); c.has("--name-only") && c.exec.Words[1] == "diff" {
		gitPrintsFiles(c)
	} else if format.Is("%H") || format.Is("%h") || c.exec.Words[1] == "rev-list" && !c.has("--format --pretty --objects") {
		c.out = effects.Lines(effects.Token("$COMMIT"))
		if c.has("--count") {
			c.out = effects.Line(effects.Number())
		}
	}
}

// orUnknown returns a part of a word, which is known only if the word is.
func orUnknown(whole word, part string) word {
	if whole.IsLiteral() {
		return effects.Literal(part)
	}
	return effects.Unknown(whole.Text)
}

func gitGreps(c *call) {
	paths := c.operands
	if !c.has("-e -f") {
		paths = c.after(1)
	}
	searched := false
	for _, operand := range paths {
		if !isExclusion(operand) && !isRevision(operand) {
			c.ReadTree(c.pathspec(operand), action.Content)
			searched = true
		}
	}
	if !searched {
		c.ReadTree(effects.Literal("."), action.Content)
	}
	if c.has("-l --files-with-matches --name-only") {
		c.operands, c.given = paths, nil
		gitPrintsFiles(c)
	}
}

func gitPrintsFiles(c *call) {
	if c.has("--format -s --stage -t -v --line-prefix --src-prefix") {
		return
	}
	var names []word
	for i, operand := range c.operands {
		if isExclusion(operand) || c.exec.Words[1] == "diff" && (i < c.dashes || c.dashes < 0 && isRevision(operand)) {
			continue
		}
		spec := c.pathspec(operand)
		if names = append(names, spec); spec.IsLiteral() && c.MayBeFolder(spec) {
			names = append(names, spec.Below(effects.Wildcard("*")))
		}
	}
	if names == nil {
		names = []word{effects.Wildcard("**/*")}
	}
	c.out = effects.Lines(names...)
}

func gitPrintsName(c *call) {
	switch {
	case len(c.given) == 1 && len(c.operands) == 0 && c.has("--show-toplevel") && c.Inside(c.Dir):
		c.out = effects.Line(c.Absolute(c.Root()))
	case len(c.given) == 1 && len(c.operands) == 0 && c.has("--git-dir") && c.Inside(c.Dir):
		c.out = effects.Line(c.gitConfig().Parent())
	case slices.ContainsFunc(c.given, func(o option) bool {
		return !has("--short --abbrev-ref --verify --tags --always --abbrev --fork-point -q", o.name)
	}):
	case c.exec.Words[1] == "rev-parse" && (len(c.operands) != 1 || !isRevision(c.operands[0]) || strings.Contains(c.operands[0].Text, ":")):
		// What it cannot resolve, rev-parse prints as it is.
	default:
		c.out = effects.Line(optionalToken("$COMMIT"))
	}
}

func optionalToken(spelling string) word {
	token := effects.Token(spelling)
	token.Optional = true
	return token
}

func gitBranches(c *call) {
	if c.has("-d --delete") && c.has("-f --force") {
		c.qualify(action.Destroy, "-D")
	} else if c.has("-f --force") || c.has("-M -C") && len(c.operands) > 1 {
		c.qualify(action.Destroy, "--force")
	}
	if len(c.given) == 1 && c.has("--show-current") {
		c.out = effects.Line(optionalToken("$BRANCH"))
	}
}

func gitStages(c *call) {
	for _, name := range c.operands {
		if !isExclusion(name) {
			c.Read(c.pathspec(name), action.Use)
		}
	}
}

func gitMerges(c *call) {
	// Git runs any other strategy as the program git-merge-NAME.
	for _, strategy := range c.values("-s --strategy") {
		if has("merge rebase pull", c.exec.Words[1]) && !has("ort ours recursive resolve octopus subtree", strategy.Text) {
			c.Hidden("git --strategy "+strategy.Text, "it makes git run another program")
		}
	}
}

// gitResetsBranch reports a branch that is made to start elsewhere, whatever it held.
func gitResetsBranch(c *call) {
	if c.has("-B -C --force-create") && len(c.operands) > 0 {
		c.qualify(action.Destroy, "--force")
	}
}

// gitChecksOut tells a change of branch from throwing away changes to files.
func gitChecksOut(c *call) {
	paths := c.operands
	switch {
	case c.exec.Words[1] == "restore":
		if c.has("-S --staged") && !c.has("-W --worktree") {
			return
		}
	case c.dashes >= 0:
		paths = c.after(c.dashes)
	case c.has("-b -B --orphan --detach -t --track"):
		gitResetsBranch(c)
		return
	case len(paths) > 0 && !c.has("--ours --theirs") && isBranch(paths[0]):
		paths = paths[1:]
	}
	if len(paths) == 0 && c.has("-p --patch") {
		c.qualify(action.Destroy, "--patch")
	}
	for _, name := range paths {
		name = c.pathspec(name)
		mayBeFolder := c.MayBeFolder(name) && !has("Makefile Dockerfile LICENSE Gemfile .gitignore", name.Base().Text)
		switch {
		case !name.IsLiteral() || mayBeFolder:
			// The command itself then stands for the loss.
			c.qualify(action.Destroy, name.Text)
			c.Restore(name, "")
		case c.has("--ours --theirs"):
			c.Restore(name, action.Resolve)
		default:
			c.Restore(name, action.Revert)
		}
	}
}

// Only the disk can tell a branch from a path. These names are folders far more often.
const sourceFolders = "src lib pkg cmd internal packages apps app tests scripts vendor public Makefile Dockerfile Gemfile"

// isBranch reports whether the first operand of git checkout looks like no path.
func isBranch(operand word) bool {
	if has(sourceFolders, operand.Text) || hasPrefixOf("src/ lib/ pkg/ cmd/ packages/", operand.Text) {
		return false
	}
	if isRevision(operand) || operand.Is("-") {
		return true
	}
	base := operand.Base().Text
	extension := base[strings.LastIndexByte(base, '.')+1:]
	return operand.IsLiteral() && !hasPrefixOf(". / ~ :", operand.Text) && !strings.HasSuffix(operand.Text, "/") && !strings.ContainsAny(operand.Text, "*?[") &&
		(extension == base || extension == "x" || identifier(extension) != extension)
}

func gitApplies(c *call) {
	if c.has("--abort --continue --skip") {
		return
	}
	patches := []effects.Stream{c.Stdin}
	if len(c.operands) > 0 && !c.operands[0].Is("-") {
		patches = nil
		for _, name := range c.operands {
			patches = append(patches, c.Open(name))
		}
	}
	if c.on("--check --stat --numstat") && !c.has("--apply") {
		return
	}
	for _, content := range patches {
		c.applyPatch(content, "-p")
	}
}
