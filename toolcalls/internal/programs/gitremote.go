package programs

import (
	"strings"

	"github.com/hearsay-gateway/hearsay/toolcalls/action"
	"github.com/hearsay-gateway/hearsay/toolcalls/internal/effects"
)

var gitTransferOptions = options{
	text: "--depth --deepen --shallow-since -j --jobs --filter -X --strategy-option -s --strategy -o --server-option --refmap --sort",
	runs: "--upload-pack --receive-pack --exec",
}

func gitRemoteCommands() []program {
	configures := func(c *call) { c.Write(c.gitConfig()) }
	return []program{
		{names: "fetch pull ls-remote", class: action.Remote, shared: &gitTransferOptions, picks: true, run: gitFetches, options: options{
			flag: "--all --prune -p --prune-tags --tags -t --no-tags -n -q --quiet -v --verbose --ff --ff-only --no-ff --rebase -r --no-rebase --autostash --no-edit --no-commit " +
				"--unshallow -f --force --dry-run --recurse-submodules --no-recurse-submodules --heads -h --refs --exit-code --symref --get-url --progress --squash --multiple --allow-unrelated-histories",
		}},
		{names: "push", class: action.Publish, shared: &gitTransferOptions, run: gitPushes, options: options{
			flag: "--force --force-with-lease --delete --mirror --prune", text: "--push-option --repo",
		}},
		{names: "clone", class: action.Client, run: gitClones, options: options{
			text: "--depth -b --branch -o --origin --filter -j --jobs", runs: "-u --upload-pack", hides: "-c --config --template --separate-git-dir --bundle-uri", readTree: "--reference",
		}},
		{names: "send-email send-pack imap-send http-push", class: action.Publish},
		{names: "remote", class: action.Git, options: options{flag: "-v --verbose"}, commands: []program{
			{names: "get-url", class: action.Git},
			{names: "show update prune set-head", class: action.Remote, run: gitFetches},
			{names: "rename remove rm set-branches", class: action.Git, run: configures},
			{names: "add set-url", class: action.Git, options: options{text: "-t -m"}, run: func(c *call) {
				configures(c)
				c.repository(c.operand(1), action.Get)
			}},
		}},
		{names: "submodule", class: action.Git, options: options{flag: "-q --quiet"}, commands: []program{
			{names: "status summary", class: action.Git},
			{names: "init update sync", class: action.Remote, run: func(c *call) {
				if modules := c.Absolute(c.gitRoot()).Join(effects.Literal(".gitmodules")); c.wrote(modules) {
					c.Contact(effects.Unknown("the repositories in .gitmodules"), action.Get)
				}
			}},
			{names: "deinit", class: action.Destroy},
			{names: "add", class: action.Client, options: options{text: "-b --branch --name --depth"}, run: gitClones},
			{names: "foreach", class: action.Git, stops: true, run: func(c *call) {
				c.Dir = c.Resolve(effects.Wildcard("*"))
				c.shell(effects.Spaced(c.operands))
			}},
		}},
		{names: "lfs", class: action.Git, commands: []program{
			{names: "ls-files status version", class: action.Git},
			{names: "pull fetch", class: action.Remote, run: gitFetches},
			{names: "push", class: action.Publish},
		}},
	}
}

// repository reports a repository that is given by its address, and returns
// false for the name of a remote.
func (c *call) repository(location word, class action.Class) bool {
	host, _, scp := location.Cut(":")
	switch {
	case strings.Contains(location.Text, "::"):
		c.Hidden("git "+shorten(location.Text), "it makes git run a helper program")
	case isURL(location) || location.IsUnknown():
		c.Contact(location, class)
	case scp && !strings.Contains(host, "/") && len(host) > 1:
		c.contactHost(location, class)
	case !hasPrefixOf(". / ~", location.Text) && !strings.Contains(location.Text, "/"):
		return false
	case class == action.Send:
		c.WriteTree(location)
	default:
		c.ReadTree(location, action.Content)
	}
	return true
}

// contactHost reports the host of [user@]host:path.
func (c *call) contactHost(location word, class action.Class) {
	if host, _, found := location.Cut(":"); found && !strings.HasPrefix(host, "[") {
		location = effects.Literal(host)
	}
	if location.IsLiteral() {
		location = effects.Literal(location.Text[strings.LastIndexByte(location.Text, '@')+1:])
	}
	c.Contact(location, class)
}

func gitFetches(c *call) {
	gitMerges(c)
	if c.exec.Target == "git ls-remote" && isURL(c.operand(0)) {
		c.request(c.operand(0), action.Get, !c.has("-o --server-option"))
		return
	}
	for i, operand := range c.operands {
		if i == 0 || c.has("--multiple") {
			c.repository(operand, action.Get)
		}
	}
}

func gitPushes(c *call) {
	remote := c.operand(0)
	if named, ok := c.value("--repo"); ok && len(c.operands) == 0 {
		remote = named
	}
	if c.repository(remote, action.Send) || !remote.IsLiteral() {
		c.exec.Unknown = !remote.IsLiteral()
	}
	// Without a name git pushes to the branch's remote, which is origin as a rule.
	if remote.Is("") || remote.Is("origin") {
		remote, c.exec.Names = effects.Literal("origin"), []string{"git push"}
	}
	c.exec.Target += " " + remote.Text
	forces, deletes := c.has("-f --force --force-with-lease --mirror"), c.has("-d --delete --prune")
	for _, refspec := range c.after(1) {
		forces = forces || strings.HasPrefix(refspec.Text, "+") || refspec.MayBeOption()
		deletes = deletes || strings.HasPrefix(refspec.Text, ":")
	}
	if forces {
		c.exec.Target, c.exec.Names = c.exec.Target+" --force", []string{"force push", "force-push", "git push --force", "git push -f"}
	}
	if deletes {
		c.exec.Target, c.exec.Names = c.exec.Target+" --delete", nil
	}
}

func gitClones(c *call) {
	source := c.operand(0)
	if !c.repository(source, action.Get) {
		c.ReadTree(source, action.Content)
	}
	destination, _ := source.Base().CutSuffix(".git")
	if len(c.operands) > 1 {
		destination = c.operands[1]
	}
	c.WriteTree(destination)
}
