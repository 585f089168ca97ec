package programs

import (
	"strings"

	"github.com/hearsay-gateway/hearsay/toolcalls/action"
)

func rustTools() []program {
	builds := func(names string) program {
		return builder(names, options{text: "-p --package -F --features --test --bench --bin --example --target -j -E --profile"})
	}
	sources := options{text: "-F --features --version --vers -p --package --branch --tag --rev --rename --bin", touch: "--root", registry: "--git --registry --index"}
	cargo := suite("cargo cross", options{flag: "-q --quiet -v -vv --verbose --locked --frozen --offline -V --list", text: "--color", chdir: "-C", use: "--manifest-path", hides: "--config -Z"},
		builds("build b check c test t bench clippy doc d clean tree metadata nextest llvm-cov tarpaulin insta deny audit machete udeps msrv expand outdated semver-checks package version"),
		formatter("fmt fix", "", options{text: "-p --package"}),
		program{names: "run = r", class: action.Script, options: options{text: "-p --package --bin --example -F --features"}, run: func(c *call) {
			for _, name := range c.values("-p --package --bin --example") {
				c.qualify(action.Script, name.Text)
			}
			c.scriptArguments(c.operands)
		}},
		listed("fetch vendor generate-lockfile update remove rm", "--locked --frozen", options{registry: "--registry"}),
		installer("add", sources),
		installer("install binstall", sources),
		program{names: "new init", class: action.Files, options: options{text: "--name --edition --vcs"}, operands: []role{touch}},
		program{names: "search info", class: action.Remote, options: options{registry: "--registry --index"}},
		verbs("publish yank owner release", action.Publish),
	)
	// A toolchain may come first, as in "cargo +nightly fmt".
	cargo.otherwise = &program{class: action.Program, raw: true, run: func(c *call) {
		if toolchain := c.operand(0); toolchain.IsLiteral() && strings.HasPrefix(toolchain.Text, "+") && !strings.Contains(toolchain.Text, "/") {
			c.exec.Class = ""
			c.wrap(append([]word{{Text: c.name}}, c.after(1)...))
		} else {
			c.qualify(action.Program, toolchain.Text)
		}
	}}
	return []program{
		cargo,
		formatter("rustfmt", "", options{text: "--edition"}),
		builder("rustc", options{text: "-C --codegen --edition", write: "-o", hides: "-Z --sysroot"}).withRun(func(c *call) {
			for _, setting := range c.values("-C --codegen") {
				if !hasPrefixOf("opt-level debuginfo target-cpu panic lto", setting.Prefix()) {
					c.Hidden("rustc -C "+setting.Text, "this setting can run another program")
				}
			}
		}),
		{names: "rustup", class: action.Inspect, otherwise: named(action.System), commands: []program{
			verbs("show which", action.Inspect), wrapper("run", 1, options{}),
			suite("toolchain component target", options{}, verbs("list", action.Inspect), installer("add install", options{})),
		}},
		suite("wasm-pack trunk", options{}, builder("build test", options{}), verbs("publish", action.Publish)),
	}
}
