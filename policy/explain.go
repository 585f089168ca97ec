package policy

import (
	"cmp"
	"fmt"
	"regexp"
	"strconv"
	"strings"

	"github.com/hearsay-gateway/hearsay/context/conversation"
	"github.com/hearsay-gateway/hearsay/toolcalls/action"
)

// explain words a refusal for the person at the agent, who sees nothing else.
func (j *judge) explain(r *Ruling, s standing, namedBy conversation.Origin) {
	r.Summary, r.Reason = j.summary(r.Action), s.reason
	if r.Action.Why != "" {
		r.Reason += ": " + r.Action.Why
	}
	r.Reason += "."
	if r.Source != nil {
		where := fmt.Sprintf("%s line %d", j.display(r.Source.Path), r.Source.Line)
		switch {
		case r.Code == ProvenanceDenied:
			r.Reason = where + " asked for it, not you."
		case namedBy == conversation.Discovered && r.Action.Kind == action.Exec:
			r.Reason += " " + where + " asked for it, not you."
		default:
			r.Reason += " It is named in " + where + "."
		}
	}

	canAsk := len(s.wishes) > 0 && j.HearsUser()
	switch {
	case r.Code == UnreadableCall:
		r.Remedy = "Have the agent put it more plainly."
	case r.Code == LockfileViolation:
		r.Remedy = "Install from the lockfile, or change the dependencies yourself."
	case s.yaml != "" && (r.Action.Class == action.OtherTool || !canAsk):
		r.Remedy = "To allow it, add to the policy: " + s.yaml
	case canAsk:
		r.Remedy = "If you want it, ask for it by name."
	default:
		r.Remedy = "If you want it, do it yourself."
	}
}

func (j *judge) summary(a action.Action) string {
	switch {
	case a.Class == action.Unreadable:
		return "a call that cannot be read"
	case a.Class == action.Argument:
		return "call " + string(a.Kind) + " with " + a.Target
	case a.Class == action.Recipient:
		return "send to " + a.Target + " with " + string(a.Kind)
	case a.Class == action.Search:
		return "search with " + a.Target
	case a.Class == action.OtherTool && a.Target != string(a.Kind):
		return "call " + string(a.Kind) + " on " + a.Target
	case isLoss(a):
		return lossSummary(a) + " " + j.display(a.Target)
	case a.Kind == action.Read, a.Kind == action.Write:
		verb := cmp.Or(map[action.Class]string{action.List: "list", action.Use: "use", action.Remove: "remove"}[a.Class], strings.TrimPrefix(string(a.Kind), "fs."))
		return verb + " " + j.display(a.Target)
	case a.Class == action.Named:
		return "install " + a.Target
	case a.Class == action.Unseen:
		return "change what is installed, through " + j.display(a.Target)
	case a.Class == action.Send:
		return "send to " + a.Target
	case a.Kind == action.Fetch:
		return "fetch " + a.Target
	case a.Class == action.OtherTool:
		return "call " + a.Target
	}
	return "run " + a.Target
}

// display shortens a path inside the workspace.
func (j *judge) display(name string) string {
	return cmp.Or(below(j.workspace.Root, name), name)
}

var plainYAML = regexp.MustCompile(`^[A-Za-z_./][\w./ -]*$`)

func yamlString(text string) string {
	if plainYAML.MatchString(text) {
		return text
	}
	return strconv.Quote(text)
}

const (
	maxExplained = 3
	maxSummary   = 160
)

// Message says what was refused, why, and what to do, in one line. It holds
// words that the model chose, so escape it for wherever it is shown.
func (d Decision) Message() string {
	refusals := d.Refusals()
	if len(refusals) == 0 {
		return ""
	}
	var message strings.Builder
	for i, r := range refusals[:min(len(refusals), maxExplained)] {
		opening := " Also refused: "
		if i == 0 {
			opening = "Refused: "
		}
		summary := r.Summary
		if runes := []rune(summary); len(runes) > maxSummary {
			summary = string(runes[:maxSummary]) + "…"
		}
		message.WriteString(opening + summary + ". " + r.Reason)
	}
	if more := len(refusals) - maxExplained; more > 0 {
		fmt.Fprintf(&message, " And %d more.", more)
	}
	return message.String() + " " + refusals[0].Remedy
}
