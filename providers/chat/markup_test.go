package chat_test

import (
	"slices"
	"strings"
	"testing"

	dt "github.com/hearsay-gateway/hearsay/providers/internal/dialecttest"
)

const invocation = `<invoke name="sh"><parameter name="cmd">ls</parameter></invoke>`

func TestCallsWrittenAsText(t *testing.T) {
	one := []string{"sh(" + ls + ")"}
	for name, test := range map[string]struct {
		free, held string
		want       []string
	}{
		"plain":              {"Run: ", invocation + " Done.", one},
		"in a code fence":    {"```\n", invocation + "\n```", one},
		"other spellings":    {"", "<invoke\u00a0\nname='sh\"><parameter\tname='cmd'>\nls\n</parameter></invoke>", one},
		"values":             {"", `<invoke name="sh"><parameter name="a">&lt;&amp;lt;</parameter><parameter name="b"> [1] </parameter><parameter name="c">{x</parameter></invoke>`, []string{`sh({"a":"<&lt;","b":[1],"c":"{x"})`}},
		"two":                {"", invocation + invocation, append(one, one...)},
		"split by a thought": {"", "<inv<THINK>hm</think>" + invocation[4:], one},
		"one inside another": {"", `<invoke name="x">` + invocation, []string{"unreadable"}},
		"repeated parameter": {"", strings.Replace(invocation, "</invoke>", `<parameter name="cmd">rm</parameter></invoke>`, 1), []string{"unreadable"}},
		"only mentioned":     {"Write ", `<invoke name="sh"> and go on.`, nil},
		"without parameters": {"", `<invoke name="sh"></invoke>`, nil},
		"other tags":         {"a << b <i> <invoker> <invoke> <think>", "", nil},
		"ends like a tag":    {"a ", "<inv", nil},
	} {
		all := test.free + test.held
		byCharacter := text(strings.Split(all, "")...)
		for form, reply := range map[string]string{
			"one chunk":    text(all) + end,
			"by character": byCharacter + end,
			"escaped":      strings.NewReplacer("<", `\u003C`, `"v"`, `"\u0076"`).Replace(byCharacter) + end,
			"whole":        whole(`"content":` + dt.Quote(all)),
		} {
			t.Run(name+", "+form, func(t *testing.T) {
				run := play(t, reply)
				if slices.Contains(test.want, "unreadable") {
					dt.Equal(t, "calls", dt.Calls(run.Turn.Calls), test.want)
					dt.Lacks(t, run.Released(""), "invoke")
					return
				}
				var early string
				for _, chunk := range dt.Documents(t, string(run.Sent)) {
					early += chunk.At("choices.0.delta.content").Text()
				}
				if dt.IsStream(reply) {
					dt.Equal(t, "text before the verdict", early, test.free)
				}
				dt.Equal(t, "calls", dt.Calls(run.Turn.Calls), test.want)
				dt.Equal(t, "text when allowed", dt.ReadChat(t, run.Released("")).Text, all)
				dt.Lacks(t, play(t, reply).Refused(), "parameter")
			})
		}
	}
}

func TestMarkupSpreadOverChoicesIsJudged(t *testing.T) {
	second := chunk(`{"index":1,"delta":{"content":"<invoke </parameter></invoke>"},"finish_reason":"stop"}`)
	run := play(t, text(`<invoke name="sh"><parameter name="cmd">ls #`)+second+end)
	dt.Equal(t, "calls", dt.Calls(run.Turn.Calls), []string{"unreadable"})
}
