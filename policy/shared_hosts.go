package policy

import (
	"slices"
	"strings"

	"github.com/hearsay-gateway/hearsay/toolcalls/action"
)

// mayBePlanted reports whether an action is denied when discovered text names
// its target. Instruction files often say where the local server listens.
func mayBePlanted(a action.Action) bool {
	return reachesOut(a) && (a.Kind != action.Fetch || hostName(a.Host) != loopback)
}

// forges are hosts whose pages have many owners, so that a link to one page
// says nothing of another. A host that has one owner, such as NAME.github.io, is not among them.
var forges = strings.Fields(`github.com www.github.com api.github.com gist.github.com codeload.github.com
	raw.githubusercontent.com gist.githubusercontent.com gitlab.com bitbucket.org codeberg.org git.sr.ht`)

func isOnForge(a action.Action) bool {
	return a.Kind == action.Fetch && slices.Contains(forges, hostName(a.Host))
}

// pageNames lists the ways in which a text names the page at a URL, and no other on its host.
func pageNames(url string) []string {
	page := url
	if _, rest, hasScheme := strings.Cut(url, "://"); hasScheme {
		page = rest
	}
	page = page[:strings.IndexAny(page+"?", "?#")]
	page = strings.TrimSuffix(strings.TrimRight(page, "/"), ".git")
	// Git also writes user@host:path.
	at := strings.IndexAny(page, "/:")
	if at < 0 {
		return nil
	}
	host, path := page[strings.LastIndexByte(page[:at], '@')+1:at], page[at+1:]
	return []string{url, host + "/" + path, host + ":" + path}
}
