package middleware

import (
	"errors"
	"net/http"
	"sync/atomic"

	"github.com/hearsay-gateway/hearsay/providers"
)

var errFull = errors.New("the gateway holds as many bytes as it may")

// load is what all exchanges hold now.
type load struct {
	bytes atomic.Int64
	// held counts the replies that wait for approval.
	held atomic.Int64
}

// A claim is one exchange's part of the bytes in flight.
type claim struct {
	total *atomic.Int64
	limit int64
	// size is all that is claimed, and kept the part that the dialect holds.
	size, kept int64
}

// A reply has been paid for, so requests leave an eighth of the limit to replies.
func (c *claim) requestLimit() int64 { return c.limit - c.limit/8 }

func (c *claim) hasRoomFor(request int64) bool { return c.total.Load()+request <= c.requestLimit() }

func (c *claim) addRequest(size int) error { return c.add(int64(size), c.requestLimit()) }

// keep raises the claim to cover what the dialect holds.
func (c *claim) keep(size int) error {
	more := int64(size) - c.kept
	if more <= 0 {
		return nil
	}
	c.kept += more
	return c.add(more, c.limit)
}

func (c *claim) add(size, limit int64) error {
	for {
		total := c.total.Load()
		if total+size > limit {
			return errFull
		}
		if c.total.CompareAndSwap(total, total+size) {
			c.size += size
			return nil
		}
	}
}

func (c *claim) release() {
	c.total.Add(-c.size)
	c.size = 0
}

// overloaded has a status on which agents try again.
func (x *exchange) overloaded() *providers.Problem {
	x.logger.Warn("too many bytes are in flight", "limit", x.claim.limit)
	return &providers.Problem{
		Status: http.StatusServiceUnavailable, Type: "overloaded_error", Code: "gateway_overloaded",
		Message: "The gateway is overloaded: the requests under way take all the memory that it may use. Try again, or have its admin raise limits.max_in_flight.",
	}
}
