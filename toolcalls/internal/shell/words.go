package shell

import (
	"cmp"
	"strings"

	"mvdan.cc/sh/v3/expand"
	"mvdan.cc/sh/v3/syntax"

	"github.com/hearsay-gateway/hearsay/toolcalls/internal/effects"
)

// An expander turns the words of one command into values. Expansion can assign
// variables, so it carries the state along.
type expander struct {
	*evaluator
	state *state
	// withheld, if set, takes the name of a credential that is expanded, in a
	// place where its value is not shown.
	withheld *string
}

// fields expands words as a command's arguments.
func (x *expander) fields(words []*syntax.Word) []word {
	b := fieldBuilder{x: x, fields: make([]word, 0, len(words))}
	for _, w := range words {
		alternatives, ok := [][]syntax.WordPart{w.Parts}, true
		if countBraces(w) > 0 {
			alternatives, ok = braces(w)
		}
		if !ok {
			x.text(w)
			b.fields = append(b.fields, splitting(effects.Unknown(x.spelling(w))))
		}
		for _, parts := range alternatives {
			if x.log.Spend(len(parts)) {
				b.word(parts)
			}
		}
	}
	return b.fields
}

func splitting(w word) word {
	w.Splits = true
	return w
}

type fieldBuilder struct {
	x       *expander
	fields  []word
	current word
	// started says that current is a field even if it is empty.
	started bool
}

func (b *fieldBuilder) add(piece word) { b.current, b.started = b.x.concat(b.current, piece), true }

func (b *fieldBuilder) end() {
	if b.started && b.x.log.SpendOn(b.current.Text) {
		b.fields = append(b.fields, b.current)
	}
	b.current, b.started = word{}, false
}

func (b *fieldBuilder) word(parts []syntax.WordPart) {
	openBracket := false
	for i, part := range parts {
		switch part := part.(type) {
		case *syntax.Lit:
			// A character class with quotes in it spans several parts.
			if openBracket && strings.Contains(part.Value, "]") {
				b.add(effects.Unknown(""))
			}
			openBracket = openBracket || strings.LastIndexByte(part.Value, '[') > strings.LastIndexByte(part.Value, ']')
			b.add(b.x.unquoted(parts, i, true))
		case *syntax.SglQuoted:
			b.add(singleQuoted(part))
		case *syntax.DblQuoted:
			b.quoted(part)
		case *syntax.ExtGlob:
			b.x.log.Computed(b.x.spelling(part), "zsh can run commands from such a pattern")
			b.add(effects.Unknown(b.x.spelling(part)))
		case *syntax.BraceExp:
			b.add(effects.Number())
		default:
			for i, value := range b.x.part(part) {
				if i > 0 {
					b.end()
				}
				b.split(value)
			}
		}
	}
	b.end()
}

func (b *fieldBuilder) quoted(quoted *syntax.DblQuoted) {
	b.started = b.started || len(quoted.Parts) == 0
	for i, part := range quoted.Parts {
		if _, ok := part.(*syntax.Lit); ok {
			b.add(b.x.doubleQuoted(quoted.Parts, i))
			continue
		}
		for i, value := range b.x.part(part) {
			if i > 0 {
				b.end()
			}
			b.add(value)
		}
	}
}

// split adds the value of an unquoted expansion, which the shell cuts at
// spaces and takes for patterns.
func (b *fieldBuilder) split(value word) {
	const blanks = " \t\n"
	_, otherSeparators := b.x.state.vars["IFS"]
	if otherSeparators || value.IsUnknown() || !value.IsLiteral() && strings.ContainsAny(value.Text, blanks) {
		b.add(splitting(effects.Unknown(value.Text)))
		return
	}
	if !value.IsLiteral() {
		b.add(value)
		return
	}
	for text := value.Text; text != ""; {
		at := strings.IndexAny(text, blanks)
		if at < 0 {
			at = len(text)
		}
		if at == 0 {
			b.end()
			at++
		} else if b.x.log.SpendOn(text[:at]) {
			b.add(b.x.glob(text[:at]))
		}
		text = text[at:]
	}
}

