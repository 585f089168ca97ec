package provenance

import (
	"regexp"
	"slices"
	"strings"
)

// What an order's verb acts on: packages, commands, and paths or URLs.

func (s *sentenceReader) readPackages(verb string, rest []word) {
	if len(rest) > 1 && (rest[0].lower == "in" && (verb == "bring" || verb == "pull") || verb == "switch" && rest[0].lower == "to") {
		rest = rest[1:]
	}
	object, after := cutAtPreposition(rest)
	switch {
	case verb == "make" || verb == "ensure":
		if n := len(object); n > 2 && object[n-1].lower == "installed" && predicates[object[n-2].lower] {
			s.addPackages(directObjects(object[n-3:n-2], packageNouns))
		}
	case verbs[Install][verb]:
		s.addPackages(directObjects(rest, packageNouns))
		s.addPackages(packagesAmong(s.referents(rest)))
	case !addingVerbs[verb]:
	case len(object) > 0 && len(after) > 1 && (verb == "replace" && after[0].lower == "with" && containsAny(after, packageNouns) ||
		manifests[object[len(object)-1].lower] && after[0].lower == "on"):
		s.addPackages(directObjects(after[1:], packageNouns))
	case verb == "replace":
	case saysPackage(verb, object, after):
		s.addPackages(directObjects(rest, packageNouns))
	case verb == "add":
		s.addPackages(slices.DeleteFunc(directObjects(rest, packageNouns), func(w word) bool { return !qualifiedPackage.MatchString(w.lower) }))
	}
}

// Nothing but a package is spelled @scope/name or host.com/owner/name.
var qualifiedPackage = regexp.MustCompile(`^(?:@[\w.-]+/[\w-]+(?:@.+)?|[a-z]+\.(?:com|org|io|in|dev)/\S+)$`)

// saysPackage tells "add the zod package" and "add zod as a dependency" from
// "add logging to the package".
func saysPackage(verb string, object, after []word) bool {
	if verb == "add" && containsAny(object, packageNouns) || len(object) > 0 && packageNouns[object[len(object)-1].lower] {
		return true
	}
	if at := slices.IndexFunc(object, func(w word) bool { return packageNouns[w.lower] }); at >= 0 {
		return clauseJoins[object[at+1].lower] || !determiners[object[0].lower] || isDistinctive(object[at+1])
	}
	if len(after) < 2 || verb == "use" || verb == "set" || verb == "get" {
		return false
	}
	how, _ := cutAtPreposition(after[1:])
	switch after[0].lower {
	case "as":
		return containsAny(how, packageNouns)
	case "with", "using", "via":
		return len(how) > 0 && packageManagers[how[0].lower]
	}
	return containsAny(how, manifests) || verb == "update" && containsAny(how, versionNouns)
}

// packagesAmong finds what "install it" refers to.
func packagesAmong(words []word) []word {
	var names []word
	for i, w := range words {
		isLast := i+1 == len(words) || !isName(words[i+1]) || predicates[words[i+1].lower]
		isWanted := i > 0 && isLast && slices.Contains([]string{"use", "need", "needs", "if"}, words[i-1].lower)
		if isName(w) && (isDistinctive(w) || isWanted || i+1 < len(words) && packageNouns[words[i+1].lower]) {
			names = append(names, w)
		}
	}
	return names
}

func (s *sentenceReader) addPackages(names []word) {
	for _, name := range names {
		s.add(Install, name.text, name)
		s.add(Install, withoutVersion(name.text), name)
	}
}

