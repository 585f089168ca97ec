package toolcalls

import (
	"regexp"
	"slices"
	"strings"

	"github.com/hearsay-gateway/hearsay/context/conversation"
)

// A place is a folder in which a shell may stand.
type place struct {
	dir     string
	unknown bool
}

// maxPlaces bounds the folders that one shell may be in. Past it, its folder is unknown.
const maxPlaces = 8

// anyOf joins lists of places, each place once.
func anyOf(lists ...[]place) []place {
	var all []place
	for _, p := range slices.Concat(lists...) {
		if !slices.Contains(all, p) {
			all = append(all, p)
		}
	}
	if len(all) > maxPlaces {
		return []place{{unknown: true}}
	}
	return all
}

func placesAt(folders []string) []place {
	places := make([]place, len(folders))
	for i, folder := range folders {
		places[i] = place{dir: folder, unknown: folder == ""}
	}
	return places
}

// A shellKind is one of the shells that may outlast a call.
type shellKind uint8

const (
	mainShell shellKind = iota // the shell tool of an agent that keeps its folder
	liveShell                  // a process that the model types into
)

// shells holds where each kind of shell may be.
type shells [2][]place

func shellsAt(home place) shells { return shells{{home}, {home}} }

// A move is where a call leaves a shell, by whether the call succeeds.
type move struct{ succeeded, failed []place }

// moves holds a move for each kind of shell that a call used.
type moves [2]*move

// afterAny is where the shells may be once a call has perhaps run, with any result.
func (s shells) afterAny(moved moves) shells {
	for kind, m := range moved {
		if m != nil {
			s[kind] = anyOf(s[kind], m.succeeded, m.failed)
		}
	}
	return s
}

// after is where the shells are once a call has given its result.
func (s shells) after(moved moves, call *conversation.PastCall, w conversation.Workspace) shells {
	for kind, m := range moved {
		if m != nil && !slices.Equal(anyOf(s[kind], m.succeeded, m.failed), []place{{dir: w.Dir}}) {
			s[kind] = m.settle(s[kind], call, w.ResetsDir && shellKind(kind) == mainShell, w)
		}
	}
	return s
}

var (
	// doubtful matches a result after which a command may not have come to its end.
	// A command can print this itself, which only makes more folders possible.
	doubtful = regexp.MustCompile(`(?i)\b(?:cd|pushd|popd|chdir):|exit(?:ed with)?(?: exit)? (?:code|status):? *-?[1-9]|` +
		`\A\W*(?:error|fail)|\A.{0,200}(?:no such file|not a directory|denied|rejected|blocked|interrupted|timed out|background)`)
	resetNotice = regexp.MustCompile(`(?:\A|\n)Shell cwd was reset to (.+?)\s*\z`)
)

// settle reads a call's result for where it left a shell that was at one of start.
func (m *move) settle(start []place, call *conversation.PastCall, isReset bool, w conversation.Workspace) []place {
	result := call.Result()
	isInside := func(p place) bool { return !p.unknown && conversation.Within(w.Root, p.dir) }
	switch notice := resetNotice.FindStringSubmatch(withoutReminders(result)); {
	case isReset && notice != nil && isInside(place{dir: w.Resolve("", notice[1])}):
		// A command can print the notice too, so it only settles what lies outside.
		inside := slices.DeleteFunc(slices.Clone(m.succeeded), func(p place) bool { return !isInside(p) })
		return anyOf([]place{{dir: w.Dir}, {dir: w.Resolve("", notice[1])}}, inside)
	case isReset && call.IsError():
		return start
	case len(call.Results) == 0 || len(m.succeeded) == 0 || call.IsError() || doubtful.MatchString(result):
		return anyOf(start, m.succeeded, m.failed)
	}
	return m.succeeded
}

// withoutReminders drops the notes that Claude Code appends to a result.
func withoutReminders(result string) string {
	text, _, _ := strings.Cut(result, "\n<system-reminder>")
	return text
}

// starts returns each place that a lasting shell may be in.
func (r *reading) starts(kind shellKind) []place {
	places := r.shells[kind]
	// An agent may take its shell back when it leaves the project, and the
	// model may be typing into another process than before.
	isOutside := func(p place) bool { return !conversation.Within(r.workspace.Root, p.dir) }
	if kind == liveShell || slices.ContainsFunc(places, isOutside) {
		return anyOf(places, []place{{dir: r.workspace.Dir}})
	}
	return places
}
