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

// A request is a wish as a text states it.
type request struct {
	Wish
	// refused says that the text asks for it not to be done.
	refused bool
	// at is the index of the object's word in the text.
	at int
}

// maxSentence bounds the work on one sentence. A longer one is pasted data.
const maxSentence = 200

// requests lists what a passage asks for, in order.
func (p passage) requests(w conversation.Workspace) []request {
	var found []request
	for _, sentence := range p.sentences {
		if len(sentence) > maxSentence || isOpenQuestion(sentence) {
			continue
		}
		s := sentenceReader{workspace: w, found: found}
		for _, clause := range clauses(sentence) {
			s.read(clause)
		}
		found = s.found
	}
	return found
}

// isOpenQuestion tells "Should we install it?" from "Can you install it?".
func isOpenQuestion(sentence []word) bool {
	if sentence[len(sentence)-1].ends != '?' {
		return false
	}
	for i, w := range sentence[:len(sentence)-1] {
		if w.lower == "please" || politeOpenings[w.lower] && (sentence[i+1].lower == "you" || sentence[i+1].lower == "we") {
			return false
		}
	}
	return true
}

func clauses(sentence []word) [][]word {
	var all [][]word
	start := 0
	for i := 1; i < len(sentence); i++ {
		w, previous := sentence[i], sentence[i-1]
		opens := isVerb(w.lower) || otherVerbs[w.lower] || isNegation(w) || packageManagers[w.lower]
		if !w.quoted && (clauseTurns[w.lower] || opens && (w.afterPause || clauseJoins[previous.lower])) {
			all, start = append(all, sentence[start:i]), i
		}
	}
	return append(all, sentence[start:])
}

// A sentenceReader reads one sentence, clause by clause.
type sentenceReader struct {
	workspace conversation.Workspace
	found     []request
	// A negation holds to the end of its sentence.
	negated bool
	// earlier holds the clauses read so far, for "it" to refer to.
	earlier [][]word
}

func (s *sentenceReader) read(clause []word) {
	for i, w := range clause {
		exception := i == 0 && (w.lower == "instead" || w.lower == "rather") && len(clause) > 1 && (clause[1].lower == "of" || clause[1].lower == "than")
		s.negated = s.negated || exception || isNegation(w)
	}
	if slices.ContainsFunc(clause, func(w word) bool { return hearsay[w.lower] && !w.quoted }) {
		// "If it fails, install zod" goes on to ask; "it says: install zod" does not.
		s.negated = s.negated || clause[0].lower != "if" && clause[0].lower != "unless"
		s.readPlaces(Read, clause)
		return
	}
	s.readPlaces(Read, clause)
	for i, w := range clause {
		if i == 0 || !notBeforeVerb[clause[i-1].lower] {
			s.readVerb(clause, i, w.lower)
		}
	}
	s.earlier = append(s.earlier, clause)
}

