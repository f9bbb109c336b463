package sqldb

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"

	"crosscheck/model"
	"crosscheck/readers"
)

// checkTables sets the type of every column, and returns all that is wrong with
// the tables' names and SQL. Only tables with SQL of their own cost a query.
func (s *store) checkTables(ctx context.Context, root *readers.Table) error {
	tables, parents := []*readers.Table{root}, []*readers.Table{nil}
	for i := 0; i < len(tables); i++ {
		for _, child := range tables[i].Children {
			tables, parents = append(tables, child), append(parents, tables[i])
		}
	}
	problems := make([][]error, len(tables))
	var group sync.WaitGroup
	for i, table := range tables {
		group.Go(func() { problems[i] = append(checkNames(table, parents[i]), s.checkSQL(ctx, table)...) })
	}
	group.Wait()
	return joinProblems(slices.Concat(problems...))
}

// joinProblems lets a failure of the server stand alone, as it says nothing of the shape.
func joinProblems(problems []error) error {
	for _, err := range problems {
		if shape := new(readers.ShapeError); err != nil && !errors.As(err, &shape) {
			return err
		}
	}
	return errors.Join(problems...)
}

func columnsOf(table *readers.Table) []*readers.Column {
	if table.Changed == nil || slices.Contains(table.Columns, table.Changed.Column) {
		return table.Columns
	}
	return append(slices.Clip(table.Columns), table.Changed.Column)
}

func checkNames(table, parent *readers.Table) (problems []error) {
	find := func(in *readers.Table, name string, blame *readers.Column) *readers.Column {
		stored := in.Schema.Column(name)
		if stored == nil {
			problems = append(problems, &readers.ShapeError{Table: table, Column: blame, Reason: fmt.Sprintf("%s has no column %q", in.Schema.Name, name)})
		}
		return stored
	}
	for _, column := range columnsOf(table) {
		if column.SQL != "" {
			continue
		}
		if stored := find(table, column.Name, column); stored != nil && column.Type.Name == "" {
			column.Type = stored.Type
		}
	}
	for _, order := range table.OrderBy {
		find(table, order.Column, nil)
	}
	if parent == nil {
		return problems
	}
	for _, join := range table.Join {
		find(table, join.Column, nil)
		find(parent, join.Parent, nil)
	}
	if len(table.Join) == 0 {
		problems = append(problems, &readers.ShapeError{Table: table, Reason: "nothing joins it to " + parent.Schema.Name})
	}
	return problems
}

// checkSQL tries a table's SQL all at once, and piece by piece only if that fails.
func (s *store) checkSQL(ctx context.Context, table *readers.Table) []error {
	computed := slices.DeleteFunc(slices.Clone(columnsOf(table)), func(c *readers.Column) bool { return c.SQL == "" })
	if len(computed) == 0 && table.Where == "" {
		return nil
	}
	err := s.probe(ctx, table, computed, table.Where)
	if !rejected(err) {
		return []error{err}
	}
	var problems []error
	for _, column := range computed {
		problems = append(problems, blame(s.probe(ctx, table, []*readers.Column{column}, ""), table, column, "bad sql"))
	}
	if table.Where != "" {
		problems = append(problems, blame(s.probe(ctx, table, nil, table.Where), table, nil, "bad where"))
	}
	if errors.Join(problems...) == nil {
		return []error{blame(err, table, nil, "bad sql")}
	}
	return problems
}

// probe sets the types of computed columns. It repeats them under WHERE, where the
// server rejects an aggregate, which would fold a slice's rows into one.
func (s *store) probe(ctx context.Context, table *readers.Table, computed []*readers.Column, where string) error {
	conditions, expressions := []string{"1 = 0", enclose(where)}, []string{"1"}
	for _, column := range computed {
		expressions = append(expressions, enclose(column.SQL))
		conditions = append(conditions, enclose(column.SQL)+" IS NULL")
	}
	return s.pool.once(ctx, func(ctx context.Context, conn Conn) error {
		types, err := conn.Types(ctx, expressions, s.syntax.Table(table.Schema.Name)+whereAll(conditions...))
		if err != nil {
			return err
		}
		if len(types) != len(expressions) {
			return &Error{Server: s.pool.server, Class: readers.ErrRefused, Cause: "it is not one expression", Statement: true}
		}
		for i, column := range computed {
			column.Type = types[i+1]
		}
		return nil
	})
}

// checkKeys refuses an address that cannot be compared, and asks the server
// whether it can join columns of unlike types.
func (r *reader) checkKeys(ctx context.Context, shape *readers.Shape) error {
	var problems []error
	for i, term := range r.address {
		if term.Type.Kind == model.JSON || term.Type.Kind == model.List || term.Type.Kind == model.Null {
			problems = append(problems, &readers.ShapeError{
				Table: shape.Root, Column: shape.Root.Columns[shape.Address[i]], Reason: "a key cannot be of type " + term.Type.Name,
			})
		}
	}
	nothing := filter{condition: func(*statement, []Term) string { return "1 = 0" }}
	for _, n := range r.nodes[1:] {
		if n.joinsAlike() {
			continue
		}
		err := r.pool.once(ctx, func(ctx context.Context, conn Conn) error {
			_, err := conn.Types(ctx, []string{"1"}, r.statement().joined(n, nothing))
			return err
		})
		problems = append(problems, blame(err, n.table, nil, "cannot join it to "+n.parent.table.Schema.Name))
	}
	return joinProblems(problems)
}

func rejected(err error) bool {
	var failure *Error
	return errors.As(err, &failure) && failure.Statement
}

// blame turns the server's rejection of a statement into a ShapeError.
func blame(err error, table *readers.Table, column *readers.Column, what string) error {
	var failure *Error
	if !errors.As(err, &failure) || !failure.Statement {
		return err
	}
	return &readers.ShapeError{Table: table, Column: column, Reason: what + ": " + oneLine(failure.Cause)}
}
