// Package toolcalls works out what a tool call would do. It parses, and never
// runs, what it is given.
package toolcalls

import (
	"slices"
	"strings"

	"github.com/hearsay-gateway/hearsay/context/conversation"
	"github.com/hearsay-gateway/hearsay/toolcalls/action"
	"github.com/hearsay-gateway/hearsay/toolcalls/internal/address"
	"github.com/hearsay-gateway/hearsay/toolcalls/internal/written"
)

// A Reader reads the calls that answer one request. It is not safe for
// concurrent use.
type Reader struct {
	history *history
}

// NewReader is cheap: a past call is decoded only when a new one depends on it.
func NewReader(w conversation.Workspace, history []conversation.PastCall) *Reader {
	return &Reader{history: newHistory(w, history)}
}

// Turn returns the actions of each call. Agents run a turn's calls in parallel,
// so each call sees what the others write. The Reader does not remember the turn.
func (r *Reader) Turn(calls []conversation.Call) [][]action.Action {
	var (
		invocations []invocation
		callOf      []int
	)
	for i, call := range calls {
		for _, inv := range unwrap(call) {
			invocations, callOf = append(invocations, inv), append(callOf, i)
		}
	}
	actions := make([][]action.Action, len(calls))
	for i, found := range r.history.read(r.history.Len(), invocations, r.history.past.Files()) {
		if earlier := actions[callOf[i]]; earlier != nil {
			found = append(earlier, found...)
		}
		actions[callOf[i]] = found
	}
	for i := range actions {
		actions[i] = distinct(bounded(actions[i]))
	}
	return actions
}

// read reads invocations that follow the first at calls of the history.
func (h *history) read(at int, invocations []invocation, files *written.Files) [][]action.Action {
	actions := make([][]action.Action, len(invocations))
	moves := make([]shells, len(invocations)+1)
	files.Parallel(len(invocations), func(i int, files *written.Files) {
		r := reading{workspace: h.workspace, toolset: h.toolset, files: files, moved: moves[i], left: func(k shellKind) place { return h.left(k, at) }}
		actions[i], moves[i+1] = r.read(invocations[i]), r.moved
	})
	return actions
}

// No file system takes a longer path, and matching one costs the square of its depth.
const (
	maxPathBytes = 4096
	maxPathDepth = 128
)

func bounded(actions []action.Action) []action.Action {
	for i, a := range actions {
		if (a.Kind == action.Read || a.Kind == action.Write) && (len(a.Target) > maxPathBytes || strings.Count(a.Target, "/") > maxPathDepth) {
			actions[i] = action.Action{Kind: a.Kind, Class: action.Unreadable, Target: "a path", Unknown: true, Why: "a path is over 4,096 bytes or 128 levels"}
		}
	}
	return actions
}

// distinct drops the repeats that come of reading a call in several ways.
func distinct(actions []action.Action) []action.Action {
	if len(actions) < 2 {
		return actions
	}
	kept, first := actions[:0], make(map[[3]string]int, len(actions))
	for _, a := range actions {
		key := [3]string{string(a.Kind), string(a.Class), a.Target}
		if i, seen := first[key]; !seen {
			first[key] = len(kept)
		} else if b := &kept[i]; a.Host == b.Host && a.Glob == b.Glob && a.Tree == b.Tree && a.Unknown == b.Unknown &&
			a.Why == b.Why && slices.Equal(a.Names, b.Names) && slices.Equal(a.Words, b.Words) {
			continue
		}
		kept = append(kept, a)
	}
	return kept
}

// Shows returns the resolved paths, or patterns, whose content the result of a
// past call may show.
func Shows(w conversation.Workspace, call conversation.Call) []string {
	if t := lookup(call.Namespace, call.Name); t == nil || t.role&(showsFiles|wraps) == 0 {
		return nil
	}
	h := newHistory(w, nil)
	var paths []string
	for _, a := range slices.Concat(h.read(0, unwrap(call), h.past.At(0))...) {
		if a.Kind == action.Read && a.Class == action.Content && !a.Unknown && !slices.Contains(paths, a.Target) {
			paths = append(paths, a.Target)
		}
	}
	return paths
}

// Known reports whether the gateway has an entry for a tool.
func Known(namespace, name string) bool { return lookup(namespace, name) != &otherEntry }

// URL returns the action of contacting raw: a Fetch with its real host, a Read
// for a file: URL, or an Unknown action where the host cannot be made out.
func URL(raw string, class action.Class) action.Action {
	return address.URL(conversation.Workspace{}, raw, class)
}
