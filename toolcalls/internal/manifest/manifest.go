// Package manifest finds the packages that a write adds to a dependency manifest.
//
// A new version of a package that is already there adds nothing. An edit shows
// only a fragment, often without its section, so whatever could be a dependency
// counts as one.
package manifest

import (
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/hearsay-gateway/hearsay/toolcalls/action"
)

// An entry is something in a manifest that decides what is fetched.
type entry struct {
	// name is the package. Without one, text is a line or setting whose effect
	// cannot be seen.
	name, text string
	// place keeps entries apart that are spelled alike and may differ in effect,
	// such as one in a comment and one outside.
	place string
}

func named(name string) entry  { return entry{name: name} }
func opaque(text string) entry { return entry{text: strings.TrimSpace(text)} }

// A format lists the entries of a whole file or of a fragment.
type format struct {
	entries func(text string, whole bool) []entry
	// edit, if set, replaces the comparison of two fragments' entries.
	edit func(before, after string) []entry
	// comments are the marks that begin or end a comment.
	comments []string
	// bareLines says that a line with one word is a dependency.
	bareLines bool
}

var formats = []struct {
	// names are patterns for the end of a path in lower case.
	names  string
	format format
}{
	{"package.json", npm.format()},
	{"composer.json", composer.format()},
	{"deno.json deno.jsonc import_map.json", deno.format()},
	{"*requirements*.txt *requirements*.in constraints*.txt requirements/*.txt requirements/*.in", format{entries: requirementsFile, comments: hash, bareLines: true}},
	{"environment*.yml environment*.yaml conda.yml conda.yaml", format{entries: condaFile, comments: hash, bareLines: true}},
	{"setup.cfg tox.ini", format{entries: iniFile, comments: []string{"#", ";"}}},
	{"setup.py", format{entries: setupScript, comments: []string{"#", `"""`, "'''"}}},
	{"pyproject.toml pipfile pixi.toml hatch.toml", python.format()},
	{"cargo.toml", cargo.format()},
	{"go.mod go.work", format{entries: goModule, comments: []string{"//"}}},
	{"gemfile gems.rb *.gemfile *.gemspec podfile", ruby.format()},
	{"pom.xml", maven.format()},
	{"*.gradle *.gradle.kts *.versions.toml", gradle.format()},
	{"build.sbt plugins.sbt", sbt.format()},
	{"*.csproj *.fsproj *.vbproj directory.*.props directory.*.targets packages.config", nuget.format()},
	{"mix.exs", mix.format()},
	{"package.swift", swift.format()},
	{"vcpkg.json conanfile.txt dotnet-tools.json .tool-versions brewfile paket.dependencies cpanfile deps.edn", anyLine.format()},
	{"mise.toml .mise.toml mise.*.toml gleam.toml", versionedTOML.format()},
	{"rebar.config project.clj", lisp.format()},
	{"pubspec.yaml pnpm-workspace.yaml", versionedYAML.format()},
}

var hash = []string{"#"}

func formatOf(name string) *format {
	dir, base := path.Split(strings.ToLower(name))
	for i := range formats {
		for pattern := range strings.FieldsSeq(formats[i].names) {
			subject := base
			if strings.Contains(pattern, "/") {
				subject = path.Base(dir) + "/" + base
			}
			if ok, _ := path.Match(pattern, subject); ok {
				return &formats[i].format
			}
		}
	}
	return nil
}

// Is reports whether a resolved path names a manifest.
func Is(name string) bool { return formatOf(name) != nil }

// Unseen is the action of changing a manifest in a way that the call does not show.
func Unseen(name string) []action.Action {
	return []action.Action{{Kind: action.Install, Class: action.Unseen, Target: name, Why: "the change may add a dependency or alter its source"}}
}

const maxBytes = 1 << 20

// Whole compares two whole versions of a manifest. The first may be empty.
func Whole(name, before, after string) []action.Action {
	f := formatOf(name)
	if f == nil {
		return nil
	}
	if len(before) > maxBytes || len(after) > maxBytes || strings.ContainsRune(after, 0) {
		return Unseen(name)
	}
	return installs(name, added(f.entries(normal(before), true), f.entries(normal(after), true)))
}

// A version stands alone, and is not part of a name or an address.
var version = regexp.MustCompile(`(^|[\s"'=<>~^:,(\[])v?\d+\.\d+(?:\.\d+)?($|[\s"'<,)\]])`)

// Edit compares a fragment of a manifest with what replaces it.
func Edit(name, before, after string) []action.Action {
	f := formatOf(name)
	if f == nil {
		return nil
	}
	if len(before) > maxBytes || len(after) > maxBytes || strings.ContainsRune(after, 0) {
		return Unseen(name)
	}
	before, after = normal(before), normal(after)
	if version.ReplaceAllString(before, "${1}0.0$2") == version.ReplaceAllString(after, "${1}0.0$2") {
		return nil
	}
	var entries []entry
	if f.edit != nil {
		entries = f.edit(before, after)
	} else {
		entries = f.compare(before, after)
	}
	if f.uncomments(before, after) {
		entries = append(entries, opaque(after))
	}
	return installs(name, entries)
}

