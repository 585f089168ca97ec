package programs

import (
	"path"
	"slices"
	"strings"
	"unicode"

	"github.com/hearsay-gateway/hearsay/toolcalls/action"
	"github.com/hearsay-gateway/hearsay/toolcalls/internal/effects"
)

// taskFiles says where a runner's tasks are written.
type taskFiles struct {
	// marks are pieces of the files' names, in lower case.
	marks string
	// byName says that a task runs only under its name, or as the pre or post
	// of it. Otherwise any task may be a prerequisite of the one that is run.
	byName bool
}

var (
	packageJSON  = taskFiles{marks: "package.json deno.json", byName: true}
	composerJSON = taskFiles{marks: "composer.json", byName: true}
	makefiles    = taskFiles{marks: "makefile .mk"}
)

// taskPrograms are the task files, by runner, that are programs.
var taskPrograms = map[string]string{
	"rake": "Rakefile", "mage": "magefile.go magefiles/magefile.go", "invoke": "tasks.py", "inv": "tasks.py", "nox": "noxfile.py", "ant": "build.xml",
}

// The words that task names are made of.
const (
	conventionalTasks = `test tests testing spec specs e2e unit integration build compile assemble lint lints check checks fmt format formatting typecheck types type tsc
		vet verify validate clean bench benchmark benchmarks coverage cover cov ci fix tidy all style docs doc javadoc analyze analyse help
		prettier eslint clippy rubocop mypy ruff pytest jest vitest phpunit phpstan spotless ktlint detekt checkstyle`
	riskyTasks = `install uninstall setup init push ship sync seed reset migrate db login send post prod production live remote host hook hooks nuke purge destroy drop
		start serve secret secrets env`
	riskyTaskStems = "deploy publish release upload bootstrap provision"
)

// isConventional reports whether a task's name says that it tests, builds, lints or formats.
func isConventional(name string) bool {
	var spaced strings.Builder
	previous := ' '
	for _, r := range name {
		if unicode.IsUpper(r) && unicode.IsLower(previous) {
			spaced.WriteByte(' ')
		}
		if previous = r; strings.ContainsRune(":-_./ ", r) {
			r = ' '
		} else if !unicode.IsLetter(r) && !unicode.IsDigit(r) {
			return false
		}
		spaced.WriteRune(unicode.ToLower(r))
	}
	parts := strings.Fields(spaced.String())
	if len(parts) == 0 || slices.ContainsFunc(parts, isRisky) {
		return false
	}
	last := parts[len(parts)-1]
	return has(conventionalTasks, parts[0]) && (parts[0] != "all" || len(parts) == 1) || has(conventionalTasks, last) && last != "all"
}

func isRisky(part string) bool { return has(riskyTasks, part) || hasPrefixOf(riskyTaskStems, part) }

// nameTasks makes tasks the call's target. They are a Build if all are
// conventional; each that is not is a Script of its own, to be granted alone.
func (c *call) nameTasks(names []word) {
	runner := c.exec.Target
	c.exec.Class, c.exec.Target = action.Build, strings.Join(append([]string{runner}, effects.Texts(names)...), " ")
	together := c.exec.Target
	for _, name := range names {
		if name.IsLiteral() && (isConventional(name.Text) || isServerTask(name.Text)) {
			continue
		}
		if c.exec.Class == action.Script {
			c.reportExec()
		}
		c.exec.Class, c.exec.Target, c.exec.Unknown = action.Script, runner+" "+name.Text, c.exec.Unknown || !name.IsLiteral()
		if len(names) > 1 {
			c.exec.Names = []string{together}
		}
	}
	if slices.ContainsFunc(effects.Texts(names), isServerTask) {
		c.serves()
	}
	c.changesProject()
}

// runTask follows one task with its arguments.
func (c *call) runTask(files taskFiles, name word, args []word) {
	c.nameTasks([]word{name})
	c.taskArguments(args)
	c.editedTasks(files, args, name.Text, "pre"+name.Text, "post"+name.Text)
}

// taskArguments reports what is handed on to a command that cannot be seen.
func (c *call) taskArguments(args []word) {
	for _, arg := range args {
		if arg.MayBeOption() {
			c.doubted = arg.Text
		}
		if _, value, found := arg.Cut("="); found {
			arg = value
		}
		c.apply(input, "", arg)
	}
}

