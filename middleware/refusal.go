package middleware

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/hearsay-gateway/hearsay/context/conversation"
	"github.com/hearsay-gateway/hearsay/internal/display"
	"github.com/hearsay-gateway/hearsay/internal/store"
	"github.com/hearsay-gateway/hearsay/policy"
	"github.com/hearsay-gateway/hearsay/providers"
	"github.com/hearsay-gateway/hearsay/toolcalls/action"
)

const refusalType = "policy_violation"

// A report is a decision with its secrets taken out, ready to be told and recorded.
type report struct {
	id, policy string
	decision   policy.Decision
	// question is the id of the question that it asked, or that allowed it.
	question string
	// howToApprove is told to the user and never to the model.
	howToApprove string
}

type wireDecision struct {
	ID       string         `json:"id"`
	Verdict  policy.Verdict `json:"verdict"`
	Policy   string         `json:"policy"`
	Refusals []wireRefusal  `json:"refusals"`
}

type wireRefusal struct {
	Code   policy.Code    `json:"code"`
	Tool   string         `json:"tool"`
	Action action.Kind    `json:"action"`
	Target string         `json:"target"`
	Rule   string         `json:"rule"`
	Source *policy.Source `json:"source,omitempty"`
	Grant  string         `json:"grant,omitempty"`
}

func (x *exchange) report(decision policy.Decision) *report {
	return &report{id: x.nextID, policy: x.policy.String(), decision: x.redacted(decision)}
}

func (r *report) idOrNone() string {
	if r == nil {
		return ""
	}
	return r.id
}

// refuseRequest refuses a request for what it holds, before it goes upstream.
func (x *exchange) refuseRequest(subject string, ruling policy.Ruling) *providers.Problem {
	x.nextID = store.NewID()
	x.client.nameDecision(x.nextID)
	ruling.Action = action.Action{Kind: action.Kind(subject), Class: action.OtherTool, Target: subject}
	r := x.report(policy.Decision{Calls: []policy.JudgedCall{{Call: conversation.Call{Name: subject}, Rulings: []policy.Ruling{ruling}}}})
	var first writes
	x.record(&first, r, store.Refused)
	x.commit(&first)
	problem := r.problem()
	return &problem
}

const maxRefusalsListed = 64

func (r *report) wire(d policy.Decision) wireDecision {
	wire := wireDecision{ID: r.id, Verdict: d.Verdict, Policy: r.policy}
	refusals := d.Refusals()
	for _, one := range refusals[:min(len(refusals), maxRefusalsListed)] {
		wire.Refusals = append(wire.Refusals, wireRefusal{
			Code: one.Code, Tool: one.Tool, Action: one.Action.Kind, Target: one.Action.Target, Rule: one.Rule, Source: one.Source, Grant: one.Grant,
		})
	}
	return wire
}

func (r *report) problem() providers.Problem {
	wire := r.wire(r.decision)
	return providers.Problem{
		Type: refusalType, Code: string(wire.Refusals[0].Code), Message: r.message(), Decision: encode(wire),
	}
}

func (r *report) message() string {
	return strings.TrimSpace(inert(r.decision.Message()) + " " + r.howToApprove)
}

func (r *report) notice() string { return "[Hearsay] " + r.message() }

// summary is what was refused in a few words, or else the first call.
func (r *report) summary() string {
	var summaries []string
	for _, one := range r.decision.Refusals() {
		if !slices.Contains(summaries, one.Summary) {
			summaries = append(summaries, one.Summary)
		}
	}
	if len(summaries) == 0 && len(r.decision.Calls) > 0 {
		summaries = []string{gist(r.decision.Calls[0])}
	}
	return display.Cut(strings.Join(summaries, "; "), maxName)
}

// gist is a call's commands, or else its tool and what it acts on.
func gist(call policy.JudgedCall) string {
	var commands, targets []string
	for _, r := range call.Rulings {
		if r.Action.Kind == action.Exec {
			commands = append(commands, cmp.Or(strings.Join(r.Action.Words, " "), r.Action.Target))
		} else if r.Action.Class != action.OtherTool {
			targets = append(targets, r.Action.Target)
		}
	}
	return cmp.Or(strings.Join(commands, "; "), strings.TrimSpace(call.Call.Name+" "+strings.Join(slices.Compact(targets), " ")))
}

// deny makes each "ask" the denial that a person gave.
func (r *report) deny(answer store.Question) {
	r.question, r.howToApprove, r.decision.Verdict = answer.ID, "", policy.Deny
	for i := range r.decision.Calls {
		call := &r.decision.Calls[i]
		call.Rulings = slices.Clone(call.Rulings)
		for j := range call.Rulings {
			if ruling := &call.Rulings[j]; ruling.Verdict == policy.Ask {
				call.Verdict, ruling.Verdict, ruling.Code = policy.Deny, policy.Deny, policy.ApprovalDenied
				ruling.Reason, ruling.Remedy = answer.AnsweredBy+" denied it.", ""
				if answer.Reason != "" {
					ruling.Reason = answer.AnsweredBy + ` denied it: "` + answer.Reason + `".`
				}
			}
		}
	}
}

// note is the "hearsay" member of a reply that follows this refusal.
func (r *report) note() jsontext.Value {
	return encode(struct {
		Decision wireDecision `json:"decision"`
	}{r.wire(r.decision)})
}

// results tells the model what became of each of its calls.
func (r *report) results() []string {
	type wireError struct {
		Type     string        `json:"type"`
		Code     policy.Code   `json:"code"`
		Message  string        `json:"message"`
		Advice   string        `json:"advice"`
		Decision *wireDecision `json:"decision,omitempty"`
	}
	results := make([]string, len(r.decision.Calls))
	for i, call := range r.decision.Calls {
		e := wireError{
			Type: refusalType, Code: "not_run", Message: "Not run, because another call of this turn was refused.",
			Advice: "This call is allowed. Make it again if you still need it.",
		}
		if own := (policy.Decision{Verdict: call.Verdict, Calls: []policy.JudgedCall{call}}); call.Verdict != policy.Allow {
			wire := r.wire(own)
			e.Code, e.Message, e.Decision = wire.Refusals[0].Code, own.Message(), &wire
			e.Advice = "The user's gateway stopped this call, and showed the user this message. Do not repeat it or reach the same end " +
				"another way. Go on with the task without it; if the task needs it, say so and stop."
			if e.Code == policy.UnreadableCall {
				e.Advice = "The user's gateway could not tell what this call would do. Make it again with plain, literal arguments."
			}
		}
		results[i] = string(encode(struct {
			Error wireError `json:"error"`
		}{e}))
	}
	return results
}

// Agents retry an error whose message holds one of these, and some run a call
// that is written as a tag.
var triggers = regexp.MustCompile(`(?i)429|5[02][0-9]|<[a-z/]|timed? ?out|terminated|rate.?limit|overloaded|aborted|connection|unavailable|server.?error`)

// inert makes a message that holds the model's words safe to show. A word
// joiner, which has no width, breaks each trigger.
func inert(message string) string {
	return triggers.ReplaceAllStringFunc(display.Visible(message), func(trigger string) string {
		return trigger[:1] + "\u2060" + trigger[1:]
	})
}
