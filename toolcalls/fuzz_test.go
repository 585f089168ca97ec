package toolcalls

import (
	"encoding/json"
	"slices"
	"strings"
	"testing"

	"github.com/hearsay-gateway/hearsay/toolcalls/action"
)

// Property: whatever follows a line of sed or awk that starts a program, the
// call shows that program or is not taken for one that only inspects.
func FuzzEmbeddedScripts(f *testing.F) {
	for _, seed := range []string{`s/a[/]\(b\)/c/gw out`, "1,/x/!{y/a/b/;a\\\ntext\n}", `$1 ~ /"/ { print $2 / 3 > "out"; getline x < "in" } # c`} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, rest string) {
		for program, start := range map[string]string{"sed": "1e ./marker\n", "awk": "BEGIN { system(\"./marker\") }\n"} {
			argv, _ := json.Marshal([]string{program, start + rest, "a"})
			actions := actionsOf(`shell {"command":` + string(argv) + `}`)
			if !slices.ContainsFunc(actions, func(a action.Action) bool {
				return a.Class == action.Script && strings.Contains(a.Target, "marker") || slices.Contains([]action.Class{action.Hidden, action.Code, action.Unreadable}, a.Class)
			}) {
				t.Errorf("%s: %s", program, describe(actions))
			}
		}
	})
}
