package jsonspan

import (
	"bytes"
	"slices"
	"strconv"
	"unicode/utf8"

	"github.com/go-json-experiment/json/jsontext"
)

// An Object is a JSON object being written. Members keep their first place.
type Object struct {
	names  []string
	values map[string][]byte
}

// NewObject starts an object with string members, given as name and value.
func NewObject(pairs ...string) *Object {
	o := new(Object)
	for pair := range slices.Chunk(pairs, 2) {
		o.SetText(pair[0], pair[1])
	}
	return o
}

// ObjectOf copies the members of an object.
func ObjectOf(v Value) *Object {
	o := new(Object)
	for member := range v.Members() {
		o.Copy(member)
	}
	return o
}

// Set gives a member a JSON value. With nil the member is left out.
func (o *Object) Set(name string, raw []byte) *Object {
	if _, known := o.values[name]; !known {
		if raw == nil {
			return o
		}
		o.names = append(o.names, name)
	}
	if o.values == nil {
		o.values = map[string][]byte{}
	}
	o.values[name] = raw
	return o
}

// SetText gives a member a string.
func (o *Object) SetText(name, text string) *Object { return o.Set(name, Quote(text)) }

// SetInt gives a member a number.
func (o *Object) SetInt(name string, number int) *Object { return o.Set(name, Number(number)) }

// Copy takes over a member of a document, which may then be reused.
func (o *Object) Copy(member Value) *Object {
	if member.Exists() {
		o.Set(member.Name(), bytes.Clone(member.Raw()))
	}
	return o
}

// Merge sets every member that other has.
func (o *Object) Merge(other *Object) *Object {
	for _, name := range other.names {
		if raw := other.values[name]; raw != nil {
			o.Set(name, raw)
		}
	}
	return o
}

// Get is a member's JSON value, or nil.
func (o *Object) Get(name string) []byte { return o.values[name] }

// Bytes writes the object.
func (o *Object) Bytes() []byte {
	size := len("{}")
	for _, name := range o.names {
		size += len(name) + len(`"":,`) + len(o.values[name])
	}
	out := append(make([]byte, 0, size), '{')
	for _, name := range o.names {
		raw := o.values[name]
		if raw == nil {
			continue
		}
		if len(out) > 1 {
			out = append(out, ',')
		}
		out, _ = jsontext.AppendQuote(out, name)
		out = append(append(out, ':'), raw...)
	}
	return append(out, '}')
}

// Array writes an array of JSON values.
func Array(elements ...[]byte) []byte {
	return slices.Concat([]byte("["), bytes.Join(elements, []byte(",")), []byte("]"))
}

// Null writes null.
func Null() []byte { return []byte("null") }

// Number writes a whole number.
func Number(number int) []byte { return strconv.AppendInt(nil, int64(number), 10) }

// The errors below only report that U+FFFD was put in place of a bad sequence.

// Quote writes a string.
func Quote(text string) []byte {
	quoted, _ := jsontext.AppendQuote(make([]byte, 0, len(text)+len(`""`)), text)
	return quoted
}

// Escape is what Quote writes between the quotes.
func Escape(text string) []byte {
	quoted := Quote(text)
	return quoted[1 : len(quoted)-1]
}

// Enclose writes a string from its escaped form.
func Enclose(escaped []byte) []byte { return slices.Concat([]byte(`"`), escaped, []byte(`"`)) }

// Unescape decodes what stands between a string's quotes.
func Unescape(escaped []byte) string {
	if bytes.IndexByte(escaped, '\\') < 0 && utf8.Valid(escaped) {
		return string(escaped)
	}
	text, _ := jsontext.AppendUnquote(make([]byte, 0, len(escaped)), Enclose(escaped))
	return string(text)
}
