package toolcalls

import (
	"slices"

	"github.com/hearsay-gateway/hearsay/toolcalls/action"
	"github.com/hearsay-gateway/hearsay/toolcalls/internal/address"
)

// settleBrowsing leaves an invocation's fetches marked as browsing only if it
// does nothing but read and print. Anything else in it could save or run a reply.
func settleBrowsing(actions []action.Action) {
	isKept := slices.ContainsFunc(actions, mayKeepReply)
	for i, a := range actions {
		if a.Browses {
			actions[i].Browses = !isKept && a.Class == action.Get && !a.Unknown && address.IsPlain(a.Target)
		}
	}
}

func mayKeepReply(a action.Action) bool {
	switch a.Kind {
	case action.Read:
		return false
	case action.Fetch:
		return !a.Browses || a.Class != action.Get
	case action.Exec:
		return a.Class != action.Inspect && a.Class != action.Client && a.Class != action.Remote
	default:
		return a.Class != action.Search && !a.ReadOnly
	}
}

// browsing marks a fetch by a tool that returns the reply to the model.
func browsing(a action.Action) action.Action {
	a.Browses = a.Kind == action.Fetch
	return a
}
