package patch

import (
	"errors"
	"fmt"
	"regexp"
	"strings"
	"unicode"
)

const (
	beginMarker = "*** Begin Patch"
	endMarker   = "*** End Patch"
)

var (
	header = regexp.MustCompile(`^\*\*\* (Add File|Update File|Delete File|Move to):(.*)$`)
	// Agents strip a here-document that a model has put around the envelope.
	wrapper = regexp.MustCompile(`^(?:(?:cat|apply_?patch)\s*)?<<-?\s*['"]?\w+['"]?$|^\w+$|^` + "```")
)

// trim removes what either Rust or JavaScript counts as white space.
func trim(s string) string {
	return strings.TrimFunc(s, func(r rune) bool { return unicode.IsSpace(r) || r == '\ufeff' })
}

func isEnvelope(lines []string) bool {
	for _, line := range lines {
		if line = trim(line); line == beginMarker || strings.HasPrefix(line, "*** ") && header.MatchString(line) {
			return true
		}
	}
	return false
}

// parseEnvelope reads the union of what agents accept. Codex trims a line before
// it looks for a header, so an indented header counts as one even where it could
// be a hunk's context. Text after an end marker is read too.
func parseEnvelope(lines []string) ([]File, error) {
	var (
		files []File
		hunk  hunkBuilder
		open  bool
	)
	flush := func() {
		if open {
			hunk.flush(&files[len(files)-1])
		}
	}
	for n, line := range lines {
		trimmed := trim(line)
		var parts []string
		if strings.HasPrefix(trimmed, "*** ") {
			parts = header.FindStringSubmatch(trimmed)
		}
		switch {
		case parts != nil && parts[1] == "Move to":
			if !open || files[len(files)-1].Operation != Update || files[len(files)-1].From != "" {
				return nil, errors.New("the patch moves a file that it does not update")
			}
			file := &files[len(files)-1]
			file.From, file.Path = file.Path, trim(parts[2])
		case parts != nil:
			// Where the header is indented, other agents go on with the same file.
			if open && files[len(files)-1].Operation == Update && line[0] != '*' && continuesHunk(lines[n+1:]) {
				return nil, fmt.Errorf("line %d of the patch may be a header or part of a hunk", n+1)
			}
			flush()
			operation := map[string]Operation{"Add File": Add, "Update File": Update, "Delete File": Delete}[parts[1]]
			files, open = append(files, File{Operation: operation, Path: trim(parts[2])}), true
		case trimmed == beginMarker || trimmed == endMarker:
			flush()
			open = open && line[0] == ' ' && continuesHunk(lines[n+1:])
		case !open:
			if trimmed != "" && !wrapper.MatchString(trimmed) && !strings.HasPrefix(trimmed, "*** Environment ID:") {
				return nil, fmt.Errorf("line %d of the patch belongs to no file", n+1)
			}
		case files[len(files)-1].Operation != Update:
			if strings.HasPrefix(line, "+") {
				hunk.line(line)
			} else if trimmed != "" && trimmed != "*** End of File" && !strings.HasPrefix(line, "@@") {
				return nil, fmt.Errorf("line %d of the patch does not start with +", n+1)
			}
		case strings.HasPrefix(line, "@@") || trimmed == "*** End of File":
			flush()
		case line == "" || strings.IndexByte(" +-", line[0]) >= 0:
			hunk.line(line)
		case !strings.HasPrefix(line, `\ `):
			return nil, fmt.Errorf("line %d of the patch starts with none of space, + and -", n+1)
		}
	}
	flush()
	return files, nil
}

// continuesHunk reports whether lines add text before their next marker.
func continuesHunk(lines []string) bool {
	for _, line := range lines {
		if strings.HasPrefix(trim(line), "*** ") {
			break
		}
		if strings.HasPrefix(line, "+") {
			return true
		}
	}
	return false
}
