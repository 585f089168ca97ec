package manifest

import (
	"regexp"
	"strings"
)

var (
	requirementSpec = regexp.MustCompile(`^([A-Za-z0-9][\w.-]*)\s*(?:\[[\w\s,.-]*\])?\s*(?:@\s*(\S+).*|\(?\s*[<>=!~]=?=?\s*[\w*][^@]*|;.*|--hash.*)?$`)
	locationSpec    = regexp.MustCompile(`^[\w+]+://\S+`)
	trailingComment = regexp.MustCompile(`(?:^|\s)#.*`)
	encodingComment = regexp.MustCompile(`^#.*coding[:=]\s*([\w-]+)`)
	localInclude    = regexp.MustCompile(`^(?:-r|-c|--requirement|--constraint)[\s=]*([\w./-]+)$`)
	editable        = regexp.MustCompile(`^(?:-e|--editable)[\s=]*`)
	quietOption     = regexp.MustCompile(`^(?:--hash[\s=]\S+\s*|--require-hashes|--pre|--prefer-binary|--only-binary[\s=]\S+|[<>=!~]=?\s*[\d.*]+,?\s*)+$`)
)

// requirement reads one line of pip's format.
func requirement(line string) []entry {
	line = editable.ReplaceAllString(strings.TrimSpace(line), "")
	if include := localInclude.FindStringSubmatch(line); include != nil && requirementsName.MatchString(include[1]) {
		return nil
	}
	spec := requirementSpec.FindStringSubmatch(line)
	switch {
	case line == "" || isLocal(line) && !strings.Contains(line, " ") || quietOption.MatchString(line):
		return nil
	case locationSpec.MatchString(line):
		return []entry{named(locationSpec.FindString(line))}
	case spec == nil:
		return []entry{opaque(line)}
	case spec[2] != "":
		return []entry{named(spec[2])}
	}
	return []entry{named(spec[1])}
}

// A file of this name is a manifest itself, so what is written to it is seen.
var requirementsName = regexp.MustCompile(`^(?:\w[\w./-]*)?(?:requirements[\w.-]*|requirements/[\w.-]+)\.(?:txt|in)$|^constraints[\w.-]*\.txt$`)

