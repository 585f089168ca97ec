package programs

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"github.com/hearsay-gateway/hearsay/context/conversation"
	"github.com/hearsay-gateway/hearsay/toolcalls/action"
	"github.com/hearsay-gateway/hearsay/toolcalls/internal/address"
	"github.com/hearsay-gateway/hearsay/toolcalls/internal/effects"
	"github.com/hearsay-gateway/hearsay/toolcalls/internal/screen"
	"github.com/hearsay-gateway/hearsay/toolcalls/internal/written"
)

const shellLanguage = "shell"

// testRunners are what "npm test" is to projects that have no task runner.
const testRunners = "./bin/test ./script/test ./runtests.py ./tests/runtests.py"

// binstubs are what Bundler and Symfony put into a project's bin folder.
const binstubs = "bundle rails rake rspec rubocop phpunit"

// runPath follows a program that is called by its path.
func (c *call) runPath(name word) {
	resolved := c.Resolve(name)
	if resolved.IsLiteral() && c.isInstalled(resolved.Text) {
		if _, wrote := c.Lookup(resolved.Text); !wrote {
			c.runNamed(path.Base(resolved.Text))
			return
		}
	}
	c.exec = action.Action{Kind: action.Exec, Words: append([]string{name.Text}, effects.Texts(c.args)...)}
	c.runFile("", name, c.args)
	c.Report(c.exec)
}

// isInstalled reports whether a path is where the program of that name is
// installed, rather than a file that merely has its name.
func (c *call) isInstalled(name string) bool {
	dir, base := path.Dir(name), path.Base(name)
	p := lookup(strings.TrimSuffix(base, ".exe"))
	switch {
	case p == nil:
		return false
	case dir == "/bin" || dir == "/usr/bin":
		return true
	case conversation.Within(c.Workspace.Root, name):
		folder, parent := path.Base(dir), path.Base(path.Dir(dir))
		switch {
		case folder == ".bin" && parent == "node_modules":
			return p.tool || p.class == action.Build
		case isVirtualEnv(dir):
			return p.ecosystem == pypi
		}
		return dir == path.Join(c.Root().Text, "bin") && has(binstubs, base) || base == "gradlew" || base == "mvnw" || folder == "bin" && parent == "vendor" && p.class == action.Build
	case !has("bin sbin shims", path.Base(dir)):
		return false
	}
	home := cmp.Or(c.Workspace.Home, "~")
	return hasPrefixOf("/sbin/ /usr/ /opt/ /nix/ /snap/ /Library/ /System/ /home/linuxbrew/", name) ||
		strings.HasPrefix(name, home+"/.") || dir == home+"/go/bin"
}

// isVirtualEnv reports whether dir holds the programs of a Python environment.
func isVirtualEnv(dir string) bool {
	parent := strings.TrimPrefix(path.Base(path.Dir(dir)), ".")
	return has("bin Scripts", path.Base(dir)) && (parent == "env" || strings.Contains(parent, "venv"))
}

// nameScript makes a script the call's target, under each name that a text might use for it.
func (c *call) nameScript(name, resolved word) {
	cleaned := path.Clean(name.Text)
	c.exec.Target, c.exec.Unknown = cleaned, !resolved.IsLiteral()
	if !hasPrefixOf("/ ~ ../", cleaned) {
		c.exec.Target = "./" + cleaned
	}
	names := []string{name.Text, cleaned}
	if c.name != name.Text {
		names = append(names, c.name+" "+name.Text)
	}
	// What is granted is a file, wherever the command stands when it names it.
	switch root := c.Workspace.Root; {
	case !resolved.IsLiteral():
	case conversation.Within(root, resolved.Text):
		below := strings.TrimPrefix(strings.TrimPrefix(resolved.Text, root), "/")
		c.exec.Target, names = "./"+below, append(names, below)
	case hasPrefixOf("/ ~ ../", cleaned):
		c.exec.Target = resolved.Text
	default:
		c.exec.Target, names = resolved.Text, nil
	}
	c.exec.Names = nil
	for _, other := range append(names, resolved.Text) {
		if other != c.exec.Target && !slices.Contains(c.exec.Names, other) {
			c.exec.Names = append(c.exec.Names, other)
		}
	}
}

