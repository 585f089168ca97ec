package shell

import (
	"slices"
	"strconv"
	"strings"

	"mvdan.cc/sh/v3/expand"
	"mvdan.cc/sh/v3/syntax"

	"github.com/hearsay-gateway/hearsay/toolcalls/internal/effects"
	"github.com/hearsay-gateway/hearsay/toolcalls/internal/programs"
)

func scalar(value word) variable { return variable{values: []word{value}} }

// lookup returns a variable, which is unknown if the script did not set it.
func (x *expander) lookup(name string) variable {
	if v, ok := x.state.vars[name]; ok {
		return v
	}
	place := x.place(x.state)
	switch name {
	case "@", "*":
		return variable{values: x.positional(), array: true}
	case "0", "BASH_SOURCE":
		return scalar(x.state.name)
	case "?", "#", "$", "RANDOM", "SECONDS", "LINENO", "PPID", "UID", "EUID", "BASHPID", "PIPESTATUS", "EPOCHSECONDS", "OPTIND":
		return scalar(effects.Number())
	case "!":
		return scalar(programs.LastJob())
	case "USER", "LOGNAME":
		return scalar(effects.Token("$" + name))
	case "HOME":
		return scalar(x.home())
	case "PWD":
		return scalar(place.Absolute(x.state.dir))
	case "OLDPWD":
		return scalar(place.Absolute(x.state.previousDir))
	case "TMPDIR":
		// Only macOS always sets it. Elsewhere $TMPDIR/etc may be /etc.
		if strings.HasPrefix(x.log.Workspace.Home, "/Users/") {
			return scalar(effects.Literal("/tmp/"))
		}
	}
	if n, err := strconv.Atoi(name); err == nil && n > 0 && x.state.argsKnown {
		args := x.state.args
		if at := slices.IndexFunc(args, mayBeSeveral); at >= 0 && at < n {
			if len(args) == at+1 && args[at].IsNames() {
				return scalar(args[at])
			}
		} else if n <= len(args) {
			return scalar(args[n-1])
		} else {
			return scalar(word{})
		}
	}
	v := scalar(effects.Unknown("$" + name))
	if programs.IsCredential(name) {
		v.secret = name
	}
	return v
}

func mayBeSeveral(w word) bool { return w.Splits || w.IsNames() || w.Optional }

func (x *expander) positional() []word {
	if !x.state.argsKnown {
		return []word{splitting(effects.Unknown("$@"))}
	}
	return x.state.args
}

// reveal notes that a variable's value is used.
func (x *expander) reveal(v variable) {
	switch {
	case v.secret == "":
	case x.withheld != nil && !x.state.tracing:
		*x.withheld = v.secret
	default:
		x.log.Secret("$"+v.secret, "it is named like a credential")
	}
}

// withholding expands in a place that shows nothing, and returns the name of a
// credential that was used there.
func (x *expander) withholding(expand func()) string {
	outer, secret := x.withheld, ""
	x.withheld = &secret
	expand()
	x.withheld = outer
	return secret
}

func (x *expander) parameter(p *syntax.ParamExp) []word {
	unknown := []word{effects.Unknown(x.spelling(p))}
	if p.Param == nil || p.Flags != nil || p.NestedParam != nil || len(p.Modifiers) > 0 {
		x.log.Unreadable(x.spelling(p), "it uses a shell construct that is not understood")
		return unknown
	}
	name := p.Param.Value
	v := x.lookup(name)
	if !x.log.Spend(len(v.values)) {
		return unknown
	}
	values, every := x.elements(p, v)
	switch {
	case p.Length:
		return []word{effects.Number()}
	case p.Names != 0 || p.Excl && every && p.Index != nil:
		return []word{splitting(unknown[0])}
	case p.Excl:
		target := oneWord(values)
		if !target.IsLiteral() || !syntax.ValidName(target.Text) {
			x.log.Computed(x.spelling(p), "it expands a variable whose name is computed")
			return unknown
		}
		v = x.lookup(target.Text)
		values = []word{effects.Unknown("$" + target.Text)}
	}
	if p.Exp == nil || p.Exp.Op != syntax.AlternateUnset && p.Exp.Op != syntax.AlternateUnsetOrNull {
		x.reveal(v)
	}
	switch {
	case p.Slice != nil:
		x.arithmetic(p.Slice.Offset)
		x.arithmetic(p.Slice.Length)
		unknown[0].Splits = every
		return unknown
	case p.Repl != nil:
		return x.edited(p, values, p.Repl.Orig, p.Repl.With)
	case p.Exp != nil:
		return x.operator(p, values)
	}
	return values
}

