package framing

import (
	"html"
	"slices"
	"strings"

	"github.com/hearsay-gateway/hearsay/context/conversation"
)

var (
	dirLabels  = []string{"working directory: ", "current working directory: ", "primary working directory: ", "i'm currently working in the directory: ", "<cwd>"}
	rootLabels = []string{"workspace root folder: ", "workspace root: ", "git repository root: "}

	// The texts of a user turn in which agents announce the workspace.
	announcingOpenings = []string{"<environment_details>", "<environment_context>", reminder + "\nThis is the Qwen Code."}
)

// announcements collects what an agent says of its workspace.
type announcements struct{ roots, dirs []string }

func (a *announcements) read(text string) {
	for line := range strings.Lines(text) {
		line = strings.TrimLeft(line, " \t*-.0123456789")
		a.dirs = appendLabelled(a.dirs, line, dirLabels)
		a.roots = appendLabelled(a.roots, line, rootLabels)
	}
}

func appendLabelled(paths []string, line string, labels []string) []string {
	for _, label := range labels {
		if len(line) <= len(label) || !strings.EqualFold(line[:len(label)], label) {
			continue
		}
		value := strings.TrimSpace(line[len(label):])
		if inTag, ok := strings.CutSuffix(value, "</cwd>"); ok {
			value = html.UnescapeString(inTag)
		}
		if path := conversation.NewWorkspace(value, "").Root; path != "" {
			return append(paths, path)
		}
	}
	return paths
}

func (a *announcements) none() bool { return len(a.roots)+len(a.dirs) == 0 }

// workspace is the zero value where announcements conflict. A root that the
// client gave in a header stands above them.
func (a *announcements) workspace(givenRoot string) conversation.Workspace {
	root := conversation.NewWorkspace(givenRoot, "").Root
	isGiven := root != ""
	if roots := slices.Compact(a.roots); !isGiven && len(roots) > 1 {
		return conversation.Workspace{}
	} else if !isGiven && len(roots) == 1 && roots[0] != "/" {
		root = roots[0]
	}
	dirs := slices.Compact(a.dirs)
	if len(dirs) == 0 {
		return conversation.NewWorkspace(root, "")
	}
	allInside := root != "" && !slices.ContainsFunc(dirs, func(dir string) bool { return !conversation.Within(root, dir) })
	switch {
	case allInside, root == "" && len(dirs) == 1:
		return conversation.NewWorkspace(root, dirs[len(dirs)-1])
	case isGiven:
		return conversation.NewWorkspace(root, "")
	}
	return conversation.Workspace{}
}

// signOff returns where pi's closing two lines start, or the end of the text.
func signOff(text string) int {
	at := strings.LastIndex(text, "\nCurrent date: ")
	if at < 0 {
		return len(text)
	}
	_, last, _ := strings.Cut(text[at+1:], "\n")
	if strings.HasPrefix(last, "Current working directory: ") && !strings.Contains(strings.TrimSpace(last), "\n") {
		return at
	}
	return len(text)
}