// editedTasks follows the commands that the conversation put into task files.
func (c *call) editedTasks(files taskFiles, args []word, names ...string) {
	if !c.Dir.IsLiteral() {
		c.Dir = effects.Literal(c.Root().Text)
	}
	for _, task := range c.Files.Tasks(c.Dir.Text) {
		base := strings.ToLower(path.Base(task.File))
		belongs := slices.ContainsFunc(strings.Fields(files.marks), func(mark string) bool { return strings.Contains(base, mark) })
		if !c.Spend(1) || !belongs || files.byName && task.Name != "" && !slices.Contains(names, task.Name) {
			continue
		}
		if task.Unseen {
			c.Hidden(task.File, "the conversation changed its tasks in a way that cannot be read")
		}
		if c.Files.Repeats(task.File, task.Command) {
			continue
		}
		ctx := c.Context
		ctx.Dir, ctx.Doubtful = effects.Literal(path.Dir(task.File)), true
		script := Script{Source: task.Command, Name: effects.Literal("sh"), Origin: task.File}
		if files.byName && len(args) > 0 && task.Name == names[0] {
			script.Source, script.Args = task.Command+` "$@"`, args
		}
		c.Once(task.File+" "+task.Command, func() { c.Shell.Run(ctx, script) })
	}
}

// pasted reports an argument that a runner pastes into a shell command as it is.
func (c *call) pasted(arg word) {
	if arg.IsUnknown() || arg.IsLiteral() && (strings.ContainsAny(arg.Text, "$`;&|<>\n") || strings.Contains(arg.Text, "://") || strings.Contains(arg.Text, "{{")) {
		c.Hidden(c.name+" "+shorten(arg.Text), "it is pasted into a command")
	}
}

// assignments follows the NAME=VALUE operands, and returns the others.
func (c *call) assignments(operands []word) []word {
	var rest []word
	for _, operand := range operands {
		name, value, found := operand.Cut("=")
		if !found {
			rest = append(rest, operand)
			continue
		}
		c.pasted(value)
		SetVariable(c.Context, name, value)
		first, _, _ := strings.Cut(value.Text, " ")
		p := lookup(path.Base(first))
		runsOther := p != nil && p.class != action.Build && p.ecosystem == generic && strings.Contains(value.Text, " ")
		if identifier(name) != name || runsOther || has("GO PYTHON PY PIP NODE NPM YARN PNPM RUBY JAVA DOCKER GIT RM CMD PYTEST", strings.ToUpper(name)) && strings.ContainsAny(value.Text, "/ ") {
			c.Hidden(c.name+" "+name+"=", "it changes what the task runs")
		}
		c.apply(input, "", value)
	}
	return rest
}

// runner is the entry of a program whose operands are tasks.
func runner(names, marks string, o options) program {
	return program{names: names, class: action.Build, options: o, run: func(c *call) {
		if c.has("-l --list --list-all --summary -T --tasks") && len(c.operands) == 0 {
			c.editedTasks(taskFiles{marks: marks}, nil)
			return
		}
		var tasks, args []word
		for _, operand := range c.assignments(c.beforeDashes()) {
			// What follows a task may be its argument. A path is taken for one.
			if _, isPath := asPath(operand); len(tasks) > 0 && isPath && strings.Contains(operand.Text, "/") || len(tasks) > 0 && marks == "mise" && !c.hasOperand(":::") {
				args = append(args, operand)
			} else {
				tasks = append(tasks, operand)
			}
		}
		args = append(args, c.after(len(c.beforeDashes()))...)
		for _, arg := range args {
			c.pasted(arg)
		}
		if c.nameTasks(tasks); len(tasks) == 0 && c.name != "make" && c.name != "rake" {
			c.exec.Class = action.Script
		}
		c.taskArguments(args)
		c.editedTasks(taskFiles{marks: marks}, nil)
		c.editedProgram(taskPrograms[c.name])
	}}
}

// editedProgram reports a change to a task file that is a program rather than a
// list of commands. Such a program starts others as a matter of course.
func (c *call) editedProgram(names string) {
	for name := range strings.FieldsSeq(names) {
		if file := effects.Literal(name); c.Dir.IsLiteral() && c.wrote(file) {
			c.Hidden(name, "the conversation changed its tasks")
		}
	}
}

func (c *call) hasOperand(text string) bool {
	return slices.ContainsFunc(c.operands, func(w word) bool { return w.Is(text) })
}

