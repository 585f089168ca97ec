// Package workload makes the traffic of benchmarks, on Chat Completions. As in
// a real conversation, what is newest has never been seen before.
package workload

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"strconv"
	"strings"
)

// stampMark stands where a text is made new.
const stampMark = "stampstampstamp"

// stamp overwrites each place with random letters.
func stamp(places [][]byte) {
	for _, place := range places {
		letters := rand.Uint64()
		for i := range place {
			place[i], letters = 'a'+byte(letters&15), letters>>4
		}
	}
}

func placesIn(text []byte) (places [][]byte) {
	for {
		at := bytes.Index(text, []byte(stampMark))
		if at < 0 {
			return places
		}
		places, text = append(places, text[at:at+len(stampMark)]), text[at+len(stampMark):]
	}
}

var words = strings.Fields("I will now read the parser and then run its tests because an empty input fails in a way that we can fix")

func prose(size int) string {
	var text strings.Builder
	for i := 0; text.Len() < size; i++ {
		if text.WriteString(words[i*i%len(words)] + " "); i%14 == 13 {
			text.WriteString("there.\n")
		}
	}
	return text.String()
}

func code(size int) string {
	const lines = "func (p *parser) next(ctx context.Context) (token, error) {\n\tif p.at < len(p.input) {\n" +
		"\t\treturn token{}, fmt.Errorf(\"read %q: %w\", p.name, io.ErrUnexpectedEOF)\n\t}\n\t// A token ends at the next space.\n}\n"
	return strings.Repeat(lines, size/len(strconv.Quote(lines))+1)
}

// A History is a request with an instruction file, tools, and turns that each
// read a file. The user speaks at every tenth.
type History struct {
	body   []byte
	places [][]byte
}

// NewHistory makes a request of about size bytes.
func NewHistory(turns, size int) *History {
	own := min(size/10, 20<<10)
	system := "You are opencode.\n" + prose(own*3/4) + stampMark + "\nWorking directory: /home/ada/app\nInstructions from: /home/ada/app/AGENTS.md\n" + prose(own/4) + stampMark
	body := []byte(`{"model":"m","stream":true,"tools":[`)
	for i := range min(turns, 15) {
		body = fmt.Appendf(body, `{"type":"function","function":{"name":"tool%d","description":%q,"parameters":{"type":"object","properties":{"path":{"type":"string"}}}}},`, i, prose(own/40))
	}
	body = fmt.Appendf(body[:len(body)-1], `],"messages":[{"role":"system","content":%q}`, system)
	for i := range turns {
		if i%10 == 0 {
			body = fmt.Appendf(body, `,{"role":"user","content":%q}`, prose(200)+stampMark)
		}
		arguments := fmt.Sprintf(`{"command":"sed -n 1,80p src/%s.go"}`, stampMark)
		body = fmt.Appendf(body, `,{"role":"assistant","content":%q,"tool_calls":[{"id":"call_%d","type":"function","function":{"name":"bash","arguments":%q}}]}`, prose(100), i, arguments)
		body = fmt.Appendf(body, `,{"role":"tool","tool_call_id":"call_%d","content":%q}`, i, code(max(0, size-len(body))/(turns-i))+stampMark)
	}
	body = append(body, "]}"...)
	return &History{body: body, places: placesIn(body)}
}

// Renew changes the newest call and its result, or every message, and returns the request.
func (h *History) Renew(all bool) []byte {
	if all {
		stamp(h.places)
	} else {
		stamp(h.places[len(h.places)-2:])
	}
	return h.body
}

// A Reply is a stream of 200 words, and then a call of four commands in pieces.
type Reply struct{ events, places [][]byte }

// NewReply makes a Reply.
func NewReply() *Reply {
	var r Reply
	add := func(delta, finish string) {
		event := fmt.Appendf(nil, `data: {"id":"chatcmpl-1","object":"chat.completion.chunk","created":1,"model":"m","choices":[{"index":0,"delta":{%s},"finish_reason":%s}]}`+"\n\n", delta, finish)
		r.events, r.places = append(r.events, event), append(r.places, placesIn(event)...)
	}
	add(`"role":"assistant","content":""`, "null")
	for i := range 200 {
		word := words[i%len(words)]
		if i%8 == 7 {
			word = stampMark
		}
		add(`"content":" `+word+`"`, "null")
	}
	add(`"tool_calls":[{"index":0,"id":"call_new","type":"function","function":{"name":"bash","arguments":""}}]`, "null")
	for piece := range strings.SplitAfterSeq(`{"command":"cd /home/ada/app && go test ./... -run `+stampMark+` -count=1 2>&1 | tail -n 40 && git status --short"}`, " ") {
		add(fmt.Sprintf(`"tool_calls":[{"index":0,"function":{"arguments":%q}}]`, piece), "null")
	}
	add("", `"tool_calls"`)
	r.events = append(r.events, []byte("data: [DONE]\n\n"))
	return &r
}

// Renew changes the text and the call, and returns the events.
func (r *Reply) Renew() [][]byte {
	stamp(r.places)
	return r.events
}
