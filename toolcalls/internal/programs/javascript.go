package programs

import (
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/hearsay-gateway/hearsay/toolcalls/action"
	"github.com/hearsay-gateway/hearsay/toolcalls/internal/effects"
)

// nodeManagerOptions are shared by npm, pnpm, yarn and bun.
var nodeManagerOptions = options{
	flag: "-s --silent -q --quiet -v -g --global -r --recursive -y --yes --no --if-present --workspaces -ws --parallel --stream --bun --offline --prefer-offline --no-install " +
		"--ignore-scripts --workspace-root --no-color --verbose --frozen-lockfile --legacy-peer-deps --no-audit --no-fund --json -D --save-dev --no-bail --aggregate-output",
	text:     "-F --filter --workspace --loglevel --reporter --tag --omit --include --workspace-concurrency",
	chdir:    "--prefix -C --dir --cwd",
	registry: "--registry",
	send:     "--proxy --https-proxy",
	touch:    "--cache --cache-folder --store-dir --modules-folder --pack-destination",
	use:      "--env-file",
	hides:    "--script-shell --shell --node-options --userconfig --globalconfig --git --use-yarnrc --pnpmfile --global-pnpmfile --config --editor --browser",
}

func nodeManagers() []program {
	task := program{class: action.Build, picks: true, run: runNodeTask}
	run := task
	run.names = "run = run-script rum urn"
	common := []program{
		run,
		{names: "test = t tst", class: action.Build, run: nodeLifecycle("test")},
		{names: "start", class: action.Build, run: func(c *call) {
			nodeLifecycle("start")(c)
			c.serves()
		}},
		{names: "stop restart", class: action.Script, run: func(c *call) { nodeLifecycle(c.exec.Words[1])(c) }},
		{names: "install = i in ins inst insta instal isnt isnta isntal isntall add a", class: action.Client, run: nodeInstalls},
		{names: "ci = clean-install ic install-clean isntall-clean", class: action.Client, run: func(c *call) { c.installProject(action.Locked) }},
		{names: "update = up upgrade udpate", class: action.Client, run: nodeInstalls},
		{names: "uninstall = remove rm r un unlink", class: action.Client, run: func(c *call) {
			if c.installProject(action.Manifest); c.has("-g --global") {
				c.exec.Class = action.System
			}
		}},
		{names: "dedupe prune rebuild", class: action.Client, run: func(c *call) { c.installProject(action.Manifest) }},
		{names: "ls list ll la why explain root prefix bin help licenses query", class: action.Inspect},
		{names: "fund version", class: action.Inspect, run: func(c *call) {
			if len(c.operands) > 0 || c.name != "npm" {
				c.exec.Class = action.Program
			}
		}},
		{names: "outdated view info show v search", class: action.Remote, run: nodeQueries},
		{names: "audit", class: action.Remote, run: func(c *call) {
			if c.hasOperand("fix") || c.has("--fix") {
				c.installProject(action.Manifest)
			}
		}},
		{names: "pack", class: action.Build, run: func(c *call) {
			c.editedTasks(packageJSON, nil, "prepack", "prepare", "postpack")
			for _, spec := range c.operands {
				c.installNamed(spec)
			}
		}},
		{names: "init = create innit", class: action.Files, run: nodeCreates},
		{names: "publish unpublish deprecate deploy", class: action.Publish},
		{names: "dist-tag owner access", class: action.Publish, run: func(c *call) {
			if has("ls list ls-packages ls-collaborators", c.operand(0).Text) {
				c.exec.Class = action.Remote
				nodeQueries(c)
			}
		}},
		{names: "token", class: action.Secret},
		{names: "link ln login adduser logout cache set set-script explore edit patch setup env store self-update plugin policies approve-builds", class: action.System},
		{names: "config = c", class: action.System, run: nodeConfigures},
		{names: "get", class: action.System, run: nodeConfigures},
		{names: "pkg", class: action.Inspect, commands: []program{verbs("get", action.Inspect), {names: "set delete fix", class: action.Files, run: nodeSetsField}}},
	}
	fetches := program{
		names: "dlx x", class: action.Client, stops: true, picks: true, run: runNpx,
		options: options{text: "-p --package -c --call --shell-mode"},
	}
	manager := func(names string, o options, otherwise *program, own ...program) program {
		return program{names: names, class: action.Inspect, ecosystem: npm, options: o, shared: &nodeManagerOptions, otherwise: otherwise, commands: slices.Concat(own, common)}
	}
	// Without "run", a word is a script or else a program from node_modules.
	bare := &program{class: action.Build, stops: true, run: runNodeTask}
	yarn := manager("yarn yarnpkg", options{flag: "--immutable"}, bare, fetches, wrapper("exec", 0, options{}),
		program{names: "workspace", raw: true, run: func(c *call) { c.wrap(append(effects.Literals("yarn"), c.after(1)...)) }},
		program{names: "workspaces", class: action.Inspect, commands: []program{verbs("list info", action.Inspect), run, {
			names: "foreach", stops: true, picks: true, options: options{flag: "-A --all -R -p -t --topological --topological-dev -i", text: "-j --jobs --from --exclude"},
			run: func(c *call) { c.wrap(append(effects.Literals("yarn"), c.operands...)) },
		}}},
		program{names: "global", class: action.System, commands: []program{installer("add", options{})}},
		program{names: "npm", class: action.Publish},
		program{names: "node", raw: true, run: func(c *call) { c.wrap(append(effects.Literals("node"), c.operands...)) }},
	)
	yarn.run = func(c *call) {
		if !c.has("-v") {
			c.exec.Class = action.Client
			nodeInstalls(c)
		}
	}
	npx, npmExec := fetches, fetches
	npx.names, npx.ecosystem, npx.shared = "npx pnpx bunx", npm, &nodeManagerOptions
	npmExec.names, npmExec.stops = "exec = x", false
	return []program{
		npx, yarn,
		manager("npm", options{text: "-w"}, nil, npmExec),
		manager("pnpm", options{flag: "-w"}, bare, fetches, wrapper("exec", 0, options{})),
		manager("bun", options{flag: "--watch --hot --smol", text: "-e --eval -p --print", loads: "--preload -r --require --import"}, &program{class: action.Build, stops: true, run: runBun}, fetches,
			program{names: "run", class: action.Build, stops: true, picks: true, run: runBun},
			builder("test", options{text: "-t --test-name-pattern --timeout"}), builder("build", options{}),
			program{names: "pm", class: action.Inspect, commands: []program{verbs("ls bin", action.Inspect)}},
			program{names: "exec", raw: true, run: func(c *call) { c.shell(effects.Spaced(c.operands)) }},
			verbs("upgrade repl", action.System),
		).withRun(runBun),
		{names: "corepack", class: action.Inspect, otherwise: named(action.System), commands: []program{
			{names: "npm pnpm yarn", raw: true, run: func(c *call) { c.wrap(c.args) }},
		}},
		{names: "deno", class: action.Inspect, ecosystem: npm, otherwise: &program{stops: true, run: runDeno}, commands: []program{
			builder("test bench check lint doc info", options{}).withRun(func(c *call) {
				for _, module := range c.operands {
					if hasPrefixOf("npm: jsr:", module.Text) {
						c.installNamed(module)
					}
				}
			}), formatter("fmt", "", options{}),
			{names: "run serve", stops: true, run: runDeno, options: options{hides: "--import-map --preload -c --config"}},
			{names: "eval", run: func(c *call) { c.runInline("typescript", c.operand(0), c.after(1)) }},
			{names: "task", stops: true, picks: true, run: func(c *call) { c.runTask(packageJSON, c.operand(0), c.after(1)) }},
			{names: "install = add i cache", class: action.Client, run: nodeInstalls},
			verbs("publish deploy", action.Publish),
		}},
	}
}

