// Package infer writes a first config from the schemas of two databases and a sample of their rows.
// Nothing that it returns holds a value of a record, unless Options.Codes asks for that.
package infer

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"golang.org/x/sync/errgroup"

	"crosscheck/internal/config"
	"crosscheck/internal/sample"
	"crosscheck/model"
	"crosscheck/readers"
)

const (
	sampleSize = 200
	// So many source tables, the likeliest by their names, are tried against each table of the target.
	rootsTried = 3
)

// Options narrows the search. Any of them may be empty.
type Options struct {
	SourceTable, TargetTable string
	// Codes allows translation tables for columns with a few codes, which quote those codes.
	Codes bool
}

// Draft is the checks that were found, and what was not.
type Draft struct {
	Checks []*Check `json:"checks"`
	// Skipped says why each other table of the target has no check.
	Skipped []string `json:"skipped"`
}

type inference struct {
	source, target readers.Store
	schemas        []*readers.Schema
	links          []link
	codes          bool
}

// Pair finds a check for each table of the target that it can pair with tables of the source.
func Pair(ctx context.Context, source, target readers.Store, options Options) (*Draft, error) {
	sources, err := describeAll(ctx, source)
	if err != nil {
		return nil, fmt.Errorf("source: %w", err)
	}
	targets, err := describeAll(ctx, target)
	if err != nil {
		return nil, fmt.Errorf("target: %w", err)
	}
	roots, err := only(sources, "source", options.SourceTable)
	if err != nil {
		return nil, err
	}
	if targets, err = only(targets, "target", options.TargetTable); err != nil {
		return nil, err
	}
	in := &inference{source: source, target: target, schemas: roots, codes: options.Codes}
	if sources[0].PartitionKey == 0 { // Cassandra cannot join on just any column.
		in.links = findLinks(sources)
	}
	draft := &Draft{Checks: []*Check{}, Skipped: []string{}}
	for _, schema := range targets {
		e, err := in.bestEntity(ctx, schema, options.SourceTable != "" && options.TargetTable != "")
		if _, skip := errors.AsType[unfit](err); skip {
			draft.Skipped = append(draft.Skipped, schema.Name+": "+err.Error())
		} else if err != nil {
			return nil, fmt.Errorf("pairing %s: %w", schema.Name, err)
		} else {
			draft.Checks = append(draft.Checks, e.check())
		}
	}
	draft.nameChecks()
	return draft, nil
}

func describeAll(ctx context.Context, store readers.Store) ([]*readers.Schema, error) {
	names, err := store.Tables(ctx)
	if err != nil {
		return nil, err
	}
	schemas := make([]*readers.Schema, len(names))
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(4)
	for i, name := range names {
		group.Go(func() (err error) {
			if schemas[i], err = store.Describe(ctx, name); errors.Is(err, readers.ErrNoTable) {
				return nil
			}
			return err
		})
	}
	if err := group.Wait(); err != nil {
		return nil, err
	}
	if schemas = slices.DeleteFunc(schemas, func(s *readers.Schema) bool { return s == nil || len(s.Columns) == 0 }); len(schemas) == 0 {
		return nil, errors.New("the database has no table that its user may read")
	}
	return schemas, nil
}

func only(schemas []*readers.Schema, side, name string) ([]*readers.Schema, error) {
	if name == "" {
		return schemas, nil
	}
	var all readers.Schema // Tables are found by the rule for columns: by their name, or else in another letter case.
	var names []string
	for _, schema := range schemas {
		all.Columns, names = append(all.Columns, readers.Column{Name: schema.Name}), append(names, schema.Name)
	}
	if found := all.Column(name); found != nil {
		return schemas[slices.Index(names, found.Name):][:1], nil
	}
	return nil, fmt.Errorf("the %s has no table %q%s", side, name, config.Suggest(name, names))
}

// bestEntity pairs a table of the target. If the user named both tables, it takes that they hold the same.
func (in *inference) bestEntity(ctx context.Context, schema *readers.Schema, named bool) (best *entity, err error) {
	t := &target{Table: sample.Table(schema)}
	rows, err := sample.Read(ctx, in.target, t.Table, sampleSize)
	if err != nil {
		return nil, skippable(ctx, err)
	}
	t.records = sample.OneEach(affordable(rows))
	var most float64
	var reason error
	for _, root := range in.likelyRoots(t) {
		name := tablesAlike(subject(root.Name), subject(schema.Name), nil)
		for _, view := range []*target{t, t.partitions()} {
			if view == nil {
				continue
			}
			e, err := in.pairEntity(ctx, root, view)
			if err = skippable(ctx, err); err == nil && !named && name < strongName && !e.convinces() {
				err = unfit{errors.New("no table of the source has a like name, or most of its fields")}
			}
			if _, skip := errors.AsType[unfit](err); skip {
				reason = cmp.Or(reason, err)
			} else if err != nil {
				return nil, err
			} else if score := e.score() + name; best == nil || score > most {
				best, most = e, score
			}
		}
	}
	if best == nil {
		return nil, reason
	}
	return best, nil
}

// affordable leaves out the largest rows, if they would take long to weigh. Every pair of fields reads all their values.
func affordable(rows []model.Value) []model.Value {
	const budget, fewest = 200 << 10, 10
	sizes := make([]int, len(rows))
	for i := range rows {
		sizes[i] = len(model.Encode(nil, rows[i]))
	}
	var total, largest int
	for n, size := range slices.Sorted(slices.Values(sizes)) {
		if total += size; n < fewest || total <= budget {
			largest = size
		}
	}
	var kept []model.Value
	for i, row := range rows {
		if sizes[i] <= largest {
			kept = append(kept, row)
		}
	}
	return kept
}

// convinces reports whether tables of unlike names hold the same entities.
func (e *entity) convinces() bool {
	// Any two tables share keys that count from 1, so keys and their copies prove nothing.
	pairs := slices.DeleteFunc(slices.Clone(e.pairs), func(p *pair) bool { return p.source.isKey })
	rest := level{pairs: pairs, lists: e.lists, left: e.left}
	return rest.mostlyPaired() && (e.found > 0 || e.sampled == 0)
}

// skippable keeps one table that cannot be read from stopping the others. A database that is down stops all.
func skippable(ctx context.Context, err error) error {
	if err == nil || ctx.Err() != nil || errors.Is(err, readers.ErrUnavailable) {
		return err
	}
	return unfit{err}
}

// likelyRoots rates the source's tables by names alone.
func (in *inference) likelyRoots(t *target) []*readers.Schema {
	targets, own := t.places(), subject(t.Schema.Name)
	ratings := map[*readers.Schema]float64{}
	for _, schema := range in.schemas {
		context := slices.Concat(subject(schema.Name), own)
		ratings[schema] = tablesAlike(subject(schema.Name), own, nil)
		for _, place := range targets {
			if slices.ContainsFunc(schema.Columns, func(c readers.Column) bool { return alike(words(c.Name), words(place.label), context) >= strongName }) {
				ratings[schema] += 1 / float64(len(targets))
			}
		}
		// The parent of a wide partition has little but its key to show.
		if len(schema.PrimaryKey) == 1 && t.Schema.PartitionKey == 1 &&
			alike(words(schema.PrimaryKey[0]), words(t.Schema.PrimaryKey[0]), subject(schema.Name)) >= strongName {
			ratings[schema] += 0.5
		}
	}
	roots := slices.Clone(in.schemas)
	slices.SortStableFunc(roots, func(a, b *readers.Schema) int { return cmp.Compare(ratings[b], ratings[a]) })
	return roots[:min(len(roots), rootsTried)]
}
