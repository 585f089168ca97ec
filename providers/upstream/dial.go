package upstream

import (
	"context"
	"io"
	"net"
	"sync"
	"time"
)

func dial(ctx context.Context, network, address string) (net.Conn, error) {
	conn, err := (&net.Dialer{Timeout: 15 * time.Second, KeepAlive: 30 * time.Second}).DialContext(ctx, network, address)
	if err != nil {
		return nil, err
	}
	return bulkConn{conn}, nil
}

// A bulkConn sends a request's body in few writes. A plain connection would
// allocate a buffer for each body, and write 32 KiB at a time.
type bulkConn struct{ net.Conn }

const bulkSize = 64 << 10

var bulkBuffers = sync.Pool{New: func() any { return new([bulkSize]byte) }}

func (c bulkConn) ReadFrom(body io.Reader) (int64, error) {
	buffer := bulkBuffers.Get().(*[bulkSize]byte)
	defer bulkBuffers.Put(buffer)
	return io.CopyBuffer(struct{ io.Writer }{c.Conn}, body, buffer[:])
}
