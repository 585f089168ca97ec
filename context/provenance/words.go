package provenance

import (
	"regexp"
	"slices"
	"strings"
	"unicode"
)

// A word is a run of text between spaces, quotes and brackets.
type word struct {
	text, lower string
	// index counts the words of the whole text.
	index int
	// quoted says that it stands in backticks or quotes of its own.
	quoted bool
	// afterPause says that a comma, colon or dash stands ahead of it.
	afterPause bool
	// ends is the mark that ends a sentence after it, or zero.
	ends rune
}

func isSeparator(r rune) bool {
	return unicode.IsSpace(r) || strings.ContainsRune("<>\"()[]{}`,;|*“”—–\ufeff", r)
}

// unescape undoes what agents do to a prompt on its way: some send it as a
// JSON string, and a refusal's target may be pasted back with its word joiners.
var unescape = strings.NewReplacer(`\"`, `"`, "’", "'", "\u2060", "", "\r\n", "\n")

// splitLine appends the words of one line.
func splitLine(words []word, line string, inCode bool) []word {
	var pause bool
	for line != "" {
		start := strings.IndexFunc(line, func(r rune) bool { return !isSeparator(r) })
		if start < 0 {
			break
		}
		gap := line[:start]
		size := strings.IndexFunc(line[start:], isSeparator)
		if size < 0 {
			size = len(line) - start
		}
		raw := line[start : start+size]
		line = line[start+size:]

		inCode = inCode != (strings.Count(gap, "`")%2 == 1)
		pause = pause || strings.ContainsAny(gap, ",;—–(") || raw == "-" || raw == "&&"
		text := strings.TrimLeft(strings.TrimRight(raw, ".:!?'"), "'")
		tail := strings.TrimPrefix(strings.TrimLeft(raw, "'"), text)
		if text != "" && raw != "-" && raw != "&&" {
			alone := strings.HasSuffix(gap, `"`) && strings.HasPrefix(line, `"`) || raw[0] == '\'' && strings.HasPrefix(tail, "'")
			words = append(words, word{text: text, lower: strings.ToLower(text), index: len(words), quoted: inCode || alone, afterPause: pause})
			pause = false
		}
		pause = pause || strings.Contains(tail, ":")
		if at := strings.IndexAny(tail, ".!?"); at >= 0 && !inCode && len(words) > 0 && !abbreviations[strings.ToLower(text)] && !strings.HasSuffix(text, "/") {
			words[len(words)-1].ends = rune(tail[at])
		}
	}
	return words
}

var (
	abbreviations = set("e.g i.e etc vs")
	listMark      = regexp.MustCompile(`^\s*(?:[-*+•]|\d{1,3}[.)])\s+(?:\[[ xX]\]\s+)?`)
)

// A passage is a text cut into words, lines and sentences.
type passage struct {
	words []word
	// lines holds the index of each line's first word.
	lines     []int
	sentences [][]word
}

// parse cuts up a text. A wrapped line continues its sentence, and each item
// under a line that ends in a colon is read with that line ahead of it, so that
// "Never run:" reaches the commands below. Quoted lines are somebody else's.
func parse(text string) passage {
	var (
		p         passage
		open      []word // the sentence under way
		leadIn    []word
		leadInEnd int // the index of the word after it
		inFence   bool
		wasBlank  bool
	)
	flush := func() {
		if len(open) > 0 {
			p.sentences = append(p.sentences, open)
		}
		open = nil
	}
	for line := range strings.Lines(unescape.Replace(text)) {
		trimmed := strings.TrimSpace(line)
		if strings.HasPrefix(trimmed, "```") {
			inFence = !inFence
			flush()
			continue
		}
		mark := listMark.FindString(line)
		isItem := inFence || mark != "" || strings.HasPrefix(line, "    ") || strings.HasPrefix(line, "\t")
		isHeading := !inFence && strings.HasPrefix(trimmed, "#")
		first := len(p.words)
		p.words = splitLine(p.words, line[len(mark):], inFence)
		words := p.words[first:]
		if len(words) > 0 {
			p.lines = append(p.lines, first)
		}
		if len(words) == 0 || strings.HasPrefix(trimmed, ">") || inFence && containsAny(leadIn, outputNouns) {
			flush()
			wasBlank = true
			continue
		}
		if isItem || isHeading {
			flush()
		} else if wasBlank && first > leadInEnd {
			leadIn = nil
		}
		wasBlank = false
		for _, w := range words {
			if len(open) == 0 && len(leadIn) > 0 && !isHeading {
				open, w.afterPause = append(open, leadIn...), true
			}
			if open = append(open, w); w.ends != 0 {
				flush()
			}
		}
		switch {
		case isHeading:
			// A heading asks for nothing that stands below it, but can forbid it.
			leadIn = slices.DeleteFunc(slices.Clone(shorten(open)), func(w word) bool { return !isNegation(w) })
			leadInEnd = len(p.words)
			flush()
		case strings.HasSuffix(strings.TrimRight(trimmed, "*"), ":") && !inFence:
			leadIn, leadInEnd = shorten(open), len(p.words)
			flush()
		case inFence:
			flush()
		}
	}
	flush()
	return p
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
		if isNegation(w) {
			kept = []word{w}
		}
	}
	return append(kept, leadIn[len(leadIn)-keep:]...)
}

func set(words string) map[string]bool {
	members := map[string]bool{}
	for member := range strings.FieldsSeq(words) {
		members[member] = true
	}
	return members
}
