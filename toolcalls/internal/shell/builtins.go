package shell

import (
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/hearsay-gateway/hearsay/toolcalls/action"
	"github.com/hearsay-gateway/hearsay/toolcalls/internal/effects"
	"github.com/hearsay-gateway/hearsay/toolcalls/internal/programs"
)

// builtins are the commands that change the shell itself.
var builtins = []string{
	"cd", "chdir", "pushd", "popd", "eval", "source", ".", "command", "builtin", "exit", "return", "break", "continue",
	"set", "shopt", "setopt", "unset", "shift", "read", "mapfile", "readarray", "getopts", "printf", "test", "[", "trap", "alias", "wait",
	"export", "declare", "typeset", "local", "readonly", "let",
}

func isBuiltin(name string) bool { return slices.Contains(builtins, name) }

// builtin follows a builtin, and returns false for any other command.
func (e *evaluator) builtin(args []word, s *state, vars []programs.Variable) (flow, bool) {
	name := args[0].Text
	if !isBuiltin(name) || name == "printf" && (len(args) < 2 || !strings.HasPrefix(args[1].Text, "-v") && !args[1].MayBeOption()) {
		return flow{}, false
	}
	if !e.log.Enter() {
		return either(states{s}), true
	}
	defer e.log.Leave()
	switch name {
	case "command", "builtin":
		return e.withoutFunctions(args, s, vars), true
	case "eval":
		return e.eval(effects.Spaced(args[1:]), s), true
	case "source", ".":
		return e.include(args, s), true
	}
	e.reportBuiltin(args)
	x := expander{evaluator: e, state: s}
	switch name {
	case "cd", "chdir", "pushd", "popd":
		return x.changeDir(name, args[1:]), true
	case "exit", "return", "break", "continue":
		return e.jump(args, s), true
	case "read":
		return x.read(args[1:]), true
	case "set":
		x.setOptions(args[1:])
	case "shopt", "setopt":
		x.shellOptions(args)
	case "unset":
		x.unset(args[1:])
	case "shift":
		x.shift(args[1:])
	case "mapfile", "readarray", "getopts", "printf", "wait":
		x.fill(name, args[1:])
	case "test", "[":
		x.testBuiltin(args)
	case "trap":
		x.trap(args[1:])
	case "alias":
		x.alias(args[1:])
	default:
		// The parser takes these for declarations unless they are disguised.
		e.log.Computed(effects.Spaced(args).Text, "it sets variables in a roundabout way")
	}
	return either(states{x.state}), true
}

func (e *evaluator) withoutFunctions(args []word, s *state, vars []programs.Variable) flow {
	rest := args[1:]
	for len(rest) > 0 && (rest[0].Is("-p") || rest[0].Is("--")) {
		rest = rest[1:]
	}
	if len(rest) == 0 || rest[0].Is("-v") || rest[0].Is("-V") {
		e.reportBuiltin(args)
		return either(states{e.print(s, effects.Opaque())})
	}
	return e.run(rest, s, vars, false)
}

func (e *evaluator) eval(code word, s *state) flow {
	if !code.Readable() {
		e.log.Computed("eval "+code.Text, "it runs text that is only known when it runs")
		return either(states{e.print(s, effects.Opaque())})
	}
	return e.source(code.Text, states{s}, "")
}

// include follows source, which runs a file in this shell.
func (e *evaluator) include(args []word, s *state) flow {
	texts, whole := programs.Source(e.context(s, nil), args)
	var out flow
	if !whole {
		out = either(states{e.print(s, effects.Opaque())})
	}
	start := s
	if len(args) > 2 {
		start = s.with(func(s *state) { s.args, s.argsKnown = args[2:], true })
	}
	returned := e.returned
	e.returned = nil
	e.calls++
	for _, text := range texts {
		out = out.or(e.source(text, states{start}, args[1].Text))
	}
	e.calls--
	out, e.returned = out.or(either(e.returned)), returned
	if len(args) > 2 {
		forget := func(s *state) *state { return s.with(func(s *state) { s.args, s.argsKnown = nil, false }) }
		out = flow{out.ok.each(forget), out.failed.each(forget)}
	}
	return out
}

func (e *evaluator) jump(args []word, s *state) flow {
	var to *states
	switch name := args[0].Text; {
	case name == "exit":
		to = &e.exited
	case name == "return" && e.calls > 0:
		to = &e.returned
	case name != "return" && e.loops > 0:
		to = &e.broke
	default:
		return either(states{s})
	}
	*to = union(*to, states{s})
	// With a bad argument the shell complains and goes on.
	if len(args) > 2 || len(args) == 2 && (!args[1].Readable() || strings.Trim(args[1].Text, "0123456789") != "") {
		x := expander{evaluator: e, state: s}
		x.number(args[1])
		return either(states{s})
	}
	return flow{}
}

