package toolcalls

import (
	"cmp"
	"maps"
	"regexp"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"github.com/hearsay-gateway/hearsay/toolcalls/action"
	"github.com/hearsay-gateway/hearsay/toolcalls/internal/programs"
	"github.com/hearsay-gateway/hearsay/toolcalls/internal/statement"
)

var (
	commandNouns = vocabularyOf("command commands cmd cmds commandline cmdline shellcommand argv")
	codeNouns    = vocabularyOf("code script source expression function snippet program input js javascript python")

	// languages maps the words for a language to the command that runs code in it.
	languages = map[string]string{
		"python": "python3 -c", "py": "python3 -c", "ipython": "python3 -c", "jupyter": "python3 -c",
		"javascript": "node -e", "js": "node -e", "typescript": "node -e", "ts": "node -e", "node": "node -e",
		"nodejs": "node -e", "browser": "node -e", "playwright": "node -e", "puppeteer": "node -e",
		"ruby": "ruby -e", "perl": "perl -e", "php": "php -r", "lua": "lua -e",
	}
)

// language returns the command that runs the code which the tool takes, or "".
func (n toolName) language() string {
	for _, word := range slices.Backward(n.all) {
		if languages[word] != "" {
			return languages[word]
		}
	}
	return ""
}

func (c *otherCall) guessCode(a argument) bool {
	if !codeNouns[a.words.last()] {
		return false
	}
	stated := strings.Join(wordsOf(a.siblingText("language", "lang", "runtime")), "")
	interpreter := cmp.Or(languages[stated], languages[a.words.last()], c.says.language())
	runs := c.says.mayRun() || !c.says.own.reads() && c.verbs.has(runningVerbs) || languages[c.says.own.last()] != ""
	isData := a.words.last() == "input" && interpreter == ""
	switch {
	case !runs || isData:
		return false
	case shellNouns[stated] || stated == "" && c.says.all.has(shellNouns):
		c.readGuessedCommand(a)
	case stated != "" && languages[stated] == "":
		c.add(action.Action{
			Kind: action.Exec, Class: action.Code, Target: "code in " + c.name,
			Why: "it is in a language that the gateway cannot screen",
		})
	case interpreter != "":
		c.readCode(a, interpreter)
	case a.words.last() == "script":
		c.readGuessedCommand(a)
	default:
		// Nothing says which it is, so it must pass as both.
		c.readCode(a, languages["python"])
		c.readCode(a, languages["javascript"])
	}
	return true
}

func (c *otherCall) readCode(a argument, interpreter string) {
	c.run([]command{{argv: append(strings.Fields(interpreter), a.text)}}, c.startOf(a))
}

var argumentListKeys = []string{"args", "arguments", "argv"}

func (c *otherCall) guessCommand(a argument) bool {
	key := spelling(a.key)
	switch {
	case commandNouns[a.words.last()] || commandNouns[key]:
		// An editor's "view" or a tracker's "create" selects what the tool does.
		verb := wordsOf(a.text)
		isAlone := isOneWord(a.text) && a.sibling(argumentListKeys...) == nil && a.siblings[a.key] == a.value
		if isAlone && !c.says.mayRun() && !c.says.all.has(shellNouns) && (verb.reads() || verb.has(writingVerbs)) {
			return true
		}
	case slices.Contains(argumentListKeys, key) && a.sibling(commandKeys...) != nil:
		// These are read with their command.
		return c.says.isShell()
	case len(c.says.own) == 1 && c.says.mayRun() && !a.isProse() && !isPathKey(a) && strings.Contains(a.text, " ") &&
		!a.standsBesideCode():
		// A server's plain "run" may run anything, but a single word is more likely the name of a job.
	case !a.isProse() && !isPathKey(a) && !c.verbs.has(writingVerbs) && looksLikeCommand(a.text):
		// Neither the tool's name nor the key need say that it is run.
	case !c.says.isShell() || slices.Contains(harmlessKeys, key) || isPathKey(a) || a.words.has(hostNouns, urlNouns):
		return false
	case isOneWord(a.text) && (a.words.has(settingNouns) || a.sibling(commandKeys...) != nil):
		// A session's name, or a setting.
		return true
	case strings.Contains(spelling(a.dotted), ".env"):
		return false
	}
	c.readGuessedCommand(a)
	return true
}

// standsBesideCode reports whether another argument says what is run, so that this one describes it.
func (a argument) standsBesideCode() bool {
	return a.sibling("code", "script", "source") != nil || a.sibling(commandKeys...) != nil
}

