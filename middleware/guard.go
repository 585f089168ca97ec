// Package middleware is the gateway as http.Handler wrappers. Mount a Guard in
// front of any handler that speaks a model API.
package middleware

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"os"
	"path/filepath"
	"sync"
	"time"

	"github.com/go-chi/chi/v5"

	"github.com/hearsay-gateway/hearsay/context/secrets"
	"github.com/hearsay-gateway/hearsay/internal/store"
	"github.com/hearsay-gateway/hearsay/policy"
	"github.com/hearsay-gateway/hearsay/providers"
	"github.com/hearsay-gateway/hearsay/providers/chat"
	"github.com/hearsay-gateway/hearsay/providers/messages"
	"github.com/hearsay-gateway/hearsay/providers/responses"
)

// Options configure a Guard. Policy and DataDir are required.
type Options struct {
	Policy *policy.Policy
	// DataDir is the folder for the decision records, and for what one request
	// must remember for the next.
	DataDir string
	// OnRefusal is "steer" or "error". The default is what the policy says.
	OnRefusal string
	// Workspace is a folder on this machine whose instruction files are fenced
	// wherever their text turns up. It is the workspace of a client that
	// announces none.
	Workspace string
	// MaxBodyBytes bounds a request, also once decompressed. The default is 64 MiB.
	MaxBodyBytes int64
	// OmitPrompts keeps instruction files and the user's task out of the records.
	OmitPrompts bool
	// Logger gets a line for each decision. The default is slog.Default.
	Logger *slog.Logger
}

// A Guard fences requests and judges the tool calls in their replies.
type Guard struct {
	policy      *policy.Policy
	steers      bool
	workspace   string
	maxBody     int64
	omitPrompts bool
	logger      *slog.Logger
	waits       waits

	store   *store.Store
	memory  *memory
	trust   *trustWatcher
	secrets *secrets.Scanner
	shown   *shownSecrets

	hintOnce sync.Once
}

type waits struct {
	// keepAlive is well inside the 240 s after which agents give a stream up.
	keepAlive time.Duration
	// upstream is how long a reply may be silent; models think for minutes.
	upstream time.Duration
	// client is how long a client may take to send its body or accept a write.
	client time.Duration
}

// NewGuard opens the data folder. Close the Guard to write its last records.
func NewGuard(ctx context.Context, o Options) (*Guard, error) {
	switch {
	case o.Policy == nil:
		return nil, errors.New("middleware: Options.Policy is required")
	case o.DataDir == "":
		return nil, errors.New("middleware: Options.DataDir is required")
	case o.OnRefusal != "" && o.OnRefusal != "steer" && o.OnRefusal != "error":
		return nil, fmt.Errorf("on refusal: %q is neither steer nor error", o.OnRefusal)
	}
	g := &Guard{
		policy: o.Policy, steers: o.OnRefusal == "steer" || o.OnRefusal == "" && o.Policy.Steers(),
		maxBody: cmp.Or(o.MaxBodyBytes, 64<<20), omitPrompts: o.OmitPrompts, logger: cmp.Or(o.Logger, slog.Default()),
		waits:   waits{keepAlive: 10 * time.Second, upstream: 30 * time.Minute, client: 5 * time.Minute},
		secrets: secrets.NewScanner(), shown: newShownSecrets(),
	}
	var err error
	if g.workspace, err = folder(o.Workspace); err != nil {
		return nil, fmt.Errorf("workspace: %w", err)
	}
	if g.store, err = store.Open(ctx, o.DataDir, g.logger); err != nil {
		return nil, err
	}
	g.memory = newMemory(g.store)
	if g.trust, err = watchTrust(ctx, g); err != nil {
		return nil, errors.Join(err, g.store.Close())
	}
	return g, nil
}

func folder(path string) (string, error) {
	if path == "" {
		return "", nil
	}
	if info, err := os.Stat(path); err != nil {
		return "", err
	} else if !info.IsDir() {
		return "", fmt.Errorf("%s is not a folder", path)
	}
	return filepath.Abs(path)
}

// Close writes the records that are still queued. Stop serving first.
func (g *Guard) Close() error {
	g.trust.stop()
	return g.store.Close()
}

// Wrap guards upstream. Only the routes that the gateway can inspect reach it:
// any other way to a model's output would be a way around the policy.
func (g *Guard) Wrap(upstream http.Handler) http.Handler {
	judged := func(d providers.Dialect) http.HandlerFunc {
		return func(w http.ResponseWriter, r *http.Request) {
			if x := g.open(w, r, d, upstream); x != nil {
				x.serve()
			}
		}
	}
	counted := func(d providers.Dialect) http.HandlerFunc {
		return func(w http.ResponseWriter, r *http.Request) {
			if x := g.open(w, r, d, upstream); x != nil {
				upstream.ServeHTTP(w, withBody(r.Context(), r, x.body))
			}
		}
	}
	router := chi.NewRouter()
	router.Use(refuseUpgrades)
	router.NotFound(notFound)
	router.MethodNotAllowed(notFound)
	router.Post("/v1/chat/completions", judged(chat.Dialect{}))
	router.Post("/v1/responses", judged(responses.Dialect{}))
	router.Post("/v1/responses/compact", judged(responses.Compact{}))
	router.Post("/v1/responses/input_tokens", counted(responses.Dialect{}))
	router.Post("/v1/messages", judged(messages.Dialect{}))
	router.Post("/v1/messages/count_tokens", counted(messages.Dialect{}))
	router.Post("/v1/embeddings", g.embeddings(upstream))
	router.Get("/v1/models", func(w http.ResponseWriter, r *http.Request) {
		upstream.ServeHTTP(w, withBody(r.Context(), r, nil))
	})
	return router
}
