package web

import (
	"cmp"
	"errors"
	"net/url"
	"slices"
	"time"

	"github.com/hearsay-gateway/hearsay/internal/approvals"
	"github.com/hearsay-gateway/hearsay/internal/store"
)

const pageSize = 50

type decisionsView struct {
	Query            url.Values
	Periods, Results []choice
	Chart            counted[*chart]
	Decisions        []store.Decision
	IsFiltered       bool
	Older, Export    string
	// SearchedTo is set where the search stopped before the page was full.
	SearchedTo time.Time
}

func (v *visit) decisionsPage() error {
	f, err := v.filter()
	if err != nil {
		return err
	}
	view := decisionsView{Query: v.r.Form, Periods: periods, Results: results, Export: v.link(Path+"/decisions.jsonl", store.Cursor{})}
	view.IsFiltered = f != store.Filter{Owner: v.onlyOwner(), Limit: pageSize}
	if f.Text != "" {
		if d, err := v.decision(f.Text); err == nil {
			return v.redirect(Path + "/decisions/" + d.ID)
		}
	}
	var next store.Cursor
	if view.Decisions, next, err = v.search(f); err != nil {
		return err
	}
	if view.Older = v.older(next); len(view.Decisions) < pageSize {
		view.SearchedTo = next.Time
	}
	// The chart counts by owner and period alone, so beside a search it would mislead.
	if f.Before.Time.IsZero() && f.Text+f.Key+f.File+f.Conversation+string(f.Outcome) == "" {
		if view.Chart, err = v.chart(f); err != nil {
			return err
		}
	}
	return v.render("decisions", "Decisions", view)
}

// search goes on while it has found nothing, for a second at most: the page then says how far it got.
func (v *visit) search(f store.Filter) (found []store.Decision, next store.Cursor, err error) {
	for deadline := time.Now().Add(min(v.patience(), time.Second)); ; f.Before = next {
		if found, next, err = v.Store.Search(v.ctx, f); err != nil || len(found) > 0 || next.Time.IsZero() || time.Now().After(deadline) {
			return found, next, err
		}
	}
}

func (v *visit) decision(id string) (store.Decision, error) {
	found, err := v.Store.Decisions(v.ctx, store.Filter{ID: id, Owner: v.onlyOwner()})
	if err != nil || len(found) == 0 {
		return store.Decision{}, cmp.Or(err, store.ErrNotFound)
	}
	return found[0], nil
}

type decisionView struct {
	Decision store.Decision
	Calls    []approvals.Call
	Case     *approvals.Case
}

func (v *visit) decisionPage() (err error) {
	var view decisionView
	if view.Decision, err = v.decision(v.r.PathValue("id")); err != nil {
		return err
	}
	if view.Calls, err = approvals.NewGrounds(v.Store).Calls(v.ctx, view.Decision); err != nil {
		return err
	}
	if view.Decision.Question != "" {
		if c, err := v.desk().Case(v.ctx, view.Decision.Question); err == nil {
			view.Case = &c
		} else if !errors.Is(err, store.ErrNotFound) {
			return err
		}
	}
	return v.render("decision", "Decision", view)
}

type conversationView struct {
	Decisions     []store.Decision
	Older, Export string
}

const timelineSize = 200

func (v *visit) conversationPage() error {
	f, err := v.filter()
	if err != nil {
		return err
	}
	f.Limit = timelineSize
	decisions, next, err := v.Store.Search(v.ctx, f)
	if err != nil || len(decisions) == 0 || f.Conversation == "" {
		return cmp.Or(err, store.ErrNotFound)
	}
	slices.Reverse(decisions)
	// A task is shown where it starts.
	task := ""
	for i, d := range decisions {
		if d.Task == task {
			decisions[i].Task = ""
		}
		task = cmp.Or(d.Task, task)
	}
	title := "Conversation"
	if approvals.IsContact(decisions[0]) {
		title = "Requests from a sandbox"
	}
	return v.render("conversation", title, conversationView{decisions, v.older(next), v.link(Path+"/decisions.jsonl", store.Cursor{})})
}
