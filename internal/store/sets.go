package store

import (
	"context"
	"time"
)

// A set is remembered as one row for each member, so that two replicas can add
// to it at once and lose nothing. The rows' ids share a prefix.

// MemberID is the id under which to Remember a member of a set. Both names are
// digests in hexadecimal.
func MemberID(set, member string) string { return set + "0" + member }

// RecallSet returns the values of at most n members of a set, starting with
// those that expire last.
func (s *Store) RecallSet(ctx context.Context, set string, n int) ([]string, error) {
	// The two ends differ in a digit, so every collation keeps the members between them.
	// The plus signs keep SQLite from choosing the index on expires.
	statement := `SELECT value FROM memory WHERE id > ? AND id < ? AND +expires > ? ORDER BY +expires DESC` + limit(n)
	return query(ctx, s, scanOne[string], statement, set+"0", set+"1", time.Now())
}
