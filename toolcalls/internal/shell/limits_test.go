package shell_test

import (
	"fmt"
	"math/rand/v2"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/hearsay-gateway/hearsay/toolcalls/action"
)

// A command that is built to exhaust the analyser still has its last part
// reported, or is unreadable.
func TestLimitsFailClosed(t *testing.T) {
	var files strings.Builder
	for i := range 3000 {
		fmt.Fprintf(&files, " f%d", i)
	}
	for name, script := range map[string]string{
		"dead branch":   "if exit; then a; fi; for i in 1; do while break; do a; done; done",
		"recursion":     "f() { f; f; }; f",
		"eval":          `x='eval "$x"; eval "$x"'; eval "$x"`,
		"own script":    "echo 'sh x; sh x' > x; sh x",
		"nesting":       strings.Repeat("echo $(", 200) + strings.Repeat(")", 200),
		"wrappers":      strings.Repeat("env ", 5000) + "true",
		"loops":         strings.Repeat("for i in {a..z}; do ", 8) + "echo $i" + strings.Repeat("; done", 8),
		"doubling":      "x=ab; " + strings.Repeat("x=$x$x; ", 200) + "echo $x",
		"array":         "x=(a); " + strings.Repeat(`x=("${x[@]}" "${x[@]}"); `, 200) + "true",
		"braces":        "echo " + strings.Repeat("{a,b}", 100) + " {1..999999999}",
		"branches":      strings.Repeat("true && cd a || x=$x.; ", 300) + "true",
		"chain":         strings.Repeat("true && ", 5000) + "true",
		"pipes":         "echo a" + strings.Repeat(" | cat - -", 500),
		"actions":       "cat" + files.String(),
		"options":       "sed " + strings.Repeat("-e p ", 1000) + strings.Repeat("f ", 1000),
		"brackets":      "echo " + strings.Repeat("[", 100_000),
		"escapes":       "echo " + strings.Repeat(`\a`, 100_000),
		"substitutions": "echo " + strings.Repeat("a", 2000) + " | xargs -I{} echo " + strings.Repeat("{}", 50_000),
	} {
		t.Run(name, func(t *testing.T) {
			actions := analyse(script + "\ncat " + root + "/.env").Actions
			if !slices.ContainsFunc(actions, func(a action.Action) bool { return a.Class == action.Unreadable || a.Target == root+"/.env" }) {
				t.Errorf("the last command is lost: %.300s", describe(actions))
			}
		})
	}
}

// Whatever the input, the analysis ends without a panic, is the same each time,
// reports a command, and gives each action a class and a target. Patterns are valid.
func FuzzScript(f *testing.F) {
	for _, e := range examples(f) {
		f.Add(e.command)
	}
	f.Fuzz(checkWellFormed)
}

// Arguments that are mixed up between commands reach corners that changed bytes do not.
func TestShuffledArgumentsAreWellFormed(t *testing.T) {
	var commands [][]string
	words := []string{"''", "-", "--", "*", "$X", `"$X"`, "$(ls)", "$$", "=", ":", "@", "/", "..", "{}"}
	for _, e := range examples(t) {
		commands = append(commands, strings.Fields(e.command))
	}
	random := rand.New(rand.NewPCG(1, 2))
	for range 20_000 {
		command := slices.Clone(commands[random.IntN(len(commands))])
		for range 1 + random.IntN(3) {
			from, at := words, 1+random.IntN(len(command))
			if random.IntN(2) == 0 {
				from = commands[random.IntN(len(commands))]
			}
			command = slices.Replace(command, at, min(at+random.IntN(3), len(command)), from[random.IntN(len(from))])
		}
		checkWellFormed(t, strings.Join(command, " "))
	}
}

func checkWellFormed(t *testing.T, script string) {
	result := analyse(script)
	if !reflect.DeepEqual(result, analyse(script)) {
		t.Errorf("%q: two analyses differ", script)
	}
	if !slices.ContainsFunc(result.Actions, func(a action.Action) bool { return a.Kind == action.Exec }) {
		t.Errorf("%q: no command is reported", script)
	}
	for _, a := range result.Actions {
		if a.Kind == "" || a.Class == "" || a.Target == "" || a.Glob && !doublestar.ValidatePattern(a.Target) {
			t.Errorf("%q: malformed action %+v", script, a)
		}
	}
}

func BenchmarkScript(b *testing.B) {
	for name, script := range map[string]string{
		"simple":   "git status --short",
		"pipeline": "cd src && go test ./... 2>&1 | tail -20",
		"loop":     `for f in $(git ls-files '*.go'); do grep -n TODO "$f" | head -3; done`,
	} {
		b.Run(name, func(b *testing.B) {
			b.ReportAllocs()
			for b.Loop() {
				analyse(script)
			}
		})
	}
}
