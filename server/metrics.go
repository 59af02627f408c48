package server

import (
	"context"
	"net/http"
	"strconv"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promauto"
	"github.com/prometheus/client_golang/prometheus/promhttp"

	"github.com/agx-framework/agx/catalog"
	"github.com/agx-framework/agx/internal/storage"
	"github.com/agx-framework/agx/store"
)

type metrics struct {
	handler                 http.Handler
	catalog                 *catalog.Catalog
	db                      *storage.DB
	requests, calls         *prometheus.CounterVec
	tokens, dollars         *prometheus.CounterVec
	requestTimes, callTimes *prometheus.HistogramVec
	runs                    *prometheus.GaugeVec
}

func newMetrics(s *Server) *metrics {
	registry := prometheus.NewRegistry()
	registry.MustRegister(collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	auto := promauto.With(registry)
	counter := func(name, help string, labels ...string) *prometheus.CounterVec {
		return auto.NewCounterVec(prometheus.CounterOpts{Name: name, Help: help}, labels)
	}
	seconds := func(name, help string, labels ...string) *prometheus.HistogramVec {
		return auto.NewHistogramVec(prometheus.HistogramOpts{Name: name, Help: help, Buckets: prometheus.ExponentialBuckets(0.005, 3, 11)}, labels)
	}
	auto.NewGaugeFunc(prometheus.GaugeOpts{Name: "agx_http_in_flight", Help: "API requests in progress, streams too."},
		func() float64 { return float64(s.inFlight.Load()) })
	return &metrics{
		handler: promhttp.HandlerFor(registry, promhttp.HandlerOpts{}), catalog: s.opts.Catalog, db: s.db,
		requests:     counter("agx_http_requests_total", "HTTP requests.", "route", "status"),
		requestTimes: seconds("agx_http_request_seconds", "Time to answer an HTTP request.", "route"),
		calls:        counter("agx_model_calls_total", "Calls to providers for plain requests.", "provider", "model", "outcome"),
		callTimes:    seconds("agx_model_call_seconds", "Time of such a call.", "provider"),
		tokens:       counter("agx_tokens_total", "Tokens of such calls.", "provider", "model", "kind"),
		dollars:      counter("agx_cost_usd_total", "Known cost of such calls.", "provider", "model"),
		runs:         auto.NewGaugeVec(prometheus.GaugeOpts{Name: "agx_runs", Help: "Runs in the store that have not ended."}, []string{"status"}),
	}
}

func (m *metrics) countRequest(route string, status int, took time.Duration) {
	m.requests.WithLabelValues(route, strconv.Itoa(status)).Inc()
	m.requestTimes.WithLabelValues(route).Observe(took.Seconds())
}

func (m *metrics) countCall(_ context.Context, call store.Call) {
	model, outcome := "other", string(call.Status) // callers choose the names, which must not become labels without bound
	if info, known := m.catalog.Lookup(call.Model); known {
		model = info.Name
	}
	if call.Error != nil {
		outcome = string(call.Error.Kind)
	}
	m.calls.WithLabelValues(call.Provider, model, outcome).Inc()
	m.callTimes.WithLabelValues(call.Provider).Observe(float64(call.LatencyMS) / 1000)
	m.dollars.WithLabelValues(call.Provider, model).Add(call.Totals().USD.Float64())
	u := call.Usage
	for kind, n := range map[string]int{"input": u.InputTokens, "cache_write": u.CacheCreationInputTokens, "cache_read": u.CacheReadInputTokens, "output": u.OutputTokens} {
		m.tokens.WithLabelValues(call.Provider, model, kind).Add(float64(max(n, 0)))
	}
}

func (m *metrics) serve(x *exchange) error {
	counts, _ := m.db.CountOpenRuns(x.ctx) // the other figures matter most when the store is down
	for status, n := range counts {
		m.runs.WithLabelValues(status).Set(float64(n))
	}
	m.handler.ServeHTTP(x.w, x.r)
	return nil
}
