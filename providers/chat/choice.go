package chat

import (
	"bytes"
	"slices"

	"github.com/hearsay-gateway/hearsay/context/conversation"
	"github.com/hearsay-gateway/hearsay/providers/internal/jsonspan"
)

var (
	// spoken are the members beside content that stream in pieces of text.
	spoken = [...]string{"reasoning_content", "reasoning", "reasoning_text", "refusal"}
	// signed are the members whose reasoning is bound to the history before it.
	signed = []string{"reasoning_details", "thinking_blocks", "reasoning_opaque"}
)

// A choice is one answer of an attempt.
type choice struct {
	index  int
	finish string
	text   prose
	calls  []*call
	// written are the calls that text holds.
	written []conversation.Call
	// message is where the choice stands in a reply that is not streamed.
	message jsonspan.Value

	// The rest is kept for a retry, which must repeat it.
	spoken [len(spoken)][]byte
	lists  map[string][][]byte
	vendor jsonspan.Object
}

// keep remembers a member of a delta or a message, other than its content and
// its calls.
func (c *choice) keep(member jsonspan.Value) {
	if n := slices.IndexFunc(spoken[:], func(name string) bool { return member.Named(name) }); n >= 0 && member.IsString() {
		if c.spoken[n] == nil {
			c.spoken[n] = []byte{}
		}
		c.spoken[n] = append(c.spoken[n], member.Escaped()...)
		return
	}
	switch {
	case member.IsNull():
		// DeepSeek wants this member back even when it had nothing in it.
		if member.Named(spoken[0]) && c.spoken[0] == nil {
			c.spoken[0] = []byte{}
		}
	case member.Named("annotations", "audio", "images", "index", "token_id"): // Only replies have these.
	case member.IsArray() && member.Named(signed...):
		name := member.Name()
		if c.lists == nil {
			c.lists = map[string][][]byte{}
		}
		for _, element := range member.Elements() {
			c.lists[name] = append(c.lists[name], bytes.Clone(element.Raw()))
		}
	default:
		c.vendor.Copy(member)
	}
}

// signedMembers are the choice's signed reasoning, as a message holds it.
func (c *choice) signedMembers() *jsonspan.Object {
	members := jsonspan.NewObject()
	for _, name := range signed {
		members.Set(name, c.vendor.Get(name))
		if pieces := c.lists[name]; len(pieces) > 0 {
			if !c.message.Exists() {
				pieces = joinReasoning(pieces)
			}
			members.Set(name, jsonspan.Array(pieces...))
		}
	}
	return members
}

// joinReasoning puts streamed pieces of reasoning together again. A signature
// covers a whole block, and comes with its last piece.
func joinReasoning(pieces [][]byte) (blocks [][]byte) {
	var block *jsonspan.Object
	var identity string
	texts := map[string][]byte{}
	flush := func() {
		if block != nil {
			for name, text := range texts {
				block.Set(name, jsonspan.Enclose(text))
			}
			blocks = append(blocks, block.Bytes())
		}
		block = nil
		clear(texts)
	}
	for _, raw := range pieces {
		piece := jsonspan.Reparse(raw)
		next := string(piece.Get("type").Raw()) + string(piece.Get("index").Raw())
		if block == nil || next != identity || !piece.Get("data").IsEmpty() {
			flush()
			block, identity = jsonspan.NewObject(), next
		}
		for member := range piece.Members() {
			if member.IsString() && member.Named("text", "summary", "thinking") {
				texts[member.Name()] = append(texts[member.Name()], member.Escaped()...)
			}
			if !member.IsEmpty() || block.Get(member.Name()) == nil {
				block.Copy(member)
			}
		}
		if !piece.Get("signature").IsEmpty() {
			flush()
		}
	}
	flush()
	return blocks
}

// setCalls writes the choice's calls into a message, each with the arguments
// that the function gives for it.
func (c *choice) setCalls(set func(name string, raw []byte), arguments func(conversation.Call) string) {
	var list [][]byte
	for _, call := range c.calls {
		if raw := call.write(jsonspan.NewObject(), arguments(call.Call)); call.legacy {
			set("function_call", raw)
		} else {
			list = append(list, raw)
		}
	}
	if len(list) > 0 {
		set("tool_calls", jsonspan.Array(list...))
	}
}
