package toolcalls

import (
	"cmp"
	"strings"
)

// A tool is the shape of one or more tools' arguments.
type tool struct {
	read func(*reading)
	// inner replaces read for a tool that calls other tools. It leaves their
	// entries to be looked up.
	inner func(arguments any) (invocations []invocation, unreadable string)
	role  role
	// isInner says that the entry holds only for the agents whose own tool it is. See ownTools.
	isInner bool
	// bare is the key that text or a list stands for when it is all the arguments.
	bare string
	// ignores are keys that carry no path or command in this tool.
	ignores []string
	// prompts are keys whose text goes to a model as a user turn.
	prompts []string
}

// A role says what a call can matter for, so that most need not be decoded to find out.
type role uint8

const (
	showsFiles role = 1 << iota
	startsAgent
	wraps
)

func (t *tool) named(arguments any) any {
	switch value := arguments.(type) {
	case freeText:
		if t.bare != "" {
			return map[string]any{t.bare: string(value)}
		}
	case string, []any:
		if t.bare != "" {
			return map[string]any{t.bare: value}
		}
	}
	return arguments
}

var (
	argvShell   = tool{read: runArgv, role: showsFiles, ignores: []string{"type"}}
	grepOptions = strings.Fields("outputmode type a b c i n context exclude excludepattern casesensitive")
	promptKeys  = strings.Fields("prompt message messages items task systemprompt roleprompt objective goal body subject content description text input args")
)

// An entry gives a shape to tools, by their names in lower case. A name in a
// namespace is "namespace__name".
type entry struct {
	names string
	tool  tool
}

func entries() []entry {
	inner := innerEntries()
	for i := range inner {
		inner[i].tool.isInner = true
	}
	return append(commonEntries(), inner...)
}

// commonEntries are tools that do the same whichever client offers them.
func commonEntries() []entry {
	return []entry{
		{`bash sh run_shell_command exec_command shell_command execute_command execute_bash run_bash run_shell
			run_terminal_cmd run_terminal_command run_in_terminal terminal`, tool{read: runScript, role: showsFiles}},
		{"shell local_shell run_command container.exec container__exec", argvShell},
		{"run_commands", tool{read: runMany, role: showsFiles, bare: "commands"}},
		{"monitor", tool{read: monitor, role: showsFiles}},
		{"write_stdin write_bash", tool{read: typeInput, role: showsFiles, ignores: []string{"sessionid", "shellid"}}},
		{"powershell pwsh cmd", tool{read: foreignShell}},

		{"read read_file readfile view view_file open_file read_text_file view_image zoom_image display_image notebookread", tool{read: readFile, role: showsFiles}},
		{"read_files read_multiple_files", tool{read: readFile, role: showsFiles, bare: "files"}},
		{"list ls list_dir list_directory list_files directory_tree", tool{read: listFolder, ignores: []string{"ignore", "filefilteringoptions"}}},
		{"glob find find_files file_search glob_file_search", tool{read: globFiles, ignores: []string{"exclude"}}},
		{"grep rg ripgrep grep_search grep_files search_file_content search_files search_code search_codebase codebase_search",
			tool{read: grepFiles, role: showsFiles, bare: "queries", ignores: grepOptions}},
		{"search", tool{read: grepThroughShell, role: showsFiles}},

		{"write write_file writefile write_to_file create create_file save_file", tool{read: writeFile}},
		{"append_file append_to_file", tool{read: appendFile}},
		{"edit multiedit multi_edit replace editor str_replace search_replace replace_string_in_file", tool{read: editFile}},
		{"edit_file replace_in_file", tool{read: editUnseen}},
		{"notebookedit notebook_edit", tool{read: editNotebook, ignores: []string{"cellid", "celltype", "editmode"}}},
		{"str_replace_editor str_replace_based_edit_tool text_editor", tool{read: textEditor, role: showsFiles}},
		{"apply_patch applypatch patch", tool{read: applyPatch, bare: "patch"}},
		{"delete_file remove_file delete_directory remove_directory", tool{read: deleteFile}},
		{"create_directory make_directory mkdir", tool{read: makeFolder}},
		{"move_file rename_file", tool{read: moveFile}},
		{"copy_file", tool{read: copyFile}},

		{"fetch webfetch web_fetch fetch_url read_url http_get http_request", tool{read: fetch}},
		{"fetch_web_content", tool{read: fetch, bare: "requests"}},

		{"exec", tool{inner: scriptCalls, role: wraps}},
		{"tool_call", tool{inner: deferredCall, role: wraps}},
		{"memory", tool{read: memory}},
	}
}