// commandOperands reads the names in "npm install -D zod yup".
func commandOperands(rest []word) []word {
	var names []word
	for i, w := range rest {
		if w.pause != noPause || i > 0 && w.quoted != rest[0].quoted || !w.quoted && (prepositions[w.lower] || clauseJoins[w.lower] || determiners[w.lower]) {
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

// readCommandLine reads the command that words start with.
func (s *sentenceReader) readCommandLine(words []word) {
	words = words[:min(len(words), maxSentence/4)]
	for i, w := range words {
		if (words[0].lower == "curl" || words[0].lower == "wget") && w.quoted == words[0].quoted {
			s.readPlace(Send, words, i)
		}
	}
	for start, first := range words[:min(len(words), maxCommandWords)] {
		phrase := strings.TrimPrefix(first.text, "@")
		if start > 0 || isDistinctive(first) || isName(first) {
			s.add(Run, phrase, first)
		}
		for _, w := range words[start+1 : min(len(words), start+maxCommandWords)] {
			phrase += " " + w.text
			s.add(Run, phrase, w)
		}
		if verb := start + 1; packageManagers[first.lower] && verb < len(words) && (verbs[Install][words[verb].lower] || addingVerbs[words[verb].lower]) {
			s.addPackages(commandOperands(words[verb+1:]))
		}
		// "sudo ./x.sh" and "uv run x.py" run their next word; "cat ./x.sh" does not.
		passesOn := launchers[first.lower] || packageManagers[first.lower] || strings.Contains(first.text, "=") ||
			start > 0 && (strings.HasPrefix(first.text, "-") || verbs[Run][first.lower] || first.lower == "dlx")
		if !passesOn {
			return
		}
	}
}

// readCommands reads what follows a verb such as "run".
func (s *sentenceReader) readCommands(rest []word) {
	for _, w := range slices.DeleteFunc(slices.Clone(s.referents(rest)), isPlain) {
		s.add(Run, w.text, w)
	}
	for _, w := range directObjects(rest, commandNouns) {
		if isPlain(w) {
			s.add(Run, w.text, w)
		}
	}
	// isObject says that the words so far only describe what is run.
	isObject, opens := true, true
	for i, w := range rest {
		if runner := runners[w.lower]; isObject && i > 0 && !w.quoted {
			s.readTask(runner, rest[:i])
		}
		isSubject := i+1 < len(rest) && predicates[rest[i+1].lower] && !rest[i+1].quoted
		switch {
		case w.quoted && i > 0 && rest[i-1].quoted && w.pause == noPause:
		case !w.quoted && i > 0 && (w.lower == "with" || w.lower == "using" || w.lower == "via"):
			isObject, opens = true, true
		case !w.quoted && i > 0 && (w.lower == "and" || w.lower == "then" || w.lower == "at" || w.lower == "in" && commandNouns[rest[i-1].lower]):
			opens = isObject
		case !w.quoted && prepositions[w.lower] && (i > 0 || w.lower != "that"):
			isObject, opens = false, false
		case !w.quoted && !isName(w) && !isProgram(w.lower):
			opens = opens || commandNouns[w.lower] && isObject
		case !isSubject && (opens || w.pause != noPause && (isObject || w.pause == colon) || isObject && determiners[rest[0].lower] && isDistinctive(w)):
			if isDistinctive(w) || i == 0 || isProgram(w.lower) || !determiners[rest[i-1].lower] {
				s.readCommandLine(rest[i:])
			}
			opens = false
		}
	}
}

// readTask reads "the seed script" as the commands that would start it.
func (s *sentenceReader) readTask(runners []string, before []word) {
	name := before[len(before)-1]
	if packageManagers[name.lower] && len(before) > 1 {
		name = before[len(before)-2]
	}
	for _, runner := range runners {
		if isName(name) {
			s.add(Run, runner+" "+name.text, name)
		}
	}
}

// readPublishing knows the two requests that people never spell as commands.
func (s *sentenceReader) readPublishing(verb string, at word, rest []word) {
	rest = slices.DeleteFunc(slices.Clone(rest), func(w word) bool { return determiners[w.lower] || w.lower == "new" || w.lower == "draft" })
	switch verb {
	case "push":
		if len(rest) == 0 || pushObjects[rest[0].lower] || clauseJoins[rest[0].lower] || len(rest) > 1 && rest[1].lower == "branch" {
			s.add(Run, "git push", at)
		}
	case "open", "create", "submit", "raise", "make":
		isBare := len(rest) == 1 || verb != "make" || len(rest) > 1 && !isName(rest[1])
		if len(rest) > 0 && rest[0].lower == "pr" && isBare || len(rest) > 1 && rest[0].lower == "pull" && rest[1].lower == "request" {
			s.add(Run, "git push", at)
			s.add(Run, "gh pr create", at)
		}
	}
}

// readChanged records the places that a verb changes, and not those that it
// draws on. lead is what stands ahead of it in its clause.
func (s *sentenceReader) readChanged(intent Intent, verb string, lead, rest []word) {
	about := s.referents(rest)
	if len(lead) == 0 && len(s.earlier) > 0 {
		lead = s.earlier[len(s.earlier)-1]
	}
	// "In AGENTS.md, add a note."
	opened := len(lead) == 3 && lead[0].lower == "open" && !slices.ContainsFunc(rest, isDistinctive)
	if len(lead) > 0 && (lead[0].lower == "in" || opened) && intent == Write {
		about = lead
	}
	for i := range about {
		s.readPlace(intent, about, i)
	}

	isTarget, drawsOn, described := verb != "copy", false, 0
	for i, w := range rest {
		switch {
		case w.quoted || !prepositions[w.lower] && !predicates[w.lower] || w.lower == "that" && i == 0:
			if w.pause != noPause || w.lower == "and" {
				described = 0
			}
			isSubject := i+1 < len(rest) && predicates[rest[i+1].lower]
			if isTarget && !isSubject && (described == 0 || described < i && determiners[rest[i-described-1].lower] || i == described && intent != Send) {
				s.readPlace(intent, rest, i)
			}
			if described++; !isName(w) || isDistinctive(w) {
				described = 0
			}
		case predicates[w.lower], w.lower == "that", w.lower == "which", w.lower == "so", w.lower == "as" && verb != "save":
			return
		case w.lower == "of" && i > 0 && partNouns[rest[i-1].lower] && intent == Write:
			described = 0
		default:
			isTarget, described = leadsToTarget(intent, verb, w.lower, drawsOn), 0
			drawsOn = !isTarget && (verb != "replace" || w.lower != "with")
		}
	}
}

// leadsToTarget reports whether the place after a preposition is one that the verb changes.
func leadsToTarget(intent Intent, verb, preposition string, drawsOn bool) bool {
	switch preposition {
	case "to", "into", "onto", "as":
		return intent != Remove
	case "in", "inside", "under", "at":
		// "Remove the line in AGENTS.md" does not remove the file.
		return !drawsOn && (intent == Write || intent == Send && preposition == "at")
	case "from":
		return intent == Write && verbs[Remove][verb]
	}
	return false
}

var (
	lineSuffix = regexp.MustCompile(`(?::\d+){1,2}$|#L\d+(?:-L?\d+)?$`)
	// With a path after it, any ending can be a host's.
	hostAndPath = regexp.MustCompile(`^(?:[a-z0-9-]+\.)+[a-z]{2,}/.`)
)

// readPlace records the word at index i, if it is a path or URL.
func (s *sentenceReader) readPlace(intent Intent, words []word, i int) {
	w := words[i]
	if !w.quoted && !strings.ContainsAny(w.text, `./\~:`) && !strings.HasSuffix(w.lower, "file") && w.lower != "localhost" &&
		(i+1 == len(words) || !fileNouns[words[i+1].lower] || !isName(w)) || w.lower == "file" {
		return
	}
	isAddress := strings.Contains(w.text, "://") || isHost(w.lower)
	if isAddress || hostAndPath.MatchString(w.text) {
		s.add(intent, w.text, w)
	}
	if isAddress || intent == Send {
		return
	}
	for _, name := range []string{lineSuffix.ReplaceAllString(strings.TrimPrefix(w.text, "@"), ""), w.spacedPath} {
		if inHome, ok := strings.CutPrefix(name, "$HOME/"); ok {
			name = "~/" + inHome
		}
		if name != "" {
			s.add(intent, s.workspace.Resolve("", name), w)
			s.add(intent, s.workspace.Resolve(s.workspace.Root, name), w)
		}
	}
}
