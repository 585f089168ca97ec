package middleware

import (
	"slices"

	"github.com/go-json-experiment/json"

	"github.com/hearsay-gateway/hearsay/context/conversation"
	"github.com/hearsay-gateway/hearsay/policy"
	"github.com/hearsay-gateway/hearsay/toolcalls"
)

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
		for _, value := range values {
			var fact toolcalls.Fact
			if err := json.Unmarshal([]byte(value), &fact); err != nil {
				memory.IsPartial = true
				continue
			}
			memory.Facts = append(memory.Facts, fact)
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
	for _, fact := range facts {
		fact.Text = x.found.Redact(fact.Text)
		value := string(encode(fact))
		for _, name := range withoutEmpty(x.lineage().name, x.reading.Parent) {
			x.rememberIn(w, x.factsOf(name), value)
		}
	}
}
