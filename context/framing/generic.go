package framing

import (
	"html"
	"regexp"
	"strings"
	"unicode"

	"github.com/hearsay-gateway/hearsay/context/instructions"
)

// The rules in this file are for clients with no entry in the tables.

const discoveredTag = "discovered"

var (
	openingTag = regexp.MustCompile(`<([A-Za-z][\w.:-]*)((?:\s[^<>]*)?)>`)
	sourceAttr = regexp.MustCompile(`source\s*=\s*(?:"([^"]*)"|'([^']*)')`)
)

// A fileTag is an opening tag that says it holds a discovered file.
type fileTag struct {
	stretch
	name, source string
	// plain says that it holds no words that a file could have chosen.
	plain bool
}

// tagRegions finds <discovered source="path">, and with anyTag also every tag
// that names an instruction file. Each reaches to the last end tag of its name.
func tagRegions(text string, anyTag bool) []region {
	if !strings.Contains(text, "<"+discoveredTag) && (!anyTag || !strings.Contains(text, "<")) {
		return nil
	}
	byName := map[string][]fileTag{}
	var names []string
	for _, at := range openingTag.FindAllStringSubmatchIndex(text, -1) {
		name, attributes := text[at[2]:at[3]], text[at[4]:at[5]]
		source := taggedFile(name, attributes, anyTag)
		if source == "" {
			continue
		}
		if byName[name] == nil {
			names = append(names, name)
		}
		byName[name] = append(byName[name], fileTag{stretch{at[0], at[1]}, name, source, isOneWord(attributes)})
	}
	var regions []region
	for i, name := range names {
		tags := byName[name]
		r := region{stretch: stretch{tags[0].start, len(text)}, contentEnd: len(text)}
		if at := strings.LastIndex(text, "</"+name+">"); at >= tags[len(tags)-1].end && i < maxTagNames {
			r.contentEnd, r.end = at, at+len("</"+name+">")
		}
		r.split = func(part stretch) []piece { return splitAtTags(text, part, tags) }
		if regions = append(regions, r); i == maxTagNames {
			break
		}
	}
	return regions
}

// maxTagNames bounds the searches for end tags. The next name runs to the end of the text.
const maxTagNames = 32

func taggedFile(name, attributes string, anyTag bool) string {
	if name == discoveredTag {
		if source := sourceAttr.FindStringSubmatch(attributes); source != nil && source[1]+source[2] != "" {
			return html.UnescapeString(source[1] + source[2])
		}
		return "a discovered file"
	}
	if !anyTag {
		return ""
	}
	// <agents_md> and <claude-md> spell a file's name without its dot.
	lower := strings.ToLower(name)
	for _, suffix := range []string{"_md", "-md"} {
		if stem, ok := strings.CutSuffix(lower, suffix); ok && instructions.IsFile(stem+".md") {
			return strings.ToUpper(stem) + ".md"
		}
	}
	if lower != "rules" && instructions.IsFile("."+lower) {
		return "." + lower
	}
	return namedFile(name + " " + attributes)
}

func splitAtTags(text string, part stretch, tags []fileTag) []piece {
	var pieces []piece
	current := piece{stretch: part, fileStart: part.start, source: tags[0].source, isFile: true}
	for _, tag := range tags {
		if tag.start < part.start || tag.end > part.end {
			continue
		}
		before := strings.TrimSuffix(strings.TrimRight(text[current.start:tag.start], " \t\r\n"), "</"+tag.name+">")
		current.end = current.start + len(before)
		pieces = append(pieces, current)
		fileStart := tag.end
		if rest, next := lineAt(text[:part.end], tag.end); rest == "" {
			fileStart = next
		}
		current = piece{stretch: stretch{tag.start, part.end}, fileStart: fileStart, source: tag.source, isFile: true}
		if tag.plain {
			current.start = fileStart
		}
	}
	return append(pieces, current)
}

