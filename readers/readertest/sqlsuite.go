package readertest

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"crosscheck/model"
	"crosscheck/readers"
)

// SQL is an empty database of a SQL store.
type SQL struct {
	Store readers.Store
	// Exec runs statements, separated by semicolons.
	Exec func(query string, args ...any)
	// Caseless and Exact are types of short text that do and do not take k1 for K1.
	Caseless, Exact string
	// Timestamp is a type of instant, kept to the microsecond.
	Timestamp string
}

// RunSQL holds a SQL store to what only such stores do.
func RunSQL(t *testing.T, db SQL) {
	db.Exec("CREATE TABLE digit (d int); INSERT INTO digit VALUES (0), (1), (2), (3), (4), (5), (6), (7), (8), (9);" +
		"CREATE TABLE thousand (n int PRIMARY KEY); INSERT INTO thousand SELECT a.d * 100 + b.d * 10 + c.d FROM digit a, digit b, digit c")
	for name, check := range map[string]func(*testing.T, SQL){
		"children join by collation": childrenJoinByCollation, "parents share children": parentsShareChildren,
		"where and expressions": whereAndExpressions, "bad SQL": badSQL, "no primary key": noPrimaryKey,
		"many addresses": manyAddresses, "narrow": narrowsToOneRow, "heavy rows": heavyRows, "many children": manyChildren,
		"snapshot": snapshotIsConsistent, "changed key": changedKeyIsRefused,
		"windows": windows, "one change time": oneChangeTime, "changed children": changedChildren, "sample": sample,
		"spellings": spellings, "bursts": bursts,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			check(t, db)
		})
	}
}

// run executes statements in which CASELESS, EXACT and INSTANT stand for types.
func (db SQL) run(statements string) {
	db.Exec(strings.NewReplacer("CASELESS", db.Caseless, "EXACT", db.Exact, "INSTANT", db.Timestamp).Replace(statements))
}

// agree checks that scans of any size, and gets, give the same records.
func agree(t *testing.T, reader readers.Reader, addresses [][]model.Value, want ...string) {
	t.Helper()
	for _, size := range []int{1, 2, 100} {
		assert.ElementsMatch(t, want, Scan(t, reader, size), "size %d", size)
	}
	assert.ElementsMatch(t, want, Get(t, reader, addresses, false))
	assert.ElementsMatch(t, want, Get(t, reader, addresses, true))
}

func childrenJoinByCollation(t *testing.T, db SQL) {
	db.run(`CREATE TABLE ci (id CASELESS PRIMARY KEY); CREATE TABLE ci_child (id CASELESS, n int);
		CREATE TABLE cs (id EXACT PRIMARY KEY); CREATE TABLE cs_child (id EXACT, n int);
		INSERT INTO ci VALUES ('a'), ('B'), ('k1'); INSERT INTO cs VALUES ('k1'), ('K1');
		INSERT INTO ci_child VALUES ('k1', 1), ('K1', 2), ('b', 3), ('orphan', 4), (NULL, 5); INSERT INTO cs_child SELECT * FROM ci_child`)
	open := func(table string) readers.Reader {
		root := Select(t, db.Store, table, "id")
		Join(root, Select(t, db.Store, table+"_child", "n"), "id", "id")
		return Open(t, db.Store, root, 1)
	}
	agree(t, open("ci"), Addresses("a", "B", "k1", "K1", "orphan"), `("a" [])`, `("B" [(3)])`, `("k1" [(1) (2)])`)
	agree(t, open("cs"), Addresses("k1", "K1"), `("k1" [(1)])`, `("K1" [(2)])`)

	apart := Addresses("K1", "k1")
	for i := range 2000 {
		apart = append(apart, Values(fmt.Sprint("Z", i)))
	}
	assert.Len(t, Get(t, open("ci"), apart, false), 1, "two spellings, in different queries, find one record")
}

