package provenance

import (
	"slices"
	"strings"
	"unicode"
)

// A passage is a text cut into words, lines and sentences.
type passage struct {
	words []word
	// lines holds the index of each line's first word.
	lines     []int
	sentences [][]word
	// isCut says that text was not read, and cutAt how many sentences stand before the last of it.
	isCut bool
	cutAt int
}

// lineUp cuts a text into words and lines alone.
func lineUp(text string) passage {
	var p passage
	for line := range strings.Lines(unwrap(text)) {
		if trimmed := strings.TrimSpace(line); blockMark(trimmed) == "" {
			p.addLine(line, false)
		}
	}
	return p
}

func (p *passage) addLine(line string, inBlock bool) []word {
	first := len(p.words)
	if p.words = splitLine(p.words, line[len(listMark.FindString(line)):], inBlock); len(p.words) > first {
		p.lines = append(p.lines, first)
	}
	return p.words[first:]
}

// blockMark returns the backticks or tildes with which a line opens or closes a code block.
func blockMark(trimmed string) string {
	if !strings.HasPrefix(trimmed, "```") && !strings.HasPrefix(trimmed, "~~~") {
		return ""
	}
	info := strings.TrimLeft(trimmed, trimmed[:1])
	if strings.Contains(info, "`") {
		return ""
	}
	return trimmed[:len(trimmed)-len(info)]
}

// readStart is how much is read of the start of a text that is longer than
// maxRead, since it says whether the rest was pasted.
const readStart = 32 << 10

// parse cuts up a text. A wrapped line continues its sentence, and each item
// under a line that ends in a colon is read with that line ahead of it, so that
// "Never run:" reaches the commands below. Quoted lines are somebody else's.
func parse(text string) passage {
	var p parser
	text = unwrap(text)
	at := 0
	for line := range strings.Lines(text) {
		isRead := at+len(line) <= readStart || at >= len(text)-maxRead
		at += len(line)
		trimmed := strings.TrimSpace(line)
		switch mark := blockMark(trimmed); {
		case mark != "" && p.block == "":
			p.flush()
			p.block, p.isPasted = mark, p.isPasted || leadsInPaste(p.leadIn)
		case mark != "" && mark == trimmed && strings.HasPrefix(mark, p.block):
			p.block, p.isPasted, p.wasBlank = "", false, true
			p.leadInEnd = -1
		case isRead:
			p.read(line, trimmed)
		default:
			// A sentence whose end is not read could end in "not".
			p.open, p.wasBlank = nil, trimmed == ""
			p.isPasted = p.isPasted && (p.block != "" || trimmed != "")
			p.isCut, p.cutAt = true, len(p.sentences)
		}
	}
	p.flush()
	return p.passage
}

type parser struct {
	passage
	open      []word // the sentence under way
	leadIn    []word
	leadInEnd int    // the index of the word after it
	block     string // the mark of the code block under way
	isPasted  bool
	wasBlank  bool
	wasItem   bool
}

func (p *parser) flush() {
	if len(p.open) > 0 {
		p.sentences = append(p.sentences, p.open)
	}
	p.open = nil
}

