package store

import (
	"strings"

	"github.com/hearsay-gateway/hearsay/context/secrets"
)

// Every write passes through scrubbed, so that no caller can forget it. What
// must come back exactly as it was is sealed instead: see sealed.go.

// scrubbed returns the arguments of a write with their credentials taken out.
func scrubbed(statement string, args []any) []any {
	// A pin's text is an admin's word on exactly that text, and is matched against prompts.
	if strings.HasPrefix(statement, "INSERT INTO trust ") {
		return storable(args)
	}
	safe := storable(args)
	for i, arg := range safe {
		switch value := arg.(type) {
		case ciphertext:
			safe[i] = string(value)
		case string:
			if !isName(value) {
				safe[i] = secrets.Scrub(value)
			}
		}
	}
	return safe
}

// isName reports whether text is an id, a digest or a time, as most of what is written is.
func isName(text string) bool {
	const longest = 80
	isDigestOrTime := strings.Trim(text, "0123456789abcdef-:.TZ ") == ""
	return len(text) <= longest && (isDigestOrTime || strings.Trim(text, "abcdefghijklmnopqrstuvwxyz") == "")
}

// scrubOld hides what the scrubber of an earlier release let into a decision,
// so that the console and the exports do not show it.
func (d *Decision) scrubOld() {
	hide := func(texts ...*string) {
		for _, text := range texts {
			*text = secrets.Scrub(*text)
		}
	}
	hide(&d.Summary, &d.Task)
	for i := range d.Calls {
		hide(&d.Calls[i].Arguments)
		for j := range d.Calls[i].Actions {
			r := &d.Calls[i].Actions[j]
			hide(&r.Action.Target, &r.Action.Why, &r.Grant, &r.Summary, &r.Reason, &r.Remedy)
			r.Action.Words = (*secrets.Found)(nil).ScrubWords(r.Action.Words)
			r.Action.Names = (*secrets.Found)(nil).ScrubWords(r.Action.Names)
		}
	}
}

// scrubOld does the same for a question. A grant that held a secret is left to match its very call.
func (q *Question) scrubOld() {
	q.Summary, q.Reason = secrets.Scrub(q.Summary), secrets.Scrub(q.Reason)
	for i := range q.Needs {
		need := &q.Needs[i]
		grant := secrets.Scrub(need.Grant)
		need.Exact = need.Exact || grant != need.Grant
		need.Grant, need.YAML = grant, secrets.Scrub(need.YAML)
	}
}
