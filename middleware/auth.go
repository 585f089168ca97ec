package middleware

import (
	"context"
	"errors"
	"net/http"
	"strings"
	"sync/atomic"
	"time"

	lru "github.com/hashicorp/golang-lru/v2"
	"golang.org/x/sync/semaphore"
	"golang.org/x/sync/singleflight"

	"github.com/hearsay-gateway/hearsay/internal/store"
	"github.com/hearsay-gateway/hearsay/providers"
)

// keyFreshness is how long what the store said of a key is believed. A new or
// revoked key, and another replica's spending, count after this at the latest.
const keyFreshness = 2 * time.Second

const strangerWait = 10 * time.Second

// localKey stands for every client of a gateway without keys.
var localKey = store.Key{ID: "local", Owner: "local"}

// The headers in which the dialects' clients send a key.
var credentialHeaders = []string{"Authorization", "X-Api-Key", "Api-Key"}

type keyContextKey struct{}

func keyOf(ctx context.Context) store.Key {
	if key, ok := ctx.Value(keyContextKey{}).(store.Key); ok {
		return key
	}
	return localKey
}

// Authenticate goes in front of Wrap. Until a key is created it admits this
// machine's own programs, with their own credentials; see also Options.OwnerOnly. From then on it admits
// keys, each within its limits and under its policy, and passes no credentials on.
func (g *Guard) Authenticate(next http.Handler) http.Handler {
	local := loopbackOnly(g.ownerOnly(next))
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		secret := secretIn(r.Header)
		if secret == "" && !g.options.Load().RequireKeys {
			hasKeys, err := g.keys.exist(r.Context())
			if err != nil {
				writeProblem(w, dialectOf(r), *g.storeFailure(err))
				return
			} else if !hasKeys {
				local.ServeHTTP(w, r)
				return
			}
		}
		key, problem := g.admit(r.Context(), w.Header(), secret)
		if problem != nil {
			g.metrics.unadmitted.WithLabelValues(problem.Code).Inc()
			writeProblem(w, dialectOf(r), *problem)
			return
		}
		r = r.Clone(withKeySecret(context.WithValue(r.Context(), keyContextKey{}, key), secret))
		for _, name := range credentialHeaders {
			r.Header.Del(name)
		}
		next.ServeHTTP(w, r)
	})
}

// secretIn finds a key of the gateway's, as against a provider's.
func secretIn(header http.Header) string {
	for _, name := range credentialHeaders {
		if words := strings.Fields(header.Get(name)); len(words) > 0 && strings.HasPrefix(words[len(words)-1], store.KeyPrefix) {
			return words[len(words)-1]
		}
	}
	return ""
}

func unauthorized(code, message string) *providers.Problem {
	return &providers.Problem{Status: http.StatusUnauthorized, Type: "authentication_error", Code: code, Message: message}
}

func (g *Guard) admit(ctx context.Context, header http.Header, secret string) (store.Key, *providers.Problem) {
	if secret == "" {
		return store.Key{}, unauthorized("invalid_api_key", "This gateway needs one of its own keys, which start with "+store.KeyPrefix+". Ask its admin for one.")
	}
	key, err := g.keys.find(ctx, secret)
	switch {
	case errors.Is(err, store.ErrNotFound):
		return key, unauthorized("invalid_api_key", "This gateway does not know that key.")
	case err != nil:
		return key, g.storeFailure(err)
	}
	if problem := lapse(key); problem != nil {
		return key, problem
	}
	return key, g.limits.admit(key, header)
}

func lapse(key store.Key) *providers.Problem {
	switch {
	case !key.Revoked.IsZero():
		return unauthorized("key_revoked", "This key was revoked.")
	case !key.Expires.IsZero() && time.Now().After(key.Expires):
		return unauthorized("key_expired", "This key has expired.")
	}
	return nil
}

// A keyCache spares the store a read for each request.
type keyCache struct {
	store   *store.Store
	byHash  *lru.Cache[string, cachedKey]
	reading singleflight.Group
	// strangers has a place for each read of a key not seen before, so that
	// made-up keys cannot take all the store's connections.
	strangers *semaphore.Weighted
	// noneAt is when the store last had no key, in Unix nanoseconds.
	noneAt   atomic.Int64
	haveKeys atomic.Bool
}

type cachedKey struct {
	store.Key
	at time.Time
}

func newKeyCache(s *store.Store) *keyCache {
	return &keyCache{store: s, byHash: newCache[string, cachedKey](1 << 14), strangers: semaphore.NewWeighted(2)}
}

func (c *keyCache) exist(ctx context.Context) (bool, error) {
	if c.haveKeys.Load() || time.Since(time.Unix(0, c.noneAt.Load())) < keyFreshness {
		return c.haveKeys.Load(), nil
	}
	hasKeys, err := c.store.HasKeys(ctx)
	if hasKeys {
		c.haveKeys.Store(true)
	} else if err == nil {
		c.noneAt.Store(time.Now().UnixNano())
	}
	return hasKeys, err
}

func (c *keyCache) find(ctx context.Context, secret string) (store.Key, error) {
	hash := store.HashSecret(secret)
	cached, isKnown := c.byHash.Get(hash)
	if isKnown && time.Since(cached.at) < keyFreshness {
		return cached.Key, nil
	}
	if !isKnown {
		waiting, cancel := context.WithTimeout(ctx, strangerWait)
		defer cancel()
		if err := c.strangers.Acquire(waiting, 1); err != nil {
			return store.Key{}, err
		}
		defer c.strangers.Release(1)
	}
	found, err, _ := c.reading.Do(hash, func() (any, error) {
		asked := time.Now()
		key, err := c.store.KeyByHash(context.WithoutCancel(ctx), hash)
		if err == nil {
			c.byHash.Add(hash, cachedKey{key, asked})
			c.haveKeys.Store(true)
		}
		return key, err
	})
	key, _ := found.(store.Key)
	return key, err
}
