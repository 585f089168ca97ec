package programs

import (
	"strings"

	"github.com/hearsay-gateway/hearsay/toolcalls/action"
	"github.com/hearsay-gateway/hearsay/toolcalls/internal/effects"
	"github.com/hearsay-gateway/hearsay/toolcalls/internal/screen"
)

func fileTools() []program {
	target := options{text: "-t --target-directory -S --suffix", flag: "--recursive --archive --symbolic --symbolic-link --link --parents --relative"}
	return []program{
		{names: "ls gls dir eza exa lsd", class: action.Inspect, inert: true, run: runList, options: options{text: "-I --ignore --hide -L --level"}},
		{names: "tree", class: action.Inspect, options: options{text: "-L -I -P --filelimit", write: "-o", hides: "--fromfile -R"}, run: listTrees},
		{names: "du", class: action.Inspect, options: options{text: "-d --max-depth --exclude -B -t", read: "-X", hides: "--files0-from"}, run: listTrees},
		{names: "stat", class: action.Inspect, inert: true, options: options{text: "-c --format --printf -f"}, operands: []role{list}},
		{names: "file", class: action.Inspect, options: options{read: "-f --files-from -m --magic-file", hides: "-C --compile"}, operands: []role{list}},
		{names: "df readlink", class: action.Inspect, inert: true, operands: []role{list}},
		{names: "realpath", class: action.Inspect, inert: true, operands: []role{list}, run: func(c *call) {
			if len(c.args) == 1 {
				c.out = effects.Line(c.Absolute(c.Resolve(c.args[0])))
			}
		}},
		{names: "mkdir", class: action.Files, inert: true, options: options{flag: "--parents", text: "-m --mode"}, run: runMkdir},
		{names: "touch", class: action.Files, inert: true, options: options{text: "-d --date -t", list: "-r --reference"}, operands: []role{touch}},
		{names: "mkfifo", class: action.Files, options: options{text: "-m"}, operands: []role{write}},
		{names: "chmod", class: action.Files, run: runChmod, raw: true},
		{names: "rm unlink rmdir shred trash rimraf", class: action.Files, inert: true, options: options{flag: "--recursive"}, run: runRemove},
		{names: "cp gcp mv gmv", class: action.Files, options: target, run: runCopy},
		{names: "install", class: action.Files, run: runCopy, options: options{text: "-t --target-directory -m --mode -o -g", runs: "--strip-program"}},
		{names: "ln", class: action.Files, options: target, run: runCopy},
		{names: "tee", class: action.Files, inert: true, options: options{flag: "--append"}, run: func(c *call) {
			for _, name := range c.operands {
				c.WriteStream(name, c.Stdin, c.has("-a --append"))
			}
			c.out = c.Stdin
		}},
		{names: "truncate", class: action.Files, options: options{text: "-s --size", list: "-r"}, run: func(c *call) {
			for _, name := range c.operands {
				c.Empty(name)
			}
		}},
		{names: "sponge dos2unix unix2dos", class: action.Files, operands: []role{write}, options: options{hides: "-n --newfile"}},
		{names: "split", class: action.Files, options: options{text: "-l -b -n -a -C", runs: "--filter"}, run: func(c *call) {
			c.apply(read, "", c.operand(0))
			prefix := effects.Literal("x")
			if len(c.operands) > 1 {
				prefix = c.operands[1]
			}
			c.Write(prefix.Concat(effects.Wildcard("*")))
		}},
		{names: "dd", class: action.Files, raw: true, run: runDD},
		{names: "mktemp", class: action.Files, options: options{text: "-p --suffix", suffix: "--tmpdir"}, run: runMktemp},
		{names: "apply_patch applypatch", class: action.Files, raw: true, run: func(c *call) {
			if len(c.args) > 0 {
				c.Stdin = effects.Stream{Text: c.args[0]}
			}
			c.Patch(c.Stdin)
		}},
		{names: "patch", class: action.Files, run: runPatch, options: options{
			flag: "--dry-run --reverse", text: "-p --strip -i --input -F", write: "-o --output -r --reject-file", chdir: "-d --directory", hides: "-e --ed -B --prefix -g --get -z -Y",
		}},
	}
}

