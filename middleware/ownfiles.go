package middleware

import (
	"slices"

	"github.com/hearsay-gateway/hearsay/internal/ownfiles"
	"github.com/hearsay-gateway/hearsay/internal/vetting"
	"github.com/hearsay-gateway/hearsay/policy"
)

// findOwnFiles lists all that was loaded for any policy: one key's agent must not change another's either.
func findOwnFiles(o *Options, trusted map[string]gathered) policy.OwnFiles {
	paths := slices.Clone(o.OwnFiles)
	for _, p := range o.Policies {
		paths = append(paths, p.File())
		paths = append(paths, vetting.Paths(p)...)
	}
	// A file under a trusted root may be a link to one elsewhere.
	for _, known := range trusted {
		for _, file := range known.sources.Rooted {
			paths = append(paths, file.Path)
		}
	}
	slices.Sort(paths)
	return ownfiles.Find(slices.Compact(paths), o.Store)
}

// decideWithOwnFiles decides again if the first decision shows a write that
// reaches the gateway's files through a link. Only a client on this machine can have such links.
func (x *exchange) decideWithOwnFiles(turn policy.Turn) policy.Decision {
	turn.OwnFiles = *x.trust.ownFiles.Load()
	decision := x.policy.Decide(turn)
	if !isLoopback(hostOf(x.request.RemoteAddr)) {
		return decision
	}
	withLinks, hasLinks := ownfiles.WithLinks(turn.OwnFiles, x.reading.Workspace, decision)
	if !hasLinks {
		return decision
	}
	turn.OwnFiles = withLinks
	return x.policy.Decide(turn)
}