// findScript makes a script the call's target, and returns what the conversation wrote to it.
func (c *call) findScript(name word) (resolved word, file written.File) {
	resolved = c.Resolve(name)
	c.nameScript(name, resolved)
	c.exec.Class = action.Script
	if !resolved.IsLiteral() {
		c.exec.Class, c.exec.Why = action.Hidden, "which script it runs is only known when it runs"
		return resolved, file
	}
	c.Scripts = append(c.Scripts, resolved.Text)
	file, wrote := c.lookupCode(resolved.Text)
	switch {
	case file.Whole:
		c.exec.Class = action.Screened
	case file.Unseen:
		c.exec.Why = "it was written in a way that no call shows"
	case wrote:
		c.exec.Why = "the conversation shows only part of it"
	case has(testRunners, c.exec.Target):
		c.exec.Class = action.Build
	}
	return resolved, file
}

// lookupCode returns the texts to follow of a file that is run or imported.
// Where some are no longer known, even a request for the file does not cover it.
func (c *call) lookupCode(name string) (written.File, bool) {
	file, wrote := c.Lookup(name)
	if file.Dropped {
		c.Hidden(name, "the gateway no longer has all that the conversation wrote to it")
	}
	// The newest text is followed each time, since it may be given other arguments.
	var texts []string
	for i, text := range file.Texts {
		repeats := c.Files.Repeats(name, text)
		if i == 0 || !repeats {
			texts = append(texts, text)
		}
	}
	file.Texts = texts
	return file, wrote
}

// runFile follows a script. Without a language, the file says which it is in.
func (c *call) runFile(language string, name word, args []word) {
	if language != "" {
		if resolved := c.Resolve(name); resolved.IsLiteral() && effects.IsDescriptor(resolved.Text) {
			c.runDescriptor(language, name, args)
			return
		}
		c.Read(name, action.Use)
	}
	resolved, file := c.findScript(name)
	before, _ := c.Lookup(resolved.Text)
	follow := func(source string) {
		own := language
		if own == "" && file.Whole {
			own = c.interpreterOf(source)
		}
		if own == "" || own == "javascript" && screen.LanguageOf(resolved.Text, "") == "typescript" {
			own = screen.LanguageOf(resolved.Text, "")
		}
		if own == shellLanguage {
			c.Shell.Run(c.Context, c.script(source, name, args, c.exec.Target))
		} else {
			c.screenFile(own, resolved.Text, source, []string{resolved.Text})
		}
	}
	for i, source := range file.Texts {
		if i == 0 {
			follow(source)
		} else if !c.Apart(func() { follow(source) }) {
			c.Hidden(resolved.Text, "it has too many versions to follow each")
		}
	}
	if after, _ := c.Lookup(resolved.Text); len(after.Texts) != len(before.Texts) || after.Unseen != before.Unseen {
		// A shell reads on in a script that has grown.
		c.Computed(c.exec.Target, "it changes itself as it runs")
	}
	if language != shellLanguage || !file.Whole {
		c.scriptArguments(args)
	}
}

// handedPaths reports the paths that an unknown program is given, so that
// allowing the program does not allow it every file.
func (c *call) handedPaths() { c.scriptArguments(c.args) }

// script sets source up to run in the shell that the call or the source's first line asks for.
func (c *call) script(source string, name word, args []word, origin string) Script {
	line, _, _ := strings.Cut(source, "\n")
	if !strings.HasPrefix(line, "#!") {
		line = ""
	}
	_, flags, _ := strings.Cut(line, " -")
	return Script{
		Source: source, Name: name, Args: args, Origin: origin,
		Tracing: c.has("-x") || slices.Contains(c.values("-o"), effects.Literal("xtrace")) || strings.Contains(flags, "x"),
		Zsh:     c.name == "zsh" || strings.Contains(line, "zsh"),
	}
}

