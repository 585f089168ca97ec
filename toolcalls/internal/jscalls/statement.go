package jscalls

import "github.com/tdewolff/parse/v2/js"

func (e *evaluator) body(list []js.IStmt, s *scope) {
	e.declareAll(list, s)
	for _, statement := range list {
		e.statement(statement, s)
	}
}

func (e *evaluator) declareAll(list []js.IStmt, s *scope) {
	for _, statement := range list {
		switch statement := statement.(type) {
		case *js.VarDecl:
			for _, element := range statement.List {
				e.declare(element.Binding, s, statement.TokenType == js.VarToken)
			}
		case *js.FuncDecl:
			if statement.Name != nil {
				// Outside strict mode, a block's function replaces an outer one.
				e.declare(statement.Name, s, s.find(string(statement.Name.Data)) != nil)
			}
		}
	}
	for _, statement := range list {
		if function, ok := statement.(*js.FuncDecl); ok && function.Name != nil {
			e.bind(function.Name, e.function(function, s), s)
		}
	}
}

// branch evaluates a statement that may or may not run.
func (e *evaluator) branch(statement js.IStmt, s *scope) {
	if statement != nil {
		e.body([]js.IStmt{statement}, s.child())
	}
}

func (e *evaluator) statement(statement js.IStmt, s *scope) {
	e.depth++
	defer func() { e.depth-- }()
	if !e.spend(1) {
		return
	}
	switch n := statement.(type) {
	case *js.EmptyStmt, *js.Comment, *js.DirectivePrologueStmt, *js.BranchStmt, *js.FuncDecl:
	case *js.ExprStmt:
		e.expression(n.Value, s)
	case *js.VarDecl:
		for _, element := range n.List {
			// A function that was returned before may find the variable undefined.
			if n.TokenType == js.VarToken && len(s.function.returns) > 0 {
				e.declare(element.Binding, s, true)
			}
			e.bindElement(element, undefined{}, s)
		}
	case *js.BlockStmt:
		if n != nil {
			e.body(n.List, s.child())
		}
	case *js.IfStmt:
		e.expression(n.Cond, s)
		e.branch(n.Body, s)
		e.branch(n.Else, s)
	case *js.WhileStmt:
		e.expression(n.Cond, s)
		e.branch(n.Body, s)
	case *js.DoWhileStmt:
		e.branch(n.Body, s)
		e.expression(n.Cond, s)
	case *js.ForStmt:
		e.forLoop(n, s)
	case *js.ForOfStmt:
		items, rest := e.elements(e.loopSubject(n.Init, n.Value, s))
		if rest != (undefined{}) {
			items = []value{rest}
		}
		for _, item := range items {
			if n.Await {
				item = awaited(item)
			}
			e.iteration(n.Init, item, n.Body, s)
		}
	case *js.ForInStmt:
		keys := []value{unknown{}}
		if o, ok := e.loopSubject(n.Init, n.Value, s).(*object); ok {
			keys = texts(o.keys)
		}
		for _, key := range keys {
			e.iteration(n.Init, key, n.Body, s)
		}
	case *js.SwitchStmt:
		e.switchCases(n, s)
	case *js.LabelledStmt:
		e.branch(n.Value, s)
	case *js.ReturnStmt:
		var result value = undefined{}
		if n.Value != nil {
			result = e.expression(n.Value, s)
		}
		if !s.function.returned {
			s.function.returns, s.function.returned = append(s.function.returns, result), s.top
		}
	case *js.ThrowStmt:
		e.escape(e.expression(n.Value, s))
	case *js.TryStmt:
		e.statement(n.Body, s)
		caught := s.child()
		e.declare(n.Binding, caught, false)
		e.bind(n.Binding, unknown{}, caught)
		e.statement(n.Catch, caught)
		e.statement(n.Finally, s)
	default:
		e.fail("has a class, import, export or with statement")
	}
}

