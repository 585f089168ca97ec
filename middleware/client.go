package middleware

import (
	"errors"
	"net/http"
	"slices"
	"strconv"
	"sync"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/hearsay-gateway/hearsay/providers"
)

var errClientLeft = errors.New("the client left")

// A client is the agent's end of an exchange. Its lock lets a timer keep the
// stream alive while the handler waits.
type client struct {
	writer  http.ResponseWriter
	dialect providers.Dialect
	wait    time.Duration

	mu   sync.Mutex
	wire providers.Exchange
	// header is the upstream's, until the reply begins.
	header   http.Header
	streamed bool
	begun    bool
	// spoke says that something went out since the timer last looked.
	spoke bool
	// unsent is a notice that waits for its refusal to be recorded.
	unsent []byte
	buffer []byte
}

// Headers that describe the upstream's bytes, and not the gateway's.
var bodyHeaders = map[string]bool{"Content-Length": true, "Content-Encoding": true, "Etag": true, "Trailer": true}

func (c *client) copyHeader(whole bool) {
	to := c.writer.Header()
	for name, values := range c.header {
		if _, own := to[name]; !own && (whole || !bodyHeaders[name]) {
			to[name] = values
		}
	}
}

// send writes and flushes. The caller holds the lock.
func (c *client) send(out []byte) error {
	if len(out) == 0 {
		return nil
	}
	if !c.begun {
		c.begun = true
		c.copyHeader(false)
		c.writer.WriteHeader(http.StatusOK)
	}
	controller := http.NewResponseController(c.writer)
	if !c.spoke {
		c.spoke = true
		_ = controller.SetWriteDeadline(time.Now().Add(c.wait))
	}
	if _, err := c.writer.Write(out); err != nil {
		return errClientLeft
	}
	if err := controller.Flush(); err != nil && !errors.Is(err, http.ErrNotSupported) {
		return errClientLeft
	}
	return nil
}

const decisionHeader = "X-Hearsay-Decision"

// nameDecision says which decision the reply belongs to, if its headers have
// not gone out. A stream's go out before the model has made any call.
func (c *client) nameDecision(id string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	switch {
	case c.begun:
	case id == "":
		c.writer.Header().Del(decisionHeader)
	default:
		c.writer.Header().Set(decisionHeader, id)
	}
}

func (c *client) begin(header http.Header, streamed bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.header, c.streamed = header, streamed
	c.wire.Begin(streamed)
}

// feed gives the dialect more of the reply. With relay set, what it lets through goes out.
func (c *client) feed(reply []byte, relay bool, within *claim) (err error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.streamed {
		c.buffer = slices.Grow(c.buffer[:0], len(reply))
	}
	if c.buffer, err = c.wire.Feed(c.buffer[:0], reply); relay {
		err = errors.Join(err, c.send(c.buffer))
	}
	if err != nil {
		return err
	}
	return within.keep(c.wire.Kept())
}

func (c *client) ended() bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.wire.Ended()
}

func (c *client) end(relay bool) (turn providers.Turn, err error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.buffer, turn, err = c.wire.End(c.buffer[:0]); relay {
		err = errors.Join(err, c.send(c.buffer))
	}
	return turn, err
}

// passOn starts a reply that goes out as the upstream gives it.
func (c *client) passOn(status int, header http.Header) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.header, c.begun, c.streamed = header, true, false
	c.copyHeader(true)
	if status/100 != 2 {
		c.writer.Header().Del(decisionHeader)
	}
	c.writer.WriteHeader(status)
}

func (c *client) pass(reply []byte) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.send(reply)
}

// tick sends the dialect's no-op event, if asked to and the stream was silent.
func (c *client) tick(keepAlive bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if keepAlive && c.streamed && !c.spoke {
		_ = c.send(c.wire.KeepAlive(nil))
	}
	if c.begun && !c.spoke {
		// Over HTTP/2 a deadline resets the stream even when no write waits.
		_ = http.NewResponseController(c.writer).SetWriteDeadline(time.Time{})
	}
	c.spoke = false
}

func (c *client) notice(line string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	_ = c.send(c.wire.Notice(nil, line))
}

func (c *client) steer(notice string, results []string) (retry []byte, err error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.unsent, retry, err = c.wire.Steer(nil, notice, results)
	return retry, err
}

func (c *client) resume() {
	c.mu.Lock()
	defer c.mu.Unlock()
	// A client that left has cancelled the retry too.
	_ = c.send(c.unsent)
}

func (c *client) release(note jsontext.Value) {
	c.mu.Lock()
	defer c.mu.Unlock()
	out := c.wire.Release(c.buffer[:0], note)
	if !c.streamed && !c.begun {
		c.writer.Header().Set("Content-Length", strconv.Itoa(len(out)))
	}
	c.spoke = false
	_ = c.send(out)
}

func (c *client) fail(problem providers.Problem) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.spoke = false; c.begun {
		_ = c.send(c.wire.Fail(nil, problem))
		return
	}
	c.copyHeader(false)
	writeProblem(c.writer, c.dialect, problem)
}
