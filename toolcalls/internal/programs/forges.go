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
			program{names: reads, class: action.Remote, run: forgeReads, options: options{hides: "--web", destroys: "--force"}},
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
				if name := c.operand(0); strings.Count(name.Text, "/") < 2 && !strings.Contains(name.Text, ":") {
					c.operands = append([]word{effects.Literal(c.forge()).Concat(name)}, c.after(1)...)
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
		c.forgeRepository(repository)
	}
	for _, operand := range c.operands {
		if isURL(operand) && c.exec.Words[1] != "api" || c.exec.Words[1] == "repo" && strings.ContainsAny(operand.Text, "/:") {
			c.forgeRepository(operand)
		}
	}
}

func (c *call) forge() string {
	if c.name == "glab" {
		return "https://gitlab.com/"
	}
	return "https://github.com/"
}

// forgeRepository reports OWNER/NAME or an address, unless it is the workspace's own repository.
func (c *call) forgeRepository(location word) {
	name, onForge := strings.CutPrefix(strings.TrimPrefix(location.Text, "https://"), strings.TrimPrefix(c.forge(), "https://"))
	switch {
	case location.IsUnknown() || !onForge && (strings.Count(name, "/") > 1 || strings.Contains(name, ":")):
		c.Contact(location, action.Get)
	case c.exec.Class != action.Publish:
		c.readsRepository(name)
	}
}

// readsRepository follows a read of OWNER/NAME/…. No call shows the workspace's
// remote, but a clone and its worktrees are in folders that are named after it.
func (c *call) readsRepository(location string) {
	owner, rest, _ := strings.Cut(location, "/")
	name, _, _ := strings.Cut(rest, "/")
	parted := strings.NewReplacer("_", "/", ".", "/", "-", "/")
	folders := parted.Replace(strings.ToLower(strings.TrimPrefix(c.Workspace.Root, c.Workspace.Home))) + "/"
	isOwn := has("{owner}/{repo} :owner/:repo", owner+"/"+name) || name != "" && strings.Contains(folders, "/"+parted.Replace(strings.ToLower(name))+"/")
	if !isOwn {
		var page []string
		if location != owner+"/"+name {
			page = []string{c.forge() + location}
		}
		c.request(effects.Literal(c.forge()+owner+"/"+name), action.Get, c.printsForgeReply(), page...)
	}
}

// forgeEndpoint follows a read of the forge's API.
func (c *call) forgeEndpoint(endpoint word) {
	route := strings.TrimPrefix(strings.TrimPrefix(endpoint.Prefix(), "https://api.github.com"), "/")
	switch repository, found := strings.CutPrefix(route, "repos/"); {
	case route == "" || isURL(effects.Literal(route)):
		c.Contact(endpoint, action.Get)
	case strings.Contains(endpoint.Text, "/../"):
		c.Contact(effects.Unknown(endpoint.Text), action.Get)
	case found:
		c.readsRepository(repository)
	case !has("graphql rate_limit user", route) && !hasPrefixOf("search/ projects/:", route):
		c.request(effects.Literal(c.forge()+route), action.Get, c.printsForgeReply())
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
	}
	if !changes || isURL(c.operand(0)) {
		c.forgeEndpoint(c.operand(0))
	}
}
