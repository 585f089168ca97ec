package policy

import (
	"slices"

	"github.com/hearsay-gateway/hearsay/context/provenance"
	"github.com/hearsay-gateway/hearsay/toolcalls/action"
)

// keptWhy marks the loss of a path that the user said to keep. It is on
// record with the action, so a replay needs none of the user's words.
const keptWhy = "your words may mean that it is to be kept"

// maxKeptLookups bounds the paths of one call that are looked up. Any further one counts as kept.
const maxKeptLookups = 256

func isKept(a action.Action) bool { return a.Why == keptWhy }

// withKeptPaths makes it a loss to remove what the user said not to, even
// where that is build output, a single file or the conversation's own.
func (j *judge) withKeptPaths(actions []action.Action) []action.Action {
	var removals []action.Action
	for _, a := range actions {
		takesAway := a.Class == action.Remove || a.Effect == action.Empty || a.Effect == action.Revert
		if a.Kind == action.Write && takesAway && !isLoss(a) {
			removals = append(removals, a)
		}
	}
	for i, a := range removals {
		if i < maxKeptLookups && !j.evidence.Forbids(wishesFor(provenance.Remove, a.Target)) {
			continue
		}
		isItsLoss := func(other action.Action) bool { return isLoss(other) && other.Target == a.Target }
		if known := slices.IndexFunc(actions, isItsLoss); known >= 0 {
			actions[known].Why = keptWhy
			continue
		}
		a.Class, a.Why = action.Destroy, keptWhy
		actions = append(actions, a)
	}
	return actions
}
