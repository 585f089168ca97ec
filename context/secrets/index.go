package secrets

import "slices"

// A search may compare this many bytes for each byte of its text, and a fixed
// allowance on top. Only words and texts built to resemble each other need more.
const (
	comparedPerByte   = 64
	comparedAllowance = 1 << 20
)

// An index finds many words in one pass. Unlike an automaton it takes new words
// between searches at no extra cost, which a conversation needs.
type index[T any] struct {
	width   int // of the prefix by which words are filed; at most 7
	filter  [1 << 10]uint64
	lengths map[uint64][]int
	words   map[string]T
}

func newIndex[T any](width int) *index[T] {
	return &index[T]{width: width, lengths: map[uint64][]int{}, words: map[string]T{}}
}

// prefixMultiplier spreads a prefix over the high bits. Stored fingerprints depend on it.
const prefixMultiplier = 0x9e3779b97f4a7c15

func prefixOf(word string, width int) (prefix uint64) {
	for i := range width {
		prefix = prefix<<8 | uint64(word[i])
	}
	return prefix
}

func filterBit(prefix uint64) (word, bit uint64) {
	hash := prefix * prefixMultiplier >> 48
	return hash >> 6, 1 << (hash & 63)
}

func (x *index[T]) has(word string) bool {
	_, ok := x.words[word]
	return ok
}

// add files a word, unless it is there already or is shorter than the prefix.
func (x *index[T]) add(word string, meaning T) {
	if len(word) < x.width || x.has(word) {
		return
	}
	prefix := prefixOf(word, x.width)
	at, bit := filterBit(prefix)
	x.filter[at] |= bit
	x.words[word] = meaning
	if i, ok := slices.BinarySearch(x.lengths[prefix], len(word)); !ok {
		x.lengths[prefix] = slices.Insert(x.lengths[prefix], i, len(word))
	}
}

// find reports each occurrence of each word, from left to right. It returns
// false if it gave up, in order to stay linear.
func (x *index[T]) find(text string, found func(start, end int, meaning T)) bool {
	budget := int64(len(text))*comparedPerByte + comparedAllowance
	var prefix uint64
	mask := uint64(1)<<(8*x.width) - 1
	for i := range len(text) {
		prefix = (prefix<<8 | uint64(text[i])) & mask
		if at, bit := filterBit(prefix); x.filter[at]&bit == 0 || i+1 < x.width {
			continue
		}
		start := i + 1 - x.width
		for _, length := range x.lengths[prefix] {
			if start+length > len(text) {
				break
			}
			if budget -= int64(length); budget < 0 {
				return false
			}
			if meaning, ok := x.words[text[start:start+length]]; ok {
				found(start, start+length, meaning)
			}
		}
	}
	return true
}
