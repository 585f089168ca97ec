package conversation

import "strings"

// A Call is one whole tool call.
type Call struct {
	ID string
	// Namespace is set where the API groups tools, as in "mcp__github".
	Namespace string
	Name      string
	// Arguments is JSON text, or any text when Freeform is set. It is exactly
	// what the client receives if the call is released.
	Arguments string
	Freeform  bool
	// Unreadable says why the call could not be made out. Such a call is
	// always refused.
	Unreadable string
}

// A PastCall is a call in a request's history. Its arguments are decoded only
// when a decision needs them.
type PastCall struct {
	ID        string
	Namespace string
	Name      string
	Freeform  bool
	// Raw is a JSON value: a string that holds the arguments, or the
	// arguments themselves.
	Raw []byte
	// Results are the texts that answer it. Conversation.Answered sets them.
	Results []*Text

	sum Sum
}

// Call decodes the arguments.
func (p PastCall) Call() Call {
	arguments := string(p.Raw)
	if len(p.Raw) > 0 && p.Raw[0] == '"' {
		arguments = unquote(p.Raw)
	}
	return Call{ID: p.ID, Namespace: p.Namespace, Name: p.Name, Arguments: arguments, Freeform: p.Freeform}
}

// Result is the text of all the call's results.
func (p *PastCall) Result() string {
	parts := make([]string, len(p.Results))
	for i, result := range p.Results {
		parts[i] = result.String()
	}
	return strings.Join(parts, "\n")
}

// IsError reports whether the agent marked the call as failed. Not every agent does.
func (p *PastCall) IsError() bool { return len(p.Results) > 0 && p.Results[0].IsError }
