package responses

import (
	"bytes"
	"cmp"
	"errors"
	"slices"
	"strings"

	"github.com/sashabaranov/go-openai"

	"github.com/hearsay-gateway/hearsay/providers/internal/jsonspan"
	"github.com/hearsay-gateway/hearsay/providers/internal/relay"
	"github.com/hearsay-gateway/hearsay/providers/internal/sse"
)

const (
	created    = string(openai.ResponseStreamEventCreated)
	queued     = string(openai.ResponseStreamEventQueued)
	inProgress = string(openai.ResponseStreamEventInProgress)
	completed  = string(openai.ResponseStreamEventCompleted)
	incomplete = string(openai.ResponseStreamEventIncomplete)
	failed     = string(openai.ResponseStreamEventFailed)
	itemAdded  = string(openai.ResponseStreamEventOutputItemAdded)
	itemDone   = string(openai.ResponseStreamEventOutputItemDone)
	partAdded  = string(openai.ResponseStreamEventContentPartAdded)
	partDone   = string(openai.ResponseStreamEventContentPartDone)
	textDelta  = string(openai.ResponseStreamEventOutputTextDelta)
	textDone   = string(openai.ResponseStreamEventOutputTextDone)
)

// typeOf reads an event's type, which is also the name that it is sent under.
func typeOf(root jsonspan.Value) string {
	if kind := root.Get("type"); !kind.Is(textDelta) {
		return kind.Text()
	}
	return textDelta // Most events, without an allocation.
}

func (r *reply) Event(out []byte, event sse.Event) ([]byte, error) {
	if string(event.Data) == "[DONE]" {
		r.Done = true
		return out, nil
	}
	root, err := r.read(event)
	if err != nil {
		r.Usage.Report(root.Get("response").Get("usage"))
		return out, err
	}
	kind, response, v := typeOf(root), root.Get("response"), root.Get("item")
	root.Get("sequence_number").Int()
	it := r.scope(root)
	if err := root.Err(); err != nil {
		return out, err
	}
	switch {
	case v.Exists() && response.Exists():
		return out, errors.New("an event has both an item and a response")
	case kind == failed:
		r.Usage.Report(response.Get("usage"))
		return out, relay.Reported(response.Get("error"))
	case kind == completed || kind == incomplete:
		r.Done, r.ending = true, bytes.Clone(event.Data)
		return out, r.readEnding(response)
	case kind == created || kind == queued || kind == inProgress:
		return r.readProgress(out, kind, root)
	case kind == itemAdded || kind == itemDone:
		return r.readItem(out, kind, root)
	case v.Exists() || response.Exists() || kind == "" || !mayPass(kind, it):
		return out, nil
	case it == nil:
		if root.Get("output_index").Exists() || root.Get("item_id").Exists() {
			return out, nil // Its item is unknown, and will go out whole if it comes.
		}
		out = r.ensureCreated(out)
		var patch jsonspan.Patch
		r.number(&patch, root)
		return r.Send(out, kind, patch.Apply(root), strings.HasSuffix(kind, ".delta")), nil
	}
	if delta := root.Get("delta"); kind == textDelta {
		it.text = append(it.text, delta.Escaped()...)
		r.Hold(len(delta.Raw()))
	}
	if err := root.Err(); err != nil {
		return out, err
	}
	return r.relayEvent(out, it, kind, root), nil
}

// scope finds the item that an event belongs to.
func (r *reply) scope(root jsonspan.Value) *item {
	index, id := root.Get("output_index"), root.Get("item_id")
	if id.Escaped(); !index.IsNull() {
		return r.byIndex[index.Int()]
	}
	for _, it := range slices.Backward(r.items) {
		if !id.IsEmpty() && id.Is(it.id) {
			return it
		}
	}
	return nil
}

// mayPass keeps back every event of a call, and every event that speaks of one
// kind of call while it points at something else.
func mayPass(kind string, it *item) bool {
	if it != nil && it.call != nil {
		return false
	}
	return !strings.Contains(kind, "_call") || it != nil && strings.HasPrefix(kind, "response."+it.kind)
}

