package server

import (
	"github.com/labstack/echo/v4"

	"crosscheck/internal/explain"
)

// maxEntityReads keeps onlookers from taking the connections that runs need.
const maxEntityReads = 4

// getEntity takes the key in the query: clients and proxies rewrite a path such as a/../b.
func (s *Server) getEntity(c echo.Context) error {
	p := queryOf(c)
	key := p.exact("key")
	if key == nil {
		p.fail("name the entity with ?key=")
	}
	check, err := s.checkOf(c, p)
	if err != nil {
		return err
	}
	ctx, cancel := preparing(c.Request().Context(), check)
	defer cancel()
	if err := s.reading.Acquire(ctx, 1); err != nil {
		return err
	}
	defer s.reading.Release(1)
	view, err := explain.Read(ctx, s.engine.Databases, s.engine.Store, check, *key)
	return reply(c, view, err)
}
