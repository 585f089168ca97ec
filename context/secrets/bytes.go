package secrets

const (
	upperCase     = "ABCDEFGHIJKLMNOPQRSTUVWXYZ"
	lowerCase     = "abcdefghijklmnopqrstuvwxyz"
	decimals      = "0123456789"
	alphanumerics = upperCase + lowerCase + decimals
)

type byteSet [256]bool

func newByteSet(members string) *byteSet {
	var set byteSet
	for i := range len(members) {
		set[members[i]] = true
	}
	return &set
}

func allBytesBut(others string) *byteSet {
	set := newByteSet(others)
	for b := range set {
		set[b] = !set[b]
	}
	return set
}

// skipBack returns the start of the run of the set's bytes that ends at end.
func (s *byteSet) skipBack(text string, end int) int {
	for end > 0 && s[text[end-1]] {
		end--
	}
	return end
}

// skip returns the first place from at on whose byte is not in the set.
func (s *byteSet) skip(text string, at int) int {
	for at < len(text) && s[text[at]] {
		at++
	}
	return at
}

func (s *byteSet) holdsAll(text string) bool { return s.skip(text, 0) == len(text) }

func isUpper(b byte) bool { return b-'A' < 26 }
func isLower(b byte) bool { return b-'a' < 26 }
func isDigit(b byte) bool { return b-'0' < 10 }

var lowered = func() (table [256]byte) {
	for i := range table {
		table[i] = byte(i)
	}
	copy(table['A':], lowerCase)
	return table
}()

// lowerASCII keeps every offset, which strings.ToLower does not.
func lowerASCII(text string) string {
	lower := []byte(text)
	for i, b := range lower {
		lower[i] = lowered[b]
	}
	return string(lower)
}
