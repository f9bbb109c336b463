package server

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"

	"github.com/jackc/pgx/v5/pgconn"
	"github.com/labstack/echo/v4"

	"crosscheck/internal/config"
	"crosscheck/internal/report"
	"crosscheck/internal/store"
	"crosscheck/job"
	"crosscheck/readers"
)

// problem is an RFC 9457 problem document.
type problem struct {
	Type   string `json:"type"`
	Title  string `json:"title"`
	Status int    `json:"status"`
	Detail string `json:"detail"`
}

func (p *problem) Error() string { return p.Detail }

func refuse(status int, format string, args ...any) *problem {
	return &problem{Type: "about:blank", Title: http.StatusText(status), Status: status, Detail: fmt.Sprintf(format, args...)}
}

func badInput(format string, args ...any) error {
	return refuse(http.StatusBadRequest, format, args...)
}

func (s *Server) writeProblem(err error, c echo.Context) {
	if c.Response().Committed {
		return
	}
	p := problemOf(err)
	// The route, not the URL: a query may hold keys.
	if p.Status >= http.StatusInternalServerError && !errors.Is(err, context.Canceled) {
		s.log.Warn("a request failed", "route", c.Path(), "status", p.Status, "error", p.Detail)
	}
	if p.Status == http.StatusServiceUnavailable || p.Status == http.StatusTooManyRequests {
		c.Response().Header().Set(echo.HeaderRetryAfter, "5")
	}
	c.Response().Header().Set(echo.HeaderContentType, "application/problem+json")
	_ = c.JSON(p.Status, p) // The client has gone.
}

func problemOf(err error) *problem {
	if p, ok := errors.AsType[*problem](err); ok {
		return p
	}
	if routing, ok := errors.AsType[*echo.HTTPError](err); ok {
		return refuse(routing.Code, "no route has this method and path; /api/openapi.yaml lists them")
	}
	if errors.Is(err, context.Canceled) {
		return refuse(http.StatusServiceUnavailable, "the server is stopping; a run that has started goes on under the next one")
	}
	return refuse(statusOf(err), "%v", err)
}

func statusOf(err error) int {
	switch {
	case is[job.RequestError](err), errors.Is(err, report.ErrInvalid):
		return http.StatusBadRequest
	case errors.Is(err, job.ErrNoCheck), errors.Is(err, store.ErrNoRun):
		return http.StatusNotFound
	case is[config.Problems](err):
		return http.StatusUnprocessableEntity
	case errors.Is(err, readers.ErrRefused):
		return http.StatusBadGateway
	case errors.Is(err, readers.ErrUnavailable), errors.Is(err, readers.ErrTimeout), is[*pgconn.ConnectError](err), is[net.Error](err):
		return http.StatusServiceUnavailable
	default:
		return http.StatusInternalServerError
	}
}

func is[E error](err error) bool {
	_, ok := errors.AsType[E](err)
	return ok
}
