package readertest

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"crosscheck/model"
	"crosscheck/readers"
)

// fixture is a shape over generated tables, with the records that it must give.
type fixture struct {
	name string
	// open returns a new reader each time, as another process would have.
	open      func(t *testing.T) readers.Reader
	addresses [][]model.Value
	// records[i] is the Format of the record at addresses[i].
	records []string
	// absent holds addresses at which there is no record.
	absent [][]model.Value
}

func (f *fixture) add(address []model.Value, row model.Value) {
	f.addresses, f.records = append(f.addresses, address), append(f.records, Format(row))
}

func (f *fixture) all() []string { return slices.Sorted(slices.Values(f.records)) }

func object(cells ...any) model.Value {
	return model.Value{Kind: model.Object, Items: Values(cells...)}
}

func listOf(rows []model.Value) model.Value { return model.Value{Kind: model.List, Items: rows} }

func pick(random *rand.Rand, choices ...any) any { return choices[random.IntN(len(choices))] }

// flat has sparse integer keys, and sets null against every kind of empty.
func flat(t *testing.T, h Harness, random *rand.Rand) *fixture {
	table := &Table{
		Name: "flat", Key: []string{"id"}, PartitionKey: 1,
		Columns: []Column{{"id", model.Int}, {"amount", model.Int}, {"label", model.Text}, {"data", model.Bytes}},
	}
	ids := []int64{math.MinInt64, -1, 0, 1, 1 << 53, 1<<53 + 1, math.MaxInt64}
	for len(ids) < 150 {
		ids = append(ids, int64(random.Uint64()))
	}
	f := &fixture{name: "flat", absent: Addresses(2, 1<<53+2, math.MaxInt64-1)}
	for _, id := range ids {
		row := []any{
			id, pick(random, nil, int64(0), int64(-7), id),
			pick(random, nil, "", " ", "NULL", "naïve 😀", `it's "\`), pick(random, nil, []byte{}, []byte{0}, []byte{0xff, 0, 0xfe}),
		}
		table.Rows = append(table.Rows, row)
		f.add(Values(id), object(row...))
	}
	h.Create(t, table)
	f.open = func(t *testing.T) readers.Reader {
		return Open(t, h.Store, Select(t, h.Store, "flat", "id", "amount", "label", "data"), 1)
	}
	return f
}

// composite has a key whose order is neither the columns' nor the address's.
func composite(t *testing.T, h Harness, random *rand.Rand) *fixture {
	table := &Table{
		Name: "composite", Key: []string{"region", "code", "seq"}, PartitionKey: 2,
		Columns: []Column{{"seq", model.Int}, {"code", model.Bytes}, {"region", model.Text}, {"amount", model.Int}},
	}
	f := &fixture{name: "composite", absent: [][]model.Value{Values(99, []byte{0}, "k1"), Values(1, []byte{7}, "k1"), Values(1, []byte{0}, "k2")}}
	for _, region := range []string{"k1", "K1", "k1 ", "é", "😀", "9", "10"} {
		for _, code := range [][]byte{{0}, {0, 0}, {0x80}, {0xff, 1}} {
			for seq := range int64(random.IntN(8)) {
				row := []any{seq - 2, code, region, random.Int64()}
				table.Rows = append(table.Rows, row)
				f.add(Values(row[:3]...), object(row...))
			}
		}
	}
	h.Create(t, table)
	f.open = func(t *testing.T) readers.Reader {
		return Open(t, h.Store, Select(t, h.Store, "composite", "seq", "code", "region", "amount"), 3)
	}
	return f
}

// nested has orders with lines, some of them orphans. Each order and each line
// looks up a product, which may be null or unknown.
func nested(t *testing.T, h Harness, random *rand.Rand) *fixture {
	orders := &Table{Name: "orders", Key: []string{"id"}, PartitionKey: 1, Columns: []Column{{"id", model.Text}, {"gift", model.Int}}}
	lines := &Table{
		Name: "line", Key: []string{"order_id", "seq"}, PartitionKey: 1,
		Columns: []Column{{"order_id", model.Text}, {"seq", model.Int}, {"product_id", model.Int}, {"note", model.Text}},
		Rows:    [][]any{{"orphan", int64(0), int64(1), "lost"}, {"o50x", int64(0), nil, "lost"}},
	}
	products := &Table{
		Name: "product", Key: []string{"id"}, PartitionKey: 1, Columns: []Column{{"id", model.Int}, {"title", model.Text}},
		Rows: [][]any{{int64(0), "nail"}, {int64(1), "screw"}, {int64(2), nil}},
	}
	anyProduct := func() (any, model.Value) {
		i := random.IntN(len(products.Rows) + 2)
		if i >= len(products.Rows) {
			return pick(random, nil, int64(99)), listOf(nil)
		}
		return products.Rows[i][0], listOf([]model.Value{object(products.Rows[i][1])})
	}
	f := &fixture{name: "nested", absent: Addresses("orphan", "o50x", "O1", "o1 ")}
	for i := range 80 {
		id := fmt.Sprint("o", i)
		var own []model.Value
		for seq := range int64(random.IntN(4)) {
			product, found := anyProduct()
			note := pick(random, nil, "", "fragile")
			lines.Rows, own = append(lines.Rows, []any{id, seq, product, note}), append(own, object(note, found))
		}
		gift, found := anyProduct()
		orders.Rows = append(orders.Rows, []any{id, gift})
		f.add(Values(id), object(id, listOf(own), found))
	}
	for _, table := range []*Table{orders, lines, products} {
		h.Create(t, table)
	}
	f.open = func(t *testing.T) readers.Reader {
		root := Select(t, h.Store, "orders", "id")
		line := Join(root, Select(t, h.Store, "line", "note"), "order_id", "id")
		Join(line, Select(t, h.Store, "product", "title"), "id", "product_id")
		Join(root, Select(t, h.Store, "product", "title"), "id", "gift")
		return Open(t, h.Store, root, 1)
	}
	return f
}

func empty(t *testing.T, h Harness, _ *rand.Rand) *fixture {
	h.Create(t, &Table{Name: "vacant", Key: []string{"id"}, PartitionKey: 1, Columns: []Column{{"id", model.Int}, {"label", model.Text}}})
	return &fixture{name: "empty", absent: Addresses(0, 1), open: func(t *testing.T) readers.Reader {
		return Open(t, h.Store, Select(t, h.Store, "vacant", "id", "label"), 1)
	}}
}
