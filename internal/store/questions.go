package store

import (
	"context"
	"database/sql"
	"errors"
	"time"

	"github.com/hearsay-gateway/hearsay/policy"
)

// A Question is an "ask" that a person may answer. Once allowed, it is an
// approval until it expires.
type Question struct {
	// ID is that of the decision which first asked it.
	ID           string `json:"id"`
	Key          string `json:"key"`
	Owner        string `json:"owner"`
	Conversation string `json:"conversation"`
	Workspace    string `json:"workspace"`
	// Fingerprint is the same for identical questions.
	Fingerprint string        `json:"-"`
	Needs       []policy.Need `json:"needs"`
	Summary     string        `json:"summary"`
	// Reserved says that only an approver may answer, not the key's owner.
	Reserved bool      `json:"reserved"`
	Asked    time.Time `json:"asked"`
	// HeldUntil is how long an agent will wait for the answer.
	HeldUntil time.Time `json:"held_until,omitzero"`
	// Expires ends the question while it is pending, and then its answer.
	Expires time.Time `json:"expires"`

	Status     Status    `json:"status"`
	Scope      Scope     `json:"scope,omitempty"`
	AnsweredBy string    `json:"answered_by,omitempty"`
	Answered   time.Time `json:"answered,omitzero"`
	Reason     string    `json:"reason,omitempty"`
}

// Status is where a question stands. It holds only until the question Expires.
type Status string

// The statuses. Used is an approval for once that has been taken, and Lapsed a
// question that made room for a newer one, or whose key was revoked.
const (
	Pending Status = "pending"
	Allowed Status = "allowed"
	Denied  Status = "denied"
	Used    Status = "used"
	Revoked Status = "revoked"
	Lapsed  Status = "lapsed"
)

// Scope is how far an approval reaches. It never reaches another key.
type Scope string

// The scopes.
const (
	Once            Scope = "once"
	ForConversation Scope = "conversation"
	ForWorkspace    Scope = "workspace"
)

const (
	day = 24 * time.Hour
	// MaxDays is the longest that an approval for a workspace may last.
	MaxDays = 90
	// A denial stands this long, so that a model that insists does not ask again.
	denialLifetime = 10 * time.Minute
)

// ErrTooManyQuestions says that agents wait on all the questions that a key may have.
var ErrTooManyQuestions = errors.New("the key has too many questions waiting")

var errKeyRevoked = errors.New("the key was revoked")

const questionColumns = "id, key, owner, conversation, workspace, fingerprint, needs, summary, reserved, asked, held_until, expires, status, scope, answered_by, answered, reason"

func scanQuestion(rows *sql.Rows) (q Question, err error) {
	err = rows.Scan(&q.ID, &q.Key, &q.Owner, &q.Conversation, &q.Workspace, &q.Fingerprint, intoJSON(&q.Needs), &q.Summary, &q.Reserved,
		intoTime(&q.Asked), intoTime(&q.HeldUntil), intoTime(&q.Expires), &q.Status, &q.Scope, &q.AnsweredBy, intoTime(&q.Answered), &q.Reason)
	q.scrubOld()
	return q, err
}

// Ask stores q together with the writes that with returns for its id, which is
// that of an identical pending question if there is one. A key has maxPending
// questions at most: the oldest on which no agent waits makes room.
func (s *Store) Ask(ctx context.Context, q Question, maxPending int, with func(id string) Batch) (id string, err error) {
	now := time.Now()
	err = s.transact(ctx, func(t transaction) error {
		if _, err := t.exec(`UPDATE questions SET status = 'lapsed' WHERE key = ? AND status = 'pending' AND expires <= ?`, q.Key, now); err != nil {
			return err
		}
		err := t.row(`UPDATE questions SET expires = ?, reserved = ? WHERE key = ? AND fingerprint = ? AND status = 'pending' RETURNING id`,
			now.Add(day), q.Reserved, q.Key, q.Fingerprint).Scan(&id)
		if errors.Is(err, sql.ErrNoRows) {
			id, err = q.ID, t.addQuestion(q, now, maxPending)
		}
		if err != nil {
			return err
		}
		return t.apply(with(id))
	})
	return id, err
}

func (t transaction) addQuestion(q Question, now time.Time, maxPending int) error {
	var pending, revoked int
	// A request that is under way outlasts its key.
	if err := t.row(`SELECT count(*) FROM keys WHERE id = ? AND revoked <> 0`, q.Key).Scan(&revoked); err != nil {
		return err
	} else if revoked > 0 {
		return errKeyRevoked
	}
	if err := t.row(`SELECT count(*) FROM questions WHERE key = ? AND status = 'pending'`, q.Key).Scan(&pending); err != nil {
		return err
	}
	if excess := pending + 1 - maxPending; excess > 0 {
		lapsed, err := t.exec(`UPDATE questions SET status = 'lapsed', expires = ? WHERE id IN
			(SELECT id FROM questions WHERE key = ? AND status = 'pending' AND held_until <= ? ORDER BY asked`+limit(excess)+`)`, now, q.Key, now)
		if err != nil {
			return err
		} else if lapsed < int64(excess) {
			return ErrTooManyQuestions
		}
	}
	_, err := t.exec(`INSERT INTO questions (`+questionColumns+`) VALUES (`+placeholders(questionColumns)+`)`,
		q.ID, q.Key, q.Owner, q.Conversation, q.Workspace, q.Fingerprint, asJSON(q.Needs), q.Summary, q.Reserved,
		now, q.HeldUntil, now.Add(day), string(Pending), "", "", time.Time{}, "")
	return err
}

// SetHeld says until when an agent waits on a question.
func (b *Batch) SetHeld(id string, until time.Time) {
	b.add(`UPDATE questions SET held_until = ? WHERE id = ?`, until, id)
}

// Question finds a question by its id, or by that of any decision that asked it.
func (s *Store) Question(ctx context.Context, id string) (Question, error) {
	return first(queryNow(ctx, s, scanQuestion,
		`SELECT `+questionColumns+` FROM questions WHERE id = coalesce((SELECT question FROM decisions WHERE id = ?), ?)`, id, id))
}

// A QuestionFilter picks questions that have not expired. The zero value of a field picks all.
type QuestionFilter struct {
	Key, Owner string
	Status     Status
	Limit      int
}

// Questions lists questions, newest first.
func (s *Store) Questions(ctx context.Context, f QuestionFilter) ([]Question, error) {
	where, args := "expires > ?", []any{time.Now()}
	for _, field := range [][2]string{{"key", f.Key}, {"owner", f.Owner}, {"status", string(f.Status)}} {
		if field[1] != "" {
			where, args = where+" AND "+field[0]+" = ?", append(args, field[1])
		}
	}
	return queryNow(ctx, s, scanQuestion, `SELECT `+questionColumns+` FROM questions WHERE `+where+` ORDER BY asked DESC`+limit(f.Limit), args...)
}
