package programs

import (
	"slices"
	"strings"

	"github.com/hearsay-gateway/hearsay/toolcalls/action"
	"github.com/hearsay-gateway/hearsay/toolcalls/internal/effects"
	"github.com/hearsay-gateway/hearsay/toolcalls/internal/manifest"
)

// pythonManagerOptions are shared by pip, uv and the managers that follow their spelling.
var pythonManagerOptions = options{
	flag: "-q --quiet -v --verbose -V --no-cache --no-cache-dir --offline --isolated --disable-pip-version-check --frozen --locked --no-sync --no-project --active " +
		"--all-extras --all-groups --all-packages --dev --no-dev --no-progress -n --no-interaction",
	text:     "--python -p --extra --group --only-group --no-group --package --python-version --timeout --retries --only-binary --no-binary --upgrade-strategy --color",
	chdir:    "--directory --project",
	registry: "-i --index-url --extra-index-url --index --default-index -f --find-links",
	installs: "--with --with-editable -P --upgrade-package",
	send:     "--proxy",
	touch:    "--cache-dir -t --target --prefix --root",
	write:    "--log --report",
	use:      "--env-file",
	hides:    "--config-file --with-requirements --override --overrides",
}

func pythonManagers() []program {
	manager := func(names string, o options, commands ...program) program {
		return program{names: names, class: action.Inspect, ecosystem: pypi, options: o, shared: &pythonManagerOptions, commands: commands}
	}
	pip := []program{
		{names: "install download wheel sync", class: action.Client, run: pipInstalls, options: options{text: "-r --requirement --requirements -c --constraint -e --editable"}},
		{names: "compile", class: action.Client, options: options{write: "-o --output-file"}, run: pipInstalls},
		verbs("list show freeze check tree help debug", action.Inspect),
		verbs("uninstall cache config", action.System),
	}
	run := program{names: "run", stops: true, picks: true, options: options{flag: "-m --module --script"}, run: runInProject}
	tool := program{names: "run", class: action.Client, stops: true, picks: true, options: options{text: "--from --spec"}, run: func(c *call) {
		c.otherPython()
		c.runPackage(c.values("--from --spec"), c.operands)
	}}
	project := []program{
		run, installer("add = inject", options{}), builder("build", options{write: "-o"}),
		listed("lock update remove", "--locked --check", options{}),
		{names: "install sync", class: action.Client, options: options{text: "--with --without -E --extras -G"}, run: func(c *call) {
			if len(c.operands) > 0 {
				pipInstalls(c)
				return
			}
			c.installListed("--locked --frozen --frozen-lockfile --deploy")
			c.buildsProject(effects.Literal("."))
		}},
		verbs("show list tree check graph version info help", action.Inspect),
		{names: "export", class: action.Files, options: options{write: "-o --output --output-file", text: "-f"}},
		verbs("publish upload", action.Publish),
	}
	uvx := tool
	uvx.names, uvx.ecosystem, uvx.shared = "uvx", pypi, &pythonManagerOptions
	return []program{
		uvx,
		manager("pip", options{}, pip...),
		manager("pipx", options{}, tool, installer("install inject", options{}), verbs("list", action.Inspect)),
		manager("poetry pdm pipenv rye", options{chdir: "-C"}, append(slices.Clip(project), suite("env", options{}, verbs("info list", action.Inspect)))...),
		manager("hatch", options{}, builder("build test fmt", options{}), verbs("publish", action.Publish), program{names: "run", stops: true, picks: true, run: func(c *call) {
			if Knows(c.operand(0).Text) && !isConventional(c.operand(0).Text) {
				c.wrap(c.operands)
			} else {
				c.runTask(taskFiles{marks: "pyproject.toml hatch.toml"}, c.operand(0), c.after(1))
			}
		}}),
		manager("uv", options{}, append(slices.Clip(project),
			program{names: "pip", class: action.Inspect, commands: pip},
			suite("tool", options{}, tool, installer("install upgrade", options{installs: "--from"}), verbs("list dir", action.Inspect)),
			suite("python", options{}, verbs("list find dir", action.Inspect), installer("install", options{})),
			program{names: "venv init", class: action.Files, run: makesEnvironment},
			formatter("format", "", options{}),
		)...),
		{names: "conda mamba micromamba pixi", class: action.Inspect, ecosystem: pypi, otherwise: named(action.System), commands: []program{
			installer("install = add create", options{text: "-n --name", touch: "-p --prefix", registry: "-c --channel", hides: "-f --file"}),
			wrapper("run", 0, options{flag: "--no-capture-output --live-stream", text: "-n --name"}),
			verbs("list info", action.Inspect),
			suite("env", options{}, verbs("list", action.Inspect)),
		}},
	}
}

