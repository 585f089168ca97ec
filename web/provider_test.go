package web

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"maps"
	"net/http"
	"net/http/httptest"
	"net/url"
	"sync"
	"testing"
	"time"

	"github.com/go-jose/go-jose/v4"
	"github.com/go-json-experiment/json"
	"golang.org/x/oauth2"
)

const clientID, clientSecret = "console", "its-secret"

// A provider speaks OpenID Connect, insists on PKCE, and signs in whoever it last vouched for.
type provider struct {
	*httptest.Server
	mu           sync.Mutex
	key, signing *ecdsa.PrivateKey
	isDown       bool
	claims       map[string]any
	requests     map[string]url.Values
}

func newKey() *ecdsa.PrivateKey { return must(ecdsa.GenerateKey(elliptic.P256(), rand.Reader)) }

func newProvider(t testing.TB) *provider {
	p := &provider{key: newKey(), requests: map[string]url.Values{}}
	p.signing, p.Server = p.key, httptest.NewServer(p)
	t.Cleanup(p.Close)
	return p
}

func (p *provider) change(change func()) {
	p.mu.Lock()
	defer p.mu.Unlock()
	change()
}

func (p *provider) vouchFor(claims map[string]any) { p.change(func() { p.claims = claims }) }

func (p *provider) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	p.mu.Lock()
	defer p.mu.Unlock()
	w.Header().Set("Content-Type", "application/json")
	switch {
	case p.isDown:
		w.WriteHeader(http.StatusServiceUnavailable)
	case r.URL.Path == "/authorize":
		code, asked := rand.Text(), r.URL.Query()
		p.requests[code] = asked
		http.Redirect(w, r, asked.Get("redirect_uri")+"?"+url.Values{"code": {code}, "state": {asked.Get("state")}}.Encode(), http.StatusFound)
	case r.URL.Path == "/token":
		p.redeem(w, r)
	case r.URL.Path == "/keys":
		_, _ = w.Write(must(json.Marshal(jose.JSONWebKeySet{Keys: []jose.JSONWebKey{{Key: p.key.Public(), Algorithm: "ES256"}}})))
	default:
		_, _ = w.Write(must(json.Marshal(map[string]any{
			"issuer": p.URL, "authorization_endpoint": p.URL + "/authorize", "token_endpoint": p.URL + "/token", "jwks_uri": p.URL + "/keys",
			"id_token_signing_alg_values_supported": []string{"ES256"},
		})))
	}
}

func (p *provider) redeem(w http.ResponseWriter, r *http.Request) {
	asked := p.requests[r.FormValue("code")]
	delete(p.requests, r.FormValue("code"))
	if id, secret, _ := r.BasicAuth(); id != clientID || secret != clientSecret || asked.Get("code_challenge_method") != "S256" ||
		asked.Get("code_challenge") != oauth2.S256ChallengeFromVerifier(r.FormValue("code_verifier")) {
		http.Error(w, `{"error":"invalid_grant"}`, http.StatusBadRequest)
		return
	}
	claims := map[string]any{"iss": p.URL, "aud": clientID, "exp": time.Now().Add(time.Hour).Unix(), "nonce": asked.Get("nonce")}
	maps.Copy(claims, p.claims)
	signed := must(must(jose.NewSigner(jose.SigningKey{Algorithm: jose.ES256, Key: p.signing}, nil)).Sign(must(json.Marshal(claims))))
	_, _ = w.Write(must(json.Marshal(map[string]string{"access_token": "unused", "token_type": "Bearer", "id_token": must(signed.CompactSerialize())})))
}
