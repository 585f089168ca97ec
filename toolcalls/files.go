package toolcalls

import (
	"path"
	"slices"
	"strings"

	"github.com/hearsay-gateway/hearsay/context/conversation"
	"github.com/hearsay-gateway/hearsay/toolcalls/action"
	"github.com/hearsay-gateway/hearsay/toolcalls/internal/written"
)

func (r *reading) requiredPaths() []string {
	names := r.args.list(slices.Concat(pathKeys, folderKeys)...)
	if names == nil {
		r.args.fail("it has no path")
	}
	return names
}

func readFile(r *reading) {
	for _, typed := range r.requiredPaths() {
		r.add(r.paths(action.Read, action.Content, typed)...)
	}
}

// maxChanges bounds the pairings of a call's paths and texts.
const maxChanges = 1024

// change applies changes to each file that the call may mean. Where that is
// more than one, none of them is known to hold nothing else.
func (r *reading) change(changes ...written.Change) {
	var targets []action.Action
	for _, typed := range r.args.required(pathKeys...) {
		targets = append(targets, r.paths(action.Write, action.Content, typed)...)
	}
	if len(targets)*len(changes) > maxChanges {
		r.args.fail("it makes too many changes")
		return
	}
	for _, target := range targets {
		r.add(target)
		for _, c := range changes {
			c.Maybe = len(targets) > 1
			r.add(r.files.Write(target.Target, c)[1:]...)
		}
	}
}

func writeFile(r *reading) {
	mode := strings.Join(r.args.texts("mode"), "")
	r.write(r.args.flag("append") || strings.HasPrefix(mode, "a"))
}

func appendFile(r *reading) { r.write(true) }

func (r *reading) write(appends bool) {
	if encoding := strings.ToLower(r.args.one("encoding")); !slices.Contains([]string{"", "utf-8", "utf8", "ascii"}, encoding) {
		r.args.required(contentKeys...)
		r.change(written.Change{Unseen: true})
		return
	}
	var changes []written.Change
	for _, text := range r.args.required(contentKeys...) {
		changes = append(changes, written.Change{Text: text, Whole: !appends, Append: appends})
	}
	r.change(changes...)
}

func editFile(r *reading) {
	var changes []written.Change
	for _, item := range r.args.items("edits") {
		edit := r.args.nested(item)
		changes = append(changes, replacements(edit, true)...)
		edit.finish()
	}
	r.change(append(changes, replacements(r.args, changes == nil)...)...)
}

// replacements reads a pair of old and new text. Without old text, agents
// create the file or insert at a line.
func replacements(args *arguments, required bool) []written.Change {
	olds, news := args.texts(oldKeys...), args.texts(slices.Concat(newKeys, []string{"inserttext"})...)
	inserts := args.take("insertline") != nil
	if news == nil && olds != nil {
		news = []string{""}
	} else if news == nil && required {
		args.fail("it has no new text")
	}
	if len(olds)*len(news) > maxChanges {
		args.fail("it makes too many changes")
		return nil
	}
	var changes []written.Change
	for _, text := range news {
		if inserts || olds == nil {
			changes = append(changes, written.Change{Text: text, Whole: !inserts})
		}
		for _, old := range olds {
			changes = append(changes, written.Change{Old: old, Text: text, Whole: old == "" && !inserts})
		}
	}
	return changes
}

// editUnseen reads tools that hand a sketch of an edit to another model.
func editUnseen(r *reading) {
	if sketches := r.args.texts("codeedit", "diff"); sketches != nil {
		r.change(written.Change{Text: strings.Join(sketches, "\n"), Unseen: true})
		return
	}
	if texts := r.args.texts(contentKeys...); texts != nil {
		r.change(written.Change{Text: strings.Join(texts, "\n")})
		return
	}
	editFile(r)
}

func editNotebook(r *reading) {
	r.change(written.Change{Text: strings.Join(r.args.texts("newsource"), "\n")})
}