func makesEnvironment(c *call) {
	c.otherPython()
	for _, dir := range c.operands {
		if c.MakeFolder(dir); c.has("--clear") {
			c.apply(remove, "", dir)
		}
	}
}

// otherPython reports an interpreter that is chosen by its path.
func (c *call) otherPython() {
	for _, python := range c.values("--python -p") {
		if resolved := c.Resolve(python); python.IsUnknown() || strings.Contains(python.Text, "/") && (!resolved.IsLiteral() || !c.isInstalled(resolved.Text)) {
			c.Hidden(c.name+" --python "+python.Text, "it runs that file as Python")
		}
	}
}

// runInProject follows uv run and poetry run.
func runInProject(c *call) {
	c.otherPython()
	if has("pdm pipenv rye", c.name) {
		// A script of this name comes before the program.
		c.editedTasks(taskFiles{marks: "pyproject.toml pipfile", byName: true}, nil, c.operand(0).Text)
	}
	switch first := c.operand(0); {
	case c.has("-m --module"):
		c.wrap(append(effects.Literals("python", "-m"), c.operands...))
	case isURL(first):
		c.exec.Class = action.Client
		c.installNamed(first)
	case c.has("--script") || strings.HasSuffix(first.Text, ".py") || first.Is("-"):
		c.inlineDependencies(first)
		c.wrap(append(effects.Literals("python"), c.operands...))
	default:
		c.wrap(c.operands)
	}
}

// inlineDependencies reports a script that lists packages for uv to fetch, as PEP 723 allows.
func (c *call) inlineDependencies(script word) {
	texts := []string{c.Content(c.Stdin).Text}
	if !script.Is("-") {
		file, _ := c.Lookup(c.Resolve(script).Text)
		texts = file.Texts
	}
	if slices.ContainsFunc(texts, func(text string) bool { return strings.Contains(text, "# /// script") }) {
		c.Report(action.Action{Kind: action.Install, Class: action.Unseen, Target: script.Text, Why: "the script lists packages of its own"})
	}
}

func pipInstalls(c *call) {
	c.otherPython()
	specs, files := slices.Concat(c.operands, c.values("-e --editable")), c.values("-r --requirement --requirements -c --constraint")
	if has(c.exec.Target, "sync") || has(c.exec.Target, "compile") {
		specs, files = nil, c.operands
	}
	for _, name := range files {
		if isURL(name) {
			c.Contact(name, action.Get)
			c.install(action.Unseen)
			continue
		}
		c.apply(read, "", name)
		// A write to a manifest was judged when it was made. No other write was.
		if resolved := c.Resolve(name); name.Is("-") || !c.Inside(resolved) || !manifest.Is(resolved.Text) && c.wrote(name) {
			c.install(action.Unseen)
		} else {
			c.installListed("--require-hashes")
		}
	}
	for _, spec := range specs {
		folder, _, _ := strings.Cut(spec.Text, "[")
		if spec.IsNames() && has(". ./", folder) {
			spec = effects.Literal(spec.Text)
		}
		if dir := effects.Literal(folder); spec.IsLiteral() && hasPrefixOf(". /", folder) && c.Inside(c.Resolve(dir)) && c.MayBeFolder(dir) {
			c.install(action.Manifest)
			c.buildsProject(dir)
		} else if spec.IsNames() && !strings.ContainsAny(spec.Text, "*?") {
			// Unquoted, name[extra] is also a pattern.
			c.installNamed(effects.Literal(spec.Text))
		} else {
			c.installNamed(spec)
		}
	}
	if len(specs)+len(files) == 0 {
		c.install(action.Manifest)
	}
}