// commandLine matches one line whose first word is followed by an option, a path, a URL or a pipe.
var commandLine = regexp.MustCompile(`^([a-z][\w-]*)(?: \S+){0,3} (?:--?[A-Za-z]|[.~/$]\S|\w+://|[|>] ).*$`)

func looksLikeCommand(text string) bool {
	match := commandLine.FindStringSubmatch(strings.TrimSpace(text))
	return match != nil && programs.Knows(match[1])
}

var settingNouns = vocabularyOf("id session name shell mode language lang user")

// readGuessedCommand asks about what it cannot parse, since that may be no shell command at all.
func (c *otherCall) readGuessedCommand(a argument) {
	first := len(c.actions)
	c.readCommand(a)
	for i, found := range c.actions[first:] {
		if found.Class == action.Unreadable {
			c.actions[first+i] = action.Action{
				Kind: action.Kind(c.name), Class: action.Argument, Target: "a command", Unknown: true, Why: found.Why,
			}
		}
	}
}

func (c *otherCall) readCommand(a argument) {
	if !slices.Contains(c.commands, a.key) {
		c.commands = append(c.commands, a.key)
	}
	script := a.text
	// Under a key such as "commands" each item is a command. Any other list is the words of one.
	if list, ok := a.siblings[a.key].([]any); ok && !slices.Contains([]string{"commands", "cmds"}, a.words.last()) {
		if c.listsRead[a.owner+a.key] {
			return
		}
		c.listsRead[a.owner+a.key] = true
		script = quoted(list)
		if strings.Contains(a.text, " ") {
			script = joined(list)
		}
	}
	switch more := a.sibling("args", "arguments").(type) {
	case string:
		script += " " + more
	case []any:
		script += " " + quoted(more)
	}
	c.run([]command{{script: exports(a) + script}}, c.startOf(a))
}

// quoted spells a list of words as a shell would take them.
func quoted(list []any) string {
	var spelled []string
	for _, item := range list {
		text, isText := item.(string)
		word, err := syntax.Quote(text, syntax.LangBash)
		if !isText || err != nil {
			word = "$unknown"
		}
		spelled = append(spelled, word)
	}
	return strings.Join(spelled, " ")
}

// joined spells a list of commands as one script.
func joined(list []any) string {
	var lines []string
	for _, item := range list {
		text, _ := item.(string)
		lines = append(lines, text)
	}
	return strings.Join(lines, "\n")
}

// exports sets the variables that the call gives the command in a.
func exports(a argument) string {
	variables, _ := a.sibling("env", "environment").(map[string]any)
	var assignments []any
	for _, name := range slices.Sorted(maps.Keys(variables)) {
		text, _ := variables[name].(string)
		assignments = append(assignments, name+"="+text)
	}
	if assignments == nil {
		return ""
	}
	return "export " + quoted(assignments) + "\n"
}

func (c *otherCall) startOf(a argument) []place {
	return []place{{dir: c.workspace.Resolve("", a.siblingText(workdirKeys...))}}
}

var (
	databaseNouns = vocabularyOf(`sql db database postgres postgresql pg psql mysql mariadb sqlite mssql oracle bigquery
		snowflake redshift clickhouse duckdb supabase neon cypher graphql`)
	statementNouns = vocabularyOf("sql statement statements stmt ddl cypher")
	queryNouns     = vocabularyOf("query queries q input command script code")
)

// guessStatement reads what is given to a database. Only a statement that reads is harmless.
func (c *otherCall) guessStatement(a argument) bool {
	searches := c.says.own.has(searchingVerbs)
	isQuery := queryNouns[a.words.last()]
	// A database's server also has tools such as get_logs, whose query is plain words.
	takesWords := c.says.own.reads() && !slices.Contains(c.says.own, "query")
	switch {
	case a.words.has(statementNouns) && !isPathKey(a) && (c.says.all.has(databaseNouns) || a.words.last() == "sql"):
	case isQuery && c.says.all.has(databaseNouns) && !takesWords && !c.says.own.has(shellNouns):
	case (isQuery || !a.isProse()) && !searches && statement.Resembles(a.text):
	default:
		return false
	}
	if !statement.OnlyReads(a.text) {
		c.add(action.Action{Kind: action.Kind(c.name), Class: action.Argument, Target: statement.Tidy(a.text)})
	}
	return true
}
