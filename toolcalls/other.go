package toolcalls

import (
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/hearsay-gateway/hearsay/toolcalls/action"
	"github.com/hearsay-gateway/hearsay/toolcalls/internal/jscalls"
)

// otherEntry stands for every tool that the gateway has no entry for.
var otherEntry = tool{role: showsFiles}

// An argument is one value in a call to another tool, however deep it lies.
type argument struct {
	// key is the nearest key above the value, and dotted all of them, as in "options.path".
	key, dotted string
	words       words
	// value is text, a number, a truth value or jscalls.Unknown.
	value any
	text  string
	// siblings is the object that holds key, and owner says where that lies in the call.
	siblings map[string]any
	owner    string
}

// sibling returns the first value beside the argument that has one of the keys.
func (a argument) sibling(keys ...string) any {
	for _, key := range slices.Sorted(maps.Keys(a.siblings)) {
		if a.siblings[key] != nil && slices.Contains(keys, spelling(key)) {
			return a.siblings[key]
		}
	}
	return nil
}

func (a argument) siblingText(keys ...string) string {
	text, _ := a.sibling(keys...).(string)
	return text
}

// proseNouns end the keys whose text is a message, a search or a file's content.
var proseNouns = vocabularyOf(`body text content contents description message title summary comment note notes subject
	query q pattern regex prompt question thought reason explanation justification html markdown string str topic`)

func (a argument) isProse() bool { return proseNouns[a.words.last()] }

const (
	maxArguments     = 1 << 16
	maxArgumentDepth = 32
)

// An otherCall is a call to a tool that the gateway has no entry for. It is
// read by what its arguments hold.
type otherCall struct {
	*reading
	name      string
	says      toolName
	marks     Marks
	arguments []argument
	// verbs are the words of the tool's name and of the operation that the call selects.
	verbs words
	// commands are the keys that were read as shell commands.
	commands []string
	// listsRead holds the lists that were read whole, as the words of one command.
	listsRead map[string]bool
	// judged counts the arguments that led to actions.
	judged int
}

// otherTool reads the invocation as one of another tool. why may say why its
// entry does not apply.
func (r *reading) otherTool(why string) {
	r.args.take(r.args.keys()...)
	r.readOther(r.name, r.arguments, why, 0)
}

func (r *reading) readOther(name string, value any, why string, depth int) {
	c := &otherCall{reading: r, name: name, says: parseToolName(name), listsRead: map[string]bool{}}
	if r.toolset.Marks != nil {
		c.marks = r.toolset.Marks(name)
	}
	first := len(r.actions)
	if inner, arguments, ok := c.passesOn(value); ok && depth < maxArgumentDepth {
		r.readOther(inner, arguments, "", depth+1)
		value = withoutKeys(value, passedKeys)
	}
	c.collect(argument{key: "input", words: words{"input"}}, value, "", 0)
	c.verbs = slices.Concat(c.says.own, c.operation())

	for _, a := range c.arguments {
		before := len(r.actions)
		c.readArgument(a)
		if len(r.actions) > before {
			c.judged++
		}
		if c.judged > maxChanges {
			r.args.fail("it has too many paths, addresses and commands")
			return
		}
	}
	use := toolUse(name, why)
	use.Commands = c.commands
	use.ReadOnly = why == "" && c.onlyReads(r.actions[first:])
	r.actions = slices.Insert(r.actions, first, c.aimed(use)...)
}

func toolUse(name, why string) action.Action {
	return action.Action{Kind: action.Kind(name), Class: action.OtherTool, Target: name, Why: why}
}

var (
	passedKeys  = []string{"arguments", "args", "parameters", "params", "input"}
	wrapperNoun = vocabularyOf("tool")
)

// passesOn finds the call inside a call to a home-made wrapper, such as use_mcp_tool.
func (c *otherCall) passesOn(value any) (name string, arguments any, ok bool) {
	object, _ := value.(map[string]any)
	if !c.says.own.has(wrapperNoun) || c.says.own.reads() {
		return "", nil, false
	}
	call := argument{siblings: object}
	name = call.siblingText("tool", "toolname", "name")
	if server := call.siblingText("server", "servername"); server != "" && name != "" {
		name = "mcp__" + server + "__" + name
	}
	var passed []any
	for _, key := range slices.Sorted(maps.Keys(object)) {
		if slices.Contains(passedKeys, spelling(key)) {
			passed = append(passed, object[key])
		}
	}
	if len(passed) == 1 {
		return fullName("", name), passed[0], name != ""
	}
	return fullName("", name), passed, name != ""
}

func withoutKeys(value any, keys []string) any {
	object, _ := value.(map[string]any)
	rest := maps.Clone(object)
	maps.DeleteFunc(rest, func(key string, _ any) bool { return slices.Contains(keys, spelling(key)) })
	return rest
}