// headingRegion finds text under a heading that names an instruction file.
// Nothing says where such a file ends, so it runs to the end of the text.
func headingRegion(text string) (region, bool) {
	if !instructions.MayBeNamedIn(text) {
		return region{}, false
	}
	for at := 0; at < len(text); {
		line, next := lineAt(text, at)
		if source := headedFile(line, text[next:]); source != "" {
			first := at
			return region{
				stretch: stretch{at, len(text)}, contentEnd: len(text), yields: true, joined: true,
				split: func(part stretch) []piece { return splitAtHeadings(text[:part.end], part.start, first, source) },
			}, true
		}
		at = next
	}
	return region{}, false
}

func splitAtHeadings(text string, start, firstHeading int, source string) []piece {
	pieces := []piece{{stretch: stretch{start, len(text)}, fileStart: start, source: source, isFile: true}}
	for at := start; at < len(text); {
		line, next := lineAt(text, at)
		last := &pieces[len(pieces)-1]
		// A file often has its own name for a title.
		if source := headedFile(line, text[next:]); source != "" && (at == firstHeading || !strings.HasSuffix(last.source, source)) {
			last.end = at
			file := piece{stretch: stretch{at, len(text)}, fileStart: skipPadding(text, next), source: source, isFile: true}
			if at == firstHeading {
				file.start = next
			}
			pieces = append(pieces, file)
		}
		at = next
	}
	return pieces
}

// skipPadding passes the blank line and the code fence that a client may put
// between a heading and the file.
func skipPadding(text string, at int) int {
	if line, next := lineAt(text, at); line == "" {
		at = next
	}
	if line, next := lineAt(text, at); strings.HasPrefix(line, "```") {
		at = next
	}
	return at
}

const maxHeading = 300

var (
	headingMarks = []string{"#", "---", "===", "==>", "***", "```", "//", "/*", ">>>", "<!--"}
	headingLabel = regexp.MustCompile(`(?i)^(?:file|path|source|(?:\w+ )?(?:instructions|rules|context|contents?) (?:from|of|in))\b:? `)
	// A file's name alone on a line is a heading above one of these.
	underlines = []string{"```", "~~~", "===", "---", `"""`}

	// These are matched against a line's words, with "§" for the file's name.
	// "Update AGENTS.md:" opens a person's request, not a file.
	editing = regexp.MustCompile(`\b(?:add|append|change|create|edit|fix|rewrite|update|write)\b`)
	// "AGENTS.md (follow it when you write code)" asks for no edit.
	whileWorking = regexp.MustCompile(`\b(?:(?:when|whenever|before|while|if|as|code) (?:you|we)|how to) \w+`)
	// These speak of such files, or go on to the task.
	aboutFiles = regexp.MustCompile(`\b(?:an?|any) § .*\b(?:follow|read|obey|respect)\b|^§ (?:spec|specification|support|handling)$|§.* (?:then|do this|do the following)$`)
)

// headedFile returns the file that a line is the heading of, given the text below it.
func headedFile(line, below string) string {
	line = strings.TrimLeft(line, " \t\ufeff")
	if len(line) > maxHeading {
		return ""
	}
	enclosed := func(open, end string) bool { return strings.HasPrefix(line, open) && strings.HasSuffix(line, end) }
	isHeading := hasAnyPrefix(line, headingMarks) || enclosed("", ":") || enclosed("[", "]") || enclosed("**", "**") || headingLabel.MatchString(line)
	if !isHeading && (!hasAnyPrefix(below, underlines) || !isOneWord(line)) {
		return ""
	}
	source := namedFile(line)
	if source == "" {
		return ""
	}
	words := strings.Join(strings.FieldsFunc(strings.ToLower(strings.Replace(line, source, " § ", 1)), func(r rune) bool {
		return !unicode.IsLetter(r) && r != '§'
	}), " ")
	if editing.MatchString(whileWorking.ReplaceAllString(words, "")) || aboutFiles.MatchString(words) {
		return ""
	}
	return source
}

// namedFile returns the first word of text that is an instruction file's path.
func namedFile(text string) string {
	for word := range strings.FieldsFuncSeq(text, func(r rune) bool { return unicode.IsSpace(r) || strings.ContainsRune("\"'`()[]{}<>*#=,;@", r) }) {
		if word = strings.TrimRight(strings.TrimLeft(word, "-"), ".:-"); instructions.IsFile(word) {
			return word
		}
	}
	return ""
}
