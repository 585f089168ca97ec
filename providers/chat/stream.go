package chat

import (
	"bytes"
	"slices"

	"github.com/sashabaranov/go-openai"

	"github.com/hearsay-gateway/hearsay/providers/internal/jsonspan"
	"github.com/hearsay-gateway/hearsay/providers/internal/relay"
	"github.com/hearsay-gateway/hearsay/providers/internal/sse"
)

const (
	done = "[DONE]"
	// inContent is the plainMember of a chunk that adds to the visible text.
	inContent = -1
)

// A reading is what one chunk turned out to hold.
type reading struct {
	// patch takes out what may not go to the client now.
	patch jsonspan.Patch
	// visible is set if what is left shows the user something, and remains if
	// it says anything at all.
	visible, remains bool
	withheld         bool
	finishes         bool
	// texts counts the members that add to something; text is the last of them.
	texts int
	text  jsonspan.Value
	// opened are the calls that the chunk starts.
	opened []*call
}

func (r *reply) Event(out []byte, event sse.Event) ([]byte, error) {
	switch piece := r.plain.Match(event.Data); {
	case piece == nil || len(event.Name) > 0:
	case r.plainCall != nil:
		r.plainCall.escaped = append(r.plainCall.escaped, piece...)
		r.plainCall.fragments++
		r.Hold(len(piece))
		return out, nil
	case r.addPlain(piece):
		return r.Show(out, "", event.Data), nil
	}
	r.plain.Forget()
	r.plainCall = nil
	if string(event.Data) == done {
		r.Done = true
		return out, nil
	}
	root, err := relay.Read(&r.doc, event, "arguments")
	usage := root.Get("usage")
	r.Usage.Report(usage)
	if err != nil {
		return out, err
	}
	var chunk reading
	r.readID(&chunk, root)
	for _, v := range root.Get("choices").Elements() {
		if err := r.readChoice(&chunk, v); err != nil {
			return out, err
		}
	}
	root.Walk(func(member jsonspan.Value) bool {
		if !carriesCalls(member) {
			return true
		}
		chunk.patch.Remove(member)
		chunk.withheld = true
		return false
	})
	if err := root.Err(); err != nil {
		return out, err
	}
	if !chunk.remains && !chunk.finishes && chunk.texts == 0 && len(chunk.opened) == 0 && !usage.IsObject() && !r.Steered {
		r.learnFragment(root)
	}
	return r.relayChunk(out, &chunk, root, usage), nil
}

// learnFragment makes a template of a chunk, of which nothing goes out, if all
// that it does is to add to the arguments of one call.
func (r *reply) learnFragment(root jsonspan.Value) {
	v := only(root.Get("choices"))
	fragment := only(v.Get("delta").Get("tool_calls"))
	body := fragment.Get(function)
	if !body.Get("arguments").IsString() || !body.Get("name").IsEmpty() || !v.Get("delta").Get("function_call").IsEmpty() {
		return
	}
	if held := r.choice(v.Get("index").Int()).route(fragment); held != nil && !held.Freeform {
		r.plainCall = held
		r.plain.Learn(body.Get("arguments"))
	}
}

// only is the element of a list that has just one.
func only(list jsonspan.Value) (element jsonspan.Value) {
	for n, v := range list.Elements() {
		if element = v; n > 0 {
			return jsonspan.Value{}
		}
	}
	return element
}

// addPlain takes the text of a chunk that matched the template, unless there
// may be markup in it.
func (r *reply) addPlain(piece []byte) bool {
	c := r.plainChoice
	switch {
	case r.plainMember != inContent:
		c.spoken[r.plainMember] = append(c.spoken[r.plainMember], piece...)
	case bytes.IndexByte(piece, '<') < 0 && len(c.text.held()) == 0:
		c.text.add(piece)
	default:
		return false
	}
	r.Hold(len(piece))
	return true
}

// readID gives every chunk the first id. Azure starts with an empty one.
func (r *reply) readID(chunk *reading, root jsonspan.Value) {
	switch id := root.Get("id"); {
	case id.IsEmpty():
	case r.id == nil:
		r.id = bytes.Clone(id.Raw())
		r.frame = emptyFrame().Copy(id).Copy(root.Get("created")).Copy(root.Get("model")).Bytes()
	default:
		chunk.patch.Replace(id, r.id)
	}
}

func emptyFrame() *jsonspan.Object {
	return jsonspan.NewObject("id", "", "object", "chat.completion.chunk").SetInt("created", 0).SetText("model", "")
}

