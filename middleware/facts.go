package middleware

import (
	"slices"

	"github.com/hearsay-gateway/hearsay/context/conversation"
	"github.com/hearsay-gateway/hearsay/internal/store"
	"github.com/hearsay-gateway/hearsay/policy"
	"github.com/hearsay-gateway/hearsay/toolcalls"
)

// A storedFact is a fact with the root of the workspace in which it was learned.
type storedFact struct {
	toolcalls.Fact
	Root string `json:"root,omitzero"`
}

// pastMemory gathers what earlier requests left of the conversation's calls.
// It is read once for each request.
func (x *exchange) pastMemory() toolcalls.Memory {
	if x.knownMemory == nil {
		memory := x.recallFacts()
		x.knownMemory = &memory
	}
	return *x.knownMemory
}

func (x *exchange) recallFacts() toolcalls.Memory {
	own := x.lineage()
	if x.reading.ID == "" && x.hasSubagent() {
		// Without ids, any conversation that ran beside this one may be its subagent.
		own = x.continuing(own.name)
	}
	memory := toolcalls.Memory{Cache: x.histories, IsPartial: own.isPartial, Abandoned: x.request.Context().Done()}
	for _, name := range own.earlier {
		values, isWhole := x.recallSet(x.factsOf(name))
		memory.IsPartial = memory.IsPartial || !isWhole
		seal := x.seal("facts", name)
		for _, value := range values {
			var fact storedFact
			if !unseal(seal, value, &fact) {
				memory.IsPartial = true
				continue
			}
			memory.Facts = append(memory.Facts, toolcalls.Respell(fact.Fact, fact.Root, x.reading.Workspace))
		}
	}
	return memory
}

func (x *exchange) hasSubagent() bool {
	return slices.ContainsFunc(x.conversation.Calls, func(call conversation.PastCall) bool {
		return toolcalls.StartsAgent(call.Namespace, call.Name)
	})
}

func (x *exchange) factsOf(name string) string { return x.memoryID("facts", name) }

// rememberFacts stores what a decision learned of the calls. A subagent works
// on the same files as its parent, so the parent gets its facts too.
func (x *exchange) rememberFacts(w *writes, decision policy.Decision, isReleased bool) {
	facts := decision.HistoryFacts
	if isReleased {
		facts = slices.Concat(facts, decision.TurnFacts)
	}
	if len(facts) == 0 {
		return
	}
	for _, name := range withoutEmpty(x.lineage().name, x.reading.Parent) {
		// A task's command is judged again, so it is sealed and not scrubbed.
		set, seal := x.factsOf(name), x.seal("facts", name)
		for _, fact := range facts {
			value := encode(storedFact{Fact: fact, Root: x.reading.Workspace.Root})
			id := store.MemberID(set, x.memoryID("member", string(seal[:]), string(value)))
			x.rememberSealed(w, id, seal, func() []byte { return value })
		}
	}
}
