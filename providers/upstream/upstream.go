// Package upstream forwards requests to model APIs, and keeps their keys from clients.
package upstream

import (
	"errors"
	"fmt"
	"io"
	"log"
	"log/slog"
	"net/http"
	"net/http/httputil"
	"strings"
	"sync"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/sashabaranov/go-openai"

	"github.com/hearsay-gateway/hearsay/providers"
)

// A model may think this long before it sends a reply's first byte.
const headerWait = 30 * time.Minute

// One transport serves every handler, so that connections outlast a reload.
var transport = &http.Transport{
	Proxy:                 http.ProxyFromEnvironment,
	DialContext:           dial,
	ForceAttemptHTTP2:     true,
	TLSHandshakeTimeout:   15 * time.Second,
	ResponseHeaderTimeout: headerWait,
	MaxIdleConnsPerHost:   256,
	ReadBufferSize:        bufferSize,
	IdleConnTimeout:       90 * time.Second,
}

// New returns a handler that sends /v1/PATH to baseURL/PATH, with the client's
// own credentials.
func New(baseURL string, logger *slog.Logger) (http.Handler, error) {
	a, err := Target{URL: baseURL}.settle()
	if err != nil {
		return nil, err
	}
	return a.proxy(logger), nil
}

// Route returns a handler that sends each request to the first target that
// serves its dialect and the model of its providers.Route, or to the target
// that the route names, whatever its models.
func Route(targets []Target, logger *slog.Logger) (http.Handler, error) {
	r := &router{logger: logger}
	for _, target := range targets {
		a, err := target.settle()
		if err != nil {
			return nil, err
		}
		r.routes = append(r.routes, route{a, a.proxy(logger)})
	}
	return r, nil
}

type router struct {
	routes []route
	logger *slog.Logger
}

type route struct {
	*api
	http.Handler
}

func (rt *router) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	endpoint, wanted := endpointOf(r), providers.RouteOf(r.Context())
	if endpoint == "models" {
		rt.serveModels(w, r)
		return
	}
	dialect := dialectAt(endpoint)
	var served []string
	for _, route := range rt.routes {
		if !route.speaks(dialect, wanted.Upstream) {
			continue
		}
		if route.takes(wanted.Upstream, wanted.Model) {
			route.ServeHTTP(w, r)
			return
		}
		served = append(served, route.Models...)
	}
	message := fmt.Sprintf("The gateway has no upstream for the model %+.100q on /v1/%s.", wanted.Model, endpoint)
	if len(served) > 0 {
		message += " There it serves: " + strings.Join(served, ", ") + "."
	}
	w.Header().Set("X-Should-Retry", "false")
	writeError(w, http.StatusBadRequest, openai.APIError{Type: "invalid_request_error", Code: "model_not_found", Message: message})
}

var (
	errKeyRefused = errors.New("it does not accept the key that the gateway has for it; the gateway's admin can look into that with `gateway doctor`")
	errCompressed = errors.New("it compressed its reply in a way that the gateway did not ask for")
)

func (a *api) proxy(logger *slog.Logger) http.Handler {
	return &httputil.ReverseProxy{
		Rewrite: func(r *httputil.ProxyRequest) {
			a.prepare(r.Out, providers.RouteOf(r.In.Context()).Model)
			sendWithHeaders(r.Out)
		},
		Transport:      transport,
		BufferPool:     &buffers{},
		ModifyResponse: a.inspect,
		ErrorHandler: func(w http.ResponseWriter, r *http.Request, err error) {
			if r.Context().Err() != nil {
				return
			}
			code, cause := "upstream_unreachable", a.secrets.hide(err.Error())
			logger.Warn("upstream failed", "upstream", a.Name, "error", cause)
			if errors.Is(err, errKeyRefused) {
				code = "upstream_key_refused"
				w.Header().Set("X-Should-Retry", "false")
			}
			writeError(w, http.StatusBadGateway, openai.APIError{
				Type: "api_error", Code: code, Message: fmt.Sprintf("The gateway got no reply from its upstream, %s: %s", a.Name, cause),
			})
		},
		// A reply that breaks off is reported by whoever reads it.
		ErrorLog: log.New(io.Discard, "", 0),
	}
}

func (a *api) inspect(reply *http.Response) error {
	if err := refuseRedirect(reply); err != nil {
		return err
	}
	if len(a.secrets) == 0 && a.usesClientsAccount(reply.Request.Context()) {
		return nil
	}
	return a.conceal(reply)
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

func writeError(w http.ResponseWriter, status int, failure openai.APIError) {
	failure.Message = strings.ToValidUTF8(failure.Message, "?")
	// With "type" beside "error", the clients of every dialect can read it.
	body, _ := json.Marshal(struct {
		Type  string          `json:"type"`
		Error openai.APIError `json:"error"`
	}{"error", failure})
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_, _ = w.Write(body)
}

// A stream holds two buffers of this size.
const bufferSize = 16 << 10

type buffers struct{ pool sync.Pool }

func (b *buffers) Get() []byte {
	if buffer, ok := b.pool.Get().(*[bufferSize]byte); ok {
		return buffer[:]
	}
	return make([]byte, bufferSize)
}

func (b *buffers) Put(buffer []byte) { b.pool.Put((*[bufferSize]byte)(buffer)) }
