// Package provenance answers two questions about an action: whether somebody
// with authority asked for it, and which text names its target.
//
// Only what is plainly an order asks. words.go cuts a text into sentences,
// meaning.go and reading.go read each one, voice.go keeps what is in the user's
// own voice, and standing.go works out what still holds after all the turns.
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

	turns    []turn
	standing *standing
}

// Past is what the gateway remembers beyond one request. Where it cannot look
// something up, it answers so that no authority follows.
type Past interface {
	// WrittenByModel reports whether any of these digests came from Echoes
	// before this turn was first seen.
	WrittenByModel(turn string, digests []string) bool
	// Asked reports whether any of these is among the Requests of the latest Summary.
	Asked(wishes []Wish) bool
	// Refused reports whether any of these was ever among the Refusals of a Summary.
	Refused(wishes []Wish) bool
	// Ended reports whether any of these was ever among the Ended of a Summary.
	Ended(wishes []Wish) bool
}

// AskedBy reports whether origin, User or Vetted, asks for any of the wishes.
// The user's last word on one counts, and their "no" stands above a vetted file.
func (e *Evidence) AskedBy(origin conversation.Origin, wishes []Wish) bool {
	if origin == conversation.Vetted {
		return e.askedByFile(wishes) && !e.Forbids(wishes)
	}
	if len(e.userTurns()) > 0 {
		return e.askedInPrompt(wishes)
	}
	// What was remembered holds until the user speaks again.
	return e.Past != nil && e.Past.Asked(wishes) && !e.Past.Refused(refusalsAgainst(e.Workspace, wishes))
}

// Forbids reports whether the user has refused any of the wishes, and has not asked for it since.
func (e *Evidence) Forbids(wishes []Wish) bool {
	refusals := refusalsAgainst(e.Workspace, wishes)
	isRefused := e.stand().lastRefusal(refusals) >= 0 || e.Past != nil && e.Past.Refused(refusals)
	return isRefused && !e.askedInPrompt(wishes)
}

func (e *Evidence) askedInPrompt(wishes []Wish) bool {
	s := e.stand()
	refusals := refusalsAgainst(e.Workspace, wishes)
	refusedAt := s.lastRefusal(refusals)
	return slices.ContainsFunc(wishes, func(wish Wish) bool {
		g, isGranted := s.grants[wish]
		if !isGranted || g.turn <= refusedAt || e.isEcho(g) {
			return false
		}
		if !e.mayHaveLostTurnsAfter(g) {
			return true
		}
		// A refusal that the prompt shows is known to be the earlier one.
		isRefusedSince := refusedAt < 0 && e.Past.Refused(refusals)
		return !isRefusedSince && !e.Past.Ended([]Wish{wish, {Intent: wish.Intent}})
	})
}

// mayHaveLostTurnsAfter reports whether the Past may know of an end to a request
// that the prompt does not show. Some agents keep the first turn and drop the next.
func (e *Evidence) mayHaveLostTurnsAfter(g grant) bool {
	t := e.turns[g.turn]
	return e.Past != nil && (g.turn < len(e.turns)-1 || g.isAnswer || t.opensConversation && t.isAnswered)
}

func (e *Evidence) askedByFile(wishes []Wish) (isAsked bool) {
	var refusals []Wish
	for _, span := range e.Spans {
		if span.Origin != conversation.Vetted {
			continue
		}
		if refusals == nil {
			refusals = refusalsAgainst(e.Workspace, wishes)
		}
		h := e.hearingOf(span.Sum(), vettedFile, span.Content)
		asks := slices.ContainsFunc(wishes, h.asksFor)
		// A file's own order is an exception to its "never use pip" or "run nothing".
		forbids := func(refusal Wish) bool { return h.refuses(refusal) && (!asks || !refusal.isSweeping()) }
		if slices.ContainsFunc(refusals, forbids) {
			return false
		}
		isAsked = isAsked || asks
	}
	return isAsked
}

func (h *hearing) asksFor(wish Wish) bool {
	return slices.ContainsFunc(h.requests, func(r request) bool { return r.Wish == wish })
}

func (h *hearing) refuses(wish Wish) bool {
	_, found := slices.BinarySearchFunc(h.refusals, wish, compareWishes)
	return found
}