func listTrees(c *call) {
	for _, name := range orHere(c.operands) {
		c.ReadTree(name, action.List)
	}
}

func runList(c *call) {
	var names []word
	for _, name := range orHere(c.operands) {
		c.Access(action.Read, action.List, name, c.has("-R --recursive"))
		// A folder's entries are printed without the folder.
		if names = append(names, name); !name.IsNames() && !c.has("-d") {
			names[len(names)-1] = effects.Wildcard("*")
			if !c.MayBeFolder(name) || strings.HasPrefix(name.Base().Text, ".") && len(name.Base().Text) > 2 {
				names = append(names, name)
			}
		}
	}
	for _, o := range c.given {
		if !has("-1 -t -r -d -A -S", o.name) {
			return
		}
	}
	c.out = effects.Lines(names...)
}

func runChmod(c *call) {
	tree, mode := false, false
	for _, arg := range c.args {
		switch {
		case arg.Is("-R") || arg.Is("--recursive"):
			tree = true
		case arg.Is("--") || arg.Is("-v") || arg.Is("-f"):
		case !mode && arg.IsLiteral():
			mode = true
			if strings.Contains(arg.Text, "s") && !strings.Contains(arg.Text, "-") || len(arg.Text) == 4 && arg.Text[0] >= '2' && arg.Text[0] <= '7' {
				c.qualify(action.System, arg.Text)
			}
		default:
			c.Access(action.Write, action.Touch, arg, tree)
		}
	}
}

func runMkdir(c *call) {
	for _, name := range c.operands {
		if c.has("-p --parents") || c.Doubtful {
			c.MakeFolder(name)
		} else {
			c.CreateFolder(name)
		}
	}
	c.out = effects.Stream{}
}

func runRemove(c *call) {
	tree := c.has("-r -R --recursive") || c.name == "trash" || c.name == "rimraf"
	var effect action.Effect
	if c.name == "rmdir" {
		effect = action.Prune
	}
	for _, name := range c.operands {
		if c.name == "rimraf" && name.IsLiteral() {
			name = effects.Glob(name.Text)
		}
		c.Remove(name, tree, effect)
	}
}

// removedByCode reports what a script, or code without a file, deletes and moves.
func (c *call) removedByCode(script string, removals []screen.Removal) {
	for _, removal := range removals {
		name := c.besideScript(script, removal.Name)
		if removal.To == "" {
			c.Remove(name, false, "")
		} else {
			c.Move(name, c.besideScript(script, removal.To), c.MayBeFolder(name))
		}
	}
}

// destinations pairs each source of cp, mv and ln with the paths that it may end up at.
func (c *call) destinations(each func(source, destination word)) {
	sources := c.operands
	target, isFolder := c.value("-t --target-directory")
	switch {
	case isFolder:
	case len(sources) == 1 && (c.name == "ln" || !sources[0].IsNames()):
		target, isFolder = effects.Literal("."), true
	case len(sources) == 1:
		target = sources[0]
	case len(sources) > 1:
		sources, target = sources[:len(sources)-1], sources[len(sources)-1]
		isFolder = len(sources) > 1 || strings.HasSuffix(target.Text, "/") || c.Exists(c.Resolve(target))
	}
	for _, source := range sources {
		if !isFolder || c.has("-T --no-target-directory") {
			each(source, target)
		}
		switch {
		case c.has("--parents"):
			each(source, target.Join(source))
		case isFolder || c.MayBeFolder(target) && !c.has("-T") && source.Base() != target.Base():
			each(source, target.Join(source.Base()))
		}
	}
}