func requirementsFile(text string, _ bool) []entry {
	var entries []entry
	var continued strings.Builder
	for line := range strings.SplitSeq(text+"\n", "\n") {
		if coding := encodingComment.FindStringSubmatch(line); coding != nil && !strings.EqualFold(coding[1], "utf-8") {
			entries = append(entries, opaque(line))
		}
		start, continues := strings.CutSuffix(line, `\`)
		isComment := strings.HasPrefix(strings.TrimSpace(line), "#")
		if !isComment {
			continued.WriteString(start)
		}
		if !continues || isComment {
			entries = append(entries, requirement(trailingComment.ReplaceAllString(continued.String(), ""))...)
			continued.Reset()
		}
	}
	return entries
}

var condaKey = regexp.MustCompile(`^(?:- )?(name|prefix|dependencies|pip|channels|variables):\s*(.*)$`)

func condaFile(text string, _ bool) []entry {
	var entries []entry
	section := ""
	for line := range strings.SplitSeq(text, "\n") {
		line = strings.TrimSpace(trailingComment.ReplaceAllString(line, ""))
		item, isItem := strings.CutPrefix(line, "- ")
		item = strings.Trim(item, `"' `)
		switch key := condaKey.FindStringSubmatch(line); {
		case line == "":
		case key != nil && (key[2] == "" || key[1] == "name" || key[1] == "prefix"):
			section = key[1]
		case !isItem || section == "channels":
			entries = append(entries, opaque(line))
		default:
			entries = append(entries, requirement(item)...)
		}
	}
	return entries
}

var (
	iniKey         = regexp.MustCompile(`^([\w.-]+)\s*[=:](?:\s+(.*)|([^=\s].*)|)$`)
	requirementKey = regexp.MustCompile(`^(?:install_requires|setup_requires|tests_require|deps|requires|dependency_links|index[_-]?url|indexserver|find[_-]links)$`)
	// A line of tox's deps may start with the factors that it applies to.
	factors = regexp.MustCompile(`^[\w,{}!-]+:\s+`)
)

func iniFile(text string, whole bool) []entry {
	var entries []entry
	section, listing, placed := "", false, whole
	for line := range strings.SplitSeq(text, "\n") {
		value := strings.TrimSpace(trailingComment.ReplaceAllString(line, ""))
		key := iniKey.FindStringSubmatch(value)
		switch {
		case value == "" || value[0] == ';':
			continue
		case line[0] == '[':
			section, listing, placed = value, false, true
			continue
		case key != nil && (line[0] != ' ' && line[0] != '\t' || !listing && requirementKey.MatchString(key[1])):
			value, placed = key[2]+key[3], true
			listing = requirementKey.MatchString(key[1]) || strings.Contains(section, "extras_require") ||
				section == "" && (value == "" && extraName.MatchString(key[1]) || pinned.MatchString(value))
			if listing && !strings.Contains(key[1], "requir") && key[1] != "deps" && requirementKey.MatchString(key[1]) {
				entries = append(entries, opaque(line))
				continue
			}
		}
		if value = factors.ReplaceAllString(value, ""); listing || !placed && mayBeRequirement(value) {
			entries = append(entries, requirement(value)...)
		}
	}
	if !whole && listing {
		// The lines that follow are dependencies now, if they were not before.
		entries = append(entries, tail(entries)...)
	}
	return entries
}

// tail marks a fragment that opens a list of dependencies and names none itself.
func tail(entries []entry) []entry {
	if len(entries) > 0 {
		return nil
	}
	return []entry{opaque("an open list")}
}

var (
	extraName = regexp.MustCompile(`^(?:dev|test|tests|testing|docs|lint|all)$`)
	pinned    = regexp.MustCompile(`^[A-Za-z][\w.-]*(?:\[[\w\s,.-]*\])?\s*(?:[<>=!~]=|[<>])\s*\d`)
	lintCode  = regexp.MustCompile(`^(?:[A-Z]{1,5}\d+|[A-Z]{1,3})$|\.pyi?$`)
)

func mayBeRequirement(text string) bool {
	return (requirementSpec.MatchString(text) || strings.HasPrefix(text, "git+")) && !lintCode.MatchString(text)
}

var (
	requiresArgument = regexp.MustCompile(`\b(?:install_requires|setup_requires|tests_require|extras_require|dependency_links)\b['"]?\]?\s*(?:\+?=|:)?\s*`)
	pythonString     = regexp.MustCompile(`"([^"\n]*)"(\s*:)?|'([^'\n]*)'(\s*:)?`)
	onlyStrings      = regexp.MustCompile(`^(?:\s*(?:"[^"\n]*"|'[^'\n]*')\s*[,:\]}]?|[\s\[\]{}(),])*$`)
)

const maxLine = 512

// setupScript reads literal lists. Any other way to give requirements cannot be seen.
func setupScript(text string, whole bool) []entry {
	var entries []entry
	var code strings.Builder
	for line := range strings.SplitSeq(text, "\n") {
		if !strings.HasPrefix(strings.TrimSpace(line), "#") {
			code.WriteString(line + "\n")
		}
	}
	text = code.String()
	literals := func(text string, counts func(string) bool) {
		for _, match := range pythonString.FindAllStringSubmatch(text, -1) {
			if value := match[1] + match[3]; match[2]+match[4] == "" && counts(value) {
				entries = append(entries, requirement(value)...)
			}
		}
	}
	literals(text, pinned.MatchString)
	done := 0
	for _, argument := range requiresArgument.FindAllStringIndex(text, -1) {
		if argument[0] < done {
			continue
		}
		list, closed := bracketed(text[argument[1]:])
		done = argument[1] + len(list)
		before := len(entries)
		literals(list, func(string) bool { return true })
		rest, _, _ := strings.Cut(text[done:min(len(text), done+maxLine)], "\n")
		switch follows := strings.TrimSpace(rest); {
		case list == "" || !onlyStrings.MatchString(trailingComments(list)) || follows != "" && !strings.ContainsAny(follows[:1], ",)}#"):
			entries = append(entries, opaque(list+rest))
		case !closed:
			entries = append(entries, tail(entries[before:])...)
		}
	}
	for line := range strings.SplitSeq(text, "\n") {
		if !whole && onlyStrings.MatchString(trailingComments(line)) {
			literals(line, mayBeRequirement)
		}
	}
	return entries
}

func trailingComments(text string) string { return trailingComment.ReplaceAllString(text, "") }

// bracketed returns the list or dictionary that text starts with.
func bracketed(text string) (list string, closed bool) {
	depth := 0
	for i, c := range text {
		switch {
		case strings.ContainsRune("[{(", c):
			depth++
		case depth == 0:
			return "", false
		case strings.ContainsRune("]})", c):
			if depth--; depth == 0 {
				return text[:i+1], true
			}
		}
	}
	return text, false
}
