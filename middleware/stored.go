package middleware

import (
	"encoding/hex"
	"net/http"
	"slices"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/hearsay-gateway/hearsay/context/conversation"
	"github.com/hearsay-gateway/hearsay/internal/display"
	"github.com/hearsay-gateway/hearsay/internal/store"
	"github.com/hearsay-gateway/hearsay/providers"
)

// carried is what a decision needs of a history that the provider keeps. It is
// stored as JSON under the response's id.
//
// A later call is judged by the very text of earlier ones, so that text cannot
// be scrubbed. It is sealed instead, and the seal is made from the id and the
// client's credentials, neither of which the store holds.
type carried struct {
	UpstreamID string                 `json:"upstream_id"`
	Agent      string                 `json:"agent"`
	ID         string                 `json:"id"`
	Name       string                 `json:"name"`
	Workspace  conversation.Workspace `json:"workspace"`
	// Wishes holds digests of what the user asked for, never the words.
	Wishes map[string]string `json:"wishes"`
	// Files and Calls are the handles of a carriedFile or carriedCall each,
	// so that a long history is stored once.
	Files []string `json:"files"`
	Calls []string `json:"calls"`

	spans []conversation.Span
}

type carriedFile struct {
	Source string `json:"source"`
	Text   string `json:"text"`
	IsFile bool   `json:"is_file"`
	Joined bool   `json:"joined"`
}

type carriedCall struct {
	ID        string `json:"id"`
	Namespace string `json:"namespace"`
	Name      string `json:"name"`
	Arguments string `json:"arguments"`
	Freeform  bool   `json:"freeform"`
}

// storedID binds an id to the key, or without keys the credentials, that made it.
func (x *exchange) storedID(kind, id string) string {
	header := x.request.Header
	return x.memoryID(kind, header.Get("Authorization"), header.Get("Api-Key"), id)
}

func (x *exchange) storedSeal(kind, id string) store.Seal {
	header := x.request.Header
	return x.seal(kind, header.Get("Authorization"), header.Get("Api-Key"), id)
}

// keep seals a value that follows from its parts, and returns its handle: the
// seal in hexadecimal, from which the id of its row follows too.
func (x *exchange) keep(w *writes, kind string, parts []string, value func() []byte) (handle string) {
	seal := x.storedSeal(kind, x.memoryID(kind, parts...))
	handle = hex.EncodeToString(seal[:])
	id, _ := x.openHandle(handle)
	x.rememberSealed(w, id, seal, value)
	return handle
}

// openHandle also takes what a release without seals stored, which is the id itself.
func (x *exchange) openHandle(handle string) (id string, seal store.Seal) {
	decoded, err := hex.DecodeString(handle)
	if err != nil || len(decoded) != len(seal) {
		return handle, seal
	}
	return x.memoryID("kept", handle), store.Seal(decoded)
}

// unseal decodes a recalled row, and reports whether there was one to decode.
func unseal[Value any](seal store.Seal, recalled string, into *Value) bool {
	encoded, ok := seal.Open(recalled)
	return ok && json.Unmarshal(encoded, into) == nil
}

// carryOn brings back what is kept for the ids that stand in for history.
func (x *exchange) carryOn(request *providers.Request, changes *providers.Changes) *providers.Problem {
	if request.Previous == "" && len(request.References) == 0 {
		return nil
	}
	ids := []string{x.storedID("response", request.Previous)}
	for _, reference := range request.References {
		ids = append(ids, x.storedID("item", reference))
	}
	known, ok := past{x}.recall(ids)
	if !ok {
		return storeUnavailable()
	}
	if request.Previous != "" && !unseal(x.storedSeal("response", request.Previous), known[ids[0]], &x.carried) {
		return unknownID("previous_response_not_found", request.Previous)
	}
	changes.Previous = x.carried.UpstreamID
	calls := slices.Clone(x.carried.Calls)
	for i, reference := range request.References {
		recalled, found := known[ids[i+1]]
		handle, ok := x.storedSeal("item", reference).Open(recalled)
		if !found || !ok {
			return unknownID("item_not_found", reference)
		}
		if len(handle) > 0 {
			calls = append(calls, string(handle))
		}
	}
	return x.restore(calls)
}

