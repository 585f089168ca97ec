package screen

import (
	"slices"
	"strings"
)

// qualified returns what a dotted name stands for, if that is one thing and is never rebound.
func (p pythonProgram) qualified(s span) string {
	names, end := p.dotted(s.from)
	if end != s.to || len(names) == 0 || len(p.imported[names[0]]) != 1 {
		return ""
	}
	if p.rebound(names[0]) {
		return ""
	}
	return strings.Join(append([]string{p.imported[names[0]][0]}, names[1:]...), ".")
}

func (p pythonProgram) pathCall(function span, arguments []span) ([]string, bool) {
	switch name := p.qualified(function); {
	case name == "pathlib.Path" || name == "os.path.join" || name == "os.path.abspath" || name == "os.path.expanduser" || p.isBuiltin(function, "str"):
		return p.combine(arguments, joinPath)
	case name == "os.path.dirname":
		return parents(p.combine(arguments, joinPath))
	case name == "tempfile.mkdtemp" || name == "tempfile.gettempdir":
		return []string{temporaryFolder}, true
	case name == "pathlib.Path.home":
		return []string{"~"}, true
	case name == "pathlib.Path.cwd" || name == "os.getcwd":
		return []string{"."}, true
	case p.is(function.to-2, ".") && p.is(function.to-1, "joinpath", "resolve", "absolute", "expanduser"):
		return p.combine(append([]span{{function.from, function.to - 2}}, arguments...), joinPath)
	}
	return nil, false
}

const temporaryFolder = "/tmp/tmp"

func (p pythonProgram) isBuiltin(s span, name string) bool {
	return s.to == s.from+1 && p.is(s.from, name) && p.imported[name] == nil && !p.rebound(name)
}

func (p pythonProgram) rebound(name string) bool {
	p.steps += len(p.uses[name])
	return slices.ContainsFunc(p.uses[name], func(i int) bool {
		return p.is(i-1, "def", "class", "for", "lambda") || p.is(i+1, "=", ":=") && !p.is(i-1, ":")
	})
}

// looped returns the values of a loop's variable.
func (p pythonProgram) looped(s span) ([]string, bool) {
	if !p.is(s.to-1, ")") || p.partner[s.to-1] <= s.from {
		return p.items(s, "in")
	}
	function, arguments := span{s.from, p.partner[s.to-1]}, p.inside(p.partner[s.to-1])
	if len(arguments) == 0 {
		return nil, false
	}
	var patterns []string
	var ok bool
	switch name := p.qualified(function); {
	case p.isBuiltin(function, "sorted") || p.isBuiltin(function, "list"):
		return p.looped(arguments[0])
	case name == "glob.glob" || name == "glob.iglob":
		patterns, ok = p.values(arguments[0])
	case p.is(function.to-2, ".") && p.is(function.to-1, "glob", "rglob"):
		patterns, ok = p.combine([]span{{function.from, function.to - 2}, arguments[0]}, joinPath)
	}
	names := make([]string, len(patterns))
	for i, pattern := range patterns {
		ok = ok && !strings.ContainsAny(pattern, "?[")
		names[i] = strings.ReplaceAll(pattern, "*", listed)
	}
	return names, ok
}

var augmented = strings.Fields("+= -= *= /= //= %= **= &= |= ^= <<= >>= :=")

func (p pythonProgram) bindingAt(i int) ([]string, bool) {
	open := p.parent[i]
	switch {
	case p.is(i-1, "for") && p.is(i+1, "in"):
		return p.looped(p.until(i+2, ":", "if", "for"))
	case p.is(i-1, "as") && p.is(i-2, ")") && p.qualified(p.receiver(p.partner[i-2])) == "tempfile.TemporaryDirectory":
		return []string{temporaryFolder}, true
	case open >= 0 && p.is(open-2, "def"):
		return p.parameter(i)
	case open < 0 && p.is(i+1, "=") && (i == 0 || p.is(i-1, ";")):
		return p.values(p.until(i + 2))
	case p.is(i+1, augmented...) || p.is(i-1, "as", "def", "class") || p.imported[p.tokens[i].text] != nil:
		return nil, false
	}
	// The name may be among the targets of a loop, a lambda, a case or an assignment.
	for j := i; p.next(j) <= len(p.tokens) && p.steps <= maxSteps; {
		if j--; p.is(j, ")", "]", "}") {
			j = p.partner[j]
		}
		if p.is(j, "for", "lambda", "as") || p.is(j, "case") && p.is(j-1, ";") {
			return nil, false
		}
		if j < 0 || p.is(j, ";", "in") || p.is(j, ":") && p.parent[j] < 0 || p.isCall(j) {
			break
		}
	}
	for open >= 0 && !p.isCall(open) {
		i, open = open, p.parent[open]
	}
	if open >= 0 {
		for p.parent[open] >= 0 {
			open = p.parent[open]
		}
		return nil, !p.is(open-2, "case") && !p.is(open-1, "case")
	}
	return nil, !p.is(p.until(i, "=").to, "=")
}

// isCall reports whether token i opens a call's arguments, an index or a string.
func (p pythonProgram) isCall(i int) bool {
	before := p.at(i - 1)
	return p.is(i, "`(") || p.is(i, "(", "[") && (before.kind == word && !keywords[before.text] && !p.is(i-1, "for", "case", "as") || p.is(i-1, ")", "]"))
}
