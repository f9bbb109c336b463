package repair_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"crosscheck/internal/store"
	"crosscheck/job"
)

const (
	people = `
		CREATE TABLE src (id int PRIMARY KEY, name text, phone text);
		CREATE TABLE dst (id int PRIMARY KEY, name text, phone text, note text DEFAULT 'default');`
	peopleCheck = `
		model: {key: {id: int}, fields: {name: text, phone: {type: text, mask: true}}}
		source: {connection: pg, table: src}
		target: {connection: pg, table: dst}`
	driftedPeople = people + `
		INSERT INTO src VALUES (1, 'same', 'secret-1'), (2, 'new name', 'secret-2'), (3, 'missing', 'secret-3');
		INSERT INTO dst VALUES (1, 'same', 'secret-1', 'a'), (2, 'old name', 'secret-0', 'b'), (4, 'extra', 'secret-4', 'c');`
	allPeople = `SELECT dst::text FROM dst ORDER BY id`
)

func TestPlanThenApplyThenDelete(t *testing.T) {
	b := onPostgres(t, driftedPeople, peopleCheck)
	require.Contains(t, b.CLI(0, "repair", "c", "--apply").Stdout.String(), "crosscheck run c")
	b.sweep()
	before := b.text(allPeople)

	plan := b.CLI(1, "repair", "c", "--settle", "0s").Stdout.String()
	for _, want := range []string{"old name", "new name", "needs --delete", "Nothing was written"} {
		assert.Contains(t, plan, want)
	}
	assert.Equal(t, store.RepairCounts{Inserts: 1, Updates: 1, Planned: 2, Refused: 1}, b.repair(planOnly))
	require.Equal(t, before, b.text(allPeople))

	applied := b.CLI(1, "repair", "c", "--apply", "--settle", "100ms", "--json")
	assert.Equal(t, store.RepairCounts{Inserts: 1, Updates: 1, Repaired: 2, Refused: 1}, b.counted(applied.Run()))
	assert.Equal(t, []string{`(1,same,secret-1,a)`, `(2,"new name",secret-2,b)`, `(3,missing,secret-3,default)`, `(4,extra,secret-4,c)`}, b.texts(allPeople))

	deleted := b.CLI(0, "repair", "c", "--apply", "--delete", "--settle", "0s").Stdout.String()
	assert.Equal(t, store.Counts{Selected: 3, Match: 3}, b.sweep())
	assert.Equal(t, "repaired", b.text(`SELECT DISTINCT resolution FROM crosscheck.discrepancy`))
	assert.Equal(t, []string{"2 update", "3 insert", "4 delete"},
		b.texts(`SELECT entity_key || ' ' || action FROM crosscheck.repair WHERE outcome = 'repaired' ORDER BY 1`))
	assert.NotContains(t, plan+applied.Stdout.String()+deleted+b.text(`SELECT b::text FROM crosscheck.repair_batch b`), "secret")

	assert.Contains(t, b.text(`SELECT b::text FROM crosscheck.repair_batch b`), "new name")
	b.configure(strings.Replace(peopleCheck, "name: text", "name: {type: text, mask: true}", 1))
	b.sweep()
	assert.NotContains(t, b.text(`SELECT b::text FROM crosscheck.repair_batch b`), "new name", "a field that is masked later leaves the audit trail")
}

func TestKeysNarrowARepair(t *testing.T) {
	b := onPostgres(t, driftedPeople, peopleCheck)
	b.sweep()
	b.Postgres.Exec(`UPDATE src SET name = 'not reported yet' WHERE id = 1`)
	assert.Contains(t, b.CLI(2, "repair", "c", "--apply", "--keys", "").Stderr.String(), "--keys is empty")
	request := b.request(apply)
	request.Keys = []string{"1", "3"}
	assert.Equal(t, store.RepairCounts{Inserts: 1, Repaired: 1}, b.counted(b.Run(request)))
	assert.Equal(t, []string{"same", "old name", "missing", "extra"}, b.texts(`SELECT name FROM dst ORDER BY id`))
}

