package mysql_test

import (
	"fmt"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"crosscheck/model"
	"crosscheck/readers"
	"crosscheck/readers/mysql"
	"crosscheck/readers/readertest"
)

func number(text string) model.Value { return model.Value{Kind: model.Number, B: []byte(text)} }

// Each table holds neighbours that a careless bind or bound would confuse.
func TestKeysBindAsTheirColumn(t *testing.T) {
	t.Parallel()
	db, store := setUp(t, "SELECT 1")
	local := func(nanos int32) model.Value { return model.Value{Kind: model.Local, I: 86400, Nanos: nanos} }
	for i, c := range []struct {
		column, rows string
		ask          []any
		want         string
	}{
		{"VARCHAR(20)", "'9007199254740992';'9007199254740993';'10';'9'", []any{"9007199254740993", 9, "\xff"}, `"9007199254740993"`},
		{"VARCHAR(9) CHARACTER SET latin1", "'?';'é';'Z';'a'", []any{"😀", "я", "é"}, `"é"`},
		{"VARCHAR(9) CHARACTER SET utf8mb3", "'?';'я'", []any{"😀", "я"}, `"я"`},
		{"VARCHAR(9) CHARACTER SET ascii", "'?';'a'", []any{"é", "a"}, `"a"`},
		{"VARCHAR(9) CHARACTER SET cp1251", "'я';'a'", []any{"😀", "я"}, `"я"`},
		{"BIGINT UNSIGNED", "0;18446744073709551614;18446744073709551615", []any{-1, number("18446744073709551614"), number("1e30")}, "18446744073709551614"},
		{"BIGINT", "-1;2;9223372036854775807", []any{number("18446744073709551615"), number("1.5"), -1}, "-1"},
		{"TINYINT", "127;1", []any{1 << 40, 1}, "1"},
		{"YEAR", "2024;1999", []any{24, 1999}, "1999"},
		{"DECIMAL(30,2)", "9007199254740992;9007199254740993;7.5", []any{9007199254740993, number("7.501"), number("NaN"), number("1e70")}, "9007199254740993.00"},
		{"FLOAT", "0.1;0.2;16777216", []any{number("0.1"), number("1e300")}, "0.1"},
		{"BIT(8)", "1;49;200", []any{1}, "1"},
		{"ENUM('z','b','y','a')", "'z';'b';'y';'a'", []any{"b", "nope", "1"}, `"b"`},
		{"SET('z','a')", "'';'z';'a';'z,a'", []any{"z,a", "nope"}, `"z,a"`},
		{"DATETIME", "0;'1970-01-00';'1970-01-02';'1970-01-02 00:00:01';'1970-02-31'", []any{local(0), local(600_000_000)}, "1970-01-02 00:00:00"},
		{"TIME", "'-01:00';'9:00';'100:00'", []any{model.Value{Kind: model.Time, I: int64(100 * time.Hour)}}, "100:00:00"},
	} {
		t.Run(c.column, func(t *testing.T) {
			table, rows := fmt.Sprint("keyed", i), strings.Split(c.rows, ";")
			db.Exec(fmt.Sprintf("CREATE TABLE %[1]s (id %[2]s PRIMARY KEY); INSERT INTO %[1]s VALUES (%[3]s)", table, c.column, strings.Join(rows, "), (")))
			reader := readertest.Open(t, store, readertest.Select(t, store, table, "id"), 1)
			assert.Equal(t, []string{"(" + c.want + ")"}, readertest.Get(t, reader, readertest.Addresses(c.ask...), false))
			whole := readertest.Scan(t, reader, 100)
			assert.Len(t, whole, len(rows))
			assert.Equal(t, whole, readertest.Scan(t, reader, 1))
		})
	}
}

// A list with two spellings of one key must not find its rows twice.
func TestLongListsFindEachRowOnce(t *testing.T) {
	t.Parallel()
	db, store := setUp(t, "SELECT 1")
	for i, c := range []struct {
		collation string
		twins     []any
	}{
		{"utf8mb4_general_ci", nil},
		{"utf8mb4_general_ci", []any{"E1"}},
		{"utf8mb4_general_ci", []any{"é1"}},
		{"utf8mb4_bin", []any{"e1 "}},
		{"utf8mb4_unicode_ci", []any{"e\x011"}},
		{"utf8mb4_roman_ci", []any{"j1"}},
	} {
		parent, child := fmt.Sprint("parent", i), fmt.Sprint("child", i)
		db.Exec(fmt.Sprintf(`CREATE TABLE %[1]s (id VARCHAR(9) COLLATE %[3]s PRIMARY KEY); INSERT INTO %[1]s VALUES ('e1'), ('i1'), ('x');
			CREATE TABLE %[2]s (id VARCHAR(9) COLLATE %[3]s, n INT, KEY (id)); INSERT INTO %[2]s VALUES ('e1', 1), ('i1', 2), ('i1', 3)`, parent, child, c.collation))
		root := readertest.Select(t, store, parent, "id")
		readertest.Join(root, readertest.Select(t, store, child, "n"), "id", "id").Where = "n < 3"
		keys := append([]any{"e1", "i1", "2", "3", "4", "5", "6", "7", "8"}, c.twins...)
		assert.Equal(t, []string{`("e1" [(1)])`, `("i1" [(2)])`},
			readertest.Get(t, readertest.Open(t, store, root, 1), readertest.Addresses(keys...), false), "%v", c)
	}
}

