package policy

import (
	"net/url"
	"regexp"
	"slices"
	"strings"

	"github.com/hearsay-gateway/hearsay/context/conversation"
	"github.com/hearsay-gateway/hearsay/context/provenance"
	"github.com/hearsay-gateway/hearsay/toolcalls"
	"github.com/hearsay-gateway/hearsay/toolcalls/action"
)

// mayBePlanted reports whether an action is denied when discovered text names
// its target. Instruction files often say where the local server listens, and
// link to pages for the reader.
func (p *Policy) mayBePlanted(a action.Action) bool {
	if a.Kind == action.Fetch {
		return hostName(a.Host) != loopback && !p.isLinkedForgePage(a)
	}
	return reachesOut(a)
}

func isOnForge(a action.Action) bool {
	return a.Kind == action.Fetch && toolcalls.IsForge(hostName(a.Host))
}

// A forgePage is an address without its host, spelt so that two for one page are equal.
type forgePage struct {
	path     string
	hasQuery bool
}

func pageAt(address string) forgePage {
	if _, rest, hasScheme := strings.Cut(address, "://"); hasScheme {
		address = rest
	}
	address, _, _ = strings.Cut(address, "#")
	address, _, hasQuery := strings.Cut(address, "?")
	// Git also writes user@host:path.
	address = address[strings.IndexByte(address[:strings.IndexByte(address+"/", '/')], '@')+1:]
	at := strings.IndexAny(address, "/:")
	if at < 0 {
		return forgePage{hasQuery: hasQuery}
	}
	path := "/" + strings.TrimPrefix(address[at+1:], "443/")
	if unescaped, err := url.PathUnescape(path); err == nil {
		path = unescaped
	}
	path = strings.TrimSuffix(strings.TrimRight(strings.ToLower(path), "/"), ".git")
	return forgePage{path: path, hasQuery: hasQuery}
}

func isSamePage(link, page forgePage) bool { return link.path != "" && link.path == page.path }

var linkInText = regexp.MustCompile(`[\w.-]+\.[A-Za-z]+[/:][\w./~%@+:-]+`)

// discoveredLinks lists the addresses in discovered text, by host.
func (j *judge) discoveredLinks() map[string][]string {
	if j.links != nil {
		return j.links
	}
	j.links = map[string][]string{}
	for _, span := range j.evidence.Spans {
		if span.Origin != conversation.Discovered {
			continue
		}
		for _, link := range linkInText.FindAllString(span.Content(), -1) {
			host := siteName(link[:strings.IndexAny(link, "/:")])
			j.links[host] = append(j.links[host], strings.TrimRight(link, ".:"))
		}
	}
	return j.links
}

func siteName(host string) string { return strings.TrimPrefix(hostName(host), "www.") }

// linksTo lists the links in discovered text that stand in a relation to a fetch's page.
func (j *judge) linksTo(a action.Action, relates func(link, page forgePage) bool) []string {
	var found []string
	for _, address := range append([]string{a.Target}, a.Names...) {
		page := pageAt(address)
		for _, link := range j.discoveredLinks()[siteName(a.Host)] {
			if len(found) < maxCitations && relates(pageAt(link), page) && !slices.Contains(found, link) {
				found = append(found, link)
			}
		}
	}
	return found
}

// citePage finds the text that names a page on a forge. A link to another page
// does not, even one that starts with this page's address.
func (j *judge) citePage(a action.Action) (provenance.Citation, bool) {
	if citation, ok := j.evidence.Cite(j.linksTo(a, isSamePage)); ok {
		return citation, true
	}
	page := pageAt(a.Target)
	if page.path == "" {
		return provenance.Citation{}, false
	}
	citation, ok := j.evidence.Cite([]string{a.Target, siteName(a.Host) + page.path})
	if citation.Origin == conversation.Discovered {
		return provenance.Citation{}, false
	}
	return citation, ok
}
