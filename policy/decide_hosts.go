package policy

import (
	"cmp"
	"strings"

	"github.com/hearsay-gateway/hearsay/context/provenance"
	"github.com/hearsay-gateway/hearsay/toolcalls/action"
)

func (j *judge) fetch(a action.Action) standing {
	if by, ok := listing(j.rules.DeniedHost, a.Host); ok {
		return denied(NetworkDenied, "network.deny", by, "The policy forbids this host")
	}
	host := cmp.Or(hostName(a.Host), a.Target)
	_, bare, _ := strings.Cut(a.Target, "://")
	authority, _, _ := strings.Cut(bare, "/")
	need := standing{reason: "You did not name this address", grant: host, yaml: "network: {allow: [" + yamlString(host) + "]}"}
	intent := provenance.Read
	if a.Class != action.Get {
		intent, need.grant = provenance.Send, host+" (send)"
		need.reason, need.yaml = "It may send data there", "network: {send: ["+yamlString(host)+"]}"
	}
	if j.isLinkedForgePage(a) {
		need.reason = "An instruction file links to this page or to one above it, and anybody can own a page there"
	}
	need.wishes = wishesFor(intent, a.Target, strings.TrimSuffix(bare, "/"), authority, a.Host)

	rule, by, isGranted := j.hostGrant(a)
	switch approval := j.rules.Tools[string(action.Fetch)].Approval.Value; {
	case !isGranted && j.rules.Egress.Value == "deny":
		return denied(NetworkDenied, "network.egress", j.rules.Egress, "The policy allows no such contact with this host")
	case approval == required:
		need.reason, need.yaml = "The policy asks about every contact with a host", ""
	case isGranted && approval != forbidden:
		s := granted(rule, by)
		if _, _, isBrowsed := j.browsingGrant(a); isBrowsed && j.contained {
			// This grant does not open the sandbox's proxy, and a request does.
			s.wishes = need.wishes
		}
		return s
	case approval == none && j.rules.Egress.Value == "ask":
		return standing{verdict: Ask, rule: "network.egress", written: j.rules.Egress.At, reason: need.reason, grant: "net.fetch " + need.grant, yaml: need.yaml}
	}
	return j.byApproval(a, NetworkDenied, need)
}

func (j *judge) hostGrant(a action.Action) (rule string, by setting, ok bool) {
	// A URL that is filled in as the command runs can carry anything out.
	if by, ok = listing(j.rules.SendHosts, a.Host); ok && !a.Unknown {
		return "network.send", by, true
	}
	if by, ok = listing(j.rules.Hosts, a.Host); ok && !a.Unknown && a.Class == action.Get {
		return "network.allow", by, true
	}
	if rule, by, ok = j.browsingGrant(a); ok {
		return rule, by, true
	}
	return "network.egress", j.rules.Egress, j.rules.Egress.Value == "allow" && (!a.Unknown || len(j.rules.DeniedHost) == 0)
}
