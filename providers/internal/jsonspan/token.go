package jsonspan

import (
	"encoding/binary"
	"math/bits"
)

// Each function here that returns a place and false has found a fault there.

func isAt(data []byte, at int, b byte) bool { return at < len(data) && data[at] == b }

func skipSpace(data []byte, at int) int {
	for at < len(data) && data[at] <= ' ' && (data[at] == ' ' || data[at] == '\n' || data[at] == '\t' || data[at] == '\r') {
		at++
	}
	return at
}

// tokenEnd passes the token with which a value starts.
func tokenEnd(data []byte, at int) (end int, ok bool) {
	switch data[at] {
	case '"':
		return stringEnd(data, at+1)
	case '{', '[':
		return at + 1, true
	case 'n':
		return wordEnd(data, at, "null")
	case 't':
		return wordEnd(data, at, "true")
	case 'f':
		return wordEnd(data, at, "false")
	}
	return numberEnd(data, at)
}

func wordEnd(data []byte, at int, word string) (end int, ok bool) {
	for i := range len(word) {
		if !isAt(data, at+i, word[i]) {
			return at + i, false
		}
	}
	return at + len(word), true
}

func numberEnd(data []byte, at int) (end int, ok bool) {
	if isAt(data, at, '-') {
		at++
	}
	if isAt(data, at, '0') {
		at, ok = at+1, true
	} else {
		at, ok = digitsEnd(data, at)
	}
	if ok && isAt(data, at, '.') {
		at, ok = digitsEnd(data, at+1)
	}
	if ok && (isAt(data, at, 'e') || isAt(data, at, 'E')) {
		if at++; isAt(data, at, '+') || isAt(data, at, '-') {
			at++
		}
		at, ok = digitsEnd(data, at)
	}
	return at, ok
}

func digitsEnd(data []byte, at int) (end int, ok bool) {
	end = at
	for end < len(data) && data[end]-'0' < 10 {
		end++
	}
	return end, end > at
}

// stringEnd passes the rest of a string, from after its opening quote.
func stringEnd(data []byte, at int) (end int, ok bool) {
	const ones, highs = 0x0101010101010101, 0x8080808080808080
	for ; at+8 <= len(data); at += 8 {
		// The lowest bit set marks the first quote, backslash or control character.
		word := binary.LittleEndian.Uint64(data[at:])
		marks := (((word ^ ones*'"') - ones) | ((word ^ ones*'\\') - ones) | (word - ones*' ')) &^ word & highs
		if marks != 0 {
			if at += bits.TrailingZeros64(marks) / 8; data[at] == '"' {
				return at + 1, true
			}
			break
		}
	}
	return escapedStringEnd(data, at)
}

// Source code has an escape every few bytes, and a branch on each would be
// mispredicted. So such a string goes through an automaton that has no branch:
// a state is the place, in a byte's row of steps, of the state that follows.
const (
	inText uint64 = iota * stateBits
	inEscape
	fourDigitsLeft
	threeDigitsLeft
	twoDigitsLeft
	oneDigitLeft
	closed
	broken

	stateBits = 6
	stateMask = 1<<stateBits - 1
)

var steps = func() (rows [256]uint64) {
	for b := range rows {
		for state := inText; state <= broken; state += stateBits {
			rows[b] |= step(state, byte(b)) << state
		}
	}
	return rows
}()

func step(state uint64, b byte) uint64 {
	switch state {
	case inText:
		switch {
		case b == '"':
			return closed
		case b == '\\':
			return inEscape
		case b >= ' ':
			return inText
		}
	case inEscape:
		switch b {
		case '"', '\\', '/', 'b', 'f', 'n', 'r', 't':
			return inText
		case 'u':
			return fourDigitsLeft
		}
	case closed:
		return closed
	case broken:
	default:
		if b-'0' < 10 || (b|0x20)-'a' < 6 {
			return (state + stateBits) % closed
		}
	}
	return broken
}

func escapedStringEnd(data []byte, at int) (end int, ok bool) {
	state, rows := inText, &steps
	for ; at+16 <= len(data); at += 16 {
		b := (*[16]byte)(data[at:])
		s := rows[b[3]] >> (rows[b[2]] >> (rows[b[1]] >> (rows[b[0]] >> (state & stateMask) & stateMask) & stateMask) & stateMask)
		s = rows[b[7]] >> (rows[b[6]] >> (rows[b[5]] >> (rows[b[4]] >> (s & stateMask) & stateMask) & stateMask) & stateMask)
		s = rows[b[11]] >> (rows[b[10]] >> (rows[b[9]] >> (rows[b[8]] >> (s & stateMask) & stateMask) & stateMask) & stateMask)
		s = rows[b[15]] >> (rows[b[14]] >> (rows[b[13]] >> (rows[b[12]] >> (s & stateMask) & stateMask) & stateMask) & stateMask)
		if s&stateMask >= closed {
			break
		}
		state = s
	}
	for ; at < len(data); at++ {
		switch state = rows[data[at]] >> (state & stateMask) & stateMask; state {
		case closed:
			return at + 1, true
		case broken:
			return at, false
		}
	}
	return at, false
}
