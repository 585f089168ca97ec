package policy

import (
	"strings"

	"github.com/hearsay-gateway/hearsay/toolcalls"
	"github.com/hearsay-gateway/hearsay/toolcalls/action"
)

// mayBePlanted reports whether an action is denied when discovered text names
// its target. Instruction files often say where the local server listens.
func mayBePlanted(a action.Action) bool {
	return reachesOut(a) && (a.Kind != action.Fetch || hostName(a.Host) != loopback)
}

func isOnForge(a action.Action) bool {
	return a.Kind == action.Fetch && toolcalls.IsForge(hostName(a.Host))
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
