package server

import (
	"cmp"
	"context"
	"math"
	"net/http"
	"time"

	"github.com/labstack/echo/v4"

	"crosscheck/internal/config"
	"crosscheck/internal/report"
)

// checkView is a check's summary, with what the config says of it.
type checkView struct {
	report.Summary
	Source        sideView      `json:"source"`
	Target        sideView      `json:"target"`
	Fields        []string      `json:"fields"`
	Windowed      bool          `json:"windowed"`
	Zone          string        `json:"zone"`
	Schedule      *scheduleView `json:"schedule"`
	SweepSchedule *scheduleView `json:"sweep_schedule"`
}

type sideView struct {
	Connection string `json:"connection"`
	Driver     string `json:"driver"`
	Table      string `json:"table"`
}

type scheduleView struct {
	Spec string    `json:"spec"`
	Next time.Time `json:"next"`
}

func (s *Server) viewOf(check *config.Check, summary report.Summary) checkView {
	side := func(side *config.Side) sideView {
		return sideView{side.Connection, s.engine.Config.Connections[side.Connection].Driver, side.Table}
	}
	schedule := func(schedule *config.Schedule) *scheduleView {
		if schedule == nil {
			return nil
		}
		return &scheduleView{schedule.Spec, schedule.Next(time.Now())}
	}
	fields, _ := check.Model.Paths()
	return checkView{
		Summary: summary, Source: side(&check.Source), Target: side(&check.Target), Fields: append([]string{}, fields...),
		Windowed: check.Source.HasChanged(), Zone: cmp.Or(check.Source.Zone, "UTC"),
		Schedule: schedule(check.Schedule), SweepSchedule: schedule(check.SweepSchedule),
	}
}

// views returns the config's checks, in its order. The store may know others.
func (s *Server) views(ctx context.Context) ([]checkView, error) {
	summaries, err := s.reports.Summaries(ctx)
	if err != nil {
		return nil, err
	}
	byName := map[string]report.Summary{}
	for _, summary := range summaries {
		byName[summary.Check] = summary
	}
	var views []checkView
	for _, check := range s.engine.Config.Checks {
		summary := byName[check.Name]
		summary.Check = check.Name
		views = append(views, s.viewOf(check, summary))
	}
	return views, nil
}

func (s *Server) listChecks(c echo.Context) error {
	if err := queryOf(c).done(); err != nil {
		return err
	}
	views, err := s.views(c.Request().Context())
	return reply(c, echo.Map{"checks": views}, err)
}

func reply(c echo.Context, body any, err error) error {
	if err != nil {
		return err
	}
	return c.JSON(http.StatusOK, body)
}

// checkOf returns the check in the path, once the handler has read its parameters.
func (s *Server) checkOf(c echo.Context, p *params) (*config.Check, error) {
	check, err := s.check(c.Param("check"))
	if err != nil {
		return nil, err
	}
	return check, p.done()
}

func (s *Server) getCheck(c echo.Context) error {
	check, err := s.checkOf(c, queryOf(c))
	if err != nil {
		return err
	}
	summary, err := s.reports.Summary(c.Request().Context(), check.Name)
	return reply(c, s.viewOf(check, summary), err)
}

func (s *Server) listDiscrepancies(c echo.Context) error {
	p := queryOf(c)
	filter := report.Filter{
		Check: c.Param("check"), Kind: p.oneOf("kind", report.Kinds...), Field: p.text("field"), Key: p.text("key"),
		KeyPrefix: p.text("key_prefix"), Run: int64(p.number("run", 0, math.MaxInt)), State: report.State(p.oneOf("state", "open", "resolved", "all")),
	}
	cursor, limit := p.text("cursor"), p.limit()
	check, err := s.checkOf(c, p)
	if err != nil {
		return err
	}
	ctx := c.Request().Context()
	if filter, err = s.reports.Resolve(ctx, check, filter); err != nil {
		return err
	}
	page, err := s.reports.Discrepancies(ctx, filter, cursor, limit)
	return reply(c, page, err)
}

func (s *Server) listCounts(c echo.Context) error {
	check, err := s.checkOf(c, queryOf(c))
	if err != nil {
		return err
	}
	counts, err := s.reports.Counts(c.Request().Context(), check.Name)
	return reply(c, echo.Map{"counts": counts}, err)
}

func (s *Server) listRecurring(c echo.Context) error {
	p := queryOf(c)
	limit := p.limit()
	check, err := s.checkOf(c, p)
	if err != nil {
		return err
	}
	entities, err := s.reports.Recurring(c.Request().Context(), check.Name, limit)
	return reply(c, echo.Map{"entities": entities}, err)
}

// spans says how far back drift goes when from is left out.
var spans = map[string]time.Duration{
	"minute": time.Hour, "hour": day, "day": 30 * day, "week": 26 * 7 * day, "month": 365 * day, "year": 5 * 365 * day,
}

const day = 24 * time.Hour

func (s *Server) getDrift(c echo.Context) error {
	p := queryOf(c)
	resolution := cmp.Or(p.oneOf("resolution", "minute", "hour", "day", "week", "month", "year"), "hour")
	from, to := p.time("from"), p.time("to")
	check, err := s.checkOf(c, p)
	if err != nil {
		return err
	}
	if from.IsZero() {
		from = cmp.Or(to, time.Now()).Add(-spans[resolution])
	}
	periods, err := s.reports.Drift(c.Request().Context(), check.Name, resolution, from, to)
	return reply(c, echo.Map{"resolution": resolution, "periods": periods}, err)
}
