package programs

import (
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/hearsay-gateway/hearsay/toolcalls/action"
	"github.com/hearsay-gateway/hearsay/toolcalls/internal/effects"
)

func shells() []program {
	return []program{
		{names: "sh bash zsh dash ash ksh", stops: true, picks: true, run: runShell, options: options{
			flag: "-c -e -u -x -v -l -n -s -E --login --norc --noprofile --posix", text: "-o", hides: "-i", loads: "--rcfile --init-file",
		}},
		{names: "powershell pwsh cmd", class: action.Unreadable, raw: true, run: func(c *call) {
			c.exec.Unknown, c.exec.Why = true, "PowerShell and cmd cannot be analysed"
		}},
		{names: "fish csh tcsh nu osascript expect tclsh", class: action.Hidden, raw: true, run: func(c *call) {
			c.exec.Why = "its language cannot be analysed"
		}},
	}
}

func runShell(c *call) {
	for _, name := range c.values("-o") {
		if !has("pipefail errexit nounset xtrace", name.Text) {
			c.Hidden(c.name+" -o "+name.Text, "it changes how the shell reads commands")
		}
	}
	switch {
	case c.has("-n") && !strings.HasPrefix(c.operand(0).Text, "+"):
		c.exec.Class = action.Inspect
		c.Read(c.operand(0), action.Content)
	case strings.HasPrefix(c.operand(0).Text, "+"):
		c.unsure = c.operand(0).Text
	case c.has("-c") && c.operand(0).Readable():
		name := effects.Literal(c.name)
		if len(c.operands) > 1 {
			name = c.operands[1]
		}
		args := c.after(2)
		if name.IsNames() || name.Splits {
			args = c.after(1)
		}
		c.out = c.Shell.Run(c.Context, c.script(c.operand(0).Text, name, args, ""))
	case c.has("-c"):
		c.exec.Target += " -c"
		c.runInline(shellLanguage, c.operand(0), nil)
	case c.has("-s"):
		c.runInput(shellLanguage, c.Stdin, c.operands)
	default:
		c.interpret(shellLanguage, "")
	}
}

func interpreters() []program {
	return []program{
		{names: "python py pypy", ecosystem: pypi, raw: true, run: runPython},
		{names: "node nodejs", stops: true, picks: true, shared: &nodeOptions, run: runNode},
		{names: "tsx ts-node vite-node", ecosystem: npm, tool: true, stops: true, picks: true, shared: &nodeOptions, run: runNode,
			options: options{flag: "-T --transpile-only --esm", use: "--tsconfig -P --project"}},
		{names: "ruby", stops: true, picks: true, run: runRuby, options: options{
			flag: "-w -c -v -n -p -l -a", suffix: "-W -i -0 -F", text: "-e -r -E", input: "-I", chdir: "-C",
		}},
		{names: "perl", stops: true, picks: true, run: runPerl, options: options{
			flag: "-w -v -n -p -l -a -T", suffix: "-i -F -C", text: "-e -E -M -m", input: "-I",
		}},
		{names: "php", stops: true, picks: true, run: runPHP, options: options{flag: "-l -v -m -n -f", text: "-r -d"}},
		{names: "lua luajit", stops: true, picks: true, options: options{flag: "-v", text: "-e"}, run: func(c *call) { c.interpret("lua", "-e") }},
		{names: "rscript julia java scala kotlin groovy elixir", class: action.Program, raw: true, run: versionOnly},
	}
}

var nodeOptions = options{
	flag: "-v -c --check --test --test-only --watch --no-warnings --no-deprecation --trace-warnings --trace-uncaught --enable-source-maps --expose-gc " +
		"--experimental-strip-types --experimental-transform-types --experimental-vm-modules --experimental-test-coverage --experimental-test-module-mocks",
	text:    "-e --eval -p --print -pe --input-type --test-name-pattern --test-concurrency --test-timeout --max-old-space-size --conditions --run --disable-warning --stack-size",
	reports: "--test-reporter",
	use:     "--env-file --env-file-if-exists",
	write:   "--test-reporter-destination --redirect-warnings",
	loads:   "-r --require --import --loader --experimental-loader",
	hides:   "--inspect --inspect-brk --inspect-wait --experimental-config-file --openssl-config",
}

func versionOnly(c *call) {
	if len(c.args) == 1 && has("-version --version", c.args[0].Text) {
		c.exec.Class = action.Inspect
	}
}

