package repair_test

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"crosscheck/internal/store"
)

const (
	names      = `CREATE TABLE src (id int PRIMARY KEY, name text, city text);`
	namesTable = `CREATE TABLE dst (id int PRIMARY KEY, name text, city text, note text)`
	namesCheck = `
		model: {key: {id: int}, fields: {name: text, city: text}}
		source: {connection: pg, table: src}
		target: {connection: cql, table: dst}`
	// past and future are write times in 2023 and 2096.
	past, future int64 = 1_700_000_000_000_000, 4_000_000_000_000_000
)

// cql returns the rows of a SELECT JSON.
func (b bench) cql(query string) (rows []string) {
	b.T.Helper()
	iter := b.Cassandra.Session.Query(query).Iter()
	for row := ""; iter.Scan(&row); {
		rows = append(rows, row)
	}
	require.NoError(b.T, iter.Close())
	return rows
}

func (b bench) number(query string) (n int64) {
	b.T.Helper()
	require.NoError(b.T, b.Cassandra.Session.Query(query).Scan(&n))
	return n
}

func TestCellsAreWrittenJustAfterWhatTheyReplace(t *testing.T) {
	b := onCassandra(t, names+`INSERT INTO src VALUES (1, 'new', 'same'), (2, NULL, 'new'), (3, 'new', 'new'), (4, NULL, NULL), (5, 'a', 'new')`, []string{
		namesTable + ` WITH default_time_to_live = 500000`,
		fmt.Sprint(`UPDATE dst USING TTL 90000 AND TIMESTAMP `, past, ` SET name = 'old' WHERE id = 1`),
		fmt.Sprint(`UPDATE dst USING TTL 0 AND TIMESTAMP `, past+50, ` SET city = 'same', note = 'mine' WHERE id = 1`),
		fmt.Sprint(`UPDATE dst USING TTL 0 AND TIMESTAMP `, future, ` SET name = 'old', city = 'old' WHERE id = 2`),
		`UPDATE dst SET name = 'the only cell' WHERE id = 4`,
		`UPDATE dst USING TTL 90000 AND TIMESTAMP 7 SET name = 'a' WHERE id = 5`,
	}, namesCheck)
	assert.Equal(t, store.RepairCounts{Inserts: 1, Updates: 4, Repaired: 5}, b.mend())

	assert.Equal(t, past+1, b.number(`SELECT WRITETIME(name) FROM dst WHERE id = 1`))
	assert.InDelta(t, 89_500, b.number(`SELECT TTL(name) FROM dst WHERE id = 1`), 500)
	assert.Equal(t, past+50, b.number(`SELECT WRITETIME(city) FROM dst WHERE id = 1`), "a cell that is right is not written")
	assert.Equal(t, []string{`{"note": "mine"}`}, b.cql(`SELECT JSON note FROM dst WHERE id = 1`))
	assert.Equal(t, future+1, b.number(`SELECT WRITETIME(city) FROM dst WHERE id = 2`))
	assert.Zero(t, b.number(`SELECT TTL(city) FROM dst WHERE id = 2`), "a cell without a TTL does not get the table's")
	assert.InDelta(t, 499_500, b.number(`SELECT TTL(name) FROM dst WHERE id = 3`), 500)
	assert.EqualValues(t, 8, b.number(`SELECT WRITETIME(city) FROM dst WHERE id = 5`), "write times that are versions stay versions")
	assert.InDelta(t, 89_500, b.number(`SELECT TTL(city) FROM dst WHERE id = 5`), 500, "a new cell lives as long as its row")

	b.Cassandra.Exec(`DELETE name, city, note FROM dst WHERE id = 1`)
	assert.Empty(t, b.cql(`SELECT JSON id FROM dst WHERE id = 1`), "an update leaves no row marker")
}

