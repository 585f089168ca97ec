package framing

import (
	"net/http"
	"regexp"
	"slices"
	"strings"
)

// An agent is a client whose habits are known.
type agent struct {
	name string
	// userAgent and opening are prefixes of its User-Agent header and of its
	// system prompt. Several agents send only their SDK's User-Agent.
	userAgent, opening string
	// session is the header that names a conversation; sessionInPrompt finds
	// the name in the system prompt.
	session         string
	sessionInPrompt *regexp.Regexp
	keepsDir        bool
	resetsDir       bool
	announcesOnce   bool
}

var agents = []agent{
	{name: "opencode", userAgent: "opencode/", opening: "You are opencode", session: "X-Session-Id"},
	{name: "kilo", userAgent: "Kilo-Code/", opening: "You are Kilo", session: "X-Session-Id"},
	{name: "qwen", userAgent: "QwenCode/", opening: "You are Qwen Code", announcesOnce: true},
	{name: "codex", userAgent: "codex", opening: "You are Codex", session: "Session-Id"},
	{name: "claude", userAgent: "claude-cli/", session: "X-Claude-Code-Session-Id", keepsDir: true, resetsDir: true},
	{name: "pi", opening: "You are an expert coding assistant operating inside pi"},
	{
		name: "copilot", opening: "You are the GitHub Copilot CLI", keepsDir: true,
		sessionInPrompt: regexp.MustCompile(`^Session folder: .*([0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12})`),
	},
	{name: "cline", opening: "You are Cline"},
	{name: "continue", opening: "You are an agent in the Continue CLI"},
}

// identify returns the zero agent for an unknown client.
func identify(header http.Header, systemPrompt string) agent {
	userAgent := header.Get("User-Agent")
	for _, known := range agents {
		if known.userAgent != "" && strings.HasPrefix(userAgent, known.userAgent) {
			return known
		}
	}
	for _, known := range agents {
		if known.opening != "" && strings.HasPrefix(systemPrompt, known.opening) {
			return known
		}
	}
	return agent{}
}

func (a agent) conversationID(header http.Header, systemPrompt string) string {
	if id := header.Get(ConversationHeader); id != "" {
		return id
	}
	if a.sessionInPrompt == nil {
		return header.Get(a.session)
	}
	// The agent's own line follows the instruction files, which can imitate it.
	if at := strings.LastIndex(systemPrompt, "Session folder: "); at >= 0 {
		if match := a.sessionInPrompt.FindStringSubmatch(systemPrompt[at:]); match != nil {
			return match[1]
		}
	}
	return header.Get(a.session)
}

const parentHeader = "X-Parent-Session-Id"

var (
	subagentHeaders  = []string{parentHeader, "X-Claude-Code-Agent-Id", "X-Openai-Subagent", "X-Codex-Parent-Thread-Id"}
	subagentOpenings = []string{"You are a general-purpose subagent"}
)

// isSubagent reports whether the user turns of a request come from another model.
func isSubagent(header http.Header, systemPrompt string) bool {
	return header.Get("X-Interaction-Type") == "conversation-subagent" ||
		slices.ContainsFunc(subagentHeaders, func(name string) bool { return header.Get(name) != "" }) ||
		hasAnyPrefix(systemPrompt, subagentOpenings)
}

func hasAnyPrefix(text string, prefixes []string) bool {
	return slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(text, prefix) })
}
