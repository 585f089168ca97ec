package patch

import (
	"fmt"
	"slices"
	"strings"
	"testing"
)

var cases = [][2]string{
	{"*** Begin Patch\n*** Add File: a\n+x\n+*** Add File: b\n*** Delete File: c\n*** End Patch", `add a ["" "x\n*** Add File: b\n"]; delete c`},
	{"<<'EOF'\r\n *** Begin Patch \r\n*** Update File:a b \r\n*** Move to: c\r\n@@ f\r\n k\r\n-x\r\n+y\r\n@@\r\n+z\r\n*** End of File\r\n*** End Patch\r\nEOF", `update c from a b ["k\nx\n" "k\ny\n"] ["" "z\n"]`},
	{"*** Begin Patch\n*** Add File: a\n+x\n  *** Add File: b\n+y\n*** End Patch\n*** Delete File: c", `add a ["" "x\n"]; add b ["" "y\n"]; delete c`},
	{"*** Begin Patch\n*** Update File: a\n@@\n *** Update File: b\n+y\n*** End Patch", "error"},
	{"*** Begin Patch\n*** Add File: a\nx\n*** End Patch", "error"},
	{"*** Begin Patch\n*** Rename File: a\n*** End Patch", "error"},
	{"*** Begin Patch\n*** Add File: \n+x\n*** End Patch", "error"},
	{"*** Begin Patch\n*** End Patch", "error"},
	{"diff --git a/s/a b/s/a\nindex 1..2 100644\n--- a/s/a\n+++ b/s/a\n@@ -1,2 +1,2 @@\n k\n--- x\n+++ y\n", `update s/a ["k\n-- x\n" "k\n++ y\n"]`},
	{"--- /dev/null\n+++ b/a\t2026-01-01\n@@ -0,0 +1 @@\n+x\n+y\n\\ No newline\n--- a/b\n+++ /dev/null\n@@ -1 +0,0 @@\n-x\n", `add a ["" "x\ny\n"]; delete b ["x\n" ""]`},
	{"--- s/a\n+++ s/a\n@@\n-x\n+y\n", `update s/a ["x\n" "y\n"]; update a ["x\n" "y\n"]`},
	{"diff --git a/x y b/z\nsimilarity index 100%\nrename from x y\nrename to \"\\056env\"\n", "update .env from x y"},
	{"diff --git a/x y b/x y\nold mode 100644\nnew mode 100755\n", "update x y"},
	{"diff --git a/l b/l\nnew file mode 120000\n--- /dev/null\n+++ b/l\n@@ -0,0 +1 @@\n+/etc\n", `add l link ["" "/etc\n"]`},
	{"diff --git a/b b/b\nGIT binary patch\nliteral 1\n", "update b binary"},
	{"--- a/a\n+++ b/a\n@@ -1 +1 @@\n-x\n+y\n  --- a/b\n  +++ b/b\n", "error"},
	{"*** a\n--- a\n***************\n", "error"},
	{"hello", "error"},
}

func describe(text string) string {
	files, err := Parse(text)
	if err != nil {
		return "error"
	}
	var parts []string
	for _, file := range files {
		part := []string{"update", "add", "delete"}[file.Operation] + " " + file.Path
		if file.From != "" {
			part += " from " + file.From
		}
		if file.Link {
			part += " link"
		}
		if file.Binary {
			part += " binary"
		}
		for _, hunk := range file.Hunks {
			part += fmt.Sprintf(" %q", []string{hunk.Old, hunk.New})
		}
		parts = append(parts, part)
	}
	return strings.Join(parts, "; ")
}

func TestParse(t *testing.T) {
	for _, c := range cases {
		if got := describe(c[0]); got != c[1] {
			t.Errorf("%q:\n got %s\nwant %s", c[0], got, c[1])
		}
	}
}

// Property: no text before a file's header hides that file in a patch that parses.
func FuzzParse(f *testing.F) {
	for _, c := range cases {
		f.Add(c[0])
	}
	f.Fuzz(func(t *testing.T, text string) {
		for _, last := range []string{"\n*** Add File: marker\n+x\n", "\ndiff --git a/marker b/marker\n--- a/marker\n+++ b/marker\n@@ -1 +1 @@\n-x\n+y\n"} {
			if files, err := Parse(text + last); err == nil && !slices.ContainsFunc(files, func(f File) bool { return f.Path == "marker" }) {
				t.Errorf("marker is not in %+v", files)
			}
		}
	})
}
