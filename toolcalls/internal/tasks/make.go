package tasks

import (
	"regexp"
	"strings"
)

var (
	makeAssignment = regexp.MustCompile(`^(?:[^:=#]+:\s*)??(?:(?:export|override|private)\s+)*([\w.-]+)\s*(\+|\?|!|:{1,3})?=\s*(.*)$`)
	makeRule       = regexp.MustCompile(`^([^:=#\s][^:=#]*?)\s*::?([^;]*)(?:;(.*))?$`)
	makeDirective  = regexp.MustCompile(`^(?:ifn?eq|ifn?def|else|endif|export|unexport|vpath)\b`)
	makeReference  = regexp.MustCompile(`\$(?:\$|\(([\w.-]+)\)|\{([\w.-]+)\}|([@<^*?]))`)
	makeEffect     = regexp.MustCompile(`\$[({](?:shell|eval|file|guile|call)\s`)
	makeShell      = regexp.MustCompile(`\$\(shell\s+((?:[^()]|\([^()]*\))*)\)`)
	plainShell     = regexp.MustCompile(`^(?:/usr)?(?:/bin/)?(?:env )?(?:ba)?sh(?: -[a-z]+| pipefail)*$`)
	// Variables of these names are commonly data, and not a program or its options.
	dataVariable = regexp.MustCompile(`(?i)(?:version|name|dirs?|files?|sources?|srcs?|goal|port|tag|binary|pkgs?|packages)$`)
	plainWords   = regexp.MustCompile(`^[\w\s./,:=*%+-]*$`)
)

// maxExpansion bounds the growth of variables that refer to each other.
const maxExpansion = 1 << 20

// makefile expands the variables that text itself sets. Others become the
// shell's, which the shell analyser treats as unknown.
func makefile(text string, whole bool) []Task {
	lines := logicalLines(text)
	values := map[string]string{"MAKE": "make", "CURDIR": ".", "RM": "rm -f", "CC": "cc", "CXX": "c++"}
	assigned := map[string]bool{}
	for _, line := range lines {
		if parts := makeAssignment.FindStringSubmatch(line); parts != nil && line[0] != '\t' {
			// Which of several values holds depends on conditions and order.
			if values[parts[1]] = parts[3]; assigned[parts[1]] || parts[2] == "!" {
				delete(values, parts[1])
			}
			assigned[parts[1]] = true
		}
	}
	var found []Task
	target, budget := "", maxExpansion
	for _, line := range lines {
		trimmed := strings.TrimSpace(line)
		if trimmed == "" || line[0] != '\t' && trimmed[0] == '#' {
			continue
		}
		for _, call := range makeShell.FindAllStringSubmatch(line, -1) {
			found = append(found, Task{Command: expand(call[1], values, target, &budget)})
		}
		if makeEffect.MatchString(makeShell.ReplaceAllString(line, "")) {
			found = append(found, unseen...)
		}
		assignment, rule := makeAssignment.FindStringSubmatch(trimmed), makeRule.FindStringSubmatch(trimmed)
		recipe := func(command string) {
			found = append(found, Task{Name: target, Command: strings.TrimLeft(expand(command, values, target, &budget), "@+- \t")})
		}
		switch {
		case line[0] == '\t':
			recipe(trimmed)
		case assignment != nil:
			found = append(found, makeVariable(assignment[1], assignment[2], expand(assignment[3], values, target, &budget), trimmed, whole)...)
		case makeDirective.MatchString(trimmed):
		case rule != nil && !strings.Contains(trimmed, "://"):
			if target = rule[1]; strings.ContainsAny(target, " %$") {
				target = ""
			}
			if rule[3] != "" {
				recipe(rule[3])
			}
		case whole || strings.HasPrefix(strings.TrimLeft(trimmed, "-s"), "include ") || strings.HasPrefix(trimmed, "define "):
			found = append(found, unseen...)
		default:
			// A fragment may begin after a recipe's tab.
			recipe(trimmed)
		}
	}
	return found
}

// makeVariable returns what setting a variable may do to recipes that are not in sight.
func makeVariable(name, operator, value, line string, whole bool) []Task {
	switch {
	case operator == "!":
		return []Task{{Command: value}}
	case name == "SHELL":
		if plainShell.MatchString(value) {
			return nil
		}
		return unseen
	case name == ".RECIPEPREFIX" || name == ".SHELLFLAGS" && !plainShell.MatchString("sh "+value) || name == "MAKEFILES":
		return unseen
	case strings.Contains(line, "export ") || name == "PATH":
		return []Task{{Command: "export " + name + `="` + strings.ReplaceAll(value, `"`, `\"`) + `"`}}
	case whole || value == "":
		return nil
	case plainWords.MatchString(value) && (dataVariable.MatchString(name) || value[0] == '-' || '0' <= value[0] && value[0] <= '9'):
		return nil
	case dataVariable.MatchString(name) || value[0] == '-':
		return []Task{{Command: ": " + value}}
	}
	return []Task{{Command: value}}
}