// interpreterOf returns the language that a file is run in when it is called by its path.
func (c *call) interpreterOf(source string) string {
	line, _, _ := strings.Cut(source, "\n")
	command, ok := strings.CutPrefix(line, "#!")
	if !ok {
		return shellLanguage
	}
	words := strings.Fields(command)
	if len(words) > 1 && words[0] == "/usr/bin/env" {
		words = words[1:]
	}
	language := screen.LanguageOf("", source)
	plain := len(words) == 1 || len(words) == 2 && strings.Trim(words[1], "-euxw") == ""
	if !plain || language == "" || strings.Contains(words[0], "/") && !c.isInstalled(path.Clean(words[0])) {
		c.Hidden("#!"+shorten(command), "the script's first line says what runs it")
	}
	return language
}

func (c *call) runDescriptor(language string, name word, args []word) {
	if name.Is("/dev/stdin") || name.Is("/dev/fd/0") {
		c.runInput(language, c.Stdin, args)
	} else {
		c.runInput(language, c.Open(name), args)
	}
}

// runInput follows code that an interpreter reads from a stream.
func (c *call) runInput(language string, code effects.Stream, args []word) {
	c.Stdin = effects.Opaque()
	if code.File != "" {
		c.runFile(language, c.Absolute(effects.Literal(code.File)), args)
		return
	}
	c.exec.Target = c.name + " -"
	c.runInline(language, c.Content(code), args)
}

// runInline follows code that the command itself holds.
func (c *call) runInline(language string, code word, args []word) {
	switch {
	case !code.Readable():
		c.exec.Class, c.exec.Unknown, c.exec.Why = action.Hidden, true, "it runs code that the command does not show"
	case language == shellLanguage:
		c.exec.Class = ""
		c.out = c.Shell.Run(c.Context, c.script(code.Text, effects.Literal(c.name), args, ""))
	default:
		c.exec.Class = action.Screened
		c.screenFile(language, "", code.Text, nil)
		c.scriptArguments(args)
	}
}

// scriptArguments reports the paths that code is given, since it may open them.
func (c *call) scriptArguments(args []word) {
	for _, arg := range args {
		if _, value, found := arg.Cut("="); found {
			arg = value
		}
		isProse := strings.ContainsAny(arg.Text, " \n") && !hasPrefixOf("/ ~ .", arg.Text)
		if name, ok := asPath(arg); ok && !isProse && (!name.IsUnknown() || c.exec.Class == action.Screened) {
			c.Read(name, action.Use)
		}
	}
}

// screenFile screens source, and the local modules of the conversation's that it imports.
func (c *call) screenFile(language, name, source string, seen []string) []string {
	if !c.SpendOn(source) {
		return seen
	}
	subject := "the code"
	if name != "" {
		subject = path.Base(name)
	}
	result := screen.Result{Why: "is in a language that cannot be screened"}
	switch {
	case language == "":
	case name == "":
		result = screen.Code(language, source)
	default:
		result = c.Files.Screen(language, source)
	}
	if result.IsCut {
		c.Hidden(subject, "it is too large for the gateway to read all of it")
	}
	if result.Why != "" && c.exec.Class != action.Code {
		c.exec.Class, c.exec.Why = action.Code, subject+" "+result.Why
	}
	c.removedByCode(name, result.Removals)
	for _, file := range result.Reads {
		c.Read(c.besideScript(name, file), action.Content)
	}
	for _, file := range result.Writes {
		c.Write(c.besideScript(name, file))
	}
	for _, variable := range result.Variables {
		if IsCredential(strings.ToUpper(variable)) && c.exec.Class != action.Code {
			c.exec.Class, c.exec.Why = action.Code, subject+" reads "+variable
		}
	}
	for _, url := range result.URLs {
		// A text with no host in it adds nothing to "it uses the network".
		if contact := address.URL(c.Workspace, url, action.Send); !contact.Unknown {
			c.Report(contact)
		}
	}
	folders := []word{c.Dir}
	if name != "" {
		folders = slices.Compact(append(folders, effects.Literal(path.Dir(name))))
	}
	for _, module := range result.Imports {
		// A module is found from the folder of the file that imports it.
		if own := folders[len(folders)-1]; own.IsLiteral() && hasPrefixOf("../ /", module) {
			if resolved := c.Workspace.Resolve(own.Text, module); !conversation.Within(c.Workspace.Root, resolved) {
				c.Read(effects.Literal(path.Dir(strings.TrimSuffix(strings.TrimSuffix(resolved, "/index.js"), "/index.ts"))), action.Use)
			}
		}
	}
	for _, folder := range folders {
		if !folder.IsLiteral() && len(result.Imports) > 0 {
			c.Computed(c.exec.Target, "it imports modules from a folder that is not known")
			continue
		}
		for _, module := range result.Imports {
			seen = c.screenImport(language, c.Workspace.Resolve(folder.Text, module), seen)
		}
	}
	return seen
}

