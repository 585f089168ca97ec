// Package jsonspan scans JSON once and keeps where each value stands, so that a
// few values can be read or replaced while every other byte stays as it came.
//
// Reading is strict about what two parsers could read differently. A repeated
// key fails the scan. A value of the wrong type, or a key that differs only in
// case from the one asked for, is remembered and reported by Value.Err.
package jsonspan

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"math"
	"slices"
	"sync"
	"unicode/utf8"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/hearsay-gateway/hearsay/providers"
)

// A Document indexes one JSON text. Parsing another reuses its memory and
// invalidates the values of the one before.
type Document struct {
	data  []byte
	nodes []node
	err   error
}

// A node is one value. Nodes stand in the order of their first bytes.
type node struct {
	// nameStart and nameEnd span the quoted key of an object's member.
	nameStart, nameEnd int32
	start, end         int32
	parent             int32
	// next is the first node that is not inside this one.
	next int32
	// oddName is set for a key with an escape or a byte outside ASCII.
	oddName bool
}

type scanner struct {
	input   bytes.Buffer
	decoder jsontext.Decoder
}

var (
	scanners = sync.Pool{New: func() any { return new(scanner) }}
	// JavaScript clients that cut a string inside an emoji send lone surrogates.
	strict  = []jsontext.Options{jsontext.AllowInvalidUTF8(true)}
	lenient = []jsontext.Options{jsontext.AllowInvalidUTF8(true), jsontext.AllowDuplicateNames(true)}
)

// Parse scans data as a new document.
func Parse(data []byte, opaque ...string) (Value, error) {
	return new(Document).Parse(data, opaque...)
}

// Reparse scans JSON that was checked before or that the gateway wrote, which
// may hold a call's arguments with repeated keys. Anything else is absent.
func Reparse(data []byte) Value { return new(Document).Reparse(data) }

// Reparse is the function of that name, in the document's memory.
func (d *Document) Reparse(data []byte) Value {
	if d.scan(data, lenient) != nil {
		return Value{}
	}
	return Value{doc: d}
}

// Parse scans data, which must not change while its values are in use. Keys may
// repeat inside a member that opaque names, for a caller that hands such a
// member on without reading it.
func (d *Document) Parse(data []byte, opaque ...string) (Value, error) {
	err := d.scan(data, strict)
	if errors.Is(err, jsontext.ErrDuplicateName) {
		if err = d.scan(data, lenient); err == nil {
			err = d.findDuplicate(opaque)
		}
	}
	if syntax, ok := errors.AsType[*jsontext.SyntacticError](err); ok {
		err = fmt.Errorf("malformed JSON at byte %d: %w", syntax.ByteOffset, syntax.Err)
	}
	if err != nil {
		return Value{}, err
	}
	return Value{doc: d}, nil
}

func (d *Document) scan(data []byte, options []jsontext.Options) error {
	if len(data) > math.MaxInt32 {
		return errors.New("JSON is larger than 2 GiB")
	}
	*d = Document{data: data, nodes: slices.Grow(d.nodes[:0], min(24+len(data)/128, 1<<14))}
	s := scanners.Get().(*scanner)
	// The decoder reads a bytes.Buffer in place.
	s.input = *bytes.NewBuffer(data)
	s.decoder.Reset(&s.input, options...)
	err := d.index(&s.decoder)
	s.input = bytes.Buffer{}
	s.decoder.Reset(&s.input)
	scanners.Put(s)
	return err
}

func (d *Document) index(decoder *jsontext.Decoder) error {
	var next node
	open, end := int32(-1), int32(0)
	for {
		if _, err := decoder.ReadToken(); errors.Is(err, io.EOF) {
			return errors.New("malformed JSON: there is no value")
		} else if err != nil {
			return err
		}
		start := end
		for d.data[start] <= ' ' || d.data[start] == ',' || d.data[start] == ':' {
			start++
		}
		end = int32(decoder.InputOffset())
		switch first := d.data[start]; {
		case first == '}' || first == ']':
			closed := &d.nodes[open]
			closed.end, closed.next, open = end, int32(len(d.nodes)), closed.parent
		case open >= 0 && next.nameEnd == 0 && d.data[d.nodes[open].start] == '{':
			next = node{nameStart: start, nameEnd: end, oddName: isOdd(d.data[start:end])}
		case len(d.nodes) == providers.MaxValues:
			return fmt.Errorf("JSON holds more than %d values", providers.MaxValues)
		default:
			at := int32(len(d.nodes))
			next.start, next.end, next.parent, next.next = start, end, open, at+1
			d.nodes, next = append(d.nodes, next), node{}
			if first == '{' || first == '[' {
				if open = at; decoder.StackDepth() > providers.MaxDepth {
					return fmt.Errorf("JSON nests more than %d levels deep", providers.MaxDepth)
				}
			}
		}
		if open < 0 {
			if len(bytes.TrimLeft(d.data[end:], " \t\r\n")) > 0 {
				return fmt.Errorf("malformed JSON: trailing data after byte %d", end)
			}
			return nil
		}
	}
}

func isOdd(name []byte) bool {
	for _, b := range name {
		if b == '\\' || b >= utf8.RuneSelf {
			return true
		}
	}
	return false
}

func (d *Document) findDuplicate(opaque []string) error {
	type key struct {
		object int32
		name   string
	}
	seen := map[key]bool{}
	Value{doc: d}.Walk(func(member Value) bool {
		key := key{member.node().parent, member.Name()}
		if seen[key] {
			member.fail("is a duplicate key")
		}
		seen[key] = true
		return d.err == nil && !slices.Contains(opaque, key.name)
	})
	return d.err
}