func TestPlainCollationsTellVisibleASCIIApart(t *testing.T) {
	t.Parallel()
	var rows []string
	for c := '!'; c <= '~'; c++ {
		if c < 'A' || c > 'Z' {
			rows = append(rows, fmt.Sprintf("(%d)", c))
		}
	}
	db, store := setUp(t, "CREATE TABLE code (n INT PRIMARY KEY); INSERT INTO code VALUES "+strings.Join(rows, ", "))
	for _, collation := range mysql.PlainCollations {
		if db.IsMariaDB() && strings.Contains(collation, "0900") {
			continue
		}
		// No text of one or two characters equals another, or the empty one.
		distinct := fmt.Sprintf(`(SELECT COUNT(DISTINCT text COLLATE %s) FROM (SELECT CHAR(a.n, b.n USING utf8mb4) AS text FROM code a, code b
			UNION ALL SELECT CHAR(n USING utf8mb4) FROM code UNION ALL SELECT '') texts)`, collation)
		reader := readertest.Open(t, store, readertest.Select(t, store, "code", "n", distinct), 1)
		assert.Equal(t, []string{fmt.Sprintf("(33 %d)", len(rows)*len(rows)+len(rows)+1)}, readertest.Get(t, reader, readertest.Addresses(33), false), collation)
	}
}

func TestIntegersAfterNullsAndHugeOnes(t *testing.T) {
	t.Parallel()
	_, store := setUp(t, `CREATE TABLE item (id INT PRIMARY KEY, a INT, b BIGINT UNSIGNED, c VARCHAR(3));
		INSERT INTO item VALUES (1, 7, 8, 'x'), (2, NULL, 18446744073709551615, NULL), (3, -9, 10, ''), (4, NULL, NULL, NULL)`)
	reader := readertest.Open(t, store, readertest.Select(t, store, "item", "id", "a", "b", "c"), 1)
	assert.Equal(t, []string{`(1 7 8 "x")`, "(2 null 18446744073709551615 null)", `(3 -9 10 "")`, "(4 null null null)"}, readertest.Scan(t, reader, 10))
}

func TestChildrenJoinAcrossTypes(t *testing.T) {
	t.Parallel()
	_, store := setUp(t, `CREATE TABLE parent (id INT PRIMARY KEY, code VARCHAR(9) COLLATE utf8mb4_bin UNIQUE, name VARCHAR(9) COLLATE utf8mb4_general_ci);
		CREATE TABLE child (id VARCHAR(9), code VARCHAR(9) COLLATE utf8mb4_bin, name VARCHAR(9) COLLATE utf8mb4_unicode_ci, changed INT);
		INSERT INTO parent VALUES (7, 'a', ''), (10, 'b', ''); INSERT INTO child VALUES ('007', 'a ', '', 5), ('10', 'B', '', 6)`)
	shape := func(column string) *readers.Table {
		root := readertest.Select(t, store, "parent", column)
		readertest.Join(root, readertest.Track(readertest.Select(t, store, "child", "changed"), "changed"), column, column)
		return root
	}
	assert.Equal(t, []string{"(10 [(6)])", "(7 [(5)])"}, readertest.Scan(t, readertest.Open(t, store, shape("id"), 1), 1))
	assert.Equal(t, []string{"(10)", "(7)"}, readertest.Changed(t, readertest.OpenLister(t, store, shape("id"), 1), nil, nil, 10))
	assert.Equal(t, []string{`("a" [(5)])`, `("b" [])`}, readertest.Get(t, readertest.Open(t, store, shape("code"), 1), readertest.Addresses("a", "b"), false))

	_, err := store.Open(t.Context(), &readers.Shape{Root: shape("name"), Address: []int{0}})
	assert.ErrorAs(t, err, new(*readers.ShapeError))
	assert.ErrorContains(t, err, "collations")
}

func TestWindowsPassOverZeroDates(t *testing.T) {
	t.Parallel()
	_, store := setUp(t, `CREATE TABLE item (id INT PRIMARY KEY, changed DATETIME NOT NULL, KEY (changed));
		INSERT INTO item VALUES (1, 0), (2, '2024-02-00'), (3, '2024-02-00'), (4, '2024-03-01')`)
	lister := readertest.OpenLister(t, store, readertest.Track(readertest.Select(t, store, "item", "id"), "changed"), 1)
	assert.Equal(t, []string{"(2)", "(3)", "(4)"}, readertest.Changed(t, lister, nil, new(time.Now()), 1))
}