// readProgress passes on the events that open the first attempt.
func (r *reply) readProgress(out []byte, kind string, root jsonspan.Value) ([]byte, error) {
	response := root.Get("response")
	r.upstreamID = cmp.Or(r.upstreamID, response.Get("id").Text())
	if err := r.readOutput(response, false); err != nil || !response.IsObject() {
		return out, err
	}
	if r.Steered || len(r.output) > 0 || kind == created && r.opening != nil {
		return out, nil
	}
	r.id = cmp.Or(r.id, r.upstreamID)
	var patch jsonspan.Patch
	if output := response.Get("output"); !output.IsEmpty() {
		patch.Replace(output, jsonspan.Array())
	}
	if !response.Get("id").Is(r.id) {
		patch.Set(response, "id", jsonspan.Quote(r.id))
	}
	if kind == created {
		r.opening = bytes.Clone(response.Raw())
		r.sequence = root.Get("sequence_number").Int()
	}
	out = r.ensureCreated(out)
	r.number(&patch, root)
	return r.Pass(out, kind, patch.Apply(root)), nil
}

func (r *reply) readItem(out []byte, kind string, root jsonspan.Value) ([]byte, error) {
	v, index := root.Get("item"), root.Get("output_index")
	it := r.find(v)
	if !index.IsNull() {
		at := r.byIndex[index.Int()]
		switch {
		// Some proxies change an item's id from one event to the next.
		case at != nil && !at.finished && kind == itemDone && r.isOfKind(at, v):
			it = at
		case it != nil && it != at && it.finished:
			it = nil
		}
	} else if last := len(r.items) - 1; it == nil && kind == itemDone && last >= 0 && !r.items[last].finished && r.isOfKind(r.items[last], v) {
		it = r.items[last]
	}
	var err error
	isNew := it == nil
	if isNew {
		it, err = r.admit(v)
	}
	if err = cmp.Or(err, root.Err()); err != nil || it.finished {
		return out, err
	}
	if !index.IsNull() {
		if r.byIndex == nil {
			r.byIndex = map[int]*item{}
		}
		r.byIndex[index.Int()] = it
		err = relay.CheckCounts(0, len(r.byIndex))
	}
	r.update(it, v)
	it.finished = kind == itemDone
	switch {
	case err != nil || it.call != nil || !isNew && !it.finished:
		return out, err
	case isNew && it.finished && !it.queued:
		return r.deliver(out, it), nil
	case isNew && it.finished:
		return out, nil
	}
	return r.relayEvent(out, it, kind, root), nil
}

// relayEvent sends an event of an item that is no call, or keeps it for later.
func (r *reply) relayEvent(out []byte, it *item, kind string, root jsonspan.Value) []byte {
	if it.queued {
		it.events = append(it.events, bytes.Clone(root.Raw()))
		r.Hold(len(root.Raw()))
		return out
	}
	if it.withheld || it.closed || it.added == (kind == itemAdded) {
		return out
	}
	out = r.ensureCreated(out)
	var patch jsonspan.Patch
	visible := strings.HasSuffix(kind, ".delta") || strings.Contains(kind, "_call")
	if kind == itemAdded || kind == itemDone {
		v := root.Get("item")
		r.place(it)
		it.closed = kind == itemDone
		visible = it.closed && it.kind != "reasoning"
		patch.Replace(v, it.forClient(v.Raw()))
	}
	if index := root.Get("output_index"); index.IsNull() || index.Int() != it.index {
		patch.Set(root, "output_index", jsonspan.Number(it.index))
	}
	if id := root.Get("item_id"); id.Exists() && it.clientID != "" && !id.Is(it.clientID) {
		patch.Replace(id, jsonspan.Quote(it.clientID))
	}
	r.number(&patch, root)
	return r.Send(out, kind, patch.Apply(root), visible)
}

// place gives an item the next index of the client's output.
func (r *reply) place(it *item) {
	if !it.added {
		it.added, it.index = true, len(r.output)
		r.output = append(r.output, it)
	}
}

// number gives an upstream's event its place in the client's sequence.
func (r *reply) number(patch *jsonspan.Patch, root jsonspan.Value) {
	if number := root.Get("sequence_number"); number.Exists() && number.Int() != r.sequence {
		patch.Replace(number, jsonspan.Number(r.sequence))
	}
	r.sequence++
}
