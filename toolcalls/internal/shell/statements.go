package shell

import (
	"slices"

	"mvdan.cc/sh/v3/syntax"

	"github.com/hearsay-gateway/hearsay/toolcalls/internal/effects"
)

const (
	// maxUnrolled is how many known items a for loop is followed through one by one.
	maxUnrolled = 256
	// exactRounds is how often a loop's body is followed before its states are merged.
	exactRounds = 3
)

func (e *evaluator) list(stmts []*syntax.Stmt, in states) flow {
	out := either(in)
	if len(in) == 0 {
		return out
	}
	for i, stmt := range stmts {
		next := out.all()
		if len(next) == 0 {
			// Should the exit not happen after all, the rest has been judged.
			e.list(stmts[i:], in.unlikely())
			break
		}
		in, out = next, e.statement(stmt, next)
	}
	return out
}

func (e *evaluator) statement(stmt *syntax.Stmt, in states) flow {
	if len(in) == 0 || !e.log.Enter() {
		return either(in)
	}
	defer e.log.Leave()
	if stmt.Background || stmt.Coprocess || stmt.Disown {
		foreground := *stmt
		foreground.Background, foreground.Coprocess, foreground.Disown = false, false, false
		scripts := len(e.log.Scripts)
		out := e.subshell([]*syntax.Stmt{&foreground}, in)
		if len(e.log.Scripts) > scripts && !slices.ContainsFunc(e.deferred, func(d deferredCode) bool { return d.job == stmt }) {
			// Later commands may rewrite a script before the job gets to it.
			for _, s := range in {
				e.deferred = append(e.deferred, deferredCode{function: function{&foreground, e.text}, job: stmt, state: s})
			}
		}
		return out
	}
	var out flow
	if len(stmt.Redirs) == 0 {
		out = e.command(stmt.Cmd, in)
	} else {
		out = e.forEach(in, func(s *state) flow { return e.redirected(stmt, s) })
	}
	if stmt.Negated {
		return flow{out.failed, out.ok}
	}
	return out
}

// forEach follows one command from each state.
func (e *evaluator) forEach(in states, follow func(*state) flow) flow {
	if len(in) == 1 {
		return follow(in[0])
	}
	likely := 0
	for _, s := range in {
		if !s.unlikely {
			likely++
		}
	}
	if likely > 1 {
		defer e.doubting()()
	}
	var out flow
	for _, s := range in {
		if e.log.Spend(len(in) + len(s.vars)) {
			out = out.or(follow(s))
		}
	}
	return out
}

// doubting marks what follows as a branch, until the returned function is called.
func (e *evaluator) doubting() func() {
	e.doubt++
	return func() { e.doubt-- }
}

func (e *evaluator) command(cmd syntax.Command, in states) flow {
	switch cmd := cmd.(type) {
	case nil:
		return either(in)
	case *syntax.CallExpr:
		return e.forEach(in, func(s *state) flow { return e.call(cmd, s) })
	case *syntax.BinaryCmd:
		return e.binary(cmd, in)
	case *syntax.Block:
		return e.list(cmd.Stmts, in)
	case *syntax.Subshell:
		return e.subshell(cmd.Stmts, in)
	case *syntax.IfClause:
		return e.conditional(cmd, in)
	case *syntax.CaseClause:
		return e.cases(cmd, in)
	case *syntax.WhileClause:
		return e.while(cmd, in)
	case *syntax.ForClause:
		return e.forEach(in, func(s *state) flow { return e.forLoop(cmd, s) })
	case *syntax.FuncDecl:
		return e.define(cmd, in)
	case *syntax.DeclClause:
		return e.expanding(in, func(x *expander) { x.declare(cmd) })
	case *syntax.TestClause:
		return e.expanding(in, func(x *expander) { x.test(cmd.X) })
	case *syntax.ArithmCmd:
		return e.expanding(in, func(x *expander) { x.arithmetic(cmd.X) })
	case *syntax.LetClause:
		return e.expanding(in, func(x *expander) {
			for _, expr := range cmd.Exprs {
				x.arithmetic(expr)
			}
		})
	case *syntax.TimeClause:
		if cmd.Stmt == nil {
			return either(in)
		}
		return e.statement(cmd.Stmt, in)
	}
	e.log.Unreadable(e.spelling(cmd), "it uses a shell construct that is not understood")
	return either(in)
}

// expanding follows a command that does nothing but expand words.
func (e *evaluator) expanding(in states, expand func(*expander)) flow {
	return e.forEach(in, func(s *state) flow {
		x := expander{evaluator: e, state: s}
		expand(&x)
		return either(states{x.state})
	})
}

