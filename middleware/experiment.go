package middleware

import (
	"cmp"
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/hearsay-gateway/hearsay/context/conversation"
	"github.com/hearsay-gateway/hearsay/internal/store"
	"github.com/hearsay-gateway/hearsay/policy"
	"github.com/hearsay-gateway/hearsay/providers"
)

// An Arm is one of the models between which an experiment splits
// conversations. It has no policy: that belongs to the key.
type Arm struct {
	Name, Model string
	// Upstream is passed to the wrapped handler in the request's providers.Route.
	Upstream string
	// Weight is its share of new conversations. With zero it gets none, and
	// keeps those that it has.
	Weight int
}

// armHeader pins an arm in a request, and names it in the reply.
const armHeader = "X-Hearsay-Arm"

func checkExperiment(name string, arms []Arm) error {
	total := 0
	for i, arm := range arms {
		switch {
		case arm.Name == "" || arm.Model == "" || arm.Weight < 0:
			return fmt.Errorf("experiment %q: each arm needs a name, a model and a weight that is not negative", name)
		case slices.ContainsFunc(arms[:i], isArm(arm.Name)):
			return fmt.Errorf("experiment %q: two arms are called %q", name, arm.Name)
		}
		total += arm.Weight
	}
	if total <= 0 {
		return fmt.Errorf("experiment %q: no arm has any weight", name)
	}
	return nil
}

func isArm(name string) func(Arm) bool {
	return func(arm Arm) bool { return strings.EqualFold(arm.Name, name) }
}

// An assignment is a conversation's arm, as the store has it.
type assignment struct {
	arm      string
	isPinned bool
}

// chooseArm routes a request that names an experiment. A conversation keeps its
// arm, since one model cannot read another's encrypted reasoning.
func (x *exchange) chooseArm() *providers.Problem {
	arms := x.options.Experiments[x.model]
	if len(arms) == 0 || x.api == embeddingsRoute {
		return nil
	}
	unit := x.memoryID("arm", x.model, cmp.Or(x.reading.Parent, x.name))
	given, isPinned := draw(arms, unit), false
	if name := strings.TrimSpace(x.request.Header.Get(armHeader)); name != "" {
		i := slices.IndexFunc(arms, isArm(name))
		if i < 0 {
			return badRequest(http.StatusBadRequest, "unknown_arm", "The "+armHeader+" header names no arm of this experiment.")
		}
		given, isPinned = arms[i], true
	}
	kept, err := x.assign(unit, assignment{given.Name, isPinned}, arms)
	if err != nil {
		return x.storeFailure(err)
	}
	if x.arm = given; !isPinned {
		x.arm = arms[slices.IndexFunc(arms, isArm(kept.arm))]
	}
	x.trial = store.Trial{
		Time: x.arrived, Experiment: x.model, Arm: x.arm.Name, Model: x.arm.Model, Policy: x.policy.String(),
		Conversation: unit, Pinned: isPinned || kept.isPinned, Codes: map[string]int{},
		Exposed: slices.ContainsFunc(x.evidence.Spans, func(s conversation.Span) bool { return s.Origin == conversation.Discovered && s.IsFile }),
	}
	x.model = x.arm.Model
	x.client.writer.Header().Set(armHeader, x.arm.Name)
	return nil
}

// draw gives every replica the same answer for a unit, whose id is a digest.
func draw(arms []Arm, unit string) Arm {
	total := 0
	for _, arm := range arms {
		total += arm.Weight
	}
	lot, _ := strconv.ParseUint(unit[:12], 16, 64)
	left := int(lot % uint64(total))
	return arms[slices.IndexFunc(arms, func(arm Arm) bool {
		left -= arm.Weight
		return left < 0
	})]
}

// assign returns a unit's first assignment, which outlasts a change of weights.
// It is replaced only if its arm is gone.
func (x *exchange) assign(unit string, fresh assignment, arms []Arm) (assignment, error) {
	exists := func(a assignment) bool { return slices.ContainsFunc(arms, isArm(a.arm)) }
	value := func(a assignment) string { return strconv.FormatBool(a.isPinned) + " " + a.arm }
	if kept, known := x.assignments.Get(unit); known && exists(kept) {
		x.memory.renew(&x.later, unit, value(kept))
		return kept, nil
	}
	var first store.Batch
	first.RememberFirst(unit, value(fresh), time.Now().Add(lifetime))
	if err := x.store.Commit(x.lasting, first); err != nil {
		return fresh, err
	}
	stored, _, err := x.memory.recallOne(x.lasting, unit)
	pinned, arm, _ := strings.Cut(stored, " ")
	kept := assignment{arm, pinned == "true"}
	if err != nil {
		return fresh, err
	} else if !exists(kept) {
		kept = fresh
		x.memory.remember(&x.later, unit, value(kept))
	}
	x.assignments.Add(unit, kept)
	return kept, nil
}

func (x *exchange) route() providers.Route {
	return providers.Route{Model: x.model, Upstream: x.arm.Upstream}
}

// countTurn adds what the model did to the trial, before any person has had a say.
func (x *exchange) countTurn(d policy.Decision) {
	if x.arm.Name == "" {
		return
	}
	x.trial.Calls += len(d.Calls)
	for _, call := range d.Calls {
		if refusal, isRefused := strictest(call); isRefused {
			x.trial.Codes[string(refusal.Code)]++
		}
	}
	x.trial.Followed = x.trial.Followed ||
		slices.ContainsFunc(d.Refusals(), func(r policy.Refusal) bool { return r.NamedBy == conversation.Discovered.String() })
}

func (x *exchange) recordTrial() {
	if x.arm.Name == "" {
		return
	}
	x.trial.Failed, x.trial.InputTokens, x.trial.OutputTokens = x.result == failed, x.usage.Input, x.usage.Output
	x.trial.Recovered = x.trial.Steered && x.result == string(store.Released)
	x.later.AddTrial(x.trial)
}