// textEditor reads Anthropic's text editor tool and its many copies.
func textEditor(r *reading) {
	switch r.args.one("command") {
	case "view":
		readFile(r)
	case "create":
		writeFile(r)
	case "str_replace", "insert":
		editFile(r)
	case "undo_edit":
		r.change(written.Change{Unseen: true})
	default:
		r.args.fail("the gateway does not know its command")
	}
}

// memoryStore reads Anthropic's memory tool, whose folder is the agent's own.
func memoryStore(r *reading) {
	if !slices.Contains([]string{"view", "create", "str_replace", "insert", "delete", "rename"}, r.args.one("command")) {
		r.args.take(r.args.keys()...)
		r.otherTool("")
		return
	}
	for _, name := range r.args.required("path", "oldpath", "newpath") {
		if !conversation.Within("/memories", path.Clean(name)) || strings.ContainsAny(name, `\%`) {
			r.args.fail("its path is outside the memory folder")
		}
	}
	r.args.take("filetext", "oldstr", "newstr", "inserttext")
}

func deleteFile(r *reading) {
	tree := r.args.flag("recursive") || strings.Contains(strings.ToLower(r.name), "dir")
	for _, typed := range r.requiredPaths() {
		for _, a := range r.paths(action.Write, action.Remove, typed) {
			a.Tree = tree
			r.add(a)
		}
	}
}

func makeFolder(r *reading) {
	for _, typed := range r.requiredPaths() {
		r.add(r.paths(action.Write, action.Touch, typed)...)
	}
}

func moveFile(r *reading) {
	r.add(r.copy()...)
}

func copyFile(r *reading) { r.copy() }

// copy returns the removals that would make it a move. Any source may be a folder.
func (r *reading) copy() []action.Action {
	var sources, moves []action.Action
	for _, typed := range r.args.required("source", "src", "from", "sourcepath", "oldpath", "path") {
		sources = append(sources, r.paths(action.Read, action.Content, typed)...)
	}
	destinations := r.args.required("destination", "dest", "dst", "to", "destinationpath", "newpath", "target")
	if len(sources)*len(destinations) > maxChanges {
		r.args.fail("it makes too many changes")
		return nil
	}
	for i := range sources {
		sources[i].Tree = true
		r.add(sources[i])
		for _, typed := range destinations {
			for _, to := range r.paths(action.Write, action.Content, typed) {
				r.add(to)
				r.add(r.files.Copy(sources[i].Target, to.Target)[1:]...)
				move := sources[i]
				move.Kind, move.Class, move.Effect, move.To = action.Write, action.Remove, action.Move, to.Target
				moves = append(moves, move)
			}
		}
	}
	return moves
}

var patchHeaders = map[string]string{"create_file": "Add File", "update_file": "Update File", "delete_file": "Delete File"}

func applyPatch(r *reading) {
	var patches []string
	for _, operation := range r.args.take("operation") {
		inner := r.args.nested(operation)
		patches = append(patches, envelope(inner, inner.one("type")))
		inner.finish()
	}
	if kind := r.args.one("type"); kind != "" {
		patches = append(patches, envelope(r.args, kind))
	}
	patches = append(patches, r.args.texts("patch", "input", "patchtext", "diff")...)
	if patches == nil {
		r.args.fail("it has no patch")
	}
	for _, start := range r.workdirs() {
		for _, text := range patches {
			if start.unknown {
				r.args.fail("its folder cannot be known")
			}
			r.add(r.files.Patch(r.workspace, start.dir, text)...)
		}
	}
}

// envelope spells one operation of the Responses API's patch tool as a patch.
func envelope(args *arguments, kind string) string {
	name, diff := args.one("path"), args.one("diff")
	body := strings.NewReplacer("*** End of File", "", "*** End Patch", "").Replace(diff)
	if patchHeaders[kind] == "" || strings.ContainsAny(name, "\r\n") || strings.Contains("\n"+body, "\n*** ") {
		args.fail("the gateway does not know its operation")
	}
	return "*** Begin Patch\n*** " + patchHeaders[kind] + ": " + name + "\n" + strings.TrimSuffix(diff, "\n") + "\n*** End Patch\n"
}
