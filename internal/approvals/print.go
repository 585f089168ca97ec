package approvals

import (
	"cmp"
	"fmt"
	"io"
	"os"
	"strings"
	"time"
	"unicode/utf8"

	"golang.org/x/term"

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

// Columns is the width of out if that is a terminal, and else 0.
func Columns(out io.Writer) (columns int) {
	if file, ok := out.(*os.File); ok {
		columns, _, _ = term.GetSize(int(file.Fd()))
	}
	return columns
}

// margin is the width of a field's name with its bar, and of an id with its gap.
const margin = 14

// fold breaks a line before the terminal would. With no room to speak of, it leaves the line whole.
func fold(line string, room int) (parts []string) {
	start, used := 0, 0
	for i, r := range line {
		// Beyond ASCII a character may take two columns.
		width := min(utf8.RuneLen(r), 2)
		if used += width; used > room && room > 1 {
			parts, start, used = append(parts, line[start:i]), i, width
		}
	}
	return append(parts, line[start:])
}

// Print writes the case for a terminal that is so many columns wide. Every line of a text
// from a prompt or a call stands behind the margin, so that none can pass for a line of ours.
func (c Case) Print(out io.Writer, columns int) {
	behind := func(lead, text string) {
		for _, line := range Lines(text) {
			for _, part := range fold(display.Visible(line.Text), columns-margin-1) {
				fmt.Fprintln(out, lead+part)
				lead = strings.Repeat(" ", margin-2) + "│ "
			}
		}
	}
	field := func(name, text string) { behind(fmt.Sprintf("  %-9s │ ", name), text) }
	fmt.Fprintln(out)
	behind(display.Visible(c.ID)+"  ", cmp.Or(display.Cut(c.Summary, 200), "A question"))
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
