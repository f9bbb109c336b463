package readertest

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"crosscheck/model"
	"crosscheck/readers"
)

// Track gives a table a change time: a column or SQL in brackets, which holds a
// timestamp in UTC or else seconds since the epoch.
func Track(table *readers.Table, name string) *readers.Table {
	column := &readers.Column{SQL: name}
	if stored := table.Schema.Column(name); stored != nil {
		column = new(*stored)
	}
	bound := func(t *time.Time) model.Value {
		if t == nil {
			return model.Value{}
		}
		v := model.InstantOf(*t, 0)
		v.Kind = column.Type.Kind
		return v
	}
	table.Changed = &readers.Changed{Column: column, Range: func(from, to *time.Time) (lo, hi model.Value) { return bound(from), bound(to) }}
	return table
}

// OpenLister is Open for a store that lists.
func OpenLister(t testing.TB, store readers.Store, root *readers.Table, addressColumns int) readers.Lister {
	t.Helper()
	lister, ok := Open(t, store, root, addressColumns).(readers.Lister)
	require.True(t, ok)
	return lister
}

// Changed returns the distinct addresses that changed in a window, sorted.
func Changed(t testing.TB, lister readers.Lister, from, to *time.Time, size int) []string {
	t.Helper()
	parts, err := lister.Changed(t.Context(), from, to)
	require.NoError(t, err)
	return List(t, lister, parts, size)
}

func second(n int64) *time.Time { return new(time.Unix(n, 0)) }

func windows(t *testing.T, db SQL) {
	db.run(`CREATE TABLE stamped (id int PRIMARY KEY, changed INSTANT); INSERT INTO stamped VALUES (1, '2024-01-01 09:00:00+00:00'),
		(2, '2024-01-01 09:00:00.000001+00:00'), (3, '2024-01-01 10:00:00+00:00'), (4, NULL)`)
	lister := OpenLister(t, db.Store, Track(Select(t, db.Store, "stamped", "id"), "changed"), 1)
	nine := time.Date(2024, 1, 1, 9, 0, 0, 0, time.UTC)
	for _, size := range []int{1, 100} {
		assert.Equal(t, []string{"(1)", "(2)"}, Changed(t, lister, &nine, new(nine.Add(time.Hour)), size))
		assert.Equal(t, []string{"(2)", "(3)"}, Changed(t, lister, new(nine.Add(1)), nil, size))
		assert.Equal(t, []string{"(1)"}, Changed(t, lister, nil, new(nine.Add(1)), size))
		assert.Len(t, Changed(t, lister, new(nine.AddDate(-200, 0, 0)), new(nine.AddDate(200, 0, 0)), size), 3)
	}
	parts, err := lister.Changed(t.Context(), nil, &nine)
	require.NoError(t, err)
	assert.Empty(t, parts)

	parts, err = lister.Changed(t.Context(), &nine, nil)
	require.NoError(t, err)
	db.run("INSERT INTO stamped VALUES (5, '2024-01-01 10:00:01+00:00')")
	db.run("UPDATE stamped SET changed = '2024-01-01 10:00:02+00:00' WHERE id = 3")
	assert.Equal(t, []string{"(1)", "(2)", "(3)", "(5)"}, List(t, lister, parts, 1), "a row that moves past the pinned end is found")

	parts, err = lister.Changed(t.Context(), &nine, nil)
	require.NoError(t, err)
	for id := 10; len(parts) > 0; id++ {
		require.Less(t, id, 30, "an open window must not chase its writers")
		for row := range 3 {
			db.run(fmt.Sprintf("INSERT INTO stamped VALUES (%d, '2024-01-02 10:%d:0%d+00:00')", 3*id+row, id, row))
		}
		rest, _, err := lister.List(t.Context(), parts[0], 1, func([]model.Value) {})
		require.NoError(t, err)
		parts = append(parts[1:], rest...)
	}

	now, err := lister.Now(t.Context())
	require.NoError(t, err)
	assert.WithinDuration(t, time.Now(), now, time.Minute)
}

// oneChangeTime has 2,000 rows at one time, between 1,000 that are spread out.
func oneChangeTime(t *testing.T, db SQL) {
	db.run(`CREATE TABLE bulk (b int, a int, changed bigint, PRIMARY KEY (a, b)); CREATE INDEX bulk_changed ON bulk (changed);
		INSERT INTO bulk SELECT n, d, CASE WHEN d = 0 THEN n * 7 ELSE 3500 END FROM thousand, digit WHERE d < 3;
		CREATE TABLE bulk_heap (b int, a int, changed bigint); INSERT INTO bulk_heap SELECT * FROM bulk; INSERT INTO bulk_heap VALUES (NULL, 1, 3500)`)
	for table, rows := range map[string]int{"bulk": 3000, "bulk_heap": 3001} {
		lister := OpenLister(t, db.Store, Track(Select(t, db.Store, table, "b", "a"), "(changed)"), 2)
		parts, err := lister.Changed(t.Context(), second(0), nil)
		require.NoError(t, err)
		listed, widest := 0, 0
		Drain(t, parts, func(part readers.Part) ([]readers.Part, error) {
			before := listed
			parts, _, err := lister.List(t.Context(), part, 150, func([]model.Value) { listed++ })
			assert.LessOrEqual(t, listed-before, 225)
			widest = max(widest, len(parts))
			return parts, err
		})
		assert.Equal(t, rows+2*225, listed, "%s: only the two periods that held more than expected begin again", table)
		assert.Greater(t, widest, 2, "a long window is cut into slices")
		assert.Len(t, List(t, lister, parts, 333), rows, table)
	}
}

