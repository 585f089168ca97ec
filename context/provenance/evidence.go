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
	span     conversation.Span
	words    []word
	requests []request
	isVetted bool
	// retracts says that it opens by taking back the turn before.
	retracts bool
}

// maxRead bounds the text of a conversation's user turns that is held parsed.
// Turns before it count as gone, as after a compaction.
const maxRead = 512 << 10

// spansRead lists the spans with authority that are read, in order.
func (e *Evidence) spansRead() (read []conversation.Span) {
	left := maxRead
	for _, span := range slices.Backward(e.Spans) {
		if span.Origin == conversation.User && left > 0 {
			left -= span.End - span.Start
		} else if span.Origin != conversation.Vetted {
			continue
		}
		read = append(read, span)
	}
	slices.Reverse(read)
	return read
}

func (e *Evidence) statements() []statement {
	if !e.isParsed {
		for _, span := range e.spansRead() {
			e.parsed = append(e.parsed, e.statement(span))
		}
		e.isParsed = true
	}
	return e.parsed
}

func (e *Evidence) statement(span conversation.Span) statement {
	p := parse(span.Content())
	s := statement{span: span, words: p.words, isVetted: span.Origin == conversation.Vetted}
	s.requests, s.retracts = p.requests(e.Workspace)
	return s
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

// maxEchoes bounds the look-ups for one action. Past it, nobody asked.
const maxEchoes = 16

func (e *Evidence) lastWord(ofVetted bool, wishes []Wish) (asked, spoken bool) {
	isRetracted, echoes := false, 0
	for _, s := range slices.Backward(e.statements()) {
		if s.isVetted != ofVetted {
			continue
		}
		for _, r := range slices.Backward(s.requests) {
			if !slices.ContainsFunc(wishes, r.covers) {
				continue
			}
			if r.refused || isRetracted || echoes == maxEchoes {
				return false, true
			}
			if s.isVetted || !e.isEcho(s, r) {
				return true, true
			}
			echoes++
		}
		isRetracted = s.retracts && !ofVetted
	}
	return false, false
}

func (e *Evidence) isEcho(s statement, r request) bool {
	return e.Past != nil && e.Past.WrittenByModel(s.span.Content(), echoesOf(s.words, r))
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
		_, settled := wishes[r.Wish]
		if _, allRefused := wishes[Wish{Intent: r.Intent}]; settled || allRefused {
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
	e.withdraw(s, wishes)
	return wishes
}

// withdraw adds to the wishes of a turn those of earlier turns that it takes
// back without naming them.
func (e *Evidence) withdraw(s statement, wishes map[Wish]bool) {
	if !s.retracts && !slices.ContainsFunc(s.requests, func(r request) bool { return r.Object == "" }) {
		return
	}
	all := e.statements()
	isRetracted := s.retracts
	for _, earlier := range slices.Backward(all[:max(0, slices.IndexFunc(all, func(other statement) bool { return other.span == s.span }))]) {
		if earlier.isVetted {
			continue
		}
		for _, r := range earlier.requests {
			_, settled := wishes[r.Wish]
			if _, allRefused := wishes[Wish{Intent: r.Intent}]; !settled && (allRefused || isRetracted) {
				wishes[r.Wish] = false
			}
		}
		isRetracted = false
	}
}
