package programs

import (
	"slices"
	"strings"

	"github.com/hearsay-gateway/hearsay/toolcalls/action"
	"github.com/hearsay-gateway/hearsay/toolcalls/internal/effects"
)

// forges are the command-line clients of GitHub and GitLab.
func forges() []program {
	// group is a noun whose verbs read or, all the others, change something.
	group := func(names, reads string, more ...program) program {
		return program{names: names, class: action.Inspect, commands: append(more,
			program{names: reads, class: action.Remote, run: forgeReads, options: options{hides: "--web"}},
		), otherwise: &program{class: action.Publish, run: forgeChanges, options: options{
			read: "-F --body-file --notes-file --env-file", text: "-t --title -b --body -n --notes",
		}}}
	}
	download := program{names: "download", class: action.Remote, options: options{text: "-D --dir -n --name -p --pattern", write: "-O --output"}, run: func(c *call) {
		forgeReads(c)
		c.extractTo(orHere(c.values("-D --dir")))
	}}
	return []program{{
		names: "gh glab", class: action.Inspect,
		options: options{text: "-R --repo -q --jq --json --template -L --limit -S --search", get: "--hostname"},
		commands: []program{
			group("pr mr", "view list ls status checks diff checkout"),
			group("issue label milestone workflow cache ruleset project ci", "view list ls status trace get"),
			group("run release", "view list ls watch", download),
			group("secret variable ssh-key gpg-key", "list ls"),
			group("gist snippet", "list"),
			group("repo", "view list ls", program{names: "clone", class: action.Client, run: func(c *call) {
				if c.dashes >= 0 {
					c.Hidden(c.name+" repo clone --", "it hands options to git")
				}
				forge := "https://github.com/"
				if c.name == "glab" {
					forge = "https://gitlab.com/"
				}
				if name := c.operand(0); strings.Count(name.Text, "/") < 2 && !strings.Contains(name.Text, ":") {
					c.operands = append([]word{effects.Literal(forge).Concat(name)}, c.after(1)...)
				} else if !strings.Contains(name.Text, ":") {
					c.operands = append([]word{effects.Literal("https://").Concat(name)}, c.after(1)...)
				}
				gitClones(c)
			}}),
			{names: "search status", class: action.Remote, run: forgeReads},
			{names: "version help", class: action.Inspect},
			{names: "auth", class: action.Inspect, commands: []program{
				{names: "token git-credential", class: action.Secret},
				{names: "status", class: action.Remote, run: func(c *call) {
					if c.has("-t --show-token") {
						c.qualify(action.Secret, "--show-token")
					}
				}},
			}},
			{names: "config", class: action.Program, run: func(c *call) {
				if strings.Contains(effects.Spaced(c.operands).Text, "token") {
					c.exec.Class = action.Secret
				}
			}},
			{names: "api", class: action.Remote, run: forgeAPI, options: options{
				text: "-X --method -f --raw-field -F --field -H --header -t --cache -p --preview", read: "--input",
			}},
		},
	}}
}

// forgeReads reports what makes a command read from another host than the forge's.
func forgeReads(c *call) {
	for _, filter := range c.values("-q --jq") {
		c.jqFilter(filter)
		// A plain path to an identifier prints numbers.
		isPath := filter.IsLiteral() && !strings.ContainsFunc(filter.Text, func(r rune) bool { return strings.ContainsRune(`"{(|,+ `, r) })
		if field := filter.Text[strings.LastIndexByte(filter.Text, '.')+1:]; isPath && has("number databaseId", field) {
			c.out = effects.Lines(effects.Number())
		}
	}
	for _, repository := range c.values("-R --repo") {
		if repository.IsUnknown() || strings.Count(repository.Text, "/") > 1 || strings.Contains(repository.Text, ":") {
			c.otherForge(repository)
		}
	}
	for _, operand := range c.operands {
		if isURL(operand) || c.exec.Words[1] == "repo" && (strings.Count(operand.Text, "/") > 1 || strings.Contains(operand.Text, ":")) {
			c.otherForge(operand)
		}
	}
}

func (c *call) otherForge(location word) {
	if !hasPrefixOf("github.com/ gitlab.com/ api.github.com/", strings.TrimPrefix(location.Prefix(), "https://")) {
		c.Contact(location, action.Get)
	}
}

func forgeChanges(c *call) {
	c.exec.Target += " " + c.operand(0).Text
	c.exec.Unknown = !c.operand(0).IsLiteral()
	if forgeReads(c); c.has("--help") && len(c.given) == 1 && len(c.operands) == 1 {
		c.exec.Class = action.Inspect
	}
	if has("gist snippet release ssh-key gpg-key", c.exec.Words[1]) {
		for _, operand := range c.after(1) {
			if name, ok := asPath(operand); ok {
				c.Read(name, action.Content)
			}
		}
	}
}

func forgeAPI(c *call) {
	forgeReads(c)
	fields := c.values("-f --raw-field -F --field")
	for _, field := range c.values("-F --field") {
		if _, value, _ := field.Cut("="); strings.HasPrefix(value.Prefix(), "@") {
			c.apply(read, "", value.From(1))
		} else if value.MayBeOption() {
			c.Read(value, action.Content)
		}
	}
	method, chosen := c.value("-X --method")
	changes := len(fields) > 0 || c.has("--input")
	switch {
	case chosen && (!method.IsLiteral() || !strings.EqualFold(method.Text, "GET")):
		changes = true
	case c.operand(0).Is("graphql"):
		changes = c.has("--input") || slices.ContainsFunc(fields, func(field word) bool {
			return !field.Readable() || strings.Contains(field.Text, "mutation") || strings.Contains(field.Text, "=@")
		})
	case chosen:
		changes = c.has("--input")
	}
	if slices.ContainsFunc(c.values("-H --header"), func(header word) bool {
		return !hasPrefixOf("accept: x-github-api-version:", strings.ToLower(header.Prefix()))
	}) {
		changes = true
	}
	if changes {
		if !chosen {
			method = effects.Literal("POST")
		}
		c.qualify(action.Publish, strings.ToUpper(method.Text))
	} else if c.operand(0).IsUnknown() && c.operand(0).Prefix() == "" {
		c.Contact(c.operand(0), action.Get)
	}
}
