// Package written keeps what a conversation wrote to files, so that code can
// be screened when it runs and a new dependency is seen as an install.
//
// A call's result is not known, so any write may have failed. Nothing is
// therefore forgotten: a file is every text that it may hold.
//
// To turn a URL into an action, use address.URL in the package next door.
package written

import (
	"path"
	"slices"
	"strings"

	"github.com/hearsay-gateway/hearsay/context/conversation"
	"github.com/hearsay-gateway/hearsay/toolcalls/action"
	"github.com/hearsay-gateway/hearsay/toolcalls/internal/manifest"
)

// A Change is one write to a file.
type Change struct {
	// Text is the whole new file, the appended text, or what replaces Old.
	// With none of Whole, Append and Old it is inserted at an unknown place.
	Text          string
	Whole, Append bool
	// Unseen says that the call does not show what is written.
	Unseen bool
	Old    string
	// Maybe says that the write may go elsewhere or not happen, so the file
	// may still hold what it held before the conversation.
	Maybe bool
}

type record struct {
	path string
	Change
	// later marks the write of a parallel call that may not have happened yet.
	later bool
}

// Files is what a conversation has written. The zero value has no history and
// is ready to use. It is not safe for concurrent use.
type Files struct {
	past *Past
	// before is how many calls of past came before these records.
	before  int
	records []record
	// replaying says that only the writes matter, and not their actions.
	replaying bool
	consulted bool
	work      int
}

// Write records a change to a resolved path. It returns the fs.write action
// first, then any package.install that the change implies.
func (f *Files) Write(name string, c Change) []action.Action {
	actions := []action.Action{{Kind: action.Write, Class: action.Content, Target: name}}
	if !f.replaying && manifest.Is(name) {
		actions = append(append(actions, f.installs(name, c)...), f.installHooks(name, c)...)
	}
	f.records = append(f.records, record{path: name, Change: c})
	return actions
}

func (f *Files) installs(name string, c Change) []action.Action {
	if c.Unseen {
		return manifest.Unseen(name)
	}
	if file := f.assemble(name, false); file.whole {
		before := file.versions[len(file.versions)-1]
		if after := applied(before, c); after != nil {
			var actions []action.Action
			for _, text := range after {
				actions = append(actions, manifest.Whole(name, before, text)...)
			}
			return actions
		}
	}
	if c.Whole {
		return manifest.Whole(name, "", c.Text)
	}
	return manifest.Edit(name, c.Old, c.Text)
}

// Copy records that the file or folder from was copied or moved to the path
// to, and returns actions as Write does.
func (f *Files) Copy(from, to string) []action.Action {
	actions := []action.Action{{Kind: action.Write, Class: action.Content, Target: to}}
	if _, isFile := f.Lookup(from); !isFile {
		for _, name := range f.Under(from) {
			below := name
			if from != "." {
				below = name[len(from):]
			}
			actions = append(actions, f.copyFile(name, path.Join(to, below))...)
		}
	}
	return append(actions, f.copyFile(from, to)[1:]...)
}

func (f *Files) copyFile(from, to string) []action.Action {
	file, ok := f.Lookup(from)
	if len(f.records) > maxRecords {
		return []action.Action{{Kind: action.Write, Class: action.Unreadable, Target: to, Unknown: true, Why: "it copies too many files"}}
	}
	actions := []action.Action{{Kind: action.Write, Class: action.Content, Target: to}}
	for _, text := range slices.Backward(file.Texts) {
		actions = append(actions, f.Write(to, Change{Text: text, Whole: file.Whole})[1:]...)
	}
	if !ok || !file.Whole || file.Unseen {
		actions = append(actions, f.Write(to, Change{Unseen: true})[1:]...)
	}
	return actions
}

// maxRecords bounds copying, which can double the number of files each time.
const maxRecords = 4096

// Lookup returns what the conversation wrote to a resolved path.
func (f *Files) Lookup(name string) (File, bool) {
	file := f.assemble(name, true)
	return file.export(), file.touched
}

func (f *Files) assemble(name string, withLater bool) assembly {
	var file assembly
	for r := range f.all([]string{path.Base(name)}) {
		// Whether names that differ by case are one file depends on the disk.
		if strings.EqualFold(r.path, name) && (withLater || !r.later) {
			file.add(r.Change, r.path == name && !r.Maybe)
		}
	}
	if !f.spend(file.size / 64) {
		file.add(Change{Unseen: true}, false)
	}
	return file
}

// Under lists the written files below a resolved path, in order.
func (f *Files) Under(dir string) []string {
	return f.list(nil, func(name string) bool { return name != dir && conversation.Within(dir, name) })
}

// Named lists the written files whose base names hold one of marks, which are in lower case.
func (f *Files) Named(marks []string) []string {
	return f.list(marks, func(name string) bool {
		base := strings.ToLower(path.Base(name))
		return slices.ContainsFunc(marks, func(mark string) bool { return strings.Contains(base, mark) })
	})
}

func (f *Files) list(hints []string, wanted func(name string) bool) []string {
	var names []string
	for r := range f.all(hints) {
		if wanted(r.path) {
			names = append(names, r.path)
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}
