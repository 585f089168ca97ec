package middleware

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/hearsay-gateway/hearsay/context/instructions"
	"github.com/hearsay-gateway/hearsay/context/trust"
	"github.com/hearsay-gateway/hearsay/internal/store"
	"github.com/hearsay-gateway/hearsay/internal/vetting"
	"github.com/hearsay-gateway/hearsay/policy"
)

const (
	trustInterval = time.Second
	// A walk of a large workspace may take one part in this many of the time.
	walkShare = 50
	// maxVersions bounds the workspace files that stay known after they change.
	maxVersions = 10000
)

// A trustWatcher keeps the known instruction files current, for each policy.
type trustWatcher struct {
	guard *Guard
	// sets is by trustKey, since most policies trust the same things.
	sets atomic.Pointer[map[string]*trust.Set]
	// ownFiles is found anew with the sets, since a link may come to lead elsewhere.
	ownFiles atomic.Pointer[policy.OwnFiles]

	mu       sync.Mutex
	gathered map[string]gathered
	// complaints holds the last fault of each source, so that it is logged once.
	complaints map[string]string
}

type gathered struct {
	sources vetting.Sources
	set     *trust.Set
	// nextWalk is when the workspace is read again.
	nextWalk time.Time
}

func newTrustWatcher(g *Guard) *trustWatcher {
	return &trustWatcher{guard: g, complaints: map[string]string{}}
}

func trustKey(p *policy.Policy) string {
	return strings.Join(append(p.TrustedRoots(), p.AllowedSigners()), "\x00")
}

// setFor vets nothing for a policy that a reload has just replaced.
func (w *trustWatcher) setFor(p *policy.Policy) *trust.Set {
	return cmp.Or((*w.sets.Load())[trustKey(p)], &trust.Set{})
}

func (w *trustWatcher) refresh(ctx context.Context, o *Options) {
	w.mu.Lock()
	defer w.mu.Unlock()
	pins, err := w.guard.store.Pins(ctx)
	if w.gathered != nil && ctx.Err() != nil {
		return
	}
	w.complain("pins", err)
	all, sets := map[string]gathered{}, map[string]*trust.Set{}
	// The gateway's own policy comes first, and settles which workspace files are secret.
	for _, name := range slices.Sorted(maps.Keys(o.Policies)) {
		if key := trustKey(o.Policies[name]); sets[key] == nil {
			all[key] = w.gather(w.gathered[key], o.Policies[name], pins, err == nil)
			sets[key] = all[key].set
		}
	}
	w.gathered = all
	w.sets.Store(&sets)
	w.ownFiles.Store(new(findOwnFiles(o, all)))
}

func (w *trustWatcher) gather(last gathered, p *policy.Policy, pins []store.Pin, knowsPins bool) gathered {
	next := last
	w.complain("trusted roots of "+p.String(), next.sources.ReadRoots(p))
	if started := time.Now(); w.guard.workspace != "" && !started.Before(last.nextWalk) {
		w.complain("workspace, for "+p.String(), next.sources.ReadWorkspace(p, w.guard.workspace))
		next.sources.Workspace = withVersions(last.sources.Workspace, next.sources.Workspace)
		next.nextWalk = started.Add(walkShare * time.Since(started))
	}
	// Without the pins nothing counts as vetted: a new block could be among them.
	if knowsPins {
		next.sources.Pins = pins
	} else {
		next.sources.Rooted, next.sources.Signed, next.nextWalk = nil, nil, time.Time{}
		next.sources.Pins = slices.DeleteFunc(slices.Clone(last.sources.Pins), func(pin store.Pin) bool { return pin.Status != string(trust.Blocked) })
	}
	if last.set == nil || !next.sources.Equal(&last.sources) {
		next.set = next.sources.Set()
	}
	return next
}

// withVersions keeps a file's earlier texts, which conversations still hold.
func withVersions(known, found []instructions.File) []instructions.File {
	isKnown := make(map[instructions.File]bool, len(known))
	for _, file := range known {
		isKnown[file] = true
	}
	all := slices.Concat(known, slices.DeleteFunc(found, func(file instructions.File) bool { return isKnown[file] }))
	return all[max(0, len(all)-maxVersions):]
}

func (w *trustWatcher) complain(source string, err error) {
	complaint := ""
	if err != nil {
		complaint = err.Error()
	}
	if complaint != "" && complaint != w.complaints[source] {
		w.guard.logger.Warn("some instruction files cannot be read, and are not vetted", "source", source, "error", complaint)
	}
	w.complaints[source] = complaint
}
