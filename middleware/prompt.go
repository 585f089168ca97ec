package middleware

import (
	"cmp"
	"net/http"
	"slices"
	"strings"

	"github.com/hearsay-gateway/hearsay/context/conversation"
	"github.com/hearsay-gateway/hearsay/context/fence"
	"github.com/hearsay-gateway/hearsay/context/framing"
	"github.com/hearsay-gateway/hearsay/context/provenance"
	"github.com/hearsay-gateway/hearsay/context/secrets"
	"github.com/hearsay-gateway/hearsay/context/trust"
	"github.com/hearsay-gateway/hearsay/policy"
	"github.com/hearsay-gateway/hearsay/providers"
	"github.com/hearsay-gateway/hearsay/toolcalls"
)

// A prompt is what the guard has worked out about a request.
type prompt struct {
	model        string
	conversation *conversation.Conversation
	reading      framing.Reading
	// name is the client's name for the conversation, or else a digest of how it began.
	name string
	// files holds the instruction files and lists, vetted or not.
	files    []conversation.Span
	evidence *provenance.Evidence
	found    *secrets.Found
	fenced   int
	// carried is what the stored response that this request continues had known.
	carried carried
}

// prepare reads the request and makes the body that goes upstream.
func (x *exchange) prepare() *providers.Problem {
	body, problem := x.readBody()
	if problem != nil {
		return problem
	}
	wire, err := x.client.dialect.Open(body)
	if err != nil {
		return badRequest(http.StatusBadRequest, "invalid_request", (*secrets.Found)(nil).Redact(err.Error()))
	}
	if x.claim.keep(wire.Kept()) != nil {
		return x.overloaded()
	}
	request := wire.Request()
	x.client.wire, x.prompt = wire, &prompt{model: request.Model, conversation: &request.Conversation}

	var changes providers.Changes
	if problem := x.carryOn(request, &changes); problem != nil && !x.policy.Observes() {
		return problem
	}
	parts := x.label()
	defer x.conversation.Shed()
	x.scanSecrets()
	if problem := x.chooseArm(); problem != nil {
		return problem
	}
	if changes.Model = x.arm.Model; x.policy.Observes() {
		if x.body = (providers.Body{body}); changes.Model != "" {
			x.body = wire.Body(providers.Changes{Model: changes.Model})
		}
		return nil
	}
	if changes.Remove, problem = x.hostedTools(request.Tools); problem != nil {
		return problem
	}
	masks, problem := x.masks()
	if problem != nil {
		return problem
	}
	// Embeddings are of the text as it is.
	if x.options.SkipFence || x.api == embeddingsRoute {
		parts = slices.DeleteFunc(parts, func(p trust.Part) bool { return p.Status != trust.Blocked })
	}
	changes.Edits = x.fence(parts, masks)
	x.body = wire.Body(changes)
	return nil
}

func newLabeller() *framing.Labeller {
	// Paths as typed, so that a fence does not change with the workspace.
	return framing.NewLabeller(func(call conversation.Call) []string { return toolcalls.Shows(conversation.Workspace{}, call) })
}

// label works out who wrote what, and returns the parts to fence.
func (x *exchange) label() (toFence []trust.Part) {
	x.reading = x.labeller.Read(x.conversation, x.request.Header)
	x.reading.Agent, x.reading.ID = cmp.Or(x.reading.Agent, x.carried.Agent), cmp.Or(x.reading.ID, x.carried.ID)
	x.name = cmp.Or(x.reading.ID, x.carried.Name)
	if x.name == "" {
		x.name = x.fingerprint()
	}
	x.settleWorkspace()

	set := x.trust.setFor(x.policy)
	x.evidence = &provenance.Evidence{
		Workspace: x.reading.Workspace, Texts: x.conversation.Texts, ResultSource: x.resultSource, Past: past{x},
	}
	for i, span := range slices.Concat(x.carried.spans, set.Discover(x.conversation.Texts, x.reading.Spans)) {
		if span.Origin != conversation.Discovered {
			x.evidence.Spans = append(x.evidence.Spans, span)
			continue
		}
		x.files = append(x.files, span)
		parts := set.Parts(span)
		for _, part := range parts {
			if part.Status == trust.Vetted {
				part.Origin = conversation.Vetted
			}
			x.evidence.Spans = append(x.evidence.Spans, part.Span)
		}
		if i >= len(x.carried.spans) {
			toFence = append(toFence, x.keepFencing(span, parts)...)
		}
	}
	if x.reading.Agent == "" && len(x.files) == 0 && x.api != embeddingsRoute {
		x.hintOnce.Do(func() {
			x.logger.Info(`an unknown client sent nothing that could be fenced; if it loads instruction files, ` +
				`have it wrap each in <discovered source="path">…</discovered>, or start the gateway with --workspace`)
		})
	}
	return toFence
}

