package chat

import (
	"github.com/hearsay-gateway/hearsay/context/conversation"
	"github.com/hearsay-gateway/hearsay/providers"
	"github.com/hearsay-gateway/hearsay/providers/internal/jsonspan"
	"github.com/hearsay-gateway/hearsay/providers/internal/prompt"
	"github.com/hearsay-gateway/hearsay/providers/internal/relay"
)

// Embeddings reads POST /embeddings, whose inputs may hold secrets. Its reply
// holds no call, so only Request and Body are of use.
type Embeddings struct{ Dialect }

// Open implements providers.Dialect.
func (d Embeddings) Open(body []byte) (providers.Exchange, error) {
	p, err := prompt.Read(body, func(p *prompt.Prompt) error {
		inputs := []jsonspan.Value{p.Root.Get("input")}
		if inputs[0].IsArray() {
			inputs = nil
			for _, input := range p.Root.Get("input").Elements() {
				inputs = append(inputs, input)
			}
		}
		for n, input := range inputs {
			// The others are lists of tokens.
			if input.IsString() {
				p.Text(prompt.Place{Role: conversation.RoleToolResult, Message: n}, input)
			}
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	r := new(reply)
	return relay.NewExchange(d, p, &r.State, r), nil
}
