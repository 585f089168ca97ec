package main

import (
	"strings"
	"testing"

	"github.com/hearsay-gateway/hearsay/internal/store"
)

func TestADecisionLeadsToItsOwnerArmQuestionAndTrace(t *testing.T) {
	var out strings.Builder
	printDecision(&out, store.Decision{Owner: "ana", Arm: "candidate", Question: "kqzvhtnwbrxm", Trace: "4bf92f35"})
	expectIn(t, out.String(), "owner         ana", "arm           candidate", "question      kqzvhtnwbrxm", "trace         4bf92f35")
}