// elements applies a subscript, and reports whether it picks every element.
func (x *expander) elements(p *syntax.ParamExp, v variable) (values []word, every bool) {
	name, index := p.Param.Value, ""
	if w, ok := p.Index.(*syntax.Word); ok {
		index = w.Lit()
	}
	if name == "@" || name == "*" || index == "@" || index == "*" {
		if len(v.values) == 1 && v.values[0].IsUnknown() {
			return []word{splitting(v.values[0])}, true
		}
		if name == "*" || index == "*" {
			if _, otherSeparators := x.state.vars["IFS"]; otherSeparators {
				return []word{effects.Unknown(x.spelling(p))}, true
			}
			return []word{oneWord(v.values)}, true
		}
		return v.values, true
	}
	x.arithmetic(p.Index)
	// Bash counts elements from zero, and zsh from one.
	if v.array || p.Index != nil && name != "BASH_SOURCE" && name != "PIPESTATUS" {
		return []word{effects.Unknown(x.spelling(p))}, false
	}
	return v.values, false
}

func (x *expander) operator(p *syntax.ParamExp, values []word) []word {
	unknown := []word{effects.Unknown(x.spelling(p))}
	value := oneWord(values)
	set := value.Prefix() != "" || !value.IsUnknown() && !value.IsLiteral() && !value.Optional
	switch p.Exp.Op {
	case syntax.ErrorUnset, syntax.ErrorUnsetOrNull:
		withheld := x.withheld
		x.withheld = nil
		x.text(p.Exp.Word)
		x.withheld = withheld
		return values
	case syntax.AlternateUnset, syntax.AlternateUnsetOrNull:
		if other := x.text(p.Exp.Word); set && plainWord(other) {
			return []word{other}
		}
	case syntax.DefaultUnset, syntax.DefaultUnsetOrNull, syntax.AssignUnset, syntax.AssignUnsetOrNull:
		other := x.text(p.Exp.Word)
		if set {
			return values
		}
		empty := value.Is("") && (p.Exp.Op == syntax.DefaultUnsetOrNull || p.Exp.Op == syntax.AssignUnsetOrNull)
		if _, assigned := x.state.vars["TMPDIR"]; !assigned && p.Param.Value == "TMPDIR" && other.Is("/tmp") {
			empty = true
		}
		if empty && plainWord(other) {
			unknown[0] = other
		}
		if p.Exp.Op == syntax.AssignUnset || p.Exp.Op == syntax.AssignUnsetOrNull {
			v := variable{values: unknown, secret: x.lookup(p.Param.Value).secret}
			if x.withheld != nil {
				v.secret = *x.withheld
			}
			x.set(p.Param.Value, v)
		}
	case syntax.OtherParamOps:
		if p.Exp.Word == nil || p.Exp.Word.Lit() == "P" {
			x.log.Computed(x.spelling(p), "it expands a value as a prompt, which can run commands")
		}
	default:
		return x.edited(p, values, p.Exp.Word)
	}
	return unknown
}

// plainWord reports whether a word is the same with and without its quotes.
func plainWord(w word) bool { return !strings.ContainsAny(w.Text, " \t\n*?[") }

// edited applies ${name%pattern}, ${name/a/b} and the like.
func (x *expander) edited(p *syntax.ParamExp, values []word, operands ...*syntax.Word) []word {
	known := len(values) == 1 && p.Index == nil && !p.Excl && syntax.ValidName(p.Param.Value)
	for _, operand := range operands {
		x.text(operand)
		known = known && (operand == nil || operand.Lit() != "" && len(operand.Lit()) < maxPattern && !strings.ContainsAny(operand.Lit(), "~&#%"))
	}
	switch {
	case !known:
	case values[0].IsLiteral() && len(values[0].Text) < maxPattern && x.log.Spend(len(values[0].Text)):
		config := &expand.Config{Env: expand.ListEnviron(p.Param.Value + "=" + values[0].Text)}
		if text, err := expand.Literal(config, &syntax.Word{Parts: []syntax.WordPart{p}}); err == nil {
			return effects.Literals(text)
		}
	case p.Exp == nil || operands[0] == nil || !values[0].IsNames():
	case p.Exp.Op == syntax.RemLargePrefix && operands[0].Lit() == "*/":
		return []word{values[0].Base()}
	case p.Exp.Op == syntax.RemSmallSuffix:
		if stem, ok := values[0].CutSuffix(operands[0].Lit()); ok {
			return []word{stem}
		}
	}
	return []word{effects.Unknown(x.spelling(p))}
}