func parentsShareChildren(t *testing.T, db SQL) {
	db.run(`CREATE TABLE tagged (id int PRIMARY KEY, tag CASELESS); CREATE TABLE tag (name CASELESS, n int);
		INSERT INTO tagged VALUES (1, 'k1'), (2, 'K1'), (3, 'k1'), (4, NULL); INSERT INTO tag VALUES ('k1', 7), ('K1', 8), (NULL, 9)`)
	root := Select(t, db.Store, "tagged", "id")
	Join(root, Select(t, db.Store, "tag", "n"), "name", "tag")
	agree(t, Open(t, db.Store, root, 1), Addresses(1, 2, 3, 4), "(1 [(7) (8)])", "(2 [(7) (8)])", "(3 [(7) (8)])", "(4 [])")

	root = Select(t, db.Store, "tagged", "tag")
	Join(root, Select(t, db.Store, "tag", "n"), "name", "tag")
	agree(t, Open(t, db.Store, root, 1), Addresses("k1", nil), `("k1" [(7) (8)])`, `("K1" [(7) (8)])`, `("k1" [(7) (8)])`, "(null [])")
}

func whereAndExpressions(t *testing.T, db SQL) {
	db.run(`CREATE TABLE soft (id int PRIMARY KEY, gone int, n int); CREATE TABLE soft_child (id int PRIMARY KEY, n int, gone int);
		INSERT INTO soft VALUES (1, 0, 5), (2, 1, 6), (3, NULL, 5); INSERT INTO soft_child VALUES (10, 5, 0), (11, 5, 1), (12, 6, 0)`)
	root := Select(t, db.Store, "soft", "(CONCAT('c:', id))", "(soft.n * 2)")
	root.Where = "gone = 0 OR id = 99 -- live"
	Join(root, Select(t, db.Store, "soft_child", "(id + n)"), "n", "n").Where = "gone = 0 OR id = 99"
	agree(t, Open(t, db.Store, root, 1), Addresses("c:1", "c:2", "c:3", "😀"), `("c:1" 10 [(15)])`, `deleted("c:2" 12 [(18)])`, `deleted("c:3" 10 [(15)])`)
	assert.Equal(t, model.Text, root.Columns[0].Type.Kind)
	assert.Equal(t, model.Int, root.Columns[1].Type.Kind)
}

func badSQL(t *testing.T, db SQL) {
	root := Select(t, db.Store, "thousand", "n", "(n + 1)", "(nope + 1)", "(COUNT(*))", "(n + ?)")
	child := Join(root, Select(t, db.Store, "digit", "d"), "d", "missing")
	child.Where = "d = = 1"
	_, err := db.Store.Open(t.Context(), &readers.Shape{Root: root, Address: []int{0}})
	var joined interface{ Unwrap() []error }
	require.ErrorAs(t, err, &joined)
	var blamed []*readers.Column
	for _, problem := range joined.Unwrap() {
		var shape *readers.ShapeError
		require.True(t, errors.As(problem, &shape), problem)
		assert.NotContains(t, shape.Error(), "\n")
		blamed = append(blamed, shape.Column)
	}
	assert.Equal(t, append(slices.Clone(root.Columns[2:]), nil, nil), blamed)
	assert.ErrorContains(t, err, "nope")
}

func noPrimaryKey(t *testing.T, db SQL) {
	db.run(`CREATE TABLE heap (a int, b int); CREATE VIEW heap_view AS SELECT a, b FROM heap;
		INSERT INTO heap VALUES (1, 1), (1, 1), (1, 1), (1, NULL), (NULL, 2), (NULL, NULL), (2, 1), (3, 0)`)
	addresses := [][]model.Value{Values(1, 1), Values(1, nil), Values(nil, 2), Values(nil, nil), Values(2, 1), Values(3, 0)}
	for _, table := range []string{"heap", "heap_view"} {
		agree(t, Open(t, db.Store, Select(t, db.Store, table, "a", "b"), 2), addresses,
			"(1 1)", "(1 1)", "(1 1)", "(1 null)", "(null 2)", "(null null)", "(2 1)", "(3 0)")
	}
}

func manyAddresses(t *testing.T, db SQL) {
	var addresses [][]model.Value
	for i := range 70_000 {
		addresses = append(addresses, Values(i-30_000))
	}
	assert.Len(t, Get(t, Open(t, db.Store, Select(t, db.Store, "thousand", "n"), 1), addresses, false), 1000)
}

