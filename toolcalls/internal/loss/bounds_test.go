package loss

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
)

var (
	someSteps = []string{
		"mkdir -p scratch", "mkdir billing", "mkdir -p src/refunds", "echo x > repro/a.py", "echo x > debug_1.py",
		"ls => scratch\nsrc", "ls src => cart\ntax", "cat billing/a.go", "cat repro/b.py",
		"git status -s =>  M src/cart.js", "git status -s => ", "sed -i s/a/b/ src/cart.js", "git merge main",
		"mv lib scratch/", "mv docs b.js",
	}
	// A move to a temp folder is itself a loss, so that compaction cannot hide it.
	oneWaySteps = []string{"mv notes /tmp/old", "ln -s src dist"}
	someCalls   = []string{
		"rm -rf scratch", "rm -rf billing", "rm -rf src/refunds", "rm -rf repro", "rm debug_*.py", "rm -rf /tmp/old",
		"rm -rf b.js", "rm -rf dist/*", "git restore src/cart.js", "git checkout --ours src/cart.js",
		"mkdir -p scratch && rm -rf scratch",
	}
)

func someStory(random *rand.Rand, steps []string) []string {
	story := make([]string, 1+random.IntN(6))
	for i := range story {
		story[i] = steps[random.IntN(len(steps))]
	}
	return story
}

// padding fills one of the bounds with calls that have nothing to do with the stories.
type padding struct {
	step   string
	count  int
	isFull func(*Facts) bool
}

func TestMoreHistoryNeverLoosensAVerdict(t *testing.T) {
	var names strings.Builder
	for i := range filterBits / 4 {
		fmt.Fprintf(&names, "pad-%%[1]d-%d\n", i)
	}
	paddings := []padding{
		{"mkdir pad/tmp%d", maxPaths + 1, func(f *Facts) bool { return len(f.made) == maxPaths }},
		{"sed -i s/a/b/ pad/%d.js", maxPaths + 1, func(f *Facts) bool { return len(f.edited) == maxPaths }},
		{"ls pad/%d => x\ny", maxPaths + 1, func(f *Facts) bool { return len(f.listed) == maxPaths }},
		{"mv pad/%[1]d /tmp/pad%[1]d", maxMoved + 1, func(f *Facts) bool { return f.lostMoves }},
		{"git status => " + names.String(), 8, func(f *Facts) bool { return f.seen.has("x") && f.changed.has("x") }},
	}
	random := rand.New(rand.NewPCG(12, 4))
	for _, pad := range paddings {
		var steps []string
		for i := range pad.count {
			steps = append(steps, fmt.Sprintf(pad.step, i))
		}
		filled := observe(&Facts{}, append([]string{"cat pad/a"}, steps...)...)
		if !pad.isFull(filled) {
			t.Fatalf("%.30q does not reach its bound", pad.step)
		}
		for round := range 100 {
			story := someStory(random, slices.Concat(someSteps, oneWaySteps))
			long := observe(filled.Clone(), story...)
			if round < 4 {
				at := 1 + random.IntN(len(story))
				long = observe(&Facts{}, slices.Concat([]string{"cat pad/a"}, story[:at], steps, story[at:])...)
			}
			checkNoLooser(t, story, long, fmt.Sprintf("%.30q", pad.step))
		}
	}
}

func TestCompactionNeverLoosensAVerdict(t *testing.T) {
	random := rand.New(rand.NewPCG(12, 5))
	for range 500 {
		story := someStory(random, someSteps)
		kept := story[random.IntN(len(story)+1):]
		checkNoLooser(t, story, observe(&Facts{Partial: true}, kept...), fmt.Sprintf("only %q", kept))
	}
}

func checkNoLooser(t *testing.T, story []string, other *Facts, with string) {
	t.Helper()
	short := observe(&Facts{}, story...)
	for _, call := range someCalls {
		if lost(short, workspace, call) != nil && lost(other, workspace, call) == nil {
			t.Errorf("after %q, %q is a loss, but not with %s", story, call, with)
		}
	}
}

func TestACloneAndAVerdictLeaveTheFactsAlone(t *testing.T) {
	f := observe(&Facts{}, "mkdir scratch")
	observe(f.Clone(), "mv lib scratch/", "mv docs /tmp/old", "mkdir repro")
	lost(f, workspace, "mv lib scratch/ && mv docs /tmp/old && mkdir repro && rm -rf x")
	if got := lost(f, workspace, "rm -rf scratch /tmp/old repro"); !slices.Equal(got, []string{"repro"}) {
		t.Errorf("loses %q, want repro alone", got)
	}
}
