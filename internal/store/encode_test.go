package store

import (
	"math/rand/v2"
	"reflect"
	"testing"

	"github.com/go-json-experiment/json/jsontext"
)

// fill reaches every exported field, so that a new one which is left out fails the test.
func fill(t *testing.T, random *rand.Rand, value reflect.Value) {
	if !value.CanSet() || value.Kind() != reflect.Struct && random.IntN(4) == 0 {
		return
	}
	texts := []string{"go test", `"quoted" \ <&>`, "line\n\x00\x1f\u2028", "cut \xf0\x9f", "é→😀"}
	switch kind := value.Kind(); {
	case value.Type() == reflect.TypeFor[jsontext.Value]():
		value.SetBytes([]byte(`{"rules":"abc"}`))
	case kind == reflect.String:
		value.SetString(texts[random.IntN(len(texts))])
	case kind == reflect.Bool:
		value.SetBool(true)
	case kind == reflect.Int:
		value.SetInt(random.Int64N(1000))
	case kind == reflect.Uint8:
		value.SetUint(random.Uint64N(3))
	case kind == reflect.Pointer:
		value.Set(reflect.New(value.Type().Elem()))
		fill(t, random, value.Elem())
	case kind == reflect.Slice:
		length := random.IntN(4)
		value.Set(reflect.MakeSlice(value.Type(), length, length))
		for i := range length {
			fill(t, random, value.Index(i))
		}
	case kind == reflect.Struct:
		for i := range value.NumField() {
			fill(t, random, value.Field(i))
		}
	default:
		t.Fatalf("cannot fill a %s", value.Type())
	}
}

func TestCallsAndFilesAreStoredAsTheirTagsSay(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 500 {
		var d Decision
		fill(t, random, reflect.ValueOf(&d).Elem())
		if got, want := callsAsJSON(d.Calls)+filesAsJSON(d.Instructions), asJSON(d.Calls)+asJSON(d.Instructions); got != want {
			t.Fatalf("got  %s\nwant %s", got, want)
		}
	}
}
