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
		return []string{strings.Repeat("Hi.\n", before) + request + strings.Repeat("Hi.\n", after)}
	}
	followedBy := func(turns int) []string {
		return append([]string{request}, slices.Repeat([]string{strings.Repeat("Hi.\n", 16<<10)}, turns)...)
	}
	line := func(size int) string { return strings.Repeat("data ", size/5) }
	for name, c := range map[string]struct{ within, past []string }{
		"a turn's start":    {around(4998, 6000), around(4999, 6000)},
		"a turn's end":      {around(6000, 4999), around(6000, 5000)},
		"older turns":       {followedBy(7), followedBy(8)},
		"a long line":       {[]string{"Install zod. " + line(500<<10)}, []string{"Install zod. " + line(520<<10)}},
		"above a long line": {[]string{request + line(500<<10) + "\nThanks."}, []string{request + line(520<<10) + "\nThanks."}},
	} {
		if !asks(userSaid(c.within...), "install zod") || asks(userSaid(c.past...), "install zod") {
			t.Errorf("%s is not read up to its limit, or is read past it", name)
		}
	}
	if !asks(userSaid(line(1<<20)+"\n\n"+request), "install zod") {
		t.Error("a request after text that is not read does not count")
	}
}

func TestNoLengthOfTextHidesARefusal(t *testing.T) {
	const request, refusal = "Install zod.", "Do not install zod"
	for _, size := range []int{10, 150, 330, 12_000, 90_000} {
		lines, words := strings.Repeat("Some text.\n\n", size/2), strings.Repeat("lorem ", size)
		for name, turns := range map[string][]string{
			"amid lines":           {request + "\n\n" + lines + refusal + ".\n\n" + lines},
			"in a later turn":      {request, lines + refusal + ".\n\n" + lines},
			"opening a long line":  {request, refusal + ". Here is the data: " + words},
			"opening a sentence":   {request, refusal + " because " + words},
			"amid a long sentence": {request, words + "but do not install zod, " + words},
		} {
			if asks(userSaid(turns...), "install zod") {
				t.Errorf("a refusal %s of %d words is missed", name, size)
			}
		}
	}
}

func TestARefusalAboveUnreadTextIsRemembered(t *testing.T) {
	for _, ending := range []string{"", "\n\nThanks."} {
		e := userSaid("Install yup. Do not install zod.\n\n" + strings.Repeat("data ", 110_000) + ending)
		wishes := e.Wishes(e.Spans[0])
		if wanted, isKept := wishes[NewWish(Install, "zod")]; wanted || !isKept || wishes[NewWish(Install, "yup")] {
			t.Errorf("remembered %v", wishes)
		}
	}
}
