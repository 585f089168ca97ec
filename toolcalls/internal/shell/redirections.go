package shell

import (
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"github.com/hearsay-gateway/hearsay/toolcalls/internal/effects"
)

// A sink is a file that a statement's output goes to.
type sink struct {
	name     word
	appended bool
	// stdout says that the file gets standard output, and nothing else but errors.
	stdout bool
}

// redirections are those of one statement.
type redirections struct {
	stdin effects.Stream
	sinks []sink
	// diverted says that standard output no longer goes where it went.
	diverted bool
	// tangled says that descriptors are copied so that the output cannot be followed.
	tangled bool
	// mayFail says that a file is opened, without which the command does not run.
	mayFail  bool
	hasStdin bool
}

func (e *evaluator) redirected(stmt *syntax.Stmt, s *state) flow {
	x := expander{evaluator: e, state: s}
	r := redirections{stdin: e.stdin}
	for _, redirect := range stmt.Redirs {
		x.redirect(redirect, &r)
	}
	s = x.state
	call, simple := stmt.Cmd.(*syntax.CallExpr)
	if simple && len(call.Args) == 1 && call.Args[0].Lit() == "exec" {
		// These stay open for all that follows.
		r.tangled, r.stdin, e.stdin = true, effects.Opaque(), effects.Opaque()
	}
	start := s
	if r.diverted && !s.out.IsEmpty() {
		start = s.with(func(s *state) { s.out = effects.Stream{} })
	}
	stdin, capturing, exited, scripts := e.stdin, e.capturing, len(e.exited), len(e.log.Scripts)
	e.stdin, e.capturing = r.stdin, capturing || r.diverted
	out := e.command(stmt.Cmd, states{start})
	if e.capturing = capturing; r.hasStdin {
		e.stdin = stdin
	}

	printed := out.all().output()
	if r.tangled || len(e.exited) > exited {
		printed = effects.Opaque()
	}
	place := e.place(s)
	for _, sink := range r.sinks {
		if len(e.log.Scripts) > scripts && slices.Contains(e.log.Scripts[scripts:], place.Resolve(sink.name).Text) {
			e.log.Computed(sink.name.Text, "it is written while it runs")
		}
		if sink.stdout {
			place.WriteStream(sink.name, printed, sink.appended)
		} else {
			place.Write(sink.name)
		}
	}
	restore := func(end *state) *state {
		return end.with(func(end *state) {
			if r.diverted {
				end.out = s.out
			}
			if r.tangled && capturing {
				end.out = effects.Opaque()
			}
			if len(place.Sure) > len(s.sure) {
				end.sure = place.Sure
			}
		})
	}
	out = flow{out.ok.each(restore), out.failed.each(restore)}
	if r.mayFail && !out.failed.covers(states{s}) {
		out.failed = union(out.failed, states{s}.unlikely())
	}
	return out
}

func (x *expander) redirect(redirect *syntax.Redirect, r *redirections) {
	descriptor := ""
	if redirect.N != nil {
		descriptor = redirect.N.Value
		if name, ok := strings.CutPrefix(descriptor, "{"); ok {
			x.setNamed(effects.Literal(strings.TrimSuffix(name, "}")), effects.Number())
		}
	}
	switch redirect.Op {
	case syntax.Hdoc, syntax.DashHdoc:
		r.input(descriptor, effects.Stream{Text: x.hereDocument(redirect)})
		return
	case syntax.WordHdoc:
		r.input(descriptor, effects.Line(x.text(redirect.Word)))
		return
	}
	place := x.place(x.state)
	for _, name := range x.fields([]*syntax.Word{redirect.Word}) {
		duplicates := (redirect.Op == syntax.DplIn || redirect.Op == syntax.DplOut) && name.Readable() && strings.Trim(name.Text, "0123456789-") == ""
		r.mayFail = r.mayFail || !name.Is("/dev/null") && !name.Is("1") && !name.Is("2")
		switch {
		case duplicates && redirect.Op == syntax.DplIn:
			r.input(descriptor, effects.Opaque())
		case duplicates:
			toStderr := name.Is("2") && (descriptor == "" || descriptor == "1")
			r.diverted = r.diverted || toStderr
			r.tangled = r.tangled || !toStderr && (descriptor != "2" || !name.Is("1"))
		case redirect.Op == syntax.RdrIn || redirect.Op == syntax.DplIn:
			r.input(descriptor, place.Open(name))
		case redirect.Op == syntax.RdrInOut:
			place.Open(name)
			r.input(descriptor, effects.Opaque())
			r.sinks, r.tangled = append(r.sinks, sink{name: name}), true
		default:
			stdout := descriptor == "" || descriptor == "1"
			appended := redirect.Op == syntax.AppOut || redirect.Op == syntax.AppAll
			if name.Is("!") {
				x.log.Computed(">!", "zsh writes to the word after it")
			}
			// With two outputs bash empties the first, and /dev/stdout diverts nothing.
			r.tangled = r.tangled || stdout && (r.diverted || name.Is("/dev/stdout") || strings.HasPrefix(name.Text, "/dev/fd/"))
			r.diverted = r.diverted || stdout
			r.sinks = append(r.sinks, sink{name: name, appended: appended, stdout: stdout})
		}
	}
}

func (r *redirections) input(descriptor string, content effects.Stream) {
	switch {
	case descriptor != "" && descriptor != "0":
	case r.hasStdin:
		// Zsh reads all of them in turn.
		r.stdin = effects.Opaque()
	default:
		r.stdin, r.hasStdin = content, true
	}
}

func (x *expander) hereDocument(redirect *syntax.Redirect) word {
	if redirect.Hdoc == nil {
		return word{}
	}
	delimiter := redirect.Word.Lit()
	quoted := delimiter == "" || strings.Contains(delimiter, `\`)
	var body word
	for i, part := range redirect.Hdoc.Parts {
		lit, ok := part.(*syntax.Lit)
		if !ok {
			body = x.concat(body, oneWord(x.part(part)))
			continue
		}
		text := lit.Value
		if redirect.Op == syntax.DashHdoc {
			text = withoutTabs(text, i == 0)
		}
		if !quoted {
			text = unescape(text, "$`\\")
		}
		body = x.concat(body, effects.Literal(text))
	}
	return body
}

func withoutTabs(text string, atLineStart bool) string {
	var kept strings.Builder
	for line := range strings.Lines(text) {
		if atLineStart {
			line = strings.TrimLeft(line, "\t")
		}
		kept.WriteString(line)
		atLineStart = true
	}
	return kept.String()
}
