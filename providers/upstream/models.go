package upstream

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/sashabaranov/go-openai"
)

const (
	listWait    = 10 * time.Second
	maxListSize = 16 << 20
)

// ErrKeyNeeded says that an upstream without a key of its own asks for one.
var ErrKeyNeeded = errors.New("it asks for a key, and the gateway has none for it")

// ListModels asks the upstream for its models, and returns those that the
// target serves. Its error holds no secret.
func (t Target) ListModels(ctx context.Context) ([]string, error) {
	a, err := t.settle()
	if err != nil {
		return nil, err
	}
	return a.listModels(ctx)
}

func (a *api) listModels(ctx context.Context) (names []string, err error) {
	ctx, cancel := context.WithTimeout(Anonymous(ctx), listWait)
	defer cancel()
	settings := openai.DefaultConfig("")
	settings.BaseURL, settings.HTTPClient = "/v1", lister{a}
	list, err := openai.NewClientWithConfig(settings).ListModels(ctx)
	switch {
	case errors.Is(err, errKeyRefused) && a.Key == "" && len(a.Header) == 0:
		return nil, ErrKeyNeeded
	case errors.Is(err, errKeyRefused):
		return nil, errors.New("it does not accept the gateway's key")
	case err != nil:
		return nil, fmt.Errorf("its models cannot be listed: %.300s", a.secrets.hide(err.Error()))
	}
	for _, model := range list.Models {
		if a.servesModel(model.ID) {
			names = append(names, model.ID)
		}
	}
	return names, nil
}

// A lister sends go-openai's request the way that a client's would go.
type lister struct{ *api }

func (l lister) Do(r *http.Request) (*http.Response, error) {
	if l.Provider == "anthropic" {
		r.Header.Set("Anthropic-Version", openai.AnthropicAPIVersion)
		r.URL.RawQuery = "limit=1000"
	}
	l.prepare(r, "")
	reply, err := transport.RoundTrip(r)
	if err != nil {
		return nil, err
	}
	if err := l.inspect(reply); err != nil {
		reply.Body.Close()
		return nil, err
	}
	reply.Body = http.MaxBytesReader(nil, reply.Body, maxListSize)
	return reply, nil
}

// A listedModel has the members that OpenAI's and Anthropic's clients look for.
type listedModel struct {
	ID          string `json:"id"`
	Object      string `json:"object"`
	Type        string `json:"type"`
	DisplayName string `json:"display_name"`
	OwnedBy     string `json:"owned_by"`
	Created     int64  `json:"created"`
}

// serveModels lists what the client can use. The list of a sole upstream passes
// as it is; several are asked without the client's credentials, which are for one.
func (rt *router) serveModels(w http.ResponseWriter, r *http.Request) {
	wantsMessages := r.Header.Get("Anthropic-Version") != ""
	routes := slices.DeleteFunc(slices.Clone(rt.routes), func(candidate route) bool {
		return !slices.ContainsFunc(candidate.Dialects, func(d Dialect) bool { return (d == Messages) == wantsMessages })
	})
	if len(routes) == 1 && len(routes[0].Models) == 0 {
		routes[0].ServeHTTP(w, r)
		return
	}
	lists, faults := make([][]string, len(routes)), make([]error, len(routes))
	var asking sync.WaitGroup
	for i, route := range routes {
		asking.Go(func() { lists[i], faults[i] = route.listModels(r.Context()) })
	}
	asking.Wait()

	var models []listedModel
	listed := map[string]bool{}
	for i, route := range routes {
		if faults[i] != nil {
			rt.logger.Warn("upstream failed", "upstream", route.Name, "error", faults[i])
		}
		named := slices.DeleteFunc(slices.Clone(route.Models), func(glob string) bool { return strings.ContainsAny(glob, `*?[\`) })
		for _, name := range append(lists[i], named...) {
			if !listed[name] {
				listed[name] = true
				models = append(models, listedModel{ID: name, Object: "model", Type: "model", DisplayName: name, OwnedBy: route.Name})
			}
		}
	}
	if len(models) == 0 && errors.Join(faults...) != nil {
		writeError(w, http.StatusBadGateway, openai.APIError{
			Type: "api_error", Code: "upstream_unreachable", Message: "The gateway got no list of models from its upstreams. Its log has the cause.",
		})
		return
	}
	w.Header().Set("Content-Type", "application/json")
	_ = json.MarshalWrite(w, struct {
		Object  string        `json:"object"`
		Data    []listedModel `json:"data"`
		HasMore bool          `json:"has_more"`
	}{Object: "list", Data: models})
}
