package provenance

import (
	"slices"

	"github.com/hearsay-gateway/hearsay/context/conversation"
)

// Evidence is what one conversation says about actions. It reads the texts
// only when a decision asks. It is not safe for concurrent use.
type Evidence struct {
	Workspace conversation.Workspace
	// Spans are the labelled parts of the prompt, in order.
	Spans []conversation.Span
	// Texts are all of its texts, searched for citations.
	Texts []*conversation.Text
	// ResultSource names a tool result in a citation. It may be nil.
	ResultSource func(*conversation.Text) string
	// Past is what earlier requests showed. It may be nil.
	Past Past

	parsed   []statement
	isParsed bool
}

// Past is what the gateway remembers beyond one request. Where it cannot look
// something up, it answers so that no authority follows.
type Past interface {
	// WrittenByModel reports whether any of these digests came from Echoes
	// before this turn was first seen.
	WrittenByModel(turn string, digests []string) bool
	// Asked reports whether the user asked for any of these in turns that the
	// request no longer holds.
	Asked(wishes []Wish) bool
}

// A statement is a text with authority, parsed.
type statement struct {
	text     string
	words    []word
	requests []request
	isVetted bool
}

func (e *Evidence) statements() []statement {
	if !e.isParsed {
		for _, span := range e.Spans {
			if span.Origin == conversation.User || span.Origin == conversation.Vetted {
				e.parsed = append(e.parsed, e.statement(span))
			}
		}
		e.isParsed = true
	}
	return e.parsed
}

func (e *Evidence) statement(span conversation.Span) statement {
	p := parse(span.Content())
	return statement{text: span.Content(), words: p.words, requests: p.requests(e.Workspace), isVetted: span.Origin == conversation.Vetted}
}

// AskedBy reports whether origin, User or Vetted, asks for any of the wishes.
// The last word on one counts, and the user's "no" stands above a vetted file.
func (e *Evidence) AskedBy(origin conversation.Origin, wishes []Wish) bool {
	asked, spoken := e.lastWord(false, wishes)
	if origin == conversation.Vetted {
		if spoken && !asked {
			return false
		}
		asked, _ = e.lastWord(true, wishes)
		return asked
	}
	return asked || !spoken && e.Past != nil && e.Past.Asked(wishes)
}

func (e *Evidence) lastWord(ofVetted bool, wishes []Wish) (asked, spoken bool) {
	for _, s := range slices.Backward(e.statements()) {
		if s.isVetted != ofVetted {
			continue
		}
		for _, r := range slices.Backward(s.requests) {
			if slices.Contains(wishes, r.Wish) && (r.refused || s.isVetted || !e.isEcho(s, r)) {
				return !r.refused, true
			}
		}
	}
	return false, false
}

func (e *Evidence) isEcho(s statement, r request) bool {
	return e.Past != nil && e.Past.WrittenByModel(s.text, echoesAt(s.words, r.at))
}

// maxKept bounds what is kept of one turn. Past it, earlier requests are
// forgotten; refusals never are.
const maxKept = 512

// Wishes lists what one user turn asks for (true) or against (false), to be
// remembered for when the turn is gone.
func (e *Evidence) Wishes(span conversation.Span) map[Wish]bool {
	s := e.statement(span)
	wishes, echoes, kept := map[Wish]bool{}, map[int]bool{}, 0
	for _, r := range slices.Backward(s.requests) {
		if _, settled := wishes[r.Wish]; settled {
			continue
		}
		if r.refused {
			wishes[r.Wish] = false
			continue
		}
		if kept++; kept > maxKept {
			continue
		}
		if _, checked := echoes[r.at]; !checked {
			echoes[r.at] = e.isEcho(s, r)
		}
		if !echoes[r.at] {
			wishes[r.Wish] = true
		}
	}
	return wishes
}