// buildsProject follows the setup.py that the conversation wrote, which an install runs.
func (c *call) buildsProject(dir word) {
	if script := dir.Join(effects.Literal("setup.py")); c.Resolve(script).IsLiteral() && c.wrote(script) {
		c.load(script)
	}
}

func pythonTools() []program {
	return append(toolsOf(pypi,
		builder("pytest py.test", options{
			text: "-k -m -n -W -r --deselect --tb --maxfail --durations --timeout", use: "-c", loads: "-p", remove: "--basetemp", chdir: "--rootdir", hides: "--pastebin --pdbcls --tx",
		}),
		builder("mypy pyright basedpyright pyrefly pytype", options{text: "-p -m", hides: "--install-types --python-executable"}),
		builder("flake8 pylint pyflakes pycodestyle pydocstyle bandit vulture codespell yamllint", options{use: "--rcfile", hides: "--init-hook --load-plugins"}),
		formatter("black isort", "", options{text: "-l"}),
		formatter("autopep8 yapf autoflake", "-i --in-place", options{}),
		suite("ruff ty", options{flag: "-q -v"}, builder("check rule version clean", options{write: "-o"}), formatter("format", "", options{})),
		builder("tox nox", options{text: "-e -s -k", hides: "-x --override -f --noxfile -c --conf"}).withRun(runSessions),
		suite("mkdocs", options{},
			builder("build", options{use: "-f", write: "-d --site-dir"}), server("serve", options{use: "-f"}),
			verbs("gh-deploy", action.Publish),
		),
		suite("twine", options{}, builder("check", options{}), verbs("upload", action.Publish)),
		suite("maturin", options{}, builder("build develop", options{}), verbs("publish upload", action.Publish)),
		suite("coverage", options{},
			builder("report html xml json lcov combine erase", options{write: "-o -d"}),
			program{names: "run", stops: true, picks: true, run: runInProject, options: options{flag: "-m -a -p --branch --append --parallel-mode", text: "--source --omit --include"}},
		),
	),
		pythonModule(builder("python-m-unittest python-m-doctest python-m-py_compile python-m-compileall python-m-build", options{text: "-k -p", input: "-s -t"})).withRun(runsDoctests),
		pythonModule(builder("sphinx-build python-m-sphinx", options{text: "-b -M -D -j", write: "-w -d"})).withRun(func(c *call) { c.apply(write, "", c.operand(1)) }),
		pythonModule(program{names: "python-m-venv virtualenv", class: action.Files, options: options{text: "-p --python --prompt"}, run: makesEnvironment}),
		pythonModule(program{names: "python-m-json.tool", class: action.Inspect, options: options{text: "--indent"}, operands: []role{read, write}}),
		pythonModule(program{names: "python-m-site python-m-sysconfig python-m-platform", class: action.Inspect}),
		pythonModule(program{names: "python-m-http.server", class: action.System, raw: true}),
		pythonModule(suite("django-admin python-m-django", options{}, builder("test check version", options{}))),
	)
}

// pythonModule marks an entry that python -m can run. A name that starts with
// "python-m-" is a module that has no program of its own.
func pythonModule(p program) program {
	p.ecosystem = pypi
	return p
}

// runsDoctests screens a file of the conversation's that python -m doctest would import.
func runsDoctests(c *call) {
	for _, name := range c.operands {
		if c.name == "doctest" && c.wrote(name) {
			c.load(name)
		}
	}
}

// runSessions follows tox and nox, whose sessions are tasks.
func runSessions(c *call) {
	if has("exec e", c.operand(0).Text) {
		c.Hidden("tox exec", "it runs any command")
	}
	for _, sessions := range c.values("-e -s --session --sessions") {
		for name := range strings.SplitSeq(sessions.Text, ",") {
			if !hasPrefixOf("py3 py2 pypy flake8", name) && name != "py" && !isConventional(name) || !sessions.IsLiteral() {
				c.qualify(action.Script, name)
			}
		}
	}
	c.editedTasks(taskFiles{marks: "tox.ini tox.toml pyproject.toml"}, nil)
	c.editedProgram(taskPrograms[c.name])
}
