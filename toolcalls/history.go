package toolcalls

import (
	"bytes"
	"slices"
	"strings"

	"github.com/hearsay-gateway/hearsay/context/conversation"
	"github.com/hearsay-gateway/hearsay/toolcalls/internal/written"
)

// history answers two questions about past calls, decoding as few as it can:
// what they wrote, and where they left the shell.
type history struct {
	workspace conversation.Workspace
	toolset   Toolset
	calls     []conversation.PastCall
	past      *written.Past
	decoded   map[int][]invocation
	spelled   map[int][]byte
	// places holds where each kind of shell stood after so many calls.
	places [2]map[int]place
}

func newHistory(w conversation.Workspace, calls []conversation.PastCall) *history {
	h := &history{workspace: w, calls: calls, decoded: map[int][]invocation{}, spelled: map[int][]byte{}, places: [2]map[int]place{{}, {}}}
	h.past = written.NewPast(h)
	return h
}

func (h *history) role(i int) role {
	if t := lookup(h.calls[i].Namespace, h.calls[i].Name); t != nil {
		return t.role
	}
	return 0
}

func (h *history) invocations(i int) []invocation {
	invocations, ok := h.decoded[i]
	if !ok {
		invocations = unwrap(h.calls[i].Call())
		h.decoded[i] = invocations
	}
	return invocations
}

// Len implements written.History.
func (h *history) Len() int { return len(h.calls) }

// Replay implements written.History.
func (h *history) Replay(i int, into *written.Files) { h.read(i, h.invocations(i), into) }

// MayWrite implements written.History. A call is ruled out by its text only if
// it has to spell out what it writes.
func (h *history) MayWrite(i int, names []string) bool {
	role := h.role(i)
	if role&(writesNamed|writesAnywhere|wraps) == 0 {
		return false
	}
	if len(names) == 0 {
		return true
	}
	spelled, ok := h.spelled[i]
	if !ok {
		spelled = h.spelling(i, role)
		h.spelled[i] = spelled
	}
	return spelled == nil || slices.ContainsFunc(names, func(name string) bool { return bytes.Contains(spelled, plainPart(name)) })
}

// spelling returns text in lower case that holds the name of every file that
// call i writes, or nil if there is no such text.
func (h *history) spelling(i int, role role) []byte {
	raw := h.calls[i].Raw
	if role&writesNamed != 0 && !hidesLetters(raw) {
		if lowered := bytes.ToLower(raw); !bytes.Contains(lowered, []byte("file:")) {
			return lowered
		}
	}
	if role&runsCommands == 0 {
		return nil
	}
	fields, _ := h.invocations(i)[0].arguments.(map[string]any)
	spelled := []byte{}
	for key, value := range fields {
		script, isText := value.(string)
		switch key = spelling(key); {
		case slices.Contains(harmlessKeys, key) || slices.Contains(workdirKeys, key):
		case isText && slices.Contains(commandKeys, key) && onlyLooks(script):
			spelled = append(spelled, strings.ToLower(unquoted.Replace(script))...)
		default:
			return nil
		}
	}
	if fields == nil {
		return nil
	}
	return spelled
}

var (
	unquoted     = strings.NewReplacer(`"`, "", "'", "", `\`, "")
	quietStreams = strings.NewReplacer("2>&1", "", "2>/dev/null", "")
	// These write no file that their words do not name. An option that makes
	// them run another program needed authority when it was used.
	lookingCommands = []string{
		"cat ", "cd ", "echo ", "grep ", "head ", "ls ", "nl ", "pwd ", "rg ", "tail ", "wc ",
		"git diff ", "git log ", "git show ", "git status ", "go build ", "go test ", "go vet ",
	}
)

// onlyLooks spares the commonest commands from being parsed. Splitting inside
// quotes only makes it say no.
func onlyLooks(script string) bool {
	script = quietStreams.Replace(script)
	if strings.ContainsAny(script, "$`<>(){}") || strings.Contains(script, "\\\n") {
		return false
	}
	for part := range strings.FieldsFuncSeq(script, func(c rune) bool { return strings.ContainsRune(";&|\n\r", c) }) {
		part = strings.TrimSpace(part) + " "
		if !slices.ContainsFunc(lookingCommands, func(start string) bool { return strings.HasPrefix(part, start) }) {
			return false
		}
	}
	return true
}

