package programs

import (
	"regexp"
	"slices"
	"strings"

	"github.com/hearsay-gateway/hearsay/toolcalls/action"
)

// What the names of files and folders say about them.
const (
	codeEndings = `.py .js .mjs .cjs .jsx .ts .mts .cts .tsx .coffee .rb .sh .bash .php .exs .ex .lua .pl .dart .zig
		.gradle .kts .groovy .mk .cmake`
	settingsEndings = ".json .jsonc .yaml .yml .toml .ini .cfg .xml"

	testFolders   = "test tests testing testsuite spec specs e2e cypress features bench benches benchmark benchmarks"
	testFileWords = "test tests unittest conftest spec specs cy e2e bench benchmark"
	scriptFolders = "script scripts bin tools hack"
	// projectSettings hold the settings of several tools.
	projectSettings = "pyproject.toml setup.cfg package.json composer.json gnumakefile makefile pom"
)

// wordInName finds the words of snake_case, kebab-case and camelCase names.
var wordInName = regexp.MustCompile(`(?i:e2e)|[A-Z]?[a-z]+|[A-Z]+`)

func nameWords(name string) []string {
	words := wordInName.FindAllString(name, -1)
	for i, word := range words {
		words[i] = strings.ToLower(word)
	}
	return words
}

// hasWordOf reports whether a name holds one of the space-separated words.
func hasWordOf(words, name string) bool {
	return slices.ContainsFunc(nameWords(name), func(word string) bool { return has(words, word) })
}

// isTestName knows cart.test.ts, test_cart.py and CartTest.php, and is not misled by latest.py.
func isTestName(name string) bool { return hasWordOf(testFileWords, name) }

// isConfigurationName reports whether a file is named after the tool that it
// configures: vite.config.ts, .eslintrc.cjs, webpack.prod.js, Makefile.ci.
func isConfigurationName(name string) bool {
	name = strings.ToLower(name)
	stem := name[:strings.IndexAny(name+".", ".-_")]
	if hidden, isHidden := strings.CutPrefix(name, "."); isHidden {
		stem = strings.TrimSuffix(hidden[:strings.IndexAny(hidden+".", ".-_")], "rc")
	}
	if has(projectSettings, name) || has(projectSettings, stem) {
		return true
	}
	tool := lookup(stem)
	if tool == nil {
		tool = lookup(stem + "css")
	}
	return tool != nil && (tool.tool || tool.class == action.Build && tool.shared == &buildOptions)
}
