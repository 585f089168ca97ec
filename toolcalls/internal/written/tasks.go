package written

import (
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/hearsay-gateway/hearsay/context/conversation"
	"github.com/hearsay-gateway/hearsay/toolcalls/action"
	"github.com/hearsay-gateway/hearsay/toolcalls/internal/tasks"
)

// A Task is a shell command that the conversation put into a task runner's file.
type Task struct {
	// File is a resolved path. Name is empty where it cannot be told, or where
	// the command may run with any task of the file.
	File, Name, Command string
	// Unseen says that commands were written which cannot be made out.
	Unseen bool
}

// Tasks returns the tasks written in, above or below dir.
func (f *Files) Tasks(dir string) []Task {
	byFile := map[string][]Change{}
	var names []string
	for r := range f.all(tasks.FileHints) {
		folder := path.Dir(r.path)
		if tasks.Is(r.path) && (related(folder, dir) || related(strings.ToLower(folder), strings.ToLower(dir))) {
			if byFile[r.path] == nil {
				names = append(names, r.path)
			}
			byFile[r.path] = append(byFile[r.path], r.Change)
		}
	}
	var found []Task
	if !f.spend(0) {
		return []Task{{File: dir, Unseen: true}}
	}
	seen := map[Task]bool{}
	for _, name := range names {
		for _, t := range f.cachedTasks(name, byFile[name]) {
			if task := (Task{File: name, Name: t.Name, Command: t.Command, Unseen: t.Unseen}); !seen[task] {
				found, seen[task] = append(found, task), true
			}
		}
	}
	return found
}

// hooks are the scripts that run by themselves for whoever installs next.
var hooks = strings.Fields(`preinstall install postinstall preprepare prepare postprepare prepublish dependencies
	pre-install-cmd post-install-cmd pre-update-cmd post-update-cmd pre-autoload-dump post-autoload-dump`)

// installHooks reports a change that adds to what an install runs.
func (f *Files) installHooks(name string, c Change) []action.Action {
	if base := strings.ToLower(path.Base(name)); base != "package.json" && base != "composer.json" {
		return nil
	}
	added := tasks.Edit(name, c.Old, c.Text)
	if c.Whole {
		added = tasks.Whole(name, c.Text)
	}
	var known []tasks.Task
	if file := f.assemble(name, false); file.whole {
		before := file.versions[len(file.versions)-1]
		known = tasks.Whole(name, before)
		for _, after := range applied(before, c) {
			added = append(added, tasks.Whole(name, after)...)
		}
	}
	for _, t := range added {
		if slices.Contains(hooks, t.Name) && !slices.Contains(known, t) {
			return []action.Action{{Kind: action.Install, Class: action.Unseen, Target: name, Why: "every install would run its " + t.Name + " script"}}
		}
	}
	return nil
}

var settingsFolder = regexp.MustCompile(`/?\.(?:config|mise|cargo)(?:/mise)?$`)

func related(folder, dir string) bool {
	folder = settingsFolder.ReplaceAllString(folder, "")
	return conversation.Within(folder, dir) || conversation.Within(dir, folder)
}

// cachedTasks spares each past "npm test" from reading the same changes again.
func (f *Files) cachedTasks(name string, changes []Change) []tasks.Task {
	if f.past == nil {
		return tasksOf(name, changes)
	}
	last := f.past.tasks[name]
	if !slices.Equal(last.changes, changes) {
		for _, c := range changes {
			f.spend(len(c.Text) / 4)
		}
		last = readTasks{changes, tasksOf(name, changes)}
		f.past.tasks[name] = last
	}
	return last.tasks
}

type readTasks struct {
	changes []Change
	tasks   []tasks.Task
}

func tasksOf(name string, changes []Change) []tasks.Task {
	var file assembly
	for _, c := range changes {
		file.add(c, true)
	}
	var found []tasks.Task
	if file.unseen {
		found = append(found, tasks.Task{Unseen: true})
	}
	for _, text := range slices.Backward(file.versions) {
		found = append(found, tasks.Whole(name, text)...)
	}
	for _, fragment := range file.fragments {
		found = append(found, tasks.Edit(name, fragment.Old, fragment.Text)...)
	}
	return found
}