func (e *evaluator) switchCases(n *js.SwitchStmt, s *scope) {
	e.expression(n.Init, s)
	cases := s.child()
	for _, clause := range n.List {
		e.declareAll(clause.List, cases)
	}
	for _, clause := range n.List {
		if clause.Cond != nil {
			e.expression(clause.Cond, cases)
		}
		for _, statement := range clause.List {
			e.statement(statement, cases)
		}
	}
}

// loopSubject evaluates what a loop goes over. The loop's variables hide outer
// ones there already.
func (e *evaluator) loopSubject(init, subject js.IExpr, s *scope) value {
	s = s.child()
	if declaration, ok := init.(*js.VarDecl); ok {
		e.declareAll([]js.IStmt{declaration}, s)
	}
	// The iterator of "entries()" is like an array nowhere else.
	call, _ := subject.(*js.CallExpr)
	if call == nil || len(call.Args.List) > 0 {
		return e.expression(subject, s)
	}
	dot, _ := call.X.(*js.DotExpr)
	if dot == nil || e.dotName(dot) != "entries" {
		return e.expression(subject, s)
	}
	receiver := e.expression(dot.X, s)
	list, ok := receiver.(*array)
	if !ok {
		return e.method(call, receiver, "entries", spread{})
	}
	pairs := make([]value, len(list.items))
	for i, item := range list.items {
		pairs[i] = e.newArray(call, []value{float64(i), item})
	}
	return e.newArray(call, pairs)
}

func (e *evaluator) iteration(init js.IExpr, item value, body *js.BlockStmt, s *scope) {
	s = s.child()
	if declaration, ok := init.(*js.VarDecl); ok && len(declaration.List) == 1 {
		e.declareAll([]js.IStmt{declaration}, s)
		e.bind(declaration.List[0].Binding, item, s)
	} else {
		e.assign(init, s, false)
		e.escape(item)
	}
	e.statement(body, s)
}

func (e *evaluator) forLoop(n *js.ForStmt, s *scope) {
	head := s.child()
	if declaration, ok := n.Init.(*js.VarDecl); ok {
		e.body([]js.IStmt{declaration}, head)
	} else if n.Init != nil {
		e.expression(n.Init, head)
	}
	if from, to, ok := e.bounds(n, head); ok {
		for i := from; i < to && e.spend(1); i++ {
			e.iteration(n.Init, i, n.Body, s)
		}
		return
	}
	for _, part := range []js.IExpr{n.Cond, n.Post} {
		if part != nil {
			e.expression(part, head)
		}
	}
	e.statement(n.Body, head)
}

// bounds recognises "for (let i = 0; i < list.length; i++)" over a known list.
func (e *evaluator) bounds(n *js.ForStmt, head *scope) (from, to float64, ok bool) {
	declaration, _ := n.Init.(*js.VarDecl)
	condition, _ := n.Cond.(*js.BinaryExpr)
	step, _ := n.Post.(*js.UnaryExpr)
	if declaration == nil || declaration.TokenType != js.LetToken || len(declaration.List) != 1 || condition == nil || step == nil ||
		condition.Op != js.LtToken && condition.Op != js.LtEqToken || step.Op != js.PostIncrToken && step.Op != js.PreIncrToken {
		return 0, 0, false
	}
	counter, _ := declaration.List[0].Binding.(*js.Var)
	isCounter := func(x js.IExpr) bool {
		v, ok := x.(*js.Var)
		return ok && counter != nil && string(v.Data) == string(counter.Data)
	}
	if !isCounter(condition.X) || !isCounter(step.X) {
		return 0, 0, false
	}
	variable := head.find(string(counter.Data))
	start := variable.value
	from, fromKnown := start.(float64)
	// The bound must not depend on the counter.
	variable.value = number{}
	to, toKnown := e.expression(condition.Y, head).(float64)
	variable.value = start
	if condition.Op == js.LtEqToken {
		to++
	}
	return from, to, fromKnown && toKnown && to-from <= maxCalls
}

func texts(keys []string) []value {
	values := make([]value, len(keys))
	for i, key := range keys {
		values[i] = key
	}
	return values
}
