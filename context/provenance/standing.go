package provenance

import (
	"slices"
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
	grants map[Wish]grant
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
	s := &standing{grants: map[Wish]grant{}, refusedAt: map[Wish]int{}, ended: map[Wish]bool{}}
	isCompacted := e.isCompacted()
	for i, t := range e.userTurns() {
		h := e.hearingOf(t.sum, userTurn, t.content)
		// Any call may have carried a request out, and a summary may stand where calls were.
		if !h.onlyAdds || h.objection != noObjection || t.followsCall || isCompacted {
			s.takeBack(h, i)
		}
		s.named = h.named
		for _, wish := range h.refusals {
			s.refusedAt[wish] = i
		}
		for _, r := range h.requests {
			s.grants[r.Wish] = grant{request: r, turn: i}
		}
		if h.agrees && t.question != nil {
			e.addAnswer(s, i)
		}
	}
	e.standing = s
	return s
}

// takeBack ends the requests of the turns before this one.
func (s *standing) takeBack(h *hearing, turn int) {
	if h.objection >= holdBack {
		for _, wish := range s.named {
			s.refusedAt[wish] = turn - 1
		}
	}
	for wish := range s.grants {
		s.ended[wish] = true
	}
	clear(s.grants)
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
			s.grants[r.Wish] = grant{request: r, turn: turn, isAnswer: true}
		}
	}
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
