package programs

import (
	"regexp"
	"slices"
	"strings"

	"github.com/hearsay-gateway/hearsay/toolcalls/action"
)

func dotnetTools() []program {
	packages := options{text: "-v --version -f --framework", registry: "-s --source --add-source", hides: "--configfile"}
	builds := options{text: "-c --configuration -f --framework -v --verbosity -r --runtime", write: "-o --results-directory", registry: "--source", hides: "--configfile -t -target --test-adapter-path"}
	addPackage := installer("add", packages)
	addPackage.run = func(c *call) {
		at := slices.IndexFunc(c.operands, func(w word) bool { return w.Is("package") })
		for _, name := range c.after(at + 1) {
			if at >= 0 || c.exec.Words[1] == "package" || !c.hasOperand("reference") {
				c.installNamed(name)
			}
		}
	}
	return []program{
		suite("dotnet", options{flag: "--info --list-sdks --list-runtimes"},
			program{names: "build test clean pack format", class: action.Build, options: builds, shared: &buildOptions, longOptions: true, run: runMSBuild},
			listed("restore", "--locked-mode", packages),
			addPackage, suite("package", options{}, addPackage),
			suite("tool", options{}, listed("restore", "", packages), installer("install update exec", packages), verbs("list", action.Inspect)),
			suite("sln", options{}, verbs("list", action.Inspect)),
			verbs("list", action.Inspect), verbs("run watch publish", action.Script),
			suite("nuget", options{}, verbs("push delete", action.Publish)),
		),
		suite("nuget", options{}, installer("install", options{}), listed("restore", "", options{}), verbs("push delete", action.Publish)),
	}
}

// runMSBuild reports the properties that add commands or sources to a build.
func runMSBuild(c *call) {
	for _, operand := range c.operands {
		if !hasPrefixOf("/p: /property: /t: /v: /m:", strings.ToLower(operand.Prefix())) {
			c.apply(input, "", operand)
		}
	}
	for _, arg := range c.args {
		if lower := strings.ToLower(arg.Text); hasPrefixOf("-p: /p: --property -property /property /t: -t:", lower) &&
			slices.ContainsFunc([]string{"event", "custom", "source", "toolpath", "toolexe", "publish", "deploy"}, func(mark string) bool { return strings.Contains(lower, mark) }) {
			c.Hidden("dotnet "+shorten(arg.Text), "this property can run other code")
		}
	}
	c.changesProject()
}

func nativeTools() []program {
	return []program{
		builder("cc c++ gcc g++ clang clang++ gfortran", options{
			text: "-D -U -l -x -std -L -I -isystem -arch -target -framework", write: "-o -MF", read: "-include -imacros",
			hides: "-wrapper -B -specs --specs -fplugin -fpass-plugin -Xclang -Xlinker --ld-path --config",
		}).withRun(runCompiler),
		formatter("clang-format", "-i", options{}),
		builder("clang-tidy cppcheck cpplint gcov gcovr lcov", options{hides: "--load -load --addon --gcov-tool --gcov-executable"}),
		builder("cmake", options{
			text: "-D -G -j --parallel --preset -t --target --config", input: "-S --build", touch: "-B", hides: "-E -P -C --toolchain --install",
		}).withRun(runCMake),
		builder("ctest", options{text: "-R -E -L -j -C", input: "--test-dir", hides: "-S --script -D --dashboard -T --build-and-test --test-command"}),
		{names: "ninja", class: action.Build, options: options{text: "-j -k -l", chdir: "-C", hides: "-f -t"}, run: func(c *call) {
			c.nameTasks(c.operands)
			c.editedBuildScript("build.ninja")
		}},
		suite("meson", options{}, builder("setup compile test configure", options{text: "-D", input: "-C", hides: "--wrapper --cross-file --native-file"})),
		{names: "pkg-config", class: action.Inspect},
		suite("conan vcpkg", options{}, installer("install", options{})),
		suite("zig", options{}, builder("test fmt version build-exe build-lib", options{hides: "--test-cmd"}), runner("build", "", options{suffix: "-D"})),
	}
}

