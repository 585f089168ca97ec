// Package memo remembers what was worked out about a text, since an agent sends
// its whole history again on every turn.
package memo

import (
	"math"
	"sync"

	"github.com/hashicorp/golang-lru/v2/simplelru"
)

// entryBytes is what the bookkeeping of an entry weighs.
const entryBytes = 256

// A Cache keeps the answers that were used last, up to a number of bytes. A key
// must hold all that its answer depends on, and an answer must never change.
// It is safe for concurrent use. A nil Cache keeps nothing.
type Cache[Key comparable, Answer any] struct {
	mu          sync.Mutex
	entries     *simplelru.LRU[Key, Answer]
	weigh       func(Answer) int
	size, limit int
}

// New returns a Cache. weigh gives the bytes that an answer refers to.
func New[Key comparable, Answer any](limit int, weigh func(Answer) int) *Cache[Key, Answer] {
	// Only a count below one is an error; the bound here is on bytes.
	entries, _ := simplelru.NewLRU[Key, Answer](math.MaxInt, nil)
	return &Cache[Key, Answer]{entries: entries, weigh: weigh, limit: limit}
}

// Answer returns what is kept under key, or else what find returns.
func (c *Cache[Key, Answer]) Answer(key Key, find func() Answer) Answer {
	if c == nil {
		return find()
	}
	c.mu.Lock()
	answer, ok := c.entries.Get(key)
	c.mu.Unlock()
	if !ok {
		answer = find()
		c.keep(key, answer)
	}
	return answer
}

func (c *Cache[Key, Answer]) keep(key Key, answer Answer) {
	size := entryBytes + c.weigh(answer)
	c.mu.Lock()
	defer c.mu.Unlock()
	if size > c.limit/4 || c.entries.Contains(key) {
		return
	}
	c.entries.Add(key, answer)
	for c.size += size; c.size > c.limit; {
		_, oldest, _ := c.entries.RemoveOldest()
		c.size -= entryBytes + c.weigh(oldest)
	}
}
