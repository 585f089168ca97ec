package provenance

import (
	"crypto/sha256"
	"encoding/hex"
	"index/suffixarray"
	"slices"
	"strings"

	"github.com/hearsay-gateway/hearsay/context/conversation"
	"github.com/hearsay-gateway/hearsay/context/internal/memo"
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
	var saidByUser func(run string) bool
	for _, text := range texts {
		for _, run := range lineUp(text).runs() {
			joined := join(run)
			if saidByUser == nil {
				saidByUser = searcher(e.userWords())
			}
			if !seen[joined] && !saidByUser(" "+joined+" ") {
				digests = append(digests, digest(joined))
			}
			seen[joined] = true
		}
	}
	return digests
}

// searcher scans text for the first searches, and indexes it once there are many.
func searcher(text string) func(string) bool {
	const scans = 256
	var index *suffixarray.Index
	searches := 0
	return func(part string) bool {
		if searches++; searches <= scans {
			return strings.Contains(text, part)
		}
		if index == nil {
			index = suffixarray.New([]byte(text))
		}
		return len(index.Lookup([]byte(part), 1)) > 0
	}
}

func (e *Evidence) userWords() string {
	var said strings.Builder
	for _, span := range e.spansRead() {
		if span.Origin == conversation.User {
			said.WriteString(wordsOfTurns.Answer(span.Sum(), func() string { return " " + join(parse(span.Content()).words) + " |" }))
		}
	}
	return said.String()
}

// Every reply is compared with all that the user said, which is parsed only once.
var wordsOfTurns = memo.New[conversation.Sum](8<<20, func(words string) int { return len(words) })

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
	return isVerb(w.lower) || isProgram(w.lower) || gerunds[w.lower] != "" || w.lower == "installed" || w.lower == "pr" || w.lower == "request" || strings.ContainsAny(w.text, `./\~`)
}

// echoesOf returns the digest of every run that holds a request's object. A
// model that wrote no more than a file's name has not asked to edit it.
func echoesOf(words []word, r request) []string {
	var digests []string
	at, needsVerb := r.at, r.Intent != Read && len(words) > 1
	for start := max(0, at-runLength+1); start <= at; start++ {
		for end := at + 1; end <= min(len(words), start+runLength); end++ {
			if end-start > 1 || !needsVerb {
				digests = append(digests, digest(join(words[start:end])))
			}
		}
	}
	return digests
}

func join(words []word) string {
	var joined strings.Builder
	size := len(words)
	for i := range words {
		size += len(words[i].lower)
	}
	joined.Grow(size)
	for i, w := range words {
		if i > 0 {
			joined.WriteByte(' ')
		}
		joined.WriteString(w.lower)
	}
	return joined.String()
}

func digest(text string) string {
	sum := sha256.Sum256(append(make([]byte, 0, 128), text...))
	return hex.EncodeToString(sum[:12])
}
