// Package shell works out what a shell command would do. It parses, and never
// runs, what it is given.
package shell

import (
	"strings"

	"github.com/hearsay-gateway/hearsay/context/conversation"
	"github.com/hearsay-gateway/hearsay/toolcalls/action"
	"github.com/hearsay-gateway/hearsay/toolcalls/internal/written"
)

// Env is what is known about a shell before a command runs in it.
type Env struct {
	Workspace conversation.Workspace
	// Dir is the resolved folder that the shell is in; "" means Workspace.Dir.
	Dir string
	// DirUnknown says that an earlier command left the shell somewhere unknown.
	DirUnknown bool
	// Files is what the conversation wrote. The command's writes are added to it.
	Files *written.Files
}

// Result is what a command would do, and where it would leave the shell.
type Result struct {
	Actions    []action.Action
	Dir        string
	DirUnknown bool
}

// Script analyses shell source.
func Script(env Env, script string) Result {
	unread := action.Action{Kind: action.Exec, Class: action.Unreadable, Target: script, Unknown: true}
	return Result{Actions: []action.Action{unread}, Dir: env.Dir, DirUnknown: env.DirUnknown}
}

// Command analyses a program and its arguments, which no shell has parsed.
func Command(env Env, argv []string) Result {
	return Script(env, strings.Join(argv, " "))
}
