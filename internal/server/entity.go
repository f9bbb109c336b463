package server

import (
	"context"

	"github.com/labstack/echo/v4"

	"crosscheck/internal/config"
	"crosscheck/internal/explain"
	"crosscheck/model"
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
	view, err := s.explain(ctx, check, *key)
	return reply(c, view, err)
}

func (s *Server) explain(ctx context.Context, check *config.Check, text string) (*explain.View, error) {
	checker, err := s.engine.Databases.Prepare(ctx, check, s.engine.Store.Secret)
	if err != nil {
		return nil, err
	}
	key, err := checker.ParseKey(text)
	if err != nil {
		return nil, err
	}
	places, err := s.engine.Store.Places(ctx, check.Name, []model.Key{key})
	if err != nil {
		return nil, err
	}
	explanation, err := checker.Explain(ctx, key, places[key])
	if err != nil {
		return nil, err
	}
	return explain.New(checker, explanation), nil
}
