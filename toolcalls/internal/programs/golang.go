package programs

import (
	"slices"
	"strings"

	"github.com/hearsay-gateway/hearsay/toolcalls/action"
	"github.com/hearsay-gateway/hearsay/toolcalls/internal/effects"
)

var goOptions = options{
	text:  "-run -skip -bench -fuzz -list -tags -count -timeout -p -parallel -benchtime -fuzztime -covermode -coverpkg -cpu -mod -ldflags -gcflags -asmflags -f",
	write: "-o -coverprofile -cpuprofile -memprofile -blockprofile -mutexprofile -trace -outputdir",
	chdir: "-C",
	runs:  "-exec -toolexec -vettool -fixtool",
	hides: "-overlay -modfile -compiler -gccgoflags",
}

func goTools() []program {
	command := func(names string, class action.Class, run func(*call)) program {
		return program{names: names, class: class, longOptions: true, run: run}
	}
	return []program{
		{names: "go", class: action.Inspect, longOptions: true, shared: &goOptions, commands: []program{
			command("build test vet list doc install fmt fix clean", action.Build, goBuilds),
			{names: "run", class: action.Script, longOptions: true, stops: true, run: goRuns},
			command("generate", action.Script, nil),
			command("version help", action.Inspect, nil),
			command("env", action.Inspect, goEnvironment),
			command("get", action.Client, goGets),
			suite("mod work", options{},
				command("download", action.Client, func(c *call) {
					if c.install(action.Locked); len(c.operands) > 0 {
						goGets(c)
					}
				}),
				command("tidy vendor sync", action.Client, func(c *call) { c.installListed("-diff") }),
				command("verify graph why", action.Inspect, nil),
				command("init use", action.Files, (*call).changesProject),
				command("edit", action.Files, func(c *call) {
					if len(c.given) != 1 || !c.has("-json -print -fmt") {
						c.Write(effects.Literal("go.mod"))
					}
				}),
			),
			{names: "tool", class: action.Inspect, stops: true, picks: true, run: func(c *call) {
				switch name := c.operand(0); {
				case has("cover covdata nm objdump", name.Text):
					c.wrap(append(effects.Literals("go-tool"), c.after(1)...))
				case lookup(name.Text) != nil && lookup(name.Text).class == action.Build || name.Is("golangci-lint"):
					c.wrap(c.operands)
				case !name.Is(""):
					c.qualify(action.Script, name.Text)
				}
			}},
		}},
		builder("go-tool", options{write: "-o"}),
		formatter("gofmt gofumpt goimports golines", "-w", options{text: "-local -r", write: "-cpuprofile", runs: "--base-formatter"}),
		builder("staticcheck govulncheck golint revive errcheck gosec deadcode benchstat ginkgo", options{get: "-db"}),
		builder("gotestsum", options{hides: "--raw-command", runs: "--post-run-command", write: "--junitfile --jsonfile"}).withRun(func(c *call) {
			c.wrap(append(effects.Literals("go", "test"), c.after(len(c.beforeDashes()))...))
		}),
		suite("golangci-lint", options{}, builder("run linters version config cache help", options{use: "-c"}), formatter("fmt", "", options{})),
		suite("goreleaser", options{}, builder("check build", options{}), verbs("release", action.Publish)),
	}
}

// goFlags reports linker and compiler flags that name another program.
func (c *call) goFlags() {
	for _, flags := range c.values("-ldflags -gcflags -asmflags") {
		if flags.IsUnknown() || strings.Contains(flags.Text, "-ext") || strings.Contains(flags.Text, "-o ") || strings.Contains(flags.Text, "-o=") {
			c.Hidden("go -ldflags", "these flags can run another program")
		}
	}
}

func goBuilds(c *call) {
	c.goFlags()
	verb := c.exec.Words[1]
	// With -mod=mod a build adds whatever it lacks to go.mod.
	mode, _ := c.value("-mod")
	if mode.Is("mod") {
		c.install(action.Manifest)
	}
	for _, operand := range c.operands {
		switch {
		case strings.Contains(operand.Text, "@") && verb != "test", (verb == "install" || mode.Is("mod")) && strings.Contains(strings.Split(operand.Text, "/")[0], ".") && !strings.HasPrefix(operand.Text, "."):
			c.exec.Class = action.Client
			c.installNamed(operand)
		case !operand.IsLiteral() || hasPrefixOf(". / ~", operand.Text):
			c.apply(input, "", operand)
		}
	}
	switch {
	case verb == "clean" && c.has("-modcache"):
		c.qualify(action.System, "-modcache")
	case verb == "list" && len(c.given) == 0:
		c.out = effects.Lines(effects.Token("$PACKAGE"))
	case verb == "fmt" || verb == "fix":
		rewrites(c)
	}
	if !c.Inside(c.Dir) {
		c.Read(effects.Literal("."), action.Use)
	}
}

func goRuns(c *call) {
	c.goFlags()
	target := c.operand(0)
	c.ownProgram(target, c.after(1))
	if strings.Contains(target.Text, "@") {
		c.exec.Class = action.Client
		c.installNamed(target)
		return
	}
	count := slices.IndexFunc(c.operands, func(w word) bool { return !strings.HasSuffix(w.Text, ".go") })
	if count < 0 {
		count = len(c.operands)
	}
	files := c.operands[:count]
	if resolved := c.Resolve(target); count == 0 {
		c.exec.Target, c.exec.Unknown = "go run "+target.Text, !target.IsLiteral()
		c.apply(input, "", target)
		// The package may have more files than the conversation wrote.
		for _, name := range c.Files.Under(resolved.Text) {
			if strings.HasSuffix(name, ".go") && !strings.HasSuffix(name, "_test.go") && effects.Literal(name).Parent() == resolved {
				c.screenWhole("go", name)
			}
		}
		return
	}
	for _, name := range files[1:] {
		c.load(name)
	}
	c.name = "go run"
	c.runFile("go", files[0], c.after(count))
}

func goGets(c *call) {
	for _, operand := range c.operands {
		if operand.IsLiteral() && (strings.HasPrefix(operand.Text, ".") || operand.Text == "all") {
			c.install(action.Manifest)
		} else {
			c.installNamed(operand)
		}
	}
	if len(c.operands) == 0 {
		c.install(action.Manifest)
	}
}

func goEnvironment(c *call) {
	if !c.has("-w -u") {
		// These are the defaults. Elsewhere they are folders of the same kind.
		folders := map[string]string{"GOPATH": "~/go", "GOMODCACHE": "~/go/pkg/mod", "GOROOT": "/usr/local/go"}
		if folder, ok := folders[c.operand(0).Text]; ok && len(c.operands) == 1 && len(c.given) == 0 {
			c.out = effects.Line(effects.Literal(folder))
		}
		return
	}
	c.qualify(action.System, "-w")
	for _, operand := range c.operands {
		if strings.Contains(operand.Text, "=") {
			c.setVariable(operand)
		}
	}
}