func TestALaterApplicationWriteWins(t *testing.T) {
	b := onCassandra(t, names+`INSERT INTO src VALUES (1, 'stale'), (2, 'stale'), (3, 'stale'), (5, 'stale')`, []string{
		namesTable,
		fmt.Sprint(`INSERT INTO dst (id, name) VALUES (1, 'old') USING TIMESTAMP `, past),
		fmt.Sprint(`INSERT INTO dst (id, name) VALUES (4, 'extra') USING TIMESTAMP `, past),
	}, namesCheck)
	b.sweep()
	// These writes were stamped before the repair began, and arrive after it has read.
	onItsWay := time.Now().UnixMicro()
	counts := b.repairAround(destroy, func() {
		b.Postgres.Exec(`UPDATE src SET name = 'newer' WHERE id < 3; DELETE FROM src WHERE id = 3; INSERT INTO src VALUES (4, 'newer')`)
		for id, at := range map[int]int64{1: past + 2, 2: onItsWay, 4: past + 2} {
			b.Cassandra.Exec(`INSERT INTO dst (id, name) VALUES (?, 'newer') USING TIMESTAMP ?`, id, at)
		}
		b.Cassandra.Exec(`DELETE FROM dst USING TIMESTAMP ? WHERE id = 3`, onItsWay)
	})
	assert.Equal(t, store.RepairCounts{Inserts: 3, Updates: 1, Deletes: 1, Repaired: 1, Overtaken: 4}, counts)
	b.Postgres.Exec(`UPDATE src SET name = 'newer' WHERE id = 5`)
	b.Cassandra.Exec(`UPDATE dst USING TIMESTAMP ? SET name = 'newer' WHERE id = 5`, onItsWay)
	assert.Equal(t, store.Counts{Selected: 4, Match: 4}, b.sweep())
}

func TestAWriteHiddenByATombstoneIsNotRepaired(t *testing.T) {
	b := onCassandra(t, names+`INSERT INTO src SELECT i, 'a', 'b' FROM generate_series(1, 5) i`, []string{
		namesTable,
		fmt.Sprint(`DELETE FROM dst USING TIMESTAMP `, future, ` WHERE id = 1`),
		fmt.Sprint(`DELETE city FROM dst USING TIMESTAMP `, future, ` WHERE id = 2`),
		`DELETE FROM dst WHERE id = 3`,
		`INSERT INTO dst (id, name, city) VALUES (4, 'a', 'b')`, `DELETE city FROM dst WHERE id = 4`,
		`INSERT INTO dst (id, name) VALUES (5, 'differs, and is then deleted')`,
	}, namesCheck)
	b.sweep()
	b.Cassandra.Exec(`DELETE FROM dst WHERE id = 5`)
	assert.Equal(t, store.RepairCounts{Inserts: 4, Updates: 1, Repaired: 3, NotRepaired: 2}, b.repair(apply))
	assert.Contains(t, b.left()["1"], "tombstone")
	assert.Contains(t, b.left()["2"], "tombstone")
	assert.Len(t, b.Open("c"), 2)
	assert.EqualValues(t, 2, b.repair(apply).NotRepaired)
	assert.Empty(t, b.cql(`SELECT JSON id FROM dst WHERE id = 1`))
}

func TestADeleteCoversUnmappedCellsAndBareRows(t *testing.T) {
	b := onCassandra(t, names, []string{
		`CREATE TABLE dst (id int PRIMARY KEY, name text, city text, note text, tags set<text>)`,
		fmt.Sprint(`INSERT INTO dst (id, name) VALUES (1, 'a') USING TIMESTAMP `, past),
		`UPDATE dst SET note = 'later' WHERE id = 1`, `UPDATE dst SET tags = tags + {'latest'} WHERE id = 1`,
		`INSERT INTO dst (id) VALUES (2)`,
	}, namesCheck)
	assert.Equal(t, store.RepairCounts{Deletes: 2, Repaired: 2}, b.mend())
	assert.Empty(t, b.cql(`SELECT JSON id FROM dst`))
}

