package socket

import (
	"bytes"
	"errors"
	"io"
	"math/rand"
	"net"
	"os"
	"syscall"
	"testing"
	"time"
)

func pair(t *testing.T) (writing, reading net.Conn) {
	t.Helper()
	l, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer l.Close()
	if reading, err = net.Dial("tcp", l.Addr().String()); err != nil {
		t.Fatal(err)
	}
	if writing, err = Listener(l).Accept(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _, _ = writing.Close(), reading.Close() })
	return writing, ReadingDirectly(reading)
}

func TestMoreThanTheBuffersHoldArrivesWhole(t *testing.T) {
	writing, reading := pair(t)
	sent := make([]byte, 24<<20)
	rand.New(rand.NewSource(1)).Read(sent)
	go func() {
		defer writing.Close()
		for _, piece := range [][]byte{nil, sent[:1], sent[1:]} {
			if n, err := writing.Write(piece); n != len(piece) || err != nil {
				t.Errorf("wrote %d of %d: %v", n, len(piece), err)
			}
		}
	}()
	if got, err := io.ReadAll(reading); err != nil || !bytes.Equal(got, sent) {
		t.Errorf("got %d bytes: %v", len(got), err)
	}
}

func TestDeadlinesHold(t *testing.T) {
	writing, reading := pair(t)
	_, _ = writing.SetDeadline(time.Unix(1, 0)), reading.SetDeadline(time.Unix(1, 0))
	if n, err := writing.Write([]byte("a")); n != 0 || !errors.Is(err, os.ErrDeadlineExceeded) {
		t.Errorf("wrote %d: %v", n, err)
	}
	if _, err := reading.Read(make([]byte, 1)); !errors.Is(err, os.ErrDeadlineExceeded) {
		t.Errorf("read: %v", err)
	}
}

func TestAResetIsNotAnEnd(t *testing.T) {
	writing, reading := pair(t)
	_, _ = writing.(interface{ SetLinger(int) error }).SetLinger(0), writing.Close()
	if n, err := reading.Read(make([]byte, 1)); n != 0 || !errors.Is(err, syscall.ECONNRESET) {
		t.Errorf("read %d: %v", n, err)
	}
}