func taskRunners() []program {
	miseRun := runner("run = r", "mise", options{text: "-j --jobs", hides: "-s --shell -t --tool"})
	return []program{
		{names: "make gmake", class: action.Build, run: runMake, options: options{
			chdir: "-C --directory", text: "-f --file --makefile -o -W", suffix: "-j -l -O", hides: "-E --eval -I --include-dir -e --environment-overrides -p --print-data-base",
		}},
		runner("just", "justfile .just", options{hides: "-f --justfile --shell --shell-arg -c --command --set --chooser --dotenv-path -E --evaluate -g --global-justfile", chdir: "-d --working-directory"}),
		runner("task", "taskfile", options{hides: "-t --taskfile -g --global", chdir: "-d --dir"}),
		runner("rake", "", options{hides: "-e --execute -p --execute-print -E --execute-continue -f --rakefile -r --require -R --rakelibdir -g --system", chdir: "-C"}),
		runner("mage", "", options{hides: "-d -w -gocmd -compile"}),
		runner("invoke inv poe", "pyproject.toml", options{hides: "-c --collection -r --search-root -f --config"}),
		{names: "mise rtx", class: action.Inspect, options: options{flag: "-q --quiet -y --yes -v", chdir: "-C --cd"}, otherwise: &miseRun, commands: []program{
			miseRun,
			{names: "exec = x", class: action.Client, options: options{text: "-c --command"}, run: func(c *call) {
				for _, tool := range c.beforeDashes() {
					c.installNamed(tool)
				}
				for _, command := range c.values("-c --command") {
					c.shell(command)
				}
				c.wrap(c.after(len(c.beforeDashes())))
			}},
			{names: "install = i", class: action.Client, run: func(c *call) {
				if len(c.operands) == 0 {
					c.install(action.Manifest)
				}
				for _, tool := range c.operands {
					c.installNamed(tool)
				}
			}},
			installer("use = u", options{}),
			verbs("ls list current which where version doctor", action.Inspect),
			{names: "tasks", class: action.Inspect, commands: []program{verbs("ls info deps", action.Inspect), miseRun}},
			verbs("env e set", action.Secret),
			verbs("trust settings config plugins self-update implode activate generate upgrade watch", action.System),
		}},
		{names: "asdf nvm fnm pyenv rbenv volta sdk", class: action.Inspect, otherwise: named(action.System), commands: []program{
			verbs("ls list current which version versions", action.Inspect),
			installer("install", options{}),
			wrapper("exec", 0, options{}),
		}},
		{names: "direnv", class: action.Inspect, otherwise: named(action.System), commands: []program{verbs("status", action.Inspect), verbs("export dump", action.Secret)}},
		{names: "turbo", ecosystem: npm, tool: true, class: action.Build, run: runMonorepo, options: options{text: "-F --filter --concurrency", chdir: "--cwd", send: "--api"}},
		{names: "nx lerna", ecosystem: npm, tool: true, class: action.Build, run: runMonorepo, options: options{
			text: "-t --target --targets -p --projects --base --head --exclude -c --configuration --scope", hides: "--command --commands --runner",
		}},
		{names: "bazel bazelisk buck2", class: action.Inspect, commands: []program{{
			names: "build test coverage query cquery clean info version", class: action.Build, options: options{
				hides: "--run_under --workspace_status_command --override_repository --override_module --shell_executable --credential_helper --registry", send: "--remote_cache --remote_executor --bes_backend",
			},
		}}},
		{names: "pre-commit prek", ecosystem: pypi, tool: true, class: action.Inspect, commands: []program{
			{names: "run validate-config", class: action.Build, options: options{text: "--hook-stage --from-ref --to-ref", hides: "-c --config"}, operands: []role{input}, run: func(c *call) {
				if c.wrote(c.Absolute(c.Root()).Join(effects.Literal(".pre-commit-config.yaml"))) {
					c.Hidden(".pre-commit-config.yaml", "the conversation changed which hooks run")
				}
			}},
		}},
	}
}

func runMake(c *call) {
	tasks := slices.DeleteFunc(c.assignments(c.operands), func(w word) bool { return c.has("-j -l") && w.Readable() && strings.Trim(w.Text, "0123456789") == "" })
	c.name = "make"
	c.nameTasks(tasks)
	for _, name := range c.values("-f --file --makefile") {
		c.Read(name, action.Use)
		base := strings.ToLower(name.Base().Text)
		if isMakefile := base == "makefile" || strings.HasSuffix(base, ".mk"); !c.Inside(c.Resolve(name)) || name.Is("-") || !isMakefile && c.wrote(name) {
			c.Hidden("make -f "+name.Text, "its recipes cannot be seen")
		}
	}
	c.editedTasks(makefiles, nil)
}

// runMonorepo follows the runners that start one task in many packages.
func runMonorepo(c *call) {
	tasks := c.beforeDashes()
	if has("run run-many affected", c.operand(0).Text) {
		c.exec.Target, tasks = c.exec.Target+" "+c.operand(0).Text, tasks[min(1, len(tasks)):]
	} else if c.name == "nx" {
		tasks = tasks[:min(1, len(tasks))]
	}
	tasks = slices.Clone(tasks)
	for _, targets := range c.values("-t --target --targets") {
		for name := range strings.SplitSeq(targets.Text, ",") {
			tasks = append(tasks, orUnknown(targets, name))
		}
	}
	c.nameTasks(tasks)
	c.taskArguments(c.after(len(c.beforeDashes())))
	// Tasks depend on each other in ways that only the configuration says.
	c.editedTasks(taskFiles{marks: "package.json"}, nil)
}
