package provenance

import (
	"slices"
	"strings"
	"testing"
)

// The figures are those of docs/limits.md.
func TestTextPastTheLimitsAsksForNothing(t *testing.T) {
	const request = "Install zod.\n"
	around := func(before, after int) []string {
		return []string{"Hi." + strings.Repeat("\n", before-3) + request + strings.Repeat("\n", after-3) + "Hi."}
	}
	followedBy := func(turns int) []string {
		return append([]string{request}, slices.Repeat([]string{strings.Repeat("Hi.\n", 16<<10)}, turns)...)
	}
	edge := 32<<10 - len(request)
	for name, c := range map[string]struct{ within, past []string }{
		"a turn's start": {around(edge, 40<<10), around(edge+1, 40<<10)},
		"a turn's end":   {around(40<<10, edge), around(40<<10, edge+1)},
		"older turns":    {followedBy(7), followedBy(8)},
	} {
		if !asks(userSaid(c.within...), "install zod") || asks(userSaid(c.past...), "install zod") {
			t.Errorf("%s is not read up to its limit, or is read past it", name)
		}
	}
}
