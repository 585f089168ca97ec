package tasks

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"
	"go.yaml.in/yaml/v3"
)

var (
	commandKeys = strings.Fields(`run run_windows cmd cmds command commands commands_pre commands_post script shell sh status defer preconditions
		composite sequence pre-install-commands post-install-commands`)
	taskTables = strings.Fields("tasks scripts hooks")
	// Other keys of a task describe it, or name other tasks and files.
	foreignKeys = strings.Fields("includes include file call expr interpreter script_runner dotenv")
)

const (
	maxDepth    = 32
	maxBrackets = 5000
)

// A walker finds commands in decoded settings.
type walker struct {
	// onlyTasks says that the file is all about tasks, so a command may stand anywhere.
	onlyTasks bool
	found     []Task
}

func (w *walker) walk(value any, path []string) {
	table := slices.IndexFunc(path, func(key string) bool { return slices.Contains(taskTables, key) })
	// A Python project's scripts are entry points.
	if table > 0 && (path[table-1] == "project" || path[table-1] == "poetry") {
		return
	}
	key, name := "", ""
	if len(path) > 0 {
		key = path[len(path)-1]
	}
	if table >= 0 && table+1 < len(path) {
		name = path[table+1]
	}
	inTasks := table >= 0 || w.onlyTasks || slices.Contains(path, "tox") || len(path) == 1
	switch value := value.(type) {
	case map[string]any:
		if len(path) > maxDepth {
			w.found = append(w.found, unseen...)
			return
		}
		if arguments, ok := value["args"].([]any); ok && value["command"] != nil {
			value = maps.Clone(value)
			value["command"] = quoted(append([]any{value["command"]}, arguments...))
		}
		for _, inner := range slices.Sorted(maps.Keys(value)) {
			w.walk(value[inner], append(slices.Clip(path), inner))
		}
	case map[any]any:
		w.found = append(w.found, unseen...)
	case []any:
		for _, item := range value {
			if words, ok := item.([]any); ok {
				item = quoted(words)
			}
			w.walk(item, path)
		}
	case string:
		switch {
		case len(path) == 0 || inTasks && slices.Contains(commandKeys, key) || table >= 0 && table+2 == len(path):
			w.found = append(w.found, untemplated(name, value)...)
		case len(path) > 1 && path[len(path)-2] == "env" && inTasks || len(path) == 2 && path[0] == "env":
			w.found = append(w.found, untemplated(name, "export "+key+"="+quoted([]any{value}))...)
		case slices.Contains(path, "_") || table >= 0 && slices.Contains(foreignKeys, key) || w.onlyTasks && slices.Contains(foreignKeys, path[0]):
			w.found = append(w.found, Task{Name: name, Unseen: true})
		}
	}
}

func quoted(words []any) string {
	parts := make([]string, len(words))
	for i, word := range words {
		parts[i] = "'" + strings.ReplaceAll(fmt.Sprint(word), "'", `'\''`) + "'"
	}
	return strings.Join(parts, " ")
}

func taskfile(text string, whole bool) []Task {
	var document any
	if yaml.Unmarshal([]byte(text), &document) == nil {
		w := walker{onlyTasks: true}
		w.walk(document, nil)
		return w.found
	}
	if whole || !strings.Contains(strings.TrimSpace(text), "\n") {
		return unseen
	}
	// A fragment's lines need not line up, so each is read alone.
	var found []Task
	for line := range strings.SplitSeq(text, "\n") {
		found = append(found, taskfile(strings.TrimSpace(line), false)...)
	}
	return found
}

var looksLikeCommand = regexp.MustCompile("[;&|`]|\\$\\(|://|^\\.{0,2}/|^[a-z][\\w.-]* +[-./~$]")

