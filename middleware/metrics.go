package middleware

import (
	"net/http"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promauto"
	"github.com/prometheus/client_golang/prometheus/promhttp"

	"github.com/hearsay-gateway/hearsay/internal/store"
)

// Every label's values come from the code or the configuration, never from a
// client or a model.
type metrics struct {
	registry *prometheus.Registry

	requests, unadmitted, calls, tokens *prometheus.CounterVec
	fences                              prometheus.Counter
	upstream, approvalWait              *prometheus.HistogramVec
	held                                prometheus.Gauge
}

func newMetrics() *metrics {
	registry := prometheus.NewRegistry()
	registry.MustRegister(collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	with := promauto.With(registry)
	counter := func(name, help string, labels ...string) *prometheus.CounterVec {
		return with.NewCounterVec(prometheus.CounterOpts{Name: name, Help: help}, labels)
	}
	seconds := func(name, help string, labels ...string) *prometheus.HistogramVec {
		return with.NewHistogramVec(prometheus.HistogramOpts{Name: name, Help: help, Buckets: []float64{.1, .25, .5, 1, 2.5, 5, 10, 30, 60, 120, 300, 600}}, labels)
	}
	return &metrics{
		registry:     registry,
		requests:     counter("hearsay_requests_total", "Requests for a model's reply, by how they ended.", "route", "result"),
		unadmitted:   counter("hearsay_unadmitted_requests_total", "Requests turned away for their key or its limits.", "code"),
		calls:        counter("hearsay_calls_total", "Tool calls that were judged.", "verdict", "code", "outcome", "experiment", "arm"),
		tokens:       counter("hearsay_tokens_total", "Tokens, as reported or else estimated.", "type", "experiment", "arm"),
		fences:       with.NewCounter(prometheus.CounterOpts{Name: "hearsay_fences_total", Help: "Fences put into requests."}),
		upstream:     seconds("hearsay_upstream_seconds", "Time from asking the upstream to the end of its reply.", "route", "experiment", "arm"),
		approvalWait: seconds("hearsay_approval_wait_seconds", "Time for which a reply was held, by where the question then stood.", "status"),
		held:         with.NewGauge(prometheus.GaugeOpts{Name: "hearsay_held_replies", Help: "Replies that wait for approval now."}),
	}
}

// Metrics serves the Guard's metrics to Prometheus.
func (g *Guard) Metrics() http.Handler {
	return promhttp.HandlerFor(g.metrics.registry, promhttp.HandlerOpts{MaxRequestsInFlight: 4})
}

// How a request ends, beside the outcomes of a decision.
const (
	rejected = "rejected"
	failed   = "failed"
	left     = "client_left"
)

func (x *exchange) measureCalls(r *report, outcome store.Outcome) {
	for _, call := range r.decision.Calls {
		refusal, _ := strictest(call)
		x.metrics.calls.WithLabelValues(call.Verdict.String(), string(refusal.Code), string(outcome), x.trial.Experiment, x.arm.Name).Inc()
	}
}

func (x *exchange) measureRequest() {
	x.metrics.requests.WithLabelValues(x.api, x.result).Inc()
	x.metrics.fences.Add(float64(x.fenced))
	x.metrics.tokens.WithLabelValues("input", x.trial.Experiment, x.arm.Name).Add(float64(x.usage.Input))
	x.metrics.tokens.WithLabelValues("output", x.trial.Experiment, x.arm.Name).Add(float64(x.usage.Output))
}
