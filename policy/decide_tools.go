package policy

import (
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/hearsay-gateway/hearsay/context/conversation"
	"github.com/hearsay-gateway/hearsay/context/provenance"
	"github.com/hearsay-gateway/hearsay/toolcalls"
	"github.com/hearsay-gateway/hearsay/toolcalls/action"
)

func (j *judge) otherTool(a action.Action) standing {
	s := j.byPatterns(a, func() standing {
		return standing{
			reason: "The policy does not grant this tool",
			wishes: wishesFor(provenance.Run, string(a.Kind)),
			yaml:   "tools: {" + yamlString(string(a.Kind)) + ": {approval: none}}",
		}
	})
	if s.grant != "" && a.Target == string(a.Kind) {
		s.grant = a.Target
	}
	return s
}

// withToolRules adds what the policy knows of a tool and the gateway does not.
func (j *judge) withToolRules(call conversation.Call, actions []action.Action) []action.Action {
	plain := slices.IndexFunc(actions, func(a action.Action) bool { return a.Class == action.OtherTool || a.Glob })
	if plain < 0 {
		plain = len(actions)
	}
	all := actions[:plain:plain]
	for _, a := range actions[plain:] {
		if a.Class == action.OtherTool {
			all = append(all, j.withArguments(a)...)
		} else {
			all = append(all, withoutBraces(a)...)
		}
	}
	// A rule can also name a tool that has an entry, to keep it from being used.
	if tool, isListed := j.listsTool(call.Name); isListed && toolcalls.Known(call.Namespace, call.Name) {
		all = append(all, tool)
	}
	return all
}

func (j *judge) withArguments(tool action.Action) []action.Action {
	_, rule := j.ruleFor(tool.Kind)
	if !rule.readsArguments() {
		return []action.Action{tool}
	}
	var arguments map[string]jsontext.Value
	isReadable := json.Unmarshal([]byte(tool.Arguments), &arguments) == nil
	texts := func(keys ...setting) (all []string) {
		for key, value := range arguments {
			if _, named := find(keys, func(name string) bool { return strings.EqualFold(name, key) }); !named || value.Kind() == 'n' {
				continue
			}
			if value.Kind() != '[' {
				value = slices.Concat([]byte("["), value, []byte("]"))
			}
			var list []string
			isReadable = isReadable && json.Unmarshal(value, &list) == nil
			all = append(all, list...)
		}
		slices.Sort(all)
		return all
	}

	var actions []action.Action
	for _, target := range texts(rule.Target) {
		aimed := tool
		aimed.Target = target
		actions = append(actions, aimed)
	}
	if len(actions) == 0 {
		actions = append(actions, tool)
	}
	for _, name := range texts(rule.Reads...) {
		actions = append(actions, action.Action{Kind: action.Read, Class: action.Content, Target: j.workspace.Resolve("", name), Names: []string{name}})
	}
	for _, name := range texts(rule.Writes...) {
		actions = append(actions, action.Action{Kind: action.Write, Class: action.Content, Target: j.workspace.Resolve("", name), Names: []string{name}})
	}
	for _, url := range texts(rule.URLs...) {
		actions = append(actions, toolcalls.URL(url, action.Get))
	}
	if !isReadable {
		tool.Class, tool.Why = action.Unreadable, "an argument that the policy names is not plain text"
		return []action.Action{tool}
	}
	return actions
}
