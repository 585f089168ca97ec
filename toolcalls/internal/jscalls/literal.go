package jscalls

import (
	"strconv"
	"strings"
	"unicode/utf16"
	"unicode/utf8"
)

// Literals returns the decoded strings and template pieces of text, which
// need not be a valid script.
func Literals(text string) []string {
	var found []string
	// Comments and regular expressions can put a reader out of step, so text
	// between any two like quotes counts, on either side of them.
	for _, quote := range []byte("\"'`") {
		start := -1
		for i := 0; i < len(text); i++ {
			switch text[i] {
			case '\\':
				i++
			case quote:
				if start >= 0 && i > start {
					found = appendPieces(found, text[start:i], quote)
				}
				start = i + 1
			}
		}
	}
	return found
}

func appendPieces(found []string, raw string, quote byte) []string {
	if quote != '`' && strings.Contains(strings.ReplaceAll(raw, "\\\n", ""), "\n") {
		return found
	}
	decoded, _ := unescape(raw)
	return append(found, decoded)
}

var simpleEscapes = map[byte]string{'n': "\n", 't': "\t", 'r': "\r", 'b': "\b", 'f': "\f", 'v': "\v", '\n': ""}

// unescape decodes the inside of a literal. It is not exact for octal escapes
// and lone surrogates, which could join into a character later.
func unescape(raw string) (text string, exact bool) {
	var out strings.Builder
	exact = true
	for {
		before, after, found := strings.Cut(raw, `\`)
		out.WriteString(before)
		if !found || after == "" {
			return out.String(), exact
		}
		c, size := utf8.DecodeRuneInString(after)
		raw = after[size:]
		switch simple, isSimple := simpleEscapes[after[0]]; {
		case isSimple:
			out.WriteString(simple)
		case c == '\r':
			raw = strings.TrimPrefix(raw, "\n")
		case c == '\u2028' || c == '\u2029':
		case c == 'x' || c == 'u':
			code, rest := codePoint(after)
			if next, isEscape := strings.CutPrefix(rest, `\`); utf16.IsSurrogate(code) && isEscape {
				if low, afterLow := codePoint(next); utf16.DecodeRune(code, low) != utf8.RuneError {
					code, rest = utf16.DecodeRune(code, low), afterLow
				}
			}
			exact, raw = exact && utf8.ValidRune(code), rest
			out.WriteRune(code)
		case '0' <= c && c <= '9':
			exact = exact && c == '0' && (raw == "" || raw[0] < '0' || raw[0] > '9')
			out.WriteByte(0)
		default:
			out.WriteRune(c)
		}
	}
}

// codePoint reads xHH, uHHHH or u{H…}. It returns -1 for anything else.
func codePoint(escape string) (code rune, rest string) {
	var digits string
	switch {
	case strings.HasPrefix(escape, "u{"):
		if end := strings.IndexByte(escape[:min(len(escape), 32)], '}'); end >= 0 {
			digits, rest = escape[2:end], escape[end+1:]
		}
	case strings.HasPrefix(escape, "u") && len(escape) >= 5:
		digits, rest = escape[1:5], escape[5:]
	case strings.HasPrefix(escape, "x") && len(escape) >= 3:
		digits, rest = escape[1:3], escape[3:]
	}
	n, err := strconv.ParseUint(digits, 16, 21)
	if err != nil {
		return -1, escape[min(1, len(escape)):]
	}
	return rune(n), rest
}
