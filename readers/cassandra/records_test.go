package cassandra

import (
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"crosscheck/model"
	"crosscheck/readers"
)

func TestPartitionsAsRecords(t *testing.T) {
	t.Parallel()
	f := newFixture(t,
		"CREATE TABLE cart (owner int, line int, name text STATIC, shop text, sku text, PRIMARY KEY (owner, line)) WITH CLUSTERING ORDER BY (line DESC)",
		"CREATE TABLE offer (sku text, seller bigint, note text STATIC, PRIMARY KEY (sku, seller))",
		"CREATE TABLE seller (id int PRIMARY KEY, city text)")
	for _, values := range []string{
		"cart (owner, line, name, shop, sku) VALUES (1, 1, 'Ann', 'x', 'b')",
		"cart (owner, line, shop, sku) VALUES (1, 2, 'x', 'a')",
		"cart (owner, line, shop, sku) VALUES (1, 3, 'x', 'b')",
		"cart (owner, name) VALUES (2, 'Bob')",
		"cart (owner, line, shop) VALUES (3, 1, '')",
		"cart (owner, line, sku) VALUES (3, 2, 'c')",
		"offer (sku, seller) VALUES ('b', 7)",
		"offer (sku, seller) VALUES ('b', 9999999999)",
		"offer (sku, note) VALUES ('c', 'sold out')",
		"seller (id, city) VALUES (7, 'Oslo')",
	} {
		f.Exec("INSERT INTO " + values)
	}
	ordered := f.table("cart", "line")
	ordered.OrderBy = []readers.Order{{Column: "sku", Descending: true}}
	offers := join(f.table("offer", "seller"), f.table("seller", "city"), "id=seller")
	lines := [][]model.Value{address(1, 1), address(2, 1), address(3, 1), address(1, 2), address(1, 3), address(2, 3)}

	for name, c := range map[string]struct {
		reader    readers.Reader
		addresses [][]model.Value
		want      []string
	}{
		"static, agreeing and disagreeing columns": {
			f.open(f.table("cart", "owner", "name", "shop", "line"), 0), firstIDs(5),
			[]string{`[1,"Ann","x","(invalid)"]`, `[2,"Bob",null,null]`, `[3,null,"(invalid)","(invalid)"]`},
		},
		"own rows, in clustering order": {
			f.open(join(f.table("cart", "owner"), f.table("cart", "line"), "owner=owner"), 0), firstIDs(5),
			[]string{"[1,[[3],[2],[1]]]", "[2,[]]", "[3,[[2],[1]]]"},
		},
		"own rows, sorted stably": {
			f.open(join(f.table("cart", "owner"), ordered, "owner=owner"), 0), firstIDs(5),
			[]string{"[1,[[3],[1],[2]]]", "[2,[]]", "[3,[[2],[1]]]"},
		},
		"nested joins": {
			f.open(join(f.table("cart", "owner"), join(f.table("cart", "line"), offers, "sku=sku"), "owner=owner"), 0), firstIDs(5),
			[]string{`[1,[[3,[[7,[["Oslo"]]],[9999999999,[]]]],[2,[]],[1,[[7,[["Oslo"]]],[9999999999,[]]]]]]`, "[2,[]]", "[3,[[2,[]],[1,[]]]]"},
		},
		"a join on a column that disagrees": {
			f.open(join(f.table("cart", "owner"), f.table("offer", "seller"), "sku=sku"), 0), firstIDs(5),
			[]string{`[1,"(invalid)"]`, "[2,[]]", `[3,"(invalid)"]`},
		},
		"single rows, addressed in another order": {
			f.open(f.table("cart", "line", "owner", "name"), 0, 1), lines,
			[]string{`[1,1,"Ann"]`, `[2,1,"Ann"]`, `[3,1,"Ann"]`, "[1,3,null]", "[2,3,null]"},
		},
		"single rows with their partition": {
			f.open(join(f.table("cart", "line", "owner"), f.table("cart", "line"), "owner=owner"), 0, 1), lines,
			[]string{"[1,1,[[3],[2],[1]]]", "[2,1,[[3],[2],[1]]]", "[3,1,[[3],[2],[1]]]", "[1,3,[[2],[1]]]", "[2,3,[[2],[1]]]"},
		},
	} {
		assert.ElementsMatch(t, c.want, get(t, c.reader, c.addresses...).texts(), name)
		for _, size := range []int{1, 2, 100} {
			scanned, _ := sweep(t, c.reader, size, unevenRing(t))
			assert.ElementsMatch(t, c.want, scanned.texts(), "%s, scanned by %d", name, size)
		}
	}

	r := f.open(join(f.table("cart", "owner", "name"), join(f.table("cart", "shop"), f.table("seller", "city"), "id=line"), "owner=owner"), 0)
	f.Exec("INSERT INTO seller (id, city) VALUES (2, 'Rome')")
	version := get(t, r, address(1))[0].Version
	assert.Equal(t, version, get(t, r, address(1))[0].Version)
	for _, rewrite := range []string{
		"UPDATE cart SET name = 'Ann' WHERE owner = 1",
		"UPDATE cart SET shop = 'x' WHERE owner = 1 AND line = 2",
		"UPDATE seller SET city = 'Rome' WHERE id = 2",
	} {
		f.Exec(rewrite)
		next := get(t, r, address(1))[0].Version
		assert.NotEqual(t, version, next, rewrite)
		version = next
	}
}

