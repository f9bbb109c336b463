package data

import (
	"context"
	"fmt"
	"strings"

	"golang.org/x/sync/errgroup"

	"crosscheck/bench/internal/floor"
	"crosscheck/examples/customers"
)

// shape is a made-up data set whose tables look the same on both sides.
type shape struct {
	name         string
	count, slice int
	root         table
	// child, if set, holds so many children of each entity.
	child    *table
	children int
	// keyText spells entity i's key as crosscheck does, if that is not as Go prints it.
	keyText func(i int) string
}

// planted returns the kind of entity i's drift, if any. One entity in a thousand has some.
func planted(i int) string {
	switch i % 3000 {
	case 3:
		return customers.Different
	case 11:
		return customers.Missing
	case 17:
		return customers.Extra
	default:
		return ""
	}
}

// tables returns the shape's tables, complete. Only the last has a label that differs.
func (s shape) tables() []table {
	root := s.root
	root.rows, root.drift = s.count, planted
	if s.child == nil {
		return []table{root}
	}
	child := *s.child
	child.rows, root.drift = s.count*s.children, func(int) string { return "" }
	child.drift = func(row int) string {
		if row%s.children == s.children/2 {
			return planted(row / s.children)
		}
		return ""
	}
	return []table{root, child}
}

func (s shape) set() *Set {
	set := &Set{Check: s.name, Answer: s.answer, config: s.config(), load: s.load, Floor: floor.Plan{Slice: s.slice}}
	identity := []any{s.answer(Window{})}
	for _, t := range s.tables() {
		set.Name = fmt.Sprint(s.name, "_", t.rows)
		set.Floor.Source = append(set.Floor.Source, floor.Table{Name: t.name, Columns: "*", Key: t.key[0].name})
		identity = append(identity, t.create(inMySQL), t.create(inCassandra), t.sourceRow(t.rows-1), t.targetRow(t.rows-1))
	}
	set.Floor.Target, set.identity = set.Floor.Source, digest(identity...)
	return set
}

func (s shape) answer(Window) Answer {
	a := Answer{Counts: customers.Counts{Selected: s.count}}
	c := &a.Counts
	outcomes := map[string]*int{"": &c.Match, customers.Different: &c.Different, customers.Missing: &c.Missing, customers.Extra: &c.Extra}
	for i := range s.count {
		kind := planted(i)
		if *outcomes[kind]++; kind == "" {
			continue
		}
		f := customers.Finding{Key: fmt.Sprint(s.root.key[0].value(i)), Kind: kind}
		if s.keyText != nil {
			f.Key = s.keyText(i)
		}
		if kind == customers.Different {
			if f.Field = label.name; s.child != nil {
				f.Field = "parts." + label.name
			}
		}
		a.Findings = append(a.Findings, f)
	}
	return a
}

func (s shape) config() string {
	declare := func(columns []column) string {
		return list(columns, func(c column) string { return c.name + ": " + c.model })
	}
	fields, side := declare(s.root.all()[len(s.root.key):]), "table: "+s.root.name
	if s.child != nil {
		fields += fmt.Sprintf(", parts: {type: list, match: %s, fields: {%s}}", s.child.key[1].name, declare(s.child.all()[1:]))
		side += fmt.Sprintf(", map: {parts: {table: %s, join: %s}}", s.child.name, s.child.key[0].name)
	}
	return fmt.Sprintf(`store: ${BENCH_STORE}
connections:
  source: ${BENCH_MYSQL}
  target: ${BENCH_CASSANDRA}
checks:
  %s:
    model:
      key: {%s}
      fields: {%s}
    source: {connection: source, %[4]s}
    target: {connection: target, %[4]s}
`, s.name, declare(s.root.key), fields, side)
}

func (s shape) load(ctx context.Context, stores *customers.Stores, _ URLs) error {
	for _, t := range s.tables() {
		drop := "DROP TABLE IF EXISTS " + t.name
		if err := both(ctx, stores, drop, drop); err != nil {
			return err
		}
		if err := both(ctx, stores, t.create(inMySQL), t.create(inCassandra)); err != nil {
			return err
		}
		sides, ctx := errgroup.WithContext(ctx)
		sides.Go(func() error { return t.loadMySQL(ctx, stores.MySQL) })
		sides.Go(func() error { return t.loadCassandra(ctx, stores.Cassandra) })
		if err := sides.Wait(); err != nil {
			return err
		}
	}
	return nil
}

func list(columns []column, spell func(column) string) string {
	parts := make([]string, 0, len(columns))
	for _, c := range columns {
		parts = append(parts, spell(c))
	}
	return strings.Join(parts, ", ")
}
