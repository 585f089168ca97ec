package shell

import (
	"maps"
	"slices"

	"mvdan.cc/sh/v3/syntax"

	"github.com/hearsay-gateway/hearsay/toolcalls/internal/effects"
)

// maxStates is how many ways through a script are kept apart. Beyond it they
// are merged, and what differs between them is unknown.
const maxStates = 12

type word = effects.Word

type variable struct {
	// values has one word, or an array's elements, or the kinds of line that a
	// command printed.
	values   []word
	array    bool
	exported bool
	// altered says that an attribute such as readonly comes between an
	// assignment and the value.
	altered bool
	// secret names the credential that the value was made from.
	secret string
}

func (v variable) equal(other variable) bool {
	return v.array == other.array && v.exported == other.exported && v.altered == other.altered &&
		v.secret == other.secret && slices.Equal(v.values, other.values)
}

type function struct {
	body *syntax.Stmt
	// text is the source that body was parsed from.
	text string
}

// A state is the shell on one way through a script. It is never changed, only copied.
type state struct {
	dir, previousDir word
	// stack is pushd's.
	stack []word
	vars  map[string]variable
	// funcs has a nil body for a name whose meaning differs between merged states.
	funcs map[string]function
	// name is $0, and args are the positional parameters.
	name      word
	args      []word
	argsKnown bool
	// locals are the variables that the running function declared.
	locals []string
	out    effects.Stream
	sure   []string
	// tracing says that the shell prints every word that it expands.
	tracing bool
	// unlikely says that a command which normally works has failed.
	unlikely bool
}

func (s *state) with(change func(*state)) *state {
	next := *s
	change(&next)
	return &next
}

func (s *state) withVariable(name string, v variable) *state {
	next := *s
	next.vars = make(map[string]variable, len(s.vars)+1)
	maps.Copy(next.vars, s.vars)
	next.vars[name] = v
	return &next
}

// same reports whether two states would make every command do the same.
func (s *state) same(other *state) bool {
	return s == other || s.dir == other.dir && s.previousDir == other.previousDir && s.tracing == other.tracing &&
		s.argsKnown == other.argsKnown && s.out.Equal(other.out) && slices.Equal(s.args, other.args) &&
		slices.Equal(s.stack, other.stack) && slices.Equal(s.locals, other.locals) &&
		maps.EqualFunc(s.vars, other.vars, variable.equal) && maps.Equal(s.funcs, other.funcs)
}

// merge returns a state that covers both.
func (s *state) merge(other *state) *state {
	next := *s
	next.unlikely, next.tracing = s.unlikely && other.unlikely, s.tracing || other.tracing
	next.sure = slices.DeleteFunc(slices.Clone(s.sure), func(name string) bool { return !slices.Contains(other.sure, name) })
	if s.dir != other.dir {
		next.dir = effects.Unknown("$PWD")
	}
	if s.previousDir != other.previousDir {
		next.previousDir = effects.Unknown("$OLDPWD")
	}
	if !slices.Equal(s.stack, other.stack) {
		next.stack = nil
	}
	if !other.argsKnown || !slices.Equal(s.args, other.args) {
		next.args, next.argsKnown = nil, false
	}
	if !s.out.Equal(other.out) {
		next.out = effects.Opaque()
	}
	next.vars, next.funcs = maps.Clone(s.vars), maps.Clone(s.funcs)
	for _, side := range []*state{s, other} {
		for name := range side.vars {
			if a, b := s.vars[name], other.vars[name]; !a.equal(b) {
				next.vars = put(next.vars, name, variable{
					values: []word{effects.Unknown("$" + name)}, altered: a.altered || b.altered, secret: max(a.secret, b.secret),
				})
			}
		}
		for name := range side.funcs {
			if s.funcs[name] != other.funcs[name] {
				next.funcs = put(next.funcs, name, function{})
			}
		}
	}
	return &next
}

func put[V any](m map[string]V, key string, value V) map[string]V {
	if m == nil {
		m = map[string]V{}
	}
	m[key] = value
	return m
}

// states are the ways that reach one point of a script.
type states []*state

func union(a, b states) states {
	if len(a) == 0 {
		return b
	}
	all := slices.Clip(a)
	for _, s := range b {
		at := slices.IndexFunc(all, s.same)
		switch {
		case at < 0:
			all = append(all, s)
		case all[at] != s && (all[at].unlikely && !s.unlikely || !slices.Equal(all[at].sure, s.sure)):
			all = slices.Clone(all)
			all[at] = all[at].merge(s)
		}
	}
	if len(all) > maxStates {
		return all.narrowed()
	}
	return all
}

// narrowed merges the states that are in the same folder, or else all of them.
func (all states) narrowed() states {
	var few states
	for _, s := range all {
		if at := slices.IndexFunc(few, func(other *state) bool { return other.dir == s.dir }); at >= 0 {
			few[at] = few[at].merge(s)
		} else {
			few = append(few, s)
		}
	}
	if len(few) > maxStates {
		return few.merged()
	}
	return few
}

func (all states) merged() states {
	if len(all) < 2 {
		return all
	}
	one := all[0]
	for _, s := range all[1:] {
		one = one.merge(s)
	}
	return states{one}
}

func (all states) covers(others states) bool {
	return !slices.ContainsFunc(others, func(s *state) bool { return !slices.ContainsFunc(all, s.same) })
}

func (all states) each(change func(*state) *state) states {
	var changed states
	for _, s := range all {
		changed = union(changed, states{change(s)})
	}
	return changed
}

func (all states) unlikely() states {
	return all.each(func(s *state) *state {
		if s.unlikely {
			return s
		}
		return s.with(func(s *state) { s.unlikely = true })
	})
}

// output is what was printed on any of the ways.
func (all states) output() effects.Stream {
	if len(all) == 0 {
		return effects.Opaque()
	}
	out := all[0].out
	for _, s := range all[1:] {
		out = out.Or(s.out)
	}
	return out
}

// A flow is the states after a command, by its exit status.
type flow struct{ ok, failed states }

func either(all states) flow { return flow{all, all} }

func (f flow) all() states { return union(f.ok, f.failed) }

func (f flow) or(other flow) flow { return flow{union(f.ok, other.ok), union(f.failed, other.failed)} }
