package web

import (
	"context"
	"errors"
	"time"

	"github.com/hearsay-gateway/hearsay/internal/store"
)

// A chart is stacked bars, in a box that is one unit wide for each and 100 high.
type chart struct {
	Bars  []bar
	Total store.Tally
	// Top is the count at the top of the box.
	Top int
	// Step says how long a bar is, and Form how its time is written.
	Step, Form string
	Ticks      []time.Time
}

type bar struct {
	store.Tally
	Parts []barPart
}

type barPart struct {
	Tone      string
	Y, Height float64
}

const (
	chartBars  = 48
	chartTicks = 4
)

var chartSteps = []struct {
	span       time.Duration
	name, form string
}{
	{5 * time.Second, "5 seconds", "clock"}, {15 * time.Second, "15 seconds", "clock"}, {time.Minute, "minute", "minute"},
	{2 * time.Minute, "2 minutes", "minute"}, {5 * time.Minute, "5 minutes", "minute"}, {15 * time.Minute, "15 minutes", "minute"},
	{time.Hour, "hour", "hour"}, {2 * time.Hour, "2 hours", "hour"}, {4 * time.Hour, "4 hours", "hour"}, {12 * time.Hour, "12 hours", "day"},
	{day, "day", "day"}, {2 * day, "2 days", "day"}, {7 * day, "week", "day"}, {28 * day, "4 weeks", "day"}, {364 * day, "year", "date"},
}

func (v *visit) chart(f store.Filter) (counted[*chart], error) {
	key := v.field("result") + " " + v.field("period") + " " + f.Owner
	return v.console.charts.get(v, key, func(ctx context.Context) (*chart, error) { return drawChart(ctx, v.Store, f) })
}

// drawChart covers the filter's period, or as much of it as has records. It is nil if none has.
func drawChart(ctx context.Context, records *store.Store, f store.Filter) (*chart, error) {
	oldest, err := records.FirstDecision(ctx, f.Owner)
	if errors.Is(err, store.ErrNotFound) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	if f.Since.After(oldest) {
		oldest = f.Since
	}
	now, step := time.Now(), chartSteps[0]
	for _, step = range chartSteps {
		if now.Sub(oldest) <= (chartBars-1)*step.span {
			break
		}
	}
	// As few bars as cover it, but the same number between any two ticks, and not so few that they are fat.
	n := min(chartBars, max(chartBars/2, (int(now.Sub(oldest)/step.span)+1+chartTicks)/chartTicks*chartTicks))
	f.Since = oldest
	tallies, err := records.Tallies(ctx, f, now.Truncate(step.span).Add(-time.Duration(n-1)*step.span), step.span, n)
	if err != nil {
		return nil, err
	}
	c := &chart{Step: step.name, Form: step.form}
	for i, t := range tallies {
		c.Total.Allow, c.Total.Ask, c.Total.Deny = c.Total.Allow+t.Allow, c.Total.Ask+t.Ask, c.Total.Deny+t.Deny
		if c.Top = max(c.Top, t.Allow+t.Ask+t.Deny); i%(n/chartTicks) == 0 {
			c.Ticks = append(c.Ticks, t.Start)
		}
	}
	if c.Top == 0 {
		return nil, nil
	}
	for _, t := range tallies {
		c.Bars = append(c.Bars, stack(t, c.Top))
	}
	return c, nil
}

// stack puts refusals at the foot, where they can be compared, and draws even one.
func stack(t store.Tally, top int) bar {
	b, y := bar{Tally: t}, 100.0
	for i, count := range []int{t.Deny, t.Ask, t.Allow} {
		if count > 0 {
			height := max(1, 98*float64(count)/float64(top))
			y -= height
			b.Parts = append(b.Parts, barPart{[]string{"deny", "ask", "allow"}[i], y, height})
		}
	}
	return b
}