// maxPattern bounds the text that is read as a file name pattern.
const maxPattern = 1024

func (x *expander) glob(text string) word {
	switch {
	case !strings.ContainsAny(text, "*?["):
		return effects.Literal(text)
	case len(text) > maxPattern:
		return effects.Unknown(text)
	}
	return effects.Glob(text)
}

func (x *expander) concat(a, b word) word {
	if len(a.Text)+len(b.Text) > effects.MaxText || a.Text != "" && !x.log.Spend((len(a.Text)+len(b.Text))/4096) {
		return effects.Unknown("…")
	}
	return a.Concat(b)
}

// text expands a word without splitting it or matching file names.
func (x *expander) text(w *syntax.Word) word {
	if w == nil {
		return word{}
	}
	var text word
	for i, part := range w.Parts {
		if _, ok := part.(*syntax.Lit); ok {
			text = x.concat(text, x.unquoted(w.Parts, i, false))
		} else {
			text = x.concat(text, oneWord(x.part(part)))
		}
	}
	return text
}

func oneWord(values []word) word {
	if len(values) == 1 {
		return values[0]
	}
	joined := effects.Spaced(values)
	if !joined.Readable() {
		return effects.Unknown(joined.Text)
	}
	return joined
}

// part expands anything but plain text. There are several values for an array
// or a list of names.
func (x *expander) part(part syntax.WordPart) []word {
	if !x.log.Enter() {
		return []word{effects.Unknown("")}
	}
	defer x.log.Leave()
	switch part := part.(type) {
	case *syntax.SglQuoted:
		return []word{singleQuoted(part)}
	case *syntax.DblQuoted:
		if len(part.Parts) == 1 {
			if _, ok := part.Parts[0].(*syntax.Lit); !ok {
				return x.part(part.Parts[0])
			}
		}
		b := fieldBuilder{x: x}
		b.quoted(part)
		b.end()
		return []word{oneWord(b.fields)}
	case *syntax.ParamExp:
		return x.parameter(part)
	case *syntax.CmdSubst:
		return x.substitution(part)
	case *syntax.ArithmExp:
		x.arithmetic(part.X)
		return []word{effects.Number()}
	case *syntax.ProcSubst:
		stdin := x.stdin
		x.stdin = effects.Opaque()
		out := x.capture(part.Stmts, x.state)
		x.stdin = leftOf(stdin, false)
		return []word{x.log.Pipe(out)}
	case *syntax.ExtGlob:
		// The parser does not look inside the pattern, but the shell does.
		if strings.ContainsAny(part.Pattern.Value, "$`<>") {
			x.log.Computed(x.spelling(part), "the pattern holds an expansion")
		}
	default:
		x.log.Unreadable(x.spelling(part), "it uses a shell construct that is not understood")
	}
	return []word{effects.Unknown(x.spelling(part))}
}

func (x *expander) substitution(subst *syntax.CmdSubst) []word {
	spelling := x.spelling(subst)
	if subst.TempFile || subst.ReplyVar {
		x.log.Unreadable(spelling, "it uses a shell construct that is not understood")
	}
	out := x.capture(subst.Stmts, x.state)
	if out.Names != nil {
		names := make([]word, len(out.Names))
		for i, name := range out.Names {
			name.Optional = true
			names[i] = name
		}
		return names
	}
	place := x.place(x.state)
	text := place.Content(out).Chomp()
	// "$(<file)" prints the file without a command.
	if text.IsUnknown() || len(subst.Stmts) == 1 && subst.Stmts[0].Cmd == nil {
		return []word{effects.Unknown(spelling)}
	}
	return []word{text}
}

func singleQuoted(quoted *syntax.SglQuoted) word {
	if !quoted.Dollar {
		return effects.Literal(quoted.Value)
	}
	text, err := expand.Literal(&expand.Config{}, &syntax.Word{Parts: []syntax.WordPart{quoted}})
	if err != nil || strings.Contains(quoted.Value, `\c`) || strings.Contains(text, "\x00") {
		return effects.Unknown(quoted.Value)
	}
	return effects.Literal(text)
}