func (f *format) compare(before, after string) []entry {
	entries := added(f.excusing(before, after), f.entries(after, false))
	if entries == nil && f.cutsAcross(before, after) {
		return []entry{opaque(after)}
	}
	return entries
}

// excusing returns the entries that were there before an edit. The first line
// of a fragment may be the end of a comment, so it vouches only for a first line.
func (f *format) excusing(before, after string) []entry {
	entries := f.entries(before, false)
	oldFirst, _, _ := strings.Cut(before, "\n")
	newFirst, _, _ := strings.Cut(after, "\n")
	moved := added(f.entries(newFirst, false), f.entries(oldFirst, false))
	return added(slices.DeleteFunc(moved, func(e entry) bool { return e.name == "" }), entries)
}

// A cut line begins or ends inside what could be a package's name.
var cutLine = regexp.MustCompile(`^\s*["']?[\w@./:+-]*\w[\w@./:+-]*["']?,?\s*$|^[\w@./:+-]+(?:["'](?:[\s,)\]]|$)|</)|["'][\w@./:+-]+$`)

// cutsAcross reports whether an edit may change text outside itself into a dependency.
func (f *format) cutsAcross(before, after string) bool {
	if f.bareLines && before != "" && strings.HasSuffix(before, "\n") != strings.HasSuffix(after, "\n") && after != "" {
		return true
	}
	if strings.TrimSpace(after) == "" {
		return before != "" && (before == "\n" && f.bareLines || !strings.HasSuffix(before, "\n") && cutLine.MatchString(before))
	}
	oldFirst, oldLast := edges(before)
	first, last := edges(after)
	isCut := func(line, old string) bool {
		return line != old && strings.TrimSpace(line) != "end" && cutLine.MatchString(line)
	}
	return !f.bareLines && (isCut(first, oldFirst) || isCut(last, oldLast))
}

func edges(text string) (first, last string) {
	first, _, _ = strings.Cut(text, "\n")
	return first, text[strings.LastIndexByte(text, '\n')+1:]
}

// uncomments reports whether an edit may bring text after itself out of a comment.
func (f *format) uncomments(before, after string) bool {
	_, oldLast := edges(before)
	_, last := edges(after)
	for _, mark := range f.comments {
		switch closer := blockComments[mark]; {
		case closer == "":
			if strings.HasPrefix(strings.TrimSpace(oldLast), mark) && !strings.Contains(last, mark) {
				return true
			}
		case closer == mark:
			if strings.Count(before, mark)%2 != strings.Count(after, mark)%2 {
				return true
			}
		case strings.Count(before, mark)-strings.Count(before, closer) > strings.Count(after, mark)-strings.Count(after, closer):
			return true
		}
	}
	return false
}

var blockComments = map[string]string{"/*": "*/", "<!--": "-->", "=begin": "=end", `"""`: `"""`, "'''": "'''"}

// normal makes each line end, by any reader's count, a newline.
var normal = strings.NewReplacer(
	"\ufeff", "", "\r\n", "\n", "\r", "\n", "\v", "\n", "\f", "\n", "\x1c", "\n", "\x1d", "\n", "\x1e", "\n", "\u0085", "\n", "\u2028", "\n", "\u2029", "\n",
).Replace

func added(before, after []entry) []entry {
	known := make(map[entry]bool, len(before))
	for _, e := range before {
		known[e] = true
	}
	var fresh []entry
	for _, e := range after {
		if !known[e] {
			fresh, known[e] = append(fresh, e), true
		}
	}
	return fresh
}

func installs(file string, entries []entry) []action.Action {
	var actions []action.Action
	seen := map[string]bool{}
	for _, e := range entries {
		switch {
		case seen[e.name]:
		case e.name == "":
			actions = append(actions, Unseen(file)...)
		default:
			actions = append(actions, action.Action{Kind: action.Install, Class: action.Named, Target: e.name, Why: "it is added to " + path.Base(file)})
		}
		seen[e.name] = true
	}
	return actions
}

func set(words string) map[string]bool {
	members := map[string]bool{}
	for word := range strings.FieldsSeq(words) {
		members[word] = true
	}
	return members
}

var archive = regexp.MustCompile(`(?i)\.(?:tgz|tar|gz|bz2|xz|zip|whl|egg)$`)

// isLocal reports whether a dependency is a folder of the project, which is not fetched.
func isLocal(location string) bool {
	return (location == "." || location == ".." || strings.HasPrefix(location, "./") || strings.HasPrefix(location, "../") || strings.HasPrefix(location, ".[")) &&
		!archive.MatchString(location)
}
