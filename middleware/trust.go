package middleware

import (
	"context"
	"errors"
	"slices"
	"sync/atomic"
	"time"

	"github.com/hearsay-gateway/hearsay/context/instructions"
	"github.com/hearsay-gateway/hearsay/context/trust"
	"github.com/hearsay-gateway/hearsay/internal/vetting"
)

const (
	trustInterval = time.Second
	// A walk of a large workspace may take one part in this many of the time.
	walkShare = 50
	// maxVersions bounds the workspace files that stay known after they change.
	maxVersions = 10000
)

// A trustWatcher keeps the set of known instruction files current.
type trustWatcher struct {
	guard   *Guard
	set     atomic.Pointer[trust.Set]
	sources vetting.Sources
	// nextWalk is when the workspace is read again.
	nextWalk time.Time
	// complaints holds the last fault of each source, so that it is logged once.
	complaints map[string]string

	cancel  context.CancelFunc
	stopped chan struct{}
}

func watchTrust(ctx context.Context, g *Guard) (*trustWatcher, error) {
	w := &trustWatcher{guard: g, complaints: map[string]string{}, stopped: make(chan struct{})}
	if err := w.refresh(ctx); err != nil {
		return nil, err
	}
	ctx, w.cancel = context.WithCancel(context.WithoutCancel(ctx))
	go func() {
		defer close(w.stopped)
		for {
			select {
			case <-ctx.Done():
				return
			case <-time.After(trustInterval):
				if err := w.refresh(ctx); !errors.Is(err, context.Canceled) {
					w.complain("pins", err)
				}
			}
		}
	}()
	return w, nil
}

func (w *trustWatcher) current() *trust.Set { return w.set.Load() }

func (w *trustWatcher) stop() {
	w.cancel()
	<-w.stopped
}

// refresh fails if the pins cannot be read, and then nothing counts as vetted:
// a block could be among them.
func (w *trustWatcher) refresh(ctx context.Context) (err error) {
	next := w.sources
	w.complain("trusted roots", next.ReadRoots(w.guard.policy))
	if started := time.Now(); w.guard.workspace != "" && !started.Before(w.nextWalk) {
		w.complain("workspace", next.ReadWorkspace(w.guard.policy, w.guard.workspace))
		next.Workspace = withVersions(w.sources.Workspace, next.Workspace)
		w.nextWalk = started.Add(walkShare * time.Since(started))
	}
	if next.Pins, err = w.guard.store.Pins(ctx); err != nil {
		next.Rooted, next.Signed, w.nextWalk = nil, nil, time.Time{}
	}
	if w.current() == nil || !next.Equal(&w.sources) {
		w.sources = next
		w.set.Store(next.Set())
	}
	return err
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
