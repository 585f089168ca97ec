package toolcalls

import (
	"fmt"
	"sync"

	"github.com/hashicorp/golang-lru/v2/simplelru"

	"github.com/hearsay-gateway/hearsay/context/conversation"
	"github.com/hearsay-gateway/hearsay/toolcalls/internal/signs"
)

const (
	maxCachedHistories = 1 << 14
	maxCachedBytes     = 128 << 20
)

// A Cache keeps the histories of recent conversations, so that a request costs
// only its new calls. It changes no verdict. It is safe for concurrent use, and
// a nil Cache keeps nothing.
type Cache struct {
	mu        sync.Mutex
	histories *simplelru.LRU[conversation.Sum, cachedHistory]
	size      int
}

type cachedHistory struct {
	history
	size int
}

// NewCache returns an empty Cache.
func NewCache() *Cache {
	c := &Cache{}
	evicted := func(_ conversation.Sum, h cachedHistory) { c.size -= h.size }
	c.histories, _ = simplelru.NewLRU(maxCachedHistories, evicted) // It fails only for a size below one.
	return c
}

// keysOf names the history after each of the first n calls, by all that it depends on.
func (c *Cache) keysOf(r *Reader, n int) []conversation.Sum {
	if c == nil || n == 0 {
		return nil
	}
	keys := make([]conversation.Sum, n)
	key := conversation.SumOf(nil, r.toolset.Version, r.toolset.Agent, fmt.Sprintf("%#v %#v", r.workspace, r.firstPlaces()))
	var parts []byte
	for i := range keys {
		call := &r.calls[i]
		sum := call.Sum()
		parts = append(append(parts[:0], key[:]...), sum[:]...)
		for _, result := range call.Results {
			sum = result.Sum()
			parts = append(parts, sum[:]...)
		}
		if call.IsError() {
			parts = append(parts, '!')
		}
		key = conversation.SumOf(parts)
		keys[i] = key
	}
	return keys
}

// longest returns the latest history that is kept, and how many calls it holds.
func (c *Cache) longest(keys []conversation.Sum) (history, int) {
	if len(keys) == 0 {
		return history{}, 0
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	for n := len(keys); n > 0; n-- {
		if h, ok := c.histories.Get(keys[n-1]); ok {
			return h.history, n
		}
	}
	return history{}, 0
}

// advance keeps the history of so many calls in place of the one that it grew from.
func (c *Cache) advance(keys []conversation.Sum, from, to int, h history) {
	if c == nil {
		return
	}
	// These functions belong to a request, and would keep it in memory.
	h.files.Paths = signs.Paths{}
	kept := cachedHistory{h, h.files.Size() + h.owners.Size()}
	c.mu.Lock()
	defer c.mu.Unlock()
	if from > 0 {
		c.histories.Remove(keys[from-1])
	}
	c.histories.Remove(keys[to-1])
	c.histories.Add(keys[to-1], kept)
	c.size += kept.size
	for c.size > maxCachedBytes {
		c.histories.RemoveOldest()
	}
}