func (p program) withRun(run func(*call)) program {
	p.run = run
	return p
}

// installProject reports an install from package.json, with the scripts that it runs.
func (c *call) installProject(class action.Class) {
	c.install(class)
	c.installScripts()
}

func (c *call) installScripts() {
	c.otherNodeSettings()
	c.editedTasks(packageJSON, nil, "preinstall", "install", "postinstall", "prepublish", "preprepare", "prepare", "postprepare", "dependencies")
}

// otherNodeSettings reports settings that no table can list: --@scope:registry=URL, --config.NAME=VALUE.
func (c *call) otherNodeSettings() {
	for _, o := range c.given {
		if o.role == unlisted && strings.HasSuffix(o.name, "registry") {
			c.otherRegistry(c.name+" "+o.name, o.value)
		} else if o.role == unlisted && strings.HasPrefix(o.name, "--config.") {
			c.apply(hides, o.name, o.value)
		}
	}
}

func nodeInstalls(c *call) {
	specs := slices.DeleteFunc(slices.Clone(c.operands), func(w word) bool { return w.Is(".") && !c.has("-g --global") })
	for _, spec := range specs {
		c.installNamed(spec)
	}
	switch {
	case len(specs) > 0:
		c.installScripts()
		c.changesProject()
	case c.has("-g --global"):
		c.install(action.Unseen)
	case c.name != "npm" && c.on("--frozen-lockfile --immutable --frozen") && !has(c.exec.Target, "update"):
		c.installProject(action.Locked)
	default:
		c.installProject(action.Manifest)
	}
}

