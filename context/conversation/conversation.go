// Package conversation is the dialect-free view of a request: its texts, its
// calls and the workspace that they refer to. It imports no other package of
// the gateway, and holds neither the model nor the dialect, so code that
// decides from it cannot depend on them.
package conversation

// A Conversation is what one request says, in the order that it says it.
// Its byte slices point into the request body.
type Conversation struct {
	Texts []*Text
	Calls []PastCall
}

// Role is the place where a text stands in a request. It does not say who
// wrote the text; Origin does.
type Role uint8

// The places that a text can stand in.
const (
	RoleSystem          Role = iota // system and developer messages, top-level instructions
	RoleUser                        // text in a user message, other than a tool result
	RoleAssistant                   // visible text of an earlier reply
	RoleToolResult                  // what a call returned
	RoleToolDescription             // the description of a declared tool
)

// Origin is who wrote a text. The zero value has no authority.
type Origin uint8

// The authors of a prompt. Only User and Vetted can ask for an action.
const (
	Agent Origin = iota
	Discovered
	Tool
	Model
	User
	Vetted
)

func (o Origin) String() string {
	return [...]string{"agent", "discovered", "tool", "model", "user", "vetted"}[o]
}
