package web

import (
	"cmp"
	"strings"
	"time"

	"github.com/hearsay-gateway/hearsay/internal/store"
)

type auditView struct {
	Entries []auditRow
	Older   string
}

type auditRow struct {
	store.AuditEntry
	// Section is where its subject has a page, or "".
	Section string
}

const auditPageSize = 100

func (v *visit) auditPage() error {
	before, err := v.cursor()
	if err != nil {
		return err
	}
	entries, err := v.Store.AuditTrail(v.ctx, cmp.Or(before.Time, time.Now().Add(day)), auditPageSize+1)
	if err != nil {
		return err
	}
	var view auditView
	if len(entries) > auditPageSize {
		entries, view.Older = entries[:auditPageSize], v.older(store.Cursor{Time: entries[auditPageSize].Time.Add(time.Microsecond)})
	}
	for _, entry := range entries {
		kind, _, _ := strings.Cut(entry.Action, ".")
		view.Entries = append(view.Entries, auditRow{entry, map[string]string{"question": "questions", "file": "files"}[kind]})
	}
	return v.render("audit", "Audit trail", view)
}
