package store

import (
	"context"
	"database/sql"
	"fmt"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// maxWait bounds a caller's wait for a database that has stalled.
const maxWait = 10 * time.Second

// statement numbers the placeholders where the database wants that.
func (s *Store) statement(text string) string {
	if !s.isPostgres {
		return text
	}
	var numbered strings.Builder
	for i, part := range strings.Split(text, "?") {
		if i > 0 {
			numbered.WriteString("$" + strconv.Itoa(i))
		}
		numbered.WriteString(part)
	}
	return numbered.String()
}

// storable turns arguments into what both databases take: times into
// microseconds, and texts into UTF-8 without NUL.
func storable(args []any) []any {
	stored := make([]any, len(args))
	for i, arg := range args {
		switch value := arg.(type) {
		case string:
			if stored[i] = arg; !utf8.ValidString(value) || strings.Contains(value, "\x00") {
				stored[i] = strings.ReplaceAll(strings.ToValidUTF8(value, "\ufffd"), "\x00", "\ufffd")
			}
		case time.Time:
			if stored[i] = value.UnixMicro(); value.IsZero() {
				stored[i] = int64(0)
			}
		default:
			stored[i] = arg
		}
	}
	return stored
}

// A scanner is a function that fills a field from a column.
type scanner func(column any) error

func (f scanner) Scan(column any) error { return f(column) }

func intoTime(t *time.Time) sql.Scanner {
	return scanner(func(column any) error {
		var micros sql.NullInt64
		err := micros.Scan(column)
		if *t = time.UnixMicro(micros.Int64); micros.Int64 == 0 {
			*t = time.Time{}
		}
		return err
	})
}

func intoJSON[Value any](value *Value) sql.Scanner {
	return scanner(func(column any) error {
		var text sql.NullString
		if err := text.Scan(column); err != nil {
			return err
		}
		return json.Unmarshal([]byte(text.String), value)
	})
}

// asJSON is for this package's own types, which always encode.
func asJSON[Value any](value Value) string {
	var encoded strings.Builder
	_ = json.MarshalWrite(&encoded, &value, jsontext.AllowInvalidUTF8(true))
	return encoded.String()
}

// placeholders is "?, ?, ?" for a list of three columns.
func placeholders(columns string) string {
	return "?" + strings.Repeat(", ?", strings.Count(columns, ","))
}

// limit is the clause for at most n rows, or for all if n is not positive.
func limit(n int) string {
	if n <= 0 {
		return ""
	}
	return fmt.Sprint(" LIMIT ", n)
}

// query reads rows, after what this process has queued is written.
func query[Row any](ctx context.Context, s *Store, scan func(*sql.Rows) (Row, error), statement string, args ...any) ([]Row, error) {
	if err := s.writer.settle(ctx); err != nil {
		return nil, err
	}
	return queryNow(ctx, s, scan, statement, args...)
}

// queryNow is query for tables that no queued write changes, or where a
// moment's delay does no harm.
func queryNow[Row any](ctx context.Context, s *Store, scan func(*sql.Rows) (Row, error), statement string, args ...any) ([]Row, error) {
	ctx, cancel := context.WithTimeout(ctx, maxWait)
	defer cancel()
	rows, err := s.rows(ctx, statement, storable(args))
	if err != nil {
		return nil, err
	}
	defer rows.Close()
	var all []Row
	for rows.Next() {
		row, err := scan(rows)
		if err != nil {
			return nil, err
		}
		all = append(all, row)
	}
	return all, rows.Err()
}

func scanOne[Value any](rows *sql.Rows) (value Value, err error) {
	err = rows.Scan(&value)
	return value, err
}

func first[Row any](rows []Row, err error) (row Row, _ error) {
	if err == nil && len(rows) == 0 {
		err = ErrNotFound
	}
	if err != nil {
		return row, err
	}
	return rows[0], nil
}

// A transaction is one turn at writing.
type transaction struct {
	ctx   context.Context
	store *Store
	*sql.Tx
}

// writeLock names the lock that makes PostgreSQL's writers take turns, as
// SQLite's do. Replicas that update the same rows would deadlock otherwise.
const writeLock = 0x68656172736179

// takeWriteLock has the server end a turn whose replica has frozen or is cut
// off, well within maxWait. It would keep every other from writing.
const takeWriteLock = `SELECT set_config('idle_in_transaction_session_timeout', '5s', true), pg_advisory_xact_lock($1)`

func (s *Store) transact(ctx context.Context, work func(transaction) error) error {
	ctx, cancel := context.WithTimeout(ctx, maxWait)
	defer cancel()
	tx, err := s.db.BeginTx(ctx, nil)
	if err != nil {
		return err
	}
	defer tx.Rollback() //nolint:errcheck // It fails only where Commit has run.
	if s.isPostgres {
		if _, err := tx.ExecContext(ctx, takeWriteLock, int64(writeLock)); err != nil {
			return err
		}
	}
	if err := work(transaction{ctx, s, tx}); err != nil {
		return err
	}
	return tx.Commit()
}

// exec returns how many rows the statement changed.
func (t transaction) exec(statement string, args ...any) (int64, error) {
	result, err := t.ExecContext(t.ctx, t.store.statement(statement), scrubbed(statement, args)...)
	if err != nil {
		return 0, err
	}
	return result.RowsAffected()
}

func (t transaction) row(statement string, args ...any) *sql.Row {
	return t.QueryRowContext(t.ctx, t.store.statement(statement), scrubbed(statement, args)...)
}

func (t transaction) apply(batches ...Batch) error {
	prepared := map[string]*sql.Stmt{}
	for _, batch := range batches {
		for _, one := range batch.writes {
			var err error
			if prepared[one.statement] == nil {
				if prepared[one.statement], err = t.PrepareContext(t.ctx, t.store.statement(one.statement)); err != nil {
					return err
				}
			}
			// A context that can end would cost SQLite a goroutine for each statement.
			ctx := t.ctx
			if !t.store.isPostgres {
				ctx = context.Background()
			}
			if _, err := prepared[one.statement].ExecContext(ctx, scrubbed(one.statement, one.args)...); err != nil {
				return err
			}
		}
	}
	return nil
}
