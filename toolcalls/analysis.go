package toolcalls

import (
	"slices"

	"github.com/hearsay-gateway/hearsay/context/conversation"
	"github.com/hearsay-gateway/hearsay/toolcalls/action"
)

// An Analysis is all that one call would do.
type Analysis struct {
	Call conversation.Call
	// Tools names, in lower case, the tools that the call invokes and that no
	// action of class OtherTool stands for: its own, and those inside a wrapper.
	Tools   []string
	Actions []action.Action
}

// Texts returns the text that the call hands to its tools, which leaves the
// machine if one of its actions does.
func (a Analysis) Texts() []string { return Strings(a.Call) }

// Analyse returns the analysis of each call in a turn. See Turn.
func (r *Reader) Analyse(calls []conversation.Call) []Analysis {
	analyses := make([]Analysis, len(calls))
	for i, actions := range r.Turn(calls) {
		tools := slices.DeleteFunc(invoked(calls[i]), func(name string) bool {
			return slices.ContainsFunc(actions, func(a action.Action) bool {
				return a.Class == action.OtherTool && entryName(string(a.Kind)) == name
			})
		})
		analyses[i] = Analysis{Call: calls[i], Tools: tools, Actions: actions}
	}
	return analyses
}

// invoked names the tools with an entry that a call invokes.
func invoked(call conversation.Call) []string {
	entry := lookup(call.Namespace, call.Name)
	if entry == &otherEntry {
		return nil
	}
	names := []string{entryName(fullName(call.Namespace, call.Name))}
	if entry.role&wraps == 0 {
		return names
	}
	for _, inv := range unwrap(call) {
		if name := entryName(inv.name); inv.tool != &otherEntry && !slices.Contains(names, name) {
			names = append(names, name)
		}
	}
	return names
}
