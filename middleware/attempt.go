package middleware

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/hearsay-gateway/hearsay/providers"
)

var (
	errPassedOn  = errors.New("the upstream's error went to the client")
	errBrokenOff = errors.New("the connection broke off")
	errStalled   = errors.New("the upstream stopped sending")
)

// An attempt is the http.ResponseWriter that the wrapped handler answers to.
type attempt struct {
	client *client
	claim  *claim
	cancel context.CancelCauseFunc
	// An error on the first attempt is the client's to see. Under observe, so is every byte.
	isFirst, observes bool

	header http.Header
	status int
	passes bool
	err    error
	writes int
	heard  atomic.Bool
	// lingering is set by a stream's last event, after which the reply is whole.
	lingering *time.Timer
}

// lingerWait is how long an upstream has to close a stream after its last
// event. Leaving sooner would cost a connection that can be used again.
const lingerWait = time.Second

// attempt sends x.body upstream, relays the reply's text, and returns its turn.
func (x *exchange) attempt(number int) (turn providers.Turn, err error) {
	ctx, cancel := context.WithCancelCause(x.request.Context())
	defer cancel(nil)
	a := &attempt{client: x.client, claim: &x.claim, cancel: cancel, isFirst: number == 1, observes: x.policy.Observes(), header: http.Header{}}
	stopWatching := a.watch(x.waits)
	defer stopWatching()
	request, span := x.startAttempt(ctx, number)
	started := time.Now()
	defer func() {
		took := time.Since(started)
		x.trial.Latency += took
		x.metrics.upstream.WithLabelValues(x.api, x.trial.Experiment, x.arm.Name).Observe(took.Seconds())
		x.countAttempt(turn, a)
		endAttempt(span, turn, a.status, err)
	}()
	brokeOff := a.call(x.upstream, request)

	switch {
	case a.lingering != nil:
		a.lingering.Stop()
	case errors.Is(context.Cause(ctx), errStalled):
		return providers.Turn{}, errors.Join(errStalled, errBrokenOff)
	case a.passes && a.status/100 != 2 && brokeOff:
		panic(http.ErrAbortHandler)
	case a.passes && a.status/100 != 2:
		return providers.Turn{}, errPassedOn
	case brokeOff && (a.err == nil || a.observes):
		return providers.Turn{}, errBrokenOff
	case a.err != nil || a.status == 0:
		return providers.Turn{}, cmp.Or(a.err, errBrokenOff)
	}
	return x.client.end(!a.observes)
}

// call reports whether the handler gave up in the middle of its reply.
func (a *attempt) call(upstream http.Handler, r *http.Request) (brokeOff bool) {
	defer func() {
		if cause := recover(); cause != nil {
			if err, ok := cause.(error); !ok || !errors.Is(err, http.ErrAbortHandler) {
				panic(cause)
			}
			brokeOff = true
		}
	}()
	upstream.ServeHTTP(a, r)
	return false
}

// watch keeps the client's stream alive and gives up on a silent upstream.
func (a *attempt) watch(w waits) (stop func()) {
	var (
		mu      sync.Mutex
		timer   *time.Timer
		silence time.Duration
	)
	mu.Lock()
	defer mu.Unlock()
	timer = time.AfterFunc(w.keepAlive, func() {
		mu.Lock()
		defer mu.Unlock()
		if timer == nil {
			return
		}
		if silence += w.keepAlive; a.heard.Swap(false) {
			silence = 0
		}
		if silence >= w.upstream {
			a.cancel(errStalled)
		}
		a.client.tick(!a.observes)
		timer.Reset(w.keepAlive)
	})
	return func() {
		mu.Lock()
		defer mu.Unlock()
		timer.Stop()
		timer = nil
	}
}

func (a *attempt) Header() http.Header { return a.header }

func (a *attempt) WriteHeader(status int) {
	if a.status != 0 || status < http.StatusOK {
		return
	}
	a.status = status
	header := a.header.Clone()
	encoding := header.Get("Content-Encoding")
	switch {
	case status >= http.StatusBadRequest && a.isFirst:
		a.passes = true
	case status/100 != 2:
		a.err = fmt.Errorf("the upstream answered with status %d", status)
	case encoding != "" && encoding != "identity":
		a.err = fmt.Errorf("it is compressed with %q, which the gateway did not ask for", encoding)
	default:
		a.client.begin(header, strings.HasPrefix(strings.ToLower(header.Get("Content-Type")), "text/event-stream"))
	}
	if a.passes = a.passes || a.observes; a.passes {
		a.client.passOn(status, header)
	}
}

func (a *attempt) Write(reply []byte) (int, error) {
	a.WriteHeader(http.StatusOK)
	a.heard.Store(true)
	a.writes++
	if a.err == nil && a.status/100 == 2 {
		a.err = a.client.feed(reply, !a.passes, a.claim)
	}
	err := a.err
	if a.passes {
		err = a.client.pass(reply)
	}
	if err != nil {
		a.cancel(err)
		return 0, err
	}
	if a.lingering == nil && a.err == nil && a.status/100 == 2 && a.client.ended() {
		a.lingering = time.AfterFunc(lingerWait, func() { a.cancel(nil) })
	}
	return len(reply), nil
}

// Flush has nothing to do, since each Write sends all that may go out.
func (a *attempt) Flush() {}
