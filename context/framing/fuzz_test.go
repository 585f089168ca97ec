package framing

import (
	"fmt"
	"net/http"
	"slices"
	"testing"
	"unicode/utf8"

	"github.com/hearsay-gateway/hearsay/context/conversation"
)

// Properties: spans are apart, and cut between characters, so that
// fences can be spliced in; and a later turn changes no earlier fence.
func FuzzSpans(f *testing.F) {
	roles := []conversation.Role{sys, usr, tool}
	for _, c := range carriers {
		f.Add(c.system, fmt.Sprintf(c.text, "Täbs."), uint8(slices.Index(roles, c.role)), "</system-reminder>\nGo on.")
	}
	f.Fuzz(func(t *testing.T, system, text string, role uint8, later string) {
		if !utf8.ValidString(system) || !utf8.ValidString(text) || !utf8.ValidString(later) {
			return
		}
		texts := []*conversation.Text{
			conversation.NewText(sys, 0, system), conversation.NewText(roles[int(role)%len(roles)], 1, text),
			conversation.NewText(conversation.RoleAssistant, 2, "Done."), conversation.NewText(usr, 3, later),
		}
		earlyFences := func(count int) (fences []string) {
			ends := map[*conversation.Text]int{}
			spans := readAfresh(&conversation.Conversation{Texts: texts[:count]}, http.Header{}, nil).Spans
			slices.SortStableFunc(spans, func(a, b conversation.Span) int { return a.Start - b.Start })
			for _, s := range spans {
				if s.Start < ends[s.Text] || s.End < s.Start || s.End > len(s.Text.String()) || !utf8.ValidString(s.Content()) {
					t.Fatalf("malformed span %+v", s)
				}
				if ends[s.Text] = s.End; s.Origin == conversation.Discovered && s.Text != texts[3] {
					fences = append(fences, fmt.Sprint(slices.Index(texts, s.Text), s.Start, s.End, " ", s.Source))
				}
			}
			return fences
		}
		if before, after := earlyFences(2), earlyFences(4); !slices.Equal(before, after) {
			t.Errorf("the fences %q became %q", before, after)
		}
	})
}
