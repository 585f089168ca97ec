package programs

import (
	"strings"

	"github.com/hearsay-gateway/hearsay/toolcalls/action"
	"github.com/hearsay-gateway/hearsay/toolcalls/internal/effects"
)

// languages are the tools that take a program in a small language of their own.
func languages() []program {
	return []program{
		{names: "sed gsed", class: action.Inspect, run: runSed, options: options{
			text: "-e --expression -f --file", suffix: "-i -I --in-place", hides: "-l --line-length",
		}},
		{names: "awk gawk mawk nawk", class: action.Inspect, stops: true, picks: true, run: runAwk, options: options{
			text: "-F --field-separator -v --assign -f --file -e --source", flag: "--posix",
		}},
		{names: "jq gojq jaq", class: action.Inspect, raw: true, run: runJq, options: options{
			text: "--indent", hides: "-f --from-file -L --run-tests -i --in-place",
		}},
		{names: "yq", class: action.Inspect, run: runYq, options: options{
			flag: "--inplace --in-place", text: "-o --output-format -p --input-format -I --indent", hides: "--from-file -s --split-exp --expression",
		}},
		{names: "sqlite3", class: action.Files, longOptions: true, run: runSQLite, options: options{
			text: "-separator -newline -nullvalue", hides: "-init -cmd -A",
		}},
	}
}

// programText returns the program that sed or awk is given, and the operands that are left.
func (c *call) programText(inline string) (word, []word) {
	texts, files := c.values(inline), c.operands
	for _, name := range c.values("-f --file") {
		texts = append(texts, c.Content(c.Open(name)))
	}
	if len(texts) == 0 {
		texts, files = []word{c.operand(0)}, c.after(1)
	}
	source := joinLines(texts)
	if !source.Readable() {
		c.Computed(c.name+" "+source.Text, "its program is only known when it runs")
		return word{}, files
	}
	c.SpendOn(source.Text)
	return source, files
}

func runJq(c *call) {
	// These options take two values, which parse cannot be told.
	var rest []word
	for args := c.args; len(args) > 0; args = args[1:] {
		if len(args) < 3 || !args[0].IsLiteral() || !has("--arg --argjson --slurpfile --rawfile --argfile", args[0].Text) || args[1].Splits || args[2].Splits {
			rest = append(rest, args[0])
			continue
		}
		if strings.HasSuffix(args[0].Text, "file") {
			c.Read(args[2], action.Content)
		}
		args = args[2:]
	}
	c.parse(&program{}, rest)
	c.applyOptions()
	c.jqFilter(c.operand(0))
	for _, name := range c.after(1) {
		c.apply(read, "", name)
	}
}

// jqFilter reports a filter that reaches beyond its input.
func (c *call) jqFilter(filter word) {
	if filter.IsUnknown() {
		c.Computed(c.name+" "+filter.Text, "its program is only known when it runs")
		return
	}
	code := filter.Text
	// Text in strings is no code, unless they interpolate or a comment holds a quote.
	skipsStrings := !strings.Contains(code, "#")
	for i := 0; i < len(code); i++ {
		if code[i] == '"' && skipsStrings {
			end := closing(code, i+1, '"')
			if skipsStrings = !strings.Contains(code[i:end], `\(`); skipsStrings {
				i = end
			}
			continue
		}
		name := identifier(code[i:])
		if name == "" {
			continue
		}
		before, after := code[:i], code[i+len(name):]
		i += len(name) - 1
		switch isField := strings.HasSuffix(before, ".") || strings.HasPrefix(after, ":") || strings.HasSuffix(before, `"`) && strings.HasPrefix(after, `"`); {
		case isField:
		case name == "env" && !strings.HasSuffix(before, "$"), name == "ENV" && strings.HasSuffix(before, "$"), name == "strenv", name == "envsubst":
			if variable := identifier(strings.TrimLeft(after, ".(")); variable != "" && after != "" && (after[0] == '.' || after[0] == '(') {
				c.showVariable(effects.Literal(variable))
			} else {
				c.Secret(c.name+" env", "it prints the environment")
			}
		case has("import include", name) && strings.HasPrefix(strings.TrimSpace(after), `"`), (strings.HasPrefix(name, "load") || name == "eval" || name == "system") && strings.HasPrefix(strings.TrimSpace(after), "("):
			c.Hidden(c.name+" "+name, "its program loads other files")
		}
	}
}

// identifier returns the name that text starts with.
func identifier(text string) string {
	for i := range len(text) {
		if c := text[i]; c != '_' && (c|0x20 < 'a' || c|0x20 > 'z') && (i == 0 || c < '0' || c > '9') {
			return text[:i]
		}
	}
	return text
}

// closing returns where the first unescaped delimiter from start on is, or the length of text.
func closing(text string, start int, delimiter byte) int {
	for i := start; i < len(text); i++ {
		switch text[i] {
		case delimiter:
			return i
		case '\\':
			i++
		}
	}
	return len(text)
}

func runYq(c *call) {
	operands := c.operands
	if has("e eval ea eval-all", c.operand(0).Text) {
		operands = c.after(1)
	}
	for i, operand := range operands {
		// A lone operand may be the expression or a file.
		if i == 0 {
			c.jqFilter(operand)
		}
		if i > 0 || len(operands) == 1 && !strings.ContainsAny(operand.Text, " |[") {
			if c.apply(read, "", operand); c.has("-i --inplace --in-place") {
				c.exec.Class = action.Files
				c.Write(operand)
			}
		}
	}
}

func runSQLite(c *call) {
	database := c.operand(0)
	statements := c.Content(c.Stdin)
	if len(c.operands) > 1 {
		statements = joinLines(c.after(1))
	}
	sql := strings.ToLower(statements.Text)
	safe, changes := statements.Readable() && !strings.HasPrefix(database.Text, "file:"), false
	for line := range strings.Lines(sql) {
		if command, ok := strings.CutPrefix(strings.TrimSpace(line), "."); ok {
			safe = safe && has("tables schema indexes indices mode headers header dump width databases quit exit", identifier(command))
		}
	}
	for name := range strings.FieldsFuncSeq(sql, func(r rune) bool { return r != '_' && (r < 'a' || r > 'z') }) {
		safe = safe && !has("attach vacuum readfile writefile edit load_extension fsdir zipfile fts", name)
		changes = changes || has("insert update delete drop create alter replace reindex", name)
	}
	if !safe {
		c.Hidden("sqlite3", "its statements can open other files or run commands")
	}
	if !database.Is(":memory:") {
		if c.Read(database, action.Content); changes || !safe {
			c.Write(database)
		}
	}
}