func TestStoredValuesAreNotTrusted(t *testing.T) {
	b := onPostgres(t, driftedPeople, peopleCheck)
	b.sweep()
	b.Postgres.Exec(`
		UPDATE src SET name = repeat('long', 1000) WHERE id = 2;
		INSERT INTO dst VALUES (3, 'missing', 'secret-3');
		INSERT INTO src VALUES (4, 'extra', 'secret-4')`)
	assert.Equal(t, store.RepairCounts{Updates: 1, Repaired: 1}, b.repair(destroy))
	assert.Equal(t, store.Counts{Selected: 4, Match: 4}, b.sweep())
	assert.Equal(t, []string{"2 repaired", "3 equal", "4 equal"}, b.texts(`SELECT DISTINCT entity_key || ' ' || resolution FROM crosscheck.discrepancy ORDER BY 1`))
}

func TestPostgresComparesAndSets(t *testing.T) {
	b := onPostgres(t, people+`
		ALTER TABLE dst DROP CONSTRAINT dst_pkey;
		INSERT INTO src (id, name) VALUES (1, 'b'), (2, 'b'), (3, 'b'), (5, 'b');
		INSERT INTO dst (id, name) VALUES (1, 'a'), (2, 'a'), (4, 'a'), (5, 'a');`, peopleCheck)
	b.sweep()
	counts := b.repairAround(destroy, func() {
		b.Postgres.Exec(`
			UPDATE src SET name = 'newer' WHERE id IN (1, 3); INSERT INTO src VALUES (4, 'newer');
			UPDATE dst SET name = 'newer' WHERE id IN (1, 4); INSERT INTO dst VALUES (3, 'newer');
			UPDATE src SET name = 'a' WHERE id = 2; UPDATE dst SET name = 'a' WHERE id = 2`)
	})
	assert.Equal(t, store.RepairCounts{Updates: 1, Repaired: 1, Overtaken: 4}, counts)
	assert.Equal(t, []string{"newer", "a", "newer", "newer", "b"}, b.texts(`SELECT name FROM dst ORDER BY id`))
	assert.Empty(t, b.Open("c"))
}

func TestDeletesStopAboveTheCap(t *testing.T) {
	b := onPostgres(t, people+`INSERT INTO src VALUES (0, 'x'); INSERT INTO dst SELECT generate_series(1, 101)`, peopleCheck)
	b.sweep()
	assert.Contains(t, b.CLI(1, "repair", "c", "--delete", "--settle", "0s").Stdout.String(), "--max-deletes 101")
	assert.Contains(t, b.CLI(2, "repair", "c", "--apply", "--delete").Stderr.String(), "the cap is 100")
	assert.Equal(t, "101", b.text(`SELECT count(*)::text FROM dst`), "not even the insert is made")
	b.CLI(0, "repair", "c", "--apply", "--delete", "--max-deletes", "101", "--settle", "0s")
	assert.Equal(t, "0", b.text(`SELECT id::text FROM dst`))

	b.Postgres.Exec(`INSERT INTO dst SELECT generate_series(1, 15000); INSERT INTO src SELECT generate_series(1, 14850)`)
	assert.EqualValues(t, 150, b.mend().Deletes, "one percent is allowed")
}

func TestAnEmptiedChildTableOrColumnStopsAtTheCap(t *testing.T) {
	b := onPostgres(t, `
		CREATE TABLE src (id int PRIMARY KEY, name text);
		CREATE TABLE tag (id int, tag text, PRIMARY KEY (id, tag));
		CREATE TABLE dst (id int PRIMARY KEY, name text, tags jsonb);
		INSERT INTO src SELECT i, 'new' FROM generate_series(1, 101) i;
		INSERT INTO tag SELECT id, unnest('{a,b}'::text[]) FROM src;
		INSERT INTO dst SELECT id, 'old', '[{"tag": "a"}, {"tag": "b"}]' FROM src`, `
		model: {key: {id: int}, fields: {name: {type: text, mask: true}, tags: {type: list, fields: {tag: text}}}}
		source: {connection: pg, table: src, map: {tags: {table: tag, join: {id: id}}}}
		target: {connection: pg, table: dst}`)
	const whole = `SELECT count(*)::text FROM dst WHERE name = 'old' AND jsonb_array_length(tags) = 2`
	b.sweep()
	b.Postgres.Exec(`DELETE FROM tag WHERE id > 50; UPDATE src SET name = NULL WHERE id <= 50`)
	assert.Equal(t, store.RepairCounts{Refused: 101}, b.repair(apply), "the source emptied after the check")
	assert.Contains(t, b.left()["1"], "only found now")

	assert.Contains(t, b.CLI(2, "repair", "c", "--apply").Stderr.String(), "101 entities would lose a value or an element, and the cap is 100")
	assert.Equal(t, "101", b.text(whole))
	b.CLI(0, "repair", "c", "--apply", "--max-deletes", "101", "--settle", "0s")
	assert.Equal(t, store.Counts{Selected: 101, Match: 101}, b.sweep())
}

