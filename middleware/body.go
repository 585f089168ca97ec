package middleware

import (
	"compress/gzip"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/dustin/go-humanize"
	"github.com/go-chi/chi/v5"

	"github.com/hearsay-gateway/hearsay/providers"
)

const (
	// A claimed length reserves no more than firstReserved before any byte
	// arrives, and then no more than growth times what has.
	firstReserved = 256 << 10
	growth        = 16
)

func (x *exchange) readBody() ([]byte, *providers.Problem) {
	w, r, maxBody := x.client.writer, x.request, x.options.MaxBodyBytes
	controller := http.NewResponseController(w)
	_ = controller.SetReadDeadline(time.Now().Add(x.waits.client))
	var source io.Reader = http.MaxBytesReader(w, r.Body, maxBody)
	var err error
	length := r.ContentLength
	switch encoding := strings.ToLower(r.Header.Get("Content-Encoding")); {
	case length > maxBody:
		err = &http.MaxBytesError{}
	case !x.claim.hasRoomFor(length):
		err = errFull
	case encoding == "gzip":
		if source, err = gzip.NewReader(source); err == nil {
			source, length = http.MaxBytesReader(w, io.NopCloser(source), maxBody), -1
		}
	case encoding != "" && encoding != "identity":
		return nil, badRequest(http.StatusUnsupportedMediaType, "unsupported_encoding", "The gateway reads a request that is plain or gzip. Turn the client's compression off.")
	}
	if err == nil {
		err = x.fill(source, int(length))
	}
	switch _, tooLarge := errors.AsType[*http.MaxBytesError](err); {
	case tooLarge:
		return nil, badRequest(http.StatusRequestEntityTooLarge, "request_too_large",
			fmt.Sprintf("The request is over the gateway's limit of %s.", humanize.IBytes(uint64(maxBody))))
	case errors.Is(err, errFull):
		return nil, x.overloaded()
	case errors.Is(err, os.ErrDeadlineExceeded):
		return nil, badRequest(http.StatusRequestTimeout, "unreadable_request", fmt.Sprintf("The request's body did not arrive within %s.", x.waits.client))
	case err != nil:
		return nil, badRequest(http.StatusBadRequest, "unreadable_request", "The request's body cannot be read: "+err.Error())
	}
	_ = controller.SetReadDeadline(time.Time{})
	return slices.Clip(x.buffer.data), nil
}

// fill reads source into the buffer. length is what the client claims, or -1.
func (x *exchange) fill(source io.Reader, length int) error {
	for b := &x.buffer; ; {
		if have := len(b.data); have == cap(b.data) {
			// The byte to spare is for the read that finds the end.
			size := min(2*have, int(x.options.MaxBodyBytes)+1)
			if length >= have {
				size = min(max(firstReserved, growth*have), length+1)
			}
			if err := b.grow(size, &x.claim); err != nil {
				return err
			}
		}
		n, err := source.Read(b.data[len(b.data):cap(b.data)])
		if b.data = b.data[:len(b.data)+n]; err == io.EOF {
			return nil
		} else if err != nil {
			return err
		}
	}
}

// withBody is the request for the wrapped handler, with x.body.
func (x *exchange) withBody(ctx context.Context) *http.Request {
	out, body := withoutBody(ctx, x.request, x.route()), x.body
	out.GetBody = func() (io.ReadCloser, error) { return x.buffer.reader(body), nil }
	out.Body, out.ContentLength = x.buffer.reader(body), int64(body.Len())
	return out
}

func withoutBody(ctx context.Context, r *http.Request, route providers.Route) *http.Request {
	// The wrapped handler may be a chi router, which must route afresh.
	out := r.WithContext(providers.WithRoute(context.WithValue(ctx, chi.RouteCtxKey, nil), route))
	out.Header = r.Header.Clone()
	for _, name := range []string{"Content-Encoding", "Content-Length", "Accept-Encoding", "Upgrade"} {
		delete(out.Header, name)
	}
	out.Body, out.GetBody, out.ContentLength, out.TransferEncoding = http.NoBody, nil, 0, nil
	return out
}
