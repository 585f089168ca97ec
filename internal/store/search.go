package store

import (
	"context"
	"database/sql"
	"errors"
	"slices"
	"strings"
	"time"
)

// A Cursor is a place in the decisions, which are ordered by time and id.
type Cursor struct {
	Time time.Time
	ID   string
}

// A condition is a WHERE clause with its arguments.
type condition struct {
	parts []string
	args  []any
}

func (c condition) and(part string, args ...any) condition {
	return condition{append(slices.Clip(c.parts), part), append(slices.Clip(c.args), args...)}
}

func (c condition) text() string {
	if len(c.parts) == 0 {
		return "TRUE"
	}
	return strings.Join(c.parts, " AND ")
}

var likeEscapes = strings.NewReplacer(`!`, `!!`, `%`, `!%`, `_`, `!_`)

// containing adds that one of the columns holds text, in any letter case.
func (s *Store) containing(c condition, text string, columns ...string) condition {
	like := " LIKE ? ESCAPE '!'"
	if s.isPostgres {
		like = " ILIKE ? ESCAPE '!'"
	}
	return c.and("("+strings.Join(columns, like+" OR ")+like+")", slices.Repeat([]any{"%" + likeEscapes.Replace(text) + "%"}, len(columns))...)
}

// conditions splits a filter into what one index answers and what takes a look
// at each row. Appending an empty text to a column keeps the planner off its index.
func (s *Store) conditions(f Filter) (indexed, scanned condition) {
	f.OnlyRefusals = f.OnlyRefusals || f.Verdict == "ask" || f.Verdict == "deny"
	switch {
	case f.ID != "":
		indexed = indexed.and("id = ?", f.ID)
	case f.Conversation != "":
		indexed, f.Conversation = indexed.and("conversation = ?", f.Conversation), ""
	case f.OnlyRefusals:
		indexed, f.OnlyRefusals = indexed.and("verdict <> 'allow'"), false
	case f.Owner != "":
		indexed, f.Owner = indexed.and("lower(owner) = lower(?)", f.Owner), ""
	}
	if !f.Since.IsZero() {
		indexed = indexed.and("time >= ?", f.Since)
	}
	if !f.Before.Time.IsZero() {
		indexed = indexed.and("time <= ? AND (time < ? OR id || '' < ?)", f.Before.Time, f.Before.Time, f.Before.ID)
	}

	if f.OnlyRefusals {
		scanned = scanned.and("verdict || '' <> 'allow'")
	}
	for _, field := range [][2]string{
		{"lower(owner || '') = lower(?)", f.Owner}, {"conversation || '' = ?", f.Conversation},
		{"key = ?", f.Key}, {"verdict = ?", f.Verdict}, {"outcome = ?", string(f.Outcome)},
	} {
		if field[1] != "" {
			scanned = scanned.and(field[0], field[1])
		}
	}
	if f.File != "" {
		scanned = s.containing(scanned, f.File, "instructions")
	}
	if f.Text != "" {
		either := s.containing(condition{}, f.Text, "summary", "task", "calls", "owner || ' ' || workspace || ' ' || agent || ' ' || model || ' ' || code || ' ' || run || ' ' || id")
		// A call's arguments are JSON inside JSON.
		if stored := inJSON(inJSON(f.Text)); stored != f.Text {
			either = s.containing(either, stored, "calls")
		}
		scanned = scanned.and("("+strings.Join(either.parts, " OR ")+")", either.args...)
	}
	return indexed, scanned
}

// inJSON is text as it stands between the quotes of a JSON string.
func inJSON(text string) string {
	quoted := asJSON(text)
	return quoted[1 : len(quoted)-1]
}

// searchWindow is how many decisions one call of Search looks at.
const searchWindow = 4000

