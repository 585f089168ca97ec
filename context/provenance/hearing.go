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

// A hearing is what one turn or vetted file says. It is shared and never changed, and keeps no part of the text.
type hearing struct {
	requests []request
	refusals []Wish
	// named holds, as refusals, all orders in it, even those that do not count. A "stop!" after it means these.
	named []Wish
	// objection is how far it takes back the turns before it.
	objection objection
	// onlyAdds says that all of it adds to the work, so that earlier requests outlast it.
	onlyAdds bool
	// agrees says that it opens with a yes, and has no reservation.
	agrees bool
}

func (g grammar) hear(text string, isFile bool) *hearing {
	if len(text) > maxTurn {
		return unheard()
	}
	h := hearing{onlyAdds: true}
	readings := g.read(text)
	for _, r := range readings {
		h.refusals = append(h.refusals, asRefusals(r.refusals)...)
		h.named = append(h.named, asRefusals(r.orders)...)
		h.onlyAdds = h.onlyAdds && r.onlyAdds()
	}
	if isFile {
		h.hearFile(readings)
	} else {
		h.hearTurn(readings)
		h.agrees = h.objection == noObjection && agrees(readings)
	}
	h.named = slices.DeleteFunc(h.named, func(wish Wish) bool { return wish.Intent == Read })
	h.refusals, h.named = sortedSet(h.refusals), sortedSet(h.named)
	if len(h.named) > maxRequests {
		h.named = EveryWish()
	}
	h.requests = slices.Clone(h.requests[:min(len(h.requests), maxRequests)])
	if len(h.refusals) > maxRefusals || h.size() > maxHearing {
		return unheard()
	}
	return &h
}

func asRefusals(requests []request) (refusals []Wish) {
	for _, r := range requests {
		wish := r.asRefusal()
		refusals = append(refusals, Wish{Intent: wish.Intent, Object: strings.Clone(wish.Object)})
	}
	return refusals
}

// unheard stands for a text that is past a bound, and so could refuse anything.
func unheard() *hearing { return &hearing{refusals: EveryWish(), named: EveryWish(), objection: halt} }

func sortedSet(wishes []Wish) []Wish {
	slices.SortFunc(wishes, compareWishes)
	return slices.Clone(slices.Compact(wishes))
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
