package middleware

import (
	"errors"
	"io"
	"math/bits"
	"net"
	"slices"
	"sync"

	"github.com/hearsay-gateway/hearsay/providers"
)

// Buffers of up to 4 MiB are used again, in eight sizes for each doubling.
const (
	minPooledBits, maxPooledBits = 12, 22
	stepBits                     = 3
)

var bufferPools [(maxPooledBits-minPooledBits)<<stepBits + 1]sync.Pool

// poolFor rounds a size up. The pool is nil for a size that has none.
func poolFor(size int) (pool *sync.Pool, rounded int) {
	if size > 1<<maxPooledBits {
		return nil, size
	}
	size = max(size, 1<<minPooledBits)
	doubling := bits.Len(uint(size)) - 1
	step := doubling - stepBits
	steps := (size + 1<<step - 1) >> step
	return &bufferPools[(doubling-minPooledBits-1)<<stepBits+steps], steps << step
}

// A buffer holds a request's body until its exchange ends, and then goes to
// another request. A transport may read on after that, and so reads through a
// lock: it must never see the next request's bytes.
type buffer struct {
	data []byte

	mu       sync.Mutex
	released bool
}

// grow makes room for size bytes in all, within the claim.
func (b *buffer) grow(size int, within *claim) error {
	pool, size := poolFor(size)
	if err := within.addRequest(size - cap(b.data)); err != nil {
		return err
	}
	var larger *[]byte
	if pool != nil {
		larger, _ = pool.Get().(*[]byte)
	}
	if larger == nil {
		larger = new(make([]byte, size))
	}
	smaller := b.data
	b.data = (*larger)[:len(smaller)]
	copy(b.data, smaller)
	recycle(smaller)
	return nil
}

func recycle(data []byte) {
	if pool, size := poolFor(cap(data)); pool != nil && size == cap(data) {
		pool.Put(&data)
	}
}

func (b *buffer) release() {
	b.mu.Lock()
	defer b.mu.Unlock()
	recycle(b.data)
	b.data, b.released = nil, true
}

// reader reads pieces that may point into the buffer.
func (b *buffer) reader(pieces providers.Body) io.ReadCloser {
	return &pieceReader{buffer: b, rest: net.Buffers(slices.Clone(pieces))}
}

type pieceReader struct {
	buffer *buffer
	rest   net.Buffers
}

var errReleased = errors.New("the request has been answered, and its body is gone")

func (r *pieceReader) Read(into []byte) (int, error) {
	r.buffer.mu.Lock()
	defer r.buffer.mu.Unlock()
	if r.buffer.released && len(r.rest) > 0 {
		return 0, errReleased
	}
	return r.rest.Read(into)
}

func (r *pieceReader) Close() error { return nil }
