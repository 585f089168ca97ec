package address

import (
	"slices"
	"strings"
)

var forges = strings.Fields(`github.com www.github.com api.github.com gist.github.com codeload.github.com
	raw.githubusercontent.com gist.githubusercontent.com gitlab.com bitbucket.org codeberg.org git.sr.ht`)

// IsForge reports whether a host's pages have many owners, so that a link to one page
// says nothing of another. A host that has one owner, such as NAME.github.io, is no forge.
func IsForge(host string) bool { return slices.Contains(forges, host) }
