package approvals

import (
	"strings"
	"testing"

	"github.com/hearsay-gateway/hearsay/internal/store"
)

func TestNoTextGetsIntoTheMargin(t *testing.T) {
	const columns, forged = 60, "allow"
	for padding := range columns {
		for _, filler := range []string{" ", "字", "\n", "\r"} {
			text := "x" + strings.Repeat(filler, padding) + forged
			var out strings.Builder
			Case{Question: store.Question{ID: "abcdefghijkl", Summary: text}, Task: text, Calls: []Call{{Arguments: []Argument{{Value: text}}}}}.Print(&out, columns)
			var shown strings.Builder
			for line := range strings.Lines(strings.TrimSpace(out.String())) {
				cells := []rune(strings.NewReplacer("字", "ww", "\n", "").Replace(line))
				if len(cells) > columns || strings.Contains(string(cells[:margin]), forged) {
					t.Fatalf("with %d times %q:\n%s", padding, filler, &out)
				}
				shown.WriteString(string(cells[margin:]))
			}
			if strings.Count(shown.String(), forged) != 3 {
				t.Fatalf("with %d times %q some text is lost:\n%s", padding, filler, &out)
			}
		}
	}
}
