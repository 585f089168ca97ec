package shell

import (
	"maps"
	"regexp"
	"slices"

	"mvdan.cc/sh/v3/syntax"

	"github.com/hearsay-gateway/hearsay/toolcalls/internal/effects"
	"github.com/hearsay-gateway/hearsay/toolcalls/internal/programs"
)

// call follows a simple command.
func (e *evaluator) call(call *syntax.CallExpr, s *state) flow {
	x := expander{evaluator: e, state: s}
	var args []word
	isPlainCall := len(call.Args) > 0 && len(s.funcs) == 0
	switch {
	case isPlainCall && e.onlyTestsPresence(call.Args):
		x.withholding(func() { args = x.fields(call.Args) })
	case isPlainCall && slices.Contains(httpClients, call.Args[0].Lit()):
		args = x.requestFields(call.Args)
	default:
		args = x.fields(call.Args)
	}
	if len(args) == 0 {
		for _, assign := range call.Assigns {
			x.set(assign.Name.Value, x.value(assign))
		}
		return either(states{x.state})
	}
	if len(call.Assigns) == 0 {
		return e.run(args, x.state, nil, true)
	}
	before := x.state
	var vars []programs.Variable
	for _, assign := range call.Assigns {
		v := x.value(assign)
		v.exported = true
		x.set(assign.Name.Value, v)
		vars = append(vars, programs.Variable{Name: assign.Name.Value, Value: oneWord(v.values)})
	}
	out := e.run(args, x.state, vars, true)
	// After a function or a special builtin, some shells keep the assignments.
	_, lasts := s.funcs[args[0].Text]
	lasts = lasts || slices.Contains([]string{":", ".", "source", "eval", "exec", "set", "shift", "trap", "unset"}, args[0].Text)
	restore := func(end *state) *state {
		return end.with(func(end *state) {
			end.vars = maps.Clone(end.vars)
			for _, v := range vars {
				if old, ok := before.vars[v.Name]; lasts {
					end.vars = put(end.vars, v.Name, variable{values: []word{effects.Unknown("$" + v.Name)}, secret: end.vars[v.Name].secret})
				} else if ok {
					end.vars = put(end.vars, v.Name, old)
				} else {
					delete(end.vars, v.Name)
				}
			}
		})
	}
	return flow{out.ok.each(restore), out.failed.each(restore)}
}

var httpClients = []string{"curl", "wget", "http", "https", "xh"}

// printsArgument matches curl's options that print their value, also at the end of a bundle.
var printsArgument = regexp.MustCompile(`^(?:-[A-Za-z]*w|--write-out)`)

// requestFields expands the words of an HTTP client, which sends a credential rather than showing it.
func (x *expander) requestFields(words []*syntax.Word) []word {
	var args []word
	previous := ""
	for _, w := range words {
		expand := func() { args = append(args, x.fields([]*syntax.Word{w})...) }
		spelling := x.spelling(w)
		if printsArgument.MatchString(previous) || printsArgument.MatchString(spelling) {
			expand()
		} else if secret := x.withholding(expand); secret != "" {
			x.log.Credential("$" + secret)
		}
		previous = spelling
	}
	return args
}

// run follows a function, a builtin or a program.
func (e *evaluator) run(args []word, s *state, vars []programs.Variable, functions bool) flow {
	if args[0].IsLiteral() {
		if f, ok := s.funcs[args[0].Text]; ok && functions {
			return e.invoke(f, args, s)
		}
		if out, ok := e.builtin(args, s, vars); ok {
			return out
		}
	}
	out := programs.Run(e.context(s, vars), args)
	e.stdin = leftOf(e.stdin, slices.Contains([]string{"head", "dd"}, args[0].Base().Text))
	return either(states{e.print(s, out)})
}

// leftOf is what the next command finds of an input that another may have read from.
func leftOf(input effects.Stream, midLine bool) effects.Stream {
	if midLine {
		return effects.Opaque()
	}
	return input.Some()
}

// deferredCode runs at a time that the script does not show: a trap, a job in
// the background, or a function that only a later command or the shell would call.
type deferredCode struct {
	function function
	job      *syntax.Stmt
	trap     string
	state    *state
	called   bool
}

func (e *evaluator) define(decl *syntax.FuncDecl, in states) flow {
	if decl.Name == nil {
		e.log.Unreadable(e.spelling(decl), "it uses a shell construct that is not understood")
		return either(in)
	}
	name, f := decl.Name.Value, function{body: decl.Body, text: e.text}
	if e.interactive && (programs.Knows(name) || isBuiltin(name)) {
		e.log.Hidden(name+"()", "the function replaces "+name+" for later commands")
	}
	out := in.each(func(s *state) *state {
		return s.with(func(s *state) { s.funcs = put(maps.Clone(s.funcs), name, f) })
	})
	if !slices.ContainsFunc(e.deferred, func(d deferredCode) bool { return d.function.body == f.body }) {
		e.deferred = append(e.deferred, deferredCode{function: f, state: out[0]})
	}
	return either(out)
}

func (e *evaluator) invoke(f function, args []word, s *state) flow {
	if f.body == nil {
		e.log.Computed(args[0].Text, "it is a function on some ways through the script only")
		return either(states{s})
	}
	for i := range e.deferred {
		if e.deferred[i].function.body == f.body {
			e.deferred[i].called = true
		}
	}
	text, returned, loops := e.text, e.returned, e.loops
	e.text, e.returned, e.loops = f.text, nil, 0
	e.calls++
	start := s.with(func(s *state) { s.args, s.argsKnown, s.locals = args[1:], true, nil })
	out := e.statement(f.body, states{start})
	out = out.or(either(e.returned))
	e.calls--
	e.text, e.returned, e.loops = text, returned, loops
	leave := func(end *state) *state {
		return end.with(func(end *state) {
			end.vars = maps.Clone(end.vars)
			for _, name := range end.locals {
				// A local that was declared late or with -g leaves its mark outside.
				if old, ok := s.vars[name]; ok && !old.equal(end.vars[name]) {
					end.vars[name] = variable{values: []word{effects.Unknown("$" + name)}, secret: max(old.secret, end.vars[name].secret)}
				} else if !ok && end.vars[name].secret == "" {
					delete(end.vars, name)
				}
			}
			end.args, end.argsKnown, end.locals = s.args, s.argsKnown, s.locals
		})
	}
	return flow{out.ok.each(leave), out.failed.each(leave)}
}

// finish follows the deferred code, from where it was set up and from the end.
func (e *evaluator) finish(end states) {
	defer e.doubting()()
	end = union(end, e.exited)
	for i := 0; i < len(e.deferred) && e.log.Spend(1); i++ {
		d := e.deferred[i]
		e.apart(func() {
			switch {
			case d.function.body == nil:
				e.source(d.trap, union(end, states{d.state}), "")
			case d.job != nil:
				e.text = d.function.text
				e.statement(d.function.body, states{d.state})
			case !d.called:
				e.invoke(d.function, []word{{}, splitting(effects.Unknown("$@"))}, d.state)
			}
		})
	}
}
