package middleware

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"strings"
	"time"

	"github.com/hearsay-gateway/hearsay/policy"
)

// Options configure a Guard. Policy and Store are required.
type Options struct {
	// Store is a data folder, or the URL of a PostgreSQL database that replicas share.
	Store string
	// Workspace is a folder on this machine whose instruction files are fenced
	// wherever their text turns up. It is the workspace of a client that
	// announces none.
	Workspace string
	// Contained says that every client runs inside the sandbox of `gateway run`,
	// so that the policy's "contained" commands need no authority.
	Contained bool
	// Logger gets a line for each decision. The default is slog.Default.
	Logger *slog.Logger

	// Reload changes the fields below.

	// Policy judges every request, but for those whose key names another.
	Policy *policy.Policy
	// Policies are those that a key may name, beside the presets.
	Policies map[string]*policy.Policy
	// Experiments maps a model's name, as clients give it, to the arms that answer for it.
	Experiments map[string][]Arm
	// OnRefusal is "steer" or "error". The default is what the policy says.
	OnRefusal string
	// RequireKeys makes Authenticate ask for a key before the first is created.
	RequireKeys bool
	// OwnerOnly is for a gateway that holds a provider's key. While it has no keys of
	// its own, Authenticate then refuses every web page, and the machine's other users.
	OwnerOnly bool
	// OwnFiles are further files that the server loaded. A call that would change one needs authority,
	// as it does for Store and for the policies' files, trusted roots and allowed signers.
	OwnFiles []string
	// SkipFence leaves discovered text unmarked, to measure what the fence does. Calls are judged all the same.
	SkipFence bool
	// MaxBodyBytes bounds a request, also once decompressed. The default is 64 MiB.
	MaxBodyBytes int64
	// MaxBytesInFlight bounds the requests under way and what is kept of their
	// replies, together. It is at least twice MaxBodyBytes, and by default 1 GiB.
	MaxBytesInFlight int64

	// OmitPrompts keeps instruction files and the user's task out of the records.
	OmitPrompts bool
	// Retention is how long records are kept. With zero they are kept for ever.
	Retention time.Duration

	// ApprovalWait is how long a call is held for somebody who is watching.
	// With zero it is refused at once, and can be approved for its retry.
	ApprovalWait time.Duration
	// MaxPending is how many open questions a key may have. The default is 20.
	MaxPending int
	// MaxHeld is how many replies may wait for approval at once. A further one
	// is refused, and can be approved for its retry. The default is 256.
	MaxHeld int
	// ConsoleURL is where people answer questions, as in https://hearsay.example.com.
	ConsoleURL string
	// Notify tells people of a new question. If it succeeds, they count as watching.
	Notify func(context.Context, Question) error
}

// A Question is a call that waits for a person. Its texts hold words that a
// model chose, and no secret.
type Question struct {
	ID, Owner, Workspace string
	// Summary says what the call would do, and Reason why it is asked about.
	Summary, Reason string
	// Link leads to the question in the console. It grants nothing.
	Link string
}

// settle checks the options and fills in the defaults.
func (o Options) settle() (*Options, error) {
	switch {
	case o.Policy == nil:
		return nil, errors.New("middleware: Options.Policy is required")
	case o.OnRefusal != "" && o.OnRefusal != "steer" && o.OnRefusal != "error":
		return nil, fmt.Errorf("on refusal: %q is neither steer nor error", o.OnRefusal)
	}
	for name, arms := range o.Experiments {
		if name == "" {
			return nil, errors.New("an experiment needs a name")
		} else if err := checkExperiment(name, arms); err != nil {
			return nil, err
		}
	}
	named := map[string]*policy.Policy{}
	for _, name := range policy.Presets() {
		preset, err := policy.Load(name)
		if err != nil {
			return nil, err
		}
		named[name] = preset
	}
	maps.Copy(named, o.Policies)
	named[""], o.Policies = o.Policy, named
	o.MaxBodyBytes, o.MaxPending = cmp.Or(o.MaxBodyBytes, 64<<20), cmp.Or(o.MaxPending, 20)
	o.MaxBytesInFlight, o.MaxHeld = cmp.Or(o.MaxBytesInFlight, max(1<<30, 2*o.MaxBodyBytes)), cmp.Or(o.MaxHeld, 256)
	if o.MaxBytesInFlight < 2*o.MaxBodyBytes {
		return nil, errors.New("the limit on bytes in flight must be at least twice that on a request's body")
	}
	o.ConsoleURL = strings.TrimSuffix(o.ConsoleURL, "/")
	return &o, nil
}
