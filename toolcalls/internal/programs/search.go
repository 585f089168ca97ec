package programs

import (
	"slices"
	"strings"

	"github.com/hearsay-gateway/hearsay/toolcalls/action"
	"github.com/hearsay-gateway/hearsay/toolcalls/internal/effects"
)

func searchTools() []program {
	return []program{
		{names: "grep egrep fgrep ggrep zgrep", class: action.Inspect, run: runGrep, options: options{
			flag: "--recursive --dereference-recursive --files-with-matches --files-without-match --color --count", read: "-f --file --exclude-from",
			text: "-e --regexp -A -B -C -m -d -D --directories --after-context --before-context --context --max-count --include --exclude --exclude-dir --label",
		}},
		{names: "rg", class: action.Inspect, run: runGrep, options: options{
			flag: "--files --ignore", read: "-f --file --ignore-file", runs: "--pre --hostname-bin",
			text: "-e --regexp -A -B -C -m -M -g --glob --iglob -t --type -T --type-not --type-add -r --replace -j --threads -d --max-depth --max-count --max-columns " +
				"--max-filesize --after-context --before-context --context --color --colors --sort --sortr -E --encoding --engine --pre-glob",
		}},
		{names: "ag ack", class: action.Inspect, run: runGrep, options: options{text: "--ignore --ignore-dir", runs: "--pager", hides: "--output --ackrc -G -x --files-from"}},
		{names: "find gfind", class: action.Inspect, raw: true, run: runFind},
		{names: "fd fdfind", class: action.Inspect, raw: true, run: runFd, options: options{
			text: "-e --extension -t --type -d --max-depth -E --exclude -S --size --changed-within --changed-before", chdir: "--base-directory", hides: "--search-path -x -X --exec --exec-batch",
		}},
		{names: "cloc tokei scc", class: action.Inspect, run: listTrees, options: options{write: "--out --report-file", hides: "--vcs --extract-with"}},
	}
}

