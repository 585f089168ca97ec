package store

import (
	"context"
	"database/sql"
	"strings"
	"time"
)

// An Instruction is an instruction file, known by its digest.
type Instruction struct {
	Digest, Source string
	// Text is empty where it is not kept.
	Text string
	// Time is when it was first seen, or when it was pinned.
	Time time.Time
}

// AddInstruction records a file that an agent loaded, unless it is known.
func (b *Batch) AddInstruction(i Instruction) {
	b.add(`INSERT INTO instructions (digest, source, text, first_seen) VALUES (?, ?, ?, ?) ON CONFLICT DO NOTHING`,
		i.Digest, i.Source, i.Text, i.Time)
}

// AddSighting records that an owner's agent loaded a file in a workspace.
func (b *Batch) AddSighting(file Loaded, owner, workspace string, at time.Time) {
	b.add(`INSERT INTO sightings (digest, owner, workspace, source, first_seen, last_seen) VALUES (?, ?, ?, ?, ?, ?)
		ON CONFLICT (digest, owner, workspace, source) DO UPDATE SET last_seen = excluded.last_seen`,
		file.Digest, owner, workspace, file.Source, at, at)
}

// Instructions lists the loaded files whose digest starts with prefix.
func (s *Store) Instructions(ctx context.Context, prefix string) ([]Instruction, error) {
	return query(ctx, s, func(rows *sql.Rows) (i Instruction, err error) {
		err = rows.Scan(&i.Digest, &i.Source, &i.Text, intoTime(&i.Time))
		return i, err
	}, `SELECT digest, source, text, first_seen FROM instructions WHERE substr(digest, 1, ?) = ? ORDER BY first_seen`, len(prefix), prefix)
}

// A Pin is an admin's word on an instruction file: "vetted" or "blocked".
type Pin struct {
	Instruction
	Status string
	// Workspaces are those whose scripts a vetted text may order.
	Workspaces []string
}

// Describe gives the pin's file and workspaces, for a list or the audit trail.
func (p Pin) Describe() string {
	if len(p.Workspaces) == 0 {
		return p.Source
	}
	return strings.TrimSpace(p.Source + " (scripts in " + strings.Join(p.Workspaces, ", ") + ")")
}

// SetPin adds a pin or changes it. A known text is kept if the new pin has none.
func (b *Batch) SetPin(p Pin) {
	b.add(`INSERT INTO trust (digest, status, source, text, time, workspaces) VALUES (?, ?, ?, ?, ?, ?)
		ON CONFLICT (digest) DO UPDATE SET status = excluded.status, time = excluded.time, workspaces = excluded.workspaces,
		source = coalesce(nullif(excluded.source, ''), trust.source), text = coalesce(nullif(excluded.text, ''), trust.text)`,
		p.Digest, p.Status, p.Source, p.Text, p.Time, asJSON(p.Workspaces))
}

// RemovePin takes a pin away.
func (b *Batch) RemovePin(digest string) { b.add(`DELETE FROM trust WHERE digest = ?`, digest) }

// Pins lists the pins, oldest first.
func (s *Store) Pins(ctx context.Context) ([]Pin, error) {
	return queryNow(ctx, s, func(rows *sql.Rows) (p Pin, err error) {
		err = rows.Scan(&p.Digest, &p.Status, &p.Source, &p.Text, intoTime(&p.Time), intoJSON(&p.Workspaces))
		if len(p.Workspaces) == 0 {
			p.Workspaces = nil
		}
		return p, err
	}, `SELECT digest, status, source, text, time, workspaces FROM trust ORDER BY time, digest`)
}
