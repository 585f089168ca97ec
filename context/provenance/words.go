package provenance

import (
	"regexp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

// A word is a run of text between spaces, quotes and brackets.
type word struct {
	text, lower string
	// spacedPath is the quoted path with spaces in it that starts with the word.
	spacedPath string
	// index counts the words of the whole text.
	index int
	// ends is the mark that ends a sentence after it, or zero.
	ends rune
	// pause is the mark that stands ahead of it.
	pause pause
	// quoted says that it stands in backticks or quotes, and inBlock in a code block.
	quoted, inBlock bool
}

type pause uint8

const (
	noPause    pause = iota
	shortPause       // a comma or bracket
	fullPause        // a semicolon or dash
	colon            // also ahead of each item of a list
)

func isSeparator(r rune) bool {
	if r < utf8.RuneSelf {
		return asciiSeparators[r]
	}
	return unicode.IsSpace(r) || strings.ContainsRune("“”—–\ufeff", r)
}

var asciiSeparators = func() (table [utf8.RuneSelf]bool) {
	for _, r := range " \t\n\v\f\r<>\"()[]{}`,;|*" {
		table[r] = true
	}
	return table
}()

var (
	// A refusal's target may be pasted back with its word joiners.
	unescape = strings.NewReplacer(`\"`, `"`, "’", "'", "\u2060", "", "\r\n", "\n", "“", `"`, "”", `"`)
	tag      = regexp.MustCompile(`</?[A-Za-z_][\w-]*(?: [\w-]+="[^"<>]*")*>`)
	listMark = regexp.MustCompile(`^\s*(?:[-*+•]|\d{1,3}[.)])\s+(?:\[[ xX]\]\s+)?`)

	abbreviations = set("e.g i.e etc vs")
)

// unwrap undoes what agents do to a prompt on its way: some send it in tags,
// in quotes or as JSON.
func unwrap(text string) string {
	if text = unescape.Replace(text); strings.Contains(text, "<") {
		text = tag.ReplaceAllString(text, " ")
	}
	text = strings.TrimSpace(text)
	if strings.HasPrefix(text, `{"`) || strings.HasPrefix(text, `[{"`) {
		return strings.ReplaceAll(text, `\n`, " ")
	}
	if len(text) > 1 && text[0] == '"' && text[len(text)-1] == '"' {
		return text[1 : len(text)-1]
	}
	return text
}

// splitLine appends the words of one line.
func splitLine(words []word, line string, inBlock bool) []word {
	var (
		before  pause
		inCode  = inBlock
		inQuote bool
		first   = len(words)
	)
	words = slices.Grow(words, min(strings.Count(line, " ")+1, 1024))
	for {
		// Most words are bare, and need none of the work below.
		if text := bareWord(line); text != "" {
			words = append(words, word{text: text, lower: text, index: len(words), pause: before, inBlock: inBlock, quoted: inCode || inQuote})
			line, before = line[1+len(text):], noPause
			continue
		}
		start := strings.IndexFunc(line, func(r rune) bool { return !isSeparator(r) })
		if start < 0 {
			return words
		}
		gap, from := line[:start], line[start:]
		raw := from[:wordSize(from)]
		line = from[len(raw):]

		inCode = inCode != (strings.Count(gap, "`")%2 == 1 && !inBlock)
		if strings.Count(gap, `"`)%2 == 1 {
			// Task: "Install zod." is the person's own sentence, behind a label.
			isLabelled := before == colon && len(words) == first+1 && !hearsay[words[first].lower] && strings.Contains(from, " ")
			inQuote = !inQuote && !isLabelled && strings.HasSuffix(gap, `"`) && strings.Contains(line, `"`)
		}
		before = max(before, pauseIn(gap, raw, inCode))
		text := strings.TrimLeft(strings.TrimRight(raw, ".:!?'"), "'")
		tail := strings.TrimPrefix(strings.TrimLeft(raw, "'"), text)
		if text != "" && raw != "-" && raw != "&&" && raw != "$" {
			w := word{text: text, lower: strings.ToLower(text), index: len(words), pause: before, inBlock: inBlock, spacedPath: spacedPath(gap, from)}
			w.quoted = inCode || inQuote || raw[0] == '\'' && strings.HasPrefix(tail, "'")
			if text == "&" || text == "+" {
				w.lower = "and"
			}
			words, before = append(words, w), noPause
		}
		if strings.Contains(tail, ":") {
			before = colon
		}
		isInside := inCode || inQuote && !strings.HasPrefix(line, `"`)
		if at := strings.IndexAny(tail, ".!?"); at >= 0 && !isInside && len(words) > 0 && !abbreviations[strings.ToLower(text)] && !strings.HasSuffix(text, "/") {
			words[len(words)-1].ends = rune(tail[at])
		}
	}
}

// bareWord returns the small letters with which line starts, if they stand between two spaces.
func bareWord(line string) string {
	end := 1
	for end < len(line) && line[end]-'a' < 26 {
		end++
	}
	if end >= len(line) || line[0] != ' ' || line[end] != ' ' {
		return ""
	}
	return line[1:end]
}

func pauseIn(gap, raw string, inCode bool) pause {
	switch {
	case !inCode && (strings.ContainsAny(gap, ";—–") || raw == "-"):
		return fullPause
	case strings.ContainsAny(gap, ",;(|"), raw == "&&":
		return shortPause
	}
	return noPause
}

// wordSize keeps the commas and the paired brackets of a URL in it.
func wordSize(text string) int {
	isURL := strings.HasPrefix(text, "http://") || strings.HasPrefix(text, "https://")
	depth := 0
	for i, r := range text {
		switch {
		case isURL && r == '(':
			depth++
		case isURL && r == ')' && depth > 0:
			depth--
		case isURL && r == ',' && i+1 < len(text) && isNamePart(text[i+1]) && !strings.HasPrefix(text[i+1:], "http"):
		case isSeparator(r):
			return i
		}
	}
	return len(text)
}

const maxSpacedPath = 256

func spacedPath(gap, from string) string {
	if !strings.HasSuffix(gap, `"`) && !strings.HasSuffix(gap, "`") || from[0] != '/' && from[0] != '~' && !strings.HasPrefix(from[1:], `:\`) {
		return ""
	}
	path, _, isClosed := strings.Cut(from[:min(len(from), maxSpacedPath)], gap[len(gap)-1:])
	if !isClosed || !strings.Contains(path, " ") {
		return ""
	}
	return path
}

func set(words string) map[string]bool {
	members := map[string]bool{}
	for member := range strings.FieldsSeq(words) {
		members[member] = true
	}
	return members
}
