package provenance

import (
	"slices"
	"strings"
)

// A verb asks only where it gives an order. "Ask before you push" and "I tried
// npm install zod" hold the same words as a request, and are none.

// isOpenQuestion tells "Should we install it?" from "Can you install it?".
func isOpenQuestion(sentence []word) bool {
	if sentence[len(sentence)-1].ends != '?' {
		return false
	}
	for i, w := range sentence[:len(sentence)-1] {
		if next := sentence[i+1].lower; w.lower == "please" || politeOpenings[w.lower] && (next == "you" || next == "u" || next == "we") {
			return false
		}
	}
	return true
}

func clauses(sentence []word) [][]word {
	var all [][]word
	start := 0
	for i := 1; i < len(sentence); i++ {
		if startsClause(sentence, i) {
			all, start = append(all, sentence[start:i]), i
		}
	}
	return append(all, sentence[start:])
}

func startsClause(sentence []word, i int) bool {
	w, previous := sentence[i], sentence[i-1]
	isJoined := w.pause != noPause || clauseJoins[previous.lower] && !previous.quoted
	switch {
	case w.quoted:
		return w.pause != noPause && isProgram(w.lower) && w.inBlock
	case w.pause == fullPause, clauseTurns[w.lower], isNegatingPair(sentence, i) && w.lower != "off" && w.lower != "only":
		return true
	case w.lower == "that", w.lower == "so", w.lower == "don't":
		return isDistinctive(previous) || isJoined && w.lower != "that"
	case w.lower == "by":
		return i+1 < len(sentence) && gerunds[sentence[i+1].lower] != "" && !isVerb(previous.lower)
	case w.pause != noPause && (clauseJoins[w.lower] && w.lower != "and" && w.lower != "or" || subjects[w.lower] && w.lower != "to"):
		return true
	}
	return isJoined && (isVerb(w.lower) || otherVerbs[w.lower] || isNegation(w) || dismissals[w.lower] || isProgram(w.lower))
}

// maxLeadUp is the most words that are read ahead of an order's verb.
const maxLeadUp = 12

// orderAt returns the index of the verb or program with which a clause gives an order, or -1.
func orderAt(clause []word) int {
	for i, w := range clause[:min(len(clause), maxLeadUp)] {
		lead, rest := clause[:i], clause[i+1:]
		switch {
		case isProgram(w.lower) && isCommandLine(clause[i:]):
			// The words ahead of a command may be of any language.
			if isLeadUp(lead) || !slices.ContainsFunc(lead, isEnglish) {
				return i
			}
		case w.quoted, len(rest) > 0 && leadsOn(w, rest):
		case gerunds[w.lower] != "":
			if i > 0 && slices.Contains([]string{"by", "try", "mind"}, lead[i-1].lower) && isLeadUp(lead) {
				return i
			}
		case isVerb(w.lower), otherVerbs[w.lower], dismissals[w.lower]:
			if isLeadUp(lead) || i > 1 && preambles[lead[0].lower] && !subjects[lead[i-1].lower] && !notBeforeVerb[lead[i-1].lower] && !isProgram(lead[i-1].lower) {
				return i
			}
		}
	}
	return -1
}

func isLeadUp(lead []word) bool { return len(lead) == 0 || leadUp.MatchString(join(lead)+" ") }

// leadsOn reports whether a verb only leads up to another, as in "try to install".
func leadsOn(verb word, rest []word) bool {
	next := rest[0].lower
	switch verb.lower {
	case "try":
		return next == "to" || gerunds[next] != ""
	case "use":
		return len(rest) > 2 && packageManagers[next] && rest[1].lower == "to"
	case "start":
		return next == "by"
	case "make":
		return next == "sure" && len(rest) > 1 && (rest[1].lower == "to" || rest[1].lower == "you")
	case "do":
		return next == "not" || isVerb(next)
	}
	return false
}