func expand(text string, values map[string]string, target string, budget *int) string {
	var substitute func(text string, depth int) string
	substitute = func(text string, depth int) string {
		return makeReference.ReplaceAllStringFunc(makeShell.ReplaceAllString(text, "$${make_output}"), func(reference string) string {
			name := strings.Trim(reference[1:], "(){}")
			value, known := values[name]
			*budget -= len(value) + len(target) + 1
			switch {
			case name == "$":
				return "$"
			case name == "@" && target != "" && *budget > 0:
				return target
			case known && depth < 8 && *budget > 0:
				return substitute(value, depth+1)
			}
			return "${make_" + strings.Map(func(c rune) rune {
				if strings.ContainsRune(".-@<^*?", c) {
					return '_'
				}
				return c
			}, name) + "}"
		})
	}
	return substitute(text, 0)
}

// logicalLines joins the lines that a backslash continues.
func logicalLines(text string) []string {
	var lines []string
	var joined strings.Builder
	for line := range strings.SplitSeq(text+"\n", "\n") {
		if backslashes := len(line) - len(strings.TrimRight(line, `\`)); backslashes%2 == 1 {
			joined.WriteString(line[:len(line)-1])
			continue
		}
		lines = append(lines, joined.String()+line)
		joined.Reset()
	}
	return lines
}

var (
	justRecipe   = regexp.MustCompile(`^@?([\w-]+)(?:\s[^:]*)?:(?:[^=]|$)`)
	justVariable = regexp.MustCompile(`^(export\s+)?([\w-]+)\s*:=\s*(.*)$`)
	justQuiet    = regexp.MustCompile(`^(?:\[(?:private|no-cd|group|doc|unix|linux|macos|windows|default)\b.*\]|alias\s.*|set\s+(?:positional-arguments|quiet|fallback).*|set\s+shell\s*:=\s*\["(?:ba)?sh"(?:,\s*"(?:-[a-z]+|pipefail)")*\])$`)
	backticks    = regexp.MustCompile("`([^`]+)`")
	template     = regexp.MustCompile(`\{\{.*?\}\}`)
	shellShebang = regexp.MustCompile(`^#!\s*(?:/usr)?/bin/(?:env\s+)?(?:ba)?sh\s*$`)
)

// untemplated turns what a runner fills in into a value that the shell does not know.
func untemplated(name, command string) []Task {
	found := []Task{{Name: name, Command: template.ReplaceAllString(command, "$${task_value}")}}
	for _, filled := range template.FindAllString(command, -1) {
		if strings.ContainsAny(filled, "`\"'(") {
			found = append(found, unseen...)
		}
	}
	return found
}

func justfile(text string, whole bool) []Task {
	var found []Task
	var name string
	var body []string
	flush := func() {
		if len(body) > 0 && strings.HasPrefix(body[0], "#!") {
			if !shellShebang.MatchString(body[0]) {
				found = append(found, Task{Name: name, Unseen: true})
			}
			body = []string{strings.Join(body, "\n")}
		}
		for _, line := range body {
			found = append(found, untemplated(name, strings.TrimLeft(line, "@-"))...)
		}
		body = nil
	}
	for _, line := range logicalLines(text) {
		trimmed := strings.TrimSpace(line)
		if trimmed == "" || line[0] == '#' {
			continue
		}
		if line[0] == ' ' || line[0] == '\t' {
			body = append(body, trimmed)
			continue
		}
		flush()
		for _, command := range backticks.FindAllStringSubmatch(line, -1) {
			found = append(found, Task{Command: command[1]})
		}
		switch recipe, variable := justRecipe.FindStringSubmatch(line), justVariable.FindStringSubmatch(line); {
		case strings.Contains(line, "shell(") || strings.Contains(line, "```"):
			found = append(found, unseen...)
		case justQuiet.MatchString(trimmed):
		case variable != nil:
			found = append(found, makeVariable(variable[2], "", strings.Trim(variable[3], `"'`), line, whole)...)
		case recipe != nil && !strings.Contains(line, "://"):
			name = recipe[1]
		case whole:
			found = append(found, unseen...)
		default:
			body = append(body, trimmed)
		}
	}
	flush()
	return found
}
