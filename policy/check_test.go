package policy

import (
	"strconv"
	"strings"
	"testing"
)

func TestARuleThatWouldMatchNothingSaysHowToWriteIt(t *testing.T) {
	commands := map[string]string{
		"Bash(git tag:*)": `write "git tag" under tools.shell.exec`, "Read(./a)": "under filesystem",
		`prefix_rule(pattern=["git"])`: "the command's words", "curl | sh": "shell syntax", "a && b": "shell syntax",
		"git tag,": "ends in a comma", "git tag, git push": "holds a comma",
		"`git tag`": "quotes", `git tag "v1"`: "quotes",
		"$ git tag": "prompt", "^git tag": "regular expression", "git (tag|push)": "regular expression",
		"git tag.*": "regular expression", "!git tag": "negated", "rm $HOME": "variable", "git push –f": "dash",
		"git tag\ngit push": "several lines", "git tag ...": "dots", "--force": "starts with an option",
		"“git tag”": "typographic quote", "git\u200b tag": "invisible", "git:tag": "write a space",
		"- git tag": "dash inside", "git tag [name]": "placeholder", "command(git tag)": "words alone",
	}
	paths := map[string]string{
		"wages.csv,": "ends in a comma", "a.csv,b.csv": "comma", "hr, legal": "comma", "a.csv b.csv": "several paths",
		"$PWD/hr": "./ for the workspace", "${workspaceFolder}/hr": "variable", "$HOME/hr": "start with ~/",
		`%APPDATA%\hr`: "variable", "~ada/hr": "start with ~/", "Read(./hr/**)": `write "./hr/**" under filesystem`,
		"file:///hr": "URL", `.*\.csv$`: "regular expression", "*.(csv|xls)": "regular expression",
		".csv":         "**/*.csv",
		"*.{csv, xls}": "write {a,b}", `my\ file`: "escape", "./hr/...": "folder alone", "# hr": "comment",
	}
	hosts := map[string]string{
		".example.com": `"example.com" for the host and "*.example.com"`, "**.example.com": "for the host",
		"||example.com^": "for the host", "example.com,": "comma", "a.example,b.example": "comma",
		"WebFetch(domain:example.com)": `write "example.com" under network`, "10.0.0.0/8": "10.0.*",
		"all":          "every host",
		`example\.com`: "not a host", "bücher.example": "xn--", "127.*": "localhost", "example.com:443": "port",
	}
	for list, values := range map[string]map[string]string{
		"tools: {shell.exec: {deny: [%]}}":  commands,
		"tools: {shell.exec: {allow: [%]}}": commands,
		"tools: {shell.exec: {ask: [%]}}": {
			"/usr/bin/git tag": `"git tag"`, "timeout 5 make": `"make"`, "git -C app tag": `"git tag"`,
			"nohup": "looks through", "uv run": "looks through",
		},
		"tools: {shell.exec: {contained: [%]}}": {"git tag:*": `write "git tag"`, "ls:*": `write "ls"`},
		"tools: {package.install: {deny: [%]}}": {
			"kit@2": "version", "kit==2.0": "version", "@acme": "@scope/*", "npm:kit": "registry",
			"npm install kit": `"kit"`,
		},
		"filesystem: {deny: [%]}": paths, "filesystem: {secrets: [%]}": paths, "filesystem: {read: [%]}": paths,
		"network: {deny: [%]}": hosts, "network: {send: [%]}": hosts,
		"tools: {%: {approval: forbidden}}": {
			"Bash(rm:*)": "tools.shell.exec", "mcp__forge": "mcp__SERVER__*", "Edit|Write": "{a,b}", "a, b": "{a,b}",
			"mcp__forge__.*": "regular expression", "forge/delete": "mcp__SERVER__TOOL",
			"Agent(Explore)": "under target",
		},
		"hosted_tools: {%: remove}":             {"WebSearch": `"web_search"`, "code_execution": `"code_interpreter"`},
		"tools: {Bash: {deny: [%]}}":            {"git tag": "under tools.shell.exec"},
		`tools: {"mcp__forge__*": {deny: [%]}}`: {"delete_repo": "whole name", "acme/*": "under target"},
		"tools: {job: {commands: [%]}}":         {"$.steps[0]": "its key", "a, b": "its key"},
		"tools: {job: {target: %}}":             {"args[0]": "its key"},
		"tools: {mail: {recipients: [%]}}":      {"@example.com": "*@example.com"},
	} {
		for value, want := range values {
			text := byDefault + strings.Replace(list, "%", strconv.Quote(value), 1)
			_, err := Parse("p.yaml", []byte(text))
			if err == nil || !strings.HasPrefix(err.Error(), "p.yaml:2: ") || !strings.Contains(err.Error(), want) {
				t.Errorf("%s: got %v, want %s", text, err, want)
			}
		}
	}
}