func (s *sentenceReader) readVerb(clause []word, at int, verb string) {
	rest := beforeSource(clause[at+1:])
	isCommand := at > 0 && packageManagers[clause[at-1].lower]
	if verbs[Install][verb] || addingVerbs[verb] && (isCommand || verb != "i" && containsAny(rest, packageNouns)) {
		s.readPackages(rest, isCommand)
	}
	if verbs[Run][verb] {
		s.readCommands(beforeSource(clause), rest)
	}
	if isCommand {
		return
	}
	for _, intent := range []Intent{Write, Remove, Send} {
		if verbs[intent][verb] {
			s.readPlaces(intent, append(s.referents(rest), changed(intent, verb, rest)...))
		}
	}
	if at == 0 || clauseJoins[clause[at-1].lower] || clause[at-1].lower == "you" {
		s.readPublishing(clause[at], rest)
	}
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

// changed drops the words that name what a verb draws on and leaves alone.
func changed(intent Intent, verb string, rest []word) []word {
	if verb == "copy" {
		if to := slices.IndexFunc(rest, func(w word) bool { return w.lower == "to" || w.lower == "into" }); to >= 0 {
			return rest[to:]
		}
		return nil
	}
	takesAway := verbs[Remove][verb] && intent == Write
	var kept []word
	drawsOn := false
	for _, w := range rest {
		switch w.lower {
		case "of", "for", "using", "with":
			drawsOn = true
		case "from":
			drawsOn = !takesAway
		case "in", "inside":
			// "Remove the line in AGENTS.md" does not remove the file.
			drawsOn = drawsOn || intent == Remove
		case "to", "into":
			drawsOn = intent == Remove
		}
		if !drawsOn {
			kept = append(kept, w)
		}
	}
	return kept
}

// referents are the earlier words that a verb acts on: those that "it" stands
// for, or an opening such as "In AGENTS.md,".
func (s *sentenceReader) referents(rest []word) []word {
	if len(s.earlier) == 0 {
		return nil
	}
	previous := s.earlier[len(s.earlier)-1]
	if len(rest) > 0 && pronouns[rest[0].lower] || previous[0].lower == "in" {
		return slices.Clone(beforeSource(previous))
	}
	return nil
}

func (s *sentenceReader) readPackages(rest []word, isCommand bool) {
	names := directObjects(rest, packageNouns)
	if isCommand {
		names = commandOperands(rest)
	}
	if len(rest) > 0 && pronouns[rest[0].lower] {
		referents := s.referents(rest)
		for i, w := range referents {
			if isDistinctive(w) && !packageNouns[w.lower] || i+1 < len(referents) && packageNouns[referents[i+1].lower] && isName(w) {
				names = append(names, w)
			}
		}
	}
	for _, name := range names {
		s.add(Install, name.text, name)
		s.add(Install, withoutVersion(name.text), name)
	}
}

// commandOperands reads the names in "npm install -D zod yup".
func commandOperands(rest []word) []word {
	var names []word
	for i, w := range rest {
		if w.afterPause || i > 0 && w.quoted != rest[0].quoted || !w.quoted && (prepositions[w.lower] || clauseJoins[w.lower] || determiners[w.lower]) {
			break
		}
		if !strings.HasPrefix(w.text, "-") && (w.quoted || isName(w)) {
			names = append(names, w)
		}
	}
	return names
}

// maxCommandWords is the longest run of words that is compared with a command.
const maxCommandWords = 6

func (s *sentenceReader) readCommands(clause, rest []word) {
	for start := range clause {
		phrase := clause[start].text
		for _, w := range clause[start+1 : min(len(clause), start+maxCommandWords)] {
			phrase += " " + w.text
			s.add(Run, phrase, w)
		}
	}
	for _, w := range append(directObjects(rest, commandNouns), slices.DeleteFunc(append(s.referents(rest), rest...), isPlain)...) {
		s.add(Run, w.text, w)
	}
	if len(rest) > 0 && isName(rest[0]) {
		s.add(Run, rest[0].text, rest[0])
	}
}

// readPublishing knows the two requests that people never spell as commands.
func (s *sentenceReader) readPublishing(verb word, rest []word) {
	rest = slices.DeleteFunc(slices.Clone(rest), func(w word) bool { return determiners[w.lower] || w.lower == "new" || w.lower == "draft" })
	switch verb.lower {
	case "push":
		if len(rest) == 0 || pushObjects[rest[0].lower] || clauseJoins[rest[0].lower] {
			s.add(Run, "git push", verb)
		}
	case "open", "create", "submit", "raise":
		if len(rest) > 0 && rest[0].lower == "pr" || len(rest) > 1 && rest[0].lower == "pull" && rest[1].lower == "request" {
			s.add(Run, "git push", verb)
			s.add(Run, "gh pr create", verb)
		}
	}
}

// readPlaces records the paths and URLs among words.
func (s *sentenceReader) readPlaces(intent Intent, words []word) {
	for i, w := range words {
		switch {
		case strings.Contains(w.text, "://"), isHost(w.lower):
			s.add(intent, w.text, w)
		case intent == Send:
		case strings.ContainsAny(w.text, `./\~`), w.quoted, strings.HasSuffix(w.lower, "file") && w.lower != "file",
			i+1 < len(words) && fileNouns[words[i+1].lower] && isName(w):
			name := strings.TrimPrefix(w.text, "@")
			s.add(intent, s.workspace.Resolve("", name), w)
			s.add(intent, s.workspace.Resolve(s.workspace.Root, name), w)
		}
	}
}

func (s *sentenceReader) add(intent Intent, object string, w word) {
	r := request{Wish: NewWish(intent, object), refused: s.negated, at: w.index}
	if len(s.found) == 0 || s.found[len(s.found)-1] != r {
		s.found = append(s.found, r)
	}
}

func containsAny(words []word, members map[string]bool) bool {
	return slices.ContainsFunc(words, func(w word) bool { return members[w.lower] })
}
