package toolcalls

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/hearsay-gateway/hearsay/toolcalls/internal/jscalls"
)

// Keys are written here as spelling leaves them.
var (
	pathKeys = []string{
		"path", "filepath", "file", "filename", "absolutepath", "targetfile", "relativepath", "notebookpath", "imagepath",
		"paths", "filepaths", "files",
	}
	folderKeys  = []string{"dir", "directory", "dirpath", "directorypath", "folder", "targetdirectory", "relativeworkspacepath"}
	workdirKeys = []string{"workdir", "cwd", "directory", "dir", "dirpath", "workingdirectory", "workingdir"}
	commandKeys = []string{"command", "cmd", "script", "commandline", "shellcommand"}
	contentKeys = []string{"content", "contents", "filetext", "text", "filecontent", "data"}
	oldKeys     = []string{"oldstring", "oldstr", "oldtext", "old", "search"}
	newKeys     = []string{"newstring", "newstr", "newtext", "new", "replace", "replacement"}
	urlKeys     = []string{"url", "urls", "uri"}

	// harmlessKeys never name a path or command, whatever their values.
	harmlessKeys = strings.Fields(`
		description explanation justification reason summary title comment instruction instructions thought intent taskprogress
		timeout timeoutms timeoutseconds yieldtimems maxoutputtokens maxoutputlength initialwait idletimeoutms maxevents
		background isbackground runinbackground detach requiresapproval securityrisk risklevel
		offset limit startline endline lines linerange viewrange pages encoding detail format
		replaceall expectedreplacements headlimit maxresults maxlength startindex`)
)

// spelling makes filePath, file_path and file-path one key.
func spelling(key string) string {
	return strings.Map(func(r rune) rune {
		if r == '_' || r == '-' {
			return -1
		}
		return r
	}, strings.ToLower(key))
}

type field struct {
	key, spelling string
	value         any
	taken         bool
}

// arguments is a JSON object whose fields are taken as they are understood.
type arguments struct {
	fields []field
	// unreadable receives the first reason why the call cannot be read.
	unreadable *string
}

const maxFields = 256

func newArguments(value any, unreadable *string) *arguments {
	a := &arguments{unreadable: unreadable}
	object, ok := value.(map[string]any)
	switch {
	case value == jscalls.Unknown{}:
		a.fail("its arguments are computed when the script runs")
	case !ok && value != nil:
		a.fail("its arguments are not an object")
	case len(object) > maxFields:
		a.fail("it has too many arguments")
		return a
	}
	for _, key := range slices.Sorted(maps.Keys(object)) {
		if slices.ContainsFunc(a.fields, func(f field) bool { return strings.EqualFold(f.key, key) }) {
			a.fail("two of its keys differ only in letter case")
		}
		a.fields = append(a.fields, field{key: key, spelling: spelling(key), value: object[key]})
	}
	return a
}

func (a *arguments) fail(format string, values ...any) {
	if *a.unreadable == "" {
		*a.unreadable = fmt.Sprintf(format, values...)
	}
}

func (a *arguments) nested(value any) *arguments { return newArguments(value, a.unreadable) }

// take returns the value of every spelling of keys that is present and not null.
func (a *arguments) take(keys ...string) []any {
	var values []any
	for i := range a.fields {
		f := &a.fields[i]
		if f.taken || !slices.Contains(keys, f.spelling) {
			continue
		}
		f.taken = true
		if f.value != nil {
			values = append(values, f.value)
		}
	}
	return values
}

func (a *arguments) text(value any, what string) string {
	text, ok := value.(string)
	if value == (jscalls.Unknown{}) {
		a.fail("its %s is computed when the script runs", what)
	} else if !ok {
		a.fail("its %s is not text", what)
	}
	return text
}

// texts takes string values. Messages call them by the first key.
func (a *arguments) texts(keys ...string) []string {
	var texts []string
	for _, value := range a.take(keys...) {
		texts = append(texts, a.text(value, keys[0]))
	}
	return texts
}

func (a *arguments) required(keys ...string) []string {
	texts := a.texts(keys...)
	if texts == nil {
		a.fail("it has no %s", keys[0])
	}
	return texts
}

// one takes a word, such as a subcommand, that has no other spelling.
func (a *arguments) one(key string) string {
	texts := a.texts(key)
	if len(texts) > 1 {
		a.fail("it has more than one %s", key)
	}
	return strings.Join(texts, "")
}

// items takes values that may each be one item, a list, or a list in a JSON string.
func (a *arguments) items(keys ...string) []any {
	var items []any
	for _, value := range a.take(keys...) {
		if text, ok := value.(string); ok && looksLikeJSON(text) {
			if parsed, unreadable := decode(text); unreadable == "" {
				value = parsed
			}
		}
		if list, ok := value.([]any); ok {
			items = append(items, list...)
		} else {
			items = append(items, value)
		}
	}
	return items
}

// list takes strings that come alone, in lists, or in objects under the same keys.
func (a *arguments) list(keys ...string) []string {
	var texts []string
	for _, item := range a.items(keys...) {
		if _, ok := item.(map[string]any); !ok {
			texts = append(texts, a.text(item, keys[0]))
			continue
		}
		inner := a.nested(item)
		texts = append(texts, inner.required(keys...)...)
		inner.take("prompt")
		inner.finish()
	}
	return texts
}

// flag reports whether a key is set to anything that could be taken for true.
func (a *arguments) flag(keys ...string) bool {
	return slices.ContainsFunc(a.take(keys...), func(value any) bool { return value != false })
}

// finish fails if a field that nobody took could carry a path or a command.
func (a *arguments) finish() {
	for _, f := range a.fields {
		if !f.taken && holdsText(f.value) && !slices.Contains(harmlessKeys, f.spelling) {
			a.fail("the gateway does not know its argument %.40q", f.key)
		}
	}
}

func holdsText(value any) bool {
	switch value := value.(type) {
	case nil, bool, float64:
		return false
	case string:
		return value != ""
	case []any:
		return slices.ContainsFunc(value, holdsText)
	case map[string]any:
		return len(value) > 0
	}
	return true
}

func (a *arguments) keys() []string {
	keys := make([]string, len(a.fields))
	for i, f := range a.fields {
		keys[i] = f.spelling
	}
	return keys
}
