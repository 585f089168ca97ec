package middleware

import (
	"bytes"
	"compress/gzip"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"
	"time"

	"github.com/dustin/go-humanize"
	"github.com/go-chi/chi/v5"

	"github.com/hearsay-gateway/hearsay/providers"
)

// A claimed length reserves no more than this before the bytes arrive.
const maxReserved = 4 << 20

func (g *Guard) readBody(w http.ResponseWriter, r *http.Request) ([]byte, *providers.Problem) {
	controller, maxBody := http.NewResponseController(w), g.options.Load().MaxBodyBytes
	_ = controller.SetReadDeadline(time.Now().Add(g.waits.client))
	var source io.Reader = http.MaxBytesReader(w, r.Body, maxBody)
	var err error
	switch encoding := strings.ToLower(r.Header.Get("Content-Encoding")); {
	case r.ContentLength > maxBody:
		err = &http.MaxBytesError{}
	case encoding == "gzip":
		if source, err = gzip.NewReader(source); err == nil {
			source = http.MaxBytesReader(w, io.NopCloser(source), maxBody)
		}
	case encoding != "" && encoding != "identity":
		return nil, badRequest(http.StatusUnsupportedMediaType, "unsupported_encoding", "The gateway reads a request that is plain or gzip. Turn the client's compression off.")
	}
	var body bytes.Buffer
	if err == nil {
		body.Grow(int(min(max(r.ContentLength, 0), maxReserved)) + bytes.MinRead)
		_, err = body.ReadFrom(source)
	}
	if _, tooLarge := errors.AsType[*http.MaxBytesError](err); tooLarge {
		return nil, badRequest(http.StatusRequestEntityTooLarge, "request_too_large",
			fmt.Sprintf("The request is over the gateway's limit of %s.", humanize.IBytes(uint64(maxBody))))
	}
	if err != nil {
		return nil, badRequest(http.StatusBadRequest, "unreadable_request", "The request's body cannot be read: "+err.Error())
	}
	_ = controller.SetReadDeadline(time.Time{})
	return body.Bytes(), nil
}

// withBody is the request for the wrapped handler.
func withBody(ctx context.Context, r *http.Request, route providers.Route, body []byte) *http.Request {
	// The wrapped handler may be a chi router, which must route afresh.
	out := r.WithContext(providers.WithRoute(context.WithValue(ctx, chi.RouteCtxKey, nil), route))
	out.Header = r.Header.Clone()
	for _, name := range []string{"Content-Encoding", "Content-Length", "Accept-Encoding", "Upgrade"} {
		delete(out.Header, name)
	}
	out.GetBody = func() (io.ReadCloser, error) { return io.NopCloser(bytes.NewReader(body)), nil }
	out.Body, out.ContentLength, out.TransferEncoding = io.NopCloser(bytes.NewReader(body)), int64(len(body)), nil
	return out
}
