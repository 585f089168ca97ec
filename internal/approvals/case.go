package approvals

import (
	"context"
	"slices"
	"strings"
	"time"

	"github.com/hearsay-gateway/hearsay/internal/store"
	"github.com/hearsay-gateway/hearsay/policy"
	"github.com/hearsay-gateway/hearsay/toolcalls/action"
)

// A Case is a question with what it takes to answer it.
type Case struct {
	store.Question
	// MayAnswer says that the person who is shown it may answer, or take the answer back.
	MayAnswer bool `json:"may_answer"`
	// Covers is what an approval for a conversation or a workspace lets through.
	Covers []Cover `json:"covers"`

	Task  string `json:"task,omitempty"`
	Agent string `json:"agent,omitempty"`
	Model string `json:"model,omitempty"`
	Calls []Call `json:"calls,omitempty"`
	// IsContact says that a program in a sandbox asked, and no model.
	IsContact bool `json:"is_contact,omitzero"`
}

// IsOpen reports whether it can still be answered.
func (c Case) IsOpen() bool { return c.Status == store.Pending && time.Now().Before(c.Expires) }

// IsHeld reports whether an agent is waiting for the answer.
func (c Case) IsHeld() bool { return c.IsOpen() && time.Now().Before(c.HeldUntil) }

// Stands reports whether it has an answer that still holds.
func (c Case) Stands() bool {
	return (c.Status == store.Allowed || c.Status == store.Denied) && time.Now().Before(c.Expires)
}

// A Cover is a grant, with how far it reaches in words.
type Cover struct {
	Grant string `json:"grant"`
	Reach string `json:"reach"`
}

func coverOf(need policy.Need) Cover {
	kind, _, _ := strings.Cut(need.Grant, " ")
	reach := "with any other arguments"
	switch kind := action.Kind(kind); {
	case need.Exact:
		reach = "in this very call only"
	case kind == action.Read, kind == action.Write:
		reach = "and, if that is a folder, the ordinary files in it"
	case kind == action.Install:
		reach = "in any version"
	case kind == action.Fetch && strings.HasSuffix(need.Grant, " (send)"):
		reach = "sending to and reading any address there"
	case kind == action.Fetch:
		reach = "reading any address there"
	}
	return Cover{need.Grant, reach}
}

func (d Desk) inBrief(q store.Question) Case {
	c := Case{Question: q, MayAnswer: d.Person.MayAnswer(q)}
	if q.Status == store.Denied && !d.Person.IsApprover && q.AnsweredBy != d.Person.Name {
		c.MayAnswer = false
	}
	for _, need := range q.Needs {
		need.Exact = need.Exact || q.Scope == store.Once
		if cover := coverOf(need); !slices.Contains(c.Covers, cover) {
			c.Covers = append(c.Covers, cover)
		}
	}
	return c
}

func (d Desk) inFull(ctx context.Context, q store.Question, grounds *Grounds) (Case, error) {
	c := d.inBrief(q)
	decisions, err := d.Store.Decisions(ctx, store.Filter{ID: q.ID})
	if err != nil || len(decisions) == 0 {
		return c, err
	}
	c.Task, c.Agent, c.Model, c.IsContact = decisions[0].Task, decisions[0].Agent, decisions[0].Model, IsContact(decisions[0])
	c.Calls, err = grounds.Calls(ctx, decisions[0])
	return c, err
}
