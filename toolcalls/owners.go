package toolcalls

import (
	"slices"
	"strings"
)

// ownTools lists each agent's tools that act inside the agent alone. Anybody
// can call a tool "sql" or "send_message", so in another client's request such
// a name is any other tool's.
var ownTools = map[string]vocabulary{
	"claude": vocabularyOf(`agent task workflow skill sendmessage listagents teamcreate teamdelete memory
		croncreate cronlist crondelete schedulewakeup sleep enterplanmode exitplanmode askuserquestion
		todowrite todoread taskcreate taskupdate tasklist taskget taskoutput taskstop bashoutput killshell killbash
		reportfindings structuredoutput toolsearch deferredtoolplaceholder listmcpresourcestool websearch`),
	"codex": vocabularyOf(`update_plan create_goal get_goal update_goal request_user_input request_user_input_async
		wait sleep clock__sleep clock__curr_time tool_search list_mcp_resources list_mcp_resource_templates
		web_search web__run web.run
		spawn_agent send_message send_input followup_task list_agents wait_agent close_agent resume_agent
			interrupt_agent
		collaboration__spawn_agent collaboration__send_message collaboration__followup_task
		collaboration__list_agents collaboration__wait_agent collaboration__interrupt_agent
		multi_agent_v1__spawn_agent multi_agent_v1__send_input multi_agent_v1__wait_agent
		multi_agent_v1__close_agent multi_agent_v1__resume_agent`),
	"qwen": vocabularyOf(`agent task skill list_agents send_message request_shutdown
		team_create team_delete team_plan_approval todo_write task_create task_update task_list task_stop
		get_goal update_goal propose_goal cron_create cron_list cron_delete loop_wakeup enter_plan_mode exit_plan_mode
		ask_user_question report_findings structured_output tool_search web_search`),
	"opencode": vocabularyOf(opencodeTools),
	"kilo": vocabularyOf(opencodeTools + ` background_process board_post board_read goal link_pr kilo_local_recall
		cron_create cron_list cron_delete schedule_wakeup cancel_wakeup`),
	"copilot": vocabularyOf(`task skill sql session_store_sql read_bash stop_bash list_bash
		read_agent write_agent list_agents ask_user report_intent task_complete exit_plan_mode
		fetch_copilot_cli_documentation web_search`),
	"cline": vocabularyOf(`skills ask_question ask_followup_question submit_and_exit spawn_agent web_search
		team_spawn_teammate team_shutdown_teammate team_status team_task team_run_task team_cancel_run team_list_runs
		team_await_runs team_send_message team_broadcast team_read_mailbox team_mission_log team_cleanup
		team_create_outcome team_attach_outcome_fragment team_review_outcome_fragment team_finalize_outcome
		team_list_outcomes`),
	"continue": vocabularyOf("subagent skills checklist askquestion checkbackgroundjob exit"),
}

const opencodeTools = "task skill todowrite todoread question plan_enter plan_exit websearch codesearch"

// isAgentsOwn reports whether the tool being read belongs to the agent that made the request.
func (r *reading) isAgentsOwn() bool { return ownTools[r.toolset.Agent][entryName(r.name)] }

// Agents lists the agents that have tools of their own.
func Agents() []string {
	var names []string
	for name := range ownTools {
		names = append(names, name)
	}
	slices.Sort(names)
	return names
}

// signatures are tools that, declared together, show an agent where nothing
// else does, as in the request of a subagent with a system prompt of its own.
var signatures = map[string][]string{
	"claude":   {"Bash", "Read", "Edit", "Agent", "Skill"},
	"cline":    {"run_commands", "read_files", "search_codebase"},
	"codex":    {"exec_command", "write_stdin"},
	"continue": {"Bash", "Checklist", "CheckBackgroundJob"},
	"copilot":  {"bash", "read_bash", "stop_bash"},
	"kilo":     {"bash", "webfetch", "kilo_local_recall"},
	"opencode": {"bash", "webfetch", "todowrite", "glob"},
	"qwen":     {"run_shell_command", "grep_search", "tool_call"},
}

// AgentDeclaring returns the agent that declares these tools, or "".
func AgentDeclaring(declared []string) string {
	for _, agent := range Agents() {
		signature := signatures[agent]
		isMissing := func(name string) bool { return !slices.Contains(declared, name) }
		if signature != nil && !slices.ContainsFunc(signature, isMissing) {
			return agent
		}
	}
	return ""
}

// entryName is the name under which a tool's entry stands.
func entryName(name string) string { return strings.ToLower(name) }