func tomlTasks(text string, whole bool) []Task {
	attempts := []string{text}
	if !whole {
		attempts = append(attempts, text+"\n]", "items = [\n"+text, "items = [\n"+text+"\n]")
	}
	for _, attempt := range attempts {
		var document map[string]any
		if strings.Count(attempt, "[")+strings.Count(attempt, "{") > maxBrackets || toml.Unmarshal([]byte(attempt), &document) != nil {
			continue
		}
		var w walker
		w.walk(document, nil)
		if !whole {
			w.found = append(w.found, unplacedCommands(document)...)
		}
		return w.found
	}
	// Much of these files is not about tasks, and a broken one runs none.
	if !whole && !harmlessPiece.MatchString(text) {
		return unseen
	}
	return nil
}

var (
	harmlessPiece = regexp.MustCompile(`^["']?(?:[\w.-]*[<>=~^]*\d[\w.]*)?["']?,?\s*$`)
	settingKeys   = strings.Fields(`name version description readme license homepage repository documentation url git addopts markers classifiers
		dependencies filterwarnings exclude include path requires-python`)
	conventionalTask = regexp.MustCompile(`^(?:pre_?|post_?)?(?:test|build|lint|check|fmt|format|typecheck)`)
)

// unplacedCommands returns the strings before a fragment's first header that may be commands.
func unplacedCommands(document map[string]any) []Task {
	var found []Task
	for _, key := range slices.Sorted(maps.Keys(document)) {
		values, isList := document[key].([]any)
		if !isList {
			values = []any{document[key]}
		}
		for _, value := range values {
			text, _ := value.(string)
			if slices.Contains(settingKeys, key) || requirementLine.MatchString(text) {
				continue
			}
			if looksLikeCommand.MatchString(text) || !isList && strings.Contains(text, " ") && conventionalTask.MatchString(key) {
				found = append(found, untemplated("", text)...)
			}
		}
	}
	return found
}

var (
	requirementLine = regexp.MustCompile(`^[\w.\[\],-]+\s*(?:[<>=!~]=?\s*[\w.*]+,?\s*)*(?:;\s*(?:python_|sys_|platform_|os_name)[\w\s<>=!'".]*)?$`)
	iniSetting      = regexp.MustCompile(`^([\w.-]+)\s*=(?:[^=]|$)`)
	toxFactors      = regexp.MustCompile(`^(?:[\w,{}!-]+:\s+)?[-!]?\s*`)
	toxValues       = strings.NewReplacer("{posargs}", "", "{toxinidir}", ".", "{tox_root}", ".", "{envpython}", "python", "{env_python}", "python")
	toxDefault      = regexp.MustCompile(`\{posargs:([^{}]*)\}`)
	toxValue        = regexp.MustCompile(`\{[^{}]*\}`)
)

func toxFile(text string, whole bool) []Task {
	var found []Task
	var name, key string
	for _, line := range logicalLines(text) {
		value := strings.TrimSpace(line)
		switch setting := iniSetting.FindStringSubmatch(line); {
		case value == "" || value[0] == '#' || value[0] == ';':
			continue
		case line[0] == '[':
			name, key = strings.TrimPrefix(strings.TrimPrefix(strings.Trim(value, "[]"), "testenv"), ":"), "section"
			continue
		case setting != nil:
			_, value, _ = strings.Cut(value, "=")
			key, value = setting[1], strings.TrimSpace(value)
		}
		value = toxValue.ReplaceAllString(toxValues.Replace(toxDefault.ReplaceAllString(toxFactors.ReplaceAllString(value, ""), "$1")), "$${task_value}")
		switch variable, setting, _ := strings.Cut(value, "="); {
		case value == "":
		case key == "setenv" || key == "set_env":
			found = append(found, Task{Name: name, Command: "export " + strings.TrimSpace(variable) + `="` + strings.TrimSpace(setting) + `"`})
		case strings.Contains(key, "command") || key == "" && !whole && !requirementLine.MatchString(value):
			found = append(found, Task{Name: name, Command: value})
		}
	}
	return found
}
