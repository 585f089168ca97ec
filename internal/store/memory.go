package store

import (
	"context"
	"database/sql"
	"slices"
	"strings"
	"time"
)

const rememberStatement = `INSERT INTO memory (id, value, expires) VALUES (?, ?, ?)
	ON CONFLICT (id) DO UPDATE SET value = excluded.value, expires = excluded.expires`

// Remember keeps a value under id until it expires. Like every write it is
// scrubbed of credentials; JSON keeps its shape.
func (b *Batch) Remember(id, value string, expires time.Time) {
	b.add(rememberStatement, id, value, expires)
}

// RememberFirst is Remember, but an id that is known keeps its value.
func (b *Batch) RememberFirst(id, value string, expires time.Time) {
	b.add(`INSERT INTO memory (id, value, expires) VALUES (?, ?, ?) ON CONFLICT (id) DO UPDATE SET expires = excluded.expires`,
		id, value, expires)
}

// RecallWritten is Recall for one id, without waiting for what is queued.
func (s *Store) RecallWritten(ctx context.Context, id string) (string, error) {
	return first(queryNow(ctx, s, scanOne[string], `SELECT value FROM memory WHERE expires > ? AND id = ?`, time.Now(), id))
}

// Recall returns the values of those ids that are remembered.
func (s *Store) Recall(ctx context.Context, ids []string) (map[string]string, error) {
	values := map[string]string{}
	for some := range slices.Chunk(ids, 500) {
		args := []any{time.Now()}
		for _, id := range some {
			args = append(args, id)
		}
		rows, err := query(ctx, s, func(rows *sql.Rows) (row [2]string, err error) {
			err = rows.Scan(&row[0], &row[1])
			return row, err
		}, `SELECT id, value FROM memory WHERE expires > ? AND id IN (?`+strings.Repeat(", ?", len(some)-1)+`)`, args...)
		if err != nil {
			return nil, err
		}
		for _, row := range rows {
			values[row[0]] = row[1]
		}
	}
	return values, nil
}
