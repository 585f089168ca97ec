package action

// An Effect says what a write does to the work that its target holds, where
// its class leaves that open. Without one, a Remove deletes and a Content edits.
type Effect string

// The effects of a Write.
const (
	// Create makes a folder, and fails where there is one: mkdir without -p.
	Create Effect = "create"
	// Move is a Remove whose content lives on at To.
	Move Effect = "move"
	// Link makes To another name for the target.
	Link Effect = "link"
	// Prune is a Remove that fails where there is anything to lose: rmdir.
	Prune Effect = "prune"
	// Empty throws a file's content away and keeps the file: truncate, "> file".
	Empty Effect = "empty"
	// Revert gives a file the content that git has for it.
	Revert Effect = "revert"
	// Resolve is a Revert to one side of a merge conflict.
	Resolve Effect = "resolve"
)
