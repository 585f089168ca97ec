package store

import (
	"cmp"
	"context"
	"database/sql"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/hearsay-gateway/hearsay/policy"
)

// A Decision is the record of one judged turn. It holds no secret.
type Decision struct {
	ID           string    `json:"id"`
	Time         time.Time `json:"time"`
	Key          string    `json:"key"`
	Conversation string    `json:"conversation"`
	Workspace    string    `json:"workspace"`
	Agent        string    `json:"agent"`
	Model        string    `json:"model"`
	Policy       string    `json:"policy"`
	Verdict      string    `json:"verdict"`
	// Code is that of the first refusal.
	Code    string  `json:"code,omitempty"`
	Outcome Outcome `json:"outcome"`
	// Task is the start of what the user asked, kept for a refusal only.
	Task         string   `json:"task,omitempty"`
	Calls        []Call   `json:"calls"`
	Instructions []Loaded `json:"instructions"`
}

// A Call is a recorded call, with a ruling on each of its actions.
type Call struct {
	Tool      string          `json:"tool"`
	Arguments string          `json:"arguments"`
	Verdict   policy.Verdict  `json:"verdict"`
	Actions   []policy.Ruling `json:"actions"`
}

// Loaded names an instruction file that stood in the prompt.
type Loaded struct {
	Digest string `json:"digest"`
	Source string `json:"source"`
}

// Outcome is what the gateway did about a verdict.
type Outcome string

// The outcomes.
const (
	Released Outcome = "released"
	Refused  Outcome = "refused"
	Steered  Outcome = "steered"
	Observed Outcome = "observed"
)

const decisionColumns = "id, time, key, conversation, workspace, agent, model, policy, verdict, code, outcome, task, calls, instructions"

// AddDecision records a decision.
func (b *Batch) AddDecision(d Decision) {
	b.add(`INSERT INTO decisions (`+decisionColumns+`) VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?) ON CONFLICT DO NOTHING`,
		d.ID, d.Time.UnixMilli(), d.Key, d.Conversation, d.Workspace, d.Agent, d.Model, d.Policy,
		d.Verdict, d.Code, string(d.Outcome), d.Task, asJSON(d.Calls), asJSON(d.Instructions))
}

// asJSON is for this package's own types, which always encode.
func asJSON[Value any](value Value) string {
	encoded, _ := json.Marshal(value, jsontext.AllowInvalidUTF8(true))
	return string(encoded)
}

// A Filter picks decisions. The zero value of a field picks all.
type Filter struct {
	ID           string
	OnlyRefusals bool
	Limit        int
}

// Decisions lists decisions, newest first.
func (s *Store) Decisions(ctx context.Context, f Filter) ([]Decision, error) {
	where, args := "TRUE", []any{}
	if f.ID != "" {
		where, args = "id = ?", append(args, f.ID)
	}
	if f.OnlyRefusals {
		where += " AND verdict <> 'allow'"
	}
	if f.Limit <= 0 {
		f.Limit = -1
	}
	return query(ctx, s, func(rows *sql.Rows) (d Decision, err error) {
		var at int64
		var calls, instructions []byte
		err = rows.Scan(&d.ID, &at, &d.Key, &d.Conversation, &d.Workspace, &d.Agent, &d.Model, &d.Policy,
			&d.Verdict, &d.Code, &d.Outcome, &d.Task, &calls, &instructions)
		d.Time = time.UnixMilli(at)
		return d, cmp.Or(err, json.Unmarshal(calls, &d.Calls), json.Unmarshal(instructions, &d.Instructions))
	}, `SELECT `+decisionColumns+` FROM decisions WHERE `+where+` ORDER BY time DESC, rowid DESC LIMIT ?`, append(args, f.Limit)...)
}
