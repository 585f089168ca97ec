package relay

import (
	"bytes"
	"cmp"
	"net/http"

	"github.com/hearsay-gateway/hearsay/providers"
	"github.com/hearsay-gateway/hearsay/providers/internal/jsonspan"
	"github.com/hearsay-gateway/hearsay/providers/internal/sse"
)

// IsRefusal reports whether a problem is the policy's doing.
func IsRefusal(problem providers.Problem) bool {
	return len(problem.Upstream) == 0 && (len(problem.Decision) > 0 || problem.Status == 0)
}

// Status is a problem's HTTP status, given the one that refusals have.
func Status(problem providers.Problem, refusal int) int {
	if IsRefusal(problem) {
		return cmp.Or(problem.Status, refusal)
	}
	return cmp.Or(problem.Status, http.StatusBadGateway)
}

// ErrorObject is a problem as OpenAI's error object.
func ErrorObject(problem providers.Problem) *jsonspan.Object {
	if upstream := jsonspan.Reparse(problem.Upstream); upstream.IsObject() {
		return jsonspan.ObjectOf(upstream)
	}
	kind := "invalid_request_error"
	if IsRefusal(problem) {
		kind = "policy_violation"
	} else if Status(problem, 0) >= http.StatusInternalServerError {
		kind = "server_error"
	}
	object := jsonspan.NewObject("type", cmp.Or(problem.Type, kind)).Set("code", jsonspan.Null())
	if problem.Code != "" {
		object.SetText("code", problem.Code)
	}
	return object.Set("param", jsonspan.Null()).SetText("message", problem.Message).Set("decision", orNil(problem.Decision))
}

// OpenAIError is the status and body of a problem on Chat and Responses. Codex
// retries a 403 and Copilot hides its message, so a refusal is a 400.
func OpenAIError(problem providers.Problem) (int, []byte) {
	return Status(problem, http.StatusBadRequest), jsonspan.NewObject().Set("error", ErrorObject(problem).Bytes()).Bytes()
}

// Read scans an event or a whole reply, which must be an object. One that
// reports a failure gives an *UpstreamError beside its value. Keys may repeat
// inside the members that hold a call's arguments, so that the call is refused
// and not the reply.
func Read(doc *jsonspan.Document, event sse.Event, arguments ...string) (jsonspan.Value, error) {
	root, err := doc.Parse(event.Data, arguments...)
	named := string(event.Name) == "error"
	switch {
	case named && !root.IsObject():
		return jsonspan.Value{}, Failure(string(event.Data))
	case err != nil:
		return root, err
	case !root.IsObject():
		root.Want("an object")
		return jsonspan.Value{}, root.Err()
	}
	if object := root.Get("error"); !object.IsEmpty() && string(object.Raw()) != "false" {
		return root, Reported(object)
	}
	// vLLM and Responses have errors whose members stand at the top level.
	if named || root.Get("type").Is("error") || root.Get("object").Is("error") {
		return root, Reported(root)
	}
	return root, root.Err()
}

// Reported is the failure that an upstream's error value describes.
func Reported(v jsonspan.Value) error {
	switch {
	case v.IsObject():
		return &providers.UpstreamError{Object: bytes.Clone(v.Raw())}
	case v.IsString():
		return Failure(v.Text())
	}
	return Failure("The upstream reported a failure and gave no reason.")
}

// Failure is an upstream's failure that came without an error object.
func Failure(message string) error {
	return &providers.UpstreamError{Object: jsonspan.NewObject("type", "server_error", "message", message).Bytes()}
}
