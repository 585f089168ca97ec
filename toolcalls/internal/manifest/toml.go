package manifest

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"
)

// A tomlManifest describes a manifest whose dependencies are the keys of
// tables, or lines of pip's format in arrays.
type tomlManifest struct {
	sections, sources map[string]bool
	// settings are keys that look like a dependency and are known not to be.
	settings map[string]bool
	arrays   bool
}

var (
	python = tomlManifest{
		sections: set(`dependencies dev-dependencies optional-dependencies dependency-groups requires extra-dependencies override-dependencies
			constraint-dependencies extra-build-dependencies pypi-dependencies host-dependencies build-dependencies dev-packages deps`),
		sources: set("source sources index index-url extra-index-url find-links channels"),
		settings: set(`version python requires-python python_version python_full_version python-version pythonVersion target-version minversion required-version
			select ignore extend-select extend-ignore fixable unfixable exclude extend-exclude include omit src testpaths pythonpath addopts markers
			filterwarnings keywords classifiers authors maintainers dynamic packages members files plugins known-first-party known-third-party
			disable enable where namespaces py-modules python_files python_classes python_functions norecursedirs exclude_lines exclude_also module`),
		arrays: true,
	}
	cargo = tomlManifest{
		sections: set("dependencies dev-dependencies build-dependencies dev_dependencies build_dependencies"),
		sources:  set("patch replace registries"),
		settings: set("version edition rust-version resolver"),
	}
)

const (
	// unplaced heads a fragment, and loose names an array whose start is not in it.
	unplaced = "?"
	loose    = "loose-items"
	// follows stands for the text after a fragment.
	follows = "what-follows"
)

func (m tomlManifest) format() format {
	f := format{entries: m.entries, comments: []string{"#", `"""`, "'''"}}
	f.edit = func(before, after string) []entry {
		entries := f.compare(before, after)
		// Without its header, a section's keys join the section before it.
		if tableHeader.MatchString(before) && !tableHeader.MatchString(after) {
			return append(entries, opaque(after))
		}
		// A section that the edit opens to add packages to it is taken to be new.
		if slices.ContainsFunc(entries, func(e entry) bool { return e.name != "" }) && !tableHeader.MatchString(before) {
			return slices.DeleteFunc(entries, func(e entry) bool { return e.text == follows })
		}
		return entries
	}
	return f
}

var tableHeader = regexp.MustCompile(`(?m)^\s*\[+[\w.'"() =-]+\]+\s*(?:#.*)?$`)

var tomlProse = regexp.MustCompile(`^[\w\s,.!-]*\w \w[\w\s,.!-]*$`)

func (m tomlManifest) entries(text string, whole bool) []entry {
	attempts := []string{text}
	if !whole {
		attempts = nil
		for _, start := range []string{"", loose + " = [\n"} {
			for _, end := range []string{"\n" + follows + " = true", "\n'" + follows + "']", "\n,'" + follows + "']"} {
				attempts = append(attempts, "['"+unplaced+"']\n"+start+text+end)
			}
		}
	}
	for _, attempt := range attempts {
		var document map[string]any
		if strings.Count(attempt, "[")+strings.Count(attempt, "{") < maxBrackets && toml.Unmarshal([]byte(attempt), &document) == nil {
			return m.walk(nil, document)
		}
	}
	if !whole && tomlProse.MatchString(text) {
		return nil
	}
	return []entry{opaque(text)}
}

const maxBrackets = 5000

func (m tomlManifest) isSection(path []string, key string) bool {
	// Pipfile's "packages" is a table at the top. Elsewhere it lists the project's own.
	return m.sections[key] && (key != "requires" || len(path) > 0) || key == "packages" && len(path) == 0 && m.arrays
}

var tomlVersion = regexp.MustCompile(`^\s*(?:[~^<>=!\s]*\d+(?:[.,\s]|$)|\*|$)`)

