//go:build !race

package socket

import (
	"io"
	"net"
	"os"
	"syscall"
	"unsafe"
)

func direct(call, fd uintptr, data []byte) (int, syscall.Errno) {
	for {
		n, _, errno := syscall.RawSyscall(call, fd, uintptr(unsafe.Pointer(unsafe.SliceData(data))), uintptr(len(data)))
		if errno != syscall.EINTR {
			return max(int(n), 0), errno
		}
	}
}

// ReadingDirectly returns conn, with reads that are unannounced.
func ReadingDirectly(conn net.Conn) net.Conn {
	if tcp, ok := conn.(*net.TCPConn); ok {
		if raw, err := tcp.SyscallConn(); err == nil {
			return reader{tcp, raw}
		}
	}
	return conn
}

type reader struct {
	*net.TCPConn
	raw syscall.RawConn
}

func (r reader) Read(data []byte) (n int, err error) {
	var errno syscall.Errno
	err = r.raw.Read(func(fd uintptr) bool {
		n, errno = direct(syscall.SYS_READ, fd, data)
		return errno != syscall.EAGAIN
	})
	switch {
	case err != nil:
		return 0, err
	case errno != 0:
		return 0, &net.OpError{Op: "read", Net: "tcp", Source: r.LocalAddr(), Addr: r.RemoteAddr(), Err: os.NewSyscallError("read", errno)}
	case n == 0 && len(data) > 0:
		return 0, io.EOF
	}
	return n, nil
}

func writingDirectly(conn net.Conn) net.Conn {
	if tcp, ok := conn.(*net.TCPConn); ok {
		if raw, err := tcp.SyscallConn(); err == nil {
			return writer{tcp, raw}
		}
	}
	return conn
}

type writer struct {
	*net.TCPConn
	raw syscall.RawConn
}

// Write leaves waiting, and naming an error, to the ordinary call.
func (w writer) Write(data []byte) (sent int, err error) {
	_ = w.raw.Write(func(fd uintptr) bool {
		sent, _ = direct(syscall.SYS_WRITE, fd, data)
		return true
	})
	if sent == len(data) {
		return sent, nil
	}
	rest, err := w.TCPConn.Write(data[sent:])
	return sent + rest, err
}
