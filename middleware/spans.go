package middleware

import (
	"errors"
	"slices"

	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/codes"
	"go.opentelemetry.io/otel/trace"

	"github.com/hearsay-gateway/hearsay/context/secrets"
)

// A scrubbingSpan is the door to a trace: each text that the guard gives a span passes through it.
type scrubbingSpan struct {
	trace.Span
	x *exchange
}

func (s scrubbingSpan) SetName(name string) { s.Span.SetName(s.x.known().Scrub(name)) }

func (s scrubbingSpan) SetStatus(code codes.Code, description string) {
	s.Span.SetStatus(code, s.x.known().Scrub(description))
}

func (s scrubbingSpan) SetAttributes(attributes ...attribute.KeyValue) {
	s.Span.SetAttributes(s.scrub(attributes)...)
}

func (s scrubbingSpan) AddEvent(name string, options ...trace.EventOption) {
	s.Span.AddEvent(s.x.known().Scrub(name), s.scrubEvent(options))
}

func (s scrubbingSpan) RecordError(err error, options ...trace.EventOption) {
	if err != nil {
		s.Span.RecordError(errors.New(s.x.known().Scrub(err.Error())), s.scrubEvent(options))
	}
}

func (s scrubbingSpan) scrubEvent(options []trace.EventOption) trace.EventOption {
	event := trace.NewEventConfig(options...)
	return trace.WithAttributes(s.scrub(event.Attributes())...)
}

func (s scrubbingSpan) scrub(attributes []attribute.KeyValue) []attribute.KeyValue {
	safe := slices.Clone(attributes)
	for i, one := range safe {
		switch one.Value.Type() {
		case attribute.STRING:
			safe[i] = one.Key.String(s.x.known().Scrub(one.Value.AsString()))
		case attribute.STRINGSLICE:
			safe[i] = one.Key.StringSlice(s.x.known().ScrubWords(one.Value.AsStringSlice()))
		default:
		}
	}
	return safe
}

// known returns the conversation's secrets, for a text that is mostly the
// gateway's own words. With too many to track, those would all be hidden.
func (x *exchange) known() *secrets.Found {
	if x.prompt == nil || x.found.Overflowed() {
		return nil
	}
	return x.found
}
