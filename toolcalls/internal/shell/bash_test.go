//go:build unix

package shell_test

import (
	"context"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/hearsay-gateway/hearsay/context/conversation"
	"github.com/hearsay-gateway/hearsay/toolcalls/action"
	"github.com/hearsay-gateway/hearsay/toolcalls/internal/shell"
)

// A generator fills templates. In them ‹c› is a command, ‹q› a quoted command, ‹w› a word and ‹v› a variable.
type generator struct {
	*rand.Rand
	serial int
}

var (
	wordTemplates = []string{
		`‹n›`, `‹n›`, `'‹n› x'`, `"‹n›"`, `‹n›\ y`, `$'\x61'‹n›`, `‹n›{a,b}`, `‹n›{1..2}`, `$‹v›`, `"$‹v›"`, `"${‹v›}"‹n›`, `${‹v›:-‹n›}`, `${‹v›:+‹n›}`,
		`${‹v›:=‹n›}`, `${‹v›#f}`, `${‹v›%%[0-9]*}`, `${‹v›/f/g}`, `${‹v›:1}`, `${‹v›^^}`, `"$@"`, `$1`, `"$*"`, `"${l[@]}"`, `${l[1]}`, `$l`, `f$((1+2))`,
		`$(echo ‹w›)`, `"$(echo ‹n› ‹n›)"`, "`echo ‹n›`", `$(printf '%s\n' ‹n› ‹n›)`, `$(basename d/‹n›)`, `d/../‹n›`, `"$PWD"/‹n›`, `‹n›""''`, `"‹n›\$\""`,
	}
	simpleTemplates = []string{
		`nl ‹w›`, `nl ‹w› ‹w›`, `nl ‹w›`, `n''l ‹w›`, `\nl ‹w›`, `{nl,‹n›}`, `‹v›=‹w›`, `‹v›=‹w›`, `‹v›+=‹n›`, `export ‹v›=‹w›`, `unset ‹v›`, `‹v›=‹n› nl ‹w›`,
		`l=(‹w› ‹w›)`, `l+=(‹n›)`, `l[1]=‹n›`, `set -- ‹w› ‹w›`, `shift`, `cd d`, `cd ..`, `true`, `false`, `read ‹v› <<< ‹n›`, `printf -v ‹v› %s ‹n›`, `declare ‹v›=‹n›`,
		`env nl ‹w›`, `env ‹v›=‹n› bash -c 'nl $a $b'`, `command nl ‹w›`, `timeout 9 nl ‹w›`, `time nl ‹w›`, `echo ‹n› ‹n› | xargs nl`, `echo ‹n› | xargs -I{} nl x{}`,
		`p=nl; $p ‹w›`, `nl ‹w› >/dev/null 2>&1`, `nl ‹w› </dev/null`, `nl ‹w› # nl ‹n›`, "nl \\\n‹w›", `fn ‹w›`,
	}
	compoundTemplates = []string{
		"‹c›\n‹c›", "‹c›\n‹c›\n‹c›", "{ ‹c›\n} && { ‹c›\n}", "{ ‹c›\n} || { ‹c›\n}", "( ‹c›\n)", "{ ‹c›\n} | { ‹c›\n}", "! { ‹c›\n}", "{ ‹c›\n} & wait",
		"if ‹c›\nthen ‹c›\nelse ‹c›\nfi", "if [ -n \"$‹v›\" ]; then ‹c›\nfi", "for ‹v› in ‹w› ‹w›; do ‹c›\ndone", "for ‹v› in ‹n› ‹n›; do ‹c›\nbreak\n‹c›\ndone",
		"for ((i=0; i<2; i++)); do ‹c›\ndone", "while true; do ‹c›\nbreak; done", "echo ‹n› | while read ‹v›; do ‹c›\ndone", "case ‹w› in f*) ‹c›\n;& g) ‹c›\n;; *) ‹c›\n;; esac",
		"g‹s›() { ‹c›\n}; g‹S› ‹w›", "g‹s›() { local ‹v›=‹w›\n‹c›\nreturn\n‹c›\n}; g‹S›", "eval ‹q›", "bash -c ‹q› x ‹w›", "bash <<< ‹q›", ": \"$( ‹c›\n)\"",
		": <<E‹s›\n$(nl ‹w›)\nE‹S›", "( trap ‹q› EXIT\n‹c›\n)",
	}
)

