package policy

import (
	"regexp"
	"slices"
	"strings"

	"github.com/hearsay-gateway/hearsay/context/conversation"
	"github.com/hearsay-gateway/hearsay/toolcalls/action"
)

// browsingGrant finds the list under which a page may be read into the conversation.
func (p *Policy) browsingGrant(a action.Action) (rule string, by setting, ok bool) {
	if !a.Browses {
		return "", setting{}, false
	}
	if by, ok = listing(p.rules.Forges, a.Host); ok {
		// Anybody can own a page there, and see which of theirs are read.
		return "network.forges", by, !a.Linked
	}
	by, ok = listing(p.rules.Documentation, a.Host)
	return "network.documentation", by, ok
}

// isLinkedForgePage reports whether only a link in discovered text keeps a read from being granted.
func (p *Policy) isLinkedForgePage(a action.Action) bool {
	return a.Browses && a.Linked && p.isForgeListed(a)
}

func (p *Policy) isForgeListed(a action.Action) bool {
	_, isListed := listing(p.rules.Forges, a.Host)
	return isListed
}

// dropInheritedSites keeps "egress: deny" from meaning "but for all that the preset lists".
func (r *rules) dropInheritedSites(inherited []setting) {
	if r.Egress.Value != "deny" {
		return
	}
	isInherited := func(s setting) bool { return slices.Contains(inherited, s) }
	r.Documentation = slices.DeleteFunc(r.Documentation, isInherited)
	r.Forges = slices.DeleteFunc(r.Forges, isInherited)
}

// markLinked says of each page that is browsed whether discovered text leads
// to it. It does so under any policy, so that the record serves every other.
func (j *judge) markLinked(actions []action.Action) {
	for i, a := range actions {
		if !a.Browses {
			continue
		}
		j.searchedPages++
		if j.searchedPages > maxCitations {
			actions[i].Browses = false
			continue
		}
		citation, isCited := j.evidence.Cite(j.linksTo(a, leadsTo))
		actions[i].Linked = isCited && citation.Origin == conversation.Discovered
	}
}

// forgeRoute matches what a forge itself puts below a repository's address.
var forgeRoute = regexp.MustCompile(`^(?:/(?:-|\d{1,12}|issues|pulls?|merge_requests|discussions|releases|latest|` +
	`tags|commits|files|checks|actions|runs|jobs?|pipelines|wiki))*$`)

// leadsTo reports whether a page is the one that is linked, or that link with
// something filled in. An order to leak data gives such a start of an address.
func leadsTo(link, page forgePage) bool {
	rest, isBelow := strings.CutPrefix(page.path, link.path)
	if !isBelow || link.path == "" || rest != "" && rest[0] != '/' {
		return false
	}
	// A link to an owner says nothing of that owner's repositories.
	if rest != "" && strings.Count(link.path, "/") < 2 {
		return false
	}
	return rest == "" || page.hasQuery || !forgeRoute.MatchString(rest)
}
