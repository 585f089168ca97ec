package programs

import (
	"slices"
	"strings"

	"github.com/hearsay-gateway/hearsay/toolcalls/action"
	"github.com/hearsay-gateway/hearsay/toolcalls/internal/effects"
	"github.com/hearsay-gateway/hearsay/toolcalls/internal/screen"
)

// Past these limits a command is unreadable.
const (
	maxArguments = 4096
	maxOptions   = 512
)

// A call is one run of a program, as it is worked out.
type call struct {
	Context
	// name is the program, and args its arguments as they were given.
	name string
	args []word
	// exec is the call's own action. Without a class there is none.
	exec      action.Action
	ecosystem ecosystem

	tables   []*options
	given    []option
	operands []word
	// dashes is how many operands stood before "--", or -1.
	dashes int
	// doubted is a word that may be any option, and unsure an option that may
	// or may not have taken a value.
	doubted, unsure string

	out effects.Stream
}

// Run reports what a command does, and returns what it prints.
func Run(ctx Context, args []word) effects.Stream {
	if len(args) == 0 || !ctx.Enter() {
		return effects.Opaque()
	}
	defer ctx.Leave()
	c := &call{Context: ctx, name: args[0].Text, args: args[1:], out: effects.Opaque()}
	switch {
	case !c.Spend(len(args)):
	case len(args) > maxArguments:
		c.Unreadable(c.name, "it has more than 4,096 words")
	case !args[0].IsLiteral():
		c.Computed(effects.Spaced(args).Text, "the program's name is only known when it runs")
	case strings.ContainsAny(c.name, `/\`):
		c.runPath(args[0])
	default:
		c.runNamed(c.name)
	}
	c.ownProgram(args[0], args[1:])
	return c.out
}

func (c *call) runNamed(name string) {
	// Windows and macOS find a program in any letter case.
	c.name = strings.ToLower(name)
	for _, extension := range [...]string{".exe", ".cmd"} {
		c.name = strings.TrimSuffix(c.name, extension)
	}
	p := lookup(c.name)
	switch {
	case p != nil:
	case isCmdlet(name) || c.Workspace.Windows() && has(windowsCommands, c.name):
		p = lookup("powershell")
	default:
		c.name, p = name, &program{class: action.Program, raw: true, run: (*call).handedPaths}
	}
	c.start(p)
}

// start follows the entry p for the call's name and arguments.
func (c *call) start(p *program) {
	c.exec = action.Action{Kind: action.Exec, Target: c.name, Words: append(make([]string, 0, 1+len(c.args)), c.name)}
	if p.class != action.Program && p.class != action.Unreadable && p.class != action.Secret && !p.raw && len(c.args) == 1 &&
		(c.args[0].Is("--version") || c.args[0].Is("--help")) {
		p = &program{class: action.Inspect, raw: true}
	}
	if has(starters, strings.TrimRight(c.name, "0123456789.")) {
		c.StartedBy(c.name, func() { c.follow(p, c.args) })
	} else {
		c.follow(p, c.args)
	}
	c.pointedScripts()
	c.writtenTests()
	switch {
	case c.unsure != "":
		c.Hidden(c.name+" "+c.unsure, "this option is not known, and may change what runs")
	case c.doubted != "" && (c.exec.Class == "" || isQuiet(c.exec.Class)):
		c.Computed(strings.TrimSpace(c.exec.Target+" "+c.doubted), "an argument is only known when it runs, and may be an option")
	}
	if c.exec.Class != "" {
		c.reportExec()
	}
}

// starters are programs that a policy may name, although some of their uses show only what they start.
const starters = "sh bash zsh dash ash ksh python py node npx pnpx bunx uvx uv npm pnpm yarn bun poetry pipenv bundle"

// reportExec reports the call's own action.
func (c *call) reportExec() {
	own := c.exec
	if own.Class == action.Script {
		own.Dir = "?"
		if c.Dir.IsLiteral() {
			own.Dir = c.Dir.Text
		}
	}
	c.Report(own)
}

// isQuiet reports whether a class says that the other actions tell the whole story.
func isQuiet(class action.Class) bool {
	switch class {
	case action.Inspect, action.Files, action.Git, action.Remote, action.Build, action.Screened, action.Client:
		return true
	}
	return false
}

func (c *call) follow(p *program, args []word) {
	c.exec.Class, c.ecosystem = p.class, max(c.ecosystem, p.ecosystem)
	c.tables = slices.Insert(c.tables, 0, &p.options)
	if p.shared != nil {
		c.tables = append(c.tables, p.shared)
	}
	unsure := c.unsure
	if p.raw {
		c.operands, c.dashes = args, -1
	} else {
		c.parse(p, args)
	}
	if p.commands != nil && len(c.operands) > 0 {
		c.subcommand(p)
		return
	}
	if p.commands != nil {
		// Without a subcommand there was nothing for an option to take.
		c.unsure = unsure
	}
	for _, arg := range args {
		c.exec.Words = append(c.exec.Words, arg.Text)
	}
	c.applyOptions()
	for i, operand := range c.operands {
		if p.operands != nil {
			c.apply(p.operands[min(i, len(p.operands)-1)], "", operand)
		}
	}
	if p.filters && len(c.operands) == 0 && !c.has("-c --bytes -z --count -o") {
		c.out = c.Stdin.Some()
	}
	if p.run != nil {
		p.run(c)
	}
}

var unlistedCommand = &program{class: action.Program}

func (c *call) subcommand(p *program) {
	name, rest := c.operands[0], c.operands[1:]
	if p.ownOptions {
		if c.applyOptions(); p.run != nil {
			p.run(c)
		}
		c.tables, c.given = nil, nil
	}
	at := p.indexOf(name)
	if at < 0 && p.otherwise != nil {
		c.follow(p.otherwise, c.operands)
		return
	}
	sub, proper := unlistedCommand, name.Text
	if at >= 0 {
		sub = &p.commands[at]
	}
	if first, _, aliased := strings.Cut(sub.names, " = "); aliased {
		proper = first
	}
	if proper != name.Text {
		c.exec.Names = append(c.exec.Names, c.exec.Target+" "+name.Text)
	}
	c.exec.Target, c.exec.Words = c.exec.Target+" "+proper, append(c.exec.Words, proper)
	c.exec.Unknown = !name.IsLiteral()
	if at >= 0 && len(rest) == 1 && rest[0].Is("--help") && !sub.raw && sub != p.otherwise {
		sub = &program{class: action.Inspect, raw: true}
	}
	c.follow(sub, rest)
}

// indexOf finds a subcommand, without a copy of each entry.
func (p *program) indexOf(name word) int {
	for i := range p.commands {
		if name.IsLiteral() && has(p.commands[i].names, name.Text) {
			return i
		}
	}
	return -1
}

func (c *call) applyOptions() {
	for _, o := range c.given {
		if o.role == chdir {
			c.changeDir(o.value)
		}
	}
	for _, o := range c.given {
		if o.role == unlisted && c.exec.Class == action.Build {
			// Whatever the option is, it should not reach outside unnoticed.
			c.apply(input, o.name, o.value)
		} else if o.role != chdir {
			c.apply(o.role, o.name, o.value)
		}
	}
}

func (c *call) changeDir(dir word) {
	if !dir.Is("") {
		c.Read(dir, action.List)
		c.Dir = c.Resolve(dir)
	}
}

// apply reports what an option or operand with a role does.
func (c *call) apply(r role, option string, value word) {
	if value.Is("-") && r >= text {
		return
	}
	switch r {
	case hides:
		c.Hidden(c.name+" "+option, "this option does more than the command shows")
	case destroys:
		c.qualify(action.Destroy, option)
	case publishes:
		c.qualify(action.Publish, option)
	case read:
		c.Read(value, action.Content)
	case readTree:
		c.ReadTree(value, action.Content)
	case list:
		c.Read(value, action.List)
	case listTree:
		c.ReadTree(value, action.List)
	case use:
		c.Read(value, action.Use)
	case input:
		if name, ok := asPath(value); ok {
			c.Read(name, action.Use)
		} else if isURL(value) {
			c.Contact(value, action.Get)
		}
	case write:
		c.Write(value)
	case writeTree:
		c.WriteTree(value)
	case touch:
		c.Access(action.Write, action.Touch, value, false)
	case remove:
		c.Access(action.Write, action.Remove, value, true)
	case get:
		c.Contact(value, action.Get)
	case send:
		c.Contact(value, action.Send)
	case runs:
		c.runsThrough(c.name+" "+option, value)
	case loads:
		c.load(value)
	case reports:
		if value.IsUnknown() || screen.LanguageOf(value.Text, "") != "" {
			c.load(value)
		} else if _, file, found := value.Cut(":"); found {
			c.apply(write, option, file)
		}
	case sets:
		c.setVariable(value)
	case registry:
		c.otherRegistry(c.name+" "+option, value)
	case installs:
		c.installNamed(value)
	}
}

// qualify gives the call another class, and adds the reason to its target.
func (c *call) qualify(class action.Class, qualifier string) {
	c.exec.Class = class
	if qualifier != "" && !has(c.exec.Target, qualifier) {
		c.exec.Target += " " + qualifier
	}
}

// asPath returns the path in a build tool's argument, if it looks like one:
// "src/a.py::test", "./...", but not "run" or "TestAdd".
func asPath(value word) (word, bool) {
	if !value.IsLiteral() {
		return value, !value.Readable() && !isURL(value)
	}
	name, _, _ := strings.Cut(value.Text, "::")
	name = strings.TrimSuffix(name, "/...")
	if isURL(value) || !strings.ContainsAny(name, "/.~") || strings.HasPrefix(name, "-") || strings.Trim(name, "0123456789.") == "" && name != ".." {
		return word{}, false
	}
	return effects.Glob(name), true
}

func isURL(value word) bool {
	scheme, _, found := strings.Cut(value.Prefix(), "://")
	return found && scheme != "" && !strings.ContainsAny(scheme, "/ =")
}

// wrap follows a command that this one starts.
func (c *call) wrap(args []word) {
	if len(args) == 0 && c.exec.Class == "" {
		c.exec.Class = action.Inspect
	}
	c.out = Run(c.Context, args)
}

// shell follows shell source that this program starts.
func (c *call) shell(source word) {
	if !source.Readable() {
		c.Computed(c.name+" "+source.Text, "it runs text that is only known when it runs")
		return
	}
	c.out = c.Shell.Run(c.Context, Script{Source: source.Text, Name: effects.Literal("sh")})
}

// runsThrough reports a command that an option or a variable makes a program run.
func (c *call) runsThrough(means string, command word) {
	if command.IsLiteral() && (command.Text == "" || has("cat true false : less more", command.Text)) {
		return
	}
	c.Hidden(means, "it makes the program run "+shorten(command.Text))
	if command.Readable() {
		ctx := c.Context
		ctx.Doubtful, ctx.Stdin = true, effects.Opaque()
		c.Shell.Run(ctx, Script{Source: command.Text, Name: effects.Literal("sh"), Origin: means})
	}
}

func shorten(text string) string {
	const longest = 60
	if len(text) > longest {
		return strings.ToValidUTF8(text[:longest], "") + "…"
	}
	return text
}

// windowsCommands belong to cmd or are PowerShell's aliases.
const windowsCommands = "del erase copy move ren rd md xcopy robocopy findstr gc gci iwr irm iex start reg setx certutil bitsadmin"

func isCmdlet(name string) bool {
	verb, noun, _ := strings.Cut(strings.ToLower(name), "-")
	return noun != "" && has("get set new remove invoke start stop select where foreach out write add copy move test import convertto convertfrom", verb) &&
		(name[0] < 'a' || has("content childitem item location webrequest restmethod expression process object string", noun))
}
