package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net"
	"net/http"
	"time"

	"github.com/dustin/go-humanize"
	"github.com/go-chi/chi/v5"

	"github.com/hearsay-gateway/hearsay/middleware"
	"github.com/hearsay-gateway/hearsay/providers/upstream"
)

type serveCommand struct {
	Upstream string `env:"HEARSAY_UPSTREAM" required:"" placeholder:"URL" help:"The model API's base URL, ending where /v1 would."`
	Listen   string `env:"HEARSAY_LISTEN" default:"127.0.0.1:8080" help:"A loopback address to serve on."`
	policyFlags
	dataFlags
	OnRefusal    string        `env:"HEARSAY_ON_REFUSAL" placeholder:"steer|error" help:"Ask the model again after a refusal, or end the turn with an error. The default is the policy's."`
	ApprovalWait time.Duration `env:"HEARSAY_APPROVAL_WAIT" default:"2m" help:"The longest that a call may wait for an approver. With none watching, it is refused at once."`
	Workspace    string        `env:"HEARSAY_WORKSPACE" placeholder:"DIR" help:"A folder whose instruction files are fenced wherever their text turns up."`
	MaxBody      byteSize      `env:"HEARSAY_MAX_BODY" default:"64MiB" help:"The largest request."`
	OmitPrompts  bool          `env:"HEARSAY_OMIT_PROMPTS" help:"Keep instruction files and the user's task out of the records."`
	LogLevel     slog.Level    `env:"HEARSAY_LOG_LEVEL" default:"info" help:"debug, info, warn or error. Allowed calls are logged at debug."`
	LogFormat    string        `env:"HEARSAY_LOG_FORMAT" default:"text" enum:"text,json" help:"text or json."`
}

type byteSize int64

func (s *byteSize) UnmarshalText(text []byte) error {
	size, err := humanize.ParseBytes(string(text))
	if err != nil || size == 0 || size > 1<<30 {
		return fmt.Errorf("%q is not a size between 1 B and 1 GiB, such as 64MiB", text)
	}
	*s = byteSize(size)
	return nil
}

// shutdownWait is how long replies that are under way may take to finish.
const shutdownWait = 30 * time.Second

func (c *serveCommand) Run(ctx context.Context, term *terminal) (err error) {
	logger := c.logger(term.err)
	rules, err := c.load()
	if err != nil {
		return err
	}
	proxy, err := upstream.New(c.Upstream, logger)
	if err != nil {
		return err
	}
	dir, err := c.dir()
	if err != nil {
		return err
	}
	listener, err := listenOnLoopback(c.Listen)
	if err != nil {
		return err
	}
	defer listener.Close()
	guard, err := middleware.NewGuard(ctx, middleware.Options{
		Policy: rules, Store: dir, OnRefusal: c.OnRefusal, Workspace: c.Workspace,
		MaxBodyBytes: int64(c.MaxBody), OmitPrompts: c.OmitPrompts, Logger: logger,
	})
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, guard.Close()) }()

	router := chi.NewRouter()
	router.Use(middleware.LoopbackOnly)
	router.Mount("/", guard.Wrap(proxy))
	router.Get("/healthz", func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		fmt.Fprintln(w, `{"status":"ok"}`)
	})
	logger.Info("serving", "base_url", "http://"+listener.Addr().String()+"/v1", "policy", rules.String(), "data", dir)
	if rules.Observes() {
		logger.Warn("the policy only observes: verdicts are recorded, and nothing is fenced or refused")
	}
	return serveUntilDone(ctx, listener, router, logger)
}

func (c *serveCommand) logger(out io.Writer) *slog.Logger {
	options := &slog.HandlerOptions{Level: c.LogLevel}
	if c.LogFormat == "json" {
		return slog.New(slog.NewJSONHandler(out, options))
	}
	return slog.New(slog.NewTextHandler(out, options))
}

func listenOnLoopback(address string) (net.Listener, error) {
	resolved, err := net.ResolveTCPAddr("tcp", address)
	if err != nil {
		return nil, fmt.Errorf("--listen: %w", err)
	}
	if !resolved.IP.IsLoopback() {
		return nil, fmt.Errorf("--listen %s: a gateway without keys serves loopback only, as in 127.0.0.1:8080", address)
	}
	return net.ListenTCP("tcp", resolved)
}

func serveUntilDone(ctx context.Context, listener net.Listener, handler http.Handler, logger *slog.Logger) error {
	server := &http.Server{
		Handler: handler, ReadHeaderTimeout: 30 * time.Second, IdleTimeout: 10 * time.Minute,
		ErrorLog: slog.NewLogLogger(logger.Handler(), slog.LevelError),
	}
	failed := make(chan error, 1)
	go func() { failed <- server.Serve(listener) }()
	select {
	case err := <-failed:
		return err
	case <-ctx.Done():
	}
	logger.Info("stopping; replies that are under way may finish", "wait", shutdownWait)
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), shutdownWait)
	defer cancel()
	if server.Shutdown(ctx) == nil {
		return nil
	}
	logger.Warn("cutting off the replies that did not finish")
	return server.Close()
}
