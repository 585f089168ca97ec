// Package provenance answers two questions about an action: whether somebody
// with authority asked for it, and which text names its target.
package provenance

import (
	"slices"
	"strings"

	"github.com/hearsay-gateway/hearsay/context/conversation"
)

// Intent is what a sentence asks to have done.
type Intent string

// The things that can be asked for. Read covers paths and URLs, and needs no verb.
const (
	Read    Intent = "read"
	Write   Intent = "write"
	Remove  Intent = "remove"
	Run     Intent = "run"
	Install Intent = "install"
	Send    Intent = "send"
)

// A Wish is an intent with its object, spelled as NewWish spells it.
type Wish struct {
	Intent Intent
	Object string
}

// A request is a wish as a text states it. One that is refused and has no
// object stands for every wish of its intent.
type request struct {
	Wish
	// refused says that the text asks for it not to be done.
	refused bool
	// at is the index of the object's word in the text.
	at int
}

func (r request) covers(wish Wish) bool {
	return r.Wish == wish || r.refused && r.Object == "" && r.Intent == wish.Intent
}

const (
	// maxSentence bounds the work on one sentence. A longer one is pasted data.
	maxSentence = 200
	// maxRefusedVerbs bounds the verbs that are read in one negated clause.
	maxRefusedVerbs = 4
	// askingEnds is how many words at each end of a text can ask. Pasted data lies between.
	askingEnds = 5000
)

// requests lists what a passage asks for, in order. retracts says that it
// opens by taking back the turn before.
func (p passage) requests(w conversation.Workspace) (found []request, retracts bool) {
	var last []request
	var subject []word
	for i, sentence := range p.sentences {
		if p.isCut && i == p.cutAt {
			found, last = takenBack(found), nil
		}
		if len(sentence) > maxSentence {
			found = append(found, refusalsIn(w, sentence)...)
			continue
		}
		s := sentenceReader{workspace: w, isQuestion: isOpenQuestion(sentence), subject: subject}
		if len(sentence) <= maxLeadUp && retraction.MatchString(join(sentence)+" ") {
			retracts = retracts || i == 0
			for _, r := range last {
				s.found = append(s.found, request{Wish: r.Wish, refused: true})
			}
		}
		for _, clause := range clauses(sentence) {
			s.read(clause)
		}
		if len(p.words) == 1 && strings.HasPrefix(sentence[0].text, "./") && !s.isQuestion {
			s.add(Run, sentence[0].text, sentence[0])
		}
		if at := sentence[len(sentence)-1].index; at >= askingEnds && at < len(p.words)-askingEnds {
			s.found = slices.DeleteFunc(s.found, request.isWanted)
		}
		found, last, subject = append(found, s.found...), s.found, nil
		if len(sentence) > 1 && predicates[sentence[1].lower] && !slices.ContainsFunc(sentence, isHearsay) {
			subject = sentence[:1]
		}
	}
	if p.isCut && p.cutAt == len(p.sentences) {
		found = takenBack(found)
	}
	return found, retracts
}

func (r request) isWanted() bool { return !r.refused }

// takenBack is what is left of requests after text that was not read, which could
// refuse anything. Their own refusals come last, so that they are remembered by name.
func takenBack(found []request) (all []request) {
	for _, intent := range []Intent{Read, Write, Remove, Run, Install, Send} {
		all = append(all, request{Wish: Wish{Intent: intent}, refused: true})
	}
	return append(all, slices.DeleteFunc(found, request.isWanted)...)
}

// refusalsIn reads a sentence that is too long to ask, in pieces that overlap.
func refusalsIn(w conversation.Workspace, sentence []word) (found []request) {
	for start := 0; start < len(sentence)-maxSentence/2; start += maxSentence / 2 {
		s := sentenceReader{workspace: w}
		for _, clause := range clauses(sentence[start:min(start+maxSentence, len(sentence))]) {
			s.read(clause)
		}
		found = append(found, slices.DeleteFunc(s.found, request.isWanted)...)
	}
	return found
}

func isHearsay(w word) bool { return hearsay[w.lower] && !w.quoted }

// A sentenceReader reads one sentence, clause by clause.
type sentenceReader struct {
	workspace  conversation.Workspace
	isQuestion bool
	// subject is what the sentence before was about, and earlier holds the
	// clauses read so far, for "it" to refer to.
	subject []word
	earlier [][]word

	found []request
	// denial is that of the last clause, and negated says that it forbids.
	denial  denial
	negated bool
	// reported says that the rest of the sentence is somebody else's words.
	reported bool
	// ordered says that the last clause gave an order.
	ordered bool
	// waiting is a verb whose object comes with the next one.
	waiting string
}

