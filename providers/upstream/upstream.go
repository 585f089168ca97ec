// Package upstream forwards requests to a model API.
package upstream

import (
	"errors"
	"fmt"
	"io"
	"log"
	"log/slog"
	"net"
	"net/http"
	"net/http/httputil"
	"net/url"
	"strings"
	"sync"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/sashabaranov/go-openai"
)

// A model may think this long before it sends a reply's first byte.
const headerWait = 30 * time.Minute

// New returns a handler that sends /v1/PATH to baseURL/PATH, with the client's
// own credentials.
func New(baseURL string, logger *slog.Logger) (http.Handler, error) {
	base, err := url.Parse(strings.TrimSpace(baseURL))
	if err != nil || base.Host == "" || base.Scheme != "http" && base.Scheme != "https" {
		return nil, errors.New("the upstream must be a base URL that ends where /v1 would, such as https://api.example.com/v1")
	}
	if base.User != nil {
		return nil, errors.New("the upstream URL holds a user name; the client's own credentials are passed on instead")
	}
	return &httputil.ReverseProxy{
		Rewrite: func(r *httputil.ProxyRequest) { rewrite(r.Out, base) },
		Transport: &http.Transport{
			Proxy:                 http.ProxyFromEnvironment,
			DialContext:           (&net.Dialer{Timeout: 15 * time.Second, KeepAlive: 30 * time.Second}).DialContext,
			ForceAttemptHTTP2:     true,
			TLSHandshakeTimeout:   15 * time.Second,
			ResponseHeaderTimeout: headerWait,
			MaxIdleConnsPerHost:   256,
			IdleConnTimeout:       90 * time.Second,
		},
		BufferPool:     &buffers{},
		ModifyResponse: refuseRedirect,
		ErrorHandler: func(w http.ResponseWriter, r *http.Request, err error) {
			if r.Context().Err() == nil {
				logger.Warn("upstream failed", "host", base.Host, "error", err)
				writeFailure(w, fmt.Sprintf("The gateway got no reply from its upstream, %s: %v", base.Host, err))
			}
		},
		// A reply that breaks off is reported by whoever reads it.
		ErrorLog: log.New(io.Discard, "", 0),
	}, nil
}

func rewrite(out *http.Request, base *url.URL) {
	path := out.URL.Path[max(0, strings.LastIndex(out.URL.Path, "/v1/")):]
	target := base.JoinPath(strings.TrimPrefix(path, "/v1"))
	target.RawQuery = strings.Trim(base.RawQuery+"&"+out.URL.RawQuery, "&")
	if !strings.HasPrefix(target.Path, "/") {
		target.Path = "/" + target.Path
	}
	out.URL, out.Host = target, ""
	for name := range out.Header {
		if strings.HasPrefix(name, "X-Hearsay-") {
			delete(out.Header, name)
		}
	}
	// The transport then asks for gzip itself, and undoes it.
	out.Header.Del("Accept-Encoding")
	out.Header.Del("Expect")
}

// A client would follow a redirect around the gateway.
func refuseRedirect(reply *http.Response) error {
	if reply.StatusCode/100 != 3 || reply.StatusCode == http.StatusNotModified {
		return nil
	}
	if to, err := reply.Location(); err == nil {
		return fmt.Errorf("it redirects to %s://%s%s; start the gateway with that address", to.Scheme, to.Host, to.EscapedPath())
	}
	return errors.New("it answered with a redirect")
}

func writeFailure(w http.ResponseWriter, message string) {
	// With "type" beside "error", the clients of every dialect can read it.
	body, _ := json.Marshal(struct {
		Type  string          `json:"type"`
		Error openai.APIError `json:"error"`
	}{"error", openai.APIError{Type: "api_error", Code: "upstream_unreachable", Message: strings.ToValidUTF8(message, "?")}})
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(http.StatusBadGateway)
	_, _ = w.Write(body)
}

const bufferSize = 32 << 10

type buffers struct{ pool sync.Pool }

func (b *buffers) Get() []byte {
	if buffer, ok := b.pool.Get().(*[bufferSize]byte); ok {
		return buffer[:]
	}
	return make([]byte, bufferSize)
}

func (b *buffers) Put(buffer []byte) { b.pool.Put((*[bufferSize]byte)(buffer)) }
