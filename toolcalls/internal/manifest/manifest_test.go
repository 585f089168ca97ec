package manifest

import (
	"slices"
	"strings"
	"testing"

	"github.com/hearsay-gateway/hearsay/toolcalls/action"
)

// whole in place of the old text makes a case a write of the whole file.
const whole = "(whole)"

// Each case is the old text, the new text, and the packages added, with "?" for an unseen change.
var cases = map[string][][3]string{
	"package.json": {
		{whole, `{"name":"a","version":"1.0.0","scripts":{"t":"1"},"engines":{"node":">=20"},"dependencies":{"b":"^1","c":"workspace:*"}}`, "b"},
		{whole, `{"dependenc\u0069es":{"a":"npm:@s/b@1","c":"u/r"},"pnpm":{"overrides":{"d":"https://example.site/d.tgz"}}}`, "@s/b u/r https://example.site/d.tgz"},
		{whole, `{"dependencies":`, "?"},
		{`"a": "^1.0.0",`, "\"a\": \"^1.0.0\",\n  \"b\"\n:\n\"latest\",", "b"},
		{`"a": "1"`, `"a": "1", "test": "2", "b": "beta2", "c": ""`, "test b c"},
		{`"devDependencies": {`, `"dependencies": {"b": "*"}, "devDependencies": {`, "b"},
		{`"devDependencies": {`, `"devDependencies": {"b": "x y",`, "b"},
		{`"a": "^1.0.0"`, `"a": "github:u/a"`, "github:u/a"},
		{`"a": "^1.0.0"`, `"a": "^2"`, ""}, {`1.2.3`, `1.3.0`, ""}, {"\"a\": \"1\",\n", "", ""},
		{`"version": "1.0.0",`, `"version": "2.0.0-rc.1", "main": "dist/a.js", "private": true, "type": "module",`, ""},
		{`"test": "jest"`, `"test": "vitest", "types:check": "tsc", "tidy": "prettier"`, ""},
		{`x`, `"lint": "eslint . && tsc", "size": "du -sh dist",`, ""}, {`jest --ci`, `vitest run`, ""},
		{`"scripts": {`, `"jest": {"a": "1"}, "scripts": {"b": "c",`, ""},
		{`lodash`, `lodahs`, "?"}, {`-es`, ``, "?"}, {`^1.0.0`, `npm:b@1`, "?"}, {`"a": "^1`, `"a": "u/r#1`, "?"}, {`"lodash"`, `"lodahs"`, "?"},
		{`dash": "1"`, `dahs": "1"`, "?"}, {`"config": {`, `"dependencies": {`, "?"}, {`}, "config": {`, `,`, "?"}, {`"config"`, `"overrides"`, "?"},
	},
	"composer.json": {
		{whole, `{"name":"a/b","require":{"php":">=8","c/d":"^1"},"repositories":[{"url":"https://example.site"}]}`, "c/d ?"},
		{`"a/b": "^1"`, `"a/b": "^1", "c/d": "dev-main"`, "c/d"}, {`"test": "x"`, `"test": "phpunit"`, ""},
	},
	"deno.jsonc": {{whole, "{// c\n\"imports\":{\"a\":\"jsr:@s/a@1\",\"@/\":\"./src/\"}}", "@s/a"}},
	"dev-Requirements.txt": {
		{whole, "\ufeff# c\r\na[x]>=1 ; python_version<'4' # d\r\n-r requirements.txt\r\n-e .\r\nb\\\nc==1 \\\n --hash=sha256:0\n", "a bc"},
		{whole, "a @ https://example.site/a.zip\n-i https://example.site\n# c\fb", "https://example.site/a.zip ? b"}, {whole, "-r notes.md", "?"},
		{"a==1.0", "a==2", ""}, {"a==1\n", "a==1\nb\n", "b"}, {"a==1\nb==1\n", "a==1\n", ""},
		{"# ", "", "?"}, {"-dev", "", "?"}, {"b", "\nb", "b"}, {"\n", "", "?"},
	},
	"environment.yml": {{whole, "name: x\ndependencies:\n  - a=1.2\n  - pip:\n    - b\n", "a b"}, {"channels:\n", "channels:\n  - c\n", "?"}},
	"pyproject.toml": {
		{whole, "[project]\nname='x'\ndependencies=['a>=1']\noptional-dependencies.dev=['b']\n[tool.ruff]\nselect=['E']\n[tool.coverage.run]\nsource=['x']", "a b"},
		{whole, "[tool.poetry.dependencies]\npython='^3'\na={git='https://example.site/a'}\n[[tool.uv.index]]\nurl='https://example.site'", "https://example.site/a ?"},
		{`  "a>=1",`, "  \"a>=1\",\n  \"b\",", "b"}, {"dependencies = [\n", "dependencies = [\n  \"b\",\n", "b"}, {`a = "^1"`, "a = \"^1\"\nb = \"*\"", "b"},
		{"  \"a\",\n]\n\n[tool.x]\n", "  \"a\",\n]\ndocs = [\"b\"]\n[tool.x]\n", "b"},
		{`version = "1"`, "version = \"2\"\nline-length = 100\nselect = [\"ALL\", \"bugbear\"]", ""}, {"x", "[tool.pytest.ini_options]\naddopts = \"-q\"\n", ""},
		{"keywords = [", "dependencies = [", "?"}, {"[tool.x]\n", "", "?"}, {"requests", "reqeusts", "?"},
	},
	"Pipfile":   {{whole, "[packages]\na = '*'\n[requires]\npython_version = '3.12'", "a"}},
	"setup.cfg": {{whole, "[metadata]\nname = x\n[options]\ninstall_requires =\n  a>=1\n[options.extras_require]\nx = b\n", "a b"}, {"  a\n", "  a\n  b\n", "b"}, {"a = 1\n", "max-line-length = 99\n", ""}},
	"setup.py": {
		{whole, "setup(name='x', install_requires=['a'], extras_require={'dev': ['b>=1']})", "b a"}, {whole, "setup(install_requires=read())", "?"},
		{"  'a',\n", "  'a',\n  'b',\n", "b"}, {"name='x',", "name='y',", ""},
	},
	"Cargo.toml": {
		{whole, "[package]\nversion='1.0.0'\n[target.'cfg(unix)'.dependencies]\na={package='b',version='1'}\nc={path='../c'}\nd.workspace=true", "b"},
		{"[dependencies]\n", "[dependencies]\nb = \"1\"\n", "b"}, {`a = "1"`, `a = { version = "1", features = ["x"] }`, ""}, {`edition = "2021"`, `edition = "2024"`, ""},
		{`a = "1"`, `a = { version = "1", registry = "r" }`, "?"}, {"[features]", "[dependencies]", "?"}, {"", "[patch.crates-io]\na = { git = 'x' }", "?"},
	},
	"go.mod": {
		{whole, "module m\ngo 1.26\nrequire (\n\texample.com/a v1.0.0 // indirect\n)\nreplace example.com/a => example.site/b v1.0.0\nreplace c => ../c", "example.com/a example.site/b"},
		{"go 1.25", "go 1.26\ntoolchain go1.26.1", ""}, {"\texample.com/a v1.0.0\n", "\texample.com/a v1.1.0-rc1\n", ""}, {"example.com/a", "example.site/a", "?"},
	},
	"Gemfile": {
		{whole, "source 'https://rubygems.org'\n# gem 'x'\ngem 'a', '~> 1'\ngem \"b\", git: 'https://example.site/b'", "a b ?"}, {whole, "%w[a].each { |g| gem g }", "?"},
		{"# gem 'a'", "gem 'a'", "a ?"}, {"gem 'a', '1'", "gem 'a', '2', require: false", ""}, {"'rails'", "'rials'", "?"},
	},
	"x.gemspec": {{"", "s.add_runtime_dependency('a')", "a"}},
	"pom.xml": {
		{"</dependencies>", "<dependency><groupId>g</groupId>\n<artifactId>a</artifactId></dependency></dependencies>", "g:a"},
		{"<artifactId>a</artifactId>", "<artifactId>b</artifactId>", "?"}, {"<!--", "", "?"}, {"<release>17</release>", "<release>21</release>", ""},
	},
	"build.gradle.kts": {
		{"dependencies {", "dependencies {\n  testImplementation(\"g.h:a:1\")\n  api(project(\":x\"))", "g.h:a"}, {"", "implementation(dep)", "?"},
		{"mavenCentral()", "maven { url = uri(x) }", "?"}, {"jvmToolchain(17)", "jvmToolchain(21)", ""},
	},
	"a.csproj":      {{whole, `<Project Sdk="Microsoft.NET.Sdk"><PackageReference Version="1" Include="A.B" /><ProjectReference Include="../b.csproj" /></Project>`, "A.B"}},
	"build.sbt":     {{"", `libraryDependencies += "g" %% "a" % "1"`, "g:a"}},
	"mix.exs":       {{"", `{:a, "~> 1.0"},`, "a"}},
	"Package.swift": {{"", `.package(url: "https://example.site/a", from: "1.0.0"),`, "https://example.site/a"}},
	"pubspec.yaml":  {{"dependencies:\n", "dependencies:\n  a: ^1.0.0\n", "a"}},
	"notes.txt":     {{whole, "a==1", ""}},
}

