package conversation

import (
	"crypto/aes"
	"crypto/cipher"
	"crypto/rand"
	"encoding/binary"
	"sync"
)

// A Sum names content in a cache. It is keyed, with a key that never leaves the
// process, so nobody can prepare two texts that have the same.
type Sum [aes.BlockSize]byte

// A Sum is GCM's hash, enciphered: a MAC several times as quick as SHA-256.
// The nonce can be fixed because no tag is ever shown.
var (
	hasher, _ = cipher.NewGCM(randomCipher()) // It fails only for another block size.
	sealer    = randomCipher()
	nonce     = make([]byte, 12)

	scratches = sync.Pool{New: func() any { return new(scratch) }}
)

func randomCipher() cipher.Block {
	key := make([]byte, 16)
	rand.Read(key)
	block, _ := aes.NewCipher(key) // It fails only for another key size.
	return block
}

type scratch struct {
	message []byte
	sum     Sum
}

// SumOf names data together with the labels that say what it is.
func SumOf(data []byte, labels ...string) Sum {
	s := scratches.Get().(*scratch)
	defer scratches.Put(s)
	s.message = s.message[:0]
	for _, label := range labels {
		s.message = append(binary.AppendUvarint(s.message, uint64(len(label))), label...)
	}
	// The tag covers the labels as a message, and data as what goes with it.
	s.message = hasher.Seal(s.message[:0], nonce, s.message, data)
	sealer.Encrypt(s.sum[:], s.message[len(s.message)-len(s.sum):])
	return s.sum
}

// Sum names the text as it was sent.
func (t *Text) Sum() Sum {
	if t.sum == (Sum{}) {
		t.sum = SumOf(t.Raw)
	}
	return t.sum
}

// Sum names the span's place and the text that it is in.
func (s Span) Sum() Sum {
	text := s.Text.Sum()
	place := text[:]
	for _, at := range []int{s.Start, s.FileStart, s.End} {
		place = binary.AppendUvarint(place, uint64(at))
	}
	return SumOf(place, "span")
}

// Sum names all of the call but its id.
func (p *PastCall) Sum() Sum {
	if p.sum == (Sum{}) {
		form := "json"
		if p.Freeform {
			form = "freeform"
		}
		p.sum = SumOf(p.Raw, p.Namespace, p.Name, form)
	}
	return p.sum
}