// interpret follows an interpreter that runs the code in one of its inline
// options, or else a script, or else its input.
func (c *call) interpret(language, inline string) {
	code := c.values(inline)
	switch {
	case len(code) > 0:
		first, _, _ := strings.Cut(inline, " ")
		c.exec.Target += " " + first
		c.runInline(language, joinLines(code), c.operands)
	case len(c.operands) == 0 && c.has("-v") && language != shellLanguage:
		c.exec.Class = action.Inspect
	case len(c.operands) == 0 || c.operands[0].Is("-"):
		c.runInput(language, c.Stdin, c.after(1))
	default:
		c.runFile(language, c.operands[0], c.after(1))
	}
}

func joinLines(lines []word) word { return effects.Joined(lines, "\n") }

// wrote reports whether the conversation wrote to a path, or may have.
func (c *call) wrote(name word) bool {
	resolved := c.Resolve(name)
	if !resolved.IsLiteral() {
		return true
	}
	_, wrote := c.Lookup(resolved.Text)
	return wrote
}

func runPython(c *call) {
	// Python's options end after -c and -m, which parse cannot be told.
	args, mode := c.args, byte(0)
	for mode == 0 && len(args) > 0 && args[0].IsLiteral() && len(args[0].Text) > 1 && args[0].Text[0] == '-' {
		option := strings.TrimLeft(args[0].Text[1:], "BbdEIOqsSuvP3")
		switch args = args[1:]; {
		case option == "":
		case has("V VV -version -help h", option):
			c.exec.Class = action.Inspect
			return
		case strings.IndexByte("cmWX", option[0]) < 0:
			c.unsure = "-" + option
		case option[0] == 'c' || option[0] == 'm':
			if mode = option[0]; len(option) > 1 {
				args = append(effects.Literals(option[1:]), args...)
			}
		case len(option) == 1 && len(args) > 0:
			args = args[1:]
		}
	}
	c.operands = args
	switch script := c.operand(0); {
	case mode == 'c':
		c.exec.Target += " -c"
		c.runInline("python", script, c.after(1))
	case mode == 'm':
		c.runModule(script, c.after(1))
	case has("manage.py setup.py", path.Base(script.Text)) && has("test check build build_ext sdist bdist_wheel", c.operand(1).Text) &&
		c.Inside(c.Resolve(script)) && !c.wrote(script) && !slices.ContainsFunc(c.after(2), func(w word) bool { return !w.IsLiteral() || has("upload register install", w.Text) }):
		c.exec.Class, c.exec.Target = action.Build, c.name+" "+script.Text+" "+c.operand(1).Text
	case path.Base(script.Text) == "manage.py" && c.operand(1).Is("runserver") && c.isProjects(script):
		c.servesThrough(script)
	case isTestFile(script) && c.Inside(c.Resolve(script)) && !c.wrote(script):
		// Pytest would run the same file.
		c.exec.Class, c.exec.Target = action.Build, c.name+" "+script.Text
		c.taskArguments(c.operands)
	default:
		c.interpret("python", "")
	}
}

// runModule follows python -m. A file in the current folder comes before an installed module.
func (c *call) runModule(module word, args []word) {
	c.exec.Target += " -m " + module.Text
	if !module.IsLiteral() {
		c.runInline("python", module, args)
		return
	}
	base := strings.ReplaceAll(module.Text, ".", "/")
	for _, name := range effects.Literals(base+".py", base+"/__main__.py") {
		if c.Dir.IsLiteral() && c.wrote(name) {
			c.runFile("python", name, args)
			return
		}
	}
	name := "python-m-" + module.Text
	if p := lookup(name); p == nil {
		if name = module.Text; lookup(name) == nil || lookup(name).ecosystem != pypi {
			c.exec.Class, c.exec.Names = action.Script, []string{module.Text}
			return
		}
	}
	inner := &call{Context: c.Context, name: module.Text, args: args, out: effects.Opaque()}
	inner.start(lookup(name))
}

