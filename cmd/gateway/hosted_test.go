package main

import (
	"context"
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/x509"
	"encoding/pem"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/hearsay-gateway/hearsay/context/conversation"
	"github.com/hearsay-gateway/hearsay/internal/scripted"
	"github.com/hearsay-gateway/hearsay/policy"
)

// A transcript is output that a test reads while it is written.
type transcript struct {
	mu   sync.Mutex
	text strings.Builder
}

func (w *transcript) Write(p []byte) (int, error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.text.Write(p)
}

func (w *transcript) String() string {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.text.String()
}

// A hosted gateway is one that `serve` runs for the length of a test.
type hosted struct {
	t        *testing.T
	url      string
	out, log transcript
	stop     func()
}

func host(t *testing.T, args ...string) *hosted {
	t.Helper()
	g := &hosted{t: t}
	ctx, cancel := context.WithCancel(t.Context())
	ended := make(chan int)
	go func() {
		ended <- run(ctx, append([]string{"serve", "--listen", "127.0.0.1:0"}, args...), &terminal{out: &g.out, err: &g.log})
	}()
	g.stop = sync.OnceFunc(func() {
		cancel()
		http.DefaultClient.CloseIdleConnections()
		if status := <-ended; status != 0 {
			t.Errorf("exit status %d:\n%s", status, &g.log)
		}
	})
	t.Cleanup(g.stop)
	g.awaitStart()
	return g
}

func (g *hosted) awaitStart() {
	g.t.Helper()
	g.awaitLog("msg=serving")
	g.url = regexp.MustCompile(`base_url=(\S+)/v1 `).FindStringSubmatch(g.log.String())[1]
}

func (g *hosted) await(what string, holds func() bool) {
	g.t.Helper()
	for deadline := time.Now().Add(30 * time.Second); !holds(); time.Sleep(20 * time.Millisecond) {
		if time.Now().After(deadline) {
			g.t.Fatalf("waited in vain for %s:\n%s", what, &g.log)
		}
	}
}

func (g *hosted) awaitLog(text string) {
	g.t.Helper()
	g.await(text, func() bool { return strings.Contains(g.log.String(), text) })
}

// call returns the status, the headers and the body as one text.
func (g *hosted) call(method, path, body string, header ...string) string {
	g.t.Helper()
	r, err := http.NewRequest(method, g.url+path, strings.NewReader(body))
	noFault(g.t, err)
	for pair := range slices.Chunk(header, 2) {
		r.Header.Set(pair[0], pair[1])
	}
	reply, err := http.DefaultTransport.RoundTrip(r)
	noFault(g.t, err)
	defer reply.Body.Close()
	text, err := io.ReadAll(reply.Body)
	noFault(g.t, err)
	return fmt.Sprintf("%d %v\n%s", reply.StatusCode, reply.Header, text)
}

const chatRequest = `{"model":"m","messages":[{"role":"user","content":"Go on."}]}`

func (g *hosted) chat(key string, header ...string) string {
	g.t.Helper()
	return g.call(http.MethodPost, "/v1/chat/completions", chatRequest, append(header, "Authorization", "Bearer "+key)...)
}

func (g *hosted) awaitChat(key, want string) {
	g.t.Helper()
	g.await(want, func() bool { return strings.Contains(g.chat(key), want) })
}

func noFault(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func expectIn(t *testing.T, got string, wants ...string) {
	t.Helper()
	for _, want := range wants {
		if !strings.Contains(got, want) {
			t.Errorf("%q is not in:\n%s", want, got)
		}
	}
}

func mockServer(t *testing.T, handler http.Handler) string {
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	return server.URL
}

// modelRunning is a model that calls for one command, and writes the headers that it gets to heard.
func modelRunning(command string, heard io.Writer) http.Handler {
	return scripted.Handler(func(p scripted.Prompt) scripted.Reply {
		fmt.Fprintln(heard, p.Header)
		return scripted.Reply{Text: "On it.", Calls: []conversation.Call{policy.CallOf("bash", "command", command)}}
	})
}

// saveByRename saves as an editor does, by renaming.
func saveByRename(t *testing.T, path, text string) {
	t.Helper()
	noFault(t, os.WriteFile(path+".new", []byte(text), 0o600))
	noFault(t, os.Rename(path+".new", path))
}

func createKey(t *testing.T, args ...string) string {
	t.Helper()
	var out, complaint strings.Builder
	status := run(t.Context(), append([]string{"keys", "create", "--owner", "ana"}, args...), &terminal{out: &out, err: &complaint})
	key := strings.TrimSuffix(out.String(), "\n")
	if status != 0 || !regexp.MustCompile(`^hsk_\w+$`).MatchString(key) || strings.Contains(complaint.String(), key) {
		t.Fatalf("exit status %d, output %q, errors %q", status, &out, &complaint)
	}
	return key
}

// writeCertificate makes cert.pem and key.pem, and returns a pool that trusts them alone.
func writeCertificate(t *testing.T, lasts time.Duration) *x509.CertPool {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	noFault(t, err)
	template := &x509.Certificate{NotBefore: time.Now().Add(-48 * time.Hour), NotAfter: time.Now().Add(lasts), IPAddresses: []net.IP{net.IPv4(127, 0, 0, 1)}}
	signed, err := x509.CreateCertificate(rand.Reader, template, template, key.Public(), key)
	noFault(t, err)
	private, err := x509.MarshalPKCS8PrivateKey(key)
	noFault(t, err)
	certificate := pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: signed})
	saveByRename(t, "cert.pem", string(certificate))
	saveByRename(t, "key.pem", string(pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: private})))
	pool := x509.NewCertPool()
	pool.AppendCertsFromPEM(certificate)
	return pool
}
