package job

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"crosscheck/compare"
	"crosscheck/internal/config"
	"crosscheck/internal/mapping"
	"crosscheck/model"
	"crosscheck/readers"
)

var bothSides = [2]model.Side{model.Source, model.Target}

// Checker is a check, compiled against the live schemas. It is safe for concurrent use.
type Checker struct {
	Check    *config.Check
	Comparer *compare.Comparer

	sides [2]*side
	since int // The position of the field that the target's TTL counts from.
	// copied is the moment that a file or a listing shows, or zero.
	copied time.Time
}

// Prepare holds a check against its databases. What is wrong with it comes back
// all at once, as config.Problems. The secret keys the digests of masked values.
//
// A file or an HTTP listing is first staged in the store. The Checker's Check then reads that copy.
func (d *Databases) Prepare(ctx context.Context, check *config.Check, secret []byte) (*Checker, error) {
	copied := copyTime(check.Source.Feed)
	check, err := d.pin(ctx, check)
	if err != nil {
		return nil, err
	}
	c := &Checker{Check: check, Comparer: compare.New(&check.Model, secret), copied: copied}
	if ttl := check.Target.TTL; ttl != nil {
		c.since = check.Model.Entity().Index(ttl.Since)
	}
	var problems [2]config.Problems
	var errs [2]error
	var both sync.WaitGroup
	for _, which := range bothSides {
		both.Go(func() { c.sides[which], problems[which], errs[which] = d.prepareSide(ctx, check, which) })
	}
	both.Wait()
	if err := cmp.Or(errs[0], errs[1]); err != nil {
		return nil, err
	}
	all := slices.Concat(problems[0], problems[1])
	slices.SortStableFunc(all, func(a, b config.Problem) int { return a.At.Line - b.At.Line })
	if err := all.Err(); err != nil {
		return nil, err
	}
	return c, nil
}

// Mapper returns a side's compiled map.
func (c *Checker) Mapper(which model.Side) *mapping.Mapper { return c.sides[which].Mapper }

func declaredSide(check *config.Check, which model.Side) *config.Side {
	return [2]*config.Side{&check.Source, &check.Target}[which]
}

func (d *Databases) prepareSide(ctx context.Context, check *config.Check, which model.Side) (*side, config.Problems, error) {
	declared := declaredSide(check, which)
	db, err := d.get(ctx, declared.Connection)
	if err != nil {
		return nil, nil, err
	}
	catalog, err := describe(ctx, db, mapping.Tables(declared))
	if err != nil {
		return nil, nil, fmt.Errorf("connection %s: %w", db.Name, err)
	}
	mapper, problems := mapping.Compile(check, which, catalog)
	if len(problems) > 0 {
		if mapper != nil {
			problems = append(problems, mapper.CheckTypes()...)
		}
		return nil, problems, nil
	}
	reader, err := db.Open(ctx, mapper.Shape)
	if err != nil && !shapeProblems(err, mapper, &problems) {
		return nil, nil, fmt.Errorf("connection %s: %w", db.Name, err)
	}
	return newSide(which, db, mapper, reader, d.Patience), append(problems, mapper.CheckTypes()...), nil
}

// describe reads the schemas of some tables, all at once.
func describe(ctx context.Context, db *database, tables []string) (mapping.Catalog, error) {
	schemas, missing := make([]*readers.Schema, len(tables)), make([]error, len(tables))
	group, ctx := errgroup.WithContext(ctx)
	for i, table := range tables {
		group.Go(func() (err error) {
			if schemas[i], err = db.Describe(ctx, table); !errors.Is(err, readers.ErrNoTable) {
				return err
			}
			names, err := db.Tables(ctx)
			missing[i] = fmt.Errorf("%s has no table %q that its user may read%s", db.Name, table, config.Suggest(table, names))
			return err
		})
	}
	return func(table string) (*readers.Schema, error) {
		i := slices.Index(tables, table)
		return schemas[i], missing[i]
	}, group.Wait()
}

// shapeProblems adds a reader's complaints to problems, and reports whether err was nothing else.
func shapeProblems(err error, mapper *mapping.Mapper, problems *config.Problems) bool {
	if joined, ok := err.(interface{ Unwrap() []error }); ok {
		return !slices.ContainsFunc(joined.Unwrap(), func(err error) bool { return !shapeProblems(err, mapper, problems) })
	}
	complaint, ok := errors.AsType[*readers.ShapeError](err)
	if ok {
		problems.Add(mapper.Locate(complaint), "%v", complaint)
	}
	return ok
}

// expired reports whether the target may rightly have dropped a source entity.
func (c *Checker) expired(entity *model.Value, now time.Time) bool {
	if c.Check.Target.TTL == nil || entity.Kind != model.Object {
		return false
	}
	since := &entity.Items[c.since]
	return (since.Kind == model.Instant || since.Kind == model.Date) && !now.Before(since.UTC().Add(c.Check.Target.TTL.After))
}

// locates reports whether a target row's address takes more than the key.
func (c *Checker) locates() bool { return len(c.sides[model.Target].Located()) > 0 }

// ParseKey reads a key as people type it.
func (c *Checker) ParseKey(text string) (model.Key, error) {
	values, err := mapping.ParseKey(&c.Check.Model, text, c.sides[model.Source].Zone)
	if err != nil {
		return "", badRequest("%v", err)
	}
	return model.KeyOf(values), nil
}
