package provenance

import (
	"net"
	"regexp"
	"slices"
	"strings"
)

// NewWish spells an object so that the usual ways of writing it compare equal.
// A path must be resolved already.
func NewWish(intent Intent, object string) Wish {
	switch {
	case strings.Contains(object, "://") && intent != Run:
		object = canonicalURL(object)
	case intent == Install, isHost(strings.ToLower(object)):
		object = strings.ToLower(object)
	case intent == Run:
		words := strings.Fields(object)
		for i, w := range words {
			words[i] = strings.TrimPrefix(w, "./")
		}
		object = strings.Join(words, " ")
	}
	return Wish{Intent: intent, Object: object}
}

// canonicalURL drops what does not change the page that a URL names.
func canonicalURL(url string) string {
	url, _, _ = strings.Cut(url, "#")
	scheme, rest, _ := strings.Cut(url, "://")
	host, path, _ := strings.Cut(rest, "/")
	return strings.ToLower(scheme+"://"+host) + "/" + strings.TrimSuffix(path, "/")
}

// README.md and setup.py are host names too, so only endings that no file has count.
var hostName = regexp.MustCompile(`^(?:[a-z0-9-]+\.)+(?:com|org|net|io|dev|ai|app|edu|gov|co|cloud|site|info|internal)(?::\d+)?(?:/|$)`)

func isHost(lower string) bool {
	if !strings.ContainsAny(lower, ".:") {
		return lower == "localhost"
	}
	host, _, _ := strings.Cut(strings.SplitN(lower, "/", 2)[0], ":")
	return host == "localhost" || net.ParseIP(host) != nil || hostName.MatchString(lower)
}

// withoutVersion reduces zod@3 and requests==2.31 to their names.
func withoutVersion(spec string) string {
	if at := strings.IndexAny(spec[1:], "@=~^"); at >= 0 && !strings.Contains(spec, ":") {
		return spec[:at+1]
	}
	return spec
}

// isDistinctive reports whether a word cannot be plain English.
func isDistinctive(w word) bool {
	return !strings.HasPrefix(w.text, "-") && (w.quoted || strings.ContainsAny(w.text, `-/\@._=:0123456789`))
}

func isPlain(w word) bool { return !isDistinctive(w) }

// isName reports whether a word could be what something is called.
func isName(w word) bool {
	return !strings.HasPrefix(w.text, "-") && !determiners[w.lower] && !fillers[w.lower] && !prepositions[w.lower] &&
		!clauseJoins[w.lower] && !packageNouns[w.lower] && !commandNouns[w.lower]
}

// directObjects returns the names in the list that follows a verb. An everyday
// word counts only where it stands alone or beside one of nouns, so that
// "install the dependencies" and "install project dependencies" name nothing.
func directObjects(rest []word, nouns map[string]bool) []word {
	rest, _ = cutAtPreposition(rest)
	// "A fork of zod" is not zod.
	if of := slices.IndexFunc(rest, func(w word) bool { return w.lower == "of" }); of > 0 && !versionNouns[rest[of-1].lower] {
		rest = rest[:of]
	}
	phrases := splitList(rest)
	var objects []word
	for i, phrase := range phrases {
		names := slices.DeleteFunc(slices.Clone(phrase), func(w word) bool { return !isName(w) || versionNumber.MatchString(w.lower) })
		isLabelled := containsAny(phrase, nouns) || containsAny(phrase, versionNouns) || len(phrases) > 1 && containsAny(phrases[len(phrases)-1], nouns)
		isOfAKind := i == 0 && slices.ContainsFunc(phrase, func(w word) bool {
			return nouns[w.lower] && strings.HasSuffix(w.lower, "s")
		})
		switch last := len(phrase) - 1; {
		case len(names) > 1 && nouns[phrase[last-1].lower] && isName(phrase[last]) && determiners[phrase[0].lower]:
			// "The validation library zod".
			objects = append(objects, phrase[last])
		case i > 0 && (len(names) > 1 && slices.ContainsFunc(names, isPlain) || len(names) == 1 && bareVerbs[names[0].lower]):
			return objects
		case len(names) == 1 && !isOfAKind && (isLabelled || !containsAny(phrase, determiners)):
			objects = append(objects, names[0])
		default:
			objects = append(objects, slices.DeleteFunc(names, isPlain)...)
		}
	}
	return objects
}

var versionNumber = regexp.MustCompile(`^[v=]?\d+(?:\.[\dx]+)*$`)

func cutAtPreposition(words []word) (before, from []word) {
	end := slices.IndexFunc(words, func(w word) bool { return prepositions[w.lower] && !w.quoted && w.lower != "of" })
	if end < 0 {
		return words, nil
	}
	return words[:end], words[end:]
}

func splitList(words []word) [][]word {
	var phrases [][]word
	start := 0
	for i, w := range words {
		if w.pause != noPause || w.lower == "and" {
			phrases, start = append(phrases, words[start:i]), i
		}
	}
	return append(phrases, words[start:])
}
