package screen

import (
	"regexp"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"
)

type kind uint8

const (
	none kind = iota
	word
	number
	literal // a string, decoded
	vague   // a regular expression, or a string whose value is not certain
	mark    // punctuation
)

// A string with code in it is the marks "`(" and ")" around its pieces, which
// are joined with "+". A line that ends a statement is the mark ";".
type token struct {
	kind kind
	text string
	// newline says that the token is the first on its line.
	newline bool
}

const maxNesting = 200

type lexer struct {
	source string
	at     int
	tokens []token
	// special reads a comment, string or the like at l.at, and reports whether there was one.
	special func(*lexer) bool
	newline bool
	nesting int
	// openers holds the token before each open bracket, and lastOpener that of the last to close.
	openers    []token
	lastOpener token
	failed     bool
	// overran says that it failed for a limit.
	overran bool
}

func lex(source string, special func(*lexer) bool) *lexer {
	l := &lexer{source: source, special: special, newline: true}
	l.code("")
	return l
}

func (l *lexer) rest() string { return l.source[l.at:] }

func (l *lexer) has(prefix string) bool { return strings.HasPrefix(l.rest(), prefix) }

func (l *lexer) emit(k kind, text string) {
	l.tokens, l.newline = append(l.tokens, token{kind: k, text: text, newline: l.newline}), false
}

func (l *lexer) last() token {
	if len(l.tokens) == 0 {
		return token{}
	}
	return l.tokens[len(l.tokens)-1]
}

func (l *lexer) fail() bool {
	l.failed, l.at = true, len(l.source)
	return true
}

func (l *lexer) overrun() {
	l.overran = true
	l.fail()
}

// skipLine stops at the first of ends.
func (l *lexer) skipLine(ends string) bool {
	if end := strings.IndexAny(l.rest(), ends); end >= 0 {
		l.at += end
	} else {
		l.at = len(l.source)
	}
	return true
}

func (l *lexer) skipPast(opener, closer string) bool {
	body, _, closed := strings.Cut(l.rest()[len(opener):], closer)
	if !closed {
		return l.fail()
	}
	l.at += len(opener) + len(body) + len(closer)
	l.newline = l.newline || strings.Contains(body, "\n")
	return true
}

var operators = strings.Fields(`>>>= === !== **= //= <<= >>= &&= ||= ??= ... == != <= >= => -> :: := =~ !~ += -= *= /= %= &= |= ^= ++ -- && || ?? ?. &. ** << ..`)

func isWordByte(c byte) bool {
	return c == '_' || c == '$' || 'a' <= c|0x20 && c|0x20 <= 'z' || isDigit(c)
}

func isDigit(c byte) bool { return '0' <= c && c <= '9' }

func (l *lexer) wordAhead() string {
	end := l.at
	for end < len(l.source) && isWordByte(l.source[end]) {
		end++
	}
	return l.source[l.at:end]
}

// code reads tokens up to the end, or to one of stops outside any bracket.
func (l *lexer) code(stops string) {
	depth := len(l.openers)
	if l.nesting++; l.nesting > maxNesting {
		l.overrun()
	}
	defer func() { l.nesting-- }()
	for l.at < len(l.source) {
		c, size := utf8.DecodeRuneInString(l.rest())
		switch {
		case len(l.openers) == depth && strings.ContainsRune(stops, c) && !l.has("!="):
			return
		case unicode.IsSpace(c):
			l.at += size
			l.newline = l.newline || strings.ContainsRune("\n\r\u2028\u2029", c)
		case l.special(l):
		case c >= utf8.RuneSelf:
			// Some languages fold other alphabets' letters into a plain name.
			l.fail()
		case isWordByte(byte(c)):
			l.word()
		default:
			l.punctuation(depth)
		}
	}
	if stops != "" {
		l.fail()
	}
}

// A number ends where its digits do: "1or x" is valid Python.
var numberAhead = regexp.MustCompile(`^(?:0[xX][\da-fA-F_]+|0[bBoO][\d_]+|[\d_]+(?:\.\d[\d_]*)?(?:[eE][+-]?\d+)?)`)

func (l *lexer) word() {
	text, k := l.wordAhead(), word
	if isDigit(text[0]) {
		text, k = numberAhead.FindString(l.rest()), number
	}
	l.at += len(text)
	l.emit(k, text)
}

