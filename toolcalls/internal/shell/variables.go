package shell

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"github.com/hearsay-gateway/hearsay/toolcalls/action"
	"github.com/hearsay-gateway/hearsay/toolcalls/internal/effects"
	"github.com/hearsay-gateway/hearsay/toolcalls/internal/programs"
)

// set assigns a variable. One that steers programs is judged now, exported or
// not: it may be exported already, and the shell may outlive the command.
func (x *expander) set(name string, v variable) {
	old := x.state.vars[name]
	v.exported, v.altered = v.exported || old.exported, v.altered || old.altered
	x.check(name, v)
	// The shell overwrites some variables by itself.
	if old.altered || name == "_" || strings.HasPrefix(name, "BASH") || slices.Contains([]string{"PWD", "OLDPWD", "REPLY", "OPTARG", "RANDOM"}, name) {
		v.values, v.array = []word{effects.Unknown("$" + name)}, false
	}
	if x.log.Spend(1 + len(x.state.vars)/8) {
		x.state = x.state.withVariable(name, v)
	}
}

func (x *expander) check(name string, v variable) {
	value := oneWord(v.values)
	programs.SetVariable(x.context(x.state, nil), name, value)
	// Under a plain name it can be shown by a program, or by the shell's next command.
	if v.secret != "" && (v.exported || x.interactive) && !programs.IsCredential(name) {
		x.log.Hidden(name+"=$"+v.secret, "it copies a credential")
	}
	if name == "path" && x.zsh && (v.array || value.IsLiteral() && path.Ext(value.Text) == "" && value.Text != "") {
		x.log.Hidden("path=", "in zsh it sets PATH")
	}
	if name == "OPTIND" || name == "RANDOM" || name == "SECONDS" || name == "HISTCMD" {
		x.number(value)
	}
}

// setNamed assigns to a name that a builtin was given.
func (x *expander) setNamed(name, value word) {
	if x.validName(name) {
		x.set(name.Text, scalar(value))
	}
}

func (x *expander) validName(name word) bool {
	if name.IsLiteral() && syntax.ValidName(name.Text) {
		return true
	}
	x.log.Computed(name.Text, "a computed variable name or subscript can run commands")
	return false
}

// value expands the right side of an assignment.
func (x *expander) value(assign *syntax.Assign) variable {
	var v variable
	v.secret = x.withholding(func() {
		x.arithmetic(assign.Index)
		switch {
		case assign.Array != nil:
			v.array = true
			for _, element := range assign.Array.Elems {
				if x.arithmetic(element.Index); element.Index != nil {
					v.values = append(v.values, splitting(effects.Unknown(x.text(element.Value).Text)))
				} else if element.Value != nil {
					v.values = append(v.values, x.fields([]*syntax.Word{element.Value})...)
				}
			}
		case assign.Value != nil && len(assign.Value.Parts) == 1 && isSubstitution(assign.Value.Parts[0]):
			v.values = x.part(assign.Value.Parts[0])
		default:
			v.values = []word{x.text(assign.Value)}
		}
	})
	if !assign.Append && assign.Index == nil {
		return v
	}
	old := x.lookup(assign.Name.Value)
	v.secret = cmp.Or(v.secret, old.secret)
	switch {
	case assign.Index == nil && v.array && old.array && x.log.Spend(len(old.values)):
		v.values = slices.Concat(old.values, v.values)
	case assign.Index == nil && !v.array && !old.array:
		v.values = []word{x.concat(oneWord(old.values), oneWord(v.values))}
	default:
		v.values, v.array = []word{effects.Unknown("$" + assign.Name.Value)}, true
	}
	return v
}

func isSubstitution(part syntax.WordPart) bool {
	if quoted, ok := part.(*syntax.DblQuoted); ok && len(quoted.Parts) == 1 {
		part = quoted.Parts[0]
	}
	_, ok := part.(*syntax.CmdSubst)
	return ok
}

