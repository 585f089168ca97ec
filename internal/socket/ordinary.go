//go:build !linux || race

package socket

import "net"

// The race detector learns from ordinary calls that a write comes before its read.

// ReadingDirectly returns conn.
func ReadingDirectly(conn net.Conn) net.Conn { return conn }

func writingDirectly(conn net.Conn) net.Conn { return conn }
