package written

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/hearsay-gateway/hearsay/context/conversation"
	"github.com/hearsay-gateway/hearsay/toolcalls/action"
)

func TestLookup(t *testing.T) {
	whole := func(text string) Change { return Change{Text: text, Whole: true} }
	for want, changes := range map[string][]Change{
		"{[a-c a-b a-] true false}":  {whole("a-"), {Text: "b", Append: true}, {Old: "b", Text: "c"}},
		"{[good bad] true false}":    {whole("bad"), whole("good")},
		"{[yy xy yx xx] true false}": {whole("xx"), {Old: "x", Text: "y"}},
		"{[a b] false false}":        {whole("a"), {Old: "elsewhere", Text: "b"}},
		"{[a ab] false false}":       {{Text: "a", Append: true}, {Text: "b", Append: true}},
		"{[a1 b a2] false false}":    {{Old: "x", Text: "a1"}, {Old: "y", Text: "b"}, {Old: "1", Text: "2"}},
		"{[a] false true}":           {{Unseen: true}, whole("a")},
		"{[a] false false}":          {{Text: "a", Whole: true, Maybe: true}},
	} {
		var files Files
		for _, c := range changes {
			files.Write("/w/f", c)
		}
		if file, ok := files.Lookup("/w/f"); !ok || fmt.Sprint("{", file.Texts, " ", file.Whole, " ", file.Unseen, "}") != want {
			t.Errorf("got %v, want %s", file, want)
		}
		if file, ok := files.Lookup("/w/F"); !ok || file.Whole {
			t.Errorf("in another letter case, got %v", file)
		}
	}
}

func TestManyVersionsAreDropped(t *testing.T) {
	var files Files
	for range maxTexts + 1 {
		files.Write("f", Change{Text: "x", Append: true})
	}
	if file, _ := files.Lookup("f"); !file.Dropped || len(file.Texts) > maxTexts {
		t.Errorf("got %d texts, unseen: %v", len(file.Texts), file.Unseen)
	}
}

func TestTooMuchWorkLosesEveryFile(t *testing.T) {
	var files Files
	files.Write("f", Change{Text: "x", Whole: true})
	files.spend(maxWork)
	if file, ok := files.Lookup("f"); !ok || !file.Dropped || file.Whole || !files.IsLost() {
		t.Errorf("got %v", file)
	}
}

func TestActions(t *testing.T) {
	var files Files
	w := conversation.NewWorkspace("/w", "")
	check := func(actions []action.Action, want string) {
		t.Helper()
		var parts []string
		for _, a := range actions {
			parts = append(parts, fmt.Sprint(a.Kind, " ", a.Class, " ", a.Target))
		}
		if got := strings.Join(parts, ", "); got != want {
			t.Errorf("\n got %s\nwant %s", got, want)
		}
	}
	check(files.Write("/w/d/x", Change{Text: `{"config":{"a":"1"}}`, Whole: true}), "fs.write content /w/d/x")
	check(files.Copy("/w/d", "/w/e"), "fs.write content /w/e, fs.write content /w/e/x")
	check(files.Copy("/w/e/x", "/w/package.json"), "fs.write content /w/package.json")
	check(files.Write("/w/package.json", Change{Old: "config", Text: "dependencies"}), "fs.write content /w/package.json, package.install named a")
	check(files.Copy("/w/unknown", "/w/go.mod"), "fs.write content /w/go.mod, package.install unseen /w/go.mod")
	check(files.Patch(w, "/w/s", "*** Begin Patch\n*** Update File: .env\n*** Move to: ../b\n*** Add File: requirements.txt\n+c\n*** End Patch"),
		"fs.write content /w/b, fs.read content /w/s/.env, fs.write remove /w/s/.env, fs.write content /w/s/requirements.txt, package.install named c")
	check(files.Patch(w, "", "diff --git a/l b/l\nnew file mode 120000\n--- /dev/null\n+++ b/l\n@@ -0,0 +1 @@\n+../x\n"), "fs.write content /w/l, fs.read use /x")
	check(files.Patch(w, "", "nonsense"), "fs.write unreadable a patch")
	if got := files.Under("/w/e"); !slices.Equal(got, []string{"/w/e/x"}) {
		t.Errorf("Under = %v", got)
	}
}

func TestTasksNearFolder(t *testing.T) {
	var files Files
	for _, dir := range []string{"/w", "/w/a", "/w/a/b", "/w/ab"} {
		files.Write(dir+"/Makefile", Change{Text: "t:\n\techo " + dir, Whole: true})
	}
	files.Write("/w/package.json", Change{Unseen: true})
	want := "[{/w/Makefile t echo /w false} {/w/a/Makefile t echo /w/a false} {/w/a/b/Makefile t echo /w/a/b false} {/w/package.json   true}]"
	if got := fmt.Sprint(files.Tasks("/w/a")); got != want {
		t.Errorf("got %s", got)
	}
}