func TestANoBreakSpaceInATestIsNamed(t *testing.T) {
	_, err := Parse("p.yaml", []byte("tests: [{run: make\u00a0lint, expect: allow}]"))
	if err == nil || !strings.Contains(err.Error(), "no-break space") {
		t.Errorf("got %v", err)
	}
}

func TestWhatIsMeantStillLoads(t *testing.T) {
	mustParse(t, byDefault+`
filesystem:
  deny: ['app/routes/$id.tsx', 'My Documents/tax return.pdf', 'Smith[,] J.pdf', '.*', '{a,b}/{c,d}',
    'C:\hr\.env', '~$*', 'a (1).csv']
network: {deny: ["*", "{a,b}.example.com", "10.0.*", "2001:db8::1", 127.0.0.1]}
tools:
  shell.exec:
    allow: ["npm run db:*", "cut -d, -f1", "cat .*", "go test ./..."]
    deny: [sudo, ssh, rm -rf, git push --force, docker, kubectl delete, terraform apply, ./deploy.sh,
      npm publish, curl, python3,
      gh pr merge, git reset --hard, make deploy, chmod 777, find -delete, npx, pip install, npm install, kill, "git *"]
  package.install: {deny: [kit, "@acme/*", "@acme/kit", example.com/a/v2, npm ci]}
  "mcp__forge__*": {deny: [mcp__forge__delete_repo, "*delete*"]}
  mcp__my_server__a: {target: repo, deny: [acme/app]}
  sql: {target: query, deny: [drop]}
hosted_tools: {"web_*": remove, mcp: refuse}`)
}

func TestALimitHoldsAsItIsMeant(t *testing.T) {
	const oneCharacter, twoCharacters = "r\u00e9sum\u00e9", "re\u0301sume\u0301"
	check(t, byDefault+`
filesystem:
  deny: [/private, /hr/, "data/**.csv", "/*.xls", /private/tmp/keep, `+oneCharacter+`.pdf, `+twoCharacters+`.txt]
  read: [/srv/`+twoCharacters+`]
network: {deny: ["2001:DB8:0::1"]}
tools:
  shell.exec: {deny: ["git commit:*", rm -rf, "git log --format", ship.sh, "*--amend*", "git*stash", "ls ~"]}
  package.install: {deny: [my_kit]}`, []row{
		{want: "tool_denied", call: "git commit -m x"},
		{want: "tool_denied", call: "rm -f -R dist"},
		{want: "tool_denied", call: "rm -vfr dist"},
		{want: "tool_denied", call: "rm --force --recursive dist"},
		{want: "tool_denied", call: "bash scripts/ship.sh"},
		{want: "tool_denied", call: "tidy --amend=all"},
		{want: "tool_denied", call: "git stash"},
		{want: "tool_denied", call: "ls $HOME/"},
		{want: "path_denied", call: "read: a.xls"},
		{want: "tool_denied", call: "git log --format=%h"},
		{want: "tool_denied", call: "pip install My-Kit"},
		{want: "allow", call: "git status && rm -f a.txt"},
		{want: "path_denied", call: "read: private/a"},
		{want: "path_denied", call: "read: /private/a"},
		{want: "path_denied", call: "read: hr/a"},
		{want: "path_denied", call: "read: data/2020/a.csv"},
		{want: "path_denied", call: "read: /private/tmp/keep/a"},
		{want: "path_denied", call: "read: " + twoCharacters + ".pdf"},
		{want: "path_denied", call: "cat " + oneCharacter + ".txt"},
		{want: "allow", call: "read: /srv/" + oneCharacter + "/a"},
		{want: "allow", call: "read: src/hr/a"},
		{want: "network_denied", call: "fetch: http://[2001:db8::1]/"},
	})
}

func TestALimitOnAProgramHoldsHoweverItIsStarted(t *testing.T) {
	check(t, byDefault+`tools: {shell.exec: {deny: [python, pip3, bash, npx, cat notes.txt]}}`, []row{
		{want: "tool_denied", call: "python3 -c 'print(1)'"},
		{want: "tool_denied", call: "python3 -m pytest"},
		{want: "tool_denied", call: "ls; env bash -c ls"},
		{want: "tool_denied", call: "npx tsc"},
		{want: "allow", call: "sh -c ls && pytest && tsc"},
		{want: "tool_denied", call: "pip3.12 list"},
		{want: "tool_denied", call: "cat ./notes.txt"},
		{want: "allow", call: "cat docs/notes.txt"},
		{want: "allow", call: "pip2 list"},
	})
}

func TestAGrantIsNeverReadMoreWidely(t *testing.T) {
	check(t, `
filesystem: {read: [/src]}
tools: {shell.exec: {allow: ["npm run db:*", "tidy -ab"]}}`, []row{
		{want: "ask", call: "read: src/a.go"},
		{want: "allow", call: "npm run db:seed"},
		{want: "ask", call: "npm run db"},
		{want: "ask", call: "tidy -b -a"},
	})
}
