package middleware

import (
	"maps"
	"net/http"
	"slices"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/hearsay-gateway/hearsay/context/conversation"
	"github.com/hearsay-gateway/hearsay/internal/display"
	"github.com/hearsay-gateway/hearsay/providers"
)

// carried is what a decision needs of a history that the provider keeps. It is
// stored as JSON under the response's id.
type carried struct {
	UpstreamID string                 `json:"upstream_id"`
	Agent      string                 `json:"agent"`
	ID         string                 `json:"id"`
	Name       string                 `json:"name"`
	Workspace  conversation.Workspace `json:"workspace"`
	// Wishes holds digests of what the user asked for, never the words.
	Wishes map[string]string `json:"wishes"`
	// Files and Calls are the memory ids of a carriedFile or carriedCall each,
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
	if request.Previous != "" && json.Unmarshal([]byte(known[ids[0]]), &x.carried) != nil {
		return unknownID("previous_response_not_found", request.Previous)
	}
	changes.Previous = x.carried.UpstreamID
	calls := slices.Clone(x.carried.Calls)
	for i, reference := range request.References {
		if call, found := known[ids[i+1]]; !found {
			return unknownID("item_not_found", reference)
		} else if call != "" {
			calls = append(calls, call)
		}
	}
	return x.restore(calls)
}

func unknownID(code, id string) *providers.Problem {
	return badRequest(http.StatusBadRequest, code, "The gateway did not pass on "+display.Visible(display.Cut(id, 100))+
		" for these credentials in the last 30 days, and cannot judge a history that it has not seen. Send the whole history instead.")
}

func (x *exchange) restore(callIDs []string) *providers.Problem {
	values, ok := past{x}.recall(slices.Concat(callIDs, x.carried.Files))
	if !ok {
		return storeUnavailable()
	}
	var calls []conversation.PastCall
	for _, id := range callIDs {
		var call carriedCall
		if json.Unmarshal([]byte(values[id]), &call) != nil {
			return unknownID("item_not_found", "an earlier call")
		}
		raw := conversation.NewText(conversation.RoleAssistant, 0, call.Arguments).Raw
		calls = append(calls, conversation.PastCall{ID: call.ID, Namespace: call.Namespace, Name: call.Name, Freeform: call.Freeform, Raw: raw})
	}
	x.conversation.Calls = append(calls, x.conversation.Calls...)
	for _, id := range x.carried.Files {
		var file carriedFile
		if json.Unmarshal([]byte(values[id]), &file) == nil {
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
			x.memory.remember(w, x.storedID("item", item), x.keepCall(w, turn.Calls[index]))
		}
	}
	if !isReleased {
		return
	}
	next := carried{
		UpstreamID: turn.Stored.UpstreamID, Agent: x.reading.Agent, ID: x.reading.ID, Name: x.name,
		Workspace: x.reading.Workspace, Wishes: map[string]string{},
	}
	maps.Copy(next.Wishes, x.carried.Wishes)
	for _, span := range x.userTurns() {
		for wish, wanted := range x.evidence.Wishes(span) {
			next.Wishes[x.wishID("", wish)] = answer(wanted)
		}
	}
	for _, span := range x.files[:min(len(x.files), maxFilesKept)] {
		if id := x.memoryID("file", span.Source, span.Content()); !x.options.OmitPrompts && !slices.Contains(next.Files, id) {
			next.Files = append(next.Files, id)
			x.memory.rememberOnce(w, id, func() string {
				return string(encode(carriedFile{x.found.Redact(span.Source), x.found.Redact(span.Content()), span.IsFile, span.Joined}))
			})
		}
	}
	for _, call := range x.conversation.Calls {
		next.Calls = append(next.Calls, x.keepCall(w, call.Call()))
	}
	for _, call := range turn.Calls {
		next.Calls = append(next.Calls, x.keepCall(w, call))
	}
	w.Remember(x.storedID("response", turn.Stored.ClientID), string(encode(next)), time.Now().Add(lifetime))
}

func (x *exchange) keepCall(w *writes, call conversation.Call) (id string) {
	id = x.memoryID("call", call.ID, call.Namespace, call.Name, call.Arguments)
	x.memory.rememberOnce(w, id, func() string {
		return string(encode(carriedCall{call.ID, call.Namespace, call.Name, x.found.Redact(call.Arguments), call.Freeform}))
	})
	return id
}

// encode is for the guard's own types, which always encode.
func encode[Value any](value Value) jsontext.Value {
	encoded, _ := json.Marshal(value, jsontext.AllowInvalidUTF8(true), json.Deterministic(true))
	return encoded
}
