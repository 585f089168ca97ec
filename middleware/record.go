package middleware

import (
	"log/slog"
	"slices"
	"strings"
	"time"

	"github.com/hearsay-gateway/hearsay/context/conversation"
	"github.com/hearsay-gateway/hearsay/context/instructions"
	"github.com/hearsay-gateway/hearsay/internal/display"
	"github.com/hearsay-gateway/hearsay/internal/store"
	"github.com/hearsay-gateway/hearsay/policy"
	"github.com/hearsay-gateway/hearsay/toolcalls/action"
)

// How much of each text a record keeps, in bytes.
const (
	maxName        = 512
	maxArguments   = 8 << 10
	maxTask        = 500
	maxInstruction = 256 << 10
	// redactMargin lets a secret that straddles a cut be seen whole.
	redactMargin = 8 << 10
)

// maxFilesKept bounds the files of one record, since one file can imitate any number.
const maxFilesKept = 200

// safe is text as a log, a record or an error may hold it.
func (x *exchange) safe(text string, size int) string {
	// No secret is this short.
	if len(text) < 6 {
		return text
	}
	return display.Cut(x.found.Scrub(text[:min(len(text), size+redactMargin)]), size)
}

// safeWords reads words as one line, since an option says what the next word is.
func (x *exchange) safeWords(words []string) []string {
	if len(words) == 0 {
		return nil
	}
	const between = " \x1f"
	line := strings.Join(words, between)
	if safe := x.safe(line, maxArguments); safe != line {
		return strings.Split(safe, between)
	}
	return words
}

// redacted shares with d the rulings of a call that has nothing to hide.
func (x *exchange) redacted(d policy.Decision) policy.Decision {
	d.Calls = slices.Clone(d.Calls)
	for i := range d.Calls {
		call := &d.Calls[i]
		call.Call.Name, call.Call.Arguments = x.safe(call.Call.Name, maxName), x.safe(call.Call.Arguments, maxArguments)
		isShared := true
		for j, ruling := range call.Rulings {
			if !x.redact(&ruling) {
				continue
			}
			if isShared {
				call.Rulings, isShared = slices.Clone(call.Rulings), false
			}
			call.Rulings[j] = ruling
		}
	}
	return d
}

func (x *exchange) redact(r *policy.Ruling) (changed bool) {
	hide := func(texts ...*string) {
		for _, text := range texts {
			if safe := x.safe(*text, maxName); safe != *text {
				*text, changed = safe, true
			}
		}
	}
	for _, words := range []*[]string{&r.Action.Words, &r.Action.Names} {
		if safe := x.safeWords(*words); !slices.Equal(safe, *words) {
			*words, changed = safe, true
		}
	}
	hide(&r.Action.Target, &r.Action.Host, &r.Action.Why, &r.Grant, &r.Summary, &r.Reason, &r.Remedy)
	// Any other kind is a name that the model chose, and its rule repeats it.
	if !slices.Contains([]action.Kind{action.Read, action.Write, action.Exec, action.Install, action.Fetch}, r.Action.Kind) {
		hide((*string)(&r.Action.Kind), &r.Rule)
	}
	if r.Source != nil {
		r.Source = new(*r.Source)
		hide(&r.Source.Path)
	}
	if r.Verdict != policy.Allow && x.found.Overflowed() {
		r.Summary, r.Remedy, changed = "a call that cannot be shown", "Start a new conversation.", true
		r.Reason = "This conversation has shown more secret values than the gateway can track, so any text may hold one."
	}
	return changed
}

// record writes the one record of a decision, and logs it.
func (x *exchange) record(w *writes, r *report, outcome store.Outcome) {
	d := store.Decision{
		ID: r.id, Time: time.Now(), Key: x.key.ID, Owner: x.key.Owner, Conversation: x.conversationName(), Workspace: x.workspaceName(),
		Agent: x.reading.Agent, Model: x.safe(x.model, maxName), Policy: r.policy, Verdict: r.decision.Verdict.String(), Outcome: outcome,
		Question: r.question, Arm: x.arm.Name, Trace: x.traceID(), Run: x.run(), Summary: r.summary(),
	}
	for _, call := range r.decision.Calls {
		d.Calls = append(d.Calls, store.Call{Tool: call.Call.Name, Arguments: call.Call.Arguments, Verdict: call.Verdict, Actions: call.Rulings, Grounds: call.Grounds})
	}
	d.Instructions = x.recordFiles(w, d.Time)

	refusals := r.decision.Refusals()
	if len(refusals) > 0 {
		d.Code = string(refusals[0].Code)
		if turns := x.userTurns(); len(turns) > 0 && !x.options.OmitPrompts {
			d.Task = x.safe(turns[len(turns)-1].Content(), maxTask)
		}
	}
	if outcome != store.Held {
		x.measureCalls(r, outcome)
		x.traceCalls(r, outcome)
	}
	x.logDecision(&d, r, refusals)
	w.AddDecision(d)
}

func (x *exchange) logDecision(d *store.Decision, r *report, refusals []policy.Refusal) {
	level := slog.LevelDebug
	if len(refusals) > 0 && d.Outcome != store.Held {
		level = slog.LevelInfo
	}
	if !x.logger.Enabled(x.lasting, level) {
		return
	}
	details := []any{"id", d.ID, "verdict", d.Verdict, "outcome", d.Outcome, "owner", d.Owner, "agent", d.Agent, "model", d.Model}
	if len(refusals) > 0 {
		details = append(details, "code", d.Code, "rule", refusals[0].Rule, "message", r.decision.Message())
	}
	for _, optional := range [][2]string{{"arm", d.Arm}, {"trace_id", d.Trace}} {
		if optional[1] != "" {
			details = append(details, optional[0], optional[1])
		}
	}
	x.logger.Log(x.lasting, level, "decision", details...)
}

func (x *exchange) digestOf(span conversation.Span) string {
	sum := span.Sum()
	digest, known := x.digests.Get(sum)
	if !known {
		digest = instructions.Digest(span.Content())
		x.digests.Add(sum, digest)
	}
	return digest
}

func (x *exchange) recordFiles(w *writes, now time.Time) []store.Loaded {
	var files []store.Loaded
	for _, span := range x.files {
		if !span.IsFile || len(files) == maxFilesKept {
			continue
		}
		file := store.Loaded{Digest: x.digestOf(span), Source: x.safe(span.Source, maxName)}
		if slices.Contains(files, file) {
			continue
		}
		files = append(files, file)
		if x.memory.isNew(w, x.memoryID("sighting", file.Digest, file.Source, x.reading.Workspace.Root), "") {
			w.AddSighting(file, x.key.Owner, x.workspaceName(), now)
		}
		if !x.options.OmitPrompts && x.memory.isNew(w, file.Digest, "") {
			w.AddInstruction(store.Instruction{Digest: file.Digest, Source: file.Source, Text: x.safe(span.Content(), maxInstruction), Time: now})
		}
	}
	return files
}
