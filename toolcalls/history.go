package toolcalls

import (
	"regexp"
	"slices"

	"github.com/hearsay-gateway/hearsay/context/conversation"
	"github.com/hearsay-gateway/hearsay/toolcalls/action"
	"github.com/hearsay-gateway/hearsay/toolcalls/internal/loss"
	"github.com/hearsay-gateway/hearsay/toolcalls/internal/signs"
	"github.com/hearsay-gateway/hearsay/toolcalls/internal/written"
)

// A history is what a conversation's calls have left behind. It is a fold over
// them: each call is read once, and adds to what the calls before it left.
type history struct {
	files  *written.Files
	shells shells
	// owners says whose work each path holds.
	owners *loss.Facts
}

func newHistory(w conversation.Workspace) history {
	return history{files: new(written.Files).Clone(), shells: shellsAt(place{dir: w.Dir}), owners: new(loss.Facts)}
}

// clone returns a history that can go on while h stays as it is.
func (h history) clone(toolset Toolset) history {
	h.owners = h.owners.Clone()
	h.files = h.files.Clone()
	h.files.Paths = signs.Paths{IsSecret: toolset.IsSecretFile, IsOwn: toolset.IsOwnFile}
	return h
}

// fold returns the history after all past calls.
//
// The next request repeats these calls, but an agent may still change the
// result of the last. So it is the history before that call which is cached.
func (r *Reader) fold() history {
	last := len(r.calls) - 1
	keys := r.memory.Cache.keysOf(r, max(last, 0))
	cached, done := r.memory.Cache.longest(keys)
	if done == 0 {
		cached = newHistory(r.workspace)
		cached.shells[mainShell] = r.firstPlaces()
	}
	h, next := cached.clone(r.toolset), done
	for ; next < last && !r.memory.isAbandoned(); next++ {
		r.addCall(&h, &r.calls[next])
	}
	if next > done {
		r.memory.Cache.advance(keys, done, next, h)
		h = h.clone(r.toolset)
	}
	if next == last {
		r.addCall(&h, &r.calls[last])
	}
	r.isAbandoned = next < last
	return h
}

// addCall reads a call that has run, with its result.
func (r *Reader) addCall(h *history, call *conversation.PastCall) {
	invocations := unwrap(call.Call())
	h.files.StartPast()
	defer h.files.Settle()
	actions, moved := r.read(*h, invocations)
	if len(invocations) == 1 {
		h.shells = h.shells.after(moved[0], call, r.workspace)
	} else {
		for _, m := range moved {
			h.shells = h.shells.afterAny(m)
		}
	}
	all := slices.Concat(actions...)
	h.owners.Observe(r.workspace, all, call.Result)
	if slices.ContainsFunc(all, isPastLimit) {
		h.owners.Partial = true
		h.files.Lose()
		h.shells = h.shells.afterAny(moves{{failed: []place{{unknown: true}}}})
	}
}

// limitWords are in the reason of every call that is unreadable for its size.
var limitWords = regexp.MustCompile(`\b(?:too|over|more than) `)

// isPastLimit reports whether a call was well-formed, so that an agent may have
// run it, but too large to read. Nothing is known of what it wrote.
func isPastLimit(a action.Action) bool {
	return a.Class == action.Unreadable && limitWords.MatchString(a.Why)
}
