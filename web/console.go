// Package web is the console and its JSON API, embedded in the binary.
package web

import (
	"cmp"
	"context"
	"log/slog"
	"net/http"
	"strings"
	"sync/atomic"
	"time"

	"github.com/hearsay-gateway/hearsay/internal/store"
	"github.com/hearsay-gateway/hearsay/policy"
)

// Path is where the console is mounted.
const Path = "/console"

// Options configure a Console. Store and BaseURL are required.
type Options struct {
	Store *store.Store
	// BaseURL is the gateway's public URL, without a path. The console answers to no other host.
	BaseURL string
	// OIDC lets a team sign in. Without it there are sign-in links alone.
	OIDC *OIDC
	// Policies are those in force, by name; "" is the gateway's own.
	Policies map[string]*policy.Policy
	// ReloadFault says why the last edit of the configuration or a policy is not in force.
	ReloadFault string
	// Logger gets the faults. The default is slog.Default.
	Logger *slog.Logger
}

// OIDC names an OpenID Connect provider, and says who has which role.
type OIDC struct {
	Issuer, ClientID, ClientSecret string
	// RolesClaim names the claim that lists a person's groups. The default is "groups".
	RolesClaim string
	// Each entry is a value of that claim, a verified e-mail address, or *@domain.
	Admins, Approvers, Viewers []string
}

// A Console serves everything under Path.
type Console struct{ options atomic.Pointer[Options] }

// New makes no use of the network: a provider is discovered at the first sign-in.
func New(o Options) *Console {
	c := &Console{}
	c.Reload(o)
	return c
}

// Reload puts new options in force.
func (c *Console) Reload(o Options) {
	o.Logger, o.BaseURL = cmp.Or(o.Logger, slog.Default()), strings.TrimSuffix(o.BaseURL, "/")
	c.options.Store(&o)
}

func (c *Console) ServeHTTP(w http.ResponseWriter, r *http.Request) { http.NotFound(w, r) }

// SignInLink makes a link that signs one browser in, as an admin called "local".
func (c *Console) SignInLink(ctx context.Context) (string, error) {
	o := c.options.Load()
	secret, err := o.Store.CreatePass(ctx, store.Pass{Kind: store.SignInLink, Identity: store.Identity{Name: "local"}, Expires: time.Now().Add(15 * time.Minute)}, "link.create")
	return o.BaseURL + Path + "/link#" + secret, err
}

// Close ends the live streams.
func (c *Console) Close() {}
