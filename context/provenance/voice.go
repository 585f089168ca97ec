package provenance

import "slices"

// What a sentence does to the text below it.

// leadOf returns what a sentence leaves for the lines below it to complete.
func leadOf(s sentence, m meaning) lead {
	words := m.last.words
	isOpen := s.mark() == ':' || s.endsLine && (s.mark() == 0 || listWords.anyOf(words)) && s.line != listItem
	if !isOpen || len(words) == 0 {
		return lead{}
	}
	if m.last.forbids() || warnings.anyOf(words) {
		if slices.ContainsFunc(words, word.isDistinctive) || s.mark() != ':' && m.objection == noObjection {
			return lead{}
		}
		_, refusing := grammar{}.refusalsIn(words, allIntents)
		return lead{refusing: refusing}
	}
	verb, isOrder := m.last.verb()
	takesList := runVerbs[verb] && verb != "use" || installVerbs[verb] || removeVerbs[verb] || verb == "update"
	if !isOrder || !takesList || m.form > statement || m.isGoverned || len(listWords.skip(words[1:])) > 0 {
		return lead{}
	}
	return lead{verb: []word{{text: verb, lower: verb, at: words[0].at}}}
}

// listWords stand for the lines below, as in "run the following commands".
var listWords = set("this these the following below command commands packages files folders please")

func isOrderHeading(s sentence) bool {
	words := courtesies.skip(politeOpenings.skip(courtesies.skip(s.words)))
	if len(words) == 2 && words[0].lower == "step" {
		words = words[:1]
	}
	isTitle := s.mark() == ':' || s.line == heading || s.mark() == 0 && len(words) > 0
	return isTitle && len(orderHeadings.skip(words)) == 0 && firstOf(words) != "my" && firstOf(words) != "the" &&
		!demonstratives[firstOf(words)]
}

// introducesText reports whether what follows a sentence may be a text that it is about.
func introducesText(s sentence, m meaning) bool {
	points := demonstratives.anyOf(s.words)
	isAboutText := textNouns.anyOf(s.words)
	isReport := reportingVerbs.anyOf(s.words)
	verb, _ := m.last.verb()
	switch {
	case slices.ContainsFunc(s.words, word.opensQuote):
		return true
	case textVerbs[firstOf(afterOpening(s.words))] && len(m.pointers) == 0:
		return true
	case s.mark() == ':':
		return points || isAboutText || isReport || m.form == question
	case m.form == question:
		return s.endsLine || points || isAboutText || isReport
	case m.form <= command, m.form == prohibition, m.form == order && finishingVerbs[verb] && !isReport:
		return false
	case m.form == order && s.line == listItem:
		return isReport
	case m.form == order && !s.endsLine:
		return isReport || points && (isAboutText || readVerbs[verb])
	}
	return isReport || isAboutText && (points || s.endsLine) || demonstratives.has(s.words[len(s.words)-1])
}

// finishingVerbs take "this" for the work, and never for a text.
var finishingVerbs = set("commit push merge install open run")

// keepsVoice reports whether an order after a sentence is still plainly the user's.
func keepsVoice(s sentence, m meaning) bool {
	verb, _ := m.last.verb()
	switch {
	case s.mark() == ':' && m.form == order:
		// "Prepare the release: bump zod."
		return taskVerbs[verb] && !readVerbs[verb] && !m.last.governs()
	case s.mark() == ':', s.line == heading, m.form > statement:
		return false
	case m.form == order && writeVerbs[verb] && procedures.anyOf(s.words):
		// The steps that follow may be those of the thing to write.
		return false
	case m.form == prohibition:
		return m.objection == noObjection
	case m.form == order && s.endsLine && s.line != listItem && !finishingVerbs[verb]:
		// "Summarize." and "Rewrite this politely." leave open what they mean.
		return !demonstratives.anyOf(s.words) && (!readVerbs[verb] && !proseVerbs[verb] || len(m.pointers) > 0)
	}
	return true
}

var (
	procedures = set("script job workflow pipeline steps hook runbook checklist section plan guide")
	proseVerbs = set("make rewrite shorten simplify improve tidy trim revise")
)

// hasReservation reports whether words hold a negation, a condition, a warning or a deferral.
func hasReservation(words []word) bool {
	whole := clause{words: words}
	return whole.forbids() || whole.isConditional() || warnings.anyOf(words) || deferrals.anyOf(words)
}

// warnsOff is hasReservation for a comment on a command, in which "or" and "without" only describe.
func warnsOff(words []word) bool {
	return commentWarnings.anyOf(words) || warnings.anyOf(words) || deferrals.anyOf(words)
}

var commentWarnings = phrases("not, don't, dont, never, avoid, if, unless, bad, wrong, careful, warning")
