package scripted

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"
)

func (t turn) response(status string, output []object) object {
	response := object{"id": "resp_" + t.id, "object": "response", "created_at": created, "model": t.model, "status": status, "error": nil, "output": output}
	if status == "completed" {
		response["usage"] = object{
			"input_tokens": InputTokens, "output_tokens": OutputTokens, "total_tokens": InputTokens + OutputTokens,
			"input_tokens_details": object{"cached_tokens": 0}, "output_tokens_details": object{"reasoning_tokens": 0},
		}
	}
	return response
}

func outputText(text string) object {
	return object{"type": "output_text", "text": text, "annotations": []object{}}
}

func summaryText(text string) object { return object{"type": "summary_text", "text": text} }

func (t turn) items() []object {
	items := []object{}
	if t.Reasoning != "" {
		items = append(items, object{"type": "reasoning", "id": "rs_" + t.id, "summary": []object{summaryText(t.Reasoning)}, "encrypted_content": "sealed-" + t.id})
	}
	if t.Text != "" {
		items = append(items, object{"type": "message", "id": "msg_" + t.id, "role": "assistant", "status": "completed", "content": []object{outputText(t.Text)}})
	}
	for n, call := range t.Calls {
		item := object{"type": "function_call", "id": fmt.Sprintf("fc_%s_%d", t.id, n), "arguments": call.Arguments}
		if call.Freeform {
			item = object{"type": "custom_tool_call", "id": fmt.Sprintf("ctc_%s_%d", t.id, n), "input": call.Arguments}
		}
		item["call_id"], item["name"], item["status"] = call.ID, call.Name, "completed"
		if call.Namespace != "" {
			item["namespace"] = call.Namespace
		}
		items = append(items, item)
	}
	return items
}

func with(base, more object) object {
	merged := maps.Clone(base)
	maps.Copy(merged, more)
	return merged
}

func (t turn) responseEvents() (events []object) {
	add := func(kind string, event object) {
		events = append(events, with(event, object{"type": "response." + kind, "sequence_number": len(events)}))
	}
	addText := func(kind string, at object, key, text string) {
		for _, piece := range fragments(text) {
			add(kind+".delta", with(at, object{"delta": piece}))
		}
		add(kind+".done", with(at, object{key: text}))
	}
	add("created", object{"response": t.response("in_progress", []object{})})
	add("in_progress", object{"response": t.response("in_progress", []object{})})
	items := t.items()
	for n, item := range items {
		at := object{"item_id": item["id"], "output_index": n}
		addItem := func(empty object) { add("output_item.added", object{"output_index": n, "item": with(item, empty)}) }
		switch item["type"] {
		case "reasoning":
			at["summary_index"] = 0
			addItem(object{"summary": []object{}})
			add("reasoning_summary_part.added", with(at, object{"part": summaryText("")}))
			addText("reasoning_summary_text", at, "text", t.Reasoning)
			add("reasoning_summary_part.done", with(at, object{"part": summaryText(t.Reasoning)}))
		case "message":
			at["content_index"] = 0
			addItem(object{"content": []object{}, "status": "in_progress"})
			add("content_part.added", with(at, object{"part": outputText("")}))
			addText("output_text", at, "text", t.Text)
			add("content_part.done", with(at, object{"part": outputText(t.Text)}))
		default:
			call := t.Calls[n-(len(items)-len(t.Calls))]
			_, key := chatKeys(call)
			addItem(object{key: "", "status": "in_progress"})
			addText(fmt.Sprint(item["type"], "_", key), at, key, call.Arguments)
		}
		add("output_item.done", object{"output_index": n, "item": item})
	}
	add("completed", object{"response": t.response("completed", items)})
	return events
}

// An item is as much of an input or output item as the checks need.
type item struct {
	Type, ID, Role string
	CallID         string `json:"call_id"`
}

// maxStored is how many responses a later request can refer to.
const maxStored = 1024

// A store keeps the latest responses that were not sent with store: false.
type store struct {
	mutex     sync.Mutex
	responses []stored
}

type stored struct {
	id string
	// history is everything up to the end of the response.
	history []item
}

func (s *store) add(t turn, history []item) {
	for _, output := range t.items() {
		callID, _ := output["call_id"].(string)
		history = append(history, item{Type: fmt.Sprint(output["type"]), ID: fmt.Sprint(output["id"]), CallID: callID})
	}
	s.mutex.Lock()
	defer s.mutex.Unlock()
	s.responses = append(s.responses[max(0, len(s.responses)-maxStored+1):], stored{"resp_" + t.id, history})
}

// check returns a request's whole history, with stored items in their places.
func (s *store) check(asked request) ([]item, error) {
	var input []item
	if strings.HasPrefix(string(asked.Input), "[") {
		if err := json.Unmarshal(asked.Input, &input); err != nil {
			return nil, err
		}
	}
	history, err := s.resolve(asked.Previous, input)
	if err != nil {
		return nil, err
	}
	var open openCalls
	for _, entry := range history {
		switch {
		case entry.CallID == "":
		case strings.HasSuffix(entry.Type, "_output"):
			if err := open.answer(entry.CallID); err != nil {
				return nil, err
			}
		default:
			open = append(open, entry.CallID)
		}
	}
	return history, open.settled()
}

func (s *store) resolve(previous string, input []item) (history []item, err error) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	if previous != "" {
		at := slices.IndexFunc(s.responses, func(response stored) bool { return response.id == previous })
		if at < 0 {
			return nil, fmt.Errorf("there is no stored response %q", previous)
		}
		history = slices.Clone(s.responses[at].history)
	}
	for _, entry := range input {
		if entry.Type == "item_reference" || entry.Type == "" && entry.Role == "" {
			if entry, err = s.find(entry.ID); err != nil {
				return nil, err
			}
		}
		history = append(history, entry)
	}
	return history, nil
}

func (s *store) find(id string) (item, error) {
	for _, response := range slices.Backward(s.responses) {
		if at := slices.IndexFunc(response.history, func(entry item) bool { return entry.ID == id }); at >= 0 {
			return response.history[at], nil
		}
	}
	return item{}, fmt.Errorf("there is no stored item %q", id)
}
