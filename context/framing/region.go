package framing

import (
	"cmp"
	"regexp"
	"slices"
	"strings"
)

// A stretch is a range of bytes in a text.
type stretch struct{ start, end int }

// minus returns what is left of s outside the sorted, disjoint stretches taken.
func (s stretch) minus(taken []stretch) []stretch {
	var left []stretch
	for _, t := range taken {
		if t.end <= s.start || t.start >= s.end {
			continue
		}
		if t.start > s.start {
			left = append(left, stretch{s.start, t.start})
		}
		s.start = t.end
	}
	if s.start < s.end {
		left = append(left, s)
	}
	return left
}

// add returns taken with the parts of s that it lacked, still sorted.
func add(taken []stretch, s stretch) []stretch {
	taken = append(taken, s.minus(taken)...)
	slices.SortFunc(taken, func(a, b stretch) int { return cmp.Compare(a.start, b.start) })
	return taken
}

// A region is the part of a text that one framing covers, markers included.
type region struct {
	stretch
	// contentEnd is where the closing marker starts, or end.
	contentEnd int
	// yields says that another region inside this one takes precedence.
	yields bool
	joined bool
	// split cuts a part of the region into files.
	split func(part stretch) []piece
}

// A piece is a stretch to fence.
type piece struct {
	stretch
	fileStart int
	source    string
	isFile    bool
	joined    bool
}

// resolve gives each byte that any region covers to one of them, and returns
// the pieces to fence and all that is covered. A marker that a file imitates
// can therefore only make the fenced part larger.
func resolve(text string, regions []region) (pieces []piece, covered []stretch) {
	slices.SortStableFunc(regions, func(a, b region) int {
		if a.yields != b.yields {
			if b.yields {
				return -1
			}
			return 1
		}
		return cmp.Compare(a.start, b.start)
	})
	for _, r := range regions {
		for _, part := range (stretch{r.start, r.contentEnd}).minus(covered) {
			for _, p := range r.split(part) {
				p.end = p.start + len(strings.TrimRight(text[p.start:p.end], " \t\r\n"))
				p.start = p.end - len(strings.TrimLeft(text[p.start:p.end], "\r\n"))
				if p.joined = r.joined; p.start < p.end {
					pieces = append(pieces, p)
				}
			}
		}
		covered = add(covered, r.stretch)
	}
	slices.SortFunc(pieces, func(a, b piece) int { return cmp.Compare(a.start, b.start) })
	return pieces, covered
}

// lineAt returns the line that starts at start, without trailing space, and
// where the next one starts.
func lineAt(text string, start int) (line string, next int) {
	next = len(text)
	if i := strings.IndexByte(text[start:], '\n'); i >= 0 {
		next = start + i + 1
	}
	return strings.TrimRight(text[start:next], " \t\r\n"), next
}

// locate finds the framing in text.
func (f *framing) locate(text string) (region, bool) {
	start, found := f.opening(text)
	if !found {
		return region{}, false
	}
	r := region{stretch: stretch{start, len(text)}, contentEnd: len(text), yields: f.list, joined: f.joined}
	if f.closes != "" && (!f.moves || !strings.Contains(text[:start], f.closes)) {
		if at := strings.LastIndex(text, f.closes); at > start {
			r.contentEnd, r.end = at, at+len(f.closes)
		}
	}
	r.split = func(part stretch) []piece { return f.split(text[:part.end], part.start) }
	return r, true
}

func (f *framing) opening(text string) (int, bool) {
	if f.first {
		trimmed := strings.TrimLeft(text, " \t\r\n")
		return len(text) - len(trimmed), strings.HasPrefix(trimmed, f.opens)
	}
	from := strings.Index(text, f.after)
	for from >= 0 {
		i := strings.Index(text[from:], f.opens)
		if i < 0 {
			break
		}
		start := from + i
		line, next := lineAt(text, start)
		if (start == 0 || text[start-1] == '\n') && (f.heading == nil || line == f.opens || f.heading.MatchString(line)) {
			return start, true
		}
		from = next
	}
	return 0, false
}

// split cuts text[start:] at the framing's headings. Only a line that a file
// could not fill with words of its own stays outside the fences.
func (f *framing) split(text string, start int) []piece {
	var pieces []piece
	current := piece{stretch: stretch{start: start}, fileStart: start, source: f.source, isFile: !f.list}
	begin := func(at int, next piece) {
		current.end = f.beforeFooter(text[:at], current.start)
		pieces = append(pieces, current)
		current = next
	}
	for at := start; at < len(text); {
		line, next := lineAt(text, at)
		if path, plain, ok := matchMarker(f.heading, line); ok {
			if blank, after := lineAt(text, next); f.spaced && blank == "" {
				next = after
			}
			file := piece{stretch: stretch{start: at}, fileStart: next, source: cmp.Or(path, f.source), isFile: true}
			if plain {
				file.start = next
			}
			begin(at, file)
		} else if at == start && line == f.opens {
			current.start, current.fileStart = next, next
		} else if hasAnyPrefix(line, f.then) {
			begin(at, piece{stretch: stretch{start: at}, fileStart: at, source: listSource(line)})
		}
		at = next
	}
	begin(len(text), piece{})
	return pieces
}

func listSource(line string) string {
	if strings.HasPrefix(line, "<mcp") {
		return mcpSource
	}
	return skillsSource
}

// beforeFooter returns where text ends once the agent's lines are taken off.
func (f *framing) beforeFooter(text string, start int) int {
	for {
		end := start + len(strings.TrimRight(text[start:], " \t\r\n"))
		lineStart := start + strings.LastIndexByte(text[start:end], '\n') + 1
		if _, plain, ok := matchMarker(f.footer, text[lineStart:end]); !ok || !plain {
			return end
		}
		text = text[:lineStart]
	}
}

// matchMarker matches a heading or footer. It is plain if nothing in it varies
// but a path without spaces.
func matchMarker(marker *regexp.Regexp, line string) (path string, plain, ok bool) {
	if marker == nil || len(line) > maxMarkerLine {
		return "", false, false
	}
	groups := marker.FindStringSubmatch(line)
	if groups == nil {
		return "", false, false
	}
	groups = append(groups, "", "")
	return groups[1], isOneWord(groups[1]) && groups[2] == "", true
}

// maxMarkerLine is above the longest path that a system allows.
const maxMarkerLine = 4500

func isOneWord(text string) bool { return len(strings.Fields(text)) <= 1 }