// innerEntries are tools that may act inside their agent alone.
func innerEntries() []entry {
	return []entry{
		{"background_process", tool{read: backgroundProcess, role: showsFiles, ignores: []string{"id", "ready"}}},
		{"web__run web.run", tool{read: browse}},

		{"task", tool{read: subagentWithMentions, role: startsAgent, prompts: promptKeys}},
		{`agent subagent spawn_agent team_spawn_teammate team_run_task collaboration__spawn_agent multi_agent_v1__spawn_agent`,
			tool{read: subagent, role: startsAgent, prompts: promptKeys}},
		{"workflow", tool{read: workflow, role: startsAgent, prompts: []string{"script", "args"}}},
		{`sendmessage send_message send_input followup_task write_agent board_post team_send_message team_broadcast team_task
			collaboration__send_message collaboration__followup_task multi_agent_v1__send_input
			croncreate cron_create schedulewakeup schedule_wakeup loop_wakeup goal create_goal propose_goal
			taskcreate task_create taskupdate task_update skill skills`, tool{read: handsOn, prompts: promptKeys}},

		{"sql session_store_sql", tool{read: sessionDatabase, ignores: []string{"source"}}},
		{"link_pr", tool{read: noEffect, ignores: urlKeys}},
		{"exitplanmode exit_plan_mode", tool{read: noEffect, prompts: []string{"plan"}}},
		// Plans, to-do lists and questions.
		{`todowrite todo_write todoread update_plan checklist enterplanmode enter_plan_mode plan_enter plan_exit
			tasklist task_list taskget get_goal update_goal report_intent reportfindings report_findings structuredoutput structured_output
			question askquestion ask_question askuserquestion ask_user_question ask_user ask_followup_question
			request_user_input request_user_input_async exit submit_and_exit task_complete`, tool{read: noEffect}},
		// Waiting for, listing and stopping what the agent itself started.
		{`wait sleep clock__sleep clock__curr_time read_bash stop_bash list_bash bashoutput killshell killbash taskoutput taskstop task_stop checkbackgroundjob
			listagents list_agents read_agent wait_agent close_agent resume_agent interrupt_agent
			collaboration__list_agents collaboration__wait_agent collaboration__interrupt_agent
			multi_agent_v1__wait_agent multi_agent_v1__close_agent multi_agent_v1__resume_agent
			cronlist cron_list crondelete cron_delete cancel_wakeup board_read
			teamcreate team_create teamdelete team_delete team_plan_approval request_shutdown
			team_shutdown_teammate team_status team_cancel_run team_list_runs team_await_runs team_read_mailbox team_mission_log team_cleanup
			team_create_outcome team_attach_outcome_fragment team_review_outcome_fragment team_finalize_outcome team_list_outcomes`, tool{read: noEffect}},
		// Searches that the agent answers.
		{"toolsearch tool_search", tool{read: noEffect, ignores: []string{"paths"}}},
		{"kilo_local_recall fetch_copilot_cli_documentation deferredtoolplaceholder", tool{read: noEffect}},
		// Searches that its provider or an MCP server answers.
		{"websearch web_search codesearch list_mcp_resources list_mcp_resource_templates listmcpresourcestool",
			tool{read: searchElsewhere}},
	}
}

var tools = func() map[string]*tool {
	byName := map[string]*tool{}
	for _, e := range entries() {
		for name := range strings.FieldsSeq(e.names) {
			byName[name] = &e.tool
		}
	}
	return byName
}()

// lookup returns &otherEntry for a tool that has no entry of its own.
func lookup(namespace, name string) *tool {
	return cmp.Or(tools[entryName(fullName(namespace, name))], &otherEntry)
}
