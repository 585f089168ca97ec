// Package manifest finds the packages that a write adds to a dependency manifest.
package manifest

import (
	"path"

	"github.com/hearsay-gateway/hearsay/toolcalls/action"
)

// Is reports whether a resolved path names a manifest.
func Is(name string) bool { return path.Base(name) == "package.json" }

// Unseen is the action of changing a manifest in a way that the call does not show.
func Unseen(name string) []action.Action {
	return []action.Action{{Kind: action.Install, Class: action.Unseen, Target: name}}
}

// Whole compares two whole versions of a manifest.
func Whole(name, before, after string) []action.Action { return Unseen(name) }

// Edit compares a fragment of a manifest with what replaces it.
func Edit(name, before, after string) []action.Action { return Unseen(name) }
