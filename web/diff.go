package web

import (
	"strings"

	"github.com/aymanbagabas/go-udiff"

	"github.com/hearsay-gateway/hearsay/internal/approvals"
)

// A change is a line of a diff. Kind is "same", "added", "removed" or, for
// lines that are left out, "gap". A removed line has no number.
type change struct {
	approvals.Line
	Kind string
}

func diff(before, after string) ([]change, error) {
	before, after = withPlainLineEnds(before), withPlainLineEnds(after)
	unified, err := udiff.ToUnifiedDiff("", "", before, udiff.Lines(before, after), udiff.DefaultContextLines)
	var changes []change
	shift := 0
	for i, hunk := range unified.Hunks {
		if i > 0 {
			changes = append(changes, change{Kind: "gap"})
		}
		from := hunk.FromLine
		for _, line := range hunk.Lines {
			c := change{approvals.Line{Number: from + shift, Text: strings.TrimSuffix(line.Content, "\n")}, "same"}
			switch line.Kind {
			case udiff.Insert:
				c.Kind, shift = "added", shift+1
			case udiff.Delete:
				c.Kind, c.Number, from, shift = "removed", 0, from+1, shift-1
			default:
				from++
			}
			changes = append(changes, c)
		}
	}
	return changes, err
}

func withPlainLineEnds(text string) string {
	var plain strings.Builder
	for _, line := range approvals.Lines(text) {
		plain.WriteString(line.Text + "\n")
	}
	return plain.String()
}