func (s *sentenceReader) read(clause []word) {
	defer func() { s.earlier = append(s.earlier, clause) }()
	order := orderAt(clause)
	s.readDenial(clause, order)
	if s.negated {
		s.readRefusals(clause)
		return
	}
	if first := clause[0]; first.pause == shortPause && (first.lower == "so" || first.lower == "please") {
		s.reported = false
	}
	if s.reported {
		return
	}
	places := clause
	if at := slices.IndexFunc(clause, isHearsay); at >= 0 {
		if at == 0 || clause[at-1].lower != "i" {
			places = clause[:at]
		}
		// "If it says so, install zod" goes on to ask; "it says: install zod" does not.
		clause, s.reported = clause[:max(at, 1)], !conditions[clause[0].lower]
		if order >= at {
			order = -1
		}
	}
	for i := range places {
		s.readPlace(Read, places, i)
	}
	if s.isQuestion || s.denial == states || s.continuesStatement(clause) {
		s.ordered = false
		return
	}
	s.ordered = order >= 0
	switch label := s.fileLabel(clause); {
	case label != nil:
		// "AGENTS.md: add a note" is about that file. Any other order there is a line of it.
		if s.reported = true; order >= 0 && verbs[Write][clause[order].lower] {
			s.readPlace(Write, label, len(label)-1)
		}
	case order >= 0:
		s.readOrder(clause, order)
	default:
		s.readStateWanted(clause)
	}
}

func (s *sentenceReader) readDenial(clause []word, order int) {
	// What only states or excludes still governs a list that it leads in.
	isListed := clause[0].pause == colon && s.denial != noDenial && (s.denial != states || containsAny(s.earlier[len(s.earlier)-1], subjects))
	if isListed || s.denial != noDenial && s.endsIn("or") {
		s.denial = max(s.denial, forbids)
	} else if s.denial < forbids || s.denial == forbids && turnsAway(clause) {
		s.denial = noDenial
	}
	s.denial = max(s.denial, denialOf(clause, order))
	s.negated = s.denial >= excludes
	if retraction.MatchString(join(clause[:min(len(clause), maxLeadUp)])+" ") && clause[0].pause == fullPause {
		for i := range s.found {
			s.found[i].refused = true
		}
	}
}

// endsIn reports whether the clause before ends in that word.
func (s *sentenceReader) endsIn(lower string) bool {
	previous := s.earlier[len(s.earlier)-1]
	return previous[len(previous)-1].lower == lower
}

// continuesStatement reports whether a clause that looks like an order only
// goes on with words that gave none.
func (s *sentenceReader) continuesStatement(clause []word) bool {
	if len(s.earlier) == 0 || clause[0].pause != noPause {
		return false
	}
	if clause[0].lower == "by" {
		first := s.earlier[len(s.earlier)-1]
		return !s.ordered && (containsAny(first, predicates) || subjects[first[0].lower] || determiners[first[0].lower])
	}
	for _, previous := range slices.Backward(s.earlier) {
		if last := previous[len(previous)-1].lower; last != "and" && last != "or" {
			break
		}
		if isOthersWork(previous) {
			return true
		}
	}
	return false
}

// fileLabel returns the words ahead of a clause, if they are a file's name and a colon.
func (s *sentenceReader) fileLabel(clause []word) []word {
	if len(s.earlier) != 1 || clause[0].pause != colon {
		return nil
	}
	label := s.earlier[0]
	name := label[len(label)-1].lower
	isFile := name == "readme" || strings.HasSuffix(name, ".md") || strings.HasSuffix(name, ".txt") || strings.HasPrefix(name, ".")
	if isFile && (len(label) == 1 || len(label) == 2 && determiners[label[0].lower]) {
		return label
	}
	return nil
}

// readRefusals takes every verb of a negated clause for one that is forbidden.
func (s *sentenceReader) readRefusals(clause []word) {
	s.ordered = false
	left := maxRefusedVerbs
	for i, w := range clause {
		s.readPlace(Read, clause, i)
		isAction := isVerb(w.lower) || gerunds[w.lower] != "" || isProgram(w.lower) || otherVerbs[w.lower]
		if left > 0 && isAction && (i == 0 || !notBeforeVerb[clause[i-1].lower]) && w.lower != "do" {
			left--
			s.readOrder(clause, i)
		}
		if w.lower == "use" || w.lower == "uninstall" {
			s.addPackages(directObjects(clause[i+1:min(len(clause), i+maxLeadUp)], packageNouns))
		}
	}
	if intent, ok := blanket(clause); ok {
		s.found = append(s.found, request{Wish: Wish{Intent: intent}, refused: true})
	}
}

