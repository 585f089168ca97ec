package secrets

import (
	"strings"

	"github.com/hearsay-gateway/hearsay/context/conversation"
)

const (
	// maxValues bounds the values that one conversation can teach.
	maxValues = 10_000
	// minValueBytes is the length below which a value turns up by chance.
	minValueBytes = 6
)

// A value is a secret to look for wherever it turns up.
type value struct {
	text string
	label
}

// known holds the values that a conversation has shown so far.
type known struct {
	index *index[label]
	count int
	// digest identifies the values, their labels and their order.
	digest conversation.Sum
	// overflowed says that a value did not fit. Any text may then hold one.
	overflowed bool
}

var tooMany = newLabel("too many secrets to track", "too-many-secrets-to-track", "")

func everything(text string) []match {
	if text == "" {
		return nil
	}
	return []match{{end: len(text), label: tooMany}}
}

func (k *known) empty() bool { return k.count == 0 }

func (k *known) add(values []value) {
	for _, v := range values {
		if k.index == nil {
			k.index = newIndex[label](minValueBytes)
		}
		if k.overflowed {
			return
		}
		if k.index.has(v.text) {
			continue
		}
		k.digest = conversation.SumOf(k.digest[:], v.text, v.kind, v.placeholder)
		if k.overflowed = k.count == maxValues; k.overflowed {
			return
		}
		k.count++
		k.index.add(v.text, v.label)
		// A form that escapes nothing else still writes a space as a plus sign.
		k.index.add(strings.ReplaceAll(v.text, " ", "+"), v.label)
	}
}

// locate finds the values in a text, encoded or not.
func (k *known) locate(text string) []match {
	if k.overflowed {
		return everything(text)
	}
	return throughEncodings(text, minValueBytes, func(text string, _ bool) []match { return k.find(text) })
}

func (k *known) find(text string) []match {
	var matches []match
	finished := k.index.find(text, func(start, end int, l label) {
		matches = append(matches, match{start, end, l})
	})
	if !finished {
		return everything(text)
	}
	return matches
}