func TestExpiredCellLeavesItsRow(t *testing.T) {
	t.Parallel()
	f := newFixture(t, "CREATE TABLE item (id int PRIMARY KEY, v text)")
	f.Exec("INSERT INTO item (id) VALUES (0)")
	f.Exec("UPDATE item USING TTL 1 SET v = 'brief' WHERE id = 0")
	f.Exec("INSERT INTO item (id, v) VALUES (1, 'brief') USING TTL 1")
	r := f.open(f.table("item", "id", "v"), 0)
	time.Sleep(1100 * time.Millisecond)
	assert.Equal(t, []string{"[0,null]"}, get(t, r, firstIDs(2)...).texts())
}

func TestWidePartition(t *testing.T) {
	t.Parallel()
	const count = 100_000
	f := newFixture(t, "CREATE TABLE wide (id int, n int, PRIMARY KEY (id, n))")
	f.repeat(count+2, "INSERT INTO wide (id, n) VALUES (?, ?)", func(i int) []any { return []any{max(0, i-count+1), i} })

	whole := f.open(join(f.table("wide", "id"), f.table("wide", "n"), "id=id"), 0)
	scanned, _ := sweep(t, whole, 1)
	for _, found := range []records{scanned, get(t, whole, firstIDs(3)...)} {
		sizes := map[int64]int{}
		for _, record := range found {
			sizes[record.Row.Items[0].I] += len(record.Row.Items[1].Items)
		}
		assert.Len(t, found, 3)
		assert.Equal(t, map[int64]int{0: count, 1: 1, 2: 1}, sizes)
	}

	scanned, most := sweep(t, f.open(f.table("wide", "id", "n"), 0, 1), 5000)
	seen := map[int64]bool{}
	for _, record := range scanned {
		seen[record.Row.Items[1].I] = true
	}
	assert.Equal(t, []int{count + 2, count + 2}, []int{len(scanned), len(seen)})
	assert.Less(t, most, 8000)
}

func TestLargeDocumentsComeInSmallPages(t *testing.T) {
	t.Parallel()
	const count = 100
	f := newFixture(t, "CREATE TABLE doc (id int PRIMARY KEY, body text)")
	for id := range count {
		f.Exec("INSERT INTO doc (id, body) VALUES (?, ?)", id, strings.Repeat("x", 100_000))
	}
	visits := 0
	visit := func(record *readers.Record) { visits += len(record.Row.Items[1].B) / 100_000 }
	_, scanned, err := f.open(f.table("doc", "id", "body"), 0).Scan(t.Context(), nil, 5000, visit)
	require.NoError(t, err)
	got, err := f.open(f.table("doc", "id", "body"), 0).Get(t.Context(), firstIDs(count), false, visit)
	require.NoError(t, err)
	assert.Equal(t, 2*count, visits)
	assert.Less(t, scanned.Bytes/scanned.Queries, int64(pageBytes*6/5))
	assert.Less(t, got.Bytes/got.Queries, int64(pageBytes*6/5))
}

func TestLargeDocumentsAreScannedInSmallSpans(t *testing.T) {
	t.Parallel()
	const count, length = 150, 400_000
	f := newFixture(t, "CREATE TABLE doc (id int PRIMARY KEY, body text)")
	for id := range count {
		f.Exec("INSERT INTO doc (id, body) VALUES (?, ?)", id, strings.Repeat("x", length))
	}
	found, most := sweep(t, f.open(f.table("doc", "id", "body"), 0), 10_000)
	ids := map[int64]bool{}
	for _, record := range found {
		ids[record.Row.Items[0].I] = true
	}
	assert.Len(t, found, count)
	assert.Len(t, ids, count)
	assert.LessOrEqual(t, most*length, 2*scanBytes)
}
