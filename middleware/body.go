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
	"github.com/go-json-experiment/json/jsontext"

	"github.com/hearsay-gateway/hearsay/providers"
	"github.com/hearsay-gateway/hearsay/providers/chat"
)

// A claimed length reserves no more than this before the bytes arrive.
const maxReserved = 4 << 20

func (g *Guard) readBody(w http.ResponseWriter, r *http.Request) ([]byte, *providers.Problem) {
	controller := http.NewResponseController(w)
	_ = controller.SetReadDeadline(time.Now().Add(g.waits.client))
	var source io.Reader = http.MaxBytesReader(w, r.Body, g.maxBody)
	var err error
	switch encoding := strings.ToLower(r.Header.Get("Content-Encoding")); {
	case r.ContentLength > g.maxBody:
		err = &http.MaxBytesError{}
	case encoding == "gzip":
		if source, err = gzip.NewReader(source); err == nil {
			source = http.MaxBytesReader(w, io.NopCloser(source), g.maxBody)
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
			fmt.Sprintf("The request is over the gateway's limit of %s.", humanize.IBytes(uint64(g.maxBody))))
	}
	if err != nil {
		return nil, badRequest(http.StatusBadRequest, "unreadable_request", "The request's body cannot be read: "+err.Error())
	}
	_ = controller.SetReadDeadline(time.Time{})
	return body.Bytes(), nil
}

// withBody is the request for the wrapped handler.
func withBody(ctx context.Context, r *http.Request, body []byte) *http.Request {
	// The wrapped handler may be a chi router, which must route afresh.
	out := r.WithContext(context.WithValue(ctx, chi.RouteCtxKey, nil))
	out.Header = r.Header.Clone()
	for _, name := range []string{"Content-Encoding", "Content-Length", "Accept-Encoding", "Upgrade"} {
		delete(out.Header, name)
	}
	out.GetBody = func() (io.ReadCloser, error) { return io.NopCloser(bytes.NewReader(body)), nil }
	out.Body, out.ContentLength, out.TransferEncoding = io.NopCloser(bytes.NewReader(body)), int64(len(body)), nil
	return out
}

// Embeddings hold no instructions and return no calls.
func (g *Guard) embeddings(upstream http.Handler) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		body, problem := g.readBody(w, r)
		if value := jsontext.Value(body); problem == nil && (value.Kind() != '{' || !value.IsValid(jsontext.AllowInvalidUTF8(true))) {
			problem = badRequest(http.StatusBadRequest, "invalid_request", "The request is not a JSON object with each key once.")
		}
		if problem != nil {
			writeProblem(w, chat.Dialect{}, *problem)
			return
		}
		upstream.ServeHTTP(w, withBody(r.Context(), r, body))
	}
}