func TestAMisplacedRowStaysInATableWithUnreadColumns(t *testing.T) {
	b := onPostgres(t, names+`
		CREATE TABLE dst (city text, id int, name text, note text, PRIMARY KEY (city, id));
		INSERT INTO src VALUES (1, 'a', 'Oslo'); INSERT INTO dst VALUES ('Bonn', 1, 'a', 'mine')`, `
		model: {key: {id: int}, fields: {name: text, city: text}}
		source: {connection: pg, table: src}
		target: {connection: pg, table: dst, locate: {city: city}}`)
	b.sweep()
	b.repair(destroy)
	assert.Contains(t, b.left()["1"], "cannot copy, its note")
	assert.Equal(t, []string{"(Bonn,1,a,mine)", "(Oslo,1,a,)"}, b.texts(`SELECT dst::text FROM dst ORDER BY city`))
}

func TestARowIsNotDeletedBecauseItsSourceKeyIsUnreadable(t *testing.T) {
	b := onPostgres(t, people+`
		ALTER TABLE src ALTER id TYPE text;
		INSERT INTO src VALUES ('#2', 'b'); INSERT INTO dst VALUES (2, 'b')`, peopleCheck)
	b.sweep()
	assert.Contains(t, b.CLI(2, "repair", "c", "--apply", "--delete").Stderr.String(), "a key that cannot be read")
	assert.Equal(t, "b", b.text(`SELECT name FROM dst`))
	b.CLI(1, "repair", "c", "--apply", "--delete", "--max-deletes", "1", "--settle", "0s")
	assert.Empty(t, b.texts(allPeople))
}

func TestASourceThatEmptiesLaterDeletesNothing(t *testing.T) {
	b := onPostgres(t, people+`INSERT INTO src VALUES (1, 'a'); INSERT INTO dst VALUES (1, 'b')`, peopleCheck)
	b.sweep()
	b.Postgres.Exec(`TRUNCATE src`)
	assert.Equal(t, store.RepairCounts{Refused: 1}, b.repair(destroy))
	assert.Contains(t, b.left()["1"], "only found now")
	assert.Equal(t, "b", b.text(`SELECT name FROM dst`))
}

func TestOneBadRowDoesNotStopTheOthers(t *testing.T) {
	b := onPostgres(t, `
		CREATE TABLE src (id int PRIMARY KEY, name text, price text);
		CREATE TABLE dst (id int PRIMARY KEY, name varchar(9) NOT NULL UNIQUE CHECK (name <> 'forbidden'), price numeric(5, 2));
		INSERT INTO src SELECT i, 'n' || i, '1.5' FROM generate_series(10, 200) i;
		INSERT INTO src VALUES (1, 'forbidden', '1'), (2, NULL, '1'), (3, 'far too long', '1'), (4, 'd', '1.234'), (5, 'e', '12345'),
			(6, 'f', 'no number'), (7, 'locked', '1');
		INSERT INTO dst VALUES (7, 'x', 1)`, `
		model: {key: {id: int}, fields: {name: text, price: decimal}}
		source: {connection: pg, table: src}
		target: {connection: pg, table: dst}`)
	b.sweep()
	tx, err := b.Postgres.Pool.Begin(t.Context())
	require.NoError(t, err)
	defer tx.Rollback(t.Context()) //nolint:errcheck // It only holds a lock.
	_, err = tx.Exec(t.Context(), `SELECT FROM dst WHERE id = 7 FOR UPDATE`)
	require.NoError(t, err)

	assert.Equal(t, store.RepairCounts{Inserts: 191, Repaired: 191, NotRepaired: 4, Refused: 3}, b.repair(apply))
	left := b.left()
	for key, why := range map[string]string{
		"1": "dst_name_check", "2": "name cannot be null", "3": "cannot hold", "4": "would round", "5": "out of range", "6": "invalid", "7": "lock",
	} {
		assert.Contains(t, left[key], why)
	}
	assert.Len(t, b.Open("c"), 7)
}

