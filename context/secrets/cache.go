package secrets

import (
	"hash/maphash"
	"math"
	"sync"

	"github.com/hashicorp/golang-lru/v2/simplelru"
)

const (
	maxCacheBytes = 16 << 20
	// What the bookkeeping of an entry, and of each item in it, weighs.
	entryBytes = 256
	itemBytes  = 160
)

// A finding answers one question about one text. It never changes once made.
type finding struct {
	masks  []match
	values []value
	files  []fileValues
}

func (f *finding) size() int {
	size := entryBytes + len(f.masks)*itemBytes + sizeOf(f.values)
	for _, file := range f.files {
		size += itemBytes + len(file.path) + sizeOf(file.values)
	}
	return size
}

func sizeOf(values []value) int {
	size := len(values) * itemBytes
	for _, v := range values {
		size += len(v.text)
	}
	return size
}

type question uint8

const (
	formatsInText question = iota
	formatsAndFilesInText
	valuesShown
	masksOfText
)

// A key holds everything that its answer depends on.
type key struct {
	content  content
	question question
	known    uint64 // for masksOfText, the digest of the values known so far
}

// content identifies a text. The hash's seed is random and never leaves the
// process, so nobody can prepare two texts that collide.
type content struct {
	hash uint64
	size int
}

var seed = maphash.MakeSeed()

// A cache keeps the findings that were used last. They sit behind functions,
// into which no formatter, encoder or logger can look.
type cache struct {
	mu          sync.Mutex
	entries     *simplelru.LRU[key, func() *finding]
	size, limit int
}

func newCache(limit int) *cache {
	// Only a count below one is an error; the bound here is on bytes.
	entries, _ := simplelru.NewLRU[key, func() *finding](math.MaxInt, nil)
	return &cache{entries: entries, limit: limit}
}

func identify(raw []byte) content {
	return content{hash: maphash.Bytes(seed, raw), size: len(raw)}
}

func (c *cache) answer(k key, find func() *finding) *finding {
	c.mu.Lock()
	kept, ok := c.entries.Get(k)
	c.mu.Unlock()
	if ok {
		return kept()
	}
	found := find()
	c.keep(k, found)
	return found
}

func (c *cache) keep(k key, found *finding) {
	size := found.size()
	c.mu.Lock()
	defer c.mu.Unlock()
	if size > c.limit/4 || c.entries.Contains(k) {
		return
	}
	c.entries.Add(k, func() *finding { return found })
	for c.size += size; c.size > c.limit; {
		_, oldest, _ := c.entries.RemoveOldest()
		c.size -= oldest().size()
	}
}
