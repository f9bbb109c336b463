// Package server is crosscheck's HTTP face: REST, metrics and the web page.
package server

import (
	"context"
	"errors"
	"log/slog"
	"net"
	"net/http"
	"time"

	"github.com/labstack/echo/v4"
	"github.com/labstack/echo/v4/middleware"
	"golang.org/x/sync/semaphore"

	"crosscheck/internal/config"
	"crosscheck/internal/report"
	"crosscheck/job"
)

const (
	// requestTimeout bounds every request, apart from its wait for a run.
	requestTimeout  = 30 * time.Second
	readyTimeout    = 2 * time.Second
	shutdownTimeout = 10 * time.Second
	maxHeaderBytes  = 64 << 10
)

// Server answers requests about one engine's checks and runs.
type Server struct {
	engine  *job.Engine
	reports *report.Reports
	log     *slog.Logger
	echo    *echo.Echo
	// starting holds a lock for each check, under which its running runs are counted.
	starting map[string]*semaphore.Weighted
	reading  *semaphore.Weighted
}

// New returns a Server. With an empty token, it answers only to loopback names.
func New(engine *job.Engine, token string, log *slog.Logger) *Server {
	s := &Server{
		engine: engine, reports: report.New(engine.Store), log: log, echo: echo.New(),
		starting: map[string]*semaphore.Weighted{}, reading: semaphore.NewWeighted(maxEntityReads),
	}
	for _, check := range engine.Config.Checks {
		s.starting[check.Name] = semaphore.NewWeighted(1)
	}
	e := s.echo
	e.HTTPErrorHandler = s.writeProblem
	e.Pre(middleware.RemoveTrailingSlash())
	e.Use(safeHeaders, middleware.RecoverWithConfig(middleware.RecoverConfig{DisableStackAll: true, LogErrorFunc: s.logCrash}))

	probe := []string{http.MethodGet, http.MethodHead}
	e.Match(probe, "/healthz", s.healthy)
	e.Match(probe, "/readyz", s.ready)
	// The page holds no data, and must load to ask for the token.
	e.Match(probe, "/", servePage)
	e.Match(probe, "/assets/:file", servePage)

	guarded := []echo.MiddlewareFunc{sameOrigin, admit(token)}
	get := func(path string, h echo.HandlerFunc) { e.GET(path, bounded(h), guarded...) }
	get("/metrics", s.metrics)
	get("/api/openapi.yaml", serveOpenAPI)
	get("/api/checks", s.listChecks)
	get("/api/checks/:check", s.getCheck)
	get("/api/checks/:check/discrepancies", s.listDiscrepancies)
	get("/api/checks/:check/counts", s.listCounts)
	get("/api/checks/:check/recurring", s.listRecurring)
	get("/api/checks/:check/drift", s.getDrift)
	e.GET("/api/checks/:check/entity", s.getEntity, guarded...)
	get("/api/runs", s.listRuns)
	get("/api/runs/:id", s.getRun)
	e.POST("/api/runs/:id/cancel", bounded(s.cancelRun), guarded...)
	e.POST("/api/runs/:id/resume", s.resumeRun, guarded...)
	e.POST("/api/checks/:check/runs", s.startRun, guarded...)
	return s
}

// Routes lists the methods and paths that the server answers.
func (s *Server) Routes() []*echo.Route { return s.echo.Routes() }

func (s *Server) ServeHTTP(w http.ResponseWriter, r *http.Request) { s.echo.ServeHTTP(w, r) }

// Serve answers requests until ctx ends. That ends the waiting ones too; their runs stay
// as they are, for any worker to go on with.
func (s *Server) Serve(ctx context.Context, listener net.Listener) error {
	server := &http.Server{
		Handler:           s,
		BaseContext:       func(net.Listener) context.Context { return ctx },
		ErrorLog:          slog.NewLogLogger(s.log.Handler(), slog.LevelWarn),
		ReadHeaderTimeout: 10 * time.Second,
		IdleTimeout:       2 * time.Minute,
		MaxHeaderBytes:    maxHeaderBytes,
	}
	failed := make(chan error, 1)
	go func() { failed <- server.Serve(listener) }()
	select {
	case err := <-failed:
		return err
	case <-ctx.Done():
	}
	grace, cancel := context.WithTimeout(context.WithoutCancel(ctx), shutdownTimeout)
	defer cancel()
	if err := server.Shutdown(grace); !errors.Is(err, context.DeadlineExceeded) {
		return err
	}
	return server.Close()
}

func bounded(next echo.HandlerFunc) echo.HandlerFunc {
	return middleware.ContextTimeoutWithConfig(middleware.ContextTimeoutConfig{
		Timeout:      requestTimeout,
		ErrorHandler: func(err error, _ echo.Context) error { return err },
	})(next)
}

// preparing bounds a request that prepares a check. A file or a listing is copied whole
// first, which takes as long as the client cares to wait.
func preparing(ctx context.Context, check *config.Check) (context.Context, context.CancelFunc) {
	if check.Source.Feed != nil {
		return context.WithCancel(ctx)
	}
	return context.WithTimeout(ctx, requestTimeout)
}

func (s *Server) logCrash(c echo.Context, err error, stack []byte) error {
	s.log.Error("a request crashed", "route", c.Path(), "stack", string(stack))
	return err
}

type health struct {
	Status string `json:"status"`
}

func (*Server) healthy(c echo.Context) error { return c.JSON(http.StatusOK, health{"ok"}) }

// ready asks only for the store: while a checked database is down, results must stay
// readable. It needs no token, so its refusal names no address.
func (s *Server) ready(c echo.Context) error {
	ctx, cancel := context.WithTimeout(c.Request().Context(), readyTimeout)
	defer cancel()
	if s.engine.Store.Pool.Ping(ctx) != nil {
		return refuse(http.StatusServiceUnavailable, "the store does not answer")
	}
	return c.JSON(http.StatusOK, health{"ok"})
}