// Search is Decisions for a bounded amount of work, so it may find fewer than
// there are. next is where to go on, or zero at the end. f.Limit must be set.
func (s *Store) Search(ctx context.Context, f Filter) (found []Decision, next Cursor, err error) {
	if indexed, scanned := s.conditions(f); len(scanned.parts) > 0 {
		next.Time, err = first(query(ctx, s, scanTime,
			`SELECT time FROM decisions WHERE `+indexed.text()+` ORDER BY time DESC LIMIT 1 OFFSET ?`, append(indexed.args, searchWindow)...))
		if err == nil {
			f.Since = next.Time
		} else if !errors.Is(err, ErrNotFound) {
			return nil, Cursor{}, err
		}
	}
	wanted := f.Limit
	f.Limit++
	if found, err = s.Decisions(ctx, f); len(found) > wanted {
		found = found[:wanted]
		next = Cursor{found[wanted-1].Time, found[wanted-1].ID}
	}
	return found, next, err
}

func scanTime(rows *sql.Rows) (t time.Time, err error) {
	err = rows.Scan(intoTime(&t))
	return t, err
}

// FirstDecision is the time of an owner's oldest decision, or with "" of anybody's.
func (s *Store) FirstDecision(ctx context.Context, owner string) (time.Time, error) {
	where, _ := s.conditions(Filter{Owner: owner})
	return first(query(ctx, s, scanTime, `SELECT time FROM decisions WHERE `+where.text()+` ORDER BY time LIMIT 1`, where.args...))
}

// A Tally counts the decisions of one stretch of time by verdict.
type Tally struct {
	Start            time.Time
	Allow, Ask, Deny int
}

// Tallies counts decisions in n steps from start. Of the filter it heeds Owner,
// Since, Verdict and OnlyRefusals.
func (s *Store) Tallies(ctx context.Context, f Filter, start time.Time, step time.Duration, n int) ([]Tally, error) {
	all, _ := s.conditions(Filter{Owner: f.Owner})
	refused, mine := s.conditions(Filter{Owner: f.Owner, OnlyRefusals: true})
	refused = refused.and(mine.text(), mine.args...)
	tallies := make([]Tally, n)
	for i := range tallies {
		t := &tallies[i]
		t.Start = start.Add(time.Duration(i) * step)
		from, until := max(t.Start.UnixMicro(), f.Since.UnixMicro()), t.Start.Add(step).UnixMicro()
		if from >= until {
			continue
		}
		// Counting a range of an index is several times as fast as grouping.
		all, refused := all.and("time >= ? AND time < ?", from, until), refused.and("time >= ? AND time < ?", from, until)
		counts, err := first(queryNow(ctx, s, func(rows *sql.Rows) (c struct{ all, refused, asked int }, err error) {
			err = rows.Scan(&c.all, &c.refused, &c.asked)
			return c, err
		}, `SELECT (SELECT count(*) FROM decisions WHERE `+all.text()+`), count(*), count(*) FILTER (WHERE verdict = 'ask')
			FROM decisions WHERE `+refused.text(), slices.Concat(all.args, refused.args)...))
		if err != nil {
			return nil, err
		}
		if f.Verdict == "allow" || f.Verdict == "" && !f.OnlyRefusals {
			t.Allow = counts.all - counts.refused
		}
		if f.Verdict == "ask" || f.Verdict == "" {
			t.Ask = counts.asked
		}
		if f.Verdict == "deny" || f.Verdict == "" {
			t.Deny = counts.refused - counts.asked
		}
	}
	return tallies, nil
}

// Approved lists the newest n questions that were allowed and not taken back,
// whether or not the approval still holds.
func (s *Store) Approved(ctx context.Context, n int) ([]Question, error) {
	return queryNow(ctx, s, scanQuestion, `SELECT `+questionColumns+` FROM questions WHERE status || '' IN ('allowed', 'used') ORDER BY asked DESC`+limit(n))
}

// LiveQuestions lists at most n questions with a status that have not expired,
// newest first: those of an owner in any letter case, or with "" everybody's.
func (s *Store) LiveQuestions(ctx context.Context, owner string, status Status, n int) ([]Question, error) {
	where := condition{}.and("status = ? AND expires > ?", string(status), time.Now())
	if owner != "" {
		where = where.and("lower(owner) = lower(?)", owner)
	}
	// An agent may wait on an old question that it has asked again.
	return queryNow(ctx, s, scanQuestion, `SELECT `+questionColumns+` FROM questions WHERE `+where.text()+`
		ORDER BY status = 'pending' AND held_until > ? DESC, asked DESC`+limit(n), append(where.args, time.Now())...)
}