func (l *lexer) punctuation(depth int) {
	text := l.rest()[:1]
	for _, operator := range operators {
		if l.has(operator) {
			text = operator
			break
		}
	}
	switch text {
	case "(", "[", "{":
		if l.openers = append(l.openers, l.last()); len(l.openers) > maxNesting {
			l.overrun()
			return
		}
	case ")", "]", "}":
		// The fragment that an edit shows need not be balanced.
		if len(l.openers) > depth {
			l.lastOpener, l.openers = l.openers[len(l.openers)-1], l.openers[:len(l.openers)-1]
		}
	}
	l.at += len(text)
	l.emit(mark, text)
}

// A quoting describes one form of string.
type quoting struct {
	// opener is set for delimiters that nest.
	opener, closer string
	multiline, raw bool
	// hole opens code, and fill reads from there to the end of the hole.
	hole string
	fill func(*lexer)
	// variables are the characters that put a variable's value into the string.
	variables string
}

func fillBraces(l *lexer) {
	l.code("}")
	l.at = min(l.at+1, len(l.source))
}

// quoted reads a string whose opening delimiter has been passed.
func (l *lexer) quoted(q quoting) bool {
	var text strings.Builder
	k, holes, depth := literal, false, 0
	for {
		switch {
		case l.at >= len(l.source) || !q.multiline && (l.has("\n") || l.has("\r")):
			return l.fail()
		case l.has(q.closer) && depth == 0:
			l.at += len(q.closer)
			if l.emit(k, text.String()); holes {
				l.emit(mark, ")")
			}
			return true
		case l.has(`\`) && (q.hole != "{" || !l.has(`\{`) && !l.has(`\}`)):
			if !l.escape(&text, q.raw) {
				k = vague
			}
		case q.hole == "{" && l.has("{{"):
			text.WriteByte('{')
			l.at += 2
		case q.hole != "" && l.has(q.hole):
			if !holes {
				l.emit(mark, "`(")
			}
			l.emit(k, text.String())
			l.emit(mark, "+")
			l.emit(mark, "(")
			l.at += len(q.hole)
			q.fill(l)
			l.emit(mark, ")")
			l.emit(mark, "+")
			text.Reset()
			k, holes = literal, true
		default:
			if q.opener != "" && l.has(q.opener) {
				depth++
			} else if l.has(q.closer) {
				depth--
			}
			if strings.IndexByte(q.variables, l.source[l.at]) >= 0 || q.hole == "{" && l.has("}") {
				k = vague
			}
			text.WriteByte(l.source[l.at])
			l.at++
		}
	}
}

// escape reports whether every language agrees on what the sequence means.
func (l *lexer) escape(text *strings.Builder, raw bool) bool {
	if !raw {
		if c, _, tail, err := strconv.UnquoteChar(l.rest(), 0); err == nil && c < utf8.RuneSelf && !isDigit(l.rest()[1]) {
			text.WriteRune(c)
			l.at = len(l.source) - len(tail)
			return true
		}
	}
	end := min(l.at+2, len(l.source))
	text.WriteString(l.source[l.at:end])
	l.at = end
	return false
}

// simpleString reads a string in single or double quotes, if one starts here.
func (l *lexer) simpleString(q quoting) bool {
	if !l.has(`"`) && !l.has("'") {
		return false
	}
	q.closer = l.rest()[:1]
	l.at++
	return l.quoted(q)
}

var afterOperand = set(") ] } ++ --")

var beforeOperand = set("return typeof case in of do else void delete throw new yield await instanceof if unless while until and or not when split grep elsif then")

// expectsOperand reports whether a slash here would open a regular expression.
func (l *lexer) expectsOperand() bool {
	last := l.last()
	if last.kind == word {
		return beforeOperand[last.text] && (len(l.tokens) < 2 || !isDot(l.tokens[len(l.tokens)-2]))
	}
	return last.kind == none || last.kind == mark && !afterOperand[last.text]
}

func isDot(t token) bool {
	return t.kind == mark && (t.text == "." || t.text == "?." || t.text == "&." || t.text == "->" || t.text == "::")
}

// doubtfulSlash fails where taking a slash for a division, when it is not one,
// would put the lexer out of step.
func (l *lexer) doubtfulSlash() {
	line := l.rest()[1:]
	if end := strings.IndexByte(line[:min(len(line), maxDoubt)], '\n'); end >= 0 {
		line = line[:end]
	} else if len(line) > maxDoubt {
		l.overrun()
		return
	}
	if end := strings.LastIndexByte(line, '/'); end >= 0 && strings.ContainsAny(line[:end], "\"'`#/") {
		l.fail()
	}
}

const maxDoubt = 2048
