package report

import (
	"context"
	"slices"

	"crosscheck/internal/config"
	"crosscheck/internal/mapping"
	"crosscheck/model"
)

// Resolve holds a filter, as a person typed it, against its check. It spells the key as
// the reports do, and refuses a field or a key that the check cannot have and that is not
// on record: a slip must not look like a clean result.
func (r *Reports) Resolve(ctx context.Context, check *config.Check, f Filter) (Filter, error) {
	if fields, _ := check.Model.Paths(); f.Field != "" && !slices.Contains(fields, f.Field) {
		if recorded, err := r.Recorded(ctx, Filter{Check: f.Check, Field: f.Field}); err != nil {
			return f, err
		} else if !recorded {
			return f, invalid("check %s has no field %.60q%s", f.Check, f.Field, config.Suggest(f.Field, fields))
		}
	}
	if f.Key == "" {
		return f, nil
	}
	if recorded, err := r.Recorded(ctx, Filter{Check: f.Check, Key: f.Key}); recorded || err != nil {
		return f, err
	}
	zone, err := config.LoadZone(check.Source.Zone)
	if err != nil {
		return f, err
	}
	values, err := mapping.ParseKey(&check.Model, f.Key, zone)
	if err != nil {
		return f, invalid("%v", err)
	}
	f.Key = model.KeyOf(values).Label()
	return f, nil
}
