package server

import (
	"context"
	"slices"
	"time"

	"github.com/labstack/echo/v4"
	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promhttp"

	"crosscheck/internal/report"
	"crosscheck/internal/store"
)

func gauge(name, help string, labels ...string) *prometheus.Desc {
	return prometheus.NewDesc("crosscheck_"+name, help, append([]string{"check"}, labels...), nil)
}

var (
	openGauge      = gauge("open_discrepancies", "Discrepancies that are open.", "kind")
	fieldGauge     = gauge("open_field_discrepancies", "Open discrepancies by field, which is empty for a whole entity.", "kind", "field")
	entitiesGauge  = gauge("open_entities", "Entities with an open discrepancy.")
	oldestGauge    = gauge("oldest_open_timestamp_seconds", "Unix time at which the oldest open discrepancy was first seen.")
	unsettledGauge = gauge("unsettled_entities", "Entities that wait for a later run's verdict.", "outcome")
	throughGauge   = gauge("checked_through_seconds", "Unix time at which the last completed scheduled window ended; 0 until one has.")
	sweepGauge     = gauge("last_sweep_timestamp_seconds", "Unix time at which the last completed sweep started; 0 until one has.")
	runningGauge   = gauge("running_runs", "Runs that are running.")
	statusGauge    = gauge("last_run_status", "1 for the status of the newest window or sweep that has ended, and 0 for the others.", "status")
	finishedGauge  = gauge("last_run_timestamp_seconds", "Unix time at which that run ended.")
	durationGauge  = gauge("last_run_duration_seconds", "How long that run took, pauses included.")
	outcomeGauge   = gauge("last_run_entities", "How that run's entities ended.", "outcome")
	changeGauge    = gauge("last_run_discrepancies", "Discrepancies that that run opened and resolved.", "change")

	goCollector      = collectors.NewGoCollector()
	processCollector = collectors.NewProcessCollector(collectors.ProcessCollectorOpts{})
)

// scrape holds what the store says, so every server reports the same. If the store cannot
// be read the scrape fails: stale or missing numbers would pass for a quiet night.
type scrape []prometheus.Metric

func (scrape) Describe(chan<- *prometheus.Desc) {}

func (m scrape) Collect(out chan<- prometheus.Metric) {
	for _, metric := range m {
		out <- metric
	}
}

func (m *scrape) add(desc *prometheus.Desc, value float64, labels ...string) {
	*m = append(*m, prometheus.MustNewConstMetric(desc, prometheus.GaugeValue, value, labels...))
}

func (m *scrape) addEach(desc *prometheus.Desc, check string, byLabel map[string]int64) {
	for label, n := range byLabel {
		m.add(desc, float64(n), check, label)
	}
}

func unix(t *time.Time) float64 {
	if t == nil {
		return 0
	}
	return float64(t.UnixMilli()) / 1000
}

func (s *Server) metrics(c echo.Context) error {
	ctx := c.Request().Context()
	views, err := s.views(ctx)
	if err != nil {
		return err
	}
	var m scrape
	for _, view := range views {
		counts, err := s.reports.Counts(ctx, view.Check)
		if err != nil {
			return err
		}
		m.addFindings(view.Summary, counts)
		m.addCoverage(view)
		if err := m.addRuns(ctx, s.engine.Store, view.Check); err != nil {
			return err
		}
	}
	registry := prometheus.NewRegistry()
	registry.MustRegister(m, goCollector, processCollector)
	promhttp.HandlerFor(registry, promhttp.HandlerOpts{}).ServeHTTP(c.Response(), c.Request())
	return nil
}

func (m *scrape) addFindings(s report.Summary, counts []report.Count) {
	k := s.ByKind
	m.addEach(openGauge, s.Check, map[string]int64{"different": k.Different, "missing": k.Missing, "extra": k.Extra, "invalid": k.Invalid})
	m.addEach(unsettledGauge, s.Check, map[string]int64{"in_flight": s.InFlight, "unread": s.Unread})
	m.add(entitiesGauge, float64(s.OpenEntities), s.Check)
	if s.OldestOpenAt != nil {
		m.add(oldestGauge, unix(s.OldestOpenAt), s.Check)
	}
	for _, count := range counts {
		m.add(fieldGauge, float64(count.Open), s.Check, count.Kind, count.Field)
	}
}

// addCoverage gives a schedule that has never completed a 0, so that an alert on age fires for it too.
func (m *scrape) addCoverage(view checkView) {
	if view.Schedule != nil {
		m.add(throughGauge, unix(view.CheckedThrough), view.Check)
	}
	if view.LastSweep != nil {
		m.add(sweepGauge, unix(&view.LastSweep.StartedAt), view.Check)
	} else if view.SweepSchedule != nil {
		m.add(sweepGauge, 0, view.Check)
	}
}

func (m *scrape) addRuns(ctx context.Context, s *store.Store, check string) error {
	running, err := s.Runs(ctx, store.RunFilter{Check: check, Status: store.Running})
	if err != nil {
		return err
	}
	m.add(runningGauge, float64(len(running)), check)
	const startedMeanwhile = 4
	// A look at a few keys must not pass for the end of a schedule's failures.
	newest, err := s.Runs(ctx, store.RunFilter{Check: check, Modes: []store.Mode{store.Window, store.Sweep}, Limit: len(running) + startedMeanwhile})
	if i := slices.IndexFunc(newest, func(r *store.Run) bool { return r.FinishedAt != nil }); i >= 0 {
		m.addLastRun(newest[i])
	}
	return err
}

func (m *scrape) addLastRun(r *store.Run) {
	statuses := map[string]int64{string(store.Completed): 0, string(store.Failed): 0, string(store.Cancelled): 0}
	statuses[string(r.Status)] = 1
	m.addEach(statusGauge, r.Check, statuses)
	m.add(finishedGauge, unix(r.FinishedAt), r.Check)
	m.add(durationGauge, r.FinishedAt.Sub(r.StartedAt).Seconds(), r.Check)
	c := r.Counts
	m.addEach(outcomeGauge, r.Check, map[string]int64{
		"match": c.Match, "absent": c.Absent, "different": c.Different, "missing": c.Missing,
		"extra": c.Extra, "invalid": c.Invalid, "in_flight": c.InFlight, "unread": c.Unread,
	})
	m.addEach(changeGauge, r.Check, map[string]int64{"opened": r.Opened, "resolved": r.Resolved})
}