// screenWhole screens a file if the conversation wrote all of it.
func (c *call) screenWhole(language, name string) {
	file, _ := c.lookupCode(name)
	if !file.Whole {
		return
	}
	for _, source := range file.Texts {
		c.screenFile(language, name, source, nil)
	}
}

// besideScript puts a script's folder into a path that starts from it.
func (c *call) besideScript(script, name string) word {
	below, found := strings.CutPrefix(name, screen.OwnFolder)
	switch {
	case !found:
		return effects.Literal(name)
	case script == "":
		return effects.Unknown("a path beside the script")
	}
	below = strings.Replace(below, screen.OwnName, path.Base(script), 1)
	return c.Absolute(effects.Literal(path.Dir(script))).Append(below)
}

func (c *call) screenImport(language, name string, seen []string) []string {
	if slices.Contains(seen, name) {
		return seen
	}
	file, wrote := c.lookupCode(name)
	if !wrote {
		return seen
	}
	seen = append(seen, name)
	for _, source := range file.Texts {
		seen = c.screenFile(cmp.Or(screen.LanguageOf(name, ""), language), name, source, seen)
	}
	return seen
}

// load follows a file or module that an option makes a program run first.
func (c *call) load(module word) {
	if module.IsLiteral() && (has(loaders, module.Text) || strings.HasPrefix(module.Text, "no:")) {
		return
	}
	if _, isPath := asPath(module); !isPath || !strings.ContainsAny(module.Base().Text, ".") || strings.Contains(module.Text, ":") {
		c.Hidden(c.name+" "+shorten(module.Text), "the program loads it as code")
		return
	}
	loaded := call{Context: c.Context, name: c.name, exec: action.Action{Kind: action.Exec, Words: []string{module.Text}}}
	loaded.runFile(cmp.Or(screen.LanguageOf(module.Text, ""), "javascript"), module, nil)
	c.Report(loaded.exec)
}

// loaders are modules that only teach a runtime another syntax or a test helper.
const loaders = "tsx tsx/esm tsx/cjs ts-node/register ts-node/esm ts-node/register/transpile-only @babel/register @swc/register " +
	"esbuild-register source-map-support/register reflect-metadata spec_helper rails_helper test_helper"

// Source reports the source builtin, and returns the texts that the shell may
// run for it. Unless they are whole, it also runs something unseen.
func Source(ctx Context, args []word) (texts []string, whole bool) {
	c := call{Context: ctx, name: args[0].Text, exec: action.Action{Kind: action.Exec, Words: effects.Texts(args)}}
	if len(args) < 2 {
		return nil, false
	}
	name := args[1]
	if effects.IsDescriptor(name.Text) {
		code := c.Content(c.Open(name))
		if !code.Readable() {
			c.Computed("source <(…)", "it runs code that the command does not show")
			return nil, false
		}
		return []string{code.Text}, true
	}
	c.Read(name, action.Use)
	resolved, file := c.findScript(name)
	if c.exec.Class == action.Script && c.exec.Why == "" && c.Inside(resolved) && path.Base(resolved.Text) == "activate" && isVirtualEnv(path.Dir(resolved.Text)) &&
		len(c.Files.Under(path.Dir(resolved.Text))) == 0 {
		c.exec.Class = action.Inspect
	}
	c.Report(c.exec)
	return file.Texts, file.Whole
}
