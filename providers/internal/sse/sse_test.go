package sse_test

import (
	"errors"
	"slices"
	"strings"
	"testing"

	"github.com/hearsay-gateway/hearsay/providers/internal/sse"
)

func read(stream string, size int) (events []string, err error) {
	reader := sse.Reader{Limit: 64}
	add := func(event sse.Event) {
		if event.Data != nil {
			events = append(events, string(event.Name)+"="+string(event.Data))
		}
	}
	for input := range slices.Chunk([]byte(stream), size) {
		for len(input) > 0 {
			var event sse.Event
			if event, input, err = reader.Next(input); err != nil {
				return events, err
			}
			add(event)
		}
	}
	event, err := reader.Flush()
	add(event)
	return events, err
}

var streams = map[string][]string{
	"data: a\n\ndata:b\n\n":                   {"=a", "=b"},
	"event: x\r\ndata: a\r\n\r\ndata: b\r\r":  {"x=a", "=b"},
	"\ufeffdata: a\n\n":                       {"=a"},
	": ping\n\n:\n\ndata:\n\nevent: x\n\n":    nil,
	"data: a\n: ping\nid: 1\ndata: b\n\n":     {"=a\nb"},
	"event: x\n\ndata: a\r":                   {"=a"},
	"error: a\n\nData: b\n\n data: c\n\ndata": {"error=a"},
}

func TestReader(t *testing.T) {
	for stream, want := range streams {
		for size := 1; size <= len(stream); size++ {
			if got, err := read(stream, size); err != nil || !slices.Equal(got, want) {
				t.Errorf("%q in pieces of %d: got %q, %v; want %q", stream, size, got, err, want)
			}
		}
	}
}

func TestLimit(t *testing.T) {
	for _, stream := range []string{strings.Repeat("x", 65), strings.Repeat("data: x\n", 40)} {
		if _, err := read(stream, 7); !errors.Is(err, sse.ErrTooLong) {
			t.Errorf("%q: got %v", stream, err)
		}
	}
}

func TestAppendWritesOneLine(t *testing.T) {
	if got, want := string(sse.Append(nil, "a\nb", []byte("{\r\n}"))), "event: a b\ndata: {  }\n\n"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

// FuzzReader holds that neither the cuts nor the kind of line end changes the
// events or the error.
func FuzzReader(f *testing.F) {
	for stream := range streams {
		f.Add(stream, uint8(0))
	}
	f.Fuzz(func(t *testing.T, stream string, size uint8) {
		want, wantErr := read(strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(stream), len(stream)+1)
		if got, err := read(stream, 1+int(size)); !errors.Is(err, wantErr) || !slices.Equal(got, want) {
			t.Errorf("got %q, %v; want %q, %v", got, err, want, wantErr)
		}
	})
}
