package mapping

import (
	"bytes"
	"cmp"
	"slices"
	"time"

	"crosscheck/internal/config"
	"crosscheck/model"
	"crosscheck/readers"
)

// folding makes one entity of the rows in a grouped record.
type folding struct {
	by []rank
	// primary holds the columns of the primary key, which break ties.
	primary []int
	// history is indexed like the entity's fields.
	history []bool
}

// rank is one of the values that order the rows. Unless typed, its node only finds the value.
type rank struct {
	*node
	typed bool
}

// RowModel returns the object that one row of a side maps to. That is the entity,
// but with one element in place of each history.
func RowModel(m *model.Model, side *config.Side) *model.Field {
	entity := m.Entity()
	for i, f := range entity.Fields {
		if side.Fold != nil && slices.Contains(side.Fold.History, f.Name) {
			entity.Fields[i] = new(*f.Of)
			entity.Fields[i].Name = f.Name
		}
	}
	return entity
}

// fold compiles a side's fold, and returns nil if it has none.
func (c *compiler) fold(side *config.Side) *folding {
	if side.Fold == nil {
		return nil
	}
	f, root := &folding{}, c.Shape.Root
	c.Shape.Grouped = true
	for _, field := range c.root.field.Fields {
		f.history = append(f.history, slices.Contains(side.Fold.History, field.Name))
	}
	for _, order := range side.Fold.By {
		f.by = append(f.by, c.rank(&order, scene{table: root, zone: c.zone(&order.Entry, c.Zone)}))
	}
	for _, name := range root.Schema.PrimaryKey {
		f.primary = append(f.primary, c.read(root, root.Schema.Column(name), side.At))
	}
	return f
}

func (c *compiler) rank(order *config.FoldOrder, s scene) rank {
	switch {
	case order.Field != "":
		return rank{node: c.root.fields[c.root.field.Index(order.Field)], typed: true}
	case order.Format != "" || order.Template != "":
		return rank{node: c.value(&model.Field{Type: model.TypeTimestamp}, &order.Entry, s), typed: true}
	}
	n := &node{column: noColumn, conversions: conversions{zone: s.zone}}
	if _, ok := c.follow(n, &order.Entry, s); ok && n.column == noColumn {
		c.problems.Add(order.At, "by needs a field or a column")
	}
	return rank{node: n}
}

// fold maps a grouped record into e.Value, and settles e.State if scope admits only some rows.
func (w *Walker) fold(f *folding, r *readers.Record, e *Entity) {
	rows := w.newestFirst(f, r.Row.Items[len(r.Row.Items)-1].Items)
	if len(rows) == 0 {
		w.object(w.root, &r.Row, &e.Value)
		return
	}
	if e.State = Present; r.Deleted {
		e.State = Deleted
	}
	e.Value = model.Value{Kind: model.Object, Items: w.arena.Values(len(w.root.fields))}
	for i, n := range w.root.fields {
		switch out := &e.Value.Items[i]; {
		case i < len(w.model.Key):
			w.eval(n, &r.Row, out)
		case f.history[i]:
			*out = w.history(n, rows)
		default:
			*out = w.latest(n, rows)
		}
	}
}

// ranked is a row, and the values that give it its place.
type ranked struct {
	row   *model.Value
	ranks []model.Value
}

// newestFirst sorts the rows that are in scope. Rows that tie keep the reader's
// order, which depends on their content alone.
func (w *Walker) newestFirst(f *folding, rows []model.Value) []ranked {
	sorted := make([]ranked, 0, len(rows))
	for i := range rows {
		row := &rows[i]
		if w.state(row) != Present {
			continue
		}
		ranks := w.arena.Values(len(f.by) + len(f.primary))
		for j, by := range f.by {
			if w.rankOf(by, row, &ranks[j]); ranks[j].Kind == model.Invalid && w.broken == nil {
				w.broken = new(model.InvalidOf("the rows cannot be ordered: what fold goes by is not a number, an ISO time or a time in its format"))
			}
		}
		for j, column := range f.primary {
			ranks[len(f.by)+j] = row.Items[column]
		}
		sorted = append(sorted, ranked{row, ranks})
	}
	slices.SortStableFunc(sorted, func(a, b ranked) (order int) {
		for i := 0; order == 0 && i < len(a.ranks); i++ {
			order = model.Order(&b.ranks[i], &a.ranks[i])
		}
		return order
	})
	return sorted
}

func (w *Walker) rankOf(by rank, row, out *model.Value) {
	if !by.typed {
		stored := &row.Items[by.column]
		for _, step := range by.path {
			stored = w.step(stored, step)
		}
		if stored.Kind == model.JSON {
			stored = w.open(stored)
		}
		*out = *stored
	} else if !w.filled(by.node, row, out) {
		*out = null
	}
	if out.Kind == model.Text {
		*out = textRank(bytes.TrimSpace(out.B), cmp.Or(by.zone, w.Zone))
	}
}

// textRank reads text as a number or a time. By its letters, 10 would come before 9.
func textRank(text []byte, zone *time.Location) model.Value {
	if len(text) == 0 {
		return null
	}
	if t, ok := model.ParseTimestamp(text); ok {
		toInstant(&t, zone)
		return t
	}
	if number, ok := model.ParseNumber(text, 0); ok {
		return number
	}
	return model.Value{Kind: model.Invalid}
}

// filled maps a field of one row, and reports whether it is not empty.
func (w *Walker) filled(n *node, row, out *model.Value) bool {
	if n.column != noColumn && blank(&row.Items[n.column]) { // It would break a path into it.
		return false
	}
	w.eval(n, row, out)
	return !blank(out)
}

func blank(v *model.Value) bool {
	switch v.Kind {
	case model.Text:
		return len(bytes.TrimSpace(v.B)) == 0
	case model.Invalid: // Blank text is no number or time.
		return len(v.Items) == 1 && blank(&v.Items[0])
	case model.Object:
		return !slices.ContainsFunc(v.Items, func(item model.Value) bool { return !blank(&item) })
	default:
		return v.Kind == model.Null
	}
}

func (w *Walker) latest(n *node, rows []ranked) model.Value {
	v := &w.arena.Values(1)[0]
	for _, r := range rows {
		if w.filled(n, r.row, v) {
			return *v
		}
	}
	return null
}

func (w *Walker) history(n *node, rows []ranked) model.Value {
	values, kept := w.arena.Values(len(rows)), 0
	for _, r := range rows {
		if w.filled(n, r.row, &values[kept]) && (kept == 0 || model.Order(&values[kept], &values[kept-1]) != 0) {
			kept++
		}
	}
	if kept == 0 {
		return null
	}
	return model.Value{Kind: model.List, Items: values[:kept]}
}
