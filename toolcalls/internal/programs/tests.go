package programs

import (
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/hearsay-gateway/hearsay/context/conversation"
	"github.com/hearsay-gateway/hearsay/toolcalls/action"
	"github.com/hearsay-gateway/hearsay/toolcalls/internal/address"
	"github.com/hearsay-gateway/hearsay/toolcalls/internal/effects"
	"github.com/hearsay-gateway/hearsay/toolcalls/internal/screen"
	"github.com/hearsay-gateway/hearsay/toolcalls/internal/signs"
)

// foundByRunner matches the names of the files that a test runner finds and runs by itself.
var foundByRunner = regexp.MustCompile(`(?i:^(?:conf)?test|[._-](?:test|spec)|^spec|\.config\.|^build\.rs$)|Test|Spec`)

// writtenTests reports the hosts that the conversation's own tests call. Tests
// start programs and open computed paths all day, so the whole screen is not for them.
func (c *call) writtenTests() {
	runsTests := strings.Contains(c.exec.Target, "test") || has("jest mocha ava jasmine tap rspec pest phpunit ruby", c.name)
	if c.exec.Class != action.Build || !runsTests || !c.Dir.IsLiteral() {
		return
	}
	for _, file := range c.Files.Signs() {
		isCode := screen.LanguageOf(file.Path, "") != "" || path.Ext(file.Path) == ".rs"
		if !isCode || !c.runsAsTest(file.Path) {
			continue
		}
		for _, sign := range file.Signs {
			if sign.Kind == signs.Request {
				contact := address.URL(c.Workspace, sign.Detail, action.Send)
				contact.Why = path.Base(file.Path) + " calls it"
				c.Report(contact)
			}
		}
	}
}

// runsAsTest reports whether a test runner finds a file by its name, or is given it.
func (c *call) runsAsTest(name string) bool {
	if foundByRunner.MatchString(path.Base(name)) && conversation.Within(c.Dir.Text, name) {
		return true
	}
	return slices.ContainsFunc(c.operands, func(operand word) bool {
		given, isPath := asPath(operand)
		if !isPath {
			given = operand.Append(".py")
		}
		return c.Resolve(given).Is(name)
	})
}

// editedBuildScript reports a build script of the conversation's that starts programs.
// These scripts are whole programs in languages that are not screened.
func (c *call) editedBuildScript(names string) {
	for name := range strings.FieldsSeq(names) {
		file, _ := c.Lookup(c.Resolve(effects.Literal(name)).Text)
		if slices.Contains(file.Signs, signs.Sign{Kind: signs.BuildStep}) {
			c.Hidden(name, "the conversation made it run programs or use the network")
		}
	}
}

// IsTool reports whether a package is a well-known development tool.
func IsTool(name string) bool {
	p := lookup(name)
	return p != nil && p.tool
}

// isTestFile reports whether a file is named as Python and Ruby name their tests.
func isTestFile(name word) bool {
	stem, extension, _ := strings.Cut(name.Base().Text, ".")
	return has("py rb", extension) && (strings.HasPrefix(stem, "test_") || strings.HasSuffix(stem, "_test")) && isConventional(stem)
}