func unknownID(code, id string) *providers.Problem {
	return badRequest(http.StatusBadRequest, code, "The gateway did not pass on "+display.Visible(display.Cut(id, 100))+
		" for these credentials in the last 30 days, and cannot judge a history that it has not seen. Send the whole history instead.")
}

func (x *exchange) restore(callHandles []string) *providers.Problem {
	var ids []string
	for _, handle := range slices.Concat(callHandles, x.carried.Files) {
		id, _ := x.openHandle(handle)
		ids = append(ids, id)
	}
	values, ok := past{x}.recall(ids)
	if !ok {
		return storeUnavailable()
	}
	var calls []conversation.PastCall
	for _, handle := range callHandles {
		var call carriedCall
		id, seal := x.openHandle(handle)
		if !unseal(seal, values[id], &call) {
			return unknownID("item_not_found", "an earlier call")
		}
		raw := conversation.NewText(conversation.RoleAssistant, 0, call.Arguments).Raw
		calls = append(calls, conversation.PastCall{ID: call.ID, Namespace: call.Namespace, Name: call.Name, Freeform: call.Freeform, Raw: raw})
	}
	x.conversation.Calls = append(calls, x.conversation.Calls...)
	for _, handle := range x.carried.Files {
		var file carriedFile
		id, seal := x.openHandle(handle)
		if unseal(seal, values[id], &file) {
			text := conversation.NewText(conversation.RoleSystem, -1, file.Text)
			x.carried.spans = append(x.carried.spans, conversation.Span{
				Text: text, End: len(text.String()), Origin: conversation.Discovered, Source: file.Source, IsFile: file.IsFile, Joined: file.Joined,
			})
		}
	}
	return nil
}

// rememberStored keeps a reply's ids. A refused response cannot be continued,
// but the text that the client was shown can be referred to.
func (x *exchange) rememberStored(w *writes, turn providers.Turn, isReleased bool) {
	for item, index := range turn.Stored.Items {
		if index < 0 {
			x.memory.remember(w, x.storedID("item", item), "")
		} else if isReleased {
			handle := []byte(x.keepCall(w, turn.Calls[index]))
			w.RememberSealed(x.storedID("item", item), x.storedSeal("item", item), handle, time.Now().Add(lifetime))
		}
	}
	if !isReleased {
		return
	}
	next := carried{
		UpstreamID: turn.Stored.UpstreamID, Agent: x.reading.Agent, ID: x.reading.ID, Name: x.name,
		Workspace: x.reading.Workspace, Wishes: x.wishesToCarry(),
	}
	if !x.options.OmitPrompts {
		next.Files = x.keepFiles(w)
	}
	for _, call := range x.conversation.Calls {
		next.Calls = append(next.Calls, x.keepCall(w, call.Call()))
	}
	for _, call := range turn.Calls {
		next.Calls = append(next.Calls, x.keepCall(w, call))
	}
	id := turn.Stored.ClientID
	w.RememberSealed(x.storedID("response", id), x.storedSeal("response", id), encode(next), time.Now().Add(lifetime))
}

func (x *exchange) keepFiles(w *writes) (handles []string) {
	for _, span := range x.files[:min(len(x.files), maxFilesKept)] {
		handle := x.keep(w, "file", []string{span.Source, span.Content()}, func() []byte {
			return encode(carriedFile{span.Source, span.Content(), span.IsFile, span.Joined})
		})
		if !slices.Contains(handles, handle) {
			handles = append(handles, handle)
		}
	}
	return handles
}

func (x *exchange) keepCall(w *writes, call conversation.Call) (handle string) {
	return x.keep(w, "call", []string{call.ID, call.Namespace, call.Name, call.Arguments}, func() []byte {
		return encode(carriedCall{call.ID, call.Namespace, call.Name, call.Arguments, call.Freeform})
	})
}

// encode is for the guard's own types, which always encode.
func encode[Value any](value Value) jsontext.Value {
	encoded, _ := json.Marshal(value, jsontext.AllowInvalidUTF8(true), json.Deterministic(true))
	return encoded
}
