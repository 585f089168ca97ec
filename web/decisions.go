package web

import (
	"cmp"
	"errors"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/hearsay-gateway/hearsay/internal/approvals"
	"github.com/hearsay-gateway/hearsay/internal/display"
	"github.com/hearsay-gateway/hearsay/internal/store"
)

const (
	pageSize  = 50
	maxSearch = 200
)

// A choice is an option of a filter's menu.
type choice struct {
	Value, Label string
	span         time.Duration
	filter       store.Filter
}

var (
	periods = []choice{
		{Value: "all", Label: "All time"}, {Value: "1h", Label: "1 hour", span: time.Hour}, {Value: "24h", Label: "24 hours", span: day},
		{Value: "7d", Label: "7 days", span: 7 * day}, {Value: "30d", Label: "30 days", span: 30 * day},
	}
	results = []choice{
		{Value: "any", Label: "Any result"},
		{Value: "refused", Label: "Asked or denied", filter: store.Filter{OnlyRefusals: true}},
		{Value: "deny", Label: "Denied", filter: store.Filter{Verdict: "deny"}},
		{Value: "ask", Label: "Asked", filter: store.Filter{Verdict: "ask"}},
		{Value: "approved", Label: "Approved", filter: store.Filter{Outcome: store.Approved}},
		{Value: "allow", Label: "Allowed", filter: store.Filter{Verdict: "allow"}},
	}
)

// choose takes the first choice for a field that is empty.
func (v *visit) choose(name string, choices []choice) (choice, error) {
	var values []string
	for _, c := range choices {
		if values = append(values, c.Value); c.Value == v.field(name) || v.field(name) == "" {
			return c, nil
		}
	}
	return choice{}, refuse(http.StatusBadRequest, "%s is one of: %s.", name, strings.Join(values, ", "))
}

// filter reads the query. Whatever it says, a member gets their own decisions.
func (v *visit) filter() (store.Filter, error) {
	result, resultErr := v.choose("result", results)
	period, periodErr := v.choose("period", periods)
	before, cursorErr := v.cursor()
	f := result.filter
	f.Text, f.Owner, f.Key, f.File = v.field("q"), cmp.Or(v.onlyOwner(), v.field("owner")), v.field("key"), v.field("file")
	f.Conversation, f.Before, f.Limit = v.r.Form.Get("conversation"), before, pageSize
	if period.span > 0 {
		f.Since = time.Now().Add(-period.span)
	}
	if len(f.Text) > maxSearch || len(f.File) > maxSearch {
		return f, errLongSearch
	}
	return f, cmp.Or(resultErr, periodErr, cursorErr)
}

var errLongSearch = refuse(http.StatusBadRequest, "A search has %d bytes at most.", maxSearch)

func (v *visit) cursor() (store.Cursor, error) {
	if v.field("before") == "" {
		return store.Cursor{}, nil
	}
	digits, id, _ := strings.Cut(v.field("before"), ".")
	micros, err := strconv.ParseInt(digits, 10, 64)
	if err != nil {
		return store.Cursor{}, refuse(http.StatusBadRequest, "before is not a place in this list.")
	}
	return store.Cursor{Time: time.UnixMicro(micros), ID: id}, nil
}

// link is path with this request's query, from a cursor on.
func (v *visit) link(path string, from store.Cursor) string {
	query := v.r.URL.Query()
	if query.Del("before"); !from.Time.IsZero() {
		query.Set("before", strconv.FormatInt(from.Time.UnixMicro(), 10)+"."+from.ID)
	}
	return (&url.URL{Path: path, RawQuery: query.Encode()}).String()
}

// older is the link to this list's next page, or "" at its end.
func (v *visit) older(next store.Cursor) string {
	if next.Time.IsZero() {
		return ""
	}
	return v.link(v.r.URL.Path, next)
}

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

const exportBatch = 500

// export holds one batch in memory, and no connection to the store while the client reads.
func (v *visit) export() error {
	f, err := v.filter()
	if err != nil {
		return err
	}
	leave, err := v.occupy(v.console.exports)
	if err != nil {
		return err
	}
	defer leave()
	f.Limit = exportBatch
	decisions, next, err := v.Store.Search(v.ctx, f)
	if err != nil {
		return err
	}
	v.w.Header().Set("Content-Type", "application/jsonl")
	v.w.Header().Set("Content-Disposition", `attachment; filename="decisions.jsonl"`)
	for ; err == nil; decisions, next, err = v.Store.Search(v.ctx, f) {
		v.allowTime()
		for _, d := range decisions {
			err = cmp.Or(err, display.WriteJSON(v.w, d))
		}
		if err != nil {
			break
		} else if f.Before = next; next.Time.IsZero() {
			return nil
		}
	}
	v.Logger.Warn("an export broke off", "error", err)
	// A file that was cut short must not look whole.
	panic(http.ErrAbortHandler)
}