func (m tomlManifest) walk(path []string, table map[string]any) []entry {
	var entries []entry
	if len(path) > maxTableDepth {
		return []entry{opaque(fmt.Sprint(path, table))}
	}
	isUnplaced := len(path) == 1 && path[0] == unplaced
	for _, key := range slices.Sorted(maps.Keys(table)) {
		value := table[key]
		inner, isTable := value.(map[string]any)
		list, isList := value.([]any)
		text, isText := value.(string)
		switch {
		case m.sources[key] && !slices.Contains(path, "coverage") && !isLocalSources(value):
			entries = append(entries, opaque(fmt.Sprint(key, value)))
		case m.isSection(path, key):
			entries = append(entries, m.section(key, value)...)
		case isUnplaced && m.settings[key] && !isTable:
		case isUnplaced && isText && (key == "git" || key == "url" || key == "package" || key == "registry"):
			entries = append(entries, opaque(key+text))
		case isUnplaced && (isText && tomlVersion.MatchString(text) && text != "" || isTable && isDependencyTable(inner)):
			entries = append(entries, dependency(key, value)...)
		case isUnplaced && isList:
			entries = append(entries, m.unplacedList(key, list)...)
		case isTable:
			entries = append(entries, m.walk(append(slices.Clip(path), key), inner)...)
		case isList:
			for _, item := range list {
				if inner, ok := item.(map[string]any); ok {
					entries = append(entries, m.walk(append(slices.Clip(path), key), inner)...)
				}
			}
		}
	}
	return entries
}

const maxTableDepth = 32

func isDependencyTable(table map[string]any) bool {
	return table["version"] != nil || table["git"] != nil || table["url"] != nil || table["package"] != nil || table["index"] != nil ||
		archive.MatchString(fmt.Sprint(table["file"]))
}

// isLocalSources reports whether a setting named like a source only lists the project's folders.
func isLocalSources(value any) bool {
	switch value := value.(type) {
	case map[string]any:
		return !slices.ContainsFunc(slices.Collect(maps.Values(value)), func(source any) bool {
			table, _ := source.(map[string]any)
			return len(table) != 1 || table["workspace"] != true
		})
	case []any:
		return len(value) == 1 && value[0] == "src"
	}
	return false
}

func (m tomlManifest) unplacedList(key string, list []any) []entry {
	var entries []entry
	for _, item := range list {
		switch item := item.(type) {
		case string:
			if m.arrays && item != follows && mayBeRequirement(item) {
				entries = append(entries, requirement(item)...)
			}
		case map[string]any:
			if isDependencyTable(item) {
				entries = append(entries, dependency(key, item)...)
			}
		}
	}
	return entries
}

// section reads a list of requirements, a table of such lists, or a table of packages.
func (m tomlManifest) section(name string, value any) []entry {
	var entries []entry
	open := false
	switch value := value.(type) {
	case []any:
		for _, item := range value {
			switch text, isText := item.(string); {
			case text == follows:
				open = true
			case isText:
				entries = append(entries, requirement(text)...)
			case !strings.Contains(fmt.Sprint(item), "include-group"):
				entries = append(entries, dependency(name, item)...)
			}
		}
	case map[string]any:
		for _, key := range slices.Sorted(maps.Keys(value)) {
			if _, isList := value[key].([]any); isList {
				entries = append(entries, m.section(key, value[key])...)
			} else if open = open || key == follows; key != follows {
				entries = append(entries, dependency(key, value[key])...)
			}
		}
	default:
		entries = append(entries, opaque(fmt.Sprint(name, value)))
	}
	if open {
		entries = append(entries, entry{text: follows, place: name})
	}
	return entries
}

// dependency returns the package that is really fetched for a table's key.
func dependency(key string, value any) []entry {
	table, _ := value.(map[string]any)
	text := func(key string) string { text, _ := table[key].(string); return text }
	switch path := text("path"); {
	case key == "python" || table["workspace"] == true:
		return nil
	case text("git")+text("url")+text("file") != "":
		return []entry{named(text("git") + text("url") + text("file"))}
	case path != "" && !strings.HasPrefix(path, "/") && !strings.HasPrefix(path, "~") && !archive.MatchString(path):
		return nil
	case path != "":
		return []entry{named(path)}
	}
	entries := []entry{named(key)}
	if text("package") != "" {
		entries[0].name = text("package")
	}
	if source := text("registry") + text("registry-index") + text("source") + text("index") + text("channel"); source != "" {
		entries = append(entries, opaque(key+" "+source))
	}
	return entries
}
