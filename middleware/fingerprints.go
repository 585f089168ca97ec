package middleware

import (
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/go-json-experiment/json"

	"github.com/hearsay-gateway/hearsay/context/secrets"
	"github.com/hearsay-gateway/hearsay/internal/store"
	"github.com/hearsay-gateway/hearsay/providers"
)

// A value that was masked must stay masked once the turn that showed it is gone.
// So each conversation, and each `gateway run`, has a set of sealed fingerprints.

// maxFingerprintRows is more rows than a conversation can have values.
const maxFingerprintRows = secrets.MaxValues + 1

func (x *exchange) fingerprintSet(name string) string { return x.memoryID("fingerprints", name) }

func (x *exchange) runFingerprintSet() string { return x.memoryID("hidden files", x.run()) }

// fingerprintSets names the sets that hold for this request.
func (x *exchange) fingerprintSets() []string {
	lineage := x.lineage()
	names := lineage.earlier
	// Agents also clear old results and leave their calls.
	if len(x.conversation.Calls) > 0 && !x.sawEveryResult() && !slices.Contains(names, lineage.name) {
		names = append(slices.Clip(names), lineage.name)
	}
	var sets []string
	for _, name := range names {
		sets = append(sets, x.fingerprintSet(name))
	}
	if x.run() != "" {
		sets = append(sets, x.runFingerprintSet())
	}
	return sets
}

// sawEveryResult reports whether the conversation had shown no secret up to its
// newest result, which no agent clears. That spares most requests a read of the store.
func (x *exchange) sawEveryResult() bool {
	calls, known := x.withoutSecrets.Get(x.lineage().name)
	return known && len(x.conversation.Calls) <= calls+1
}

// noteSecrets tells sawEveryResult of this request.
func (x *exchange) noteSecrets(hasAny bool) {
	if hasAny {
		x.withoutSecrets.Remove(x.lineage().name)
	} else {
		x.withoutSecrets.Add(x.lineage().name, len(x.conversation.Calls))
	}
}

// recallFingerprints returns what earlier requests have learned, in the same order on every replica.
func (x *exchange) recallFingerprints() ([]secrets.Fingerprint, *providers.Problem) {
	rows, err := x.store.RecallCommitted(x.lasting, x.fingerprintSets(), maxFingerprintRows)
	if err != nil {
		return nil, x.storeFailure(err)
	}
	if x.lineage().isPartial {
		return nil, &providers.Problem{
			Status: http.StatusServiceUnavailable, Type: "api_error", Code: storeUnavailable().Code,
			Message: "The gateway cannot tell which conversations this one continues, and so which secrets to mask. " +
				"Try again, or start a new conversation.",
		}
	}
	if len(rows) == maxFingerprintRows {
		// The zero fingerprint stands for too many values.
		return []secrets.Fingerprint{{}}, nil
	}
	slices.SortFunc(rows, func(a, b store.Member) int { return strings.Compare(a.ID, b.ID) })
	var all []secrets.Fingerprint
	for _, row := range rows {
		seal := x.seal("fingerprints", row.ID)
		// The file with the seal may have been replaced, which the manual warns of.
		encoded, ok := seal.Open(row.Value)
		var some []secrets.Fingerprint
		if !ok || json.Unmarshal(encoded, &some) != nil {
			x.logger.Warn("the fingerprints of earlier secrets cannot be opened, so those values are no longer masked")
			continue
		}
		x.rememberSealed(&x.later, row.ID, seal, func() []byte { return encoded })
		all = append(all, some...)
		if len(all) > 2*secrets.MaxValues {
			return append(all, secrets.Fingerprint{}), nil
		}
	}
	return all, nil
}

// keepFingerprints returns once every replica can recall them.
func (x *exchange) keepFingerprints(set string, fingerprints []secrets.Fingerprint) *providers.Problem {
	if len(fingerprints) == 0 {
		return nil
	}
	// The id must tell nothing of the values, so it is random.
	id := store.MemberID(set, x.memoryID("member", store.NewID()))
	var first writes
	first.RememberSealed(id, x.seal("fingerprints", id), encode(fingerprints), time.Now().Add(lifetime))
	if !x.commit(&first) {
		return storeUnavailable()
	}
	return nil
}

const maxFingerprintsBody = 4 << 20

// serveHiddenFiles takes the fingerprints of the values in the files that a run's sandbox hides.
func (x *exchange) serveHiddenFiles(w http.ResponseWriter) *providers.Problem {
	var fingerprints []secrets.Fingerprint
	err := json.UnmarshalRead(http.MaxBytesReader(w, x.request.Body, maxFingerprintsBody), &fingerprints)
	isForeign := func(f secrets.Fingerprint) bool { return !f.IsOfAFile() }
	if err != nil || x.run() == "" || len(fingerprints) > secrets.MaxValues || slices.ContainsFunc(fingerprints, isForeign) {
		return badRequest(http.StatusBadRequest, "invalid_request",
			"A run sends a JSON list of 10,000 fingerprints at most, and its name.")
	}
	if problem := x.keepFingerprints(x.runFingerprintSet(), fingerprints); problem != nil {
		return problem
	}
	return writeJSON(w, struct{}{})
}
