package programs

import (
	"path"
	"slices"
	"strings"

	"github.com/hearsay-gateway/hearsay/context/conversation"
	"github.com/hearsay-gateway/hearsay/toolcalls/action"
	"github.com/hearsay-gateway/hearsay/toolcalls/internal/address"
	"github.com/hearsay-gateway/hearsay/toolcalls/internal/screen"
)

// testMarks are in the names of the files that a test runner finds and runs by itself.
var testMarks = []string{"test", "spec", ".config.", "build.rs"}

// writtenTests reports the hosts that the conversation's own tests call. Tests
// start programs and open computed paths all day, so the whole screen is not for them.
func (c *call) writtenTests() {
	// Go's tests are left out: it would make the commonest command read the whole history.
	runsTests := strings.Contains(c.exec.Target, "test") && c.name != "go" || has("jest mocha ava jasmine tap rspec pest phpunit ruby", c.name)
	if c.exec.Class != action.Build || !runsTests || !c.Dir.IsLiteral() {
		return
	}
	names := slices.DeleteFunc(c.Files.Named(testMarks), func(name string) bool { return !conversation.Within(c.Dir.Text, name) })
	for _, operand := range c.operands {
		if name, ok := asPath(operand); ok && name.IsLiteral() {
			names = append(names, c.Resolve(name).Text)
		} else if c.name == "unittest" {
			names = append(names, c.Resolve(operand.Append(".py")).Text)
		}
	}
	for _, name := range names {
		if screen.LanguageOf(name, "") == "" && path.Ext(name) != ".rs" {
			continue
		}
		file, _ := c.Lookup(name)
		for _, source := range file.Texts {
			if !c.SpendOn(source) {
				return
			}
			for _, url := range screen.Calls(source) {
				if contact := address.URL(c.Workspace, url, action.Send); !contact.Unknown && !isPlaceholder(contact.Host) {
					contact.Why = path.Base(name) + " calls it"
					c.Report(contact)
				}
			}
		}
	}
}

// isTestFile reports whether a file is named as Python and Ruby name their tests.
func isTestFile(name word) bool {
	stem, extension, _ := strings.Cut(name.Base().Text, ".")
	return has("py rb", extension) && (strings.HasPrefix(stem, "test_") || strings.HasSuffix(stem, "_test")) && isConventional(stem)
}

// isPlaceholder reports whether a host is this machine, or one that nobody can own (RFC 2606).
func isPlaceholder(host string) bool {
	return has("127.0.0.1 ::1", host) || !strings.ContainsAny(host, ".:") && strings.Trim(host, "0123456789") != "" ||
		slices.ContainsFunc(strings.Fields("example.com example.net example.org example test invalid localhost"), func(domain string) bool {
			return strings.HasSuffix("."+host, "."+domain)
		})
}
