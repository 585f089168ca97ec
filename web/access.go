package web

import (
	"cmp"
	"errors"
	"net/http"
	"net/netip"
	"net/url"
	"slices"
	"strings"

	"github.com/hearsay-gateway/hearsay/internal/approvals"
	"github.com/hearsay-gateway/hearsay/internal/store"
)

// A role can do all that those before it can.
type role int

const (
	anybody role = iota
	// A member is signed in, and sees what their own keys did.
	member
	viewer
	approver
	admin
)

func (r role) String() string {
	return [...]string{"nobody", "member", "viewer", "approver", "admin"}[r]
}

func (s *settings) roleOf(who store.Identity) role {
	switch {
	case who.Issuer == "":
		return admin
	case s.OIDC == nil || who.Issuer != s.OIDC.Issuer:
		return anybody
	case isAmong(who, s.OIDC.Admins):
		return admin
	case isAmong(who, s.OIDC.Approvers):
		return approver
	case isAmong(who, s.OIDC.Viewers):
		return viewer
	}
	return member
}

func isAmong(who store.Identity, entries []string) bool {
	return slices.ContainsFunc(entries, func(entry string) bool {
		if domain, isDomain := strings.CutPrefix(entry, "*@"); isDomain {
			return who.IsEmail && strings.HasSuffix(who.Name, "@"+strings.ToLower(domain))
		}
		return who.IsEmail && strings.EqualFold(entry, who.Name) || slices.Contains(who.Groups, entry)
	})
}

var (
	errSignedOut = &refusal{http.StatusUnauthorized, "You are not signed in, or this page belongs to an earlier sign-in."}
	// errCookieAlone is what a navigation meets, and whoever has caught the cookie on another port.
	errCookieAlone = &refusal{http.StatusUnauthorized, "The cookie alone opens nothing. Load the page again."}
)

// admit lets a request through to its handler. Where it comes from grants
// nothing: an agent runs on its user's own machine.
func (v *visit) admit(needs role) error {
	if !v.isOwnHost() {
		return refuse(http.StatusMisdirectedRequest, "The console answers only at the gateway's public URL, and this request named another host.")
	}
	var origins http.CrossOriginProtection
	if origins.Check(v.r) != nil {
		return refuse(http.StatusForbidden, "Another site sent this request.")
	}
	if err := v.parseForm(); err != nil {
		return err
	}
	if needs > anybody {
		if err := v.identify(); err != nil {
			return err
		}
	}
	if v.role < needs {
		return refuse(http.StatusForbidden, "This takes the role of %s, and yours is %s.", needs, v.role)
	}
	return nil
}

func (v *visit) parseForm() error {
	if v.isAPI() {
		// The body is JSON, even if curl calls it a form.
		v.r.Form = v.r.URL.Query()
		return nil
	}
	err := v.r.ParseForm()
	if _, isTooLarge := errors.AsType[*http.MaxBytesError](err); err != nil && !isTooLarge {
		return refuse(http.StatusBadRequest, "The form or the query cannot be read.")
	}
	return err
}

// isOwnHost keeps out a page whose name was made to lead here.
func (v *visit) isOwnHost() bool {
	asked := url.URL{Host: v.r.Host}
	if isLoopback(v.base.Hostname()) {
		return isLoopback(asked.Hostname())
	}
	usual := map[string]string{"http": "80", "https": "443"}[v.base.Scheme]
	return v.base.Host != "" && strings.EqualFold(asked.Hostname(), v.base.Hostname()) && cmp.Or(asked.Port(), usual) == cmp.Or(v.base.Port(), usual)
}

func isLoopback(host string) bool {
	address, _ := netip.ParseAddr(host)
	return address.IsLoopback() || strings.EqualFold(host, "localhost")
}

// identify takes a token for the API and a session for the pages, and never the other.
// A session is its cookie together with the key that its pages send; see static/session.js.
func (v *visit) identify() error {
	cookie, pageKey := v.cookie(sessionCookie), cmp.Or(v.r.Header.Get("X-CSRF-Token"), v.r.PostForm.Get("csrf"))
	if !v.isAPI() && cookie != "" && pageKey == "" {
		return errCookieAlone
	}
	kind, secret, failure := store.Session, cookie+store.SessionJoint+pageKey, errSignedOut
	if v.isAPI() {
		scheme, token, _ := strings.Cut(v.r.Header.Get("Authorization"), " ")
		if kind, secret = store.PersonalToken, token; !strings.EqualFold(scheme, "Bearer") {
			secret = ""
		}
		failure = &refusal{http.StatusUnauthorized, "This takes a personal token that still holds, from " + Path + "/account. An agent's key is not one."}
	}
	if !strings.HasPrefix(secret, string(kind)) {
		return failure
	}
	pass, err := v.Store.Pass(v.ctx, kind, secret)
	if errors.Is(err, store.ErrNotFound) || err == nil && v.roleOf(pass.Identity) == anybody {
		return failure
	} else if err != nil {
		return err
	}
	v.pass, v.role, v.csrf = pass, v.roleOf(pass.Identity), pageKey
	return nil
}

// onlyOwner is whose records the visitor is confined to, or "".
func (v *visit) onlyOwner() string {
	if v.role < viewer {
		return v.pass.Name
	}
	return ""
}

func (v *visit) desk() approvals.Desk {
	return approvals.Desk{Store: v.Store, Person: store.Person{Name: v.pass.Name, IsApprover: v.role >= approver}, SeesAll: v.role >= viewer}
}