// narrowsToOneRow has an expression that fails on one row.
func narrowsToOneRow(t *testing.T, db SQL) {
	reader := Open(t, db.Store, Select(t, db.Store, "thousand", "n", "(SELECT d FROM digit WHERE d = 0 OR n = 617)"), 1)
	var records Records
	lost := 0
	Drain(t, []readers.Part{nil}, func(part readers.Part) ([]readers.Part, error) {
		parts, _, err := reader.Scan(t.Context(), part, 5000, records.Visit)
		if err == nil {
			return parts, nil
		}
		assert.NoError(t, errors.Unwrap(err), "the error blames the rows")
		if parts, err = reader.Narrow(t.Context(), part); parts == nil {
			lost++
		}
		return parts, err
	})
	assert.Equal(t, 1, lost)
	assert.Len(t, records, 999)
}

func heavyRows(t *testing.T, db SQL) {
	shape := func() readers.Reader {
		root := Select(t, db.Store, "thousand", "n", "(REPEAT('x', CASE WHEN n < 400 THEN 100000 WHEN n = 900 THEN 12000000 ELSE 1 END))")
		return Open(t, db.Store, root, 1)
	}
	reader, seen := shape(), map[int64]int{}
	count := func(record *readers.Record) { seen[record.Row.Items[0].I]++ }
	Drain(t, []readers.Part{nil}, func(part readers.Part) ([]readers.Part, error) {
		before := len(seen)
		parts, stats, err := reader.Scan(t.Context(), part, 10_000, count)
		assert.True(t, stats.Bytes < 11<<20 || len(seen) <= before+1, "%d bytes at once", stats.Bytes)
		return parts, err
	})
	var addresses [][]model.Value
	for i := range 1000 {
		addresses = append(addresses, Values(i))
	}
	_, err := shape().Get(t.Context(), addresses, false, count)
	require.NoError(t, err)
	for i := range int64(1000) {
		require.Equal(t, 2, seen[i], "row %d", i)
	}
}

func manyChildren(t *testing.T, db SQL) {
	db.run("CREATE VIEW crowd AS SELECT 3 AS owner, n, REPEAT('y', 100) AS padding FROM thousand, digit a, digit b")
	root := Select(t, db.Store, "digit", "d")
	Join(root, Select(t, db.Store, "crowd", "n", "padding"), "owner", "d")
	sizes := map[int64]int{}
	_, err := Open(t, db.Store, root, 1).Get(t.Context(), Addresses(2, 3), true, func(record *readers.Record) {
		sizes[record.Row.Items[0].I] += len(record.Row.Items[1].Items)
	})
	require.NoError(t, err)
	assert.Equal(t, map[int64]int{2: 0, 3: 100_000}, sizes)
}

func snapshotIsConsistent(t *testing.T, db SQL) {
	db.run("CREATE TABLE pair_a (id int PRIMARY KEY, n int); CREATE TABLE pair_b (id int PRIMARY KEY, n int);" +
		"INSERT INTO pair_a VALUES (1, 0); INSERT INTO pair_b VALUES (1, 0)")
	root := Select(t, db.Store, "pair_a", "id", "n")
	Join(root, Select(t, db.Store, "pair_b", "n"), "id", "id")
	reader := Open(t, db.Store, root, 1)
	written := make(chan struct{})
	go func() {
		defer close(written)
		for range 150 {
			db.Exec("BEGIN; UPDATE pair_a SET n = n + 1; UPDATE pair_b SET n = n + 1; COMMIT")
		}
	}()
	for writing := true; writing; {
		select {
		case <-written:
			writing = false
		default:
		}
		_, err := reader.Get(t.Context(), Addresses(1), true, func(record *readers.Record) {
			assert.Equal(t, record.Row.Items[1].I, record.Row.Items[2].Items[0].Items[0].I)
		})
		assert.NoError(t, err)
	}
	assert.Equal(t, []string{"(1 150 [(150)])"}, Get(t, reader, Addresses(1), true))
}

func changedKeyIsRefused(t *testing.T, db SQL) {
	db.run("CREATE TABLE rekeyed (a int, b int); INSERT INTO rekeyed VALUES (1, 3), (2, 2), (3, 1)")
	open := func() readers.Reader { return Open(t, db.Store, Select(t, db.Store, "rekeyed", "a"), 1) }
	parts, _, err := open().Scan(t.Context(), nil, 1, new(Records).Visit)
	require.NoError(t, err)
	db.run("ALTER TABLE rekeyed ADD PRIMARY KEY (b)")
	_, _, err = open().Scan(t.Context(), parts[0], 1, new(Records).Visit)
	assert.ErrorIs(t, err, readers.ErrRefused)
}
