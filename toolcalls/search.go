package toolcalls

import (
	"regexp"
	"slices"
	"strings"

	"github.com/hearsay-gateway/hearsay/toolcalls/action"
)

// roots returns the paths that a search or listing starts from.
func (r *reading) roots(class action.Class) (roots []action.Action, given bool) {
	names := slices.DeleteFunc(r.args.list(slices.Concat(pathKeys, folderKeys)...), func(name string) bool { return name == "" })
	if len(names) == 0 {
		return r.paths(action.Read, class, "."), false
	}
	for _, typed := range names {
		roots = append(roots, r.paths(action.Read, class, typed)...)
	}
	return roots, true
}

func listFolder(r *reading) {
	roots, _ := r.roots(action.List)
	tree := r.args.flag("recursive")
	for _, root := range roots {
		root.Tree = tree
		r.add(root)
	}
}

var (
	globEscaper = strings.NewReplacer("*", `\*`, "?", `\?`, "[", `\[`, "]", `\]`, "{", `\{`, "}", `\}`)
	// Cleaning a pattern as a path would hide where these lead.
	escapingPattern = regexp.MustCompile(`[*{(].*\.\.(?:[/,})|]|$)|^[{][/~]|^[{].*,[/~]`)
)

// below narrows the action on a folder to a pattern in it.
func (r *reading) below(root action.Action, pattern string) action.Action {
	root.Names = []string{pattern}
	root.Unknown = root.Unknown || escapingPattern.MatchString(pattern)
	// Resolve would turn the backslashes of the escapes into slashes.
	resolved := r.workspace.Resolve(root.Target, pattern)
	if rest, ok := strings.CutPrefix(resolved, root.Target+"/"); ok {
		resolved = globEscaper.Replace(root.Target) + "/" + rest
	}
	root.Target, root.Glob = resolved, true
	return root
}

func globFiles(r *reading) {
	patterns := r.args.list("pattern", "glob", "globpattern", "query")
	if patterns == nil {
		r.args.fail("it has no pattern")
	}
	roots, _ := r.roots(action.List)
	if len(roots)*len(patterns) > maxChanges {
		r.args.fail("it has too many patterns")
		return
	}
	for _, root := range roots {
		for _, pattern := range patterns {
			r.add(r.below(root, pattern))
		}
	}
}

var queryKeys = []string{"pattern", "query", "queries", "regex"}

func grepFiles(r *reading) {
	if r.args.take(queryKeys...) == nil {
		r.args.fail("it has no pattern")
	}
	r.grep(r.args.list("include", "glob", "globs", "filepattern", "includepattern"))
}

// grepThroughShell reads Continue's Search, which pastes its patterns into a
// command line between double quotes. Elsewhere a tool of that name takes a
// query, and may search anything.
func grepThroughShell(r *reading) {
	patterns, includes := r.args.texts("pattern"), r.args.texts("filepattern")
	if patterns == nil {
		r.otherTool("")
		return
	}
	r.grep(includes)
	pasted := slices.Concat(patterns, includes)
	for _, read := range r.actions {
		pasted = append(pasted, read.Names...)
	}
	if slices.ContainsFunc(pasted, activeInQuotes.MatchString) {
		r.run([]command{{script: `rg "` + strings.Join(pasted, `" "`) + `"`}}, []place{{dir: r.workspace.Dir}})
	}
}

var activeInQuotes = regexp.MustCompile("[\"`]|\\$[\\w({[]|^-|\\\\$")

func (r *reading) grep(includes []string) {
	var patterns []string
	for _, include := range includes {
		patterns = append(patterns, splitIncludes(include)...)
	}
	roots, given := r.roots(action.Content)
	narrows := len(patterns) > 0 && len(patterns)*len(roots) <= maxChanges &&
		!slices.ContainsFunc(patterns, func(pattern string) bool { return pattern[0] == '!' })
	for _, root := range roots {
		root.Searches = true
		// A file that is named outright is searched whatever the patterns say.
		if root.Tree = !narrows; root.Tree || given {
			r.add(root)
		}
		root.Tree = false
		for _, pattern := range patterns {
			if pattern[0] == '!' || len(patterns)*len(roots) > maxChanges {
				continue
			}
			if !strings.Contains(pattern, "/") {
				pattern = "**/" + pattern
			}
			r.add(r.below(root, pattern))
		}
	}
}

// splitIncludes splits as Claude Code does: at spaces, and at commas outside braces.
func splitIncludes(include string) []string {
	depth := 0
	return strings.FieldsFunc(include, func(c rune) bool {
		switch c {
		case '{':
			depth++
		case '}':
			depth--
		}
		return c == ' ' || c == '\t' || c == '\n' || c == ',' && depth <= 0
	})
}
