package middleware

import (
	"net/http"
	"strings"

	"github.com/hearsay-gateway/hearsay/internal/display"
	"github.com/hearsay-gateway/hearsay/providers"
	"github.com/hearsay-gateway/hearsay/providers/chat"
	"github.com/hearsay-gateway/hearsay/providers/messages"
)

func badRequest(status int, code, message string) *providers.Problem {
	return &providers.Problem{Status: status, Type: "invalid_request_error", Code: code, Message: message}
}

func unknownPolicy() *providers.Problem {
	return badRequest(http.StatusForbidden, "unknown_policy", "This key's policy is not in the gateway's configuration. Tell its admin.")
}

func badGateway(code, message string) providers.Problem {
	return providers.Problem{Status: http.StatusBadGateway, Type: "api_error", Code: code, Message: message}
}

func (g *Guard) storeFailure(err error) *providers.Problem {
	g.logger.Error("the store cannot be used", "error", err)
	return storeUnavailable()
}

func storeUnavailable() *providers.Problem {
	return &providers.Problem{
		Status: http.StatusServiceUnavailable, Type: "api_error", Code: "store_unavailable",
		Message: "The gateway cannot use its store, and lets nothing through that depends on it. Its log has the cause.",
	}
}

func writeProblem(w http.ResponseWriter, dialect providers.Dialect, problem providers.Problem) {
	status, body := dialect.Error(problem)
	w.Header().Set("Content-Type", "application/json")
	w.Header().Set("X-Content-Type-Options", "nosniff")
	if status < http.StatusInternalServerError && status != http.StatusTooManyRequests {
		w.Header().Set("X-Should-Retry", "false")
	}
	w.WriteHeader(status)
	_, _ = w.Write(body)
}

// dialectOf guesses the error shape for a request that no route takes.
func dialectOf(r *http.Request) providers.Dialect {
	if r.Header.Get("Anthropic-Version") != "" {
		return messages.Dialect{}
	}
	return chat.Dialect{}
}

func notFound(w http.ResponseWriter, r *http.Request) {
	message := "The gateway does not pass " + display.Visible(display.Cut(r.Method+" "+r.URL.Path, 200)) + ": it forwards only what it can inspect."
	if !strings.Contains(r.URL.Path, "/v1/") {
		message += " An OpenAI base URL ends in /v1."
	}
	writeProblem(w, dialectOf(r), *badRequest(http.StatusNotFound, "unknown_route", message))
}

// On a 426 Codex falls back to HTTP at once.
func refuseUpgrades(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if strings.Contains(strings.ToLower(r.Header.Get("Upgrade")), "websocket") {
			writeProblem(w, dialectOf(r), *badRequest(http.StatusUpgradeRequired, "websocket_refused", "The gateway cannot inspect a WebSocket. Use HTTP."))
			return
		}
		next.ServeHTTP(w, r)
	})
}
