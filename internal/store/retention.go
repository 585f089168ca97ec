package store

import (
	"context"
	"time"
)

// SetRetention says how long records are kept. With zero they are kept for ever.
func (s *Store) SetRetention(d time.Duration) { s.retention.Store(int64(d)) }

// sweepSize bounds one transaction, so that other writers get their turn.
const sweepSize = 5000

// Each CI job gets a key, so these alone would pile up.
const endedJobKey = `owner LIKE 'ci:%' AND expires <> 0 AND expires < ?`

// Sweep deletes what has expired, and the records that are older than the
// retention. People's keys, pins, approvals that still hold and the audit trail stay.
func (s *Store) Sweep(ctx context.Context, now time.Time) error {
	steps := []write{
		{`DELETE FROM memory WHERE id IN (SELECT id FROM memory WHERE expires <= ?` + limit(sweepSize) + `)`, []any{now}},
		{`DELETE FROM watchers WHERE expires <= ?`, []any{now}},
	}
	if retention := time.Duration(s.retention.Load()); retention > 0 {
		oldest := now.Add(-retention)
		steps = append(steps,
			write{`DELETE FROM questions WHERE asked < ? AND expires <= ?`, []any{oldest, now}},
			write{`DELETE FROM decisions WHERE id IN (SELECT id FROM decisions WHERE time < ? AND id NOT IN (SELECT id FROM questions)` + limit(sweepSize) + `)`, []any{oldest}},
			write{`DELETE FROM usage WHERE key IN (SELECT id FROM keys WHERE ` + endedJobKey + `)`, []any{oldest}},
			write{`DELETE FROM keys WHERE ` + endedJobKey, []any{oldest}},
			write{`DELETE FROM trials WHERE time IN (SELECT time FROM trials WHERE time < ?` + limit(sweepSize) + `)`, []any{oldest}},
			write{`DELETE FROM sightings WHERE last_seen < ?`, []any{oldest}},
			write{`DELETE FROM instructions WHERE first_seen < ? AND digest NOT IN (SELECT digest FROM sightings)`, []any{oldest}},
		)
	}
	for _, step := range steps {
		for deleted := int64(sweepSize); deleted >= sweepSize; {
			if err := s.transact(ctx, func(t transaction) (err error) {
				deleted, err = t.exec(step.statement, step.args...)
				return err
			}); err != nil {
				return err
			}
		}
	}
	return nil
}
