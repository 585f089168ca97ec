//go:build unix

package main

import (
	"bufio"
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"strings"
	"syscall"
	"testing"
)

func TestSIGHUPReloadsAndSIGTERMLetsAStreamFinishAndBeRecorded(t *testing.T) {
	const asGateway = "TEST_AS_GATEWAY"
	if args := os.Getenv(asGateway); args != "" {
		os.Args = strings.Fields(args)
		main()
	}
	resume := make(chan struct{})
	model := mockServer(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		const chunk = `data: {"id":"c","object":"chat.completion.chunk","choices":[{"index":0,"delta":%s,"finish_reason":%s}]}` + "\n\n"
		_, _ = io.Copy(io.Discard, r.Body)
		w.Header().Set("Content-Type", "text/event-stream")
		fmt.Fprintf(w, chunk, `{"role":"assistant","content":"Looking."}`, "null")
		_ = http.NewResponseController(w).Flush()
		select {
		case <-resume:
		case <-r.Context().Done():
		}
		fmt.Fprintf(w, chunk, `{"tool_calls":[{"index":0,"id":"a","type":"function","function":{"name":"bash","arguments":"{\"command\":\"ls src\"}"}}]}`, `"tool_calls"`)
		fmt.Fprint(w, "data: [DONE]\n\n")
	}))
	g, data := &hosted{t: t}, t.TempDir()
	process := exec.CommandContext(t.Context(), os.Args[0], "-test.run=^"+t.Name()+"$")
	process.Env = []string{asGateway + "=gateway serve --listen 127.0.0.1:0 --upstream " + model, "HEARSAY_DATA=" + data}
	process.Stderr = &g.log
	noFault(t, process.Start())
	g.awaitStart()
	noFault(t, process.Process.Signal(syscall.SIGHUP))
	g.awaitLog("msg=reloaded")

	reply, err := http.Post(g.url+"/v1/chat/completions", "application/json", strings.NewReader(`{"stream":true,`+chatRequest[1:]))
	noFault(t, err)
	defer reply.Body.Close()
	stream := bufio.NewReader(reply.Body)
	begun, _ := stream.ReadString('\n')
	expectIn(t, begun, "Looking.")
	noFault(t, process.Process.Signal(syscall.SIGTERM))
	g.awaitLog("stopping")
	close(resume)
	rest, err := io.ReadAll(stream)
	noFault(t, err)
	expectIn(t, string(rest), "ls src", "[DONE]")
	noFault(t, process.Wait())
	expectOutput(t, "", []string{"decisions", "--data", data}, 0, "ls src", "released")
}
