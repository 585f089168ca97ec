package middleware

import (
	"hash/maphash"
	"slices"
	"strings"

	lru "github.com/hashicorp/golang-lru/v2"

	"github.com/hearsay-gateway/hearsay/context/conversation"
	"github.com/hearsay-gateway/hearsay/context/secrets"
	"github.com/hearsay-gateway/hearsay/policy"
	"github.com/hearsay-gateway/hearsay/providers"
	"github.com/hearsay-gateway/hearsay/toolcalls"
)

// shownSecrets remembers which past calls showed a secret file, so that a
// history is parsed once and not on every turn.
type shownSecrets struct {
	seed   maphash.Seed
	byCall *lru.Cache[uint64, bool]
}

func newShownSecrets() *shownSecrets {
	return &shownSecrets{seed: maphash.MakeSeed(), byCall: newCache[uint64, bool](1 << 16)}
}

func (x *exchange) scanSecrets() {
	w := x.reading.Workspace
	isSecret := func(path string) bool { return x.policy.IsSecretFile(w, w.Resolve("", path)) }
	answered := x.conversation.Answered()
	x.found = x.secrets.Scan(x.conversation, secrets.Files{
		IsSecret: isSecret,
		ShowsSecret: func(result *conversation.Text) bool {
			call := answered[result]
			if call == nil {
				return false
			}
			key := maphash.Comparable(x.shown.seed, [...]string{x.policy.String(), w.Root, w.Dir, call.Namespace, call.Name}) ^ maphash.Bytes(x.shown.seed, call.Raw)
			shows, known := x.shown.byCall.Get(key)
			if !known {
				shows = slices.ContainsFunc(toolcalls.Shows(w, call.Call()), func(path string) bool { return x.policy.IsSecretFile(w, path) })
				x.shown.byCall.Add(key, shows)
			}
			return shows
		},
	})
}

// masks applies the policy on secrets in a prompt.
func (x *exchange) masks() ([]conversation.Edit, *providers.Problem) {
	edits := x.found.Edits()
	switch treatment := x.policy.SecretsInPrompts(); {
	case treatment == policy.Pass:
		return nil, nil
	case treatment == policy.Refuse && len(edits) > 0:
		return nil, x.refuseRequest("prompt", policy.Ruling{
			Code: policy.SecretEgress, Rule: "secrets.prompts", Summary: "send the prompt to the model",
			Reason: "It holds a secret (" + strings.Join(x.found.Kinds(), ", ") + ").", Remedy: "Start a new conversation without it.",
		})
	}
	return edits, nil
}