func TestNewRowsGetTheDeclaredTTL(t *testing.T) {
	b := onCassandra(t, `
		CREATE TABLE src (id int PRIMARY KEY, at timestamptz);
		INSERT INTO src VALUES (1, now() - interval '8 days'), (2, now() - interval '11 days')`,
		[]string{`CREATE TABLE dst (id int PRIMARY KEY, at timestamp)`}, `
		model: {key: {id: int}, fields: {at: timestamp}}
		source: {connection: pg, table: src}
		target: {connection: cql, table: dst, ttl: {after: 10d, since: at}}`)
	assert.Equal(t, store.RepairCounts{Inserts: 1, Repaired: 1}, b.mend())
	assert.InDelta(t, 2*86400-300, b.number(`SELECT TTL(at) FROM dst WHERE id = 1`), 305)
}

func TestFrozenValuesKeepWhatIsNotMapped(t *testing.T) {
	b := onCassandra(t, `
		CREATE TABLE src (id int PRIMARY KEY, doc jsonb);
		INSERT INTO src SELECT i, '{"city": "new", "lines": [{"city": "x", "zip": 2}, {"city": "z", "zip": 3}], "pair": 5, "tags": ["b", "a"]}'
		FROM generate_series(1, 2) i`, []string{
		`CREATE TYPE place (city text, zip int, rent decimal)`,
		`CREATE TABLE dst (id int PRIMARY KEY, home frozen<place>, lines frozen<list<place>>, pair tuple<int, text>, tags frozen<set<text>>)`,
		`INSERT INTO dst (id, home, lines, pair) VALUES (1, {city: 'old', zip: 1, rent: 7.50}, [{city: 'y'}, {city: 'x', zip: 1, rent: 1.0}], (4, 'mine'))`,
	}, `
		model:
			key: {id: int}
			fields: {city: text, pair: int, tags: {type: list, of: text}, lines: {type: list, match: [city], fields: {city: text, zip: int}}}
		source: {connection: pg, table: src, map: {city: doc.city, pair: doc.pair, tags: doc.tags, lines: doc.lines}}
		target: {connection: cql, table: dst, map: {city: home.city, pair: pair.0}}`)
	b.mend()
	assert.Equal(t, []string{`{"id": 1, "home": {"city": "new", "zip": 1, "rent": 7.50}, "lines": [{"city": "x", "zip": 2, "rent": 1.0}, ` +
		`{"city": "z", "zip": 3, "rent": null}], "pair": [5, "mine"], "tags": ["a", "b"]}`}, b.cql(`SELECT JSON * FROM dst WHERE id = 1`))
}

func TestCollectionsThatAreNotFrozen(t *testing.T) {
	b := onCassandra(t, `
		CREATE TABLE src (id int PRIMARY KEY, doc jsonb);
		INSERT INTO src SELECT i, '{"l": [1, 2], "s": ["a", "b"], "m": {"a": 1, "b": 2}, "zip": 5}' FROM generate_series(1, 4) i`, []string{
		`CREATE TYPE place (city text, street text, zip int)`,
		`CREATE TABLE dst (id int PRIMARY KEY, l list<int>, s set<text>, m map<text, int>, home place)`,
		// Row 1 has wrong elements, row 2 has lost some to tombstones, row 3 is missing, and row 4 is bare.
		fmt.Sprint(`INSERT INTO dst (id, l, s, m, home) VALUES (1, [1, 9], {'a', 'z'}, {'a': 1, 'b': 9, 'z': 9}, {city: 'mine'}) USING TTL 90000 AND TIMESTAMP `, past),
		fmt.Sprint(`UPDATE dst USING TIMESTAMP `, past+50, ` SET home.zip = 9 WHERE id = 1`),
		`INSERT INTO dst (id, l, s, m, home) VALUES (2, [1, 2], {'a', 'b'}, {'a': 1, 'b': 2}, {city: 'mine', zip: 5})`,
		`UPDATE dst SET l = null, s = s - {'b'}, m = m - {'b'}, home.zip = null WHERE id = 2`,
		`INSERT INTO dst (id) VALUES (4)`,
	}, `
		model: {key: {id: int}, fields: {l: {type: list, of: int, ordered: true}, s: {type: list, of: text}, m: {type: map, of: int}, zip: int}}
		source: {connection: pg, table: src, map: {l: doc.l, s: doc.s, m: doc.m, zip: doc.zip}}
		target: {connection: cql, table: dst, map: {zip: home.zip}}`)
	if b.Cassandra.Major() < 5 {
		b.sweep()
		assert.Equal(t, store.RepairCounts{Inserts: 1, Updates: 2, Repaired: 3, Refused: 1}, b.repair(apply))
		assert.Contains(t, b.left()["1"], "before Cassandra 5.0")
		return
	}
	b.mend()
	assert.Equal(t, []string{fmt.Sprintf(`{"l": [%d, %[1]d], "m": [%d, %[1]d], "zip": %[3]d, "city": "mine"}`, past+1, past, past+51)},
		b.cql(`SELECT JSON WRITETIME(l) AS l, WRITETIME(m) AS m, WRITETIME(home.zip) AS zip, home.city AS city FROM dst WHERE id = 1`))
	var list, set []int
	require.NoError(t, b.Cassandra.Session.Query(`SELECT TTL(l), TTL(s) FROM dst WHERE id = 1`).Scan(&list, &set))
	assert.InDeltaSlice(t, []int{89_500, 89_500, 89_500, 89_500}, append(list, set...), 500)
}

