package web

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"github.com/coreos/go-oidc/v3/oidc"
	"golang.org/x/oauth2"
	"golang.org/x/sync/singleflight"

	"github.com/hearsay-gateway/hearsay/internal/display"
	"github.com/hearsay-gateway/hearsay/internal/store"
)

const (
	attemptCookie   = "sign-in"
	attemptLifetime = 10 * time.Minute
)

var providerClient = &http.Client{Timeout: 10 * time.Second}

// A discovery finds the provider when it is first needed, and again after a failure.
type discovery struct {
	found  atomic.Pointer[oidc.Provider]
	asking singleflight.Group
}

func (v *visit) provider() (*oidc.Provider, *oauth2.Config, error) {
	if v.OIDC == nil {
		return nil, nil, store.ErrNotFound
	}
	if v.discovery.found.Load() == nil {
		if _, err, _ := v.discovery.asking.Do("", func() (any, error) {
			provider, err := oidc.NewProvider(oidc.ClientContext(context.Background(), providerClient), v.OIDC.Issuer)
			if err == nil {
				v.discovery.found.Store(provider)
			}
			return nil, err
		}); err != nil {
			v.Logger.Error("the identity provider cannot be discovered", "issuer", v.OIDC.Issuer, "error", display.Cut(err.Error(), 300))
			return nil, nil, refuse(http.StatusBadGateway, "The identity provider cannot be reached. Try again in a moment.")
		}
	}
	provider := v.discovery.found.Load()
	config := &oauth2.Config{
		ClientID: v.OIDC.ClientID, ClientSecret: v.OIDC.ClientSecret, Endpoint: provider.Endpoint(),
		RedirectURL: v.BaseURL + Path + "/oidc/callback", Scopes: []string{oidc.ScopeOpenID, "email", "profile"},
	}
	// Some providers send groups only when asked, and others refuse a scope that they do not know.
	var offer struct {
		Scopes []string `json:"scopes_supported"`
	}
	if provider.Claims(&offer) == nil && slices.Contains(offer.Scopes, v.rolesClaim()) && !slices.Contains(config.Scopes, v.rolesClaim()) {
		config.Scopes = append(config.Scopes, v.rolesClaim())
	}
	return provider, config, nil
}

func (s *settings) rolesClaim() string { return cmp.Or(s.OIDC.RolesClaim, "groups") }

// startOIDC keeps the attempt in the browser alone, so any replica can finish it.
func (v *visit) startOIDC() error {
	_, config, err := v.provider()
	if err != nil {
		return err
	}
	state, nonce, verifier := rand.Text(), rand.Text(), oauth2.GenerateVerifier()
	attempt := url.Values{"state": {state}, "nonce": {nonce}, "verifier": {verifier}, "next": {ownPath(v.field("next"))}}
	v.setCookie(attemptCookie, attempt.Encode(), attemptLifetime)
	return v.redirect(config.AuthCodeURL(state, oidc.Nonce(nonce), oauth2.S256ChallengeOption(verifier)))
}

func (v *visit) finishOIDC() error {
	attempt, _ := url.ParseQuery(v.cookie(attemptCookie))
	if attempt.Get("state") == "" || attempt.Get("state") != v.field("state") {
		return refuse(http.StatusBadRequest, "This sign-in did not start in this browser, or took over 10 minutes. Start it again.")
	}
	v.setCookie(attemptCookie, "", -time.Second)
	if cause := v.field("error"); cause != "" {
		return refuse(http.StatusForbidden, "The identity provider did not sign you in: %s", display.Cut(cause, 100))
	}
	provider, config, err := v.provider()
	if err != nil {
		return err
	}
	claims, err := v.redeem(provider, config, attempt)
	if err != nil {
		v.Logger.Warn("a sign-in failed", "error", display.Cut(err.Error(), 300))
		return refuse(http.StatusForbidden, "The identity provider's answer does not hold. The gateway's log has the cause.")
	}
	session := v.sessionFor(claims)
	if v.roleOf(session.Identity) == member {
		// At a public provider anybody has an account.
		keys, err := v.keysOf(session.Name)
		if err != nil {
			return err
		} else if len(keys) == 0 {
			return refuse(http.StatusForbidden, "%s has no role here and owns no key. Ask an admin for either.", session.Name)
		}
	}
	return v.startSession(session, oidcSessionLifetime, ownPath(attempt.Get("next")))
}

func (v *visit) redeem(provider *oidc.Provider, config *oauth2.Config, attempt url.Values) (claims map[string]any, err error) {
	ctx := oidc.ClientContext(v.ctx, providerClient)
	tokens, err := config.Exchange(ctx, v.field("code"), oauth2.VerifierOption(attempt.Get("verifier")))
	if refused, ok := errors.AsType[*oauth2.RetrieveError](err); ok {
		// Its body may quote the request, which holds the client's secret.
		return nil, fmt.Errorf("the token endpoint answered %s %s", refused.Response.Status, refused.ErrorCode)
	} else if err != nil {
		return nil, err
	}
	raw, _ := tokens.Extra("id_token").(string)
	token, err := provider.Verifier(&oidc.Config{ClientID: v.OIDC.ClientID}).Verify(ctx, raw)
	if err != nil {
		return nil, err
	} else if token.Subject == "" || token.Nonce == "" || token.Nonce != attempt.Get("nonce") {
		return nil, errors.New("the ID token has no subject, or is for another sign-in")
	}
	err = token.Claims(&claims)
	return claims, err
}

// Names are compared in any letter case, and outside ASCII other letters fold into the same.
var plainAddress = regexp.MustCompile(`^[!-?A-~]+@[!-?A-~]+$`)

// sessionFor names a person by their address only if the provider has verified it.
func (s *settings) sessionFor(claims map[string]any) store.Pass {
	subject, _ := claims["sub"].(string)
	email, _ := claims["email"].(string)
	session := store.Pass{Identity: store.Identity{Issuer: s.OIDC.Issuer, Groups: valuesOf(claims, s.rolesClaim())}, Note: "by OIDC"}
	if verified := claims["email_verified"]; (verified == true || verified == "true") && plainAddress.MatchString(email) {
		session.Name, session.IsEmail = strings.ToLower(email), true
	} else if session.Name = "oidc:" + subject; email != "" {
		session.Note += ", with the unverified address " + display.Cut(email, 200)
	}
	return session
}

// valuesOf reads a claim that is a text or a list. A name with dots may lead
// into objects, as Keycloak's realm_access.roles does.
func valuesOf(claims map[string]any, name string) (values []string) {
	switch claim := claims[name].(type) {
	case string:
		return []string{claim}
	case []any:
		for _, entry := range claim {
			if value, ok := entry.(string); ok {
				values = append(values, value)
			}
		}
		return values
	}
	outer, rest, _ := strings.Cut(name, ".")
	if inner, ok := claims[outer].(map[string]any); ok {
		return valuesOf(inner, rest)
	}
	return nil
}
