package server

import (
	"context"
	"math"
	"net/http"
	"strconv"

	"github.com/labstack/echo/v4"

	"crosscheck/internal/config"
	"crosscheck/internal/store"
	"crosscheck/job"
)

// MaxRunning is how many runs of a check may be running before REST refuses to start more.
const MaxRunning = 16

type runPage struct {
	Runs []*store.Run `json:"runs"`
	Next string       `json:"next_cursor,omitempty"`
}

func (s *Server) listRuns(c echo.Context) error {
	p := queryOf(c)
	filter := store.RunFilter{
		Check:  p.text("check"),
		Status: store.Status(p.oneOf("status", "running", "completed", "failed", "cancelled")),
		Before: int64(p.number("cursor", 0, math.MaxInt)),
		Limit:  p.limit() + 1, // One more shows whether a page follows.
	}
	if err := p.done(); err != nil {
		return err
	}
	runs, err := s.engine.Store.Runs(c.Request().Context(), filter)
	if err != nil {
		return err
	}
	// A check that has left the config keeps its history.
	if len(runs) == 0 && filter.Check != "" {
		if _, err := s.check(filter.Check); err != nil {
			return err
		}
	}
	page := runPage{Runs: runs}
	if len(runs) == filter.Limit {
		page.Runs = runs[:len(runs)-1]
		page.Next = strconv.FormatInt(page.Runs[len(page.Runs)-1].ID, 10)
	}
	return c.JSON(http.StatusOK, page)
}

func (s *Server) check(name string) (*config.Check, error) {
	check, err := s.engine.Config.Check(name)
	if err != nil {
		return nil, refuse(http.StatusNotFound, "%v", err)
	}
	return check, nil
}

// runOf returns the run in the path, once the handler has read its parameters.
func (s *Server) runOf(ctx context.Context, c echo.Context, p *params) (*store.Run, error) {
	id, err := strconv.ParseInt(c.Param("id"), 10, 64)
	if err != nil {
		p.fail("a run's id is a whole number, not %.60q", c.Param("id"))
	}
	if err := p.done(); err != nil {
		return nil, err
	}
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	return s.engine.Store.Run(ctx, id)
}

func (s *Server) getRun(c echo.Context) error {
	run, err := s.runOf(c.Request().Context(), c, queryOf(c))
	if err != nil {
		return err
	}
	return c.JSON(http.StatusOK, run)
}

func (s *Server) cancelRun(c echo.Context) error {
	ctx := c.Request().Context()
	run, err := s.runOf(ctx, c, queryOf(c))
	if err == nil {
		run, err = job.Cancel(ctx, s.engine.Store, run.ID)
	}
	if err != nil {
		return err
	}
	if run.Status != store.Cancelled {
		return refuse(http.StatusConflict, "run %d has already %s", run.ID, run.Status)
	}
	return c.JSON(http.StatusOK, run)
}

func (s *Server) resumeRun(c echo.Context) error {
	p, err := paramsOf(c)
	if err != nil {
		return err
	}
	wait := p.flag("wait")
	run, err := s.runOf(c.Request().Context(), c, p)
	if err != nil {
		return err
	}
	if run.Status == store.Completed {
		return refuse(http.StatusConflict, "run %d has already completed", run.ID)
	}
	if run.Mode == store.Repair {
		return refuse(http.StatusForbidden, "a repair cannot be resumed over REST; use %s", run.ResumeCommand())
	}
	return s.launch(c, run.Check, wait, func(ctx context.Context) (*store.Run, error) { return s.engine.Resume(ctx, "", run.ID) })
}

func (s *Server) startRun(c echo.Context) error {
	p, err := paramsOf(c)
	if err != nil {
		return err
	}
	request := job.Request{
		Check: c.Param("check"), From: p.text("from"), To: p.text("to"), Keys: p.all("keys"),
		Sample: p.number("sample", 0, job.MaxSample), Settle: p.text("settle"), StartedBy: "rest",
	}
	request.Keys = append(request.Keys, p.all("key")...)
	wait := p.flag("wait")
	if err := p.done(); err != nil {
		return err
	}
	if _, err := request.Validate(s.engine.Config); err != nil {
		return err
	}
	return s.launch(c, request.Check, wait, func(ctx context.Context) (*store.Run, error) { return s.engine.Start(ctx, request) })
}

type starter func(context.Context) (*store.Run, error)

// launch starts a run and answers with it. A client that leaves does not stop the run.
func (s *Server) launch(c echo.Context, check string, wait bool, start starter) error {
	ctx := c.Request().Context()
	started, err := s.withinLimit(ctx, check, start)
	if err != nil {
		return err
	}
	c.Response().Header().Set(echo.HeaderLocation, "/api/runs/"+strconv.FormatInt(started.ID, 10))
	if !wait {
		return c.JSON(http.StatusAccepted, started)
	}
	run, err := s.engine.Wait(ctx, started.ID, nil)
	if err != nil {
		return err
	}
	run.Resumed = started.Resumed
	return c.JSON(http.StatusOK, run)
}

func (s *Server) withinLimit(ctx context.Context, name string, start starter) (*store.Run, error) {
	check, err := s.check(name)
	if err != nil {
		return nil, err
	}
	ctx, cancel := preparing(ctx, check)
	defer cancel()
	if err := s.starting[name].Acquire(ctx, 1); err != nil {
		return nil, err
	}
	defer s.starting[name].Release(1)
	running, err := s.engine.Store.Runs(ctx, store.RunFilter{Check: name, Status: store.Running, Limit: MaxRunning})
	if err != nil {
		return nil, err
	}
	if len(running) == MaxRunning {
		return nil, refuse(http.StatusTooManyRequests, "check %s has %d runs going, which is the limit; wait for one, or cancel it", name, MaxRunning)
	}
	return start(ctx)
}
