package upstream

import (
	"bufio"
	"bytes"
	"io"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strings"
)

// secrets are the values that the gateway sends upstream and nobody else may see.
type secrets []string

// A shorter key is a placeholder such as "ollama", and a shorter part tells nothing.
const minSecret = 8

func secretsOf(t Target, base *url.URL) secrets {
	all := secrets{t.Key}
	for _, values := range t.Header {
		all = append(all, values...)
	}
	for name, values := range base.Query() {
		if name != "api-version" {
			all = append(all, values...)
		}
	}
	return slices.DeleteFunc(all, func(secret string) bool { return len(secret) < minSecret })
}

// HoldsCredentials reports whether the gateway adds an account of its own to what it sends this target.
func (t Target) HoldsCredentials() bool {
	a, err := t.settle()
	return err != nil || a.Key != "" || len(a.secrets) > 0
}

const hidden = "[hidden]"

var (
	// An escape is matched apart, so that JSON stays valid when the word after it goes.
	word = regexp.MustCompile(`\\u[0-9a-fA-F]{4}|\\.|[\w*.+/•…-]+`)
	mask = regexp.MustCompile(`\*{2,}|\.{3,}|•+|…`)
	// OpenAI names the account in its errors about limits and access.
	account = regexp.MustCompile(`^(?:org-|proj_)[A-Za-z0-9]{16,}`)
)

// hide takes the secrets out of an error's text: whole, in part, or masked as in sk-ab***wxyz.
func (s secrets) hide(text string) string {
	if len(s) == 0 {
		return text
	}
	for _, secret := range s {
		text = strings.ReplaceAll(text, secret, hidden)
	}
	return word.ReplaceAllStringFunc(text, func(found string) string {
		if account.MatchString(found) || slices.ContainsFunc(s, func(secret string) bool { return reveals(found, secret) }) {
			return hidden
		}
		return found
	})
}

func reveals(word, secret string) bool {
	for i := 0; i+minSecret <= len(word); i++ {
		if strings.Contains(secret, word[i:i+minSecret]) {
			return true
		}
	}
	parts := mask.Split(word, -1)
	start, end := parts[0], strings.TrimRight(parts[len(parts)-1], ".")
	return len(parts) > 1 && (len(start) > 2 && strings.HasPrefix(secret, start) || len(end) > 2 && strings.HasSuffix(secret, end))
}

// conceal keeps the gateway's account out of a reply.
func (a *api) conceal(reply *http.Response) error {
	encoding := reply.Header.Get("Content-Encoding")
	switch {
	case reply.StatusCode == http.StatusUnauthorized && !a.usesClientsAccount(reply.Request.Context()):
		// Its text would quote the key, and its status make the client doubt its own.
		return errKeyRefused
	case encoding != "" && encoding != "identity":
		return errCompressed
	}
	keepOnly(reply.Header, replyHeaders)
	for _, values := range reply.Header {
		for i, value := range values {
			values[i] = a.secrets.hide(value)
		}
	}
	body := &concealedBody{reply: reply, source: reply.Body, secrets: a.secrets, pieces: bufio.NewScanner(reply.Body)}
	body.pieces.Buffer(nil, 2*maxError)
	body.pieces.Split(splitPieces(strings.HasPrefix(strings.ToLower(reply.Header.Get("Content-Type")), "text/event-stream")))
	reply.Body, reply.ContentLength, reply.Trailer = body, -1, nil
	return nil
}

// maxError is the most of a reply that is looked at in one piece.
const maxError = 64 << 10

// splitPieces gives a stream line by line, and any other body whole.
func splitPieces(isStream bool) bufio.SplitFunc {
	return func(data []byte, atEOF bool) (size int, piece []byte, _ error) {
		if isStream {
			size = bytes.LastIndexAny(data, "\r\n") + 1
		}
		if size == 0 && (atEOF || len(data) >= maxError) {
			size = len(data)
		}
		if size == 0 {
			return 0, nil, nil
		}
		return size, data[:size], nil
	}
}

// Errors also arrive under status 200. The model's own words stay as they are.
var errorObject = regexp.MustCompile(`"error"\s*:\s*[{"]|"(?:type|object)"\s*:\s*"error"`)

type concealedBody struct {
	reply   *http.Response
	source  io.Closer
	secrets secrets
	pieces  *bufio.Scanner
	unread  []byte
}

func (b *concealedBody) Read(into []byte) (int, error) {
	if len(b.unread) == 0 {
		if !b.pieces.Scan() {
			if err := b.pieces.Err(); err != nil {
				return 0, err
			}
			return 0, io.EOF
		}
		b.unread = b.clean(b.pieces.Bytes())
	}
	n := copy(into, b.unread)
	b.unread = b.unread[n:]
	return n, nil
}

func (b *concealedBody) clean(piece []byte) []byte {
	if b.reply.StatusCode >= http.StatusBadRequest {
		return []byte(b.secrets.hide(string(piece)))
	}
	if !bytes.Contains(piece, []byte(`"error"`)) {
		return piece
	}
	var cleaned []byte
	for _, event := range bytes.SplitAfter(piece, []byte("\ndata:")) {
		if errorObject.Match(event) {
			event = []byte(b.secrets.hide(string(event)))
		}
		cleaned = append(cleaned, event...)
	}
	return cleaned
}

func (b *concealedBody) Close() error {
	err := b.source.Close()
	// Reading to the end fills the trailer in again.
	b.reply.Trailer = nil
	return err
}