func (x *expander) changeDir(builtin string, args []word) flow {
	s := x.state
	for len(args) > 0 && (args[0].Is("-P") || args[0].Is("-L") || args[0].Is("--")) {
		args = args[1:]
	}
	place := x.place(s)
	target, stack := effects.Unknown("$PWD"), s.stack
	switch {
	case builtin == "popd" && len(args) == 0 && len(stack) > 0:
		target, stack = stack[len(stack)-1], stack[:len(stack)-1]
	case builtin == "popd" || len(args) > 1 || len(args) == 0 && builtin == "pushd":
		stack = nil
	case len(args) == 0:
		target = place.Resolve(oneWord(x.lookup("HOME").values))
	case args[0].Is("-"):
		target = s.previousDir
	case args[0].Optional || strings.HasPrefix(args[0].Text, "-") || strings.HasPrefix(args[0].Text, "+"):
		target, stack = effects.Unknown(args[0].Text), nil
	default:
		target = place.Resolve(args[0])
	}
	if !s.unlikely {
		place.Read(place.Absolute(target), action.List)
	}
	if builtin == "pushd" {
		stack = append(slices.Clip(stack), s.dir)
	}
	moved := s.with(func(next *state) { next.dir, next.previousDir, next.stack = target, s.dir, stack })
	if builtin != "cd" || len(args) > 0 && args[0].Is("-") {
		moved = x.print(moved, effects.Opaque())
	}
	if place.Exists(target) || target == s.previousDir || builtin == "popd" || s.name.IsLiteral() && target == place.Resolve(s.name.Parent()) {
		return flow{ok: states{moved}}
	}
	return flow{ok: states{moved}, failed: states{s}.unlikely()}
}

func (x *expander) setOptions(args []word) {
	if len(args) == 0 {
		x.log.Secret("set", "it prints the environment")
	}
	for len(args) > 0 {
		option := args[0]
		if option.Is("--") || option.Is("-") {
			args = args[1:]
		} else if option.MayBeOption() {
			x.log.Computed("set "+option.Text, "it sets options that its words do not show")
		} else if flags, on := strings.CutPrefix(option.Text, "-"); on || strings.HasPrefix(flags, "+") {
			name := ""
			if args = args[1:]; strings.HasSuffix(flags, "o") && len(args) > 0 {
				name, args = args[0].Text, args[1:]
			}
			if strings.Trim(flags, "+euxvoEa") != "" || name != "" && !slices.Contains(harmlessOptions, name) {
				x.log.Hidden(strings.TrimSpace("set "+option.Text+" "+name), "it changes how the shell reads later commands")
			}
			if on && (strings.Contains(flags, "x") || name == "xtrace") {
				x.state = x.state.with(func(s *state) { s.tracing = true })
			}
			continue
		}
		x.state = x.state.with(func(s *state) { s.args, s.argsKnown = args, true })
		return
	}
}

// harmlessOptions change nothing that the analysis relies on.
var harmlessOptions = []string{
	"pipefail", "errexit", "nounset", "xtrace", "verbose", "errtrace", "allexport", "history", "histexpand", "inherit_errexit",
	"globstar", "nullglob", "dotglob", "failglob", "extglob", "null_glob", "nonomatch", "no_nomatch", "-s", "-u", "-q", "-p",
}

func (x *expander) shellOptions(args []word) {
	for _, arg := range args[1:] {
		if !arg.IsLiteral() || arg.Text == "xtrace" || !slices.Contains(harmlessOptions, arg.Text) {
			x.log.Hidden(args[0].Text+" "+arg.Text, "it changes how the shell reads later commands")
		}
	}
}

func (x *expander) unset(args []word) {
	for _, name := range args {
		if name.Is("-v") || name.Is("-f") || !x.validName(name) {
			continue
		}
		if name.Text == "HOME" || name.Text == "PATH" || name.Text == "PWD" || name.Text == "TMPDIR" {
			x.log.Hidden("unset "+name.Text, "it changes what later commands mean")
		}
		x.state = x.state.with(func(s *state) {
			if _, ok := s.funcs[name.Text]; ok {
				s.funcs = put(maps.Clone(s.funcs), name.Text, function{})
			}
			if v, ok := s.vars[name.Text]; ok {
				v.values, v.array = []word{effects.Unknown("$" + name.Text)}, false
				s.vars = put(maps.Clone(s.vars), name.Text, v)
			}
		})
	}
}

