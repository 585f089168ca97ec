package middleware

import (
	"cmp"
	"context"
	"net/http"
	"strconv"
	"strings"
	"time"

	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/codes"
	"go.opentelemetry.io/otel/propagation"
	semconv "go.opentelemetry.io/otel/semconv/v1.41.0"
	"go.opentelemetry.io/otel/trace"

	"github.com/hearsay-gateway/hearsay/internal/store"
	"github.com/hearsay-gateway/hearsay/policy"
	"github.com/hearsay-gateway/hearsay/providers"
)

const instrumentation = "github.com/hearsay-gateway/hearsay/middleware"

// Trace gives each request a server span that continues the caller's
// traceparent. A Guard adds its spans to whichever span a request has, so any
// other tracing middleware does as well.
func Trace(provider trace.TracerProvider) func(http.Handler) http.Handler {
	tracer := provider.Tracer(instrumentation)
	return func(next http.Handler) http.Handler {
		return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			ctx := propagation.TraceContext{}.Extract(r.Context(), propagation.HeaderCarrier(r.Header))
			// The path is the client's text until a route has taken it.
			ctx, span := tracer.Start(ctx, "HTTP", trace.WithSpanKind(trace.SpanKindServer))
			watched := &statusWriter{ResponseWriter: w, status: http.StatusOK}
			defer func() {
				if span.SetAttributes(semconv.HTTPResponseStatusCode(watched.status)); watched.status >= http.StatusInternalServerError {
					span.SetStatus(codes.Error, "")
				}
				span.End()
			}()
			next.ServeHTTP(watched, r.WithContext(ctx))
		})
	}
}

type statusWriter struct {
	http.ResponseWriter
	status int
}

func (w *statusWriter) WriteHeader(status int) {
	w.status = status
	w.ResponseWriter.WriteHeader(status)
}

func (w *statusWriter) Unwrap() http.ResponseWriter { return w.ResponseWriter }

// named names a request's span after its route.
func named(method, route string, next http.Handler) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		if span := trace.SpanFromContext(r.Context()); span.IsRecording() {
			span.SetName(method + " " + route)
			span.SetAttributes(semconv.HTTPRequestMethodKey.String(method), semconv.HTTPRoute(route))
		}
		next.ServeHTTP(w, r)
	}
}

func (x *exchange) startSpan(ctx context.Context, name string, options ...trace.SpanStartOption) (context.Context, trace.Span) {
	parent := trace.SpanFromContext(ctx)
	if !parent.IsRecording() {
		return ctx, trace.SpanFromContext(context.Background())
	}
	ctx, span := parent.TracerProvider().Tracer(instrumentation).Start(ctx, name, options...)
	return ctx, scrubbingSpan{span, x}
}

func (x *exchange) traceID() string {
	if own := trace.SpanContextFromContext(x.lasting); own.HasTraceID() {
		return own.TraceID().String()
	}
	return ""
}

// endFence ends the span in which a request was read, labelled, fenced and masked.
func (x *exchange) endFence(span trace.Span, problem *providers.Problem) {
	defer span.End()
	if !span.IsRecording() {
		return
	}
	if problem != nil {
		span.SetStatus(codes.Error, problem.Code)
		return
	}
	span.SetAttributes(attribute.Int("hearsay.fenced", x.fenced), attribute.Int("hearsay.secrets", len(x.found.Edits())))
	scrubbingSpan{trace.SpanFromContext(x.lasting), x}.SetAttributes(append(x.commonAttributes(),
		attribute.String("hearsay.key", x.key.ID), semconv.GenAIAgentName(cmp.Or(x.reading.Agent, "unknown")))...)
}

func (x *exchange) commonAttributes() []attribute.KeyValue {
	common := []attribute.KeyValue{attribute.String("hearsay.policy", x.policy.String()), semconv.GenAIConversationID(x.conversationName())}
	if x.arm.Name != "" {
		common = append(common, attribute.String("hearsay.experiment", x.trial.Experiment), attribute.String("hearsay.arm", x.arm.Name))
	}
	return common
}

// startAttempt starts an upstream attempt's span, and returns the request that carries it.
func (x *exchange) startAttempt(ctx context.Context, number int) (*http.Request, trace.Span) {
	ctx, span := x.startSpan(ctx, "chat", trace.WithSpanKind(trace.SpanKindClient))
	request := x.withBody(ctx)
	if span.IsRecording() {
		provider, model := semconv.GenAIProviderNameOpenAI, x.safe(x.model, maxModel)
		if strings.HasPrefix(x.api, "/v1/messages") {
			provider = semconv.GenAIProviderNameAnthropic
		}
		span.SetName("chat " + model)
		span.SetAttributes(append(x.commonAttributes(),
			semconv.GenAIOperationNameChat, provider, semconv.GenAIRequestModel(model), attribute.Int("hearsay.attempt", number))...)
		propagation.TraceContext{}.Inject(ctx, propagation.HeaderCarrier(request.Header))
	}
	return request, span
}

const maxModel = 128

func endAttempt(span trace.Span, turn providers.Turn, status int, err error) {
	defer span.End()
	if !span.IsRecording() {
		return
	}
	if turn.Usage != (providers.Usage{}) {
		span.SetAttributes(semconv.GenAIUsageInputTokens(turn.Usage.Input), semconv.GenAIUsageOutputTokens(turn.Usage.Output))
	}
	// An error's text may quote the reply, so only its kind is told.
	if kind := "unreadable_reply"; err != nil {
		if status/100 != 2 && status != 0 {
			kind = strconv.Itoa(status)
		}
		span.SetAttributes(semconv.ErrorTypeKey.String(kind))
		span.SetStatus(codes.Error, kind)
	}
}

// traceCalls gives each call of a decision its span, once the outcome is known.
func (x *exchange) traceCalls(r *report, outcome store.Outcome) {
	for _, call := range r.decision.Calls {
		_, span := x.startSpan(x.lasting, "judge", trace.WithTimestamp(cmp.Or(x.judging[0], time.Now())))
		if !span.IsRecording() {
			return
		}
		span.SetAttributes(append(x.commonAttributes(),
			semconv.GenAIToolName(call.Call.Name), attribute.String("hearsay.decision.id", r.id),
			attribute.String("hearsay.verdict", call.Verdict.String()), attribute.String("hearsay.outcome", string(outcome)))...)
		if refusal, isRefused := strictest(call); isRefused {
			span.SetAttributes(
				attribute.String("hearsay.code", string(refusal.Code)), attribute.String("hearsay.rule", refusal.Rule),
				attribute.String("hearsay.action", string(refusal.Action.Kind)), attribute.String("hearsay.target", refusal.Action.Target))
			if refusal.Source != nil {
				span.SetAttributes(attribute.String("hearsay.source.path", refusal.Source.Path), attribute.Int("hearsay.source.line", refusal.Source.Line))
			}
			if outcome != store.Observed {
				span.SetStatus(codes.Error, string(refusal.Code))
			}
		}
		span.End(trace.WithTimestamp(x.judging[1]))
	}
}

func strictest(call policy.JudgedCall) (refusal policy.Refusal, isRefused bool) {
	if call.Verdict == policy.Allow {
		return refusal, false
	}
	return policy.Decision{Calls: []policy.JudgedCall{call}}.Refusals()[0], true
}
