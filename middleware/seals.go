package middleware

import (
	"context"
	"crypto/hmac"
	"crypto/sha256"
	"time"

	"github.com/hearsay-gateway/hearsay/internal/store"
)

// What a later verdict needs unchanged cannot be scrubbed, so it is sealed with
// a secret that every replica has and the store has not: the client's gateway
// key or, without keys, a file beside the database.

type keySecretContextKey struct{}

func withKeySecret(ctx context.Context, secret string) context.Context {
	return context.WithValue(ctx, keySecretContextKey{}, secret)
}

// seal returns the seal of a thing of one kind, for this request's key alone.
func (x *exchange) seal(kind string, parts ...string) store.Seal {
	secret, hasKey := x.lasting.Value(keySecretContextKey{}).(string)
	if !hasKey {
		secret = x.folderSecret
	}
	// The store has the plain SHA-256 of a key.
	root := sha256.Sum256([]byte("seal " + secret))
	mac := hmac.New(sha256.New, root[:])
	mac.Write([]byte(x.memoryID("seal of "+kind, parts...)))
	return store.Seal(mac.Sum(nil))
}

// rememberSealed keeps a value that follows from its id.
func (x *exchange) rememberSealed(w *writes, id string, seal store.Seal, value func() []byte) {
	if x.memory.isNew(w, id, "") {
		w.RememberSealed(id, seal, value(), time.Now().Add(lifetime))
	}
}
