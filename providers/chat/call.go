package chat

import (
	"cmp"
	"slices"

	"github.com/hearsay-gateway/hearsay/context/conversation"
	"github.com/hearsay-gateway/hearsay/providers/internal/jsonspan"
	"github.com/hearsay-gateway/hearsay/providers/internal/relay"
)

// The types of a call, each also the key of the member that holds it.
const (
	function = "function"
	custom   = "custom"
)

// A call is a tool call being assembled. Its Arguments are set when the attempt
// ends.
type call struct {
	conversation.Call
	// index is the upstream's, which may be absent, shared or sparse.
	index    int
	hasIndex bool
	// legacy is set for the function_call member, which has no list and no id.
	legacy    bool
	escaped   []byte
	fragments int
	// outer and inner are the vendor's members beside and inside "function".
	outer, inner jsonspan.Object
	// irregular is set if the call cannot go out in the bytes that it came in.
	irregular bool
	// frame is the chunk that opened the call, without any call.
	frame []byte
}

// route finds the call that a fragment of a stream continues, or nil if it
// starts one. Servers leave out the index, the id or both, and give parallel
// calls one index.
func (c *choice) route(fragment jsonspan.Value) *call {
	index, id := fragment.Get("index"), fragment.Get("id").Text()
	number := index.Int()
	for _, held := range slices.Backward(c.calls) {
		if held.legacy || !index.IsNull() && held.hasIndex && held.index != number || id != "" && held.ID != "" && held.ID != id {
			continue
		}
		if held.isFollowedBy(fragment) {
			break
		}
		return held
	}
	return nil
}

// isFollowedBy tells apart whole calls that have nothing else to do it by.
func (c *call) isFollowedBy(fragment jsonspan.Value) bool {
	body := fragment.Get(function)
	if c.fragments != 1 || c.Name == "" || body.Get("name").IsEmpty() || body.Get("arguments").IsEmpty() {
		return false
	}
	arguments := jsonspan.Unescape(c.escaped)
	repeated := c.ID != "" && arguments == relay.Arguments(body.Get("arguments"))
	return !repeated && jsonspan.Reparse([]byte(arguments)).IsObject()
}

// add reads one element of tool_calls.
func (c *call) add(fragment jsonspan.Value) {
	if index := fragment.Get("index"); !index.IsNull() {
		c.index, c.hasIndex = index.Int(), true
	}
	if c.ID == "" {
		c.ID = fragment.Get("id").Text()
	}
	kind, body, freeform := fragment.Get("type"), fragment.Get(function), fragment.Get(custom)
	c.irregular = c.irregular || kind.IsEmpty()
	if !kind.IsEmpty() && !kind.Is(function) && !kind.Is(custom) {
		c.Unreadable = "the call is of an unknown type"
	}
	if kind.Is(custom) || !freeform.IsEmpty() {
		if !c.Freeform && (c.Name != "" || len(c.escaped) > 0) {
			c.Unreadable = bothTypes
		}
		c.Freeform, c.irregular = true, c.irregular || !kind.Is(custom)
	}
	if c.Freeform {
		if !body.Get("name").IsEmpty() || !body.Get("arguments").IsEmpty() {
			c.Unreadable = bothTypes
		}
		body = freeform
	}
	c.addBody(body)
	for member := range fragment.Members() {
		if !member.Named("index", "id", "type", function, custom) {
			c.keep(&c.outer, member)
		}
	}
}

const bothTypes = "the call is both a function call and a custom one"

// addBody reads the object that holds the name and the arguments.
func (c *call) addBody(body jsonspan.Value) {
	if name := body.Get("name"); c.Name == "" {
		c.Name = name.Text()
	} else if !name.IsEmpty() && !name.Is(c.Name) {
		// Clients keep the first piece, or the last, or join them.
		c.Unreadable = "the call's name changed while it was sent"
	}
	arguments := body.Get(c.argumentsKey())
	if arguments.IsString() {
		c.escaped = append(c.escaped, arguments.Escaped()...)
	} else {
		c.escaped, c.irregular = append(c.escaped, jsonspan.Escape(relay.Arguments(arguments))...), true
	}
	if !arguments.IsEmpty() || arguments.IsObject() {
		c.fragments++
	}
	for member := range body.Members() {
		if !member.Named("name", c.argumentsKey()) {
			c.keep(&c.inner, member)
		}
	}
}

// keep copies a vendor's member. A later fragment's null does not erase it.
func (c *call) keep(to *jsonspan.Object, member jsonspan.Value) {
	if relay.Misleads(member) {
		c.irregular = true
	} else if !member.IsNull() || to.Get(member.Name()) == nil {
		to.Copy(member)
	}
}

func (c *call) argumentsKey() string {
	if c.Freeform {
		return "input"
	}
	return "arguments"
}

// finish settles the value that is judged and sent. With truncated, the model
// ran out of tokens in or after this call.
func (c *call) finish(state *relay.State, truncated bool) {
	c.Arguments = jsonspan.Unescape(c.escaped)
	id := state.CallID(c.ID, "call")
	c.irregular = c.irregular || id != c.ID && !c.legacy || relay.IsLossy(c.Call)
	c.ID = id
	if c.Name == "" {
		c.Unreadable = cmp.Or(c.Unreadable, relay.Nameless)
	}
	if truncated && (c.Freeform || !jsonspan.Reparse([]byte(c.Arguments)).IsObject()) {
		c.Unreadable = cmp.Or(c.Unreadable, relay.Unfinished)
	}
}

// write puts the call, with the given arguments, into an object.
func (c *call) write(object *jsonspan.Object, arguments string) []byte {
	body := jsonspan.NewObject("name", c.Name, c.argumentsKey(), arguments).Merge(&c.inner).Bytes()
	if c.legacy {
		return body
	}
	kind := function
	if c.Freeform {
		kind = custom
	}
	return object.SetText("id", c.ID).SetText("type", kind).Set(kind, body).Merge(&c.outer).Bytes()
}