func TestAMisplacedRowMovesWithItsDocument(t *testing.T) {
	b := onCassandra(t, names+`INSERT INTO src VALUES (1, 'a', 'Oslo'), (2, 'b', 'Oslo')`, []string{
		`CREATE TABLE dst (city text, id int, doc text, shared text STATIC, PRIMARY KEY (city, id))`,
		`INSERT INTO dst (city, id, doc) VALUES ('Bonn', 1, '{"name": "a", "mine": 1.0}') USING TTL 90000`,
		`INSERT INTO dst (city, id, doc, shared) VALUES ('Bonn', 2, '{"name": "b"}', 'stays')`,
		fmt.Sprint(`DELETE FROM dst USING TIMESTAMP `, future, ` WHERE city = 'Oslo' AND id = 2`),
	}, `
		model: {key: {id: int}, fields: {name: text, city: text}}
		source: {connection: pg, table: src}
		target: {connection: cql, table: dst, locate: {city: city}, map: {name: doc.name}}`)
	b.sweep()
	assert.Equal(t, store.RepairCounts{Inserts: 2, Deletes: 1, Repaired: 1, NotRepaired: 1}, b.repair(destroy))
	assert.ElementsMatch(t, []string{
		`{"city": "Oslo", "id": 1, "shared": null, "doc": "{\"name\": \"a\", \"mine\": 1.0}"}`,
		`{"city": "Bonn", "id": 2, "shared": "stays", "doc": "{\"name\": \"b\"}"}`, // Its only copy.
	}, b.cql(`SELECT JSON * FROM dst`))
	assert.InDelta(t, 89_500, b.number(`SELECT TTL(doc) FROM dst WHERE city = 'Oslo'`), 500)
}

func TestAMisplacedRowStaysWhileAnUnreadColumnHoldsAValue(t *testing.T) {
	b := onCassandra(t, names+`INSERT INTO src VALUES (1, 'a', 'Oslo'), (2, 'b', 'Oslo')`, []string{
		`CREATE TABLE dst (city text, id int, name text, note text, PRIMARY KEY (city, id))`,
		`INSERT INTO dst (city, id, name, note) VALUES ('Bonn', 1, 'a', 'mine')`,
		`INSERT INTO dst (city, id, name) VALUES ('Bonn', 2, 'b')`,
	}, `
		model: {key: {id: int}, fields: {name: text, city: text}}
		source: {connection: pg, table: src}
		target: {connection: cql, table: dst, locate: {city: city}}`)
	b.sweep()
	assert.Equal(t, store.RepairCounts{Inserts: 2, Deletes: 1, Repaired: 1, NotRepaired: 1}, b.repair(destroy))
	assert.Equal(t, store.Counts{Selected: 2, Match: 1, Extra: 1}, b.sweep())
	assert.Equal(t, store.RepairCounts{Refused: 1}, b.repair(destroy))
	assert.Contains(t, b.left()["1"], "cannot copy, its note")
	assert.Equal(t, []string{`{"note": "mine"}`}, b.cql(`SELECT JSON note FROM dst WHERE city = 'Bonn'`))
}

