package values_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"crosscheck/compare"
	"crosscheck/internal/checktest"
	"crosscheck/internal/store"
	"crosscheck/job"
)

// cql runs statements that semicolons separate.
func cql(rig *checktest.Rig, statements string) {
	for statement := range strings.SplitSeq(statements, ";") {
		rig.Cassandra.Exec(statement)
	}
}

// documents stores JSON documents under the ids 1, 2 and so on, in the table doc.
func documents(rig *checktest.Rig, texts ...string) {
	rig.Cassandra.Exec("CREATE TABLE doc (id int PRIMARY KEY, doc text)")
	for i, text := range texts {
		rig.Cassandra.Exec("INSERT INTO doc (id, doc) VALUES (?, ?)", i+1, text)
	}
}

func TestPitfallsOfChildRows(t *testing.T) {
	t.Parallel()
	rig := checktest.New(t)
	rig.MySQL.Exec(`CREATE TABLE person (id INT PRIMARY KEY); INSERT INTO person VALUES (1), (2), (3), (4);
		CREATE TABLE tag (id INT, tag TEXT, KEY (id)); INSERT INTO tag VALUES (2, 'a'), (2, 'b'), (4, 'a'), (4, 'a');
		CREATE TABLE phone (id INT, kind TEXT, number TEXT, KEY (id));
		INSERT INTO phone VALUES (3, 'HOME', '1'), (3, 'HOME', '2'), (3, 'HOME', '3'), (4, NULL, '1')`)
	cql(rig, `CREATE TYPE phone (kind text, number text);
		CREATE TABLE person (id int PRIMARY KEY, tags list<text>, phones list<frozen<phone>>);
		INSERT INTO person (id, tags, phones) VALUES (1, [], []);
		INSERT INTO person (id, tags) VALUES (2, ['a', 'b', 'a', 'b']);
		INSERT INTO person (id, phones) VALUES (3, [{kind: 'HOME', number: '3'}, {kind: 'HOME', number: '9'}, {kind: 'HOME', number: '2'}]);
		INSERT INTO person (id, tags, phones) VALUES (4, ['a', 'a'], [{number: '1'}])`)
	rig.Configure(`checks:
	person:
		model:
			key: {id: int}
			fields: {tags: {type: list, of: text}, phones: {type: list, match: kind, fields: {kind: text, number: text}}}
		source: {connection: my, table: person, map: {tags: {table: tag, join: id, from: tag}, phones: {table: phone, join: id}}}
		target: {connection: cql, table: person}`)
	rig.RequireBothWays("person", store.Counts{Match: 2, Different: 2}, // No child rows match an empty list.
		"2 different tags[a#2]: ∅ | a", "2 different tags[b#2]: ∅ | b", // Duplicates count.
		"3 different phones[kind=HOME].number: 1 | 9") // Of three phones of a kind, one field differs.
}

