//go:build unix

package instructions

import (
	"errors"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
)

// find builds a tree, in which "-> x" is a link and "|" a pipe, and searches its folder "repo/app".
func find(t *testing.T, files map[string]string) (map[string]Found, error) {
	t.Helper()
	top := t.TempDir()
	t.Setenv("HOME", filepath.Join(top, "home"))
	files["repo/.git/HEAD"], files["repo/app/main.go"] = "", ""
	for name, text := range files {
		path := filepath.Join(top, name)
		err := os.MkdirAll(filepath.Dir(path), 0o755)
		if target, isLink := strings.CutPrefix(text, "-> "); isLink {
			err = errors.Join(err, os.Symlink(target, path))
		} else if text == "|" {
			err = errors.Join(err, syscall.Mkfifo(path, 0o600))
		} else {
			err = errors.Join(err, os.WriteFile(path, []byte(text), 0o644))
		}
		if err != nil {
			t.Fatal(err)
		}
	}
	found, err := Finder{IsSecret: func(path string) bool { return filepath.Base(path) == ".env" }}.Find(filepath.Join(top, "repo/app"))
	byName := map[string]Found{}
	for _, file := range found {
		if name, ok := strings.CutPrefix(file.Path, top+"/"); ok {
			byName[name] = file
		}
	}
	return byName, err
}

func TestFindReadsWhatAgentsWouldLoad(t *testing.T) {
	want := map[string]string{
		"CLAUDE.md": "above the repository", "repo/AGENTS.md": "above", "repo/.github/copilot-instructions.md": "above, in a folder",
		"repo/app/CLAUDE.md": "\ufeff@docs/a.md\r\nSee @~/mine.md, and @types/node. Not `@docs/no.md`.\r\n```\r\n@docs/no.md\r\n```\r\n",
		"repo/app/docs/a.md": "@b\\ c.txt#part", "repo/app/docs/b c.txt": "@a.md", "home/mine.md": "mine",
		"repo/app/pkg/agents.md": "nested", "repo/app/node_modules/x/AGENTS.md": "a dependency's", "repo/app/CONTEXT.md": "opencode's",
		"repo/app/guides/deep/style.txt": "by a glob", "repo/app/README.md": "Qwen's", "repo/README.md": "Qwen's too",
		"repo/app/.claude/rules/order.sig": "not a signature",
	}
	files := maps.Clone(want)
	maps.Copy(files, map[string]string{
		"repo/app/docs/no.md": "", "repo/other/AGENTS.md": "", "repo/.claude/worktrees/w/AGENTS.md": "", "repo/app/pkg/README.md": "",
		"repo/app/opencode.jsonc":      "\ufeff{\r\n// rules\r\n\"instructions\": [\"guides/**/*.txt\", 5, \"https://example.com/a.md\"],}",
		"repo/app/.qwen/settings.json": `{"context": {"fileName": "README.md"}} // no line end`,
		"repo/app/.cursor/rules":       "-> ../../shared", "repo/shared/go.txt": "linked",
		"repo/app/.claude/rules/a.sig": "-----BEGIN SSH SIGNATURE-----\nU1NIU0lHAAAA\nAA==\n-----END SSH SIGNATURE-----\n",
	})
	want["repo/app/.cursor/rules/go.txt"] = "linked"
	found, err := find(t, files)
	if got := slices.Sorted(maps.Keys(found)); err != nil || !slices.Equal(got, slices.Sorted(maps.Keys(want))) {
		t.Fatalf("found %q, %v", got, err)
	}
	for name, file := range found {
		if file.Text != want[name] || file.Err != nil {
			t.Errorf("%s: %q, %v", name, file.Text, file.Err)
		}
	}
	if a := found["repo/app/docs/a.md"]; a.ByName || len(a.Via) != 2 || filepath.Base(a.Via[0]) != "CLAUDE.md" {
		t.Errorf("an import: %+v", a)
	}
}

func TestFindOpensNoSecretPipeOrOutsideFile(t *testing.T) {
	found, err := find(t, map[string]string{
		"repo/app/AGENTS.md": "@.env @gone/.env @pipe @../../notes.txt @../.git/config @big.md",
		"repo/app/.env":      "A=1", "repo/app/pipe": "|", "notes.txt": "private", "repo/.git/config": "private",
		"repo/app/big.md":    strings.Repeat("x", maxFileSize+1),
		"repo/app/CLAUDE.md": "-> .env", "repo/app/QWEN.md": "-> ../../notes.txt", "repo/app/opencode.json": "|",
	})
	if err != nil {
		t.Fatal(err)
	}
	for name, want := range map[string]error{
		"repo/app/.env": ErrSecret, "repo/app/gone/.env": ErrSecret, "repo/app/CLAUDE.md": ErrSecret, "repo/app/pipe": errNotRegular,
		"notes.txt": ErrOutside, "repo/.git/config": ErrOutside, "repo/app/QWEN.md": ErrOutside, "repo/app/big.md": errTooLarge,
	} {
		if file := found[name]; !errors.Is(file.Err, want) || file.Text != "" {
			t.Errorf("%s: %v, want %v", name, file.Err, want)
		}
	}
}

func TestFindEndsAndSaysWhatItLeftOut(t *testing.T) {
	for name, files := range map[string]map[string]string{
		"links in a circle": {"repo/app/.claude/a": "-> .", "repo/app/.claude/b": "-> ."},
		"an intricate glob": {"repo/app/opencode.json": `{"instructions": ["` + strings.Repeat("{a,a}", 40) + `"]}`},
		"endless imports":   {"repo/app/CLAUDE.md": strings.Repeat("@a ", maxImports+1)},
	} {
		files["repo/app/AGENTS.md"] = "notes"
		if found, err := find(t, files); !errors.Is(err, ErrIncomplete) || found["repo/app/AGENTS.md"].Text != "notes" {
			t.Errorf("%s: %v", name, err)
		}
	}
}
