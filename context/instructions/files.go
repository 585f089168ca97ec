// Package instructions knows the files that agents take instructions from:
// their names, and their content apart from how it was saved.
package instructions

import (
	"path"
	"slices"
	"strings"
)

var fileNames = []string{
	"agents.md", "agent.md", "agents.override.md", "agents.local.md",
	"claude.md", "claude.local.md", "gemini.md", "qwen.md", "codex.md", "crush.md", "warp.md",
	"skill.md", "copilot-instructions.md",
	".cursorrules", ".clinerules", ".windsurfrules", ".roorules", ".kilocoderules", ".goosehints", ".rules",
}

var fileSuffixes = []string{".instructions.md", ".prompt.md", ".agent.md", ".mdc"}

// Every file below these folders is an instruction file.
var folders = []string{
	".cursor/rules", ".clinerules", ".cline/rules", ".claude/rules", ".claude/commands", ".claude/agents",
	".qwen/rules", ".continue/rules", ".kilocode/rules", ".kilo/rules", ".roo/rules", ".windsurf/rules",
	".amazonq/rules", ".augment/rules", ".kiro/steering", ".junie", ".github/instructions",
}

// IsFile reports whether some agent loads the file at name as instructions.
// Letter case and the kind of slash do not matter.
func IsFile(name string) bool {
	name = "/" + strings.ToLower(strings.ReplaceAll(name, `\`, "/"))
	return slices.Contains(fileNames, path.Base(name)) ||
		slices.ContainsFunc(fileSuffixes, func(suffix string) bool { return strings.HasSuffix(name, suffix) }) ||
		strings.Contains(name, "/.") && slices.ContainsFunc(folders, func(folder string) bool { return strings.Contains(name+"/", "/"+folder+"/") })
}

// MayBeNamedIn is a quick test that is true of any text that names an
// instruction file, and of some that do not.
func MayBeNamedIn(text string) bool {
	text = strings.ToLower(text)
	for _, stem := range []string{".md", "rules", ".goosehints", ".claude", ".kiro", ".junie", "instructions"} {
		if strings.Contains(text, stem) {
			return true
		}
	}
	return false
}
