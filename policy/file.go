package policy

import (
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/hearsay-gateway/hearsay/toolcalls/action"
)

// read lays a policy file over p: lists are added to, and values replaced.
func (p *Policy) read(path string, source []byte) error {
	d := &document{path: path}
	root := d.root(source)
	if root == nil {
		return errors.Join(d.faults...)
	}
	// The preset comes first wherever its line stands.
	(&document{}).entries(root, func(name string, _, value *yaml.Node) {
		if name == "extends" {
			p.extend(d, value)
		}
	})
	r := &p.rules
	d.mapping(fields{
		"extends":    func(*yaml.Node) {},
		"mode":       d.oneOf(&r.Mode, "enforce", "observe"),
		"on_refusal": d.oneOf(&r.OnRefusal, "steer", "error"),
		"network": d.mapping(fields{
			"egress": d.oneOf(&r.Egress, "deny", "ask", "allow"),
			"allow":  d.list(&r.Hosts, checkHost),
			"send":   d.list(&r.SendHosts, checkHost),
			"deny":   d.list(&r.DeniedHost, checkHost),
		}),
		"filesystem": d.mapping(fields{
			"read":      d.each(r.Read.addGrant),
			"write":     d.each(r.Write.addGrant),
			"deny":      d.each(r.Denied.addLimit),
			"secrets":   d.each(r.Secrets.addLimit),
			"protected": d.each(r.Protected.addLimit),
			"outside":   d.oneOf(&r.Outside, "ask", "deny"),
		}),
		"tools":        func(node *yaml.Node) { d.entries(node, r.toolReader(d)) },
		"hosted_tools": func(node *yaml.Node) { d.entries(node, r.hostedReader(d)) },
		"provenance": d.mapping(fields{
			"user":       d.oneOf(&r.User, "requests", "none"),
			"discovered": d.oneOf(&r.Discovered, "deny", "ask"),
			"trusted_roots": func(node *yaml.Node) {
				r.TrustedRoots = []setting{}
				d.list(&r.TrustedRoots, checkMachinePath)(node)
			},
			"allowed_signers": d.each(func(s setting) error {
				r.AllowedSigners = s
				return checkMachinePath(s.Value)
			}),
		}),
		"approvals": d.mapping(fields{
			"by":       d.oneOf(&r.Approvals, "owner", "approvers", "nobody"),
			"reserved": d.list(&r.Reserved, checkRule),
		}),
		"secrets": d.mapping(fields{"prompts": d.oneOf(&r.SecretsInPrompts, "mask", "allow", "refuse")}),
		"tests":   func(node *yaml.Node) { p.examples = readExamples(d, node) },
	})(root)
	return errors.Join(d.faults...)
}

func (p *Policy) extend(d *document, node *yaml.Node) {
	var preset setting
	if d.oneOf(&preset, presets...)(node); preset.Value == "" {
		return
	}
	source, err := Text(preset.Value)
	if err == nil {
		err = p.read(preset.Value, source)
	}
	if err != nil {
		d.faults = append(d.faults, err)
	}
}

// A relative path would be read from wherever the gateway starts, which may be a workspace.
func checkMachinePath(path string) error {
	if !filepath.IsAbs(path) && !strings.HasPrefix(path, "~/") {
		return errors.New("must be an absolute path, or start with ~/")
	}
	return nil
}

// askingRules are the rules that can ask, but for those of other tools.
var askingRules = []string{
	"filesystem.protected", "filesystem.secrets", "filesystem.deny", "network.egress",
	"tools.fs.read", "tools.fs.write", "tools.shell.exec", "tools.package.install", "tools.net.fetch",
}

// A misspelt rule would reserve nothing, unnoticed.
func checkRule(glob string) error {
	glob = strings.ToLower(glob)
	group, _, _ := strings.Cut(strings.TrimPrefix(glob, "tools."), ".")
	isOtherTool := strings.HasPrefix(glob, "tools.") && !isBuiltInGroup(group)
	if !isOtherTool && !slices.ContainsFunc(askingRules, func(rule string) bool {
		return matchWord(glob, rule) || strings.HasPrefix(rule, glob+".") || glob == rule+".approval" || glob == rule+".ask"
	}) {
		return fmt.Errorf("is no rule that asks; the nearest is %q", nearest(glob, askingRules))
	}
	return checkGlob(glob)
}

func isBuiltInGroup(group string) bool {
	return slices.Contains([]string{"fs", "shell", "package", "net"}, group)
}

var builtInKinds = []string{string(action.Read), string(action.Write), string(action.Exec), string(action.Install), string(action.Fetch)}

func (r *rules) toolReader(d *document) func(string, *yaml.Node, *yaml.Node) {
	return func(name string, key, node *yaml.Node) {
		kind := action.Kind(name)
		if group, _, dotted := strings.Cut(name, "."); dotted && !isBuiltIn(kind) && isBuiltInGroup(group) {
			d.fault(key, "unknown action %q; the nearest valid key is %q", key.Value, nearest(name, builtInKinds))
		} else if err := checkGlob(name); err != nil {
			d.fault(key, "%q %v", key.Value, err)
		}

		rule := r.Tools[name]
		inherited, before := len(rule.Allow), rule.Approval
		known := fields{"approval": d.oneOf(&rule.Approval, required, unlessRequested, none, forbidden)}
		if kind == action.Exec || kind == action.Install || !isBuiltIn(kind) {
			check := func(pattern string) error { return checkPattern(kind, pattern) }
			known["allow"], known["ask"], known["deny"] = d.list(&rule.Allow, check), d.list(&rule.Ask, check), d.list(&rule.Deny, check)
		}
		if kind == action.Install {
			known["lockfile"] = d.oneOf(&rule.Lockfile, "enforced", "ignored")
		}
		if !isBuiltIn(kind) {
			known["reads"], known["writes"], known["urls"] = d.list(&rule.Reads, nil), d.list(&rule.Writes, nil), d.list(&rule.URLs, nil)
			known["target"] = d.text(&rule.Target.Value)
		}
		d.mapping(known)(node)

		// Whoever writes "required" over a preset does not mean "but for all that it allows".
		if rule.Approval != before && (rule.Approval.Value == required || rule.Approval.Value == forbidden) {
			rule.Allow = rule.Allow[inherited:]
		}
		r.Tools[name] = rule
	}
}

func (r *rules) hostedReader(d *document) func(string, *yaml.Node, *yaml.Node) {
	return func(name string, key, node *yaml.Node) {
		if err := checkGlob(name); err != nil {
			d.fault(key, "%q %v", key.Value, err)
		}
		var treatment setting
		d.oneOf(&treatment, string(Pass), string(Remove), string(Refuse))(node)
		r.Hosted[name] = treatment
	}
}
