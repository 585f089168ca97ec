package messages

import (
	"errors"
	"strings"

	"github.com/hearsay-gateway/hearsay/providers/internal/jsonspan"
	"github.com/hearsay-gateway/hearsay/providers/internal/relay"
)

func (r *reply) Retry(patch *jsonspan.Patch, request jsonspan.Value, results []string) error {
	messages := request.Get("messages")
	if !messages.IsArray() {
		return errors.New("the request has no messages")
	}
	var turn, answers [][]byte
	for _, b := range r.blocks {
		switch {
		case b.kind == "text" && strings.TrimSpace(b.text()) == "": // Anthropic rejects a blank one.
		case b.call == nil:
			turn = append(turn, b.whole())
		case b.kind != "tool_use" || b.call.Name == "":
			return errors.New(b.call.Unreadable)
		default:
			use := jsonspan.ObjectOf(jsonspan.Reparse(b.start)).Set("input", []byte(relay.Replayable(*b.call)))
			answer := jsonspan.NewObject("type", "tool_result", "tool_use_id", b.call.ID, "content", results[len(answers)])
			turn, answers = append(turn, use.Bytes()), append(answers, answer.Set("is_error", []byte("true")).Bytes())
		}
	}
	patch.Append(messages,
		jsonspan.NewObject("role", "assistant").Set("content", jsonspan.Array(turn...)).Bytes(),
		jsonspan.NewObject("role", "user").Set("content", jsonspan.Array(answers...)).Bytes())
	return nil
}

func (r *reply) Steer(out []byte, notice string) []byte {
	for _, b := range r.blocks {
		if b.call == nil {
			b.withheld = b.withheld || b.queued && isThinking(b.kind)
			out = r.deliver(out, b)
		}
	}
	r.attempt = attempt{}
	return r.Notice(out, notice)
}

func (r *reply) Notice(out []byte, notice string) []byte {
	return r.deliver(out, &block{kind: "text", start: jsonspan.NewObject("type", "text", "text", notice+"\n").Bytes()})
}