// fingerprint names a conversation by its first user turn.
func (x *exchange) fingerprint() string {
	var opening []string
	if i := slices.IndexFunc(x.reading.Spans, func(s conversation.Span) bool {
		return s.Origin == conversation.User || s.Origin == conversation.Model
	}); i >= 0 {
		opening = append(opening, x.reading.Spans[i].Content())
	}
	return x.memoryID("conversation", opening...)[:16]
}

func (x *exchange) conversationName() string { return x.safe(x.name, maxName) }

func (x *exchange) workspaceName() string { return x.safe(x.reading.Workspace.Root, maxName) }

func (x *exchange) settleWorkspace() {
	w, key := &x.reading.Workspace, x.reading.WorkspaceKey
	switch {
	case x.reading.Announced && key != "":
		x.memory.remember(&x.later, x.memoryID("workspace", key), w.Root+"\n"+w.Dir)
	case x.reading.Announced:
	case x.carried.Workspace.Root != "":
		*w = x.carried.Workspace
	default:
		root, dir := x.workspace, ""
		if key != "" {
			if earlier, known, _ := x.memory.recallOne(x.lasting, x.memoryID("workspace", key)); known {
				root, dir, _ = strings.Cut(earlier, "\n")
			}
		}
		keepsDir := w.KeepsDir
		*w = conversation.NewWorkspace(root, dir)
		w.KeepsDir = keepsDir
	}
}

func (x *exchange) resultSource(result *conversation.Text) string {
	call := x.conversation.Answered()[result]
	if call == nil {
		return ""
	}
	if shown := toolcalls.Shows(x.reading.Workspace, call.Call()); len(shown) == 1 {
		return shown[0]
	}
	return "the result of " + call.Name
}

func (x *exchange) hostedTools(tools []providers.Tool) (remove []providers.Hosted, problem *providers.Problem) {
	for _, tool := range tools {
		if tool.Hosted == "" || slices.Contains(remove, tool.Hosted) {
			continue
		}
		switch x.policy.HostedTool(string(tool.Hosted)) {
		case policy.Pass:
		case policy.Refuse:
			return nil, x.refuseRequest(string(tool.Hosted), policy.Ruling{
				Code: policy.ToolDenied, Rule: "hosted_tools", Summary: "offer the model " + string(tool.Hosted),
				Reason: "The provider would run it, out of the gateway's sight.", Remedy: "Turn it off in the agent.",
			})
		default:
			remove = append(remove, tool.Hosted)
		}
	}
	return remove, nil
}

const withheld = "An admin has blocked this file, so its text is withheld."

// fence returns the edits that fence parts and make the masks.
func (x *exchange) fence(parts []trust.Part, masks []conversation.Edit) []conversation.Edit {
	var edits []conversation.Edit
	for _, part := range parts {
		tags := fence.Around(part.Span)
		// A tag cannot stand inside a mask.
		for _, mask := range masks {
			if mask.Text == part.Text && mask.Start < part.Start && part.Start < mask.End {
				tags[0].Start, tags[0].End = mask.Start, mask.Start
			}
			if mask.Text == part.Text && mask.Start < part.End && part.End < mask.End {
				tags[1].Start, tags[1].End = mask.End, mask.End
			}
		}
		if part.Status == trust.Blocked {
			tags[0].End, tags[0].With = tags[1].Start, tags[0].With+withheld
			masks = slices.DeleteFunc(slices.Clone(masks), func(mask conversation.Edit) bool {
				return mask.Text == part.Text && mask.Start >= tags[0].Start && mask.End <= tags[0].End
			})
		}
		edits = append(edits, tags[:]...)
	}
	x.fenced = len(parts)
	return append(edits, masks...)
}