func runNode(c *call) {
	task, runsTask := c.value("--run")
	switch {
	case runsTask:
		c.runTask(packageJSON, task, c.operands)
	case c.has("--test"), c.has("-c --check") && !c.has("-e --eval -p --print -pe"):
		c.exec.Class, c.exec.Target = action.Build, c.name+" --check"
		if c.has("--test") {
			c.exec.Target = c.name + " --test"
		}
		for _, operand := range c.operands {
			c.apply(input, "", operand)
		}
	case !c.has("-e --eval -p --print -pe") && strings.Contains(c.operand(0).Text, "node_modules/.bin/") && !c.wrote(c.operands[0]):
		c.wrap(c.operands)
	default:
		// In "node -p -e CODE" the first option takes no value.
		if code, ok := c.value("-p --print"); ok && code.Is("-e") {
			c.given = append(c.given, option{name: "-e", value: c.operand(0)})
			c.given, c.operands = slices.DeleteFunc(c.given, func(o option) bool { return o.value.Is("-e") }), c.after(1)
		}
		if len(c.operands) > 0 && c.operands[0].Prefix() != "" && path.Ext(c.operands[0].Text) == "" && c.wrote(c.operands[0].Append(".js")) {
			c.operands[0] = c.operands[0].Append(".js")
		}
		if c.name == "node" || c.name == "nodejs" {
			c.interpret("javascript", "-e --eval -p --print -pe")
		} else {
			c.interpret("typescript", "-e --eval -p --print -pe")
		}
	}
}

// prelude screens what an option adds to the code, such as a library to load.
func (c *call) prelude(language, options, before, after string) {
	for _, value := range c.values(options) {
		code := effects.Literal(before).Concat(value).Append(after)
		if !code.Readable() {
			c.Computed(c.name+" "+value.Text, "it runs code that the command does not show")
		} else if c.exec.Class != action.Hidden {
			c.screenFile(language, "", code.Text, nil)
		}
	}
}

var prints = regexp.MustCompile(`print|puts|say|write`)

// lineEditor reports the files that ruby and perl go through with -n, -p and -i.
func (c *call) lineEditor(inline string) {
	files := c.operands
	if !c.has(inline) {
		files = c.after(1)
	}
	for _, name := range files {
		if c.has("-n -p -a -i") {
			c.Read(name, action.Content)
		}
		if c.has("-i") && c.has("-n") && c.has(inline) && !prints.MatchString(joinLines(c.values(inline)).Text) {
			c.Empty(name)
		}
		if c.has("-i") {
			c.editInPlace(name, "-i")
		}
		// Perl's two-argument open runs a name that ends in a pipe.
		if strings.ContainsAny(name.Text, "|<>") && c.name != "ruby" {
			c.Computed(c.name+" "+name.Text, "perl runs a file name that holds a pipe")
		}
	}
}

func runRuby(c *call) {
	if script := c.operand(0); c.has("-c") && !c.has("-r") || !c.has("-e -r") && c.Inside(c.Resolve(script)) && c.has("-I") && isTestFile(script) {
		c.exec.Class = action.Build
		c.apply(input, "", script)
		return
	}
	c.interpret("ruby", "-e")
	c.prelude("ruby", "-r", "require '", "'")
	c.lineEditor("-e")
}

func runPerl(c *call) {
	c.interpret("perl", "-e -E")
	c.prelude("perl", "-M -m", "use ", ";")
	for _, pattern := range c.values("-F") {
		if len(pattern.Text) > 3 {
			c.Hidden("perl -F", "perl runs the pattern as code")
		}
	}
	c.lineEditor("-e -E")
}

func runPHP(c *call) {
	for _, setting := range c.values("-d") {
		if !hasPrefixOf("memory_limit= xdebug.mode= error_reporting= display_errors= pcov.enabled= zend.assertions=", setting.Prefix()) {
			c.Hidden("php -d "+shorten(setting.Text), "a setting can load code")
		}
	}
	switch script := c.operand(0); {
	case c.has("-l") && !c.has("-r"):
		c.exec.Class = action.Build
		c.apply(input, "", script)
	case c.has("-m") && len(c.operands) == 0:
		c.exec.Class = action.Inspect
	case !c.has("-r") && script.IsLiteral() && (strings.Contains(script.Text, "vendor/bin/") || script.Is("bin/phpunit")):
		c.wrap(c.operands)
	case !c.has("-r") && script.Is("artisan") && c.operand(1).Is("test") && !c.wrote(script):
		c.exec.Class, c.exec.Target = action.Build, "php artisan test"
	case !c.has("-r") && script.Is("artisan") && c.operand(1).Is("serve") && c.isProjects(script):
		c.servesThrough(script)
	default:
		c.interpret("php", "-r")
	}
}
