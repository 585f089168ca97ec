package store

import "crypto/rand"

// NewID has letters only, because agents retry an error that holds a number
// such as 502.
func NewID() string {
	id := make([]byte, 12)
	rand.Read(id)
	return Letters(id)
}

// Letters spells each byte as a letter.
func Letters(bytes []byte) string {
	letters := make([]byte, len(bytes))
	for i, b := range bytes {
		letters[i] = 'a' + b%26
	}
	return string(letters)
}
