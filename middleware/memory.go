package middleware

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"strconv"
	"time"

	lru "github.com/hashicorp/golang-lru/v2"

	"github.com/hearsay-gateway/hearsay/internal/store"
)

const (
	// lifetime is how long a thing is remembered after it was last seen. A
	// provider keeps a stored response as long.
	lifetime = 30 * 24 * time.Hour
	// renewAfter is when a thing that is seen again is written again.
	renewAfter = time.Hour
	// queuedFor is how long a write may wait in the store's queue.
	queuedFor = 2 * time.Second
)

// memory is what the guard keeps between requests. It lives in the store, so
// that it holds across a restart.
type memory struct {
	store *store.Store
	// written spares the store what it was given a moment ago.
	written *lru.Cache[string, entry]
}

type entry struct {
	value string
	at    time.Time
}

// writes is a batch for the store, with the ids that it settles.
type writes struct {
	store.Batch
	entries map[string]entry
}

func newMemory(s *store.Store) *memory {
	return &memory{store: s, written: newCache[string, entry](1 << 16)}
}

func newCache[Key comparable, Value any](size int) *lru.Cache[Key, Value] {
	cache, _ := lru.New[Key, Value](size) // It fails only for a size below one.
	return cache
}

// memoryID names a thing of one kind, for this request's key alone.
func (x *exchange) memoryID(kind string, parts ...string) string {
	text := append(append(append(make([]byte, 0, 256), x.key.ID...), 0), kind...)
	for _, part := range parts {
		text = append(strconv.AppendInt(append(text, 0), int64(len(part)), 10), 0)
		text = append(text, part...)
	}
	sum := sha256.Sum256(text)
	return string(hex.AppendEncode(text[:0], sum[:16]))
}

// isNew reports whether id has to be written with this version of its value,
// and notes that w will do so. It speaks for this replica alone.
func (m *memory) isNew(w *writes, id, version string) bool {
	last, known := w.entries[id]
	if !known {
		last, known = m.written.Get(id)
	}
	if known && last.value == version && time.Since(last.at) < renewAfter {
		return false
	}
	w.note(id, version)
	return true
}

func (w *writes) note(id, version string) {
	if w.entries == nil {
		w.entries = map[string]entry{}
	}
	w.entries[id] = entry{version, time.Now()}
}

// remember keeps a short value that can change. It always writes: what this
// replica wrote last says nothing of what another has written since.
func (m *memory) remember(w *writes, id, value string) {
	w.note(id, value)
	w.Remember(id, value, time.Now().Add(lifetime))
}

// rememberOwn is remember for a value that another replica would only write the
// same or bring up to date, so that repeating this replica's last write adds nothing.
func (m *memory) rememberOwn(w *writes, id, value string) {
	if m.isNew(w, id, value) {
		w.Remember(id, value, time.Now().Add(lifetime))
	}
}

// renew keeps an id from expiring, and gives it a value only if it has none.
func (m *memory) renew(w *writes, id, value string) {
	if m.isNew(w, id, value) {
		w.RememberFirst(id, value, time.Now().Add(lifetime))
	}
}

// rememberOnce keeps a value of any size that follows from its id.
func (m *memory) rememberOnce(w *writes, id string, value func() string) {
	if m.isNew(w, id, "") {
		w.Remember(id, value(), time.Now().Add(lifetime))
	}
}

// rememberTime keeps the time at which a thing was first seen, in a form that sorts.
func (m *memory) rememberTime(w *writes, id string, at time.Time) {
	if m.isNew(w, id, "") {
		w.RememberFirst(id, at.UTC().Format("2006-01-02T15:04:05.000000000"), time.Now().Add(lifetime))
	}
}

func (m *memory) settled(w *writes) {
	for id, e := range w.entries {
		m.written.Add(id, e)
	}
	*w = writes{}
}

func (m *memory) recallOne(ctx context.Context, id string) (value string, known bool, err error) {
	values, err := m.store.Recall(ctx, []string{id})
	value, known = values[id]
	return value, known, err
}

// holds reports whether id has that value. It does not wait for queued writes,
// since written knows of those. An older write may have been replaced by another replica's.
func (m *memory) holds(ctx context.Context, id, value string) bool {
	if last, _ := m.written.Peek(id); last.value == value && time.Since(last.at) < queuedFor {
		return true
	}
	stored, _ := m.store.RecallWritten(ctx, id)
	return stored == value
}

// commit waits until w, and all that this request queued, is in the store.
func (x *exchange) commit(w *writes) bool {
	x.writeLater()
	if w.Empty() {
		return true
	}
	if err := x.store.Commit(x.lasting, w.Batch); err != nil {
		x.logger.Error("the store cannot be written", "error", err)
		return false
	}
	x.memory.settled(w)
	return true
}

func (x *exchange) writeLater() {
	if err := x.store.Queue(x.lasting, x.later.Batch); err != nil {
		x.logger.Error("a record is lost, because the store cannot be written", "error", err)
		x.later = writes{}
	}
	x.memory.settled(&x.later)
}
