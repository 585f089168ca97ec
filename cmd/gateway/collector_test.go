package main

import "testing"

func TestTheHeapGrowsByAFixedHeadroomOrATenth(t *testing.T) {
	for live, want := range map[uint64]int{0: 500, 4<<20 - 1: 500, 48<<20 - 1: 100, 600 << 20: 10} {
		if got := percentFor(live); got != want {
			t.Errorf("%d bytes live: %d%%, want %d%%", live, got, want)
		}
	}
}
