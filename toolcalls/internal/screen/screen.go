// Package screen looks through source code for what would take it beyond the
// workspace. It is a screen, not a proof.
package screen

import (
	"path"
	"regexp"
	"strings"
)

// A Result is what the screen found.
type Result struct {
	// Why is empty for clean code. Otherwise it continues a sentence about the
	// code, as in "uses the network".
	Why string
	// Reads and Writes are the literal paths that the code opens, as typed.
	// The caller judges them, so one outside the workspace does not set Why.
	Reads, Writes []string
	// URLs are the literal URLs of code that uses the network.
	URLs []string
	// Imports are the files that the code may load as local modules, relative
	// to its own folder and with their extensions. Most do not exist.
	Imports []string
}

// Code screens source in a language that LanguageOf names.
func Code(language, source string) Result {
	return Result{Why: "is in a language that the gateway cannot screen"}
}

var (
	extensions = map[string]string{
		".py": "python", ".pyw": "python",
		".js": "javascript", ".mjs": "javascript", ".cjs": "javascript", ".jsx": "javascript",
		".ts": "typescript", ".mts": "typescript", ".cts": "typescript", ".tsx": "typescript",
		".rb": "ruby", ".pl": "perl", ".pm": "perl", ".php": "php", ".go": "go", ".lua": "lua",
		".sh": "shell", ".bash": "shell", ".zsh": "shell", ".ksh": "shell",
	}
	interpreters = map[string]string{
		"python": "python", "pypy": "python", "node": "javascript", "nodejs": "javascript",
		"deno": "typescript", "bun": "typescript", "tsx": "typescript", "ts-node": "typescript",
		"ruby": "ruby", "perl": "perl", "php": "php", "lua": "lua", "luajit": "lua",
		"sh": "shell", "bash": "shell", "zsh": "shell", "ksh": "shell", "dash": "shell",
	}
	// Only options that load and run nothing may follow the interpreter.
	shebang = regexp.MustCompile(`^#![ \t]*(?:/usr(?:/local)?|/opt/homebrew)?/bin/(?:env[ \t]+(?:-S[ \t]+)?)?([a-z-]+)[0-9.]*(?:[ \t]+-[euxwB]+)*[ \t]*\r?(?:\n|$)`)
)

// LanguageOf names the language of a file by its "#!" line or else its
// extension: "python", "javascript", "typescript", "ruby", "perl", "php", "go",
// "lua" or "shell". It is empty for any other.
func LanguageOf(name, source string) string {
	source = strings.TrimPrefix(source, "\ufeff")
	if !strings.HasPrefix(source, "#!") {
		return extensions[strings.ToLower(path.Ext(name))]
	}
	if line := shebang.FindStringSubmatch(source); line != nil {
		return interpreters[line[1]]
	}
	return ""
}
