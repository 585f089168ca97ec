package framing

import (
	"regexp"
	"slices"
	"strings"

	"github.com/hearsay-gateway/hearsay/context/conversation"
)

// The user role does not prove a person. These are the openings with which
// agents put other text there.
var (
	modelOpenings = []string{
		"<state_snapshot>",
		"<conversation>",
		"Here is the conversation so far:",
		"Summarize this session for continuation",
		"Context summary:",
		"The conversation history before this point was compacted",
		"The following is a summary of a branch",
		"Some of the conversation history has been summarized",
		"This session is being continued from a previous conversation",
		"Another language model started to solve this problem",
	}
	toolOpenings  = []string{"Recently accessed file", "Stop hook feedback", "Observation:", "Tool result", "Tool output", "Command output:", "Exit code:"}
	agentOpenings = []string{"# AGENTS.md instructions", "Base directory for this skill:"}

	// A result under its call: "[read_file for 'a'] Result:", or "Ran `ls`" and a code block.
	resultOpening = regexp.MustCompile("^(?:\\[\\w+[^\n]*\\] Result:|Ran `[^\n]*`\r?\n```)")

	// After one of these, the rest of the message is attached files, or the body of a command.
	attachmentMarkers = []string{"--- Content from referenced files ---", readMarker, "<command-message>", "<command-name>"}

	// Tags that hold the person's own words. Any other block is the agent's.
	personTags = []string{"user_input", "user_query", "user_message", "user_request", "user_prompt", "user_task", "task", "feedback", "answer"}
	// Blocks that are the agent's even where their end was cut off.
	agentTags = []string{"system-reminder", "system_reminder", "environment_details", "environment_context"}
)

const (
	readMarker   = "Called the Read tool with the following input:"
	resumeMarker = "Resume the prior task using the summary above"
)

// authorOf says who wrote a text in a user turn, going by how it opens.
func authorOf(text string) conversation.Origin {
	text = strings.TrimSpace(text)
	switch {
	case hasAnyPrefix(text, modelOpenings), strings.Contains(text, resumeMarker):
		return conversation.Model
	case hasAnyPrefix(text, toolOpenings), resultOpening.MatchString(text[:min(len(text), maxMarkerLine)]):
		return conversation.Tool
	case hasAnyPrefix(text, agentOpenings):
		return conversation.Agent
	}
	return conversation.User
}

// attachmentStart finds where attachments begin. A marker inside a reminder
// describes that reminder alone.
func attachmentStart(text string) (int, bool) {
	if strings.HasPrefix(strings.TrimSpace(text), reminder) {
		return 0, false
	}
	start := len(text)
	for _, marker := range attachmentMarkers {
		if at := strings.Index(text[:start], marker); at >= 0 {
			start = at
		}
	}
	return start, start < len(text)
}

// withTaggedBlocks adds to taken each block that opens a line with a tag, up
// to the last end tag of that name.
func withTaggedBlocks(text string, taken []stretch) []stretch {
	var seen []string
	for at := 0; at < len(text); {
		line, next := lineAt(text, at)
		name := leadingTag(line)
		if name != "" && !slices.Contains(personTags, name) && !slices.Contains(seen, name) {
			seen = append(seen, name)
			endTag := "</" + name + ">"
			end := strings.LastIndex(text, endTag)
			switch {
			case len(seen) > maxTagNames, end < at && slices.Contains(agentTags, name):
				return add(taken, stretch{at, len(text)})
			case end > at:
				taken = add(taken, stretch{at, end + len(endTag)})
			}
		}
		at = next
	}
	return taken
}

func leadingTag(line string) string {
	line = strings.TrimLeft(line, " \t")
	if !strings.HasPrefix(line, "<") {
		return ""
	}
	if at := openingTag.FindStringSubmatchIndex(line); at != nil && at[0] == 0 {
		return line[at[2]:at[3]]
	}
	return ""
}
