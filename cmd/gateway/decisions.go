package main

import (
	"context"
	"fmt"
	"io"
	"slices"
	"text/tabwriter"
	"time"

	"github.com/hearsay-gateway/hearsay/internal/display"
	"github.com/hearsay-gateway/hearsay/internal/store"
)

type decisionsCommand struct {
	ID string `arg:"" optional:"" help:"Show this decision in full."`
	dataFlags
	Refused bool `help:"Leave out the turns that were allowed."`
	Limit   int  `default:"20" help:"How many of the newest to list; 0 for all."`
	JSON    bool `help:"Print JSON, one decision to a line."`
}

func (c *decisionsCommand) Run(ctx context.Context, term *terminal) error {
	records, err := c.openExisting(ctx)
	if err != nil {
		return err
	}
	defer records.Close()
	decisions, err := records.Decisions(ctx, store.Filter{ID: c.ID, OnlyRefusals: c.Refused, Limit: c.Limit})
	if err != nil {
		return err
	}
	if c.ID != "" && len(decisions) == 0 {
		return fmt.Errorf("no decision has the id %q", c.ID)
	}
	table := tabwriter.NewWriter(term.out, 0, 0, 2, ' ', 0)
	for _, d := range slices.Backward(decisions) {
		switch {
		case c.JSON:
			if err := display.WriteJSON(term.out, d); err != nil {
				return err
			}
		case c.ID != "":
			printDecision(term.out, d)
		default:
			fmt.Fprintf(table, "%s\t%s\t%s\t%s\t%s\n", d.Time.Format(time.DateTime), d.ID, d.Verdict, d.Outcome, display.Visible(display.Cut(d.Summary, 100)))
		}
	}
	return table.Flush()
}

func printDecision(out io.Writer, d store.Decision) {
	for _, field := range [][2]string{
		{"verdict", d.Verdict + ", " + string(d.Outcome)}, {"time", d.Time.Format(time.DateTime)}, {"policy", d.Policy}, {"owner", d.Owner},
		{"agent", d.Agent}, {"model", d.Model}, {"arm", d.Arm}, {"conversation", d.Conversation}, {"workspace", d.Workspace},
		{"question", d.Question}, {"trace", d.Trace}, {"task", d.Task},
	} {
		if field[1] != "" {
			fmt.Fprintf(out, "%-13s %s\n", field[0], display.Visible(field[1]))
		}
	}
	for _, call := range d.Calls {
		fmt.Fprintf(out, "\n%s\n", display.Visible(call.Tool+" "+call.Arguments))
		printRulings(out, call.Actions)
	}
}
