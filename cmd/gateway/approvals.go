package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"text/tabwriter"
	"time"

	"github.com/hearsay-gateway/hearsay/internal/approvals"
	"github.com/hearsay-gateway/hearsay/internal/display"
	"github.com/hearsay-gateway/hearsay/internal/store"
)

type approvalsCommand struct {
	List   approvalsList   `cmd:"" help:"List the open questions and the answers that still hold, or show one."`
	Watch  approvalsWatch  `cmd:"" help:"Make agents wait for you, and show each question. On a terminal, answer with a key."`
	Allow  approvalsAllow  `cmd:"" help:"Allow a question: once, unless a flag says more."`
	Deny   approvalsDeny   `cmd:"" help:"Deny a question."`
	Revoke approvalsRevoke `cmd:"" help:"Take an answer back."`
}

// tokenVariable has no flag, since other users can read a command line.
const tokenVariable = "HEARSAY_TOKEN"

type deskFlags struct {
	URL string `env:"HEARSAY_CONSOLE_URL" placeholder:"URL" help:"A hosted gateway; HEARSAY_TOKEN then holds a personal token from its console. Without it, the store is used directly, as this machine's admin."`
	dataFlags
}

func (f deskFlags) at(ctx context.Context, work func(approvals.Answerer) error) error {
	if f.URL != "" {
		token := strings.TrimSpace(os.Getenv(tokenVariable))
		// A key that was put there by mistake goes nowhere.
		if !strings.HasPrefix(token, string(store.PersonalToken)) {
			return fmt.Errorf("%s must hold a personal token, which starts with %s; create one on the console's account page", tokenVariable, store.PersonalToken)
		}
		client, err := approvals.NewClient(f.URL, token)
		if err != nil {
			return err
		}
		return work(client)
	}
	records, err := f.openExisting(ctx)
	if err != nil {
		return err
	}
	defer records.Close()
	err = work(approvals.Desk{Store: records, Person: store.Person{Name: approvals.LocalAdmin, IsApprover: true}, SeesAll: true})
	if errors.Is(err, store.ErrNotFound) {
		return errors.New("no question has that id; see: gateway approvals list")
	}
	return err
}

type approvalsList struct {
	ID string `arg:"" optional:"" help:"Show this question in full."`
	deskFlags
	JSON bool `help:"Print JSON, one question to a line."`
}

func (c *approvalsList) Run(ctx context.Context, term *terminal) error {
	return c.at(ctx, func(desk approvals.Answerer) error {
		cases, err := c.cases(ctx, desk)
		if err != nil {
			return err
		} else if len(cases) == 0 && !c.JSON {
			fmt.Fprintln(term.err, "No question is open, and no answer holds.")
		}
		table := tabwriter.NewWriter(term.out, 0, 0, 2, ' ', 0)
		for _, q := range cases {
			switch {
			case c.JSON:
				err = errors.Join(err, display.WriteJSON(term.out, q))
			case c.ID != "":
				q.Print(term.out, approvals.Columns(term.out))
			default:
				fmt.Fprintf(table, "%s\t%s\t%s\t%s\t%s\n", display.Visible(q.ID), q.Asked.Local().Format(time.DateTime),
					display.Visible(q.Owner), display.Visible(q.State()), display.Visible(display.Cut(q.Summary, 100)))
			}
		}
		return errors.Join(err, table.Flush())
	})
}

func (c *approvalsList) cases(ctx context.Context, desk approvals.Answerer) ([]approvals.Case, error) {
	if c.ID != "" {
		one, err := desk.Case(ctx, c.ID)
		return []approvals.Case{one}, err
	}
	board, err := desk.Board(ctx)
	return slices.Concat(board.Open, board.Standing), err
}

type approvalsWatch struct {
	deskFlags
	Days int `default:"7" help:"How long an approval for a workspace lasts."`
}

func (c *approvalsWatch) Run(ctx context.Context, term *terminal) error {
	if c.Days < 1 || c.Days > store.MaxDays {
		return fmt.Errorf("--days takes 1 to %d", store.MaxDays)
	}
	return c.at(ctx, func(desk approvals.Answerer) error { return approvals.Watch(ctx, desk, term.in, term.out, c.Days) })
}

type questionFlags struct {
	ID string `arg:"" help:"The question's id, or that of a decision which asked it."`
	deskFlags
}

// change makes a change to the question, and says where it then stands.
func (f questionFlags) change(ctx context.Context, term *terminal, change func(approvals.Answerer) error) error {
	return f.at(ctx, func(desk approvals.Answerer) error {
		if err := change(desk); err != nil {
			return err
		}
		q, err := desk.Case(ctx, f.ID)
		if err == nil {
			fmt.Fprintln(term.out, display.Visible(q.Summary+": "+q.State()))
		}
		return err
	})
}

type approvalsAllow struct {
	questionFlags
	Conversation bool `xor:"scope" help:"For this conversation, for 24 hours."`
	Workspace    *int `xor:"scope" placeholder:"DAYS" help:"For this workspace, for 1 to 90 days."`
}

func (c *approvalsAllow) Run(ctx context.Context, term *terminal) error {
	answer := store.Answer{Scope: store.Once}
	if c.Conversation {
		answer.Scope = store.ForConversation
	} else if c.Workspace != nil {
		answer = store.Answer{Scope: store.ForWorkspace, Days: *c.Workspace}
	}
	return c.change(ctx, term, func(desk approvals.Answerer) error { return desk.Answer(ctx, c.ID, answer) })
}

type approvalsDeny struct {
	questionFlags
	Reason string `placeholder:"TEXT" help:"Why. The model is told."`
}

func (c *approvalsDeny) Run(ctx context.Context, term *terminal) error {
	return c.change(ctx, term, func(desk approvals.Answerer) error { return desk.Answer(ctx, c.ID, store.Answer{Reason: c.Reason}) })
}

type approvalsRevoke struct{ questionFlags }

func (c *approvalsRevoke) Run(ctx context.Context, term *terminal) error {
	return c.change(ctx, term, func(desk approvals.Answerer) error { return desk.Revoke(ctx, c.ID) })
}
