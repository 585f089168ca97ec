package egress

import (
	"bytes"
	"cmp"
	"encoding/json"
	"io"
	"net/http"
	"strings"
	"time"

	"github.com/hearsay-gateway/hearsay/internal/display"
)

const (
	// The go command shows no more of a body than 650 bytes.
	maxMessageBytes = 560
	maxDrainedBytes = 4 << 20
	drainWait       = 2 * time.Second
)

// refuse says why in each place where some client looks: pip and pnpm show the
// status line, npm the member "error", uv a problem's detail, go and git plain text.
func refuse(w http.ResponseWriter, r *http.Request, answer Answer) {
	message := "Hearsay: " + display.Cut(display.Visible(cmp.Or(answer.Message, "Refused.")), maxMessageBytes)
	if !strings.Contains(message, answer.ID) {
		message += " (decision " + answer.ID + ")"
	}
	body, contentType := []byte(message), "text/plain; charset=utf-8"
	if strings.Contains(r.Header.Get("Accept"), "json") || strings.HasPrefix(r.UserAgent(), "npm/") || strings.HasPrefix(r.UserAgent(), "uv/") {
		body, _ = json.Marshal(map[string]string{"error": message, "detail": message, "code": answer.Code, "decision": answer.ID})
		contentType = "application/problem+json"
	}
	body = append(body, '\n')
	line := strings.Map(func(r rune) rune {
		if r < ' ' || r > '~' {
			return '?'
		}
		return r
	}, message)
	response := &http.Response{
		StatusCode: http.StatusForbidden, Status: "403 " + line, ProtoMajor: 1, ProtoMinor: 1, Request: r, Close: true,
		ContentLength: int64(len(body)), Body: io.NopCloser(bytes.NewReader(body)),
		Header: http.Header{
			"Content-Type": {contentType}, "Cache-Control": {"no-store"}, "X-Content-Type-Options": {"nosniff"},
			"X-Hearsay-Refusal": {line}, "X-Hearsay-Decision": {answer.ID}, "X-Hearsay-Code": {answer.Code},
		},
	}

	// A client that is still sending would see a reset rather than the answer.
	control := http.NewResponseController(w)
	_ = control.SetReadDeadline(time.Now().Add(drainWait))
	_, _ = io.CopyN(io.Discard, r.Body, maxDrainedBytes)
	// net/http writes only the standard status lines.
	conn, buffered, err := control.Hijack()
	if err != nil {
		http.Error(w, message, http.StatusForbidden)
		return
	}
	defer conn.Close()
	_ = conn.SetDeadline(time.Now().Add(requestWait))
	if response.Write(buffered) == nil {
		_ = buffered.Flush()
	}
}
