// Package socket makes each token of a stream cheaper to relay.
//
// After every idle moment, Go's first system call wakes the runtime's monitor
// thread, in case the call blocks. A stream is idle between any two tokens, and
// calls on a non-blocking socket never block, so these make them unannounced.
package socket

import "net"

// Listener returns l, with connections whose writes are unannounced. Reads stay
// as they are, so that the monitor is awake to preempt the work on a large request.
func Listener(l net.Listener) net.Listener { return listener{l} }

type listener struct{ net.Listener }

func (l listener) Accept() (net.Conn, error) {
	conn, err := l.Listener.Accept()
	return writingDirectly(conn), err
}