// nodeQueries follows a question to the registry, which a URL would send elsewhere.
func nodeQueries(c *call) {
	c.otherNodeSettings()
	for _, spec := range c.operands {
		if name := packageName(npm, spec.Text); !spec.IsLiteral() || strings.Contains(name, ":") || strings.Contains(name, "/") && name[0] != '@' {
			c.installNamed(spec)
		}
	}
}

func nodeCreates(c *call) {
	template := c.operand(0)
	if template.Is("") {
		c.Access(action.Write, action.Content, effects.Literal("package.json"), false)
		return
	}
	// "npm init NAME" fetches and runs the package create-NAME.
	name := packageName(npm, template.Text)
	scope, rest, scoped := strings.Cut(name, "/")
	switch {
	case !strings.HasPrefix(template.Text, name) || strings.Contains(name, ":") || scoped && scope[:min(1, len(scope))] != "@":
	case scoped:
		name = scope + "/create-" + rest
	case strings.HasPrefix(name, "@"):
		name += "/create"
	default:
		name = "create-" + name
	}
	c.exec.Class = action.Client
	c.Report(action.Action{Kind: action.Install, Class: action.Named, Target: name, Names: []string{template.Text}, Unknown: !template.IsLiteral()})
}

func nodeConfigures(c *call) {
	key := c.operand(len(c.operands) - min(1, len(c.operands)))
	switch verb := c.operand(0).Text; {
	case c.exec.Words[1] != "get" && !has("get list ls", verb):
		c.Write(effects.Literal("~/.npmrc"))
	case has("registry prefix cache store-dir", key.Text):
		c.exec.Class = action.Inspect
	case strings.Contains(strings.ToLower(key.Text), "auth"):
		c.exec.Class = action.Secret
	}
}

// nodeSetsField follows npm pkg set, which edits package.json.
func nodeSetsField(c *call) {
	manifest := effects.Literal("package.json")
	for _, operand := range c.operands {
		key, value, _ := operand.Cut("=")
		section, name, _ := strings.Cut(key, ".")
		switch {
		case c.exec.Words[2] == "delete", operand.IsLiteral() && has("name version description type license author private main", key):
			c.Access(action.Write, action.Content, manifest, false)
		case operand.IsLiteral() && strings.HasSuffix(strings.ToLower(section), "dependencies") && name != "":
			c.installNamed(effects.Literal(name + "@").Concat(value))
			c.Access(action.Write, action.Content, manifest, false)
		case operand.IsLiteral() && section == "scripts" && !strings.ContainsAny(name, ".[") && !c.has("--json"):
			c.Edit(manifest, `"scripts": {`+strconv.Quote(name)+": "+strconv.Quote(value.Text)+"}")
		default:
			c.Write(manifest)
		}
	}
}

func nodeLifecycle(name string) func(*call) {
	return func(c *call) {
		c.otherNodeSettings()
		c.changesProject()
		c.taskArguments(c.operands)
		c.editedTasks(packageJSON, c.operands, name, "pre"+name, "post"+name)
		c.exec.Names = append(c.exec.Names, c.name+" run "+name)
	}
}

