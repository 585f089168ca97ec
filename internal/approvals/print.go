package approvals

import (
	"fmt"
	"io"
	"strings"
	"time"

	"github.com/hearsay-gateway/hearsay/internal/display"
	"github.com/hearsay-gateway/hearsay/internal/store"
)

// State says in a few words where the question stands. It holds a person's name.
func (c Case) State() string {
	answer := "denied by " + c.AnsweredBy
	if c.Scope == store.Once {
		answer = "allowed once by " + c.AnsweredBy
	} else if c.Scope != "" {
		answer = "allowed for the " + string(c.Scope) + " by " + c.AnsweredBy
	}
	switch {
	case c.IsHeld():
		return "an agent waits, " + time.Until(c.HeldUntil).Round(time.Second).String() + " left"
	case c.IsOpen():
		return "open for a retry"
	case c.AnsweredBy == "":
		return "lapsed"
	case c.Stands():
		return answer + " until " + c.Expires.Local().Format("2006-01-02 15:04")
	case c.Status == store.Revoked || c.Status == store.Used:
		return answer + ", and " + string(c.Status)
	}
	return answer + ", and ended"
}

// Print writes the case for a terminal. Every line of a text from a prompt or a
// call stands behind the margin, so that none can pass for a line of ours.
func (c Case) Print(out io.Writer) {
	field := func(name, text string) {
		for _, line := range Lines(text) {
			fmt.Fprintf(out, "  %-9s │ %s\n", name, display.Visible(line.Text))
			name = ""
		}
	}
	fmt.Fprintf(out, "\n%s\n", display.Visible(c.ID+"  "+display.Cut(c.Summary, 200)))
	field("state", c.State())
	field("from", strings.Join(strings.Fields(c.Owner+" "+c.Agent+" "+c.Workspace), " "))
	field("task", c.Task)
	for _, call := range c.Calls {
		field("tool", call.Tool)
		for _, argument := range call.Arguments {
			field("", strings.TrimPrefix(argument.Name+": ", ": ")+argument.Value)
		}
		if call.IsCut {
			field("note", "The call is longer than its record, so its end is not shown.")
		}
		for _, r := range call.Actions {
			field(r.Verdict.String(), string(r.Action.Kind)+" "+r.Action.Target+"\n"+r.Reason)
		}
		for _, e := range call.Excerpts {
			field("named in", e.Path)
			for _, line := range e.Lines {
				marker := map[bool]string{true: ">", false: " "}[line.Number == e.Line]
				field("", fmt.Sprintf("%s %3d  %s", marker, line.Number, display.Cut(line.Text, 1000)))
			}
		}
	}
	for _, cover := range c.Covers {
		field("grant", cover.Grant+", "+cover.Reach)
	}
	field("reason", c.Reason)
}
