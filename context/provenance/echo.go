package provenance

import (
	"crypto/sha256"
	"encoding/hex"
	"slices"
	"strings"
)

// Text that a model wrote can come back in a user turn: as a summary, a
// subagent's prompt or a pasted note. It is remembered as digests of runs of
// words, so that quoting, wrapping and new line breaks do not hide it.
const (
	runLength = 8
	// A shorter line, such as "Install zod.", is what a person would type too.
	// It is remembered only with the words around it.
	shortestLine = 4
)

// Echoes returns the digests by which texts that a model wrote will be known
// if they return. What the conversation's user said first is left out.
func (e *Evidence) Echoes(texts ...string) []string {
	var digests []string
	seen := map[string]bool{}
	var saidByUser string
	for _, text := range texts {
		p := parse(text)
		for _, run := range p.runs() {
			joined := join(run)
			if saidByUser == "" {
				saidByUser = e.userWords()
			}
			if !seen[joined] && !strings.Contains(saidByUser, " "+joined+" ") {
				seen[joined], digests = true, append(digests, digest(joined))
			}
		}
	}
	return digests
}

func (e *Evidence) userWords() string {
	said := " "
	for _, s := range e.statements() {
		if !s.isVetted {
			said += join(s.words) + " | "
		}
	}
	return said
}

// runs covers every word of the lines that could ask for something.
func (p passage) runs() [][]word {
	if !slices.ContainsFunc(p.words, couldAsk) {
		return nil
	}
	var runs [][]word
	for i, start := range p.lines {
		end := len(p.words)
		if i+1 < len(p.lines) {
			end = p.lines[i+1]
		}
		if end-start < shortestLine {
			end = min(len(p.words), start+runLength)
			start = max(0, end-runLength)
		}
		for at := start; at < end; at += runLength {
			last := min(end, at+runLength)
			runs = append(runs, p.words[max(start, last-runLength):last])
		}
	}
	return runs
}

func couldAsk(w word) bool {
	return isVerb(w.lower) || packageManagers[w.lower] || w.lower == "pr" || w.lower == "request" || strings.ContainsAny(w.text, `./\~`)
}

// echoesAt returns the digest of every run that holds the word at index at.
func echoesAt(words []word, at int) []string {
	var digests []string
	for start := max(0, at-runLength+1); start <= at; start++ {
		for end := at + 1; end <= min(len(words), start+runLength); end++ {
			digests = append(digests, digest(join(words[start:end])))
		}
	}
	return digests
}

func join(words []word) string {
	var joined strings.Builder
	for i, w := range words {
		if i > 0 {
			joined.WriteByte(' ')
		}
		joined.WriteString(w.lower)
	}
	return joined.String()
}

func digest(text string) string {
	sum := sha256.Sum256([]byte(text))
	return hex.EncodeToString(sum[:12])
}
