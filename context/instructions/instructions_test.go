package instructions

import "testing"

func TestIsFile(t *testing.T) {
	for name, want := range map[string]bool{
		"AGENTS.md": true, "pkg/agents.MD": true, `C:\app\.cursor\rules\go.txt`: true, ".github/instructions/go.instructions.md": true,
		".clinerules": true, "README.md": false, "docs/my-agents.md": false, "src/rules/a.md": false,
	} {
		if IsFile(name) != want || want && !MayBeNamedIn("cat "+name) {
			t.Errorf("%s: want %v", name, want)
		}
	}
}

func TestDigestIgnoresHowAFileWasSaved(t *testing.T) {
	clean := Digest("# Notes\n\n  Use tabs.\n")
	if Digest("\ufeff\r\n# Notes  \r\n\r\n\r\n  Use tabs.") != clean {
		t.Error("line ends, a byte-order mark or trailing spaces changed the digest")
	}
	if Digest("# Notes\n\n  Use tabs!\n") == clean || Digest("# Notes\n<!-- x -->\n  Use tabs.\n") == clean {
		t.Error("a changed text kept its digest")
	}
}