// toolOutput matches what makes the linker or its like load code or write a file of its own.
var toolOutput = regexp.MustCompile(`plugin|,(?:@|-o|--output|-Map|-MM?[DF])`)

func runCompiler(c *call) {
	for _, arg := range c.args {
		// @FILE holds more options.
		if strings.HasPrefix(arg.Text, "@") || hasPrefixOf("-Wl, -Wp, -Wa,", arg.Text) && toolOutput.MatchString(arg.Text) {
			c.Hidden(c.name+" "+shorten(arg.Text), "this option does more than the command shows")
		}
	}
}

func runCMake(c *call) {
	for _, definition := range c.values("-D") {
		name, value, _ := definition.Cut("=")
		if name, _, _ = strings.Cut(name, ":"); definition.IsUnknown() || strings.HasPrefix(name, "CMAKE_") && !has("cc c++ gcc g++ clang clang++ ccache sccache", value.Text) &&
			slices.ContainsFunc([]string{"COMPILER", "LAUNCH", "INCLUDE", "TOOLCHAIN", "PROGRAM", "LINKER"}, func(mark string) bool { return strings.Contains(name, mark) }) {
			c.Hidden("cmake -D"+name, "this setting can run another program")
		}
	}
	for _, target := range c.values("-t --target") {
		if slices.ContainsFunc(strings.FieldsFunc(target.Text, func(r rune) bool { return r == '-' || r == '_' }), isRisky) {
			c.qualify(action.Script, target.Text)
		}
	}
	c.editedBuildScript("CMakeLists.txt")
}

// otherToolchains are those of Swift, Elixir, Dart and Haskell.
func otherToolchains() []program {
	pub := suite("pub", options{},
		listed("get upgrade remove", "--enforce-lockfile", options{}), installer("add", options{registry: "--hosted-url --git-url"}),
		suite("global", options{}, installer("activate", options{})), verbs("deps", action.Inspect), verbs("publish", action.Publish),
	)
	return []program{
		suite("swift", options{},
			builder("build test", options{text: "-c", chdir: "--package-path", hides: "--disable-sandbox -Xswiftc --toolchain"}), formatter("format", "-i --in-place", options{}), verbs("run", action.Script),
			suite("package", options{},
				listed("resolve update", "--force-resolved-versions --only-use-versions-from-resolved-file", options{}), builder("clean describe dump-package show-dependencies", options{}),
				installer("add-dependency", options{text: "--from --exact --branch"}),
			),
		),
		builder("swiftlint swiftc", options{write: "-o"}),
		formatter("swiftformat swift-format", "", options{}),
		builder("xcodebuild", options{text: "-scheme -destination -configuration -sdk -target", write: "-derivedDataPath -resultBundlePath", hides: "-exportArchive -xcconfig"}).withRun(func(c *call) {
			if c.assignments(c.operands); c.hasOperand("install") || c.hasOperand("archive") {
				c.exec.Class = action.Script
			}
		}),
		suite("pod", options{}, listed("install update", "--deployment", options{}), verbs("trunk", action.Publish)),
		{names: "mix", class: action.Inspect, otherwise: named(action.Script), commands: []program{
			builder("test compile credo dialyzer docs clean deps.compile coveralls", options{}), formatter("format", "", options{}),
			server("phx.server", options{}),
			listed("deps.get deps.update", "--check-locked", options{}), verbs("deps deps.tree help", action.Inspect),
			installer("archive.install escript.install igniter.install", options{}), verbs("hex.publish", action.Publish),
		}},
		suite("rebar3 gleam dune", options{}, builder("build compile test check format fmt eunit ct dialyzer runtest", options{}), installer("add", options{})),
		suite("dart flutter", options{}, builder("test analyze build compile clean doc fix", options{write: "-o"}), formatter("format", "", options{}), pub, verbs("run", action.Script)),
		suite("cabal stack", options{}, builder("build test bench haddock clean", options{hides: "--exec --with-compiler --with-ghc -w"}), installer("install", options{}), verbs("upload", action.Publish)),
	}
}
