package provenance

import (
	"slices"
	"strings"
)

const (
	// maxTurn bounds the bytes of a turn or file that is read.
	maxTurn = 512 << 10
	// maxRequests bounds the requests that are kept of one turn, and maxRefusals its refusals.
	maxRequests = 1024
	maxRefusals = 4096
	// maxHearing bounds the bytes that they take, so that the cache can hold them.
	maxHearing = 2 << 20
)

// A hearing is what one turn or vetted file says. It is shared, and never changed.
type hearing struct {
	requests []request
	refusals []Wish
	// named holds, as refusals, all orders in it, even those that do not count. A "stop!" after it means these.
	named []Wish
	// objection is how far it takes back the turns before it.
	objection objection
	// isOnlyOrders says that all of it only adds to the work, so that earlier orders outlast it.
	isOnlyOrders bool
	// agrees says that it opens with a yes, and has no reservation.
	agrees bool
}

// unheard stands for a text that is past a bound, and so could refuse anything.
func unheard() *hearing { return &hearing{refusals: EveryWish(), named: EveryWish(), objection: halt} }

func sortedSet(wishes []Wish) []Wish {
	slices.SortFunc(wishes, compareWishes)
	return slices.Compact(wishes)
}

// detached returns a copy that keeps no part of the text in memory.
func (h hearing) detached() *hearing {
	h.requests, h.refusals, h.named = slices.Clone(h.requests), cloneWishes(h.refusals), cloneWishes(h.named)
	for i, r := range h.requests {
		h.requests[i].Object, h.requests[i].word = strings.Clone(r.Object), word{at: r.word.at}
	}
	return &h
}

func cloneWishes(wishes []Wish) (clones []Wish) {
	for _, wish := range wishes {
		clones = append(clones, Wish{Intent: wish.Intent, Object: strings.Clone(wish.Object)})
	}
	return clones
}

func (h *hearing) size() (bytes int) {
	const each = 96
	for _, r := range h.requests {
		bytes += each + len(r.Object)
	}
	for _, wish := range slices.Concat(h.refusals, h.named) {
		bytes += each + len(wish.Object)
	}
	return bytes
}
