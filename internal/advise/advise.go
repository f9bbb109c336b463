// Package advise finds what would hurt a check that is valid: slow reads, gaps and false alarms.
package advise

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"crosscheck/internal/config"
	"crosscheck/internal/mapping"
	"crosscheck/job"
	"crosscheck/model"
	"crosscheck/readers"
)

// Warning is something that would hurt. It quotes no value of a record.
type Warning struct {
	config.Problem
	// Fix is a statement that cures it, if there is one.
	Fix string
}

// Depth says how much Warnings may cost.
type Depth bool

const (
	// Schemas costs no query: it uses the schemas that the Checker was prepared with.
	Schemas Depth = false
	// Samples also reads some rows of each table whose documents the check looks into.
	Samples Depth = true
)

// Warnings returns what would hurt a check, in the order of the config. With an error, it returns those that it has.
func Warnings(ctx context.Context, databases *job.Databases, checker *job.Checker, depth Depth) (warnings []Warning, err error) {
	for _, which := range []model.Side{model.Source, model.Target} {
		s := &side{check: checker.Check, which: which, shape: checker.Mapper(which).Shape, warnings: &warnings}
		s.Side = [...]*config.Side{&s.check.Source, &s.check.Target}[which]
		s.connection = databases.Connection(s.Connection)
		if !s.connection.Staged() {
			s.schemas()
		}
		if err == nil && !s.connection.Staged() {
			err = s.fields(ctx, databases, depth)
		}
	}
	slices.SortStableFunc(warnings, func(a, b Warning) int { return cmp.Compare(a.At.Line, b.At.Line) })
	return warnings, err
}

type side struct {
	*config.Side
	check      *config.Check
	which      model.Side
	shape      *readers.Shape
	connection *config.Connection
	warnings   *[]Warning
}

func (s *side) warn(at config.Pos, fix, format string, args ...any) {
	w := Warning{config.Problem{At: at, Message: fmt.Sprintf(format, args...)}, fix}
	if !slices.ContainsFunc(*s.warnings, func(other Warning) bool { return other.Message == w.Message }) {
		*s.warnings = append(*s.warnings, w)
	}
}

// joined returns the table that an entry with a `table` reads, among the children of its parent's.
func joined(parent *readers.Table, e *config.Entry) *readers.Table {
	i := slices.IndexFunc(parent.Children, func(t *readers.Table) bool {
		return mapping.Names(e.Table, t.Schema) && t.Where == e.Where &&
			slices.EqualFunc(t.Join, e.Join, func(a readers.Join, b config.Join) bool {
				return strings.EqualFold(a.Column, b.Column) && strings.EqualFold(a.Parent, b.Parent)
			})
	})
	if i < 0 {
		return nil
	}
	return parent.Children[i]
}
