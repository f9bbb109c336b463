package sources_test

import (
	"fmt"
	"math/rand/v2"
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"crosscheck/internal/store"
	"crosscheck/internal/testenv"
	"crosscheck/job"
	"crosscheck/readers"
	"crosscheck/readers/mysql"
	"crosscheck/readers/postgres"
	"crosscheck/readers/readertest"
)

const (
	foldModel = `model: {key: {k: text}, fields: {note: text, gates: {type: list, of: int, ordered: true}}},
		target: {connection: pg, table: folded}, `
	foldedTable = `CREATE TABLE folded (k text PRIMARY KEY, note text, gates int[]);`
)

func TestEverySourceFoldsAlike(t *testing.T) {
	t.Parallel()
	rows := [][4]string{ // In time, a's gates are 1,1,2,2,2,3,1. Its last two rows tie.
		{"a", "02/01/25 09:00", "", "3"}, {"a", "31/12/24 23:00", "old", "1"}, {"b", "01/12/24 10:00", "only", ""},
		{"a", "01/01/25 10:00", "", "2"}, {"a", "01/01/25 12:00", "", "2"}, {"a", "", "oldest", "1"}, {"a", "01/01/25 11:00", "", ""},
		{"a", "01/01/25 13:00", "", "2"}, {"a", "01/02/25 08:00", "tied", "1"}, {"a", "01/02/25 08:00", "new", ""}, {"a", "01/02/25 09:00", " ", ""},
	}
	csv, values, objects := "k,stamp,note,gate\n", []string{}, []string{}
	for i, row := range rows {
		csv += strings.Join(row[:], ",") + "\n"
		values = append(values, fmt.Sprintf("(%d, '%s')", i, strings.Join(row[:], "', '")))
		objects = append(objects, fmt.Sprintf(`{"k": %q, "stamp": %q, "note": %q, "gate": %q}`, row[0], row[1], row[2], row[3]))
	}
	table := `CREATE TABLE event (id int PRIMARY KEY, k varchar(9), stamp text, note text, gate text); INSERT INTO event VALUES ` + strings.Join(values, ",")
	r, my := newRig(t), testenv.MySQL(t)
	r.Postgres.Exec(foldedTable + `INSERT INTO folded VALUES ('a', 'new', '{1,3,2,1}'), ('b', 'only', NULL);` + table)
	my.Exec(table)
	r.write("f.csv", csv)
	api := serve(t, func(w http.ResponseWriter, _ *http.Request) { fmt.Fprintf(w, "[%s]", strings.Join(objects, ",")) })

	const stamp = `{from: stamp, format: "%d/%m/%y %H:%M"}`
	from := "2025-01-15"
	for _, source := range []string{
		`connection: pg, table: event, changed: {sql: "to_timestamp(nullif(stamp, ''), 'DD/MM/YY HH24:MI')"}`,
		`connection: my, table: event, changed: {sql: "STR_TO_DATE(NULLIF(stamp, ''), '%d/%m/%y %H:%i')"}`,
		"file: f.csv, changed: " + stamp, "connection: api, path: events, changed: " + stamp,
	} {
		r.configure(foldModel+`source: {`+source+`, fold: {by: `+stamp+`, history: gates}, map: {gates: gate}}`, fmt.Sprintf("my: %q, api: %q", my.URL, api))
		assert.Equal(t, []string{`{"k":"a","note":"new","gates":[1,3,2,1]}`, `{"k":"b","note":"only","gates":null}`}, r.entities(), source)
		assert.Equal(t, store.Counts{Selected: 2, Match: 2}, r.Run(job.Request{Check: "c"}).Counts, source)
		assert.Equal(t, store.Counts{Selected: 1, Match: 1}, r.Run(job.Request{Check: "c", From: from}).Counts, source)
	}

	r.configure(foldModel + `source: {connection: pg, table: event, fold: {by: stamp, history: gates}, map: {gates: gate}}`)
	assert.Equal(t, store.Counts{Selected: 2, Invalid: 2}, r.Run(job.Request{Check: "c"}).Counts, "text is never ordered by its letters")
}

func TestFoldLeavesOutRowsByWhereAndScope(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	r.Postgres.Exec(foldedTable + `INSERT INTO folded VALUES ('a', 'ten', '{2,1}'), ('gone', 'x', NULL), ('theirs', 'y', NULL);
		CREATE TABLE event (k text, seq text, note text, gate int, void bool, tenant int);
		INSERT INTO event VALUES ('a', '10', 'ten', 2, false, 1), ('a', '9', 'nine', 1, false, 1), ('a', '11', 'void', 3, true, 1),
			('a', '12', 'other', 4, false, 0), ('gone', '1', 'x', NULL, true, 1), ('theirs', '1', 'z', NULL, false, 0)`)
	r.configure(foldModel + `source: {connection: pg, table: event, where: NOT void, scope: {tenant: 1}, fold: {by: seq, history: gates}, map: {gates: gate}}`)
	assert.Equal(t, store.Counts{Selected: 2, Match: 1, Extra: 1}, r.Run(job.Request{Check: "c"}).Counts)
}

// Groups of any size, and keys that MySQL takes for equal, must come whole from slices of any size.
func TestASliceNeverCutsAGroup(t *testing.T) {
	t.Parallel()
	random, groups := rand.New(rand.NewPCG(1, 2)), map[string]int{}
	var values []string
	for id := range 600 {
		key := fmt.Sprint([]string{"k", "K"}[random.IntN(2)], random.IntN(1+random.IntN(40)))
		groups[key]++
		values = append(values, fmt.Sprintf("(%d, '%s', %d)", id, key, random.IntN(5)))
	}
	table := `CREATE TABLE event (id int PRIMARY KEY, k varchar(9), v int); INSERT INTO event VALUES ` + strings.Join(values, ",")
	pg, my := testenv.Postgres(t), testenv.MySQL(t)
	pg.Exec(table)
	my.Exec(table)
	onPostgres, err := postgres.Open(t.Context(), readertest.Options(t, pg.URL))
	require.NoError(t, err)
	onMySQL, err := mysql.Open(t.Context(), readertest.Options(t, my.URL))
	require.NoError(t, err)
	var keys []any
	for key := range groups {
		keys = append(keys, key)
	}
	for _, db := range []readers.Store{onPostgres, onMySQL} {
		t.Cleanup(db.Close)
		reader, err := db.Open(t.Context(), &readers.Shape{Root: readertest.Select(t, db, "event", "k", "v"), Address: []int{0}, Grouped: true})
		require.NoError(t, err)
		byKey := readertest.Get(t, reader, readertest.Addresses(keys...), false)
		require.Len(t, byKey, len(groups))
		for key, rows := range groups {
			quoted := `("` + key + `"`
			i := slices.IndexFunc(byKey, func(record string) bool { return strings.HasPrefix(record, quoted) })
			assert.Equal(t, 1+rows, strings.Count(byKey[i], quoted))
		}
		for _, size := range []int{1, 2, 7, 50, 1000} {
			assert.Equal(t, byKey, readertest.Scan(t, reader, size), "size %d", size)
		}
	}
}