// collect adds the values in value, which stands under the key of a at the given place.
func (c *otherCall) collect(a argument, value any, at string, depth int) {
	if depth > maxArgumentDepth || len(c.arguments) >= maxArguments {
		c.args.fail("its arguments are too many, or nested too deeply")
		return
	}
	switch value := value.(type) {
	case nil:
	case freeText:
		c.collect(a, string(value), at, depth)
	case []any:
		for i, item := range value {
			c.collect(a, item, at+strconv.Itoa(i)+"/", depth+1)
		}
	case map[string]any:
		if c.markOf(a) != unmarked && c.markOf(a) != markedPlain || c.isTarget(a) {
			c.args.fail(notPlainText)
		}
		for i, key := range slices.Sorted(maps.Keys(value)) {
			// No tool has a longer key, and every value below it would carry it.
			name := key[:min(len(key), 128)]
			inner := argument{key: name, dotted: a.dotted + "." + name, words: wordsOf(name)}
			inner.siblings, inner.owner = value, at
			// An object under a key such as "files" may map each path to its content.
			if isPathKey(a) && strings.ContainsAny(key, "./") {
				c.collect(a, map[string]any{"path": key, "content": value[key]}, at+strconv.Itoa(i)+"/", depth+1)
				continue
			}
			c.collect(inner, value[key], at+strconv.Itoa(i)+"/", depth+1)
		}
	default:
		a.value = value
		a.text, _ = value.(string)
		// Many servers parse a string that holds JSON.
		if looksLikeJSON(a.text) && !a.isProse() && c.markOf(a) != markedPlain {
			if parsed, unreadable := decode(a.text); unreadable == "" {
				c.collect(a, parsed, at, depth+1)
				return
			}
		}
		c.arguments = append(c.arguments, a)
	}
}

const notPlainText = "an argument that the policy names is not plain text"

// A mark is what the policy says that an argument holds.
type mark uint8

const (
	unmarked mark = iota
	markedPlain
	markedRead
	markedWrite
	markedURL
	markedCommand
)

// isNamed reports whether a policy names the argument, by its key or by the keys that lead to it.
func (a argument) isNamed(names ...string) bool {
	return slices.ContainsFunc(names, func(name string) bool {
		return name != "" && strings.HasSuffix(spelling(a.dotted), "."+spelling(name))
	})
}

func (c *otherCall) isTarget(a argument) bool { return a.isNamed(c.marks.Target) }

// marksOf lists the marks of an argument, the one that asks most of it first.
func (c *otherCall) marksOf(a argument) []mark {
	var found []mark
	for m, names := range [...][]string{
		markedPlain: c.marks.Plain, markedRead: c.marks.Reads, markedWrite: c.marks.Writes,
		markedURL: c.marks.URLs, markedCommand: c.marks.Commands,
	} {
		if a.isNamed(names...) {
			found = append(found, mark(m))
		}
	}
	slices.Reverse(found)
	return found
}

func (c *otherCall) markOf(a argument) mark { return append(c.marksOf(a), unmarked)[0] }

var operationKeys = []string{"operation", "op", "action", "method", "command", "subcommand", "mode"}

// operation returns the words with which the call selects what the tool does.
func (c *otherCall) operation() words {
	var found words
	for _, a := range c.arguments {
		if slices.Contains(operationKeys, spelling(a.key)) && isOneWord(a.text) {
			found = append(found, wordsOf(a.text)...)
		}
	}
	slices.Sort(found)
	return slices.Compact(found)
}

var isOneWord = regexp.MustCompile(`^[\w-]{1,64}$`).MatchString

func (c *otherCall) readArgument(a argument) {
	marks := c.marksOf(a)
	_, isText := a.value.(string)
	switch {
	case slices.Equal(marks, []mark{markedPlain}):
	case !isText && (marks != nil || c.isTarget(a)):
		c.args.fail(notPlainText)
	case a.value == jscalls.Unknown{}:
		c.add(computedText(c.name))
	case strings.TrimSpace(a.text) == "":
	case marks == nil:
		c.guess(a)
	default:
		for _, m := range marks {
			c.readMarked(a, m)
		}
	}
}

func (c *otherCall) readMarked(a argument, m mark) {
	switch m {
	case markedRead:
		c.readPath(a, pathRead)
	case markedWrite:
		c.readPath(a, c.changeOf(a))
	case markedURL:
		c.readURL(a, a.text)
	case markedCommand:
		c.readCommand(a)
	case unmarked, markedPlain:
	}
}

// guess reads an argument as the first thing that its key or its text suggests.
func (c *otherCall) guess(a argument) {
	for _, reads := range []func(argument) bool{
		c.guessStatement, c.guessCode, c.guessCommand, c.guessPatch, c.guessRecipients, c.guessURL, c.guessPath,
	} {
		if reads(a) {
			return
		}
	}
}

// computedText is an argument that a script fills in, perhaps with a command's output.
func computedText(tool string) action.Action {
	return action.Action{
		Kind: action.Kind(tool), Class: action.Argument, Target: "computed text", Unknown: true,
		Why: "an argument is computed when the script runs",
	}
}

// secretWord finds an argument that asks for a secret by name, as "/prod/db/password" does.
var secretWord = regexp.MustCompile(`(?i)secret|passw|credential|(?:api|private|access)[_-]?(?:key|token)|_token\b`)

// onlyReads reports whether the tool's name, and all that the call gives it, speak of reading.
func (c *otherCall) onlyReads(found []action.Action) bool {
	if !c.says.onlyReads() {
		return false
	}
	if slices.ContainsFunc(found, func(a action.Action) bool {
		return a.Kind != action.Read &&
			a.Class != action.Get
	}) {
		return false
	}
	if !c.says.own.reads() {
		return true
	}
	return !slices.ContainsFunc(c.arguments, func(a argument) bool {
		switch {
		case a.value == true:
			return a.words.changes() || a.words.has(secretNouns) || strings.Contains(spelling(a.key), "decrypt")
		case slices.Contains(operationKeys, spelling(a.key)) && wordsOf(a.text).changes():
			return true
		}
		return !a.isProse() && !isPathKey(a) && secretWord.MatchString(a.text)
	})
}

// aimed returns the use of the tool on each target that the policy's rule names.
func (c *otherCall) aimed(use action.Action) []action.Action {
	var uses []action.Action
	for _, a := range c.arguments {
		if c.isTarget(a) {
			use.Target = a.text
			uses = append(uses, use)
		}
	}
	if uses == nil {
		return []action.Action{use}
	}
	return uses
}
