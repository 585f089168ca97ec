package secrets

import (
	"regexp"
	"slices"
	"strings"
	"sync"
)

// A value holds nothing that a shell acts on, so that hiding it hides no
// command from whoever approves. A path is no credential.
const (
	credentialValue = `([\w+%!*^#][\w.~+/=%:!*^,#@-]{5,})`
	maybeQuote      = `(?:\\?["'])?`
	wordGap         = `[ \x1f]+`
	credentialKey   = `(?:passw(?:or)?d|passphrase|secret|token|(?:api|access|secret|private)[_-]?key|(?:\b|_)(?:pass|pwd|auth|sig|signature|credential))`
)

// Each pattern has one group, the value. It is tried where the text holds one of its signs.
var byContext = []struct {
	signs   []string
	pattern func() *regexp.Regexp
}{
	{[]string{"authorization"}, lazily(`authorization` + maybeQuote + `: *` + maybeQuote + `(?:(?:bearer|basic|token) +)?` + credentialValue)},
	{[]string{"bearer "}, lazily(`\bbearer +([\w.~+/=-]*\d[\w.~+/=-]{5,})`)},
	{[]string{"pass", "pwd", "secret", "token", "key", "auth", "sig", "credential"}, lazily(
		`(?:` + credentialKey + `(?:=|\\?["']: *\\?["'])|[?&]key=|(?:api-key|-token): *|--(?:[a-z]+-)*(?:password|secret|token|api-key)` + wordGap + `)` + maybeQuote + credentialValue)},
	{[]string{"://"}, lazily(`://[^\s/:@]*:([\w.~+=%:!*^,#-]+)@`)},
	{[]string{"curl"}, lazily(`\bcurl\b[^;|&\n]*?[ \x1f](?:-u|--user)` + wordGap + maybeQuote + `[\w.@-]+:([\w.~+/=%:!*^,#@-]+)`)},
	{[]string{"mysql", "mariadb", "sshpass"}, lazily(`\b(?:(?:mysql|mariadb)[^;|&\n]*?[ \x1f](?-i:-p)|sshpass` + wordGap + `-p[ \x1f]*)` + maybeQuote + credentialValue)},
}

func lazily(pattern string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile("(?i)" + pattern) })
}

// HideByContext takes out the credentials that have no known format, and show
// by where they stand. It errs towards hiding, so it is for what is kept and
// shown, and never for a verdict. Words may be joined by " \x1f".
func HideByContext(text string) string {
	// The patterns take a long s for an s, which ToLower does not.
	lower := strings.ToLower(strings.ToUpper(text))
	for _, rule := range byContext {
		if !slices.ContainsFunc(rule.signs, func(sign string) bool { return strings.Contains(lower, sign) }) {
			continue
		}
		var kept strings.Builder
		from := 0
		for _, at := range rule.pattern().FindAllStringSubmatchIndex(text, -1) {
			kept.WriteString(text[from:at[2]] + "[hidden]")
			from = at[3]
		}
		text = kept.String() + text[from:]
	}
	return text
}
