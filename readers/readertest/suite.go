package readertest

import (
	"context"
	"math/rand/v2"
	"slices"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"crosscheck/model"
	"crosscheck/readers"
)

// Run holds a store to the contract of package readers. The data is seeded, so a
// failure repeats.
func Run(t *testing.T, h Harness) {
	checks := map[string]func(*testing.T, *fixture){
		"scan covers each record once":   scanCoversOnce,
		"get equals scan":                getEqualsScan,
		"narrowed parts cover the same":  narrowCovers,
		"parts suit any reader, at once": partsAreShared,
		"a cancelled call fails":         cancelFails,
	}
	for _, build := range []func(*testing.T, Harness, *rand.Rand) *fixture{flat, composite, nested, empty} {
		f := build(t, h, seeded())
		for name, check := range checks {
			t.Run(f.name+"/"+name, func(t *testing.T) {
				t.Parallel()
				check(t, f)
			})
		}
	}
	t.Run("describe", func(t *testing.T) { describes(t, h.Store, h.Keyless) })
	t.Run("order by", func(t *testing.T) { ordersChildren(t, h.Store) })
}

func seeded() *rand.Rand { return rand.New(rand.NewPCG(1, 2)) }

func scanCoversOnce(t *testing.T, f *fixture) {
	for _, size := range []int{1, 2, 7, 50, len(f.records) + 1, 10_000} {
		require.Equal(t, f.all(), Scan(t, f.open(t), size), "size %d", size)
	}
}

// getEqualsScan asks for random subsets, with repeats and absent addresses among
// them. The records expected are those that scanCoversOnce expects.
func getEqualsScan(t *testing.T, f *fixture) {
	reader, random := f.open(t), seeded()
	require.Empty(t, Get(t, reader, nil, false))
	require.Equal(t, f.all(), Get(t, reader, f.addresses, false))
	for round := range 20 {
		addresses := slices.Clone(f.absent[:random.IntN(len(f.absent)+1)])
		var want []string
		for _, i := range random.Perm(len(f.records))[:min(len(f.records), round*round/2)] {
			addresses = append(addresses, slices.Repeat(f.addresses[i:i+1], 1+random.IntN(2))...)
			want = append(want, f.records[i])
		}
		slices.Sort(want)
		require.Equal(t, want, Get(t, reader, addresses, round%2 == 0), "round %d", round)
	}
}

// narrowCovers narrows parts at random, whatever their depth, before it reads them.
func narrowCovers(t *testing.T, f *fixture) {
	reader, random := f.open(t), seeded()
	var records Records
	narrowings := 0
	Drain(t, []readers.Part{nil}, func(part readers.Part) ([]readers.Part, error) {
		if narrowings == 0 || narrowings < 12 && random.IntN(2) == 0 {
			narrowings++
			if parts, err := reader.Narrow(t.Context(), part); parts != nil || err != nil {
				return parts, err
			}
		}
		parts, _, err := reader.Scan(t.Context(), part, 20, records.Visit)
		return parts, err
	})
	assert.ElementsMatch(t, f.records, records)
}

// partsAreShared reads each generation of parts concurrently, by two readers in turn.
func partsAreShared(t *testing.T, f *fixture) {
	both := []readers.Reader{f.open(t), f.open(t)}
	var records Records
	for parts := []readers.Part{nil}; len(parts) > 0; {
		found, next := make([]Records, len(parts)), make([][]readers.Part, len(parts))
		var group sync.WaitGroup
		for i, part := range parts {
			group.Go(func() {
				var stats readers.Stats
				var err error
				next[i], stats, err = both[i%2].Scan(t.Context(), part, 10, found[i].Visit)
				assert.NoError(t, err)
				assert.GreaterOrEqual(t, stats.Rows, int64(len(found[i])))
			})
		}
		group.Wait()
		records, parts = append(records, slices.Concat(found...)...), slices.Concat(next...)
	}
	assert.ElementsMatch(t, f.records, records)
}

func cancelFails(t *testing.T, f *fixture) {
	reader := f.open(t)
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	_, err := reader.Get(ctx, slices.Concat(f.addresses, f.absent), false, func(*readers.Record) {})
	require.ErrorIs(t, err, context.Canceled)
	_, _, err = reader.Scan(ctx, nil, 10, func(*readers.Record) {})
	require.ErrorIs(t, err, context.Canceled)

	// A call that is cancelled midway may finish, but must not pass off some as all.
	ctx, cancel = context.WithCancel(t.Context())
	defer cancel()
	visited := 0
	if _, err = reader.Get(ctx, f.addresses, false, func(*readers.Record) { visited++; cancel() }); err == nil {
		assert.Equal(t, len(f.records), visited)
	}
	assert.Equal(t, f.all(), Get(t, reader, f.addresses, false), "the store still serves")
}

func describes(t *testing.T, store readers.Store, keyless bool) {
	tables, err := store.Tables(t.Context())
	require.NoError(t, err)
	assert.Subset(t, tables, []string{"flat", "composite", "vacant"})

	schema, err := store.Describe(t.Context(), "composite")
	require.NoError(t, err)
	assert.Equal(t, "composite", schema.Name)
	if !keyless {
		assert.Equal(t, []string{"region", "code", "seq"}, schema.PrimaryKey)
	}
	assert.Equal(t, !keyless, schema.Unique("seq", "code", "region"))
	assert.False(t, schema.Unique("code", "region"))
	kinds := map[string]model.Kind{}
	for _, column := range schema.Columns {
		kinds[column.Name] = column.Type.Kind
	}
	assert.Equal(t, map[string]model.Kind{"seq": model.Int, "code": model.Bytes, "region": model.Text, "amount": model.Int}, kinds)

	_, err = store.Describe(t.Context(), "no_such_table")
	assert.ErrorIs(t, err, readers.ErrNoTable)
}

func ordersChildren(t *testing.T, store readers.Store) {
	root := Select(t, store, "orders", "id")
	Join(root, Select(t, store, "line", "seq"), "order_id", "id").OrderBy = []readers.Order{{Column: "seq", Descending: true}}
	reader, longest := Open(t, store, root, 1), 0
	Drain(t, []readers.Part{nil}, func(part readers.Part) ([]readers.Part, error) {
		parts, _, err := reader.Scan(t.Context(), part, 30, func(record *readers.Record) {
			lines := record.Row.Items[1].Items
			longest = max(longest, len(lines))
			for i, line := range lines {
				assert.Equal(t, int64(len(lines)-1-i), line.Items[0].I)
			}
		})
		return parts, err
	})
	assert.Greater(t, longest, 1)
}