const wideTable = `CREATE TABLE digit (d INT); INSERT INTO digit VALUES (0), (1), (2), (3), (4), (5), (6), (7), (8), (9);
	CREATE TABLE item (n INT, code VARCHAR(9) CHARACTER SET latin1, changed DATETIME(6), PRIMARY KEY (code, n), KEY (changed));
	INSERT INTO item SELECT a.d * 1000 + b.d * 100 + c.d * 10 + e.d, CONCAT('c', f.d), '2024-01-01' FROM digit a, digit b, digit c, digit e, digit f WHERE f.d < 3;
	CREATE TABLE child (n INT, code VARCHAR(9) CHARACTER SET latin1, seq INT, note VARCHAR(20), PRIMARY KEY (code, n, seq));
	INSERT INTO child SELECT n, code, d, 'a note of some size' FROM item, digit WHERE d < 2; ANALYZE TABLE item, child`

func wideShape(t testing.TB, store readers.Store) *readers.Table {
	root := readertest.Track(readertest.Select(t, store, "item", "n", "code", "changed"), "changed")
	readertest.Join(root, readertest.Select(t, store, "child", "seq", "note"), "n", "n", "code", "code")
	return root
}

func scattered(count int) (addresses [][]model.Value) {
	for i := range count {
		addresses = append(addresses, readertest.Values(i*7, fmt.Sprint("c", i%3)))
	}
	return addresses
}

// counting returns a store with one connection, whose session's counters so see all that it reads.
func counting(t *testing.T, statements string) (_ readers.Store, rowsRead func() int) {
	db, _ := setUp(t, statements)
	options := readertest.Options(t, db.URL)
	options.MaxConnections = 1
	store := open(t, options)
	status := "performance_schema.session_status"
	if db.IsMariaDB() {
		status = "information_schema.SESSION_STATUS"
	}
	counter := readertest.Open(t, store, readertest.Select(t, store, "digit", "d",
		"(SELECT CAST(SUM(VARIABLE_VALUE) AS SIGNED) FROM "+status+" WHERE LOWER(VARIABLE_NAME) LIKE 'handler_read%')"), 1)
	return store, func() int {
		n, err := strconv.Atoi(strings.Trim(readertest.Get(t, counter, readertest.Addresses(0), false)[0][2:], " )"))
		require.NoError(t, err)
		return n
	}
}

func TestATableWithoutAnIndexOnTheKeyIsReadOnce(t *testing.T) {
	t.Parallel()
	store, rowsRead := counting(t, wideTable+`; CREATE TABLE parent (id INT PRIMARY KEY); INSERT INTO parent SELECT DISTINCT n FROM item;
		CREATE TABLE note (id INT, kind INT, KEY (kind)); INSERT INTO note SELECT id, id % 5 FROM parent; ANALYZE TABLE parent, note`)
	root := readertest.Select(t, store, "parent", "id")
	readertest.Join(root, readertest.Select(t, store, "note", "kind"), "id", "id").Where = "kind = 1"
	reader := readertest.Open(t, store, root, 1)
	var addresses [][]model.Value
	for id := range 500 {
		addresses = append(addresses, readertest.Values(id))
	}
	before := rowsRead()
	assert.Len(t, readertest.Get(t, reader, addresses, false), 500)
	assert.Less(t, rowsRead()-before, 30_000)
}

func TestCompositeKeysUseTheIndex(t *testing.T) {
	t.Parallel()
	store, rowsRead := counting(t, wideTable)
	reader := readertest.Open(t, store, wideShape(t, store), 2)
	for _, count := range []int{1, 1000} {
		before := rowsRead()
		assert.Len(t, readertest.Get(t, reader, scattered(count), false), count)
		assert.Less(t, rowsRead()-before, 10_000)
	}
	before := rowsRead()
	assert.Len(t, readertest.Scan(t, reader, 700), 30_000)
	assert.Less(t, rowsRead()-before, 140_000, "each row is read once, and each key once more")

	before = rowsRead()
	assert.Len(t, readertest.Changed(t, readertest.OpenLister(t, store, wideShape(t, store), 2), new(time.Unix(0, 0)), nil, 700), 30_000)
	assert.Less(t, rowsRead()-before, 140_000, "paging through one change time does not start over")
}

func BenchmarkRead(b *testing.B) {
	_, store := setUp(b, wideTable)
	reader, ignore := readertest.Open(b, store, wideShape(b, store), 2), func(*readers.Record) {}
	b.Run("scan of 30000", func(b *testing.B) {
		b.ReportAllocs()
		for b.Loop() {
			readertest.Drain(b, []readers.Part{nil}, func(part readers.Part) ([]readers.Part, error) {
				parts, _, err := reader.Scan(b.Context(), part, 10_000, ignore)
				return parts, err
			})
		}
	})
	b.Run("get of 1000", func(b *testing.B) {
		b.ReportAllocs()
		addresses := scattered(1000)
		for b.Loop() {
			_, err := reader.Get(b.Context(), addresses, false, ignore)
			require.NoError(b, err)
		}
	})
}