// plainPart returns the longest part of name that JSON has no need to escape.
func plainPart(name string) []byte {
	var longest string
	for part := range strings.FieldsFuncSeq(strings.ToLower(name), func(c rune) bool { return c > 'z' || !isPlain(byte(c)) }) {
		if len(part) > len(longest) {
			longest = part
		}
	}
	return []byte(longest)
}

func isPlain(c byte) bool {
	return 'a' <= c|0x20 && c|0x20 <= 'z' || '0' <= c && c <= '9' || c == '.' || c == '_' || c == '-'
}

// hidesLetters reports whether raw may escape a character that needs no escape.
// Encoders do escape control characters, quotes and HTML's.
func hidesLetters(raw []byte) bool {
	for {
		_, after, found := bytes.Cut(raw, []byte(`\u00`))
		if !found || len(after) < 2 {
			return false
		}
		if code := strings.ToLower(string(after[:2])); '2' <= code[0] && code[0] <= '7' && !slices.Contains([]string{"22", "26", "27", "3c", "3e"}, code) {
			return true
		}
		raw = after
	}
}

// left returns where a kind of shell stood after the first n calls.
func (h *history) left(kind shellKind, n int) place {
	var pending []int
	at, from := place{dir: h.workspace.Dir}, n
	for ; from > 0; from-- {
		if known, ok := h.places[kind][from]; ok {
			at = known
			break
		}
		if !h.mayMove(kind, from-1) {
			continue
		}
		// After a move to an absolute path, earlier calls do not matter.
		if bytes.Contains(h.calls[from-1].Raw, []byte("cd /")) {
			if end := h.follow(kind, from-1, place{unknown: true}); !end.unknown {
				at, h.places[kind][from] = end, end
				break
			}
		}
		pending = append(pending, from-1)
	}
	for _, i := range slices.Backward(pending) {
		at = h.follow(kind, i, at)
		h.places[kind][i+1] = at
	}
	h.places[kind][n] = at
	return at
}

func (h *history) follow(kind shellKind, i int, start place) place {
	for _, inv := range h.invocations(i) {
		if inv.tool == nil || inv.tool.role&movers[kind] == 0 {
			continue
		}
		r := reading{workspace: h.workspace, toolset: h.toolset, files: h.past.At(i), left: func(shellKind) place { return start }}
		if r.read(inv); r.moved[kind] != nil {
			start = *r.moved[kind]
		}
	}
	return start
}

var movers = [...]role{mainShell: runsCommands, liveShell: typesInput}

func (h *history) mayMove(kind shellKind, i int) bool {
	role := h.role(i)
	return role&wraps != 0 || role&movers[kind] != 0 && mayMove(h.calls[i].Raw)
}

var movingWords = [][]byte{[]byte("cd"), []byte("pushd"), []byte("popd"), []byte("chdir"), []byte("source"), []byte("eval"), []byte("restart")}

// mayMove reports whether a command, in any number of layers of JSON, could
// change its shell's folder, by a word that it spells or one that it computes.
func mayMove(raw []byte) bool {
	if bytes.ContainsAny(raw, "$`") || bytes.Count(raw, []byte("{")) > 1 || hidesLetters(raw) {
		return true
	}
	letters := make([]byte, 0, 256)
	for i, c := range raw {
		escaped := i > 0 && raw[i-1] == '\\'
		switch {
		case c == '.' && i+1 < len(raw) && (raw[i+1] == ' ' || raw[i+1] == '\\') && isCommandStart(letters):
			return true
		case escaped && c == 'n':
			// It ends a command, unless it continues a line.
			letters = append(letters, 0)
		case c != '\\' && c != '"' && c != '\'':
			letters = append(letters, c)
		}
	}
	letters = slices.DeleteFunc(letters, func(c byte) bool { return c == 0 })
	return slices.ContainsFunc(movingWords, func(word []byte) bool { return bytes.Contains(letters, word) })
}

// isCommandStart reports whether a lone "." after before could be the builtin.
func isCommandStart(before []byte) bool {
	return len(before) == 0 || !isPlain(before[len(before)-1]) && before[len(before)-1] != '/'
}