// declare follows export, local, declare, typeset and readonly.
func (x *expander) declare(clause *syntax.DeclClause) {
	builtin, flags, named := clause.Variant.Value, "", false
	x.reportBuiltin([]word{effects.Literal(builtin)})
	if _, replaced := x.state.funcs[builtin]; replaced {
		x.log.Computed(builtin, "a function has replaced the builtin")
	}
	for _, assign := range clause.Args {
		if assign.Name != nil {
			named = true
			if assign.Naked {
				x.arithmetic(assign.Index)
				x.declareOne(builtin, flags, assign.Name.Value, nil)
			} else {
				v := x.value(assign)
				x.declareOne(builtin, flags, assign.Name.Value, &v)
			}
			continue
		}
		for _, arg := range x.fields([]*syntax.Word{assign.Value}) {
			if arg.IsLiteral() && (strings.HasPrefix(arg.Text, "-") || strings.HasPrefix(arg.Text, "+")) {
				flags += arg.Text
				continue
			}
			named = true
			name, value, assigned := arg.Cut("=")
			switch {
			case !assigned && x.validName(arg):
				x.declareOne(builtin, flags, name, nil)
			case assigned && (arg.Splits || strings.HasPrefix(value.Text, "(")):
				x.log.Computed(builtin+" "+arg.Text, "it sets variables that its words do not show")
			case assigned && x.validName(effects.Literal(name)):
				x.declareOne(builtin, flags, name, &variable{values: []word{value}})
			}
		}
	}
	if !named && !strings.ContainsAny(flags, "fF") || strings.Contains(flags, "m") {
		x.log.Secret(builtin, "it prints the environment")
	}
}

func (x *expander) declareOne(builtin, flags, name string, assigned *variable) {
	old := x.lookup(name)
	switch {
	case builtin == "nameref" || strings.Contains(flags, "n") && builtin != "export":
		x.log.Computed(builtin+" -n "+name, "it makes one variable stand for another")
	case strings.ContainsAny(flags, "fF"):
		if builtin == "export" || strings.Contains(flags, "x") {
			x.log.Hidden("export -f "+name, "the function replaces a program in other shells")
		}
		return
	case strings.ContainsAny(flags, "iT"):
		x.log.Computed(builtin+" "+flags+" "+name, "each later assignment is evaluated, which can run commands")
	case assigned == nil && (strings.Contains(flags, "p") || flags == "" && (builtin == "typeset" || builtin == "declare")):
		// Zsh prints a variable that is declared again.
		x.reveal(old)
	}
	hidesOuter := builtin != "export" && builtin != "readonly" && x.calls > 0 && !slices.Contains(x.state.locals, name)
	if hidesOuter {
		x.state = x.state.with(func(s *state) { s.locals = append(slices.Clip(s.locals), name) })
		old.values, old.array = []word{effects.Unknown("$" + name)}, false
	}
	v := old
	if assigned != nil {
		v = *assigned
		if text := oneWord(v.values); strings.ContainsAny(flags, "aA") && !v.array && !text.Is("") {
			x.log.Computed(builtin+" "+flags+" "+name, "the value is parsed again, which can run commands")
		}
	}
	v.exported = v.exported || builtin == "export" || strings.Contains(flags, "x")
	v.altered = v.altered || builtin == "readonly" || strings.Contains(flags, "r")
	if strings.Trim(flags, "-xrgapA") != "" {
		v.values, v.altered = []word{effects.Unknown("$" + name)}, true
	}
	if _, known := x.state.vars[name]; assigned != nil || known && v.exported || hidesOuter {
		x.set(name, v)
	} else {
		x.state = x.state.withVariable(name, v)
	}
}

func (e *evaluator) reportBuiltin(args []word) {
	e.log.Report(action.Action{Kind: action.Exec, Class: action.Inspect, Target: args[0].Text, Words: effects.Texts(args)})
}
