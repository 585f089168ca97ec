package middleware

import (
	"bytes"
	"compress/gzip"
	"errors"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"
	"testing/iotest"

	"github.com/hearsay-gateway/hearsay/internal/scripted"
	"github.com/hearsay-gateway/hearsay/internal/store"
	"github.com/hearsay-gateway/hearsay/providers"
)

// tight has room for one request of large, and not for two.
var (
	tight = Options{MaxBodyBytes: 128 << 10, MaxBytesInFlight: 256 << 10, OnRefusal: "error"}
	large = talk{dialect: scripted.Chat, task: strings.Repeat("word ", 120<<10/5)}
)

func (r *rig) expectOverloaded(o outcome) {
	r.Helper()
	if !strings.Contains(o.body, "gateway_overloaded") || !strings.Contains(o.body, "limits.max_in_flight") || o.hasCall() {
		r.Errorf("status %d: %.300s", o.status, o.body)
	}
}

func (r *rig) expectNothingInFlight() {
	r.Helper()
	load := &r.guard.load
	if r.restart(); load.bytes.Load() != 0 || load.held.Load() != 0 {
		r.Errorf("%d bytes and %d replies are still counted", load.bytes.Load(), load.held.Load())
	}
}

func TestARequestPastTheBytesInFlightIsRefused(t *testing.T) {
	r := start(t, testPolicy, tight)
	arrived, finish := make(chan struct{}), make(chan struct{})
	r.answerWith(func(w http.ResponseWriter, request *http.Request) {
		r.answerWith(nil)
		close(arrived)
		<-finish
		scripted.Handler(func(scripted.Prompt) scripted.Reply { return calling(shell("ls")) }).ServeHTTP(w, request)
	})
	var first sync.WaitGroup
	first.Go(func() { r.expect(r.askDirectly(large), "allow") })
	<-arrived

	var compressed bytes.Buffer
	zipper := gzip.NewWriter(&compressed)
	_, _ = zipper.Write(large.body())
	r.must(zipper.Close())
	for _, o := range []outcome{r.askDirectly(large), r.send("POST /v1/chat/completions", http.Header{"Content-Encoding": {"gzip"}}, compressed.String())} {
		if r.expectOverloaded(o); o.status != http.StatusServiceUnavailable || len(o.upstream) > 0 {
			t.Errorf("status %d, after %d requests upstream", o.status, len(o.upstream))
		}
	}
	r.expect(r.ask(talk{}, calling(shell("ls"))), "allow")
	close(finish)
	first.Wait()
	r.expect(r.askDirectly(large), "allow")
	r.expectNothingInFlight()
}

func TestAReplyPastTheBytesInFlightReleasesNoCall(t *testing.T) {
	r := start(t, testPolicy, tight)
	eachForm(t, func(_ *testing.T, form talk) {
		r.expectOverloaded(r.ask(form, calling(shell("echo "+strings.Repeat("a", 300<<10)))))
	})
	r.expectNothingInFlight()
}

func TestTheBytesInFlightMustFitARequest(t *testing.T) {
	o := startRefusing(t).options
	o.MaxBytesInFlight = 64 << 20
	if _, err := o.settle(); err == nil {
		t.Error("the largest request could never be served")
	}
}

func TestAReplyPastThoseHeldIsRefusedAtOnce(t *testing.T) {
	r := startHolding(t, testPolicy, Options{MaxHeld: 1, OnRefusal: "error"})
	wait := r.whenHeld(func(q store.Question) {
		if o := r.expect(r.askDirectly(talk{dialect: scripted.Chat}), "ask"); !strings.Contains(o.body, "cannot hold another reply") {
			t.Errorf("the client got %s", o.body)
		}
		r.answering(once)(q)
	})
	r.expect(r.ask(talk{}, push), "allow")
	wait()
	r.expectNothingInFlight()
}

func TestABodyOfAnySizeAndClaimedLengthArrivesWhole(t *testing.T) {
	guard := startRefusing(t).guard
	for _, size := range []int{0, 1, 4095, 4096, 4097, firstReserved - 1, firstReserved, firstReserved + 1, 4 << 20, 5 << 20} {
		body := bytes.Repeat([]byte("0123456"), size/7+1)[:size]
		for _, claimed := range []int{size, -1, size / 2} {
			request := httptest.NewRequest(http.MethodPost, "/", iotest.HalfReader(bytes.NewReader(body)))
			request.ContentLength = int64(claimed)
			x := guard.newExchange(httptest.NewRecorder(), request, "", nil, nil)
			if got, problem := x.readBody(); problem != nil || !bytes.Equal(got, body) || x.claim.size != int64(cap(x.buffer.data)) {
				t.Errorf("%d bytes claimed as %d: got %d, counted %d, %v", size, claimed, len(got), x.claim.size, problem)
			}
			x.close()
		}
	}
}

func TestALateReaderGetsNoByteOfAReusedBuffer(t *testing.T) {
	b := buffer{data: []byte("one key's prompt")}
	reader, start := b.reader(providers.Body{b.data}), make([]byte, 3)
	if _, err := io.ReadFull(reader, start); err != nil || string(start) != "one" {
		t.Fatal(start, err)
	}
	b.release()
	if rest, err := io.ReadAll(reader); len(rest) > 0 || !errors.Is(err, errReleased) {
		t.Errorf("read %q, %v", rest, err)
	}
}
