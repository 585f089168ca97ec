package main

import "testing"

func TestTheHeapGrowsByAFixedHeadroomOrATenth(t *testing.T) {
	for live, want := range map[uint64]int{0: 400, 4<<20 - 1: 400, 16<<20 - 1: 100, 600 << 20: 10} {
		if got := percentFor(live); got != want {
			t.Errorf("%d bytes live: %d%%, want %d%%", live, got, want)
		}
	}
}
