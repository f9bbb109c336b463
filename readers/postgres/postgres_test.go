package postgres_test

import (
	"strconv"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"crosscheck/internal/testenv"
	"crosscheck/model"
	"crosscheck/readers"
	"crosscheck/readers/postgres"
	"crosscheck/readers/readertest"
)

func open(t testing.TB, options readers.Options) readers.Store {
	t.Helper()
	store, err := postgres.Open(t.Context(), options)
	require.NoError(t, err)
	t.Cleanup(store.Close)
	return store
}

// setUp returns a new database, after running some statements in it, and a store on it.
func setUp(t testing.TB, statements string) (*testenv.PostgresDB, readers.Store) {
	t.Helper()
	db := testenv.Postgres(t)
	db.Exec(statements)
	return db, open(t, readertest.Options(t, db.URL))
}

func TestConformance(t *testing.T) {
	t.Parallel()
	db, store := setUp(t, "SELECT 1")
	types := map[model.Kind]string{model.Int: "bigint", model.Text: "text", model.Bytes: "bytea"}
	readertest.Run(t, readertest.Harness{Store: store, Create: readertest.CreateSQL(db.Exec, types, func(n int) string { return "$" + strconv.Itoa(n) })})
}

func TestDescribe(t *testing.T) {
	t.Parallel()
	_, store := setUp(t, `CREATE SCHEMA sales; CREATE TABLE "Owner" (a int, b int, PRIMARY KEY (b, a)); CREATE TABLE "x.y" (id int);
		CREATE TABLE sales."it""em" (id int NOT NULL, a int, b int, code varchar(9), FOREIGN KEY (b, a) REFERENCES "Owner");
		CREATE UNIQUE INDEX by_id ON sales."it""em" (id) INCLUDE (a); CREATE UNIQUE INDEX partial ON sales."it""em" (a) WHERE b = 1;
		CREATE UNIQUE INDEX computed ON sales."it""em" (b, lower(code)); INSERT INTO sales."it""em" (id) VALUES (1)`)
	tables, err := store.Tables(t.Context())
	require.NoError(t, err)
	assert.Equal(t, []string{"Owner", "public.x.y", `sales.it"em`}, tables)

	item := readertest.Select(t, store, `sales.it"em`, "id")
	assert.Equal(t, []readers.Index{{Name: "by_id", Columns: []string{"id"}, Unique: true, NotNull: true}, {Name: "computed", Columns: []string{"b"}}}, item.Schema.Indexes)
	assert.Equal(t, []readers.ForeignKey{{Columns: []string{"b", "a"}, Table: "Owner", References: []string{"b", "a"}}}, item.Schema.ForeignKeys)
	assert.Equal(t, readers.Type{Name: "character varying", Kind: model.Text, Length: 9}, item.Schema.Column("code").Type)
	assert.Equal(t, []string{"(1)"}, readertest.Scan(t, readertest.Open(t, store, item, 1), 10))
	assert.Equal(t, "Owner", readertest.Select(t, store, "owner").Schema.Name)
	assert.Equal(t, "public.x.y", readertest.Select(t, store, "public.x.y").Schema.Name)
}

