package provenance

import (
	"maps"
	"slices"
	"strings"
)

// A wordSet holds words in lower case.
type wordSet map[string]bool

func set(words string) wordSet {
	members := wordSet{}
	for member := range strings.FieldsSeq(words) {
		members[member] = true
	}
	return members
}

func union(sets ...wordSet) wordSet {
	all := wordSet{}
	for _, members := range sets {
		maps.Copy(all, members)
	}
	return all
}

func (s wordSet) has(w word) bool { return s[w.lower] }

func (s wordSet) anyOf(words []word) bool { return slices.ContainsFunc(words, s.has) }

// skip drops the members that words start with.
func (s wordSet) skip(words []word) []word {
	for len(words) > 0 && s.has(words[0]) {
		words = words[1:]
	}
	return words
}

// A phraseSet holds runs of words in lower case, under the first of each.
type phraseSet map[string][][]string

// phrases reads a list with commas.
func phrases(list string) phraseSet {
	members := phraseSet{}
	for phrase := range strings.SplitSeq(list, ",") {
		words := strings.Fields(phrase)
		members[words[0]] = append(members[words[0]], words)
	}
	return members
}

// opening returns the length of the longest member that words start with, or zero.
func (p phraseSet) opening(words []word) (length int) {
	if len(words) == 0 {
		return 0
	}
	isSame := func(lower string, w word) bool { return lower == w.lower }
	for _, phrase := range p[words[0].lower] {
		if len(phrase) <= len(words) && slices.EqualFunc(phrase, words[:len(phrase)], isSame) {
			length = max(length, len(phrase))
		}
	}
	return length
}

func (p phraseSet) anyOf(words []word) bool {
	for i := range words {
		if p.opening(words[i:]) > 0 {
			return true
		}
	}
	return false
}

// maxSkipped keeps the work on a sentence in proportion to its length.
const maxSkipped = 8

// skip drops the members that words start with.
func (p phraseSet) skip(words []word) []word {
	for range maxSkipped {
		words = words[p.opening(words):]
	}
	return words
}

// cut splits words ahead of the first that isEnd.
func cut(words []word, isEnd func(word) bool) (before, from []word) {
	if end := slices.IndexFunc(words, isEnd); end >= 0 {
		return words[:end], words[end:]
	}
	return words, nil
}

// firstOf is the first word in lower case, if there is one.
func firstOf(words []word) string {
	if len(words) == 0 {
		return ""
	}
	return words[0].lower
}
