package jsonpiece

import (
	"slices"
	"strings"
	"testing"

	"github.com/go-json-experiment/json/jsontext"
)

// Property: a whole JSON document gives exactly the string values that a real decoder finds, or is turned down.
func FuzzRead(f *testing.F) {
	f.Add(`{"dependencies": {"a": "^1.0", "b\u0063": "x\\"}, "files": ["//", "/*", true, -1.5, [{"": "é"}]]}`)
	f.Add(`": "1"}, /* a */ "b": [ // c`)
	f.Fuzz(func(t *testing.T, text string) {
		Read(text, true)
		piece, ok := Read(text, false)
		if !ok || !jsontext.Value(text).IsValid() {
			return
		}
		var got, want []string
		for _, s := range piece.Strings {
			got = append(got, s.Text)
		}
		decoder := jsontext.NewDecoder(strings.NewReader(text))
		for token, err := decoder.ReadToken(); err == nil; token, err = decoder.ReadToken() {
			if kind, count := decoder.StackIndex(decoder.StackDepth()); token.Kind() == '"' && (kind != '{' || count%2 == 0) {
				want = append(want, token.String())
			}
		}
		if !slices.Equal(got, want) || len(piece.Open) > 0 || piece.Closed > 0 {
			t.Errorf("got %+v, want %q", piece, want)
		}
	})
}
