// Package compare decides whether two mapped entities are equal, and names what
// differs. It does no I/O. docs/equality.md states the rules.
package compare

import (
	"strconv"
	"time"

	"github.com/cockroachdb/apd/v3"

	"crosscheck/model"
)

// Comparer compares entities of one model. It is safe for concurrent use.
type Comparer struct {
	root   *rule
	rules  []*rule // By id.
	secret []byte
}

// rule is a field, prepared for comparing.
type rule struct {
	*model.Field
	id     int
	dotted string // What a discrepancy calls the field.

	fields []*rule // A nil entry takes no part.
	of     *rule
	match  *rule // Like of, with only the fields that pair elements.

	folds     bool // Whether a text counts for less than its bytes.
	tolerance *apd.Decimal
	slack     time.Duration
}

// New returns a Comparer. The secret keys the digests that stand for masked values.
func New(m *model.Model, secret []byte) *Comparer {
	c := &Comparer{secret: secret}
	c.root = c.compile(m.Entity(), "")
	return c
}

func (c *Comparer) compile(f *model.Field, parent string) *rule {
	r := &rule{Field: f, id: len(c.rules), dotted: dotted(parent, f.Name), folds: f.Trim || f.IgnoreCase}
	c.rules = append(c.rules, r)
	if f.Tolerance != "" {
		r.tolerance, _, _ = apd.NewFromString(f.Tolerance) // The config checked it.
		nanos, _ := strconv.ParseInt(f.Tolerance, 10, 64)
		r.slack = time.Duration(nanos)
	}
	for _, field := range f.Fields {
		r.fields = append(r.fields, c.compile(field, r.dotted))
	}
	if f.Of != nil {
		r.of = c.compile(f.Of, r.dotted)
	}
	if len(f.Match) > 0 {
		r.match = &rule{Field: f.Of, id: r.of.id, fields: make([]*rule, len(f.Of.Fields))}
		for _, name := range f.Match {
			i := f.Of.Index(name)
			r.match.fields[i] = r.of.fields[i]
		}
	}
	return r
}

func dotted(parent, name string) string {
	if parent == "" || name == "" {
		return parent + name
	}
	return parent + "." + name
}

// Equal reports whether two entities have no difference. Nothing invalid is equal.
func (c *Comparer) Equal(source, target *model.Value) bool { return c.root.equal(source, target) }

// FieldEqual is Equal for the entities' field at one position.
func (c *Comparer) FieldEqual(i int, source, target *model.Value) bool {
	return c.root.fields[i].equal(&source.Items[i], &target.Items[i])
}

// each visits the scalars at and below v.
func (r *rule) each(v *model.Value, visit func(*rule, *model.Value)) {
	switch v.Kind {
	case model.Null:
	case model.Object:
		for i, field := range r.fields {
			if field != nil {
				field.each(&v.Items[i], visit)
			}
		}
	case model.List:
		for i := range v.Items {
			r.of.each(&v.Items[i], visit)
		}
	case model.Map:
		for i := 1; i < len(v.Items); i += 2 {
			r.of.each(&v.Items[i], visit)
		}
	default:
		visit(r, v)
	}
}