// binary follows a chain of &&, || or pipes. The parser nests these to the
// left, and a long chain should not count as deep nesting.
func (e *evaluator) binary(cmd *syntax.BinaryCmd, in states) flow {
	chain := []*syntax.BinaryCmd{cmd}
	for {
		left := chain[len(chain)-1].X
		inner, ok := left.Cmd.(*syntax.BinaryCmd)
		if !ok || left.Negated || len(left.Redirs) > 0 || isPipe(inner) != isPipe(cmd) {
			break
		}
		chain = append(chain, inner)
	}
	slices.Reverse(chain)
	if isPipe(cmd) {
		return e.forEach(in, func(s *state) flow { return e.pipeline(chain, s) })
	}
	out, doubt := e.statement(chain[0].X, in), e.doubt
	for _, link := range chain {
		if asks(link.X) {
			e.doubt++
		} else {
			out.failed = out.failed.unlikely()
		}
		if link.Op == syntax.AndStmt {
			out = e.branch(link.Y, out.ok, in).or(flow{failed: out.failed})
		} else {
			out = flow{ok: out.ok}.or(e.branch(link.Y, out.failed, in))
		}
	}
	e.doubt = doubt
	return out
}

// branch follows stmt from in. A branch that nothing reaches is judged all the same.
func (e *evaluator) branch(stmt *syntax.Stmt, in, before states) flow {
	if len(in) > 0 {
		return e.statement(stmt, in)
	}
	e.subshell([]*syntax.Stmt{stmt}, before.unlikely())
	return flow{}
}

func isPipe(cmd *syntax.BinaryCmd) bool { return cmd.Op == syntax.Pipe || cmd.Op == syntax.PipeAll }

// asks reports whether a statement is a question, whose failure is no mishap.
func asks(stmt *syntax.Stmt) bool {
	switch cmd := stmt.Cmd.(type) {
	case *syntax.BinaryCmd:
		return stmt.Negated || asks(cmd.Y)
	case *syntax.CallExpr:
		questions := []string{"", "test", "[", "false", "grep", "rg", "cmp", "diff", "command", "which", "type"}
		return stmt.Negated || len(cmd.Args) > 0 && slices.Contains(questions, cmd.Args[0].Lit())
	}
	return true
}

func (e *evaluator) pipeline(chain []*syntax.BinaryCmd, s *state) flow {
	stdin := e.stdin
	defer func() { e.stdin = leftOf(stdin, false) }()
	stage := chain[0].X
	for _, link := range chain {
		e.stdin = e.capture([]*syntax.Stmt{stage}, s)
		if link.Op == syntax.PipeAll && e.stdin.Names == nil {
			e.stdin = effects.Opaque()
		}
		stage = link.Y
	}
	// Bash runs the last stage in a subshell, and zsh in the shell itself.
	var inner states
	e.apart(func() { inner = union(e.statement(stage, states{s}).all(), e.exited) })
	return either(union(inner.each(s.withOutputOf), inner.unlikelyUnless(s)))
}

func (s *state) withOutputOf(other *state) *state {
	if s.out.Equal(other.out) {
		return s
	}
	return s.with(func(s *state) { s.out = other.out })
}

// unlikelyUnless marks the states as unlikely, sparing the work if all is just s.
func (all states) unlikelyUnless(s *state) states {
	if len(all) == 1 && all[0] == s {
		return all
	}
	return all.unlikely()
}

// apart runs follow where break, return and exit cannot reach the outer shell.
func (e *evaluator) apart(follow func()) {
	outer := *e
	e.broke, e.returned, e.exited, e.loops, e.calls = nil, nil, nil, 0, 0
	follow()
	e.broke, e.returned, e.exited, e.loops, e.calls = outer.broke, outer.returned, outer.exited, outer.loops, outer.calls
}

func (e *evaluator) subshell(stmts []*syntax.Stmt, in states) flow {
	return e.forEach(in, func(s *state) flow {
		out := e.capture(stmts, s)
		return either(states{e.print(s, out)})
	})
}

// capture follows stmts in a subshell, and returns what they print.
func (e *evaluator) capture(stmts []*syntax.Stmt, s *state) effects.Stream {
	if !s.out.IsEmpty() {
		s = s.with(func(s *state) { s.out = effects.Stream{} })
	}
	var end states
	capturing, deferred := e.capturing, len(e.deferred)
	e.capturing = true
	e.apart(func() {
		end = e.list(stmts, states{s}).all()
		end = union(end, e.exited)
	})
	e.capturing = capturing
	if len(e.deferred) > deferred {
		// A subshell runs its traps where it ends.
		for _, d := range e.deferred[deferred:] {
			for _, s := range end {
				if d.trap != "" && e.log.Spend(1) {
					e.deferred = append(e.deferred, deferredCode{trap: d.trap, state: s})
				}
			}
		}
		return effects.Opaque()
	}
	return end.output()
}

