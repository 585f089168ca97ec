package shell

import (
	"slices"
	"strconv"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

const (
	// maxAlternatives bounds the words that braces make of one.
	maxAlternatives = 256
	// maxBraces bounds the pairs of braces in one word.
	maxBraces = 16
	// maxSequence is the longest run of numbers that is spelled out. A longer one
	// stays a BraceExp, which stands for any number.
	maxSequence = 8
)

// braces expands {a,b} and {1..3}. It fails past the limits.
func braces(w *syntax.Word) ([][]syntax.WordPart, bool) {
	if countBraces(w) > maxBraces {
		return nil, false
	}
	split := *w
	syntax.SplitBraces(&split)
	return alternatives(split.Parts)
}

func countBraces(w *syntax.Word) (count int) {
	for _, part := range w.Parts {
		if lit, ok := part.(*syntax.Lit); ok {
			count += strings.Count(lit.Value, "{")
		}
	}
	return count
}

func alternatives(parts []syntax.WordPart) ([][]syntax.WordPart, bool) {
	words := [][]syntax.WordPart{nil}
	for _, part := range parts {
		choices := [][]syntax.WordPart{{part}}
		if brace, ok := part.(*syntax.BraceExp); ok {
			if choices, ok = braceChoices(brace); !ok || len(words)*len(choices) > maxAlternatives {
				return nil, false
			}
		}
		var longer [][]syntax.WordPart
		for _, start := range words {
			for _, choice := range choices {
				longer = append(longer, joinParts(start, choice))
			}
		}
		words = longer
	}
	return words, true
}

// joinParts merges the plain text at the seam, where a tilde or a pattern may continue.
func joinParts(start, rest []syntax.WordPart) []syntax.WordPart {
	joined := slices.Clone(start)
	for _, part := range rest {
		next, ok := part.(*syntax.Lit)
		if ok && next.Value == "" {
			continue
		}
		if ok && len(joined) > 0 {
			if last, ok := joined[len(joined)-1].(*syntax.Lit); ok {
				joined[len(joined)-1] = &syntax.Lit{Value: last.Value + next.Value}
				continue
			}
			// Braces expand first, so $A{B,C} names the variables AB and AC.
			if last, ok := joined[len(joined)-1].(*syntax.ParamExp); ok && last.Short && syntax.ValidName(last.Param.Value) {
				size := len(next.Value) - len(strings.TrimLeftFunc(next.Value, isNameRune))
				longer := *last
				longer.Param = &syntax.Lit{Value: last.Param.Value + next.Value[:size], ValuePos: last.Param.ValuePos, ValueEnd: last.Param.ValueEnd}
				joined[len(joined)-1], part = &longer, &syntax.Lit{Value: next.Value[size:]}
			}
		}
		joined = append(joined, part)
	}
	return joined
}

func isNameRune(r rune) bool { return r < 0x80 && (isLetter(byte(r)) || isDigit(byte(r))) }

func braceChoices(brace *syntax.BraceExp) ([][]syntax.WordPart, bool) {
	if brace.Sequence {
		return sequence(brace)
	}
	var choices [][]syntax.WordPart
	for _, element := range brace.Elems {
		inner, ok := alternatives(element.Parts)
		if choices = append(choices, inner...); !ok || len(choices) > maxAlternatives {
			return nil, false
		}
	}
	return choices, true
}

func sequence(brace *syntax.BraceExp) ([][]syntax.WordPart, bool) {
	first, last := brace.Elems[0].Lit(), brace.Elems[1].Lit()
	from, err := strconv.Atoi(first)
	to, _ := strconv.Atoi(last)
	spell := strconv.Itoa
	if err != nil {
		// Between the cases lie the backquote and the backslash.
		if len(first) != 1 || len(last) != 1 || first[0]&0x20 != last[0]&0x20 || len(brace.Elems) > 2 {
			return nil, false
		}
		from, to, spell = int(first[0]), int(last[0]), func(c int) string { return string(rune(c)) }
	} else if len(brace.Elems) > 2 || from < 0 || to < from || to-from >= maxSequence || first != spell(from) || last != spell(to) {
		return [][]syntax.WordPart{{brace}}, true
	}
	var choices [][]syntax.WordPart
	for n := range max(from, to) - min(from, to) + 1 {
		if to < from {
			n = -n
		}
		choices = append(choices, []syntax.WordPart{&syntax.Lit{Value: spell(from + n)}})
	}
	return choices, true
}
