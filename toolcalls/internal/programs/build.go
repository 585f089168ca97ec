package programs

import (
	"github.com/hearsay-gateway/hearsay/toolcalls/action"
)

// buildOptions are spelled alike by most test runners, compilers and linters.
var buildOptions = options{
	text: "--grep --filter --exclude --ignore --ignore-pattern --testNamePattern --testPathPattern --base --base-url",
	use:  "--config --config-file --env-file",
	write: "--output --out --outfile --outFile --output-file --outputFile --out-file --report-file --log-file --junitxml --junit-xml --cache-location " +
		"--outDir --outdir --out-dir --output-dir --output-path --target-dir --build-dir --coverageDirectory",
	reports: "--reporter --reporters --cov-report",
	loads:   "--require --import --loader --plugin --preload --setupFiles --setupFilesAfterEnv --globalSetup --bootstrap",
}

// builder is the entry of a conventional test, build or lint command.
func builder(names string, o options) program {
	return program{names: names, class: action.Build, options: o, shared: &buildOptions, operands: []role{input}, longOptions: true, run: func(c *call) {
		if c.has("--fix --write --autocorrect --auto-correct --in-place") {
			rewrites(c)
		}
		c.cleansOutput()
		if !c.Inside(c.Dir) {
			c.Read(c.Absolute(c.Dir), action.Use)
		}
	}}
}

// cleansOutput reports an output folder that a build is told to empty, whatever it holds.
func (c *call) cleansOutput() {
	if !c.has("--emptyOutDir --clean --delete-dir-on-start") && !has(c.exec.Target, "clean") {
		return
	}
	for _, folder := range c.values("--outDir --outdir --out-dir --output-dir --output-path --target-dir --build-dir --site-dir") {
		c.Remove(folder, true, "")
	}
}

// formatter is a builder that rewrites the files that it is given, if one of
// the options says so or there are none.
func formatter(names, writes string, o options) program {
	p := builder(names, o)
	p.run = func(c *call) {
		if writes == "" && !c.has("--check --diff --dry-run --check-only") || c.has(writes) {
			rewrites(c)
		}
	}
	return p
}

// rewrites reports a change of layout, which adds no dependency and no code.
func rewrites(c *call) {
	c.changesProject()
	for _, operand := range c.operands {
		if name, ok := asPath(operand); ok && !name.Is(".") {
			// A formatter leaves alone the files of other kinds that a pattern takes in.
			class := action.Content
			if name.IsNames() {
				class = action.Touch
			}
			c.Access(action.Write, class, name, false)
		}
	}
}

// toolsOf marks entries as development tools that a registry has under their names.
func toolsOf(e ecosystem, entries ...program) []program {
	for i := range entries {
		entries[i].ecosystem, entries[i].tool = e, true
	}
	return entries
}

// suite is the entry of a program that does nothing without a subcommand.
func suite(names string, o options, commands ...program) program {
	return program{names: names, class: action.Inspect, options: o, commands: commands}
}

// linters belong to no one language.
func linters() []program {
	return []program{
		builder("shellcheck hadolint actionlint typos vale tflint editorconfig-checker bats", options{hides: "-shellcheck -pyflakes"}),
		formatter("shfmt", "-w", options{text: "-i -ln"}),
		formatter("stylua yamlfmt nixfmt alejandra", "", options{}),
		suite("taplo dprint", options{}, formatter("fmt format", "", options{}), builder("check lint", options{})),
		suite("buf", options{}, builder("lint build", options{write: "-o"}), formatter("format", "-w", options{})),
		suite("hk", options{}, builder("check fix validate test", options{hides: "--hkrc"})),
		builder("protoc", options{hides: "--plugin"}),
		{names: "hugo", class: action.Build, options: options{write: "-d --destination", chdir: "-s --source"}, commands: []program{
			verbs("build version", action.Build), server("server serve", options{}),
		}},
		suite("mdbook", options{}, builder("build test", options{write: "-d --dest-dir"})),
	}
}
