package policy

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/hearsay-gateway/hearsay/context/conversation"
	"github.com/hearsay-gateway/hearsay/toolcalls/action"
)

// A Need is something that a refused call needs a person to approve.
type Need struct {
	// Grant is as in a Ruling.
	Grant string `json:"grant"`
	// Call is a digest of the exact call.
	Call string `json:"call"`
	// Exact says that Grant does not show what would run, so that an approval
	// covers this very call only.
	Exact bool `json:"exact,omitzero"`
	// Rule is the policy key that asked.
	Rule string `json:"rule"`
	// YAML is the line of policy that would grant it, if one would.
	YAML string `json:"yaml,omitempty"`
}

// An Approval is a need that a person has allowed.
type Approval struct {
	Need
	// ID names it in the rulings that it settles, as their Written.
	ID string
}

// ApprovalRule is the Rule of a ruling that an approval allowed.
const ApprovalRule = "approval"

// Asks reports whether a person may lift an "ask".
func (p *Policy) Asks() bool { return p.rules.Approvals.Value != "nobody" }

// HearsUser reports whether the user's turns have authority.
func (p *Policy) HearsUser() bool { return p.rules.User.Value != "none" }

// Reserves reports whether any of the needs is for an approver to answer, and
// not for the key's owner.
func (p *Policy) Reserves(needs []Need) bool {
	return p.rules.Approvals.Value == "approvers" || slices.ContainsFunc(needs, func(need Need) bool {
		_, isReserved := find(p.rules.Reserved, func(glob string) bool {
			glob = strings.ToLower(glob)
			return matchWord(glob, need.Rule) || strings.HasPrefix(need.Rule, glob+".")
		})
		return isReserved
	})
}

// Needs lists what would have to be approved for an Ask to become an Allow.
func (d Decision) Needs() []Need {
	var needs []Need
	for _, call := range d.Calls {
		for _, r := range call.Rulings {
			if r.Verdict == Ask && !slices.Contains(needs, r.need) {
				needs = append(needs, r.need)
			}
		}
	}
	return needs
}

// isOpaque reports whether an action's target leaves open what it would do.
func isOpaque(a action.Action) bool {
	if a.Class == action.Argument {
		return true
	}
	return a.Unknown || a.Class == action.Hidden || a.Class == action.Unseen || a.Class == action.Code && !strings.Contains(a.Target, "/")
}

// digestOf names a call by what it would do. A model that makes a call again
// words its description anew, so the arguments count only where the actions do
// not show all.
func digestOf(call conversation.Call, actions []action.Action) string {
	sum := sha256.New()
	for _, a := range actions {
		fmt.Fprintf(sum, "%q %q %q %q %q\n", a.Kind, a.Class, a.Target, a.Words, a.Why)
	}
	if slices.ContainsFunc(actions, func(a action.Action) bool {
		return isOpaque(a) || writesContent(a) || a.Class == action.OtherTool || a.Class == action.Send || a.Class == action.Code
	}) {
		fmt.Fprintf(sum, "%q %q %q", call.Namespace, call.Name, call.Arguments)
	} else if slices.ContainsFunc(actions, func(a action.Action) bool {
		return a.Kind == action.Exec || a.Kind == action.Install || a.Searches
	}) {
		// No action shows a command's input, its variables or the loop around it.
		fmt.Fprintf(sum, "%q", withoutAsides(call.Arguments))
	}
	return hex.EncodeToString(sum.Sum(nil)[:16])
}

// asides are the arguments of a shell tool that do not bear on what runs.
var asides = strings.Fields("description justification explanation task_progress timeout timeout_ms yield_time_ms max_output_tokens")

func withoutAsides(arguments string) string {
	var members map[string]jsontext.Value
	if json.Unmarshal([]byte(arguments), &members) != nil {
		return arguments
	}
	for _, name := range asides {
		delete(members, name)
	}
	return string(encode(members))
}

// approvalFor finds an approval that covers a need.
func (j *judge) approvalFor(need Need, a action.Action, s standing) (Approval, bool) {
	i := slices.IndexFunc(j.approvals, func(approval Approval) bool {
		if (approval.Exact || need.Exact) && approval.Call != need.Call || j.outranks(need, approval.Need) {
			return false
		}
		if approval.Grant == need.Grant || approval.Exact && approval.Rule == need.Rule {
			return true
		}
		// A folder covers the ordinary paths in it, and a host that may be sent to may be read.
		folder, isSameKind := strings.CutPrefix(approval.Grant, string(a.Kind)+" ")
		return s.isOrdinaryPath && isSameKind && approval.Rule == need.Rule && conversation.Within(folder, targetOf(a)) ||
			a.Kind == action.Fetch && approval.Grant == need.Grant+" (send)"
	})
	if i < 0 || !j.Asks() {
		return Approval{}, false
	}
	return j.approvals[i], true
}

// outranks reports whether the policy singles out a need from an approved one
// with the same grant, as a push to one branch from pushes to the others.
func (p *Policy) outranks(need, approved Need) bool {
	return need.Rule != approved.Rule && (strings.HasSuffix(need.Rule, ".ask") || p.Reserves([]Need{need}) && !p.Reserves([]Need{approved}))
}