func (x *expander) doubleQuoted(parts []syntax.WordPart, i int) word {
	text := parts[i].(*syntax.Lit).Value
	if x.zshExpands(parts, i) {
		return effects.Unknown(text)
	}
	return effects.Literal(unescape(text, "$`\\\""))
}

// unescape drops the backslash before each of the special characters.
func unescape(text, special string) string {
	if !strings.Contains(text, `\`) {
		return text
	}
	var plain strings.Builder
	for i := 0; i < len(text); i++ {
		if text[i] == '\\' && i+1 < len(text) {
			if text[i+1] == '\n' {
				i++
				continue
			}
			if strings.IndexByte(special, text[i+1]) >= 0 {
				i++
			}
		}
		plain.WriteByte(text[i])
	}
	return plain.String()
}

// unquoted expands the plain text parts[i].
func (x *expander) unquoted(parts []syntax.WordPart, i int, globs bool) word {
	text := parts[i].(*syntax.Lit).Value
	if x.zshExpands(parts, i) || globs && i == 0 && len(text) > 1 && text[0] == '=' && isLetter(text[1]) {
		return effects.Unknown(text)
	}
	var value word
	if i == 0 && strings.HasPrefix(text, "~") {
		user, _, _ := strings.Cut(text, "/")
		value, text = x.tilde(user), text[len(user):]
	}
	for text != "" && x.log.Spend(1) {
		plain, rest, escaped := strings.Cut(text, `\`)
		if globs {
			if escaped && strings.LastIndexByte(plain, '[') > strings.LastIndexByte(plain, ']') && strings.Contains(rest, "]") {
				return effects.Unknown(parts[i].(*syntax.Lit).Value)
			}
			value = x.concat(value, x.glob(plain))
		} else {
			value = x.concat(value, effects.Literal(plain))
		}
		if rest == "" {
			break
		}
		// On Windows the shell may be one for which this separates folders.
		if (isLetter(rest[0]) || isDigit(rest[0]) || rest[0] == '.') && x.log.Workspace.Windows() {
			return effects.Unknown(parts[i].(*syntax.Lit).Value)
		}
		value, text = x.concat(value, effects.Literal(rest[:1])), rest[1:]
	}
	return value
}

func (x *expander) tilde(user string) word {
	switch {
	case user == "~":
		return oneWord(x.lookup("HOME").values)
	case user == "~+":
		return oneWord(x.lookup("PWD").values)
	case strings.Trim(user, "~+-0123456789") == "":
		return effects.Unknown(user)
	}
	return effects.Literal(user)
}

func (x *expander) home() word { return effects.Literal(cmp.Or(x.log.Workspace.Home, "~")) }

// zshExpands reports whether zsh would take the plain text parts[i] for part of
// an expansion: $name:h, $name[2], $=name.
func (x *expander) zshExpands(parts []syntax.WordPart, i int) bool {
	if !x.zsh || i == 0 && !strings.Contains(parts[i].(*syntax.Lit).Value, "$") {
		return false
	}
	text := parts[i].(*syntax.Lit).Value
	if i > 0 {
		switch before := parts[i-1].(type) {
		case *syntax.ParamExp:
			return before.Short && (strings.HasPrefix(text, "[") || len(text) > 1 && text[0] == ':' && strings.IndexByte("aAcefFghlPqQrstuwW&", text[1]) >= 0)
		case *syntax.Lit:
			if before.Value == "$" {
				text = "$" + text
			}
		}
	}
	for at := range len(text) - 2 {
		if text[at] != '$' {
			continue
		}
		if name := strings.TrimLeft(text[at+1:], "=~^"); name != "" && len(name) < len(text[at+1:]) && isLetter(name[0]) {
			x.log.Computed(text, "zsh expands a variable here")
			return true
		}
	}
	return false
}

func isLetter(c byte) bool { return c|0x20 >= 'a' && c|0x20 <= 'z' || c == '_' }

func isDigit(c byte) bool { return c >= '0' && c <= '9' }
