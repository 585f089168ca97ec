package responses

import (
	"errors"
	"fmt"
	"strings"

	"github.com/hearsay-gateway/hearsay/providers/internal/jsonspan"
	"github.com/hearsay-gateway/hearsay/providers/internal/relay"
)

// The id of a notice says whether the calls that it stood ahead of were dropped or only held.
const (
	noticePrefix = "msg_notice"
	holdPrefix   = noticePrefix + "hold"
)

func isNoticeID(id string) bool { return strings.HasPrefix(id, noticePrefix) && relay.IsOwnID(id) }

// Retry repeats the attempt's items in full, after the request's own input. That
// is valid whether or not the request continues a stored response, and leaves
// the retry's response with the whole history behind it.
func (r *reply) Retry(patch *jsonspan.Patch, request jsonspan.Value, results []string) error {
	if r.compacts {
		return errors.New("a compaction has no turn to continue")
	}
	var turn, answers, remarks [][]byte
	detached := false
	for _, it := range r.items {
		v := jsonspan.Reparse(it.raw)
		if it.kind == "reasoning" && !r.stored && v.Get("encrypted_content").IsEmpty() && v.Get("content").IsEmpty() {
			// It would be only the id of something that the upstream has not kept.
			detached = true
			continue
		}
		again := jsonspan.ObjectOf(v)
		if detached && it.canDetach() {
			again.Set("id", nil)
		}
		if it.call != nil {
			shape := callShapes[it.kind]
			if shape.answer == nil || it.call.Name == "" {
				return fmt.Errorf("no result can be given for an item of type %.40q", it.kind)
			}
			if shape.textual {
				again.SetText(shape.key, relay.Replayable(*it.call))
			}
			answer := shape.answer(it.call.ID, results[len(answers)])
			answers, remarks = append(answers, answer[0]), append(remarks, answer[1:]...)
		}
		turn = append(turn, again.Bytes())
	}
	turn = append(append(turn, answers...), remarks...)

	switch input := request.Get("input"); {
	case input.IsArray():
		patch.Append(input, turn...)
	case input.IsString():
		patch.Replace(input, jsonspan.Array(append([][]byte{userMessage(input.Raw())}, turn...)...))
	default:
		patch.Set(request, "input", jsonspan.Array(turn...))
	}
	return nil
}

func (r *reply) Steer(out []byte, notice string) []byte {
	for _, it := range r.items {
		if it.call != nil || it.queued {
			delete(r.itemIDs, it.clientID)
		}
		if it.call != nil {
			continue
		}
		if it.queued {
			r.name(it, true)
		}
		out = r.deliver(out, it)
	}
	r.attempt = attempt{}
	return r.showNotice(out, relay.NewID(noticePrefix), notice)
}

func (r *reply) Notice(out []byte, notice string) []byte {
	return r.showNotice(out, relay.NewID(holdPrefix), notice)
}

func (r *reply) showNotice(out []byte, id, notice string) []byte {
	content := jsonspan.Array(outputText(jsonspan.Quote(notice + "\n")))
	message := jsonspan.NewObject("type", "message", "id", id, "role", "assistant", "status", "completed").Set("content", content)
	return r.deliver(out, &item{kind: "message", id: id, clientID: id, raw: message.Bytes()})
}