func TestPostgresTypesAndDocuments(t *testing.T) {
	const columns = `(id uuid, day date, t text, c char(4), n numeric, f float4, ok boolean, at timestamptz, wall timestamp(0), tod time, raw bytea,
		m mood, tags text[], nums int[], j jsonb, PRIMARY KEY (id, day))`
	b := onPostgres(t, `
		CREATE TYPE mood AS ENUM ('sad', 'glad');
		CREATE TABLE src `+columns+`; CREATE TABLE "Odd dst" `+columns+`;
		ALTER TABLE src ADD city text; ALTER TABLE "Odd dst" ADD doc json;
		INSERT INTO src SELECT gen_random_uuid(), '2026-01-31', E'tab\t, line\n\r, \\N \\. "é"', 'x', 9007199254740993.10, 0.1, true,
			'2026-01-31 10:00:00.123456Z', '2026-01-31 10:00', '23:59:59.5', '\x00ff5c', 'glad', ARRAY['a,b', E'"\\{\n', 'NULL', '', NULL],
			'{1,2}', '{"a": [1, null]}', 'Köln' FROM generate_series(1, 2);
		INSERT INTO src (id, day) VALUES (gen_random_uuid(), '2026-01-31');
		INSERT INTO "Odd dst" (id, day, tags, doc) SELECT id, day, '{gone}', '{ "big": 1.50e3,  "home": {"zip": "\u0035"} }' FROM src WHERE ok LIMIT 1`, `
		model:
			key: {id: uuid, day: date}
			fields: {t: text, c: text, n: decimal, f: float, ok: bool, at: timestamp, wall: timestamp, tod: time, raw: bytes, m: text,
				tags: {type: list, of: text}, nums: {type: list, of: int, ordered: true}, j: json, city: text}
		source: {connection: pg, table: src}
		target: {connection: pg, table: Odd dst, map: {city: doc.home.city}}`)
	assert.Equal(t, store.RepairCounts{Inserts: 2, Updates: 1, Repaired: 3}, b.mend())
	const row = `SELECT (id, t, c, n::numeric(20, 2), f, ok, at, wall, tod, raw, m, tags, nums, j)::text FROM %s WHERE ok ORDER BY id`
	assert.Equal(t, b.texts(fmt.Sprintf(row, "src")), b.texts(fmt.Sprintf(row, `"Odd dst"`)))
	assert.ElementsMatch(t, []string{`{ "big": 1.50e3,  "home": {"zip": "\u0035","city":"Köln"} }`, `{"home":{"city":"Köln"}}`},
		b.texts(`SELECT doc::text FROM "Odd dst" WHERE ok`))
}

func TestScopeAndWhereAreRespected(t *testing.T) {
	b := onPostgres(t, `
		CREATE TABLE src (id int PRIMARY KEY, name text, gone boolean DEFAULT false);
		CREATE TABLE dst (tenant int, id int, name text, hidden boolean DEFAULT false, PRIMARY KEY (tenant, id)) PARTITION BY HASH (id);
		CREATE TABLE dst0 PARTITION OF dst FOR VALUES WITH (MODULUS 2, REMAINDER 0);
		CREATE TABLE dst1 PARTITION OF dst FOR VALUES WITH (MODULUS 2, REMAINDER 1);
		INSERT INTO src VALUES (1, 'a', false), (2, 'b', false), (3, 'c', false), (4, 'd', true), (5, 'filtered', false);
		INSERT INTO dst VALUES (8, 1, 'theirs', false), (8, 2, 'theirs', false), (8, 9, 'theirs', false),
			(7, 2, 'x', false), (7, 3, 'x', true), (7, 4, 'd', false)`, `
		model: {key: {id: int}, fields: {name: text}}
		source: {connection: pg, table: src, where: NOT gone}
		target: {connection: pg, table: dst, scope: {tenant: 7}, where: NOT hidden AND name <> 'filtered'}`)
	b.sweep()
	assert.Equal(t, store.RepairCounts{Inserts: 1, Updates: 1, Deletes: 1, Repaired: 3, NotRepaired: 1, Refused: 1}, b.repair(destroy))
	assert.Contains(t, b.left()["3"], "where or scope leaves out")
	assert.Contains(t, b.left()["5"], "would not meet the target's where")
	assert.Equal(t, []string{"(7,1,a,f)", "(7,2,b,f)", "(7,3,x,t)", "(8,1,theirs,f)", "(8,2,theirs,f)", "(8,9,theirs,f)"},
		b.texts(`SELECT dst::text FROM dst ORDER BY tenant, id`))
}

