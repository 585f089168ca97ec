package conversation

import (
	"bytes"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/go-json-experiment/json/jsontext"
)

func TestResolve(t *testing.T) {
	unix, windows := NewWorkspace("/home/ada/app", "/home/ada/app/src"), NewWorkspace(`C:\Users\ada\app`, "")
	for _, c := range []struct {
		w          Workspace
		name, want string
		inside     bool
	}{
		{unix, "./a//b/../c", "/home/ada/app/src/a/c", true},
		{unix, "../../app-old/x", "/home/ada/app-old/x", false},
		{unix, "~/app/x", "/home/ada/app/x", true},
		{unix, "~bob/x", "~bob/x", false},
		{unix, `secrets\a`, `/home/ada/app/src/secrets\a`, true},
		{unix, `/etc/a\..\..\home\ada\app\x`, `/etc/a\..\..\home\ada\app\x`, false},
		{unix, `/home/ada/app\x`, `/home/ada/app\x`, false},
		{unix, `a\..\..\..\x`, `/home/ada/app/src/a\..\..\..\x`, false},
		{windows, `src\..\a.go`, "/c:/Users/ada/app/a.go", true},
		{windows, `\\?\C:\Users\ada\app\..\x`, "/c:/Users/ada/x", false},
		{windows, "/c/Users/ada/app/x", "/c:/Users/ada/app/x", true},
		{NewWorkspace("/", ""), "x", "/x", true},
		{Workspace{}, "a/../b", "b", true},
		{Workspace{}, "a/../../b", "../b", false},
		{Workspace{}, "~/../b", "~/../b", false},
		{Workspace{}, "/b", "/b", false},
	} {
		if got := c.w.Resolve("", c.name); got != c.want || Within(c.w.Root, got) != c.inside {
			t.Errorf("%q in %q: got %q, inside %v", c.name, c.w.Root, got, Within(c.w.Root, got))
		}
	}
}

func TestHomeIsInferredFromTheRoot(t *testing.T) {
	for root, want := range map[string]string{
		"/root": "/root", "/root/a": "/root", "/rooted": "", "/home": "", "/home/ada": "/home/ada", "/Users/ada/a/b": "/Users/ada",
		"/var/home/ada/a": "/var/home/ada", `D:\Users\ada\a`: "/d:/Users/ada", "/srv/home/ada": "", "": "",
	} {
		if got := NewWorkspace(root, "").Home; got != want {
			t.Errorf("%q: got %q, want %q", root, got, want)
		}
	}
}

func TestAnEditKeepsEveryOtherByte(t *testing.T) {
	spellings := []string{"a", " ", `\n`, `\/`, `\\`, `\"`, `\u003c`, "é", `\u00e9`, "😀", `\ud83d\ude00`, `\ud83d `, ` \ude00`, "\xff"}
	random := rand.New(rand.NewPCG(1, 2))
	pick := func() string {
		var raw strings.Builder
		for range random.IntN(6) {
			raw.WriteString(spellings[random.IntN(len(spellings))])
		}
		return raw.String()
	}
	for range 2000 {
		before, middle, after := pick(), pick(), pick()
		body := []byte(`{"k":"` + before + middle + after + `"}`)
		text := &Text{Raw: body[5 : len(body)-1], Offset: 5}
		if want, _ := jsontext.AppendUnquote(nil, text.Raw); text.String() != string(want) {
			t.Fatalf("%s reads as %q, want %q", text.Raw, text, want)
		}
		start := len(unquote([]byte(`"` + before + `"`)))
		end := start + len(unquote([]byte(`"`+middle+`"`)))
		got := bytes.Join(Apply(body, Splices([]Edit{{Text: text, Start: start, End: end, With: "<\"\n"}})), nil)
		if want := `{"k":"` + before + `<\"\n` + after + `"}`; string(got) != want {
			t.Fatalf("%s became %s, want %s", body, got, want)
		}
	}
}

func TestSumsTellContentAndLabelsApart(t *testing.T) {
	sums := map[Sum]bool{}
	all := [][]string{{""}, {"ab"}, {"ab\x00"}, {"", "ab"}, {"a", "b"}, {"", "a", "b"}, {"", "ab", ""}, {"", "", "ab"}, {"ab", ""}}
	for range 2 {
		for _, parts := range all {
			sums[SumOf([]byte(parts[0]), parts[1:]...)] = true
		}
	}
	if len(sums) != len(all) {
		t.Errorf("%d sums for %d inputs", len(sums), len(all))
	}
}

func TestContainsSeesThroughEscapes(t *testing.T) {
	if text := (&Text{Raw: []byte(`"a \u003csystem"`)}); !text.Contains("<system") || text.Contains("<user") {
		t.Error("Contains disagrees with the decoded text")
	}
}