func TestJoins(t *testing.T) {
	t.Parallel()
	rig := checktest.New(t)
	rig.MySQL.Exec(`
		CREATE TABLE playlist (id INT PRIMARY KEY, owner_id INT, changed DATE);
		CREATE TABLE owner (id INT, name TEXT, city TEXT, changed DATE, KEY (id));
		CREATE TABLE entry (playlist_id INT, track_id INT, position INT, hidden BOOL, changed DATE, PRIMARY KEY (playlist_id, position));
		CREATE TABLE track (id INT PRIMARY KEY, name TEXT, changed DATE);
		CREATE TABLE setting (playlist_id INT, name VARCHAR(9), value INT, PRIMARY KEY (playlist_id, name));
		INSERT INTO playlist VALUES (1, 10, NULL), (2, 10, NULL), (3, NULL, NULL), (4, 11, NULL), (5, 99, '2024-01-04');
		INSERT INTO owner VALUES (10, 'Ada', 'Oslo', '2024-01-01'), (11, 'Bo', NULL, NULL), (11, 'Cy', NULL, NULL);
		INSERT INTO track VALUES (20, 'x', NULL), (21, 'y', '2024-01-02'), (22, 'z', NULL);
		INSERT INTO entry VALUES (1, 20, 1, 0, NULL), (1, 21, 2, 0, NULL), (2, 22, 1, 1, '2024-01-03'), (3, 21, 1, 0, NULL), (3, 20, 2, 0, NULL);
		INSERT INTO setting VALUES (1, 'volume', 3), (1, 'bass', NULL), (2, 'volume', 4)`)
	documents(rig,
		`{"owner": {"name": "Ada", "city": "Oslo"}, "tracks": ["y", "x"], "settings": {"volume": 3}}`,
		`{"owner": {"name": "Ada", "city": "Rome"}, "settings": {"volume": 4, "bass": 1}}`,
		`{"owner": null, "tracks": ["y", "x"]}`, `{}`, `{"owner": {}}`)
	rig.Configure(`checks:
	playlist:
		model:
			key: {id: int}
			fields:
				owner: {fields: {name: text, city: text}}
				tracks: {type: list, ordered: true, fields: {name: text}}
				settings: {type: map, of: int}
		source:
			connection: my
			table: playlist
			changed: changed
			map:
				owner: {table: owner, join: {id: owner_id}, changed: changed}
				tracks:
					table: entry
					join: {playlist_id: id}
					where: NOT hidden
					order_by: position desc
					changed: changed
					map: {name: {table: track, join: {id: track_id}, changed: changed}}
				settings: {table: setting, join: {playlist_id: id}, key: name, from: value}
		target: {connection: cql, table: doc, map: {owner: doc.owner, tracks: {from: doc.tracks, map: {name: .}}, settings: doc.settings}}`)
	rig.RequireBothWays("playlist", store.Counts{Match: 2, Different: 2, Invalid: 1},
		"2 different owner.city: Oslo | Rome", "2 different settings[bass]: ∅ | 1",
		"3 different tracks[0].name: x | y", "3 different tracks[1].name: y | x", "4 invalid owner")

	for day, want := range [][]string{{"1", "2"}, {"1", "3"}, {"2"}, {"5"}} {
		run := rig.Run(job.Request{Check: "playlist", From: fmt.Sprintf("2024-01-%02d", day+1), To: fmt.Sprintf("2024-01-%02d", day+2)})
		assert.ElementsMatch(t, want, rig.SelectedKeys(run), "a change in any table selects its entities, and no others")
	}
}

func TestWidePartitionWithStaticColumns(t *testing.T) {
	t.Parallel()
	const readings = 6000 // More than a page.
	rig := checktest.New(t)
	rig.MySQL.Exec(`CREATE TABLE sensor (id INT PRIMARY KEY, name TEXT); INSERT INTO sensor VALUES (1, 'wide'), (2, 'idle'), (3, 'new');
		CREATE TABLE reading (id INT, n INT, value INT, PRIMARY KEY (id, n))`)
	cql(rig, `CREATE TABLE reading (id int, n int, name text STATIC, value int, PRIMARY KEY (id, n));
		INSERT INTO reading (id, name) VALUES (1, 'wide'); INSERT INTO reading (id, name) VALUES (2, 'idle');
		INSERT INTO reading (id, name) VALUES (3, 'old')`)
	for first := 0; first < readings; first += 500 {
		var rows, batch strings.Builder
		for n := first; n < first+500; n++ {
			fmt.Fprintf(&rows, ",(1, %d, %[1]d)", n)
			fmt.Fprintf(&batch, "INSERT INTO reading (id, n, value) VALUES (1, %d, %[1]d);", n)
		}
		rig.MySQL.Exec("INSERT INTO reading VALUES " + rows.String()[1:])
		rig.Cassandra.Exec("BEGIN UNLOGGED BATCH " + batch.String() + " APPLY BATCH")
	}
	rig.Configure(`checks:
	sensor:
		model: {key: {id: int}, fields: {name: text, readings: {type: list, match: n, fields: {n: int, value: int}}}}
		source: {connection: my, table: sensor, map: {readings: {table: reading, join: id}}}
		target: {connection: cql, table: reading, map: {readings: {table: reading, join: id}}}`)
	rig.RequireBothWays("sensor", store.Counts{Match: 2, Different: 1}, "3 different name: new | old")
	rig.Cassandra.Exec("UPDATE reading SET value = 0 WHERE id = 1 AND n = 5999")
	rig.RequireBothWays("sensor", store.Counts{Match: 1, Different: 2}, "3 different name: new | old", "1 different readings[n=5999].value: 5999 | 0")

	t.Run("paths are capped, and a last one says so", func(t *testing.T) {
		rig := rig.For(t)
		rig.MySQL.Exec("UPDATE reading SET value = -1")
		assert.EqualValues(t, 1, rig.Run(job.Request{Check: "sensor", Keys: []string{"1"}}).Counts.Different)
		open := rig.Open("sensor")
		require.Len(t, open, compare.MaxPaths+2)
		assert.Contains(t, open, checktest.Discrepancy{
			Key: "1", Kind: "different", Path: "*", Detail: "5900 more paths differ; only the first 100 are kept",
		})
		assert.Zero(t, rig.Run(job.Request{Check: "sensor"}).Opened, "another run must keep the same paths")
	})
}