func runNodeTask(c *call) {
	name := c.operand(0)
	if name.Is("") {
		c.exec.Class = action.Inspect
		return
	}
	c.otherNodeSettings()
	if p := lookup(name.Text); c.name != "npm" && name.IsLiteral() && p != nil && p.tool && p.ecosystem == npm {
		// A script of this name comes first, and otherwise the program runs.
		c.exec.Class = ""
		c.editedTasks(packageJSON, nil, name.Text, "pre"+name.Text, "post"+name.Text)
		c.wrap(c.args[slices.Index(c.args, name):])
		return
	}
	c.exec.Target, c.exec.Names = c.name+" run", []string{c.name + " " + name.Text}
	c.runTask(packageJSON, name, c.after(1))
}

func runBun(c *call) {
	switch script := c.operand(0); {
	case c.has("-e --eval -p --print"), script.Is("-"), strings.Contains(script.Text, "/") || has(".js .mjs .cjs .jsx .ts .mts .cts .tsx", path.Ext(script.Text)):
		c.interpret("typescript", "-e --eval -p --print")
	default:
		runNodeTask(c)
	}
}

func runDeno(c *call) {
	script := c.operand(0)
	if !isURL(script) && !hasPrefixOf("npm: jsr:", script.Text) {
		c.interpret("typescript", "")
		return
	}
	c.exec.Class = action.Client
	c.installNamed(script)
}

func runNpx(c *call) {
	c.otherNodeSettings()
	for _, command := range c.values("-c --call --shell-mode") {
		c.shell(command)
	}
	command := c.operands
	// "npm exec" takes options that follow the command for its own.
	if len(command) > 0 && c.name == "npm" {
		command = slices.DeleteFunc(slices.Clone(c.args[slices.Index(c.args, command[0]):]), func(w word) bool { return w.Is("--") })
	}
	c.runPackage(c.values("-p --package"), command)
}

func nodeTools() []program {
	builds := builder("build lint test check typecheck", options{use: "-c"})
	serves := server("dev develop serve start preview", options{use: "-c"})
	// Vite serves unless it is told to do something else.
	vite := server("vite", options{use: "-c --config", text: "--port --host -m --mode"})
	vite.commands = []program{builds, serves}
	return toolsOf(npm,
		builder("jest vitest mocha ava jasmine tap uvu karma", options{
			text: "-t -g -f", use: "-c", reports: "-r -R", chdir: "--root --rootDir", hides: "--runner --testRunner --transform --resolver --testResultsProcessor --api --node-option",
		}),
		builder("tsc vue-tsc svelte-check tsgo", options{input: "-p --project", write: "--declarationDir --tsBuildInfoFile --generateTrace"}),
		builder("eslint oxlint stylelint xo standard markdownlint markdownlint-cli2 cspell knip depcheck madge publint", options{
			use: "-c -r", write: "-o", reports: "-f --format", hides: "--rulesdir --parser --init --custom-formatter --mcp",
		}),
		formatter("prettier", "-w --write", options{}),
		formatter("oxfmt", "", options{}),
		builder("esbuild rollup webpack tsup tsdown swc babel postcss sass tailwindcss typedoc", options{
			use: "-c", write: "-o -d --file --dir", hides: "--onSuccess --on-success -p",
		}),
		suite("biome", options{}, builder("check lint format ci", options{})),
		suite("next nuxt astro ng gatsby parcel react-scripts", options{}, builds, serves),
		vite,
		suite("playwright", options{}, builder("test", options{text: "-g --project", use: "-c"}), installer("install install-deps", options{})),
		suite("cypress", options{}, builder("run verify", options{hides: "--record --browser -b"})),
		suite("prisma", options{}, builder("generate validate format", options{})),
		program{names: "c8 nyc", class: action.Build, stops: true, picks: true, options: options{flag: "--all --check-coverage", text: "-r --reporter"}, run: func(c *call) {
			if !has("report check-coverage", c.operand(0).Text) {
				c.wrap(c.operands)
			}
		}},
	)
}