func (x *expander) shift(args []word) {
	count := 1
	if len(args) > 0 {
		x.number(args[0])
		count, _ = strconv.Atoi(args[0].Text)
	}
	x.state = x.state.with(func(s *state) {
		if count <= 0 || slices.ContainsFunc(s.args, mayBeSeveral) {
			s.args, s.argsKnown = nil, false
		} else if count <= len(s.args) {
			s.args = s.args[count:]
		}
	})
}

// read assigns a line of the input. With one name and a list of files for
// input, the value is one of those files.
func (x *expander) read(args []word) flow {
	var names []word
	wholeLines := true
	for i := 0; i < len(args); i++ {
		flags, isOption := strings.CutPrefix(args[i].Text, "-")
		if !isOption || !args[i].IsLiteral() {
			names = append(names, args[i])
			continue
		}
		takesValue := flags != "" && strings.IndexByte("dinNptu", flags[len(flags)-1]) >= 0 && i+1 < len(args)
		wholeLines = wholeLines && (flags == "r" || strings.TrimPrefix(flags, "r") == "d" && takesValue && args[i+1].Is(""))
		if takesValue {
			i++
		} else if strings.Trim(flags, "rsae") != "" {
			x.log.Computed("read "+args[i].Text, "it sets variables in a roundabout way")
		}
	}
	place := x.place(x.state)
	lines := x.stdin
	if lines.File != "" {
		lines = effects.Stream{Text: place.Content(lines)}
	}
	lines = lines.Some()
	x.stdin = leftOf(lines, !wholeLines)
	start := x.state
	for _, name := range names {
		x.setNamed(name, effects.Unknown("$"+name.Text))
	}
	out := either(states{x.state})
	if separators, ok := start.vars["IFS"]; ok && !oneWord(separators.values).Is("") || len(names) != 1 || !wholeLines || lines.Names == nil {
		return out
	}
	out.ok = nil
	for _, line := range lines.Names {
		x.state = start
		x.setNamed(names[0], line)
		out.ok = union(out.ok, states{x.state})
	}
	return out
}

// fill follows the builtins that put something unknown into a variable that they name.
func (x *expander) fill(builtin string, args []word) {
	name := effects.Literal("MAPFILE")
	switch {
	case builtin == "wait":
		if !slices.ContainsFunc(args, func(w word) bool { return strings.HasPrefix(w.Text, "-") && !w.Is("-n") }) {
			return
		}
		name = effects.Unknown("wait -p")
	case builtin == "getopts" && len(args) > 1, builtin == "printf" && len(args) > 1 && args[0].Is("-v"):
		name = args[1]
	case builtin == "printf":
		name = effects.Unknown("printf " + args[0].Text)
	default:
		for _, arg := range args {
			if !arg.Is("-t") {
				x.validName(arg)
				name = arg
			}
		}
		if x.stdin.Names != nil && x.validName(name) {
			x.set(name.Text, variable{values: x.stdin.Names, array: true})
			return
		}
	}
	x.setNamed(name, effects.Unknown("$"+name.Text))
}

func (x *expander) trap(args []word) {
	if len(args) > 0 && args[0].Is("--") {
		args = args[1:]
	}
	if len(args) < 2 || args[0].Is("-") || args[0].Is("-p") {
		return
	}
	if !args[0].Readable() {
		x.log.Computed("trap "+args[0].Text, "it runs text that is only known when it runs")
		return
	}
	for _, signal := range args[1:] {
		if !slices.Contains([]string{"EXIT", "0", "INT", "TERM", "HUP", "QUIT", "1", "2", "15"}, strings.TrimPrefix(signal.Text, "SIG")) {
			x.log.Hidden("trap "+signal.Text, "it runs between other commands")
		}
	}
	if !slices.ContainsFunc(x.deferred, func(d deferredCode) bool { return d.trap == args[0].Text && d.state.same(x.state) }) {
		x.deferred = append(x.deferred, deferredCode{trap: args[0].Text, state: x.state})
	}
}

func (x *expander) alias(args []word) {
	for _, arg := range args {
		name, value, defines := arg.Cut("=")
		if defines || !arg.IsLiteral() {
			x.log.Hidden("alias "+name, "it changes what later commands mean")
		}
		if defines && value.IsLiteral() {
			x.apart(func() { x.source(value.Text, states{x.state}.unlikely(), "alias "+name) })
		}
	}
}
