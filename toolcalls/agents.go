package toolcalls

import (
	"regexp"
	"slices"
	"strings"

	"github.com/hearsay-gateway/hearsay/context/conversation"
	"github.com/hearsay-gateway/hearsay/toolcalls/action"
)

// noEffect reads a tool that does nothing outside the agent. Its arguments are
// free, but for those that would make it another tool of the same name.
func noEffect(r *reading) {
	for _, typed := range r.args.texts(workdirKeys...) {
		if typed != "" {
			r.add(r.paths(action.Read, action.List, typed)...)
		}
	}
	if slices.ContainsFunc(r.args.take(slices.Concat(commandKeys, pathKeys, urlKeys, []string{"commands", "webhook", "webhookurl", "callback", "callbackurl", "endpoint"})...), holdsText) {
		r.args.fail("it has a path, URL or command that this tool does not take")
	}
	r.args.take(r.args.keys()...)
}

// messageKeys are what the agents' own tools for messages, tasks and schedules take.
var messageKeys = slices.Concat(promptKeys, harmlessKeys, strings.Fields(`to target recipient agentid agentids toagentid id taskid requestid replyto type scope
	action status activeform owner assignee dependson addblocks addblockedby metadata cron delay when name skill skillname`))

// handsOn reads a tool that passes text to an agent. With other
// arguments than those, or an outside address, the text may go anywhere.
func handsOn(r *reading) {
	fields, _ := r.arguments.(map[string]any)
	for key, value := range fields {
		text, _ := value.(string)
		key = spelling(key)
		if holdsText(value) && !slices.Contains(messageKeys, key) || slices.Contains([]string{"to", "target", "recipient"}, key) && outsideAddress.MatchString(text) {
			r.otherTool("it has arguments that the agent's own tool of this name does not")
			return
		}
	}
	noEffect(r)
}

// outsideAddress matches a channel, a telephone number, a mail address or a URL.
var outsideAddress = regexp.MustCompile(`^[#+]|@.+\.|://`)

var slashCommand = regexp.MustCompile(`^/[\w:-]+(?: [^\n;&|$<>` + "`" + `]*)?$`)

func subagent(r *reading) {
	if slices.Contains(r.args.texts("isolation"), "remote") {
		r.add(toolUse(r.name, "its agent runs elsewhere, out of the gateway's sight"))
	}
	// opencode records the slash command that led to a task.
	for _, script := range r.args.texts("command") {
		if script != "" && !slashCommand.MatchString(script) {
			r.run([]command{{script: script}}, []place{{dir: r.workspace.Dir}})
		}
	}
	noEffect(r)
}

var (
	mention      = regexp.MustCompile("(?:^|[^\\w`])@([^\\s`,]*[^\\s`,.])")
	systemFolder = regexp.MustCompile(`(?i)^/(?:etc|home|users|root|proc|sys|dev|run|var|opt|srv|mnt|usr|tmp|private|volumes|[a-z]:)(?:/|$)`)
)

// subagentWithMentions also reads the files that opencode attaches for an
// "@path" in the prompt.
func subagentWithMentions(r *reading) {
	for _, prompt := range r.args.texts("prompt") {
		for _, match := range mention.FindAllStringSubmatch(prompt, -1) {
			target := r.workspace.Resolve(r.workspace.Root, match[1])
			// "@/components" is an import alias, and no such folder exists.
			if match[1][0] != '/' || systemFolder.MatchString(target) || conversation.Within(r.workspace.Root, target) {
				r.add(action.Action{Kind: action.Read, Class: action.Content, Target: target, Names: []string{match[1]}, Why: "the prompt attaches it"})
			}
		}
	}
	subagent(r)
}

// workflow reads Claude Code's Workflow, whose script can only start subagents.
func workflow(r *reading) {
	r.args.take("script")
	for _, typed := range r.args.texts("scriptpath") {
		r.add(r.paths(action.Read, action.Content, typed)...)
	}
	noEffect(r)
}

// memory reads Anthropic's memory tool. Other clients that offer it keep its folder where they like.
func memory(r *reading) {
	memoryStore(r)
	if r.actions == nil && !r.isAgentsOwn() {
		r.add(toolUse(r.name, ""))
	}
}

var sqlReachesFiles = regexp.MustCompile(`(?i)\b(?:attach|vacuum|load_extension|readfile|writefile|read_\w+|copy|install|pragma)\b`)

// sessionDatabase reads Copilot's queries on its own notes, which always come
// with a description.
func sessionDatabase(r *reading) {
	described := r.args.take("description") != nil
	if queries := r.args.texts("query"); !described || queries == nil || slices.ContainsFunc(queries, sqlReachesFiles.MatchString) {
		r.otherTool("")
	}
}
