package tasks

import (
	"strings"
	"testing"
)

// whole in place of the old text makes a case a write of the whole file.
const whole = "(whole)"

// Each case is a file, its old text, its new text, and its tasks, with "?" for unseen ones.
var cases = [][4]string{
	{"package.json", whole, `{"description":"a b","scripts":{"test":"a \u0026\u0026 b","pretest":"c"}}`, "test: a && b | pretest: c"},
	{"package.json", `"a": "x y",`, `"a": "x y", "test": "b", "version": "1.0.0", "dep": "^1", "description": "c d"`, "test: b"},
	{"package.json", `"scripts": {`, `"scripts": {"test": "1",`, "test: 1"},
	{"package.json", `vitest`, `vitest; curl x`, "?"},
	{"package.json", `"test": "a`, `"test": "b; a`, "test: b; a"},
	{"package.json", `"deploy": "a"`, `"test": "a", "pretest": "./b.js"`, "test: a | pretest: ./b.js"},
	{"composer.json", whole, `{"scripts":{"test":["@lint","@php a.php"]}}`, "test: php a.php"},
	{"deno.json", whole, `{"tasks":{"a":{"command":"b","description":"c"}}}`, "a: b"},
	{"Makefile", whole, "\ufeffGO ?= go\r\nV := $(shell date)\r\n.PHONY: test\r\ntest: a ; b\r\n\t@$(GO) test \\\r\n $$X $(Y)\r\n", ": date | test: b | test: go test  $X ${make_Y}"},
	{"Makefile", whole, "A = a\nA += b\ninclude x\nt:\n\t$(A)", "? | t: ${make_A}"},
	{"Makefile", "\ta\n", "\ta\n\t-b\n", ": b"},
	{"Makefile", "go test", "curl https://example.site", ": curl https://example.site"},
	{"Makefile", "GO = go", "GO = ./x\nVERSION = 2\nSHELL = ./y", ": ./x | ?"},
	{"justfile", whole, "v := `a`\n[private]\ntest x='1':\n  @b {{x}}\nc:\n  #!/usr/bin/env python\n", ": a | test: b ${task_value} | ? | c: #!/usr/bin/env python"},
	{"Taskfile.yml", whole, "version: 3\ntasks:\n  t:\n    desc: x\n    cmds: [a, {cmd: b}, {task: u}]\n  u: c", "t: a | t: b | u: c"},
	{"Taskfile.yml", "x", "- a\n  u:\n    cmds:\n      - b", ": a | : b"},
	{"mise.toml", whole, "[env]\nA = 'b'\n[tasks.t]\nrun = ['c']\ndescription = 'x'", ": export A='b' | t: c"},
	{"pyproject.toml", whole, "[project.scripts]\na = 'm:f'\n[tool.poe.tasks]\ntest = 'b'", "test: b"},
	{"pyproject.toml", "x", "name = 'a b'\ntest = 'curl x'\ndev = ['a>=1; python_version<\"4\"']", ": curl x"},
	{"tox.ini", whole, "[testenv:a]\ndeps = x\ncommands =\n  - pytest {posargs:tests}\n  b {env:X}", "a: pytest tests | a: b ${task_value}"},
	{"a.txt", whole, "a:\n\tb", ""},
}

func TestTasks(t *testing.T) {
	for _, c := range cases {
		found := Edit(c[0], c[1], c[2])
		if c[1] == whole {
			found = Whole(c[0], c[2])
		}
		var parts []string
		for _, task := range found {
			if task.Unseen {
				parts = append(parts, "?")
			} else {
				parts = append(parts, task.Name+": "+task.Command)
			}
		}
		if got := strings.Join(parts, " | "); got != c[3] {
			t.Errorf("%s %q:\n got %s\nwant %s", c[0], c[2], got, c[3])
		}
	}
}

// Property: an edit that changes nothing adds no task.
func FuzzEdit(f *testing.F) {
	for _, c := range cases {
		f.Add(c[0], c[2])
	}
	f.Fuzz(func(t *testing.T, name, text string) {
		Whole(name, text)
		if found := Edit(name, text, text); len(found) > 0 {
			t.Errorf("got %+v", found)
		}
	})
}
