package postgres

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/zeebo/xxh3"

	"crosscheck/model"
	"crosscheck/readers"
	"crosscheck/readers/sqldb"
)

// rowVersion names one version of one row, as three fields of COPY's text. Unlike the
// row's values, it also changes when an application writes the same value again.
const rowVersion = `concat_ws(E'\t', tableoid, ctid, xmin)`

// writer changes rows in bulk, by compare and set.
type writer struct {
	readers.Reader
	store sqldb.Lender
	root  *readers.Table
	// columns are those that may be set, and key those among them that find a row.
	columns, key    []int
	unique, indexed bool
	// required names the other columns that an insert would have to fill.
	required []string
	// scales holds the fraction digits of the columns that would round a number.
	scales map[string]int32
}

// traits gives a table's kind, the scales of its numbers, its generated columns, and
// the columns that an insert must fill, unless a trigger might.
const traits = `
SELECT 'kind', relkind::text, 0 FROM pg_catalog.pg_class WHERE oid = to_regclass($1)
UNION ALL SELECT 'scale', attname::text, (((greatest(atttypmod, typtypmod) - 4) & 2047) # 1024) - 1024
FROM pg_catalog.pg_attribute JOIN pg_catalog.pg_type t ON t.oid = atttypid
WHERE attrelid = to_regclass($1) AND 'numeric'::regtype IN (atttypid, typbasetype, typelem) AND greatest(atttypmod, typtypmod) >= 0
UNION ALL SELECT CASE attgenerated WHEN '' THEN 'required' ELSE 'generated' END, attname::text, 0
FROM pg_catalog.pg_attribute JOIN pg_catalog.pg_type t ON t.oid = atttypid
WHERE attrelid = to_regclass($1) AND attnum > 0 AND NOT attisdropped AND (attgenerated <> ''
	OR attnotnull AND NOT atthasdef AND attidentity = '' AND typdefault IS NULL
	AND NOT EXISTS (SELECT FROM pg_catalog.pg_trigger WHERE tgrelid = attrelid AND NOT tgisinternal))`

func (*dialect) OpenWriter(ctx context.Context, s sqldb.Lender, shape *readers.Shape, columns []int) (readers.Writer, error) {
	w := &writer{store: s, root: shape.Root, columns: columns, key: shape.Address, scales: map[string]int32{}}
	key := w.names(w.key)
	w.unique, w.indexed = w.root.Schema.Unique(key...), w.root.Schema.Indexed(key...)
	if err := w.inspect(ctx); err != nil {
		return nil, err
	}
	root := *shape.Root
	root.Columns = append(slices.Clone(root.Columns), &readers.Column{SQL: rowVersion})
	var err error
	w.Reader, err = s.Open(ctx, &readers.Shape{Root: &root, Address: shape.Address})
	return w, err
}

func (w *writer) Get(ctx context.Context, addresses [][]model.Value, snapshot bool, visit func(*readers.Record)) (readers.Stats, error) {
	return w.Reader.Get(ctx, addresses, snapshot, func(record *readers.Record) {
		record.Version = xxh3.Hash(record.Row.Items[len(w.root.Columns)].B)
		visit(record)
	})
}

func (w *writer) names(columns []int) []string {
	names := make([]string, len(columns))
	for i, column := range columns {
		names[i] = w.root.Columns[column].Name
	}
	return names
}

func (w *writer) inspect(ctx context.Context) error {
	var problems []error
	written := w.names(w.columns)
	err := w.store.Lend(ctx, func(ctx context.Context, c sqldb.Conn) error {
		return c.Query(ctx, traits, []any{[]byte(quoteTable(w.root.Schema.Name))}, func(cells []model.Value) error {
			trait, name := string(cells[0].B), string(cells[1].B)
			switch i := slices.Index(written, name); {
			case trait == "kind" && name != "r" && name != "p":
				problems = append(problems, &readers.ShapeError{Table: w.root, Reason: "repair writes to tables, not to a view or a foreign table"})
			case trait == "generated" && i >= 0:
				problems = append(problems, &readers.ShapeError{
					Table: w.root, Column: w.root.Columns[w.columns[i]], Reason: "repair cannot write the generated column " + name,
				})
			case trait == "scale":
				w.scales[name] = int32(cells[2].I)
			case trait == "required" && i < 0:
				w.required = append(w.required, name)
			}
			return nil
		})
	})
	if err != nil {
		return err
	}
	return errors.Join(problems...)
}

func (w *writer) Refuses(write *readers.Write) string {
	if len(write.Uncopied) > 0 {
		return readers.WhyUncopied(write.Uncopied...)
	}
	if write.Action == readers.Insert && len(w.required) > 0 {
		return "a new row needs " + strings.Join(w.required, ", ") + ", which the check does not map and which has no default"
	}
	for _, i := range write.Columns {
		column, v := w.root.Columns[i], &write.New[i]
		if scale, rounds := w.scales[column.Name]; rounds && finer(v, scale) {
			return fmt.Sprintf("column %s would round the value to %d places", column.Name, scale)
		}
		if !storable(&column.Type, v) {
			return fmt.Sprintf("column %s (%s) cannot hold the value", column.Name, column.Type.Name)
		}
	}
	return ""
}

// finer reports whether a number, or any in an array, has more fraction digits than scale.
func finer(v *model.Value, scale int32) bool {
	if v.Kind != model.Number {
		return slices.ContainsFunc(v.Items, func(item model.Value) bool { return finer(&item, scale) })
	}
	d := v.Decimal()
	d.Reduce(d)
	return !d.IsZero() && -d.Exponent > scale
}

func storable(t *readers.Type, v *model.Value) bool {
	switch v.Kind {
	case model.Null:
		return true
	case model.Invalid:
		return false
	case model.List:
		return t.Elem != nil && !slices.ContainsFunc(v.Items, func(item model.Value) bool { return !storable(elementType(t, &item), &item) })
	case model.Text:
		if !utf8.Valid(v.B) || t.Length > 0 && utf8.RuneCount(v.B) > t.Length {
			return false
		}
	default:
	}
	return (*dialect).Holds(nil, t, v)
}

// elementType allows for arrays of several dimensions, which share one type.
func elementType(array *readers.Type, item *model.Value) *readers.Type {
	if item.Kind == model.List {
		return array
	}
	return array.Elem
}

// maxLockWaits bounds how often one call waits in vain for an application's locks.
const maxLockWaits = 24

// Write halves a batch that the server rejects, until it has the rows that fail alone.
func (w *writer) Write(ctx context.Context, writes []*readers.Write) (stats readers.Stats, err error) {
	pending := slices.DeleteFunc(slices.Clone(writes), func(write *readers.Write) bool { return !write.Pending() })
	waits := 0
	for queue := [][]*readers.Write{pending}; len(queue) > 0 && len(pending) > 0; queue = queue[1:] {
		some := queue[0]
		if waits < maxLockWaits {
			stats.Queries++
			err = w.store.Lend(ctx, func(ctx context.Context, c sqldb.Conn) error { return w.apply(ctx, c.(*conn), some) })
		}
		failure, known := errors.AsType[*sqldb.Error](err)
		locked := errors.Is(err, readers.ErrTimeout)
		switch {
		case err == nil:
			stats.Rows += int64(len(some))
		case !known || failure.Class != nil && !locked:
			return stats, err
		case len(some) > 1 && waits < maxLockWaits:
			queue = append(queue, some[:len(some)/2], some[len(some)/2:])
		default:
			for _, write := range some {
				write.Failure = failure.Cause
			}
		}
		if locked {
			waits++
		}
	}
	return stats, nil
}