// bursts has changes come evenly at first, so that later periods hold far more than is expected of them.
// Most of a burst's lookup rows belong to nobody.
func bursts(t *testing.T, db SQL) {
	db.run(`CREATE TABLE burst (id int PRIMARY KEY, changed bigint);
		INSERT INTO burst SELECT n, CASE WHEN n < 100 THEN n ELSE 150 + n % 7 END FROM thousand; INSERT INTO burst VALUES (1000, 200);
		CREATE TABLE burst_owner (id CASELESS PRIMARY KEY, n int); INSERT INTO burst_owner SELECT CONCAT('k', id), id FROM burst WHERE id % 10 = 0;
		CREATE TABLE burst_child (owner CASELESS, changed bigint); INSERT INTO burst_child SELECT CONCAT('K', id), changed FROM burst`)
	owners := func(child, column, parent string) *readers.Table {
		root := Select(t, db.Store, "burst_owner", "id")
		Join(root, Track(Select(t, db.Store, child), "changed"), column, parent)
		return root
	}
	for _, c := range []struct {
		root *readers.Table
		want int
	}{
		{Track(Select(t, db.Store, "burst", "id"), "changed"), 1001},
		{owners("burst_child", "owner", "id"), 1001},
		{owners("burst", "id", "n"), 101},
	} {
		assert.Len(t, Changed(t, OpenLister(t, db.Store, c.root, 1), nil, nil, 40), c.want)
	}
}

func changedChildren(t *testing.T, db SQL) {
	db.run(`CREATE TABLE buyer (id CASELESS PRIMARY KEY, gone int); CREATE TABLE bought (buyer CASELESS, item int, changed bigint);
		CREATE TABLE good (id int PRIMARY KEY, changed bigint); INSERT INTO good VALUES (1, 30), (2, 40), (3, 40);
		INSERT INTO buyer SELECT CONCAT('k', d), 1 FROM digit; INSERT INTO bought SELECT CONCAT('K', d), 1, 0 FROM digit;
		INSERT INTO bought VALUES ('K1', 2, 10), ('Gone', 2, 20), (NULL, 2, 20)`)
	root := Select(t, db.Store, "buyer", "id")
	bought := Join(root, Track(Select(t, db.Store, "bought"), "changed"), "buyer", "id")
	Join(bought, Track(Select(t, db.Store, "good"), "changed"), "id", "item")
	root.Where, bought.Where = "gone = 0", "item = 0"
	lister := OpenLister(t, db.Store, root, 1)
	var everyone []string
	for i := range 10 {
		everyone = append(everyone, fmt.Sprintf(`("k%d")`, i))
	}
	for _, size := range []int{1, 3, 100} {
		assert.Equal(t, everyone, Changed(t, lister, nil, second(1), size))
		assert.Equal(t, []string{`("k1")`}, Changed(t, lister, second(10), second(11), size), "the parent's spelling")
		assert.Equal(t, []string{`("Gone")`}, Changed(t, lister, second(20), second(21), size), "the parent is gone")
		assert.Equal(t, everyone, Changed(t, lister, second(30), second(31), size), "a lookup's entities")
		assert.Equal(t, []string{`("k1")`}, Changed(t, lister, second(40), nil, size))
	}

	root = Select(t, db.Store, "thousand", "n")
	Join(root, Track(Select(t, db.Store, "bought"), "changed"), "item", "n")
	assert.Equal(t, []string{"(2)"}, Changed(t, OpenLister(t, db.Store, root, 1), second(10), nil, 1))
}

// spellings has child rows name their parents in either letter case, or name none.
func spellings(t *testing.T, db SQL) {
	const parents, seconds = 1500, 6
	random := rand.New(rand.NewPCG(1, 2))
	var owners, owned []string
	var want [seconds][]string
	for i := range parents {
		name, at := fmt.Sprint("k", i), random.IntN(4*seconds)
		owners = append(owners, fmt.Sprintf("('%s', %d)", name, at))
		if at < seconds {
			want[at] = append(want[at], fmt.Sprintf("(%q)", name))
		}
		// Second 0 has more children than one query confirms, and none that is odd.
		spelled, at := name, max(0, random.IntN(4*seconds)-3*seconds)
		switch odd := random.IntN(30); {
		case odd == 0 && at%2 == 1:
			spelled = strings.ToUpper(name)
		case odd == 1 && at > 3:
			name, spelled = fmt.Sprint("Gone", i), fmt.Sprint("Gone", i)
		}
		owned = append(owned, fmt.Sprintf("('%s', %d)", spelled, at))
		want[at] = append(want[at], fmt.Sprintf("(%q)", name))
	}
	db.run(`CREATE TABLE keeper (id CASELESS PRIMARY KEY, changed bigint); CREATE TABLE kept (keeper CASELESS, changed bigint);
		INSERT INTO keeper VALUES ` + strings.Join(owners, ", ") + `; INSERT INTO kept VALUES ` + strings.Join(owned, ", "))
	root := Track(Select(t, db.Store, "keeper", "id"), "changed")
	Join(root, Track(Select(t, db.Store, "kept"), "changed"), "keeper", "id")
	lister := OpenLister(t, db.Store, root, 1)
	for _, size := range []int{5000, 40} { // The second pass finds the spellings known.
		for at := range int64(seconds) {
			assert.Equal(t, slices.Compact(slices.Sorted(slices.Values(want[at]))), Changed(t, lister, second(at), second(at+1), size), "second %d", at)
		}
	}
}

func sample(t *testing.T, db SQL) {
	lister := OpenLister(t, db.Store, Select(t, db.Store, "thousand", "n"), 1)
	for share, margin := range map[float64]float64{0: 0, 0.3: 100, 1: 0} { // Seven standard deviations.
		parts, err := lister.Sample(t.Context(), share)
		require.NoError(t, err)
		assert.InDelta(t, share*1000, len(List(t, lister, parts, 20)), margin)
	}
}
