package messages

import (
	"bytes"
	"errors"
	"strings"

	"github.com/hearsay-gateway/hearsay/providers"
	"github.com/hearsay-gateway/hearsay/providers/internal/jsonspan"
	"github.com/hearsay-gateway/hearsay/providers/internal/relay"
	"github.com/hearsay-gateway/hearsay/providers/internal/sse"
)

const (
	messageStart = "message_start"
	messageDelta = "message_delta"
	messageStop  = "message_stop"
	blockStart   = "content_block_start"
	blockDelta   = "content_block_delta"
	blockStop    = "content_block_stop"
	ping         = "ping"
)

func (r *reply) Event(out []byte, event sse.Event) ([]byte, error) {
	if escaped := r.plain.Match(event.Data); escaped != nil && string(event.Name) == blockDelta {
		p := r.plainBlock.piece(r.plainKey)
		p.escaped = append(p.escaped, escaped...)
		r.Hold(len(escaped))
		return r.Show(out, blockDelta, event.Data), nil
	}
	r.plain.Forget()
	if string(event.Data) == "[DONE]" { // OpenRouter ends every dialect so.
		return out, nil
	}
	root, err := relay.Read(&r.doc, event, "input")
	if err != nil {
		return out, err
	}
	kind, message, content := root.Get("type").Text(), root.Get("message"), root.Get("content_block")
	delta, index := root.Get("delta"), root.Get("index").Int()
	if err := root.Err(); err != nil {
		return out, err
	}
	switch {
	case message.IsObject() && kind != messageStart || content.Exists() && kind != blockStart:
		return out, errors.New("it has content in an event that takes none")
	case kind == messageStart:
		return r.readStart(out, root)
	case kind == messageDelta:
		return out, r.readEnding(root)
	case kind == messageStop:
		r.Done, r.stop = true, bytes.Clone(event.Data)
		return out, nil
	case kind == blockStart || kind == blockDelta || kind == blockStop:
		return r.readBlockEvent(out, kind, index, root)
	case kind == "" || delta.Exists() || !r.opened:
		return out, nil
	}
	return r.Pass(out, kind, event.Data), nil
}

func (r *reply) readStart(out []byte, root jsonspan.Value) ([]byte, error) {
	message, before := root.Get("message"), len(r.blocks)
	if err := r.readMessage(message); err != nil {
		return out, err
	}
	if !r.opened {
		var patch jsonspan.Patch
		if content := message.Get("content"); !content.IsEmpty() {
			patch.Replace(content, jsonspan.Array())
		}
		r.opened, out = true, r.Pass(out, messageStart, patch.Apply(root))
	}
	for _, b := range r.blocks[before:] {
		if b.call == nil && !b.queued {
			out = r.deliver(out, b)
		}
	}
	return out, nil
}

func (r *reply) readEnding(root jsonspan.Value) error {
	r.readUsage(root.Get("usage"))
	delta := root.Get("delta")
	var patch jsonspan.Patch
	patch.Remove(delta.Get("content"))
	// A later event that only counts tokens leaves the stop reason standing.
	if reason := delta.Get("stop_reason"); !reason.IsEmpty() {
		r.stopReason = reason.Text()
	} else if r.ending != nil {
		root, patch = jsonspan.Reparse(r.ending), jsonspan.Patch{}
		patch.Set(root, "usage", r.usage.Bytes())
	}
	if r.stopReason != "" {
		r.ending = bytes.Clone(patch.Apply(root))
	}
	return delta.Err()
}

func (r *reply) readBlockEvent(out []byte, kind string, index int, root jsonspan.Value) ([]byte, error) {
	if !r.opened {
		return out, errors.New("it has content before message_start")
	}
	b := r.byIndex[index]
	var only jsonspan.Value
	switch {
	case kind == blockStart:
		var err error
		if b, err = r.admit(root.Get("content_block")); err != nil {
			return out, err
		}
		if r.byIndex == nil {
			r.byIndex = map[int]*block{}
		}
		r.byIndex[index] = b
	case b == nil:
		return out, errors.New("it continues a block that never started")
	case kind == blockDelta:
		delta := root.Get("delta")
		if isInput := delta.Get(partialJSON).Exists(); isInput && b.call == nil && !strings.HasSuffix(b.kind, "_tool_use") {
			return out, errors.New("it has a tool's input in a block that is no call")
		}
		if b.closed {
			return out, errors.New("it continues a block that has stopped")
		}
		only = b.add(delta)
		r.Hold(len(delta.Raw()))
	}
	if err := root.Err(); err != nil || b.call != nil {
		return out, err
	}
	if b.queued {
		b.events = append(b.events, bytes.Clone(root.Raw()))
		r.Hold(len(root.Raw()))
		return out, nil
	}
	if only.Exists() && !b.withheld && b.index == index && !only.Named("signature") {
		r.plain.Learn(only)
		r.plainBlock, r.plainKey = b, only.Name()
	}
	return r.relayEvent(out, b, kind, root), nil
}