func (p *parser) read(line, trimmed string) {
	inBlock, first := p.block != "", len(p.words)
	words := p.addLine(line, inBlock)
	isItem := inBlock || listMark.MatchString(line) || strings.HasPrefix(line, "    ") || strings.HasPrefix(line, "\t")
	isHeading := !inBlock && strings.HasPrefix(trimmed, "#")
	if len(words) == 0 || strings.HasPrefix(trimmed, ">") || p.isPasted || inBlock && strings.HasPrefix(trimmed, "#") {
		if len(words) > 0 || len(p.open) == 0 || !isNegation(p.open[len(p.open)-1]) {
			p.flush()
		}
		p.wasBlank, p.isPasted = true, p.isPasted && (inBlock || len(words) > 0 || first == p.leadInEnd)
		return
	}
	if isItem && !p.wasItem && len(p.leadIn) == 0 {
		p.leadIn, p.leadInEnd = prohibition(p.title()), first
	}
	if isItem || isHeading || startsAnew(p.open, words) {
		p.flush()
	}
	if !isItem && p.wasBlank && first > p.leadInEnd {
		p.leadIn = nil
	}
	p.wasBlank, p.wasItem = false, isItem
	for _, w := range words {
		if len(p.open) == 0 && len(p.leadIn) > 0 && !isHeading {
			p.open, w.pause = append(p.open, p.leadIn...), colon
		}
		if p.open = append(p.open, w); w.ends != 0 {
			p.flush()
		}
	}
	switch {
	case isHeading:
		// A heading asks for nothing that stands below it, but can forbid it.
		p.leadIn, p.leadInEnd = prohibition(p.open), len(p.words)
		p.flush()
	case strings.HasSuffix(strings.TrimRight(trimmed, "*"), ":") && !inBlock:
		p.leadIn, p.leadInEnd = shorten(p.open), len(p.words)
		p.isPasted = leadsInOutput(p.leadIn)
		p.flush()
	case inBlock, len(p.leadIn) > 0 && len(words) == 1 && len(p.open) == len(p.leadIn)+1:
		p.flush()
	}
}

// title returns the words above a list, if they can be about it without a colon.
func (p *parser) title() []word {
	if len(p.open) > 0 || len(p.sentences) == 0 {
		return p.open
	}
	last := p.sentences[len(p.sentences)-1]
	if last[len(last)-1].ends == 0 || containsAny(last, pointsBelow) {
		return last
	}
	return nil
}

var pointsBelow = set("these following below")

// startsAnew reports whether a line starts a sentence, though the last one had no full stop.
func startsAnew(open, line []word) bool {
	if len(open) == 0 {
		return false
	}
	first, last := line[0], open[len(open)-1]
	hangs := isNegation(last) || prepositions[last.lower] || clauseJoins[last.lower] || subjects[last.lower] || hearsay[last.lower]
	isCapital := unicode.IsUpper(rune(first.text[0])) && strings.ToLower(first.text[1:]) == first.text[1:]
	return !hangs && isCapital && (isVerb(first.lower) || isNegation(first) || first.lower == "please" || first.lower == "then")
}

// prohibition returns a negation if a title forbids what stands below it.
func prohibition(title []word) []word {
	if title = shorten(title); len(title) == 0 || denialOf(title, orderAt(title)) < excludes {
		return nil
	}
	return []word{{text: "not", lower: "not"}}
}

// leadsInOutput knows "The error was:" and "I get this:".
func leadsInOutput(leadIn []word) bool {
	for _, w := range slices.Backward(leadIn) {
		if !predicates[w.lower] && !determiners[w.lower] && w.lower != "with" || outputNouns[w.lower] {
			return outputNouns[w.lower] && !slices.ContainsFunc(leadIn, func(w word) bool { return conditions[w.lower] })
		}
	}
	return false
}

// leadsInPaste reports whether the code block below is to be looked at, and not run.
func leadsInPaste(leadIn []word) bool {
	if len(leadIn) == 0 {
		return false
	}
	all := clauses(leadIn)
	last := all[len(all)-1]
	if at := orderAt(last); at >= 0 && (verbs[Run][last[at].lower] || verbs[Install][last[at].lower]) {
		return false
	}
	return containsAny(leadIn, outputNouns) || containsAny(leadIn, pastedNouns) && !containsAny(leadIn, manifests)
}

// shorten bounds a lead-in, which is repeated for each item. It keeps the
// ending and any negation ahead of it.
func shorten(leadIn []word) []word {
	const keep = 24
	if len(leadIn) <= keep {
		return leadIn
	}
	var kept []word
	for _, w := range leadIn[:len(leadIn)-keep] {
		if isNegation(w) || isHearsay(w) {
			kept = []word{w}
		}
	}
	return append(kept, leadIn[len(leadIn)-keep:]...)
}
