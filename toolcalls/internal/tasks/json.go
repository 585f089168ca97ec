package tasks

import (
	"regexp"
	"slices"
	"strings"

	"github.com/hearsay-gateway/hearsay/toolcalls/internal/jsonpiece"
)

var (
	notScripts = strings.Fields(`name version description main module types typings type license author homepage url email bugs repository browser
		style source import require default packageManager node npm bin`)
	// A version, a place to fetch from, or a file that is not a program.
	notCommand = regexp.MustCompile(`^(?:[~^<>=v]*[\dx*][\w.*+-]*(?:\s+(?:\|\||-|[~^<>=v]*\d[\w.*+-]*))*|latest|(?:npm|jsr|workspace|catalog|file|link|github|https?|git\+\w+):[\w@/.:^~*#+-]*|[\w./*-]+\.(?:[cm]?[jt]sx?|json|css|md)|)$`)
	// Composer calls PHP's methods, and itself.
	composerCall = regexp.MustCompile(`^@(php|composer|putenv)\b`)
)

func jsonScripts(text string, whole bool) []Task {
	var found []Task
	readable := false
	for _, inString := range []bool{false, true} {
		piece, ok := jsonpiece.Read(text, inString)
		if !ok || inString && (whole || readable && !strings.Contains(text, `"`)) {
			continue
		}
		readable = true
		for _, s := range piece.Strings {
			if task, ok := script(s, whole); ok {
				found = append(found, task)
			}
		}
	}
	if !readable {
		return unseen
	}
	return found
}

func script(s jsonpiece.String, whole bool) (Task, bool) {
	task := Task{Name: s.Key, Command: composerCall.ReplaceAllStringFunc(s.Text, func(call string) string {
		return strings.Replace(call[1:], "putenv", "export", 1)
	})}
	section := slices.IndexFunc(s.Path, func(key string) bool { return key == "scripts" || key == "tasks" || key == "wireit" })
	placed := whole || slices.ContainsFunc(s.Path, func(key string) bool { return key != "" })
	switch {
	case strings.HasPrefix(task.Command, "@") && !strings.ContainsAny(task.Command, ";&|$`<>\n"):
		return task, false
	case section >= 0 && section+1 < len(s.Path):
		task.Name = s.Path[section+1]
		return task, s.Key == "command" || !s.HasKey && section+2 == len(s.Path)
	case section >= 0:
		return task, true
	case placed || notCommand.MatchString(s.Text) && !conventionalTask.MatchString(s.Key):
		return task, false
	case s.HasKey:
		// A task could be given any of these names, but no conventional command runs it.
		return task, !slices.Contains(notScripts, s.Key)
	}
	// Part of a command means nothing without the rest.
	task.Unseen = s.Cut
	return task, true
}