// namePatterns reads a search tool's glob, which may hold one {a,b}.
func namePatterns(glob word) []word {
	if glob.IsUnknown() {
		return []word{glob}
	}
	text := strings.ReplaceAll(strings.TrimPrefix(strings.TrimPrefix(glob.Text, "/"), "**/"), `\`, "")
	before, rest, opens := strings.Cut(text, "{")
	choices, after, closes := strings.Cut(rest, "}")
	if !opens || !closes {
		return []word{effects.Glob(text)}
	}
	if strings.Contains(choices+after, "{") || strings.Count(choices, ",") > 32 {
		return []word{effects.Unknown(text)}
	}
	var patterns []word
	for choice := range strings.SplitSeq(choices, ",") {
		patterns = append(patterns, effects.Glob(before+choice+after))
	}
	return patterns
}

func runGrep(c *call) {
	paths := c.operands
	if !c.has("-e --regexp -f --file --files") && len(paths) > 0 {
		// An unquoted pattern that matches several files has the others searched.
		if paths[0].IsNames() && !paths[0].Optional && !strings.HasPrefix(paths[0].Text, ".*") {
			c.Read(paths[0], action.Content)
		}
		paths = paths[1:]
	}
	isGrep := strings.HasSuffix(c.name, "grep")
	recursive := !isGrep || c.has("-r -R --recursive --dereference-recursive -d --directories")
	piped := c.Stdin.File != "" || !c.Stdin.Text.Is("") && !c.Stdin.Equal(effects.Opaque()) || c.Stdin.Names != nil
	if len(paths) == 0 && (!recursive || piped && !isGrep && !c.has("--files")) {
		switch {
		case c.has("-c --count"):
			c.out = effects.Line(effects.Number())
		case !slices.ContainsFunc(c.given, func(o option) bool { return !has("-v -E -F -i -e -w -x -P -m", o.name) }):
			c.out = c.Stdin.Some().Then(c.pointedAt())
		}
		return
	}
	var globs []word
	for _, glob := range c.values("--include -g --glob --iglob") {
		if !strings.HasPrefix(glob.Prefix(), "!") {
			globs = append(globs, namePatterns(glob)...)
		}
	}
	for _, definition := range c.values("--type-add") {
		_, glob, _ := definition.Cut(":")
		globs = append(globs, effects.Wildcard("*"))
		globs = append(globs, namePatterns(glob)...)
	}
	class := action.Content
	if c.has("--files") {
		class = action.List
	}
	names := c.search(orHere(paths), globs, class, recursive)
	if c.has("-l --files-with-matches --files --files-without-match") || isGrep && c.has("-L") {
		c.out = effects.Lines(names...)
	} else if c.has("-c --count") && len(paths) == 1 && paths[0].IsLiteral() && !recursive && !c.has("-H") {
		c.out = effects.Line(effects.Number())
	}
}

// pointedAt returns the names that grep picks out of a list of files, where its
// expression is plain enough: "find . | grep '\.env'" points at one kind.
func (c *call) pointedAt() effects.Stream {
	expressions := slices.Concat(c.values("-e"), c.operands)
	if c.Stdin.Names == nil || c.has("-v") {
		return effects.Stream{}
	}
	var names []word
	for _, expression := range expressions {
		for choice := range strings.SplitSeq(expression.Text, "|") {
			pattern := "*" + strings.NewReplacer(".*", "*", `\`, "", "(", "", ")", "").Replace(choice[strings.LastIndexByte(choice, '/')+1:]) + "*"
			pattern = strings.NewReplacer("*^", "", "$*", "", "**", "*").Replace(pattern)
			for _, name := range c.Stdin.Names {
				if name.IsNames() && name.Base().Text == "*" && c.Spend(1) {
					names = append(names, name.Parent().Join(effects.Glob(pattern)))
				}
			}
		}
	}
	return effects.Lines(names...)
}

// search reports reads below paths, narrowed to globs if there are any, and
// returns the names that may be found.
func (c *call) search(paths, globs []word, class action.Class, recursive bool) []word {
	var names []word
	for _, root := range paths {
		if root.Is("-") {
			continue
		}
		isFolder := recursive && c.MayBeFolder(root)
		if !isFolder || len(globs) == 0 {
			c.Search(root, class, recursive)
		} else if !root.Is(".") {
			// It may be a file after all, which no glob keeps from being searched.
			c.Search(root, class, false)
		}
		if !root.Is(".") {
			names = append(names, root)
		}
		if !recursive {
			continue
		}
		if len(globs) == 0 && isFolder {
			names = append(names, root.Below(effects.Wildcard("*")))
		}
		for _, glob := range globs {
			c.Search(root.Below(glob), class, false)
			names = append(names, root.Below(glob))
		}
	}
	return names
}

// findValues are the primaries of find that take a value which names no file.
const findValues = `-type -xtype -maxdepth -mindepth -size -mtime -mmin -atime -amin -ctime -cmin -perm -user -group -uid -gid -links -inum
	-printf -regextype -newermt -newerct -newerat -fstype -lname -ilname`

// A finder goes through the expression of one find command.
type finder struct {
	*call
	roots []word
	// globs are the names that the tests so far let through.
	globs []word
	// narrowed says that nothing gets through without matching one of them,
	// and loosened that an alternative lets other names through.
	narrowed, loosened bool
	// negated is the depth of parentheses at which a negation began, or -1.
	depth, negated int
	// opaque says that more than names is printed.
	opaque bool
	// holdsNothing says that a test so far lets through only folders, or only what is empty.
	holdsNothing bool
}

func runFind(c *call) {
	f := finder{call: c, negated: -1}
	args := c.args
	for len(args) > 0 && args[0].IsLiteral() && has("-H -L -P -E -s -x --", args[0].Text) {
		args = args[1:]
	}
	for len(args) > 0 && !strings.HasPrefix(args[0].Prefix(), "-") && !args[0].Is("(") && !args[0].Is("!") {
		f.roots, args = append(f.roots, args[0]), args[1:]
	}
	f.roots = orHere(f.roots)
	for _, root := range f.roots {
		c.ReadTree(root, action.List)
	}
	for previous := ""; len(args) > 0 && c.Spend(1); {
		primary := args[0]
		args = f.primary(primary, previous, args[1:])
		previous = primary.Text
	}
	if c.out = effects.Lines(f.found()...); f.opaque {
		c.out = effects.Opaque()
	}
}

// primary follows one test or action, and returns the arguments after it.
func (f *finder) primary(primary word, previous string, args []word) []word {
	const nameTests = "-name -iname -path -ipath -wholename -iwholename -regex -iregex"
	name, value := primary.Text, word{}
	negated := f.negated >= 0 || previous == "!" || previous == "-not"
	if len(args) > 0 && (has(nameTests, name) || has(findValues, name) || hasPrefixOf("-fprint -fls -newer -samefile -anewer -cnewer", name)) {
		if value, args = args[0], args[1:]; value.Splits {
			f.doubted = value.Text
		}
	}
	switch {
	case !primary.IsLiteral() || name == "-files0-from":
		f.doubted = name
	case name == "(":
		if f.depth++; negated && f.negated < 0 {
			f.negated = f.depth
		}
	case name == ")":
		if f.depth == f.negated {
			f.negated = -1
		}
		f.depth--
	case name == "-o" || name == "-or" || name == ",":
		if previous == "-prune" && f.depth == 0 {
			f.globs, f.narrowed, f.loosened = nil, false, false
		} else if f.negated < 0 {
			f.loosened, f.narrowed = f.loosened || !f.narrowed, false
		}
	case has(nameTests, name) && !negated:
		f.globs, f.narrowed = append(f.globs, findPattern(name, value)), true
	case name == "-empty", name == "-type" && value.Is("d"):
		f.holdsNothing = true
	case name == "-delete":
		f.exec.Class = action.Files
		f.delete()
	case strings.HasPrefix(name, "-fprint") || name == "-fls":
		f.Write(value)
	case has("-exec -execdir -ok -okdir", name):
		return f.execute(name, args)
	case name == "-printf" || name == "-ls":
		f.opaque = true
	case name == "-print" || name == "-print0":
		// What is printed before a later test is not narrowed by it.
		f.loosened = f.loosened || !f.narrowed
	}
	return args
}

func (f *finder) delete() {
	// Only empty folders can be deleted, so these tests leave nothing to lose,
	// unless an operator lets other files through.
	var effect action.Effect
	isPlain := !slices.ContainsFunc(f.args, func(arg word) bool { return has("-o -or , ! -not", arg.Text) })
	if isPlain && f.holdsNothing {
		effect = action.Prune
	}
	for _, found := range f.found() {
		f.Remove(found, false, effect)
	}
}

func findPattern(test string, value word) word {
	if value.IsUnknown() || strings.Contains(test, "regex") {
		return effects.Unknown(value.Text)
	}
	text := strings.ReplaceAll(value.Text, `\`, "")
	if strings.HasSuffix(test, "path") || strings.HasSuffix(test, "wholename") {
		// Here a star also matches slashes.
		text = strings.TrimPrefix(strings.TrimPrefix(strings.TrimPrefix(text, "./"), "*/"), "/")
		if strings.HasSuffix(text, "*") {
			text += "/**"
		}
	}
	return effects.Glob(text)
}

// found returns the paths that reach this point of the expression.
func (f *finder) found() []word {
	globs := f.globs
	if !f.narrowed || f.loosened {
		globs = append(slices.Clip(globs), effects.Wildcard("*"))
	}
	var names []word
	for _, root := range f.roots {
		// A root is tested too, and may be a file.
		if base := root.Base().Text; !root.Is(".") && (!f.narrowed || f.loosened || strings.Contains(base, ".") && base != "..") {
			names = append(names, root)
		}
		for _, glob := range globs {
			if f.Spend(1) {
				names = append(names, root.Below(glob))
			}
		}
	}
	return names
}

func (f *finder) execute(primary string, args []word) []word {
	end := len(args)
	for i, arg := range args {
		if arg.IsUnknown() {
			f.doubted = arg.Text
		}
		if arg.Is(";") || arg.Is("+") && i > 0 && args[i-1].Is("{}") {
			end = i
			break
		}
	}
	for _, found := range f.found() {
		ctx := f.Context
		ctx.Doubtful, ctx.Through = true, f.exec.Words
		if strings.HasSuffix(primary, "dir") {
			ctx.Dir, found = f.Resolve(found.Parent()), effects.Literal("./").Concat(found.Base())
		}
		command := substitute(args[:end], effects.Literal("{}"), found)
		if end < len(args) && args[end].Is("+") {
			command = append(command, found)
		}
		Run(ctx, command)
	}
	f.opaque = true
	return args[min(end+1, len(args)):]
}

func runFd(c *call) {
	args, command := c.args, []word(nil)
	if at := slices.IndexFunc(args, func(w word) bool { return w.IsLiteral() && has("-x -X --exec --exec-batch", w.Text) }); at >= 0 {
		args, command = args[:at], args[at+1:]
	}
	c.parse(&program{}, args)
	c.applyOptions()
	name := effects.Wildcard("*")
	switch pattern := c.operand(0); {
	case c.has("-g --glob"):
		name = namePatterns(pattern)[0]
	case !pattern.Is("") && !pattern.Is("."):
		// A regular expression can point at any name.
		name = effects.Unknown(pattern.Text)
	}
	if extensions := c.values("-e --extension"); len(extensions) == 1 {
		name = name.Append(".").Concat(extensions[0])
	} else if len(extensions) > 1 {
		name = effects.Unknown("*")
	}
	var names []word
	for _, root := range orHere(c.after(1)) {
		c.ReadTree(root, action.List)
		names = append(names, root.Below(name))
	}
	if c.out = effects.Lines(names...); command == nil {
		return
	}
	c.Doubtful = true
	for _, found := range names {
		if slices.ContainsFunc(command, func(w word) bool { return w.Is(";") || strings.Contains(w.Text, "{") && !w.Is("{}") }) {
			c.doubted = "--exec"
		}
		c.wrap(append(substitute(command, effects.Literal("{}"), found), found))
	}
	c.out = effects.Opaque()
}