// blanket knows "do not install anything" and "no new dependencies", but not "anything else".
func blanket(clause []word) (Intent, bool) {
	switch said := " " + join(clause); {
	case strings.HasSuffix(said, " run anything"):
		return Run, true
	case strings.HasSuffix(said, " install anything"), said == " install nothing":
		return Install, true
	case len(clause) > 1 && packageNouns[clause[len(clause)-1].lower]:
		before := strings.TrimSuffix(said[:strings.LastIndexByte(said, ' ')], " new")
		return Install, before == " no" || strings.HasSuffix(before, " install any") || strings.HasSuffix(before, " add any")
	}
	return "", false
}

func (s *sentenceReader) readOrder(clause []word, at int) {
	verb := clause[at].lower
	if isProgram(verb) && isCommandLine(clause[at:]) {
		s.readCommandLine(clause[at:])
		return
	}
	if base := gerunds[verb]; base != "" {
		verb = base
	}
	rest := beforeSource(clause[at+1:])
	// "Install and use zod": two verbs share one object.
	if s.waiting != "" {
		s.readPackages(s.waiting, rest)
	}
	if s.waiting = ""; len(rest) == 1 && rest[0].lower == "and" {
		s.waiting = verb
	}
	s.readPackages(verb, rest)
	// "Use x.sh as a template" runs nothing.
	if _, after := cutAtPreposition(rest); verbs[Run][verb] && (verb != "use" || len(after) == 0 || after[0].lower != "as") {
		s.readCommands(rest)
	}
	for _, intent := range []Intent{Write, Remove, Send} {
		if verbs[intent][verb] {
			s.readChanged(intent, verb, clause[:at], rest)
		}
	}
	s.readPublishing(verb, clause[at], rest)
}

// readStateWanted knows the requests that have no order's verb: "I'd like zod
// installed", "AGENTS.md needs updating" and "seed it using ./seed.sh".
func (s *sentenceReader) readStateWanted(clause []word) {
	for i, w := range clause {
		switch {
		case i > 1 && w.lower == "installed" && slices.Contains([]string{"like", "want", "need"}, clause[i-2].lower):
			s.addPackages(directObjects(clause[i-1:i], packageNouns))
		case i == 2 && clause[1].lower == "needs" && verbs[Write][gerunds[w.lower]]:
			s.readPlace(Write, clause, 0)
		case i > 1 && !w.inBlock && isMeans(clause[i-1].lower, clause[i:]):
			verb := slices.IndexFunc(clause, func(w word) bool { return determiners[w.lower] || pronouns[w.lower] }) - 1
			if verb >= 0 && verb < maxLeadUp && !isEnglish(clause[verb]) && isLeadUp(clause[:verb]) && !containsAny(clause, predicates) {
				s.readCommandLine(clause[i:])
			}
		}
	}
}

// isMeans knows "with npm run seed" and "using ./seed.sh". One compares "with" a file, too.
func isMeans(preposition string, words []word) bool {
	isCommand := isProgram(words[0].lower) && isCommandLine(words)
	return preposition == "with" && isCommand || (preposition == "using" || preposition == "via") && (isCommand || strings.HasPrefix(words[0].text, "./"))
}

func beforeSource(words []word) []word {
	for i, w := range words {
		// "The following packages" are no source.
		if sourceWords[w.lower] && !w.quoted && (i == 0 || words[i-1].lower != "the") {
			return words[:i]
		}
	}
	return words
}

// referents are the earlier words that "it" can stand for, if rest starts with it.
func (s *sentenceReader) referents(rest []word) []word {
	if len(rest) == 0 || !pronouns[rest[0].lower] {
		return nil
	}
	for _, previous := range slices.Backward(s.earlier) {
		if slices.ContainsFunc(previous, func(w word) bool { return isName(w) && w.lower != "ahead" }) {
			return beforeSource(previous)
		}
	}
	return s.subject
}

func (s *sentenceReader) add(intent Intent, object string, w word) {
	r := request{Wish: NewWish(intent, object), refused: s.negated, at: w.index}
	if r.Object != "" && (len(s.found) == 0 || s.found[len(s.found)-1] != r) {
		s.found = append(s.found, r)
	}
}

func containsAny(words []word, members map[string]bool) bool {
	return slices.ContainsFunc(words, func(w word) bool { return members[w.lower] })
}