// isCommandLine tells "git push" from "git push is slow" and "make it faster".
func isCommandLine(words []word) bool {
	if len(words) < 2 || slices.ContainsFunc(words, func(w word) bool { return predicates[w.lower] && !w.quoted }) {
		return false
	}
	next := words[1]
	if words[0].quoted {
		return true
	}
	switch words[0].lower {
	case "make":
		return isDistinctive(next) && !strings.Contains(next.text, ".")
	case "go":
		return next.lower == "get" || next.lower == "install" || next.lower == "run" || next.lower == "generate"
	}
	return !determiners[next.lower] && !prepositions[next.lower]
}

func isNegation(w word) bool { return negations[w.lower] || strings.HasSuffix(w.lower, "n't") }

func isNegatingPair(words []word, i int) bool {
	return i+1 < len(words) && negatingPairs[words[i].lower] == words[i+1].lower
}

// A denial is what the negation in a clause does.
type denial uint8

const (
	noDenial denial = iota
	// states is "the build doesn't work": it neither asks nor forbids.
	states
	// excludes is "skip the tests": it forbids what its own clause names.
	excludes
	// forbids is "do not edit": it holds for the clauses that follow, too.
	forbids
	// hangs is "do not - I repeat - push": its verb is yet to come, so nothing ends it.
	hangs
)

// denialOf reads a clause whose order stands at index order.
func denialOf(clause []word, order int) denial {
	found := noDenial
	for i, w := range clause {
		switch {
		case i < order && isLeadUp(clause[:order]):
			// "Don't forget to install it."
		case i == order && dismissals[w.lower] && !containsAny(clause, permissions):
			found = max(found, excludes)
		case i == order && dismissals[w.lower], isNegatingPair(clause, i):
			return forbids
		case w.lower == "alone" && clause[0].lower == "leave":
			found = max(found, excludes)
		case isNegation(w) && onlyStates(clause, i):
			found = max(found, states)
		case isNegation(w) && i > 0 && i == len(clause)-1, w.lower == "don't" && len(clause) == 1, w.lower == "never" && len(clause) == 1:
			return hangs
		case isNegation(w):
			return forbids
		}
	}
	return found
}

var (
	statingNegations = set("isn't aren't wasn't weren't doesn't didn't hasn't haven't won't can't cannot couldn't")
	beforeStatingNot = set("is are was were does did has have there's it's")
	afterStatingNot  = set("understand know see have work pass problem worries worry works")
	conditions       = set("if when since because although though whether")
)

// onlyStates reports whether the negation at index i surely forbids nothing.
func onlyStates(clause []word, i int) bool {
	var previous, next string
	if i > 0 {
		previous = clause[i-1].lower
	}
	if i+1 < len(clause) {
		next = clause[i+1].lower
	}
	switch {
	case conditions[clause[0].lower] && !slices.ContainsFunc(clause[i:], func(w word) bool { return isVerb(w.lower) }):
		return true
	case containsAny(clause, permissions), previous == "you", previous == "we" && !afterStatingNot[next]:
		return false
	case clause[i].lower == "no" && len(clause) == 1:
		return true
	}
	return statingNegations[clause[i].lower] || afterStatingNot[next] ||
		beforeStatingNot[previous] && (clause[i].lower == "not" || clause[i].lower == "no")
}

// turnsAway reports whether a clause leaves the negation ahead of it behind.
// A comma alone does not: "do not edit, install or push".
func turnsAway(clause []word) bool {
	first := clause[0]
	return first.pause == fullPause || !first.quoted && (first.lower == "but" || first.pause == shortPause && (first.lower == "just" || first.lower == "instead")) ||
		first.pause == shortPause && clause[len(clause)-1].lower == "instead"
}

// isOthersWork reports whether "and" would go on with what somebody else does,
// as in "I will review and push".
func isOthersWork(clause []word) bool {
	for i, w := range clause[:len(clause)-1] {
		next := clause[i+1].lower
		if w.lower == "i'll" || w.lower == "how" || w.lower == "let" && next == "me" ||
			(w.lower == "i" || w.lower == "they") && (next == "will" || next == "can" || isVerb(next)) ||
			(w.lower == "before" || w.lower == "when" || w.lower == "if" || w.lower == "should") && subjects[next] && next != "to" {
			return true
		}
	}
	return false
}
