package store

import (
	"context"
	"database/sql"
	"errors"
	"log/slog"
	"sync"
	"sync/atomic"
	"time"
)

// A Batch is writes that succeed or fail together. The zero value is empty.
type Batch struct{ writes []write }

type write struct {
	statement string
	args      []any
}

func (b *Batch) add(statement string, args ...any) {
	b.writes = append(b.writes, write{statement, args})
}

// Empty reports whether there is nothing to write.
func (b *Batch) Empty() bool { return len(b.writes) == 0 }

// Commit returns when the batch, and all queued before it, is in the database.
func (s *Store) Commit(ctx context.Context, b Batch) error { return s.writer.commit(ctx, b) }

// Queue writes the batch soon, with others. It waits only while the queue is full.
func (s *Store) Queue(ctx context.Context, b Batch) error {
	if b.Empty() {
		return nil
	}
	return s.writer.send(ctx, job{Batch: b})
}

const (
	queueSize  = 4096
	batchDelay = 100 * time.Millisecond
	// maxWait bounds a caller's wait for a database that has stalled.
	maxWait    = 15 * time.Second
	sweepEvery = time.Hour
)

var errClosed = errors.New("the store is closed")

type job struct {
	Batch
	done chan error
}

// A writer is the one goroutine that writes. It gathers jobs into transactions.
type writer struct {
	db     *sql.DB
	logger *slog.Logger
	jobs   chan job
	// hurry says that somebody waits, or that the queue is filling.
	hurry   chan struct{}
	pending atomic.Int64

	sending sync.RWMutex
	closed  bool
	stopped chan struct{}
}

func startWriter(db *sql.DB, logger *slog.Logger) *writer {
	w := &writer{db: db, logger: logger, jobs: make(chan job, queueSize), hurry: make(chan struct{}, 1), stopped: make(chan struct{})}
	go w.run()
	return w
}

func (w *writer) send(ctx context.Context, j job) error {
	w.sending.RLock()
	defer w.sending.RUnlock()
	if w.closed {
		return errClosed
	}
	waiting := w.pending.Add(1)
	select {
	case w.jobs <- j:
	default:
		ctx, cancel := context.WithTimeout(ctx, maxWait)
		defer cancel()
		select {
		case w.jobs <- j:
		case <-ctx.Done():
			w.pending.Add(-1)
			return ctx.Err()
		}
	}
	if j.done != nil || waiting > queueSize/4 {
		w.nudge()
	}
	return nil
}

func (w *writer) nudge() {
	select {
	case w.hurry <- struct{}{}:
	default:
	}
}

func (w *writer) commit(ctx context.Context, b Batch) error {
	ctx, cancel := context.WithTimeout(ctx, maxWait)
	defer cancel()
	done := make(chan error, 1)
	if err := w.send(ctx, job{Batch: b, done: done}); err != nil {
		return err
	}
	select {
	case err := <-done:
		return err
	case <-ctx.Done():
		return ctx.Err()
	}
}

// settle waits for what is queued, so that a read sees it.
func (w *writer) settle(ctx context.Context) error {
	if w.pending.Load() == 0 {
		return nil
	}
	return w.commit(ctx, Batch{})
}

func (w *writer) stop() {
	w.sending.Lock()
	if !w.closed {
		w.closed = true
		close(w.jobs)
	}
	w.sending.Unlock()
	w.nudge()
	<-w.stopped
}

func (w *writer) run() {
	defer close(w.stopped)
	var swept time.Time
	for first := range w.jobs {
		select {
		case <-w.hurry:
		case <-time.After(batchDelay):
		}
		jobs := []job{first}
		for range len(w.jobs) {
			jobs = append(jobs, <-w.jobs)
		}
		var sweep Batch
		if time.Since(swept) > sweepEvery {
			swept = time.Now()
			sweep.forgetExpired(swept)
		}
		err := w.transact(append(jobs, job{Batch: sweep}))
		if err != nil {
			w.logger.Error("the store could not be written; these records are lost", "records", len(jobs), "error", err)
		}
		w.pending.Add(-int64(len(jobs)))
		for _, j := range jobs {
			if j.done != nil {
				j.done <- err
			}
		}
	}
}

func (w *writer) transact(jobs []job) error {
	tx, err := w.db.Begin()
	if err != nil {
		return err
	}
	defer tx.Rollback() //nolint:errcheck // It fails only where Commit has run.
	prepared := map[string]*sql.Stmt{}
	for _, j := range jobs {
		for _, one := range j.writes {
			if prepared[one.statement] == nil {
				if prepared[one.statement], err = tx.Prepare(one.statement); err != nil {
					return err
				}
			}
			if _, err := prepared[one.statement].Exec(one.args...); err != nil {
				return err
			}
		}
	}
	return tx.Commit()
}
