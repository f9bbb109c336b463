// Package explain lays out one entity for people. Nothing that it returns holds a masked value.
package explain

import (
	"encoding/json"
	"slices"

	"crosscheck/compare"
	"crosscheck/internal/mapping"
	"crosscheck/job"
	"crosscheck/model"
)

// View is one read of one entity.
type View struct {
	Check       string       `json:"check"`
	Key         string       `json:"key"`
	Outcome     job.Outcome  `json:"outcome"`
	Source      []Record     `json:"source"`
	Target      []Record     `json:"target"`
	Fields      []Field      `json:"fields"`
	Differences []Difference `json:"differences"`
	// Hides says that the model has masks, so what no unmasked field maps is hidden too.
	Hides bool `json:"hides"`
}

// Record is what a side holds under the key.
type Record struct {
	Table string `json:"table"`
	Place string `json:"place"`
	// Misplaced says that the row is not where the target's `locate` puts it.
	Misplaced bool `json:"misplaced"`
	// State is present, deleted (by where) or outside (the scope).
	State  string          `json:"state"`
	Read   json.RawMessage `json:"read"`
	Mapped json.RawMessage `json:"mapped"`
	// Lines is Read, with a line for each scalar.
	Lines []string `json:"-"`
}

// Field is a mapped scalar. A side's value is nil for null.
type Field struct {
	Path    string  `json:"path"`
	Source  *string `json:"source"`
	Target  *string `json:"target"`
	Differs bool    `json:"differs"`
}

// Difference is a finding, as a run would report it.
type Difference struct {
	Kind   string  `json:"kind"`
	Field  string  `json:"field"`
	Path   string  `json:"path"`
	Source *string `json:"source_value"`
	Target *string `json:"target_value"`
	Detail string  `json:"detail,omitempty"`
}

var states = map[mapping.State]string{mapping.Present: "present", mapping.Deleted: "deleted", mapping.Outside: "outside"}

// New lays out what a Checker read.
func New(c *job.Checker, x *job.Explanation) *View {
	entity := c.Check.Model.Entity()
	v := &View{Check: c.Check.Name, Key: x.Key.Label(), Outcome: x.Outcome, Hides: entity.Hides(), Fields: []Field{}, Differences: []Difference{}}
	v.Source, v.Target = records(c, x, model.Source), records(c, x, model.Target)
	for _, d := range x.Differences {
		v.Differences = append(v.Differences, Difference{string(d.Kind), d.Field, d.Path, d.Values[0], d.Values[1], d.Detail})
	}
	source, target := compared(x, model.Source), compared(x, model.Target)
	if source.Kind != model.Null || target.Kind != model.Null {
		v.align(entity, "", source, target)
	}
	for i := range v.Fields {
		// With a side gone or unreadable, the entity differs as a whole, or not at all.
		v.Fields[i].Differs = v.Fields[i].Differs && source.Kind == model.Object && target.Kind == model.Object && len(x.Differences) > 0
	}
	return v
}

func records(c *job.Checker, x *job.Explanation, which model.Side) []Record {
	all, shape, entity := []Record{}, c.Mapper(which).Shape, c.Check.Model.Entity()
	screen := newScreen(c, which)
	for _, r := range x.Records[which] {
		read := screen.record(shape, &r.Raw)
		all = append(all, Record{
			Table: shape.Root.Schema.Name, Place: r.Place, Misplaced: misplaced(x, which, &r), State: states[r.State],
			Read: read.AppendJSON(nil, nil), Mapped: r.Mapped.AppendJSON(nil, entity), Lines: lines(nil, "", &read),
		})
	}
	return all
}

func misplaced(x *job.Explanation, which model.Side, r *job.Record) bool {
	return which == model.Target && slices.ContainsFunc(x.Differences, func(d compare.Difference) bool { return d.Path == r.Place })
}

// compared returns the entity that a side has: not a row that was found in the wrong place, if there is another.
func compared(x *job.Explanation, which model.Side) *model.Value {
	found := &model.Value{}
	for i, r := range x.Records[which] {
		if r.State == mapping.Present && r.Mapped.Kind == model.Object && (!misplaced(x, which, &r) || found.Kind == model.Null) {
			found = &x.Records[which][i].Mapped
		}
	}
	return found
}