func (g *generator) pick(templates []string, depth int) string {
	var filled strings.Builder
	text, own := templates[g.IntN(len(templates))], ""
	for {
		before, rest, found := strings.Cut(text, "‹")
		if filled.WriteString(before); !found {
			return filled.String()
		}
		hole, after, _ := strings.Cut(rest, "›")
		g.serial++
		switch text = after; hole {
		case "c":
			filled.WriteString(g.command(depth - 1))
		case "q":
			filled.WriteString("'" + strings.ReplaceAll(g.command(depth-1), "'", `'\''`) + "'")
		case "w":
			filled.WriteString(g.pick(wordTemplates, depth))
		case "v":
			filled.WriteByte("ab"[g.IntN(2)])
		case "n":
			filled.WriteString("f" + strconv.Itoa(g.serial))
		case "s":
			own = strconv.Itoa(g.serial)
			fallthrough
		case "S":
			filled.WriteString(own)
		}
	}
}

func (g *generator) command(depth int) string {
	if depth <= 0 || g.IntN(3) == 0 {
		return g.pick(simpleTemplates, depth)
	}
	return g.pick(compoundTemplates, depth)
}

// stubbedPath makes a folder with a few wrappers, and an "nl" that logs the paths it is given.
func stubbedPath(t *testing.T, log string) string {
	t.Helper()
	bin := t.TempDir()
	for _, name := range []string{"bash", "env", "timeout", "xargs", "basename"} {
		program, err := exec.LookPath(name)
		if err != nil {
			t.Skipf("%s is not installed", name)
		}
		if err := os.Symlink(program, filepath.Join(bin, name)); err != nil {
			t.Fatal(err)
		}
	}
	stub := "#!/bin/sh\nfor name; do printf '%s\\t%s\\0' \"$PWD\" \"$name\"; done >> '" + log + "'\n"
	if err := os.WriteFile(filepath.Join(bin, "nl"), []byte(stub), 0o700); err != nil {
		t.Fatal(err)
	}
	return bin
}

// Each file that bash hands to a program is among the actions, or the analyser says that it cannot know.
func TestAgainstBash(t *testing.T) {
	top, err := filepath.EvalSymlinks(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	dir, log := filepath.Join(top, "d/d/d/d/d/d"), filepath.Join(top, "log")
	if err := os.MkdirAll(filepath.Join(dir, "d/d/d/d/d/d"), 0o700); err != nil {
		t.Fatal(err)
	}
	bin, g := stubbedPath(t, log), generator{Rand: rand.New(rand.NewPCG(5, 6))}
	listed, unknown := 0, 0
	for range 300 {
		script := "a=f0 b='g0 h0' l=(i0 j0); set -- k0 m0; fn() { nl \"$1\" $a; }\n" + g.command(3) + "\n" + g.command(2) + "\nnl \"$a\" $b"
		actions := shell.Script(shell.Env{Workspace: conversation.NewWorkspace(dir, "")}, script).Actions
		for _, name := range filesOpenedByBash(t, script, dir, bin, log) {
			switch {
			case slices.ContainsFunc(actions, func(a action.Action) bool {
				return a.Kind == action.Read && !a.Unknown && (a.Target == name || a.Glob && doublestar.MatchUnvalidated(a.Target, name))
			}):
				listed++
			case slices.ContainsFunc(actions, func(a action.Action) bool { return a.Unknown || a.Class == action.Hidden }):
				unknown++
			default:
				t.Errorf("%s\nopens %s, which is not in: %s", script, name, strings.ReplaceAll(describe(actions), dir, "."))
			}
		}
	}
	// Calling everything unknown would pass the check above.
	if t.Logf("%d files listed, %d unknown", listed, unknown); listed <= 2*unknown {
		t.Error("too few files are listed")
	}
}

func filesOpenedByBash(t *testing.T, script, dir, bin, log string) []string {
	t.Helper()
	if err := os.WriteFile(log, nil, 0o600); err != nil {
		t.Fatal(err)
	}
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	defer cancel()
	bash := exec.CommandContext(ctx, filepath.Join(bin, "bash"), "--norc", "-c", script)
	bash.Dir, bash.Env = dir, []string{"PATH=" + bin, "HOME=" + dir}
	if err := bash.Run(); bash.ProcessState == nil || !bash.ProcessState.Exited() {
		t.Fatalf("%s\ndid not end: %v", script, err)
	}
	logged, err := os.ReadFile(log)
	if err != nil {
		t.Fatal(err)
	}
	var names []string
	for entry := range strings.SplitSeq(string(logged), "\x00") {
		if folder, name, _ := strings.Cut(entry, "\t"); filepath.IsAbs(name) {
			names = append(names, filepath.Clean(name))
		} else if name != "" {
			names = append(names, filepath.Join(folder, name))
		}
	}
	return names
}