// relayEvent sends an event of a block that is no call.
func (r *reply) relayEvent(out []byte, b *block, kind string, root jsonspan.Value) []byte {
	if b.withheld || b.closed {
		return out
	}
	var visible bool
	switch kind {
	case blockStart:
		r.place(b)
		visible = !isThinking(b.kind) && (b.kind != "text" || b.text() != "")
	case blockDelta:
		delta := root.Get("delta")
		visible = !delta.Get("text").IsEmpty() || !delta.Get("thinking").IsEmpty()
	default:
		b.closed = true
	}
	var patch jsonspan.Patch
	if index := root.Get("index"); index.IsNull() || index.Int() != b.index {
		patch.Set(root, "index", jsonspan.Number(b.index))
	}
	return r.Send(out, kind, patch.Apply(root), visible)
}

// place gives a block the next index of the client's content.
func (r *reply) place(b *block) {
	b.started, b.index = true, len(r.content)
	r.content = append(r.content, b)
}

// deliver sends whatever the client still lacks of a block.
func (r *reply) deliver(out []byte, b *block) []byte {
	var doc jsonspan.Document
	for _, event := range b.events {
		root := doc.Reparse(event)
		out = r.relayEvent(out, b, root.Get("type").Text(), root)
	}
	if b.queued, b.events = false, nil; b.withheld || b.closed {
		return out
	}
	if !b.started {
		r.place(b)
		out = r.spell(out, b)
	}
	b.closed = true
	return r.Show(out, blockStop, b.newEvent(blockStop).Bytes())
}

func (b *block) newEvent(kind string) *jsonspan.Object {
	return jsonspan.NewObject("type", kind).SetInt("index", b.index)
}

// spell starts a block that the gateway holds whole. Some clients read a call's
// input and a text only from deltas.
func (r *reply) spell(out []byte, b *block) []byte {
	if !r.Streamed {
		return out
	}
	start := jsonspan.ObjectOf(jsonspan.Reparse(b.start))
	var delta *jsonspan.Object
	if b.call != nil {
		start.Set("input", []byte("{}"))
		delta = jsonspan.NewObject("type", "input_json_delta", partialJSON, b.call.Arguments)
	} else if text := b.text(); text != "" {
		start.SetText("text", "")
		delta = jsonspan.NewObject("type", "text_delta", "text", text)
	}
	out = r.Show(out, blockStart, b.newEvent(blockStart).Set("content_block", start.Bytes()).Bytes())
	if delta == nil {
		return out
	}
	return r.Show(out, blockDelta, b.newEvent(blockDelta).Set("delta", delta.Bytes()).Bytes())
}

func (r *reply) newMessageDelta(stopReason []byte) []byte {
	delta := jsonspan.NewObject().Set("stop_reason", stopReason).Set("stop_sequence", jsonspan.Null())
	usage := jsonspan.NewObject().SetInt("output_tokens", 0).Merge(jsonspan.ObjectOf(jsonspan.Reparse(r.Usage.Total())))
	return jsonspan.NewObject("type", messageDelta).Set("delta", delta.Bytes()).Set("usage", usage.Bytes()).Bytes()
}

func (r *reply) KeepAlive(out []byte) []byte {
	return r.Show(out, ping, jsonspan.NewObject("type", ping).Bytes())
}

func (r *reply) Fail(out []byte, problem providers.Problem) []byte {
	if r.opened && r.Usage.Total() != nil {
		out = r.Show(out, messageDelta, r.newMessageDelta(jsonspan.Null()))
	}
	_, body := Dialect{}.Error(problem)
	return r.Show(out, "error", body)
}
