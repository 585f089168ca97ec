// Package store keeps decisions, instruction files, pins, and what one request
// must remember for the next, in SQLite.
package store

import (
	"context"
	"database/sql"
	"embed"
	"fmt"
	"io/fs"
	"log/slog"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/pressly/goose/v3"
	_ "modernc.org/sqlite" // the driver
)

//go:embed migrations/*.sql
var migrations embed.FS

// FileName is the database's name in the data folder.
const FileName = "hearsay.db"

// A Store is safe for concurrent use, also by several processes.
type Store struct {
	db     *sql.DB
	writer *writer
}

// Open creates or upgrades the database in dir. Writes that nobody waits for
// report their failure to logger.
func Open(ctx context.Context, dir string, logger *slog.Logger) (*Store, error) {
	path, err := create(dir)
	if err != nil {
		return nil, fmt.Errorf("data folder: %w", err)
	}
	location := url.URL{
		Scheme: "file", Path: "/" + strings.TrimPrefix(filepath.ToSlash(path), "/"),
		RawQuery: "_txlock=immediate&_pragma=busy_timeout(5000)&_pragma=journal_mode(wal)&_pragma=synchronous(normal)",
	}
	db, err := sql.Open("sqlite", location.String())
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	db.SetMaxOpenConns(4)
	db.SetMaxIdleConns(4)
	// Two processes may start on a new folder at once; the loser finds the work done.
	if err = migrate(ctx, db); err != nil {
		time.Sleep(250 * time.Millisecond)
		err = migrate(ctx, db)
	}
	if err != nil {
		db.Close()
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return &Store{db: db, writer: startWriter(db, logger)}, nil
}

// create makes the file first, because SQLite would let other users read it.
func create(dir string) (path string, err error) {
	if path, err = filepath.Abs(filepath.Join(dir, FileName)); err != nil {
		return "", err
	}
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return "", err
	}
	file, err := os.OpenFile(path, os.O_CREATE|os.O_EXCL|os.O_WRONLY, 0o600)
	if os.IsExist(err) {
		return path, nil
	} else if err != nil {
		return "", err
	}
	return path, file.Close()
}

func migrate(ctx context.Context, db *sql.DB) error {
	files, err := fs.Sub(migrations, "migrations")
	if err != nil {
		return err
	}
	provider, err := goose.NewProvider(goose.DialectSQLite3, db, files, goose.WithDisableGlobalRegistry(true))
	if err != nil {
		return err
	}
	if _, err = provider.Up(ctx); err != nil {
		return err
	}
	current, known, err := provider.GetVersions(ctx)
	if err == nil && current > known {
		err = fmt.Errorf("a newer gateway wrote this store (format %d; this one knows %d)", current, known)
	}
	return err
}

// Close writes what is queued, and closes the database.
func (s *Store) Close() error {
	s.writer.stop()
	return s.db.Close()
}

func query[Row any](ctx context.Context, s *Store, scan func(*sql.Rows) (Row, error), statement string, args ...any) ([]Row, error) {
	if err := s.writer.settle(ctx); err != nil {
		return nil, err
	}
	rows, err := s.db.QueryContext(ctx, statement, args...)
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