func TestWhatHasNoInverseIsRefusedByName(t *testing.T) {
	b := onPostgres(t, people+`
		CREATE VIEW seen AS SELECT * FROM dst;
		CREATE TABLE made (id int PRIMARY KEY, name text GENERATED ALWAYS AS ('x') STORED)`, peopleCheck)
	for target, why := range map[string]string{
		`dst, map: {name: {sql: upper(name)}}`:           "cannot write name: a sql expression has no inverse",
		`dst, map: {name: {values: {a: x, b: x}}}`:       `cannot write name: values has no inverse, as "a" and "b"`,
		`dst, map: {name: {table: src, join: {id: id}}}`: "cannot write name: it is read from joined rows",
		`seen`: "not to a view",
		`made`: "generated column name",
	} {
		b.configure(`
		model: {key: {id: int}, fields: {name: text}}
		source: {connection: pg, table: src}
		target: {connection: pg, table: ` + target + `}`)
		_, err := b.Try(b.request(apply))
		assert.ErrorContains(t, err, why)
	}
	assert.Equal(t, "0", b.text(`SELECT count(*)::text FROM crosscheck.run`))
}

func TestCheckingAndPlanningNeedOnlySelect(t *testing.T) {
	b := onPostgres(t, driftedPeople, peopleCheck)
	user := b.text(`SELECT current_database()::text`)
	b.Postgres.Exec(`CREATE ROLE ` + user + ` LOGIN; GRANT SELECT ON src, dst TO ` + user)
	t.Cleanup(func() { b.Postgres.Exec(`DROP OWNED BY ` + user + `; DROP ROLE ` + user) })
	b.WriteConfig(fmt.Sprintf("store: {url: %q}\nconnections: {pg: {url: %q}}\nchecks:\n  c:%s\n",
		b.Postgres.URL, strings.Replace(b.Postgres.URL, "postgres@", user+"@", 1), strings.ReplaceAll(peopleCheck, "\t", "  ")))
	b.sweep()
	assert.EqualValues(t, 2, b.repair(planOnly).Planned)

	failed, err := b.Try(b.request(apply))
	require.NoError(t, err)
	assert.Equal(t, store.Failed, failed.Status)
	assert.Contains(t, failed.Error, "permission denied")
	assert.False(t, b.Run(b.request(planOnly)).Resumed, "a plan does not resume a run that writes")
	id := fmt.Sprint(failed.ID)
	assert.Contains(t, b.CLI(2, "run", "c", "--resume", id).Stderr.String(), "crosscheck repair c --apply --resume "+id)
	b.CLI(2, "repair", "c", "--resume", id)

	b.Postgres.Exec(`GRANT INSERT, UPDATE ON dst TO ` + user)
	assert.EqualValues(t, 2, b.counted(b.CLI(1, "repair", "c", "--apply", "--resume", id, "--json").Run()).Repaired)
}

func TestConnectionsAreReadOnlyAfterARepair(t *testing.T) {
	b := onPostgres(t, driftedPeople, peopleCheck)
	b.configure(strings.Replace(peopleCheck, "table: src", `table: src, where: "current_setting('transaction_read_only') = 'on'"`, 1), "max_connections: 1")
	b.mend()
	assert.Equal(t, store.Counts{Selected: 3, Match: 3}, b.Run(job.Request{Check: "c"}).Counts)
}

func TestWritesCountAgainstTheRateLimit(t *testing.T) {
	b := onPostgres(t, people+`INSERT INTO src SELECT generate_series(1, 60)`, peopleCheck)
	b.sweep()
	b.configure(peopleCheck, "max_rows_per_second: 300")
	run := b.Run(b.request(apply))
	assert.EqualValues(t, 60, run.Repair.Repaired)
	assert.EqualValues(t, 120, run.Usage.TargetRows, "each row is written once, and read back once")
	assert.Equal(t, "true", b.text(`SELECT (max(cardinality(keys)) <= 30)::text FROM crosscheck.repair_batch`), "a batch is a tenth of a second's allowance")
}