func (r *reply) readChoice(chunk *reading, v jsonspan.Value) error {
	c, delta := r.choice(v.Get("index").Int()), v.Get("delta")
	if err := relay.CheckCounts(0, len(r.choices)); err != nil {
		return err
	}
	if err := c.readFinish(v); err != nil {
		return err
	}
	chunk.finishes = chunk.finishes || !v.Get("finish_reason").IsEmpty()

	before := len(c.calls)
	if err := r.readCalls(c, delta, c.route); err != nil {
		return err
	}
	// openai-node takes a message inside a chunk for the answer so far.
	if message := v.Get("message"); message.Exists() {
		chunk.patch.Remove(message)
		if len(c.calls) == 0 {
			r.Hold(len(message.Get("tool_calls").Raw()))
			if err := r.readCalls(c, message, func(jsonspan.Value) *call { return nil }); err != nil {
				return err
			}
		}
	}
	chunk.opened = append(chunk.opened, c.calls[before:]...)

	eachText(delta.Get("content"), func(text jsonspan.Value) { r.readContent(chunk, c, text) })
	for member := range delta.Members() {
		r.readMember(chunk, c, member)
	}
	return nil
}

func (r *reply) readContent(chunk *reading, c *choice, text jsonspan.Value) {
	piece := text.Escaped()
	if len(piece) == 0 {
		return
	}
	free := c.text.add(piece)
	if !bytes.Equal(free, piece) {
		chunk.patch.Replace(text, jsonspan.Enclose(free))
		chunk.withheld = true
	}
	if len(free) > 0 {
		chunk.visible, chunk.remains = true, true
	}
	chunk.texts, chunk.text = chunk.texts+1, text
	r.plainChoice, r.plainMember = c, inContent
}

func (r *reply) readMember(chunk *reading, c *choice, member jsonspan.Value) {
	if member.IsEmpty() && !member.Named(spoken[0]) || member.Named("role") {
		return
	}
	r.Hold(len(member.Raw()))
	if member.Named("content", "tool_calls", "function_call") {
		// Parts other than text are reasoning.
		chunk.remains = chunk.remains || member.IsArray() && member.Named("content")
		return
	}
	c.keep(member)
	n := slices.IndexFunc(spoken[:], func(name string) bool { return member.Named(name) })
	switch {
	case member.IsEmpty():
		// A client must see even an empty reasoning_content to send it back.
		chunk.remains = chunk.remains || member.IsString()
	case member.Named(signed...) && r.Steered:
		chunk.patch.Remove(member)
		chunk.withheld = true
	case n >= 0 && member.IsString():
		chunk.visible, chunk.remains = true, true
		chunk.texts, chunk.text = chunk.texts+1, member
		r.plainChoice, r.plainMember = c, n
	case member.Named(signed...), member.Named("audio", "images"):
		chunk.visible, chunk.remains = true, true
		chunk.texts += 2 // A list grows with every chunk, so no template stands for it.
	default:
		chunk.remains = true
	}
}

// relayChunk sends what is left of a chunk now, or keeps it for the ending.
func (r *reply) relayChunk(out []byte, chunk *reading, root, usage jsonspan.Value) []byte {
	if len(chunk.opened) > 0 {
		frame := bytes.Clone(chunk.patch.Apply(root))
		for _, held := range chunk.opened {
			held.frame = frame
			r.Hold(len(frame))
		}
	}
	idle := !chunk.remains && !chunk.withheld
	closes := chunk.finishes || idle && (usage.IsObject() || len(r.closing) > 0)
	if usage.IsObject() {
		r.usageOwed = !closes && (!chunk.remains || r.Steered || len(r.closing) > 0)
	}
	if closes {
		r.keepClosing(chunk, root)
	}
	if !chunk.remains && (closes || chunk.withheld || r.Steered) {
		return out
	}
	if usage.IsObject() && (closes || r.Steered) {
		chunk.patch.Remove(usage)
	}
	for _, v := range root.Get("choices").Elements() {
		if reason := v.Get("finish_reason"); !reason.IsEmpty() {
			chunk.patch.Replace(reason, jsonspan.Null())
		}
		if delta := v.Get("delta"); delta.IsObject() && r.greet(v.Get("index").Int()) && delta.Get("role").IsEmpty() {
			chunk.patch.Set(delta, "role", jsonspan.Quote(openai.ChatMessageRoleAssistant))
		}
	}
	if chunk.texts == 1 && chunk.patch.IsEmpty() && !usage.IsObject() {
		r.plain.Learn(chunk.text)
	}
	return r.Send(out, "", chunk.patch.Apply(root), chunk.visible)
}

func (r *reply) keepClosing(chunk *reading, root jsonspan.Value) {
	patch := chunk.patch.Clone()
	for _, v := range root.Get("choices").Elements() {
		if delta := v.Get("delta"); !delta.IsEmpty() && (chunk.remains || chunk.withheld) {
			patch.Replace(delta, []byte("{}"))
			patch.Remove(v.Get("logprobs"))
		}
	}
	closing := bytes.Clone(patch.Apply(root))
	r.closing = append(r.closing, closing)
	r.Hold(len(closing))
}
