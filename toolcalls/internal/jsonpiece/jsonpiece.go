// Package jsonpiece reads the strings of a JSON file, or of a piece cut from
// anywhere in one. Comments and stray commas are allowed.
package jsonpiece

import (
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
)

// A String is a string value, or a key whose value lies past the piece's end.
type String struct {
	// Path holds the keys of the objects and arrays that opened in the piece
	// and enclose the string. One without a key is "".
	Path []string
	// Closed counts those that opened before the piece and have ended.
	Closed int
	// Key is set for a value whose whole key is in the piece.
	Key    string
	HasKey bool
	Text   string
	// Cut says that the string goes on outside the piece.
	Cut bool
}

// A Piece is one way to read a text.
type Piece struct {
	Strings []String
	// Open and Closed are the Path and Closed of whatever follows the piece.
	Open   []string
	Closed int
}

const (
	maxDepth = 32
	maxKey   = 256
)

// Read reads text as starting inside a string or outside any. It reports
// whether that is possible.
func Read(text string, inString bool) (Piece, bool) {
	var (
		p        Piece
		pending  *String // a string that may turn out to be a key
		afterKey bool
	)
	key := func() (string, bool) {
		if !afterKey || pending == nil {
			return "", false
		}
		return pending.Text, !pending.Cut
	}
	flush := func() {
		if pending != nil && (!afterKey || pending.Cut) {
			p.Strings = append(p.Strings, *pending)
		}
		pending, afterKey = nil, false
	}
	for i := 0; i < len(text) || inString; i++ {
		if inString || text[i] == '"' {
			start := i + 1
			if inString {
				start = i
			}
			value, end, ok := readString(text, start)
			if !ok {
				return p, false
			}
			s := String{Path: p.Open, Closed: p.Closed, Text: value, Cut: inString || end == len(text)}
			s.Key, s.HasKey = key()
			flush()
			pending, inString, i = &s, false, end
			continue
		}
		switch c := text[i]; {
		case c == ':':
			afterKey = true
		case c == '{' || c == '[':
			name, _ := key()
			flush()
			if p.Open = append(slices.Clip(p.Open), name); len(p.Open) > maxDepth || len(name) > maxKey {
				return p, false
			}
		case c == '}' || c == ']':
			if flush(); len(p.Open) > 0 {
				p.Open = p.Open[:len(p.Open)-1]
			} else {
				p.Closed++
			}
		case c == ',':
			flush()
		case strings.HasPrefix(text[i:], "//"):
			i += skipPast(text[i:], "\n")
		case strings.HasPrefix(text[i:], "/*"):
			i += 2 + skipPast(text[i+2:], "*/")
		case strings.HasPrefix(text[i:], "true") || strings.HasPrefix(text[i:], "null"):
			i += len("true") - 1
		case strings.HasPrefix(text[i:], "false"):
			i += len("false") - 1
		case !strings.ContainsRune(" \t\r\n0123456789.-", rune(c)):
			return p, false
		}
	}
	afterKey = false
	flush()
	return p, true
}

// skipPast returns the index of the last byte of end, or of text.
func skipPast(text, end string) int {
	if i := strings.Index(text, end); i >= 0 {
		return i + len(end) - 1
	}
	return len(text)
}

func readString(text string, start int) (value string, end int, ok bool) {
	for end = start; end < len(text) && text[end] != '"'; end++ {
		if text[end] == '\\' {
			end++
		}
	}
	if end > len(text) {
		return "", 0, false
	}
	raw := text[start:end]
	if !strings.Contains(raw, `\`) {
		return raw, end, !strings.Contains(raw, "\n")
	}
	decoded, err := jsontext.AppendUnquote(nil, `"`+raw+`"`)
	return string(decoded), end, err == nil
}