func TestMaskedValuesAreStoredNowhere(t *testing.T) {
	t.Parallel()
	rig := checktest.New(t)
	const source = `{"pin": 4242424242, "cards": [{"number": "SECRET-1", "note": "a"}], "tags": ["SECRET-2"], "pets": {"SECRET-3": "SECRET-4"}, "extra": ["SECRET-5"]}`
	targets := []string{
		`{"pin": "SECRET-6", "cards": [{"number": "SECRET-1", "note": "b"}, {"number": "SECRET-7"}], "tags": ["SECRET-8"], "pets": {"SECRET-3": "SECRET-9", "SECRET-A": "x"}, "extra": {"SECRET-B": 1}}`,
		`{"pin": ["SECRET-C"], "cards": "SECRET-D", "tags": {"SECRET-E": 1}, "pets": ["SECRET-F"]}`,
		`{"cards": ["SECRET-G", {"number": {"SECRET-H": 1}}]}`, `{"SECRET-I": 1, "SECRET-I": 2}`, `{"pin": SECRET-J}`,
	}
	documents(rig, targets...)
	rig.MySQL.Exec("CREATE TABLE doc (id INT PRIMARY KEY, doc JSON)")
	for i := range targets {
		rig.MySQL.Exec("INSERT INTO doc VALUES (?, ?)", i+1, source)
	}
	rig.Configure(`checks:
	masked:
		model:
			key: {id: int}
			fields:
				pin: {type: int, mask: true}
				cards: {type: list, match: number, fields: {number: {type: text, mask: true}, note: text}}
				tags: {type: list, of: text, mask: true}
				pets: {type: map, of: text, mask: true}
				extra: {type: json, mask: true}
		source: &side {connection: my, table: doc, map: {pin: doc.pin, cards: doc.cards, tags: doc.tags, pets: doc.pets, extra: doc.extra}}
		target: {<<: *side, connection: cql}`)
	process := rig.CLI(1, "run", "masked", "--settle", "50ms")
	assert.Regexp(t, `1 different cards\[number=~[0-9a-f]{12}\]\.note: a \| b`, strings.Join(rig.OpenLines("masked"), "\n"))

	written := process.Stdout.String() + process.Stderr.String()
	rows, _ := rig.Postgres.Pool.Query(t.Context(), "SELECT format('%I.%I', schemaname, tablename) FROM pg_tables WHERE schemaname = 'crosscheck'")
	tables, err := pgx.CollectRows(rows, pgx.RowTo[string])
	require.NoError(t, err)
	for _, table := range tables {
		var content string
		require.NoError(t, rig.Postgres.Pool.QueryRow(t.Context(), "SELECT coalesce(string_agg(t::text, ''), '') FROM "+table+" t").Scan(&content))
		written += content
	}
	require.Contains(t, written, "***")
	for _, secret := range []string{"SECRET-", fmt.Sprintf("%x", "SECRET-"), "4242424242"} {
		assert.NotContains(t, written, secret)
	}
}
