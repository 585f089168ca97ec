package middleware

import (
	"context"
	"errors"
	"net/http"
	"time"
)

// forward passes on a reply that holds no call, and waits for neither side for ever.
func (w waits) forward(upstream http.Handler, to http.ResponseWriter, r *http.Request) {
	ctx, cancel := context.WithCancelCause(r.Context())
	defer cancel(nil)
	silence := time.AfterFunc(w.upstream, func() { cancel(errStalled) })
	defer silence.Stop()
	upstream.ServeHTTP(&timedWriter{ResponseWriter: to, waits: w, silence: silence}, r.WithContext(ctx))
	if errors.Is(context.Cause(ctx), errStalled) {
		panic(http.ErrAbortHandler)
	}
}

type timedWriter struct {
	http.ResponseWriter
	waits   waits
	silence *time.Timer
}

func (w *timedWriter) Write(reply []byte) (int, error) {
	w.silence.Reset(w.waits.upstream)
	_ = http.NewResponseController(w.ResponseWriter).SetWriteDeadline(time.Now().Add(w.waits.client))
	return w.ResponseWriter.Write(reply)
}

func (w *timedWriter) Unwrap() http.ResponseWriter { return w.ResponseWriter }
