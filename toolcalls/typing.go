package toolcalls

import (
	"regexp"
	"strings"
	"unicode"

	"github.com/hearsay-gateway/hearsay/toolcalls/action"
)

// signals are the keys that interrupt, end or suspend a process.
const signals = "\x03\x04\x1a\x1c"

var (
	historyExpansion = regexp.MustCompile(`![^\s=("']`)
	// Copilot's tool spells keys in braces.
	namedKey = regexp.MustCompile(`\{(?:up|down|left|right|backspace|tab)\}`)
)

// typeInput reads keys that are sent to a live process as a shell would.
//
// Whether earlier keys arrived is not known, so the pieces of a line cannot be
// joined with any certainty. A call that leaves a line unfinished therefore
// needs authority itself.
func typeInput(r *reading) {
	for _, keys := range r.args.texts("chars", "input", "text", "data") {
		if keys == "\x1b" || strings.Trim(keys, signals+"\r\n ") == "" {
			continue
		}
		line := strings.NewReplacer("\r\n", "\n", "\r", "\n", "{enter}", "\n").Replace(strings.Trim(keys, signals))
		if strings.ContainsFunc(line, func(c rune) bool { return c != '\n' && unicode.IsControl(c) }) ||
			historyExpansion.MatchString(line) || namedKey.MatchString(line) {
			r.args.fail("it types keys that edit, complete or recall a line")
			return
		}
		// No program's name is another's with "q" before it.
		if strings.TrimSuffix(line, "\n") == "q" {
			continue
		}
		if !strings.HasSuffix(line, "\n") || strings.HasSuffix(line, "\\\n") {
			r.add(action.Action{
				Kind: action.Exec, Class: action.Hidden, Target: "an unfinished line", Unknown: true,
				Why: "a later call could complete it; end the input with a newline",
			})
		}
		r.moved[liveShell] = r.run([]command{{script: line}}, r.starts(liveShell))
	}
}
