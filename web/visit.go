package web

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/hearsay-gateway/hearsay/internal/approvals"
	"github.com/hearsay-gateway/hearsay/internal/display"
	"github.com/hearsay-gateway/hearsay/internal/store"
)

// A visit is one request, with the settings that it began under and who made it.
type visit struct {
	*settings
	console *Console
	ctx     context.Context
	w       http.ResponseWriter
	r       *http.Request

	pass store.Pass
	role role
	// csrf is the half of the session's secret that its forms and scripts send.
	csrf string
}

const (
	maxBody = 64 << 10
	// clientWait is how long a client may take to send its body, or to accept a write.
	clientWait = 30 * time.Second
)

func (c *Console) handler(needs role, handle func(*visit) error) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		v := &visit{settings: c.settings.Load(), console: c, ctx: r.Context(), w: w, r: r}
		r.Body = http.MaxBytesReader(w, r.Body, maxBody)
		v.allowTime()
		err := v.admit(needs)
		if err == nil {
			err = handle(v)
		}
		if err != nil {
			v.fail(err)
		}
	})
}

func (v *visit) allowTime() {
	// A writer that has no deadlines is not a connection, and cannot stall.
	connection, deadline := http.NewResponseController(v.w), time.Now().Add(clientWait)
	_, _ = connection.SetReadDeadline(deadline), connection.SetWriteDeadline(deadline)
}

// occupy takes one of a few places for a long request, whose context then also ends with Close.
func (v *visit) occupy(places chan struct{}) (leave func(), err error) {
	if v.console.closing.Err() != nil {
		return nil, errStopping
	}
	select {
	case places <- struct{}{}:
	default:
		return nil, refuse(http.StatusTooManyRequests, "Too many of these are under way. Try again in a moment.")
	}
	ctx, cancel := context.WithCancel(v.ctx)
	stop := context.AfterFunc(v.console.closing, cancel)
	v.ctx = ctx
	return func() {
		stop()
		cancel()
		<-places
	}, nil
}

func (v *visit) isAPI() bool { return strings.HasPrefix(v.r.URL.Path, Path+"/api/") }

// isScript reports whether the page's script asked, and not the browser itself.
func (v *visit) isScript() bool { return v.r.Header.Get("X-Requested-With") != "" }

// field is a value of the form or the query, as a person meant it.
func (v *visit) field(name string) string { return strings.TrimSpace(v.r.Form.Get(name)) }

func (v *visit) redirect(path string) error {
	http.Redirect(v.w, v.r, path, http.StatusSeeOther)
	return nil
}

// A refusal is an error whose words are for the visitor.
type refusal struct {
	Status  int
	Message string
}

func (r *refusal) Error() string { return r.Message }

func refuse(status int, format string, args ...any) error {
	return &refusal{status, fmt.Sprintf(format, args...)}
}

var errStopping = refuse(http.StatusServiceUnavailable, "The gateway is stopping.")

func (v *visit) refusalFor(err error) *refusal {
	if r, ok := errors.AsType[*refusal](err); ok {
		return r
	}
	sentence := strings.ToUpper(err.Error()[:1]) + err.Error()[1:] + "."
	switch _, isTooLarge := errors.AsType[*http.MaxBytesError](err); {
	case isTooLarge:
		return &refusal{http.StatusRequestEntityTooLarge, "A request to the console holds 64 KiB at most."}
	case errors.Is(err, store.ErrNotFound):
		return &refusal{http.StatusNotFound, "Nothing is on record there, or it is not yours to see."}
	case errors.Is(err, store.ErrNotYours):
		return &refusal{http.StatusForbidden, sentence}
	case errors.Is(err, store.ErrSettled):
		return &refusal{http.StatusConflict, sentence}
	case errors.Is(err, store.ErrInvalid):
		return &refusal{http.StatusBadRequest, sentence}
	case errors.Is(err, context.Canceled):
		return &refusal{http.StatusServiceUnavailable, errStopping.Error()}
	}
	v.Logger.Error("the console cannot answer", "route", v.r.Pattern, "error", err)
	return &refusal{http.StatusServiceUnavailable, "The console cannot use its records just now. The gateway's log has the cause."}
}

func (v *visit) fail(err error) {
	r := v.refusalFor(err)
	switch {
	case v.isAPI() || v.isScript():
		err = v.writeJSON(r.Status, approvals.Failure{Error: r.Message})
	case r == errCookieAlone && v.r.Method == http.MethodGet:
		err = v.openByScript()
	case r == errSignedOut && v.r.Method == http.MethodGet:
		err = v.redirect(Path + "/sign-in?" + url.Values{"next": {v.r.URL.RequestURI()}}.Encode())
	default:
		err = v.renderAs(r.Status, "problem", http.StatusText(r.Status), r)
	}
	if err != nil {
		http.Error(v.w, r.Message, r.Status)
	}
}

func (v *visit) writeJSON(status int, value any) error {
	var encoded bytes.Buffer
	err := display.WriteJSON(&encoded, value)
	if err == nil {
		v.write(status, "application/json", encoded.Bytes())
	}
	return err
}

func (v *visit) write(status int, contentType string, body []byte) {
	v.w.Header().Set("Content-Type", contentType)
	v.w.WriteHeader(status)
	_, _ = v.w.Write(body) // A client that has left needs no answer.
}
