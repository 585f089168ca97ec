package provenance

import (
	"regexp"
	"slices"
	"strings"
)

// A grant is a request of the user's that has not been taken back.
type grant struct {
	request
	// turn counts the user's turns.
	turn int
	// isAnswer says that it is a yes to the model's question.
	isAnswer bool
}

// A standing is what holds after all of the user's turns.
type standing struct {
	// orders and pointers are the requests to act and to read.
	orders, pointers map[Wish]grant
	// refusedAt holds the last turn that refused each wish.
	refusedAt map[Wish]int
	ended     map[Wish]bool
	// named is what a "stop!" in the next turn would refuse.
	named []Wish
}

func (e *Evidence) stand() *standing {
	if e.standing != nil {
		return e.standing
	}
	s := &standing{
		orders: map[Wish]grant{}, pointers: map[Wish]grant{},
		refusedAt: map[Wish]int{}, ended: map[Wish]bool{},
	}
	for i, t := range e.userTurns() {
		h := e.hearingOf(t.sum, userTurn, t.content)
		s.takeBack(h, i)
		s.named = h.named
		for _, wish := range h.refusals {
			s.refusedAt[wish] = i
		}
		for _, r := range h.requests {
			s.add(grant{request: r, turn: i})
		}
		if h.agrees && t.question != nil {
			e.addAnswer(s, i)
		}
	}
	e.standing = s
	return s
}

// takeBack ends the earlier requests that do not outlast a turn.
func (s *standing) takeBack(h *hearing, turn int) {
	if h.isOnlyOrders && h.objection == noObjection {
		return
	}
	if h.objection >= holdBack {
		for _, wish := range s.named {
			s.refusedAt[wish] = turn - 1
		}
	}
	for wish := range s.orders {
		s.ended[wish] = true
	}
	s.orders = map[Wish]grant{}
	if h.objection == halt {
		for wish := range s.pointers {
			s.ended[wish] = true
		}
		s.pointers = map[Wish]grant{}
	}
}

func (s *standing) add(g grant) {
	if g.Intent == Read {
		s.pointers[g.Wish] = g
	} else {
		s.orders[g.Wish] = g
	}
}

// addAnswer grants what the model offered to do, unless discovered text could have made it offer that.
func (e *Evidence) addAnswer(s *standing, turn int) {
	question := e.turns[turn].question
	offered := e.hearingOf(question.Sum(), closingQuestion, question.String).requests
	isPlanted := slices.ContainsFunc(offered, func(r request) bool { return e.isDiscovered(r.Wish) })
	for _, r := range offered {
		s.named = append(slices.Clip(s.named), r.asRefusal())
		if isPlanted {
			s.ended[r.Wish] = true
		} else {
			s.add(grant{request: r, turn: turn, isAnswer: true})
		}
	}
}

func (s *standing) granted(wish Wish) (grant, bool) {
	if g, ok := s.orders[wish]; ok {
		return g, true
	}
	g, ok := s.pointers[wish]
	return g, ok
}

// lastRefusal returns the last turn that holds one of the refusals, or -1.
func (s *standing) lastRefusal(refusals []Wish) int {
	last := -1
	for _, wish := range refusals {
		if turn, ok := s.refusedAt[wish]; ok {
			last = max(last, turn)
		}
	}
	return last
}

// isSpent reports whether an order of an earlier turn may have been carried
// out: a call names its target, or a summary stands where calls were.
func (e *Evidence) isSpent(g grant, names []Wish) bool {
	if g.Intent == Read || g.turn == len(e.turns)-1 {
		return false
	}
	return e.isCompacted() || slices.ContainsFunc(names, e.isMentioned)
}

var (
	keywords = regexp.MustCompile(`[a-z0-9]+`)
	// Any call may hold these, so they do not tell one target from another.
	commonKeywords = set("git gh npm run sh py js ts md latest")
)

// isMentioned looks for the last word of a wish's object, which no way of escaping a call changes.
func (e *Evidence) isMentioned(wish Wish) bool {
	found := keywords.FindAllString(wish.asRefusal().Object, -1)
	found = slices.DeleteFunc(found, func(keyword string) bool { return commonKeywords[keyword] })
	if len(found) == 0 {
		return len(e.callsBeforeLastTurn()) > 0
	}
	keyword := found[len(found)-1]
	isMentioned, isKnown := e.mentioned[keyword]
	if isKnown {
		return isMentioned
	}
	for _, call := range e.callsBeforeLastTurn() {
		if strings.Contains(lowerASCII(call.Name+" "+string(call.Raw)), keyword) {
			isMentioned = true
			break
		}
	}
	if e.mentioned == nil {
		e.mentioned = map[string]bool{}
	}
	e.mentioned[keyword] = isMentioned
	return isMentioned
}
