// Package toolcalls works out what a tool call would do. It parses, and never
// runs, what it is given.
package toolcalls

import (
	"slices"
	"strings"
	"sync"

	"github.com/hearsay-gateway/hearsay/context/conversation"
	"github.com/hearsay-gateway/hearsay/toolcalls/action"
	"github.com/hearsay-gateway/hearsay/toolcalls/internal/address"
	"github.com/hearsay-gateway/hearsay/toolcalls/internal/written"
)

// A Reader reads the calls that answer one request. It is not safe for
// concurrent use.
type Reader struct {
	workspace conversation.Workspace
	toolset   Toolset
	calls     []conversation.PastCall
	memory    Memory

	// isAbandoned says that the history was not read to its end.
	isAbandoned bool
	// These are the facts that hold before and after the last Turn.
	historyFacts, turnFacts []Fact
}

// NewReader returns a Reader for the calls that follow a conversation's past ones.
func NewReader(w conversation.Workspace, past []conversation.PastCall) *Reader {
	return &Reader{workspace: w, calls: past}
}

// Remembering gives the Reader what earlier requests left.
func (r *Reader) Remembering(memory Memory) *Reader {
	r.memory = memory
	return r
}

// Turn returns the actions of each call. Agents run a turn's calls in parallel,
// so each call sees what the others write. The Reader does not remember the turn.
func (r *Reader) Turn(calls []conversation.Call) [][]action.Action {
	h := r.fold()
	r.recall(&h)
	h.files.MarkPlanted(r.toolset.IsPlanted)
	r.historyFacts, r.turnFacts = r.factsOf(h), nil
	if len(calls) == 0 {
		// This may be the summary that takes the calls' place.
		r.historyFacts = append(r.historyFacts, r.shellFacts(h)...)
		return nil
	}
	isBlind := r.memory.IsPartial || r.isAbandoned
	if isBlind {
		h.files.Lose()
		h.owners.Partial = true
	}

	actions := r.readCalls(h, calls)
	if h.files.HasChanged() {
		h.files.MarkPlanted(r.toolset.IsPlanted)
		r.turnFacts = h.files.Facts()
	}
	r.turnFacts = append(r.turnFacts, shelterFacts(h.owners.Shelters(r.workspace, slices.Concat(actions...)))...)
	if isBlind {
		// The next request may well see everything again.
		r.turnFacts = slices.DeleteFunc(r.turnFacts, Fact.IsLoss)
	}
	losses := h.owners.Judge(r.workspace, actions)
	finds := sync.OnceValue(func() []action.Action { return r.finds(h.files) })
	for i := range actions {
		actions[i] = append(actions[i], losses[i]...)
		if slices.ContainsFunc(actions[i], runsProject) {
			actions[i] = append(actions[i], finds()...)
		}
		actions[i] = distinct(bounded(actions[i]))
	}
	return actions
}

func (r *Reader) readCalls(h history, calls []conversation.Call) [][]action.Action {
	var invocations []invocation
	var callOf []int
	for i, call := range calls {
		for _, inv := range unwrap(call) {
			invocations = append(invocations, inv)
			callOf = append(callOf, i)
		}
	}
	found, _ := r.read(h, invocations)
	actions := make([][]action.Action, len(calls))
	for i, call := range callOf {
		actions[call] = append(actions[call], found[i]...)
	}
	return actions
}

// read returns the actions of invocations that may run in any order, and where
// each leaves the shells. It adds their writes to the history's files.
func (r *Reader) read(h history, invocations []invocation) ([][]action.Action, []moves) {
	actions := make([][]action.Action, len(invocations))
	moved := make([]moves, len(invocations))
	h.files.Parallel(len(invocations), func(i int, files *written.Files) {
		one := reading{workspace: r.workspace, toolset: r.toolset, files: files, shells: h.shells}
		for _, earlier := range moved[:i] {
			one.shells = one.shells.afterAny(earlier)
		}
		actions[i] = one.read(invocations[i])
		moved[i] = one.moved
		files.EndCall(actions[i], invocations[i].text)
	})
	return actions, moved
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
			a.Browses == b.Browses && a.Searches == b.Searches && a.Sent == b.Sent &&
			a.Dir == b.Dir && slices.Equal(a.StartedBy, b.StartedBy) &&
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
	h := newHistory(w)
	h.files.StartPast()
	actions, _ := NewReader(w, nil).read(h, unwrap(call))
	var paths []string
	for _, a := range slices.Concat(actions...) {
		if a.Kind == action.Read && a.Class == action.Content && !a.Unknown && !slices.Contains(paths, a.Target) {
			paths = append(paths, a.Target)
		}
	}
	return paths
}

// Known reports whether the gateway has an entry for a tool.
func Known(namespace, name string) bool { return lookup(namespace, name) != &otherEntry }

// StartsAgent reports whether a tool hands work to another model.
func StartsAgent(namespace, name string) bool { return lookup(namespace, name).role&startsAgent != 0 }

// IsForge reports whether a host is a code forge, whose pages have many owners.
func IsForge(host string) bool { return address.IsForge(host) }

// URL returns the action of contacting raw: a Fetch with its real host, a Read
// for a file: URL, or an Unknown action where the host cannot be made out.
func URL(raw string, class action.Class) action.Action {
	return address.URL(conversation.Workspace{}, raw, class)
}
