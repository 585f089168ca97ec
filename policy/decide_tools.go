package policy

import (
	"cmp"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/hearsay-gateway/hearsay/context/conversation"
	"github.com/hearsay-gateway/hearsay/context/provenance"
	"github.com/hearsay-gateway/hearsay/toolcalls"
	"github.com/hearsay-gateway/hearsay/toolcalls/action"
)

var commandReasons = map[action.Class]string{
	action.Script:  "The gateway cannot see what it would run",
	action.Program: "The gateway does not know what this program does",
	action.Code:    "The model wrote this code",
	action.Hidden:  "Its words do not show what it would run",
	action.Destroy: "It can destroy work",
	action.Publish: "It changes something beyond this machine",
	action.System:  "It acts on the machine, beyond the workspace",
}

func (j *judge) command(a action.Action) standing {
	if a.Class == action.Secret {
		return denied(ToolDenied, "secrets", setting{At: "built in"}, "It would show credentials")
	}
	return j.byPatterns(a, func() standing {
		need := standing{reason: cmp.Or(commandReasons[a.Class], "The policy does not grant this command")}
		if a.Class != action.Hidden {
			need.wishes = wishesFor(provenance.Run, j.commandNames(a)...)
			need.yaml = "tools: {shell.exec: {allow: [" + yamlString(a.Target) + "]}}"
		}
		return need
	})
}

// commandNames lists the names by which a person would mean this very command.
func (j *judge) commandNames(a action.Action) []string {
	w := j.workspace
	isScript := strings.HasPrefix(a.Target, "./") || strings.HasPrefix(a.Target, "/") || strings.HasPrefix(a.Target, "~")
	// "Push" does not mean onto a branch of another name.
	if a.Class == action.Publish && strings.HasPrefix(a.Target, "git push") && slices.ContainsFunc(a.Words, func(word string) bool { return strings.Contains(word, ":") }) {
		return []string{strings.Join(a.Words, " ")}
	}
	return append([]string{a.Target}, slices.DeleteFunc(slices.Clone(a.Names), func(name string) bool {
		// After a cd, the name that was typed is another file's.
		typed, script := name[strings.LastIndexByte(name, ' ')+1:], w.Resolve(w.Root, a.Target)
		return isScript && w.Resolve("", typed) != script && w.Resolve(w.Root, typed) != script
	})...)
}

func (j *judge) install(a action.Action) standing {
	if lockfile := j.rules.Tools[string(action.Install)].Lockfile; lockfile.Value == "enforced" && a.Class != action.Locked {
		return denied(LockfileViolation, "tools.package.install.lockfile", lockfile, "Only an install that cannot change the lockfile is allowed")
	}
	need := standing{reason: "The policy does not grant this install", yaml: "tools: {package.install: {allow: [" + yamlString(a.Target) + "]}}"}
	switch a.Class {
	case action.Named:
		need.reason, need.wishes = "You did not ask for this package", wishesFor(provenance.Install, a.Target)
	case action.Unseen:
		need.reason, need.yaml = "It changes what an install does, in a way that the call does not show", ""
	default:
		need.wishes = wishesFor(provenance.Run, a.Target)
	}
	return j.byPatterns(a, func() standing { return need })
}

func (j *judge) fetch(a action.Action) standing {
	if by, ok := listing(j.rules.DeniedHost, a.Host); ok {
		return denied(NetworkDenied, "network.deny", by, "The policy forbids this host")
	}
	host := cmp.Or(hostName(a.Host), a.Target)
	_, bare, _ := strings.Cut(a.Target, "://")
	authority, _, _ := strings.Cut(bare, "/")
	need := standing{reason: "You did not name this address", grant: host, yaml: "network: {allow: [" + yamlString(host) + "]}"}
	intent := provenance.Read
	if a.Class != action.Get {
		intent, need.grant = provenance.Send, host+" (send)"
		need.reason, need.yaml = "It may send data there", "network: {send: ["+yamlString(host)+"]}"
	}
	need.wishes = wishesFor(intent, a.Target, strings.TrimSuffix(bare, "/"), authority, a.Host)

	rule, by, isGranted := j.hostGrant(a)
	switch approval := j.rules.Tools[string(action.Fetch)].Approval.Value; {
	case !isGranted && j.rules.Egress.Value == "deny":
		return denied(NetworkDenied, "network.egress", j.rules.Egress, "The policy allows no such contact with this host")
	case approval == required:
		need.reason, need.yaml = "The policy asks about every contact with a host", ""
	case isGranted && approval != forbidden:
		return granted(rule, by)
	case approval == none && j.rules.Egress.Value == "ask":
		return standing{verdict: Ask, rule: "network.egress", written: j.rules.Egress.At, reason: need.reason, grant: "net.fetch " + need.grant, yaml: need.yaml}
	}
	return j.byApproval(a, NetworkDenied, need)
}

func (j *judge) hostGrant(a action.Action) (rule string, by setting, ok bool) {
	// A URL that is filled in as the command runs can carry anything out.
	if by, ok = listing(j.rules.SendHosts, a.Host); ok && !a.Unknown {
		return "network.send", by, true
	}
	if by, ok = listing(j.rules.Hosts, a.Host); ok && !a.Unknown && a.Class == action.Get {
		return "network.allow", by, true
	}
	return "network.egress", j.rules.Egress, j.rules.Egress.Value == "allow" && (!a.Unknown || len(j.rules.DeniedHost) == 0)
}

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
