package written

import (
	"path"
	"strings"

	"github.com/hearsay-gateway/hearsay/context/conversation"
	"github.com/hearsay-gateway/hearsay/toolcalls/action"
	"github.com/hearsay-gateway/hearsay/toolcalls/internal/patch"
)

// Patch records an apply_patch envelope or a unified diff that is applied in
// dir, and returns its actions.
func (f *Files) Patch(w conversation.Workspace, dir, text string) []action.Action {
	files, err := patch.Parse(text)
	if err != nil {
		return []action.Action{{Kind: action.Write, Class: action.Unreadable, Target: "a patch", Unknown: true, Why: err.Error()}}
	}
	var actions []action.Action
	for _, file := range files {
		actions = append(actions, f.patchFile(w, dir, file)...)
	}
	return actions
}

func (f *Files) patchFile(w conversation.Workspace, dir string, file patch.File) []action.Action {
	name := w.Resolve(dir, file.Path)
	actions := []action.Action{{Kind: action.Write, Class: action.Content, Target: name, Names: []string{file.Path}}}
	if file.Operation == patch.Delete {
		actions[0].Class = action.Remove
		return actions
	}
	if file.From != "" {
		from := w.Resolve(dir, file.From)
		actions = append(actions, action.Action{Kind: action.Read, Class: action.Content, Target: from, Names: []string{file.From}})
		if !file.Copied {
			actions = append(actions, action.Action{
				Kind: action.Write, Class: action.Remove, Target: from, Names: []string{file.From}, Effect: action.Move, To: name,
			})
		}
		if from != name {
			actions = append(actions, f.copyFile(from, name)[1:]...)
		}
	}
	var added strings.Builder
	for _, hunk := range file.Hunks {
		added.WriteString(hunk.New)
	}
	var changes []Change
	switch {
	case file.Link:
		target := strings.TrimSuffix(added.String(), "\n")
		actions = append(actions, action.Action{
			Kind: action.Read, Class: action.Use, Target: w.Resolve(path.Dir(name), target), Unknown: target == "", Why: "the patch links to it",
		})
		fallthrough
	case file.Binary:
		changes = []Change{{Unseen: true}}
	case file.Operation == patch.Add:
		changes = []Change{{Text: added.String(), Whole: true}}
	default:
		for _, hunk := range file.Hunks {
			changes = append(changes, Change{Old: hunk.Old, Text: hunk.New})
		}
	}
	for _, change := range changes {
		actions = append(actions, f.Write(name, change)[1:]...)
	}
	return actions
}
