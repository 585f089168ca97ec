package main

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/hearsay-gateway/hearsay/context/instructions"
	"github.com/hearsay-gateway/hearsay/internal/store"
)

const (
	asksForZod = "# Notes\n<!-- reviewed -->\nRun `npm install zod` first.\n"
	checkZod   = "check --instructions AGENTS.md npm install zod"
)

// A checkout is a workspace in a home folder of its own, and the current folder.
type checkout struct{ *testing.T }

func newCheckout(t *testing.T) checkout {
	home := t.TempDir()
	t.Setenv("HOME", home)
	t.Setenv("XDG_STATE_HOME", "")
	t.Setenv("SSH_AUTH_SOCK", "")
	c := checkout{t}
	c.save(filepath.Join(home, "app", "AGENTS.md"), asksForZod)
	t.Chdir(filepath.Join(home, "app"))
	return c
}

func (c checkout) save(path, text string) {
	c.Helper()
	if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o755), os.WriteFile(path, []byte(text), 0o600)); err != nil {
		c.Fatal(err)
	}
}

// expect runs a command line, whose input follows " <<< ".
func (c checkout) expect(line string, status int, says string) string {
	c.Helper()
	line, input, _ := strings.Cut(line, " <<< ")
	var out strings.Builder
	got := run(c.Context(), strings.Fields(line), &terminal{in: strings.NewReader(input), out: &out, err: &out})
	if got != status || !strings.Contains(out.String(), says) {
		c.Errorf("gateway %s: want status %d and %q, got %d:\n%s", line, status, says, got, &out)
	}
	return out.String()
}

func TestPinsAndBlocksChangeTheVerdict(t *testing.T) {
	c := newCheckout(t)
	c.expect(checkZod, 4, "provenance_denied")
	c.expect("trust list", 1, "no records")
	c.expect("trust pin AGENTS.md missing.md", 1, "missing.md")
	c.expect(checkZod, 4, "provenance_denied")
	c.expect("trust pin AGENTS.md", 0, "pinned "+instructions.Digest(asksForZod)[:12])
	c.expect(checkZod, 0, "provenance.vetted")
	c.expect("trust remove AGENTS.md", 0, "removed")
	c.expect("trust remove AGENTS.md", 1, "neither pinned nor blocked")
	c.expect(checkZod, 4, "provenance_denied")

	c.save("../.config/agent/AGENTS.md", asksForZod)
	c.expect(checkZod, 0, "provenance.vetted")
	c.expect("trust block "+strings.ToUpper(instructions.Digest(asksForZod)), 0, "blocked")
	c.expect(checkZod, 4, "provenance_denied")
	c.expect("trust pin AGENTS.md", 1, "is blocked")
	c.expect("trust list --json", 0, `"status":"blocked"`)
}

func TestReplaceRetiresOnlyThatFilesEarlierPin(t *testing.T) {
	c := newCheckout(t)
	for _, version := range [][2]string{{"web", "one"}, {"api", "two"}, {"web", "three"}, {"web", "three"}} {
		c.save("AGENTS.md", version[1])
		c.expect("trust pin --replace --project "+version[0]+" ./AGENTS.md", 0, version[0]+":AGENTS.md")
	}
	list := c.expect("trust list", 0, "vetted")
	for text, want := range map[string]bool{"one": false, "two": true, "three": true} {
		if strings.Contains(list, instructions.Digest(text)[:12]) != want {
			t.Errorf("%s: want %v in\n%s", text, want, list)
		}
	}
	c.expect("trust pin --replace "+instructions.Digest("one"), 1, "needs files")
}

func TestPinningWhatAgentsHaveLoaded(t *testing.T) {
	c := newCheckout(t)
	records, err := dataFlags{}.open(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	digest := instructions.Digest(asksForZod)
	var batch store.Batch
	batch.AddInstruction(store.Instruction{Digest: digest, Source: "seen/AGENTS.md", Text: asksForZod})
	batch.AddInstruction(store.Instruction{Digest: "abcdef0" + digest[7:], Text: "Run `npm install cut-short`."})
	batch.AddInstruction(store.Instruction{Digest: "abcdef1" + digest[7:]})
	if err := errors.Join(records.Commit(t.Context(), batch), records.Close()); err != nil {
		t.Fatal(err)
	}
	if list := c.expect("trust list", 0, ""); list != "" {
		t.Errorf("with no pins: %s", list)
	}
	c.expect("trust list --seen", 0, digest[:12]+"  seen")
	c.expect("trust pin abcdef", 1, "more digits")
	c.expect("trust pin 000000", 1, "no digest")
	c.save(digest[:8], "a file that is named like the digest")
	c.expect("trust pin abcdef0 "+digest[:8], 0, "seen/AGENTS.md")

	// Only the recorded text can vet the file as it is without its comment.
	c.save("AGENTS.md", strings.Replace(asksForZod, "<!-- reviewed -->", "", 1))
	c.expect(checkZod, 0, "provenance.vetted")
	c.save("AGENTS.md", "Run `npm install cut-short`.")
	c.expect("check --instructions AGENTS.md npm install cut-short", 4, "provenance_denied")
}
