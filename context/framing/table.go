package framing

import (
	"regexp"

	"github.com/hearsay-gateway/hearsay/context/conversation"
)

// A framing is one way in which agents mark discovered text. No agent escapes
// its markers, so a framing reaches from its first opening line to its last
// closing marker, and whatever stands between is fenced.
type framing struct {
	roles roles
	// agent, if set, is the only agent that the framing is looked for in.
	agent string
	// after is a marker that must stand somewhere ahead of the opening line.
	after string

	// opens is how the opening line starts. With first set, it must open the text.
	opens string
	first bool
	// closes is the closing marker. With none, or none found, the framing runs
	// to the end of the text.
	closes string
	// moves says that the section that closes it may stand ahead of it
	// instead; a closing marker after it is then an imitation.
	moves bool

	// heading matches the line that starts a file; the opening line is one, or
	// else is opens and nothing more. Its first group is the file's path, and
	// its second any further text that a file could have chosen.
	heading *regexp.Regexp
	// spaced says that a blank line follows each heading.
	spaced bool
	// footer matches the agent's lines between two files, groups as in heading.
	footer *regexp.Regexp

	// then lists how the lines start that can follow the last file, in a
	// framing with no closing marker. What they open is fenced on its own.
	then []string

	// source names the text where no heading does.
	source string
	// list marks an index of skills or servers, or other text that is no one file.
	list bool
	// joined says that the agent runs files together, with no heading to tell them apart.
	joined bool
	// signsOff says that the agent ends its prompt with its working directory.
	signsOff bool
}

type roles uint8

const (
	system      = roles(1) << conversation.RoleSystem
	user        = roles(1) << conversation.RoleUser
	result      = roles(1) << conversation.RoleToolResult
	description = roles(1) << conversation.RoleToolDescription
)

const (
	reminder    = "<system-reminder>"
	reminderEnd = "</system-reminder>"

	skillsSource = "skill descriptions"
	mcpSource    = "MCP server instructions"
)

var (
	instructionsFrom = regexp.MustCompile(`^Instructions from: (.+)$`)
	qwenHeading      = regexp.MustCompile(`^--- (?:Context|Rule) from: (.+) ---$`)
	qwenFooter       = regexp.MustCompile(`^--- End of (?:Context|Rule) from: (.+) ---$`)
	reminderTags     = regexp.MustCompile(`^</?system[-_]reminder>$`)
	claudeHeading    = regexp.MustCompile(`^(?:tool\.call hook additional context: )?Contents of (.+?)(?: \((?:` +
		`project instructions, checked into the codebase|user's private global instructions for all projects|` +
		`user's auto-memory, persists across conversations|user's private project instructions, not checked in|(.*))\))?:$`)
)

var framings = []framing{
	// opencode and Kilo
	{roles: system, opens: "Instructions from: ", heading: instructionsFrom, then: []string{"<mcp_instructions>", "Skills provide specialized"}},
	{roles: user | result, after: reminder, opens: "Instructions from: ", closes: reminderEnd, heading: instructionsFrom, footer: reminderTags},
	{roles: system, opens: "<mcp_instructions>", closes: "</mcp_instructions>", source: mcpSource, list: true},
	{roles: user | result, opens: "<skill_content ", closes: "</skill_content>", source: "a skill"},

	// Qwen Code
	{roles: system, opens: "--- Context from: ", closes: "--- End of ", heading: qwenHeading, footer: qwenFooter},
	{roles: system, opens: "--- Rule from: ", closes: "--- End of Rule from: ", heading: qwenHeading, footer: qwenFooter},
	{roles: user | result, after: reminder, opens: "--- Rule from: ", closes: reminderEnd, heading: qwenHeading, footer: qwenFooter},
	{roles: system, after: "# auto memory", opens: "## ", heading: regexp.MustCompile(`^## (.*MEMORY\.md)$`), spaced: true},
	{roles: user, after: reminder, opens: "The text below was supplied by the MCP server", closes: reminderEnd, source: mcpSource, list: true},

	// pi
	{
		roles: system, after: "# Project Context", opens: "## ", spaced: true, signsOff: true, then: []string{"The following skills provide"},
		heading: regexp.MustCompile(`^## ((?:/|[A-Za-z]:[\\/]).*\.(?i:md))$`),
	},

	// Copilot CLI
	{
		roles: system, opens: "<custom_instruction>", closes: "</custom_instruction>", source: "custom instructions",
		heading: regexp.MustCompile(`^<custom_instruction>$`), footer: regexp.MustCompile(`^</custom_instruction>$`),
	},
	// Its rule files follow the tools with no marker of their own.
	{roles: system, agent: "copilot", opens: "</tools>", closes: "<system_notifications>", source: "rule files", list: true, joined: true},
	{
		roles: user | result, after: "<system_reminder>", opens: "Custom instructions from ", closes: "</system_reminder>", spaced: true,
		heading: regexp.MustCompile(`^Custom instructions from (.+)\. Apply these to any code you write here:$`), footer: reminderTags,
	},
	{roles: user, first: true, opens: "<skill-context", closes: "</skill-context>", source: "a skill"},

	// Cline
	{
		roles: system, agent: "cline", opens: "# Rules", source: "Cline rules", joined: true,
		heading: regexp.MustCompile(`^## (?:Workspace |Global )?(AGENTS\.md|\.clinerules)$`),
	},

	// Continue
	{roles: system, opens: `<context name="userRules">`, closes: "</context>", source: "project rules", joined: true},
	{roles: description, opens: "name: ", source: skillsSource, list: true},

	// Claude Code
	{roles: system | user | result, after: reminder, opens: "Contents of ", closes: reminderEnd, heading: claudeHeading, footer: reminderTags, spaced: true},
	{roles: system, opens: "tool.call hook additional context: Contents of ", heading: claudeHeading, spaced: true},
	{roles: system, opens: "The following MCP servers have provided instructions", closes: "# Environment", moves: true, source: mcpSource, list: true},
	{roles: system, opens: "The following skills are available", closes: "# Environment", moves: true, source: skillsSource, list: true},
	{roles: user, after: reminder, opens: "The following MCP servers have provided instructions", closes: reminderEnd, source: mcpSource, list: true},
	{roles: user, after: reminder, opens: "The following skills are available", closes: reminderEnd, source: skillsSource, list: true},
	{roles: user, after: reminder, opens: "The following skills were invoked", closes: reminderEnd, source: "a skill"},
	{roles: user, first: true, opens: "Base directory for this skill:", source: "a skill"},

	// Codex
	{
		roles: user, after: "# AGENTS.md instructions", opens: "<INSTRUCTIONS>", closes: "</INSTRUCTIONS>", source: "AGENTS.md",
		heading: regexp.MustCompile(`^--- project-doc ---$`), spaced: true, joined: true,
	},
	{roles: system, first: true, opens: "<skills_instructions>", closes: "</skills_instructions>", source: skillsSource, list: true},
	{roles: system, agent: "codex", first: true, opens: "<tools>", closes: "</tools>", source: mcpSource, list: true},
	{roles: user, first: true, opens: "<skill>", closes: "</skill>", source: "a skill"},

	// Several agents
	{roles: system | description, opens: "<available_skills>", closes: "</available_skills>", source: skillsSource, list: true},
}