func describe(actions []action.Action) string {
	var names []string
	for _, a := range actions {
		if a.Class == action.Unseen {
			a.Target = "?"
		}
		names = append(names, a.Target)
	}
	return strings.Join(names, " ")
}

func TestChanges(t *testing.T) {
	for name, list := range cases {
		for _, c := range list {
			actions := Edit("/w/"+name, c[0], c[1])
			if c[0] == whole {
				actions = Whole("/w/"+name, "", c[1])
			}
			if got := describe(actions); got != c[2] {
				t.Errorf("%s: %q to %q: got %q, want %q", name, c[0], c[1], got, c[2])
			}
		}
	}
}

// Properties: a change that changes nothing installs nothing; and whatever
// precedes a line that adds a package, the write is not quiet.
func FuzzChanges(f *testing.F) {
	additions := map[string]string{"requirements.txt": "\n\nmarker==1\n", "go.mod": "\nrequire example.com/marker v1.0.0\n", "Gemfile": "\ngem 'marker'\n"}
	for name, list := range cases {
		for _, c := range list {
			f.Add(name, c[0], c[1])
		}
	}
	f.Fuzz(func(t *testing.T, name, before, after string) {
		for _, a := range Edit(name, before, after) {
			if a.Kind != action.Install || a.Target == "" {
				t.Errorf("malformed action %+v", a)
			}
		}
		if same := slices.Concat(Edit(name, after, after), Whole(name, after, after)); len(same) > 0 && !strings.ContainsRune(after, 0) {
			t.Errorf("no change gives %+v", same)
		}
		for name, addition := range additions {
			if len(Whole(name, "", after+addition)) == 0 {
				t.Errorf("%s is quiet", name)
			}
		}
	})
}