func (e *evaluator) print(s *state, out effects.Stream) *state {
	if !e.capturing || out.IsEmpty() || s.out.Text.IsUnknown() {
		return s
	}
	e.log.SpendOn(s.out.Text.Text)
	return s.with(func(s *state) { s.out = s.out.Then(out) })
}

func (e *evaluator) conditional(clause *syntax.IfClause, in states) flow {
	if len(clause.Cond) == 0 {
		return e.list(clause.Then, in)
	}
	tested := e.list(clause.Cond, in)
	defer e.doubting()()
	out := e.branch(&syntax.Stmt{Cmd: &syntax.Block{Stmts: clause.Then}}, tested.ok, in)
	if clause.Else == nil {
		return out.or(flow{ok: tested.failed})
	}
	return out.or(e.branch(&syntax.Stmt{Cmd: clause.Else}, tested.failed, in))
}

func (e *evaluator) cases(clause *syntax.CaseClause, in states) flow {
	in = e.expanding(in, func(x *expander) { x.text(clause.Word) }).all()
	defer e.doubting()()
	out := either(in)
	for _, item := range clause.Items {
		in = e.expanding(in, func(x *expander) {
			for _, pattern := range item.Patterns {
				x.text(pattern)
			}
		}).all()
		end := e.list(item.Stmts, in)
		if out = out.or(end); item.Op != syntax.Break {
			in = union(in, end.all())
		}
	}
	return out
}

// loop follows round until it leads to no new state, and returns every state
// from which the loop may end.
func (e *evaluator) loop(in states, round func(states) states) flow {
	defer e.doubting()()
	for i := 0; e.log.Spend(len(in)); i++ {
		writes := e.log.Writes
		next := e.round(in, round)
		// The second round may run what the first one wrote.
		if in.covers(next) && (i > 0 || writes == e.log.Writes) {
			break
		}
		wider := union(in, next)
		if i >= exactRounds {
			if wider = wider.merged(); in.covers(wider) {
				break
			}
		}
		in = wider
	}
	return either(in)
}

// round follows a loop's body once. The states that break or continue stay
// collected for outer loops, since "break 2" reaches those.
func (e *evaluator) round(in states, body func(states) states) states {
	e.loops++
	next := body(in)
	next = union(next, e.broke)
	if e.loops--; e.loops == 0 {
		e.broke = nil
	}
	return next
}

func (e *evaluator) while(clause *syntax.WhileClause, in states) flow {
	return e.loop(in, func(in states) states {
		tested := e.list(clause.Cond, in)
		if clause.Until {
			tested = flow{tested.failed, tested.ok}
		}
		body := e.branch(&syntax.Stmt{Cmd: &syntax.Block{Stmts: clause.Do}}, tested.ok, in)
		return union(body.all(), tested.failed)
	})
}

func (e *evaluator) forLoop(clause *syntax.ForClause, s *state) flow {
	x := expander{evaluator: e, state: s}
	iteration, ok := clause.Loop.(*syntax.WordIter)
	if !ok {
		counter, _ := clause.Loop.(*syntax.CStyleLoop)
		x.arithmetic(counter.Init)
		return e.loop(states{x.state}, func(in states) states {
			in = e.expanding(in, func(x *expander) { x.arithmetic(counter.Cond) }).all()
			in = union(e.list(clause.Do, in).all(), e.broke)
			return e.expanding(in, func(x *expander) { x.arithmetic(counter.Post) }).all()
		})
	}
	items := x.positional()
	if iteration.InPos.IsValid() {
		items = x.fields(iteration.Items)
	}
	if clause.Select || len(items) > maxUnrolled {
		items = []word{effects.Unknown("$" + iteration.Name.Value)}
	}
	if len(items) == 0 {
		e.subshell(clause.Do, states{x.state}.unlikely())
	}
	in, early := states{x.state}, states(nil)
	for _, item := range items {
		item.Optional, item.Splits = false, false
		body := func(in states) states {
			in = e.expanding(in, func(x *expander) { x.set(iteration.Name.Value, variable{values: []word{item}}) }).all()
			end := e.list(clause.Do, in).all()
			early = union(early, e.broke)
			return end
		}
		if item.IsLiteral() {
			in = e.round(in, body)
		} else {
			in = e.loop(in, body).all()
		}
	}
	return either(union(in, early))
}