func runCopy(c *call) {
	moves := c.name == "mv" || c.name == "gmv" || c.name == "git"
	tree := moves || c.has("-r -R -a --recursive --archive")
	if c.name == "install" && c.has("-d") {
		for _, name := range c.operands {
			c.MakeFolder(name)
		}
		return
	}
	if c.has("-S --suffix") {
		c.Hidden(c.name+" --suffix", "it names another file to write")
	}
	c.destinations(func(source, destination word) {
		if c.name == "ln" || !moves && c.name != "install" && c.has("-s -l --symbolic-link --link") {
			if c.has("-s --symbolic --symbolic-link") && !c.has("-r --relative") && !hasPrefixOf("/ ~", source.Text) {
				source = destination.Parent().Join(source)
			}
			c.Link(source, destination)
			return
		}
		// A name with an extension is a file, which has nothing below it.
		tree := tree && c.MayBeFolder(source)
		c.Access(action.Read, action.Content, source, tree)
		if moves {
			c.Move(source, destination, tree)
		}
		if c.emptiesInto(source, destination) {
			return
		}
		if tree {
			c.Access(action.Write, action.Content, destination, true)
			c.ReachRoot(destination)
		}
		c.Copy(source, destination)
	})
}

// emptiesInto follows "mv a/* b/" as it would "mv a b", where both folders are known and a is the project's.
func (c *call) emptiesInto(source, destination word) bool {
	from, to := effects.Literal(source.Parent().Text), effects.Literal(destination.Parent().Text)
	if source.Prefix() != from.Text+"/" || destination.Prefix() != to.Text+"/" || source.Text != from.Text+"/*" || destination.Text != to.Text+"/*" ||
		!c.Inside(c.Resolve(from)) || c.Resolve(from) == c.Root() {
		return false
	}
	c.Access(action.Write, action.Content, to, true)
	c.ReachRoot(to)
	c.Copy(from, to)
	return true
}

// editInPlace reports a file that is rewritten, and the backup that an option's suffix names.
func (c *call) editInPlace(name word, option string) {
	c.Write(name)
	if backup, _ := c.value(option); strings.ContainsAny(backup.Text, "*/") || !backup.IsLiteral() {
		c.Write(effects.Unknown(backup.Text))
	} else if backup.Text != "" {
		c.Write(name.Concat(backup))
	}
}

func runDD(c *call) {
	for _, arg := range c.args {
		switch name, value, found := arg.Cut("="); {
		case !found || arg.Splits:
			c.doubted = arg.Text
		case name == "if":
			c.Read(value, action.Content)
		case name == "of":
			c.Empty(value)
		}
	}
}

func runMktemp(c *call) {
	dir := effects.Literal("/tmp")
	if given, ok := c.value("-p --tmpdir"); ok && !given.Is("") {
		dir = given
	}
	if template := c.operand(0); !template.Is("") && !c.has("-t -p --tmpdir") {
		dir = template.Parent()
	} else if !template.Is("") {
		dir = dir.Join(template).Parent()
	}
	name := c.Temporary(dir)
	if extension, ok := c.value("--suffix"); ok {
		name = name.Concat(extension)
	}
	c.Access(action.Write, action.Touch, name, false)
	c.out = effects.Line(name)
}

func runPatch(c *call) {
	content := c.Stdin
	if name, ok := c.value("-i --input"); ok {
		content = c.Open(name)
	} else if len(c.operands) > 1 {
		content = c.Open(c.operands[1])
	}
	switch {
	case c.has("--dry-run"):
	case len(c.operands) > 0:
		c.Read(c.operands[0], action.Content)
		c.Write(c.operands[0])
	default:
		c.applyPatch(content, "-p --strip")
	}
}

// applyPatch follows a diff, unless options change which files or lines it means.
func (c *call) applyPatch(content effects.Stream, strip string) {
	depth, given := c.value(strip)
	prefixed := strings.Contains(c.Content(content).Text, "+++ b/")
	if !given && c.name == "git" {
		depth = effects.Literal("1")
	}
	if c.has("-R --reverse --directory") && c.name == "git" || c.has("-R --reverse") || content.File == "" && !depth.Is("1") && prefixed || !depth.Is("1") && !depth.Is("0") && given {
		content = effects.Opaque()
	}
	c.Patch(content)
}