func TestWhatWasWrittenAfterAFileStays(t *testing.T) {
	b := onCassandra(t, names, []string{
		namesTable,
		fmt.Sprint(`INSERT INTO dst (id, name) VALUES (1, 'older') USING TIMESTAMP `, past),
		`UPDATE dst SET note = 'later, in another cell' WHERE id = 1`,
		`INSERT INTO dst (id, name) VALUES (2, 'later')`,
		`DELETE FROM dst WHERE id = 3`,
		`INSERT INTO dst (id, name) VALUES (5, 'later')`,
	}, `
		model: {key: {id: int}, fields: {name: text}}
		source: {file: names.csv}
		target: {connection: cql, table: dst}`)
	file := filepath.Join(filepath.Dir(b.File), "names.csv")
	require.NoError(t, os.WriteFile(file, []byte("id,name\n1,file\n2,file\n3,file\n4,file\n"), 0o600))
	require.NoError(t, os.Chtimes(file, time.Time{}, time.Now().Add(-time.Hour)))
	b.sweep()
	assert.Equal(t, store.RepairCounts{Inserts: 2, Updates: 1, Repaired: 2, NotRepaired: 1, Refused: 2}, b.repair(destroy))
	assert.Contains(t, b.left()["2"], "the target was written after")
	assert.ElementsMatch(t, []string{
		`{"id": 1, "name": "file"}`, `{"id": 2, "name": "later"}`, `{"id": 4, "name": "file"}`, `{"id": 5, "name": "later"}`,
	}, b.cql(`SELECT JSON id, name FROM dst`))

	require.NoError(t, os.Chtimes(file, time.Time{}, time.Now()))
	assert.EqualValues(t, 3, b.mend().Repaired)
}

func TestABrokenDocumentIsReplacedOnlyWithDelete(t *testing.T) {
	b := onCassandra(t, names+`INSERT INTO src VALUES (1, 'a'), (2, 'b'), (3, 'c')`, []string{
		`CREATE TABLE dst (id int PRIMARY KEY, doc text)`,
		`INSERT INTO dst (id, doc) VALUES (1, '{"name": "a", "mine": ')`,
		`INSERT INTO dst (id, doc) VALUES (2, '["mine"]')`,
		`INSERT INTO dst (id, doc) VALUES (3, '')`,
	}, `
		model: {key: {id: int}, fields: {name: text}}
		source: {connection: pg, table: src}
		target: {connection: cql, table: dst, map: {name: doc.name}}`)
	b.sweep()
	assert.Equal(t, store.RepairCounts{Updates: 1, Repaired: 1, Refused: 2}, b.repair(apply))
	assert.Contains(t, b.left()["1"], "needs --delete")
	assert.Contains(t, b.CLI(2, "repair", "c", "--apply", "--delete", "--max-deletes", "1").Stderr.String(), "2 rows would be deleted or replaced")
	assert.Equal(t, store.RepairCounts{Replaces: 2, Repaired: 2}, b.mend())
}

func TestWhatCassandraCannotWriteSafelyIsRefusedByName(t *testing.T) {
	b := onCassandra(t, `CREATE TABLE src (id int PRIMARY KEY, line int, n int)`, []string{
		`CREATE TABLE counted (id int PRIMARY KEY, n counter)`,
		`CREATE TABLE wide (id int, line int, n int STATIC, PRIMARY KEY (id, line))`,
	}, namesCheck)
	for _, c := range []struct{ key, table, why string }{
		{"id: int", "counted", "the counter n"},
		{"id: int", "wide", "leaves out the clustering column line"},
		{"id: int, line: int", "wide", "the static column n"},
	} {
		b.configure(`
		model: {key: {` + c.key + `}, fields: {n: int}}
		source: {connection: pg, table: src}
		target: {connection: cql, table: ` + c.table + `}`)
		_, err := b.Try(b.request(planOnly))
		assert.ErrorContains(t, err, c.why)
	}
}
