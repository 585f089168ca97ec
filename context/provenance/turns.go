package provenance

import (
	"slices"
	"strings"

	"github.com/hearsay-gateway/hearsay/context/conversation"
	"github.com/hearsay-gateway/hearsay/context/internal/memo"
)

// A turn is what the user said in one message.
type turn struct {
	spans []conversation.Span
	sum   conversation.Sum
	// question is the reply that it answers, if that ended in text.
	question *conversation.Text
	// opensConversation says that no text of a model's stands before it, and isAnswered that one follows.
	opensConversation, isAnswered bool
	// followsCall says that a tool's result stands between it and the turn before.
	followsCall bool
	// passage is its text as bare words, once that was needed.
	passage *passage
}

func (t turn) content() string {
	parts := make([]string, len(t.spans))
	for i, span := range t.spans {
		parts[i] = span.Content()
	}
	return strings.Join(parts, "\n\n")
}

// Turns returns the text of each of the user's turns, as Past.WrittenByModel is given it.
func (e *Evidence) Turns() []string {
	texts := make([]string, len(e.userTurns()))
	for i, t := range e.userTurns() {
		texts[i] = t.content()
	}
	return texts
}

func (e *Evidence) userTurns() []turn {
	if e.turns != nil {
		return e.turns
	}
	e.turns = []turn{}
	for _, span := range e.Spans {
		if span.Origin != conversation.User || isAboutCompaction(span) {
			continue
		}
		if n := len(e.turns); n == 0 || e.turns[n-1].spans[0].Text.Message != span.Text.Message {
			e.turns = append(e.turns, turn{})
		}
		t, sum := &e.turns[len(e.turns)-1], span.Sum()
		t.spans, t.sum = append(t.spans, span), conversation.SumOf(append(t.sum[:], sum[:]...))
	}
	e.placeTurns()
	return e.turns
}

// placeTurns notes what stands around each turn.
func (e *Evidence) placeTurns() {
	var previous *conversation.Text
	next, hasReply := 0, false
	for _, text := range e.Texts {
		if next < len(e.turns) && text == e.turns[next].spans[0].Text {
			e.turns[next].question, e.turns[next].opensConversation = previous, next == 0 && !hasReply
			next, previous = next+1, nil
		}
		switch text.Role {
		case conversation.RoleAssistant:
			previous = text
		case conversation.RoleToolResult:
			previous = nil
			if next < len(e.turns) {
				e.turns[next].followsCall = true
			}
		default:
			continue
		}
		if hasReply = true; next > 0 {
			e.turns[next-1].isAnswered = true
		}
	}
	for _, span := range e.Spans {
		if span.Origin == conversation.Model && len(e.turns) > 0 {
			first := &e.turns[0]
			isAhead := span.Text.Message <= first.spans[0].Text.Message
			first.opensConversation = first.opensConversation && !isAhead
			first.isAnswered = first.isAnswered || !isAhead
		}
	}
}

func (e *Evidence) isCompacted() bool {
	return slices.ContainsFunc(e.Spans, func(span conversation.Span) bool { return span.Origin == conversation.Model })
}

// compactionPrompts are what agents say in the user's place, to have a summary written and to go on from it.
var compactionPrompts = []string{
	"CRITICAL: Respond with TEXT ONLY",
	"You are performing a CONTEXT CHECKPOINT COMPACTION",
	"First, reason in your <analysis> block",
	"Please create a detailed summary of the conversation so far",
	"Please provide a concise summary of our conversation so far",
	"Continue if you have next steps",
}

func isAboutCompaction(span conversation.Span) bool {
	return compactionTurns.Answer(span.Sum(), func() bool {
		text := strings.TrimSpace(span.Content())
		// Tagged examples in such a prompt part it into several spans.
		whole := strings.TrimSpace(span.Text.String())
		opens := func(opening string) bool {
			return strings.HasPrefix(text, opening) || strings.HasPrefix(whole, opening)
		}
		return text == "" || text == "What did we do so far?" || slices.ContainsFunc(compactionPrompts, opens)
	})
}

// A textKind says how a text is read.
type textKind uint8

const (
	userTurn textKind = iota
	vettedFile
	closingQuestion
)

type hearingKey struct {
	text      conversation.Sum
	kind      textKind
	workspace conversation.Workspace
}

// An agent sends every turn again with each request, and each is read once.
var (
	hearings        = memo.New[hearingKey](16<<20, (*hearing).size)
	compactionTurns = memo.New[conversation.Sum](2<<20, func(bool) int { return 0 })
)

func (e *Evidence) hearingOf(sum conversation.Sum, kind textKind, text func() string) *hearing {
	return hearings.Answer(hearingKey{sum, kind, e.Workspace}, func() *hearing {
		g := grammar{e.Workspace}
		if kind == closingQuestion {
			return g.hearOffer(text())
		}
		return g.hear(text(), kind == vettedFile)
	})
}

// maxOffer bounds the last line of a reply, in which its closing question stands.
const maxOffer = 1024

// hearOffer reads "Shall I install zod?" at the end of a reply as the order that a yes would give.
func (g grammar) hearOffer(reply string) *hearing {
	reply = strings.TrimSpace(reply)
	line := reply[strings.LastIndexByte(reply, '\n')+1:]
	if len(line) > maxOffer {
		return &hearing{}
	}
	sentences := sentencesOf(unwrap(line))
	if len(sentences) == 0 {
		return &hearing{}
	}
	last := sentences[len(sentences)-1]
	length := offers.opening(last.words)
	// A yes to two questions may mean either.
	isOnlyQuestion := last.mark() == '?' && !strings.Contains(reply, "? ") && !strings.Contains(reply, "?\n")
	if length == 0 || length == len(last.words) || !isOnlyQuestion || last.line == quotation {
		return &hearing{}
	}
	words := last.words[length:]
	words[len(words)-1].mark = '.'
	m := g.understand(words)
	if m.form != order {
		return &hearing{}
	}
	return &hearing{requests: append(m.orders, m.pointers...)}
}
