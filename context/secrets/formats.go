package secrets

import (
	"math"
	"regexp"
	"slices"
	"strings"
)

const (
	// No format is shorter than this.
	minTokenBytes = 16
	// A token below either figure could be guessed from its digest.
	minDigestBytes   = 20
	minDigestEntropy = 3.5
)

var (
	tokenBytes = newByteSet(alphanumerics + "_-+/=.:~@")
	wordBytes  = newByteSet(alphanumerics + "_")
	// The end of an escape or a colour code looks like the start of a token.
	escapeTail = regexp.MustCompile(`^(?:\\(?:[nrt]|u[0-9a-fA-F]{4})|[\[;]\d{0,3}[mK])`)
)

// findFormats finds the secrets of known formats. Each rule sees only the words
// that hold one of its keywords, once. Where text was decoded from a guessed
// place, and so stands amid noise, a token needs no boundary around it.
func findFormats(text string, amidNoise bool) []match {
	if !hasLongWord(text) && !strings.Contains(text, "-----") {
		return nil
	}
	var (
		matches            []match
		wordStart, wordEnd int
		tried              []*rule
		keyEnd             int
	)
	lower := lowerASCII(text)
	finished := keywords().find(lower, func(at, _ int, rules []*rule) {
		if at >= wordEnd {
			wordStart, wordEnd = wordAround(text, at)
			tried = tried[:0]
		}
		for _, r := range rules {
			switch {
			case r.ID == privateKeyID:
				if at >= keyEnd {
					if key, ok := privateKeyAt(text, at); ok {
						matches, keyEnd = append(matches, key), key.end
					}
				}
			case wordEnd-wordStart >= minTokenBytes && !slices.Contains(tried, r):
				tried = append(tried, r)
				matches = append(matches, r.find(text[:wordEnd], lower, wordStart, amidNoise)...)
			}
		}
	})
	if !finished {
		return everything(text)
	}
	return matches
}

// hasLongWord reports whether text has a word that is long enough for a token.
// It reads each possible one from its end, and so passes over most bytes.
func hasLongWord(text string) bool {
	for start := 0; start+minTokenBytes <= len(text); {
		at := start + minTokenBytes
		for at > start && tokenBytes[text[at-1]] {
			at--
		}
		if at == start {
			return true
		}
		start = at
	}
	return false
}

func wordAround(text string, at int) (start, end int) {
	for start = at; start > 0 && tokenBytes[text[start-1]]; {
		start--
	}
	if start > 0 && start < at && strings.IndexByte(`\[;`, text[start-1]) >= 0 {
		start += max(len(escapeTail.FindString(text[start-1:at]))-1, 0)
	}
	return start, tokenBytes.skip(text, at)
}

// find applies the rule to text[from:].
func (r *rule) find(text, lower string, from int, amidNoise bool) []match {
	compile := r.bounded
	if amidNoise {
		compile = r.unbounded
	}
	pattern := compile()
	var matches []match
	done := 0
	for _, at := range pattern.FindAllStringSubmatchIndex(text[from:], -1) {
		start, end := from+at[0], from+at[1]
		// Some rules also take any hash that has the vendor's name nearby.
		if !slices.ContainsFunc(r.Keywords, func(k string) bool { return strings.Contains(lower[start:end], k) }) {
			continue
		}
		// A short or named group is a part of the pattern, not the secret.
		if len(at) > 2 && at[3]-at[2] >= minTokenBytes && pattern.SubexpNames()[1] == "" {
			start, end = from+at[2], from+at[3]
		}
		if secret := text[start:end]; end <= done || entropy(secret) <= r.Entropy || r.isExample(secret) {
			continue
		}
		// Vendors lengthen their tokens faster than the rules follow.
		done = wordBytes.skip(text, end)
		matches = append(matches, match{start, done, formatLabel(r.ID, text[start:done])})
	}
	return matches
}

func formatLabel(id, secret string) label {
	if len(secret) < minDigestBytes || entropy(secret) < minDigestEntropy {
		return newLabel(id, id, id)
	}
	return newLabel(id, id, secret)
}

// formatValues gives the strings by which a match is known when it returns.
func formatValues(text string, m match) []value {
	parts := []string{text[m.start:m.end]}
	if m.kind == privateKeyID {
		parts, _ = keyBody(parts[0], 0, len(parts[0]))
	}
	values := make([]value, len(parts))
	for i, part := range parts {
		values[i] = value{text: strings.Clone(part), label: m.label}
	}
	return values
}

// entropy is Shannon's, in bits for each byte, as gitleaks' thresholds expect.
func entropy(text string) float64 {
	var counts [256]int
	for i := range len(text) {
		counts[text[i]]++
	}
	bits := 0.0
	for _, count := range counts {
		if count > 0 {
			share := float64(count) / float64(len(text))
			bits -= share * math.Log2(share)
		}
	}
	return bits
}
