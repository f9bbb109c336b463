package explain

import (
	"context"

	"crosscheck/internal/config"
	"crosscheck/internal/store"
	"crosscheck/job"
	"crosscheck/model"
)

// Read reads the entity with a key as people type it, and lays it out.
func Read(ctx context.Context, databases *job.Databases, s *store.Store, check *config.Check, text string) (*View, error) {
	checker, err := databases.Prepare(ctx, check, s.Secret)
	if err != nil {
		return nil, err
	}
	key, err := checker.ParseKey(text)
	if err != nil {
		return nil, err
	}
	places, err := s.Places(ctx, check.Name, []model.Key{key})
	if err != nil {
		return nil, err
	}
	explanation, err := checker.Explain(ctx, key, places[key])
	if err != nil {
		return nil, err
	}
	return New(checker, explanation), nil
}
