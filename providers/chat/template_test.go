package chat_test

import (
	"fmt"
	"math/rand/v2"
	"reflect"
	"strings"
	"testing"

	"github.com/hearsay-gateway/hearsay/providers"
	"github.com/hearsay-gateway/hearsay/providers/chat"
	dt "github.com/hearsay-gateway/hearsay/providers/internal/dialecttest"
)

// A chunk that differs from the last in one string is not scanned. A member
// that changes with every chunk has them all scanned, and must change nothing.
func TestATemplateChangesNoTurn(t *testing.T) {
	shapes := []string{
		calls(`"index":0,`, "", "PIECE"), calls(`"index":1,`, "", "PIECE"), calls("", "", "PIECE"), calls(a, "", "PIECE"), calls(a, "sh", "PIECE"),
		calls(`"index":0,"custom":{"input":"x"},`, "", "PIECE"), `"content":"PIECE"`, `"content":"x",` + calls(`"index":0,`, "", "PIECE"),
		`"function_call":{"arguments":"x"},` + calls(`"index":0,`, "", "PIECE"), `"reasoning":"x",` + calls(`"index":0,`, "", "PIECE"),
		`"tool_calls":[{"index":1,"function":{"arguments":"x"}},{"index":0,"function":{"arguments":"PIECE"}}]`,
	}
	pieces := []string{"{}", "a", `\"`, `\u00e9`, ""}
	random := rand.New(rand.NewPCG(1, 2))
	read := func(chunks []string) (providers.Turn, int, error) {
		exchange := dt.Open(t, chat.Dialect{}, request)
		exchange.Begin(true)
		out, _ := exchange.Feed(nil, []byte(role+fragment(a, "sh", "")+fragment(b, "sh", "")+strings.Join(chunks, "")+end))
		out, turn, err := exchange.End(out)
		for i := range turn.Calls {
			turn.Calls[i].ID = ""
		}
		return turn, strings.Count(string(out), "data: "), err
	}
	for range 1000 {
		var alike, numbered []string
		for range 3 {
			shape := shapes[random.IntN(len(shapes))]
			for range 3 {
				chunk := delta(strings.Replace(shape, "PIECE", pieces[random.IntN(len(pieces))], 1))
				alike, numbered = append(alike, chunk), append(numbered, strings.Replace(chunk, `"created":1`, fmt.Sprint(`"created":`, len(numbered)), 1))
			}
		}
		got, gotEvents, err := read(alike)
		if want, wantEvents, _ := read(numbered); err != nil || gotEvents != wantEvents || !reflect.DeepEqual(got, want) {
			t.Fatalf("%s\n got %+v, %v\nwant %+v", alike, got, err, want)
		}
	}
}