func TestTypes(t *testing.T) {
	t.Parallel()
	db, store := setUp(t, `CREATE TYPE mood AS ENUM ('sad', 'glad'); CREATE DOMAIN moment AS timestamptz(3);
		DO $$ BEGIN EXECUTE format('ALTER DATABASE %I SET TimeZone = ''Asia/Tokyo''', current_database()); END $$`)
	store.Close()
	store = open(t, readertest.Options(t, db.URL))
	readertest.RunTypes(t, readertest.SQL{Store: store, Exec: db.Exec}, []readertest.TypeCase{
		{Type: "smallint", Literal: "-32768", Kind: model.Int, Want: "-32768"},
		{Type: "numeric(12,4)", Literal: "7.5", Kind: model.Number, Want: "7.5000"},
		{Type: "numeric", Literal: "'NaN'", Kind: model.Number, Want: "NaN"},
		{Type: "real", Literal: "16777216", Kind: model.Number, Prec: 32, Want: "16777216"},
		{Type: "float8", Literal: "'-Infinity'", Kind: model.Number, Prec: 64, Want: "-Infinity"},
		{Type: "bool", Literal: "false", Kind: model.Bool, Want: "false"},
		{Type: "uuid", Literal: "'A0EEBC99-9C0B-4EF8-BB6D-6BB9BD380A11'", Kind: model.UUID, Want: "a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11"},
		{Type: "bytea", Literal: "''", Kind: model.Bytes, Want: "0x"},
		{Type: "char(4)", Literal: "'x'", Kind: model.Text, Prec: model.Padded, Want: `"x"`},
		{Type: "varchar(4)", Literal: "'x '", Kind: model.Text, Want: `"x "`},
		{Type: "text", Literal: "''", Kind: model.Text, Want: `""`},
		{Type: "mood", Literal: "'glad'", Kind: model.Text, Want: `"glad"`},
		{Type: "inet", Literal: "'192.0.2.1'", Kind: model.Text, Want: `"192.0.2.1"`},
		{Type: "bit(3)", Literal: "B'101'", Kind: model.Text, Want: `"101"`},
		{Type: "date", Literal: "'2024-02-29'", Kind: model.Date, Want: "2024-02-29"},
		{Type: "date", Literal: "'0044-03-15 BC'", Kind: model.Date, Want: "invalid:0044-03-15 BC"},
		{Type: "timestamp(0)", Literal: "'2024-11-03 01:30'", Kind: model.Local, Want: "2024-11-03 01:30:00"},
		{Type: "timestamptz", Literal: "'2024-01-01 12:00:00.5+03'", Kind: model.Instant, Prec: 6, Want: "2024-01-01T09:00:00.5Z"},
		{Type: "timestamptz", Literal: "'infinity'", Kind: model.Instant, Prec: 6, Want: "invalid:infinity"},
		{Type: "moment", Literal: "'2024-01-01 09:00Z'", Kind: model.Instant, Prec: 3, Want: "2024-01-01T09:00:00Z"},
		{Type: "time", Literal: "'24:00'", Kind: model.Time, Prec: 6, Want: "24:00:00"},
		{Type: "json", Literal: `'{"z": 1.10}'`, Kind: model.JSON, Want: `{"z": 1.10}`, NoKey: true},
		{Type: "jsonb", Literal: `'null'`, Kind: model.JSON, Want: `null`, NoKey: true},
		{Type: "int[]", Literal: "'[0:1][1:2]={{1,NULL},{3,4}}'", Kind: model.List, Want: "[[1 null] [3 4]]", NoKey: true},
		{Type: "int[]", Literal: "'{}'", Kind: model.List, Want: "[]", NoKey: true},
		{Type: "text[]", Literal: `ARRAY['a', '', 'NULL', NULL, '{"\,}']`, Kind: model.List, Want: `["a" "" "NULL" null "{\"\\,}"]`, NoKey: true},
		{Type: "mood[]", Literal: "'{glad,sad}'", Kind: model.List, Want: `["glad" "sad"]`, NoKey: true},
		{Type: "moment[]", Literal: `'{"2024-01-01 09:00Z"}'`, Kind: model.List, Want: "[2024-01-01T09:00:00Z]", NoKey: true},
	})
}

func TestKeysThatTheColumnCannotHold(t *testing.T) {
	t.Parallel()
	_, store := setUp(t, `CREATE TYPE mood AS ENUM ('sad', 'glad');
		CREATE TABLE item (n smallint, s text, m mood, PRIMARY KEY (n, s, m)); INSERT INTO item VALUES (1, 'a', 'sad'), (1, 'a', 'glad')`)
	reader := readertest.Open(t, store, readertest.Select(t, store, "item", "n", "s", "m"), 3)
	values := readertest.Values
	huge := model.Value{Kind: model.Number, B: []byte("18446744073709551615")}
	addresses := [][]model.Value{values(1, "a", "sad"), values(1<<40, "a", "sad"), values(huge, "a", "sad"), values(1, "\x00", "sad"), values(1, "a", "mad")}
	assert.Equal(t, []string{`(1 "a" "sad")`}, readertest.Get(t, reader, addresses, false))
	assert.Len(t, readertest.Scan(t, reader, 1), 2)
}

func TestSQLContract(t *testing.T) {
	t.Parallel()
	db, store := setUp(t, `CREATE COLLATION caseless (provider = icu, locale = 'und-u-ks-level2', deterministic = false)`)
	readertest.RunSQL(t, readertest.SQL{
		Store: store, Exec: db.Exec, Caseless: "varchar(20) COLLATE caseless", Exact: `varchar(20) COLLATE "C"`, Timestamp: "timestamptz",
	})
}

func TestSafety(t *testing.T) {
	t.Parallel()
	readertest.RunSafety(t, postgres.Open, func(t *testing.T) readertest.Server {
		db := testenv.Postgres(t)
		options := readertest.Options(t, db.URL)
		options.User, options.Password = options.Database, "marker-password"
		db.Exec("CREATE ROLE " + options.User + " LOGIN PASSWORD 'marker-password'")
		t.Cleanup(func() { db.Exec("DROP OWNED BY " + options.User + "; DROP ROLE " + options.User) })
		sessions := " FROM pg_stat_activity WHERE usename = '" + options.User + "'"
		count := func(query string) (n int) {
			assert.NoError(t, db.Pool.QueryRow(t.Context(), query).Scan(&n))
			return n
		}
		return readertest.Server{
			Options: options, Exec: db.Exec,
			Grant:    func(table string) { db.Exec("GRANT SELECT ON " + table + " TO " + options.User) },
			Revoke:   func(table string) { db.Exec("REVOKE SELECT ON " + table + " FROM " + options.User) },
			Sessions: func() int { return count("SELECT count(*)" + sessions) },
			Running:  func() int { return count("SELECT count(*)" + sessions + " AND state <> 'idle'") },
			Kill:     func() { db.Exec("SELECT pg_terminate_backend(pid, 5000)" + sessions) },
			Sleep:    "(pg_sleep(delay)::text)",
			Quoting:  "(secret::int)",
			Timeout:  "(current_setting('statement_timeout') = '30s' AND current_setting('transaction_read_only') = 'on')::int",
		}
	})
}
