package store

import (
	"strconv"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/hearsay-gateway/hearsay/policy"
	"github.com/hearsay-gateway/hearsay/toolcalls/action"
)

// callsAsJSON and filesAsJSON are asJSON without reflection, which would take a
// twentieth of a small request's time. A test holds them equal to it, field by field.
func callsAsJSON(calls []Call) string {
	out := append(make(encoded, 0, 4<<10), '[')
	for i := range calls {
		call := &calls[i]
		out = out.comma(i).text(`{"tool":`, call.Tool).text(`,"arguments":`, call.Arguments).text(`,"verdict":`, call.Verdict.String())
		out = append(out, `,"actions":[`...)
		for j := range call.Actions {
			out = out.comma(j).ruling(&call.Actions[j])
		}
		if out = append(out, ']'); call.Grounds != nil {
			out = append(append(out, `,"grounds":`...), call.Grounds...)
		}
		out = append(out, '}')
	}
	return string(append(out, ']'))
}

func filesAsJSON(files []Loaded) string {
	out := append(make(encoded, 0, 512), '[')
	for i, file := range files {
		out = append(out.comma(i).text(`{"digest":`, file.Digest).text(`,"source":`, file.Source), '}')
	}
	return string(append(out, ']'))
}

// encoded is JSON being written. Its methods take what stands before a value.
type encoded []byte

func (e encoded) ruling(r *policy.Ruling) encoded {
	e = append(e, `{"action":`...).action(&r.Action).text(`,"verdict":`, r.Verdict.String()).optional(`,"code":`, string(r.Code))
	if e = e.text(`,"rule":`, r.Rule).optional(`,"written":`, r.Written); r.Source != nil {
		e = append(e.text(`,"source":{"path":`, r.Source.Path), `,"line":`...)
		e = append(strconv.AppendInt(e, int64(r.Source.Line), 10), '}')
	}
	e = e.optional(`,"named_by":`, r.NamedBy).optional(`,"grant":`, r.Grant)
	return append(e.optional(`,"summary":`, r.Summary).optional(`,"reason":`, r.Reason).optional(`,"remedy":`, r.Remedy), '}')
}

func (e encoded) action(a *action.Action) encoded {
	e = e.text(`{"kind":`, string(a.Kind)).text(`,"class":`, string(a.Class)).text(`,"target":`, a.Target)
	e = e.list(`,"names":[`, a.Names).list(`,"words":[`, a.Words).list(`,"started_by":[`, a.StartedBy)
	e = e.optional(`,"host":`, a.Host)
	e = e.flag(`,"glob":`, a.Glob).flag(`,"tree":`, a.Tree).optional(`,"effect":`, string(a.Effect))
	e = e.flag(`,"unknown":`, a.Unknown).flag(`,"read_only":`, a.ReadOnly)
	e = e.flag(`,"browses":`, a.Browses).flag(`,"linked":`, a.Linked)
	e = e.flag(`,"searches":`, a.Searches).flag(`,"sent":`, a.Sent)
	return append(e.optional(`,"why":`, a.Why), '}')
}

func (e encoded) comma(index int) encoded {
	if index == 0 {
		return e
	}
	return append(e, ',')
}

func (e encoded) text(before, value string) encoded {
	// The one error is for invalid UTF-8, which has been replaced.
	e, _ = jsontext.AppendQuote(append(e, before...), value)
	return e
}

func (e encoded) optional(before, value string) encoded {
	if value == "" {
		return e
	}
	return e.text(before, value)
}

func (e encoded) flag(before string, isSet bool) encoded {
	if !isSet {
		return e
	}
	return append(append(e, before...), "true"...)
}

func (e encoded) list(before string, values []string) encoded {
	if len(values) == 0 {
		return e
	}
	e = append(e, before...)
	for i, value := range values {
		e = e.comma(i).text("", value)
	}
	return append(e, ']')
}
