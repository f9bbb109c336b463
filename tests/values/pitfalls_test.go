package values_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"crosscheck/internal/checktest"
	"crosscheck/internal/store"
	"crosscheck/job"
)

var timePitfalls = []column{
	{name: "microseconds against milliseconds", mysql: "DATETIME(6)", cql: "timestamp", field: "timestamp", rows: []row{
		{"'2024-05-01 10:00:00.123999'", "'2024-05-01 10:00:00.123Z'", match},
		{"'2024-05-01 10:00:00.123999'", "'2024-05-01 10:00:00.124Z'", match},
		{"'2024-05-01 10:00:00.123999'", "'2024-05-01 10:00:00.125Z'", "different $: 2024-05-01T10:00:00.123999Z | 2024-05-01T10:00:00.125Z"},
		{"'2024-05-01 10:00:00.123001'", "'2024-05-01 10:00:00.124Z'", "different $: 2024-05-01T10:00:00.123001Z | 2024-05-01T10:00:00.124Z"},
		{"'1969-12-31 23:59:59.123999'", "-877", match},
	}},
	{name: "rounded into the next day", mysql: "DATETIME(0)", cql: "timestamp", field: "timestamp", rows: []row{
		{"'2024-05-01 23:59:59.700'", "'2024-05-01 23:59:59.700Z'", match},
		{"'2024-05-02 00:00:00'", "'2024-05-01 23:59:59.700Z'", match},
		{"'2024-05-02 00:00:00'", "'2024-05-01 23:59:58Z'", "different $: 2024-05-02T00:00:00Z | 2024-05-01T23:59:58Z"},
		{"'2024-05-02 00:00:00'", "'2024-05-01 23:59:59.400Z'", "different $: 2024-05-02T00:00:00Z | 2024-05-01T23:59:59.4Z"},
	}},
	{name: "repeated DST hour", mysql: "DATETIME", cql: "timestamp", field: "timestamp", source: "{zone: America/New_York}", rows: []row{
		{"'2024-11-03 01:30'", "'2024-11-03 05:30Z'", match},
		{"'2024-11-03 01:30'", "'2024-11-03 06:30Z'", match},
		{"'2024-11-03 01:30'", "'2024-11-03 07:30Z'", "different $: 2024-11-03T05:30:00Z | 2024-11-03T07:30:00Z"},
		{"'2024-11-03 02:30'", "'2024-11-03 06:30Z'", "different $: 2024-11-03T07:30:00Z | 2024-11-03T06:30:00Z"},
	}},
	{name: "zero dates", mysql: "DATETIME", cql: "timestamp", field: "timestamp", rows: []row{
		{"'0000-00-00 00:00:00'", "null", match},
		{"'0001-01-01'", "null", "different $: 0001-01-01T00:00:00Z | ∅"},
		{"'2024-02-00'", "null", "invalid $: 2024-02-00 00:00:00 | ∅"},
		{"'0000-00-00 10:00:00'", "null", "invalid $: 0000-00-00 10:00:00 | ∅"},
	}},
}

var numberPitfalls = []column{
	{name: "decimal scale", mysql: "DECIMAL(12,4)", cql: "decimal", field: "decimal", rows: []row{
		{"7.5000", "7.5", match}, {"7.5000", "7.5001", "different $: 7.5 | 7.5001"}, {"700", "7e2", match},
	}},
	{name: "decimal scale in JSON", mysql: "DECIMAL(12,4)", cql: "text", field: "decimal", target: "$.v", rows: []row{
		{"7.5000", `'{"v":7.50}'`, match}, {"7.5000", `'{"v":"75E-1"}'`, match}, {"0", `'{"v":-0.0}'`, match},
		{"7.5000", `'{"v":7.5001}'`, "different $: 7.5 | 7.5001"},
		{"7.5000", `'{"v":7.500000000000000001}'`, "different $: 7.5 | 7.500000000000000001"},
	}},
	{name: "float against double", mysql: "FLOAT", cql: "double", field: "float", rows: []row{
		same("0.1", match), same("16777216", match), same("16777217", match), {"0.1", "0.10000000149011612", match},
		{"0.1", "0.1000001", "different $: 0.1 | 0.1000001"}, {"16777216", "16777218", "different $: 16777216 | 16777218"},
		{"0", "NaN", "different $: 0 | NaN"},
	}},
	{name: "integers past 2^53", mysql: "BIGINT", cql: "text", field: "int", target: "$.v", rows: []row{
		{"9007199254740993", `'{"v":9007199254740993}'`, match},
		{"9007199254740993", `'{"v":9007199254740992}'`, "different $: 9007199254740993 | 9007199254740992"},
		{"1", `'{"v":1.5}'`, "invalid $: 1 | 1.5"}, {"1", `'{"v":"one"}'`, "invalid $: 1 | one"},
	}},
	{name: "BIT(1) against boolean", mysql: "BIT(1)", cql: "boolean", field: "bool", rows: []row{
		{"1", "true", match}, {"0", "false", match}, {"1", "false", "different $: true | false"},
	}},
	{name: "TINYINT(1) as int", mysql: "TINYINT(1)", cql: "int", field: "int", rows: []row{
		same("2", match), {"2", "3", "different $: 2 | 3"},
	}},
	{name: "zero is not null", mysql: "INT", cql: "int", field: "int", rows: []row{
		{"0", "null", "different $: 0 | ∅"}, {"NULL", "0", "different $: ∅ | 0"}, same("null", match),
	}},
	{name: "false is not null", mysql: "BOOL", cql: "boolean", field: "bool", rows: []row{
		{"false", "null", "different $: false | ∅"}, {"2", "true", "invalid $: 2 | true"},
	}},
	{name: "varint", mysql: "DECIMAL(65)", cql: "varint", field: "int", rows: []row{
		same("-"+strings.Repeat("9", 65), match),
		{"18446744073709551616", "0", "different $: 18446744073709551616 | 0"},
	}},
}

var textPitfalls = []column{
	{name: "SET against set", mysql: "SET('z','a')", cql: "set<text>", field: "{type: list, of: text}", rows: []row{
		{"'z,a'", "{'a','z'}", match}, {"''", "{}", match}, {"'z,a'", "{'a'}", "different $[z]: z | ∅"},
	}},
	{name: "trailing space against CHAR", mysql: "CHAR(2)", cql: "text", field: "text", rows: []row{
		same("'x '", match), {"'x'", "' x'", "different $: x |  x"}, {"'x'", "'x\t'", "different $: x | x\t"},
	}},
	{name: "trailing space against VARCHAR", mysql: "VARCHAR(9)", cql: "text", field: "text", rows: []row{
		same("'x '", match), {"'x'", "'x '", "different $: x | x "},
	}},
	{name: "empty text is not null", mysql: "VARCHAR(9)", cql: "text", field: "text", rows: []row{
		{"''", "null", "different $:  | ∅"}, {"NULL", "'NULL'", "different $: ∅ | NULL"}, same("''", match),
	}},
	{name: "collation does not count", mysql: "VARCHAR(9) CHARACTER SET latin1", cql: "text", field: "text", rows: []row{
		same("'é€'", match), {"'é'", "'E'", "different $: é | E"}, {"'é'", "'e\u0301'", "different $: é | e\u0301"},
	}},
	{name: "NUL in a value", mysql: "VARCHAR(9)", cql: "text", field: "text", rows: []row{
		{`'a\0b'`, "'a\x00b'", match}, {`'a\0b'`, "'a\x00c'", `different $: a\x00b | a\x00c`},
	}},
	{name: "JSON by meaning", mysql: "JSON", cql: "text", field: "json", rows: []row{
		{`'{"z": 1, "aa": 2}'`, `'{"aa":2,"z":1}'`, match}, {`'[100, "é"]'`, `' [1.0e2,"\u00e9"] '`, match}, {"'null'", "null", match},
		{`'{"z": 1, "aa": 2}'`, `'{"aa":2,"z":"1"}'`, `different $: {"aa":2,"z":1} | {"aa":2,"z":"1"}`},
		{"'[1,2]'", "'[2,1]'", "different $: [1,2] | [2,1]"}, {`'{"a":null}'`, "'{}'", `different $: {"a":null} | {}`},
	}},
	{name: "unusable JSON", mysql: "INT", cql: "text", field: "int", target: "$.v", rows: []row{
		{"1", `'{"v":1'`, "invalid"}, {"1", `'{"v":1} x'`, "invalid"}, {"1", `'{"v":1,"v":1}'`, "invalid"}, {"NULL", "''", "invalid"},
		{"1", `'{"v":1,"w":` + strings.Repeat("[", 10_000) + strings.Repeat("]", 10_000) + "}'", "invalid"},
		{"1", `'{"v":1,"w":` + strings.Repeat("[", 100) + strings.Repeat("]", 100) + "}'", match},
		{"NULL", "'{}'", match}, {"NULL", "'[1]'", "invalid $"},
	}},
}

var containerPitfalls = []column{
	{name: "top-level UDT", mysql: "JSON", cql: "place", field: "{fields: {city: text, zip: int}}", rows: []row{
		{`'{"city":"Oslo","zip":150}'`, "{city: 'Oslo', zip: 150}", match}, {"'{}'", "null", match},
		{`'{"city":"Oslo","zip":150}'`, "{city: 'Oslo'}", "different $.zip: 150 | ∅"},
	}},
	{name: "tuple", mysql: "JSON", cql: "tuple<int, text>", field: "{fields: {n: int, s: text}}", target: "{from: $, map: {n: '0', s: '1'}}", rows: []row{
		{`'{"n":1,"s":"a"}'`, "(1, 'a')", match}, {`'{"n":1,"s":"a"}'`, "(1, null)", "different $.s: a | ∅"},
	}},
	{name: "nested collection", mysql: "JSON", cql: "map<int, frozen<list<int>>>", field: "{type: map, of: {type: list, of: int}}", rows: []row{
		{`'{"10":[1,2],"9":[3],"8":[]}'`, "{9: [3], 10: [2,1]}", match},
		{`'{"1":[1],"2":[5]}'`, "{1: [1,1], 3: [5]}", "different $[1][1#2]: ∅ | 1; different $[2]: [5] | ∅; different $[3]: ∅ | [5]"},
	}},
}

func TestPitfallsOfOneColumn(t *testing.T) {
	t.Parallel()
	rig := checktest.New(t)
	rig.Cassandra.Exec("CREATE TYPE place (city text, zip int)")
	var columns []column
	for _, some := range [][]column{timePitfalls, numberPitfalls, textPitfalls, containerPitfalls} {
		columns = append(columns, some...)
	}
	if rig.Cassandra.Major() >= 5 {
		columns = append(columns, column{name: "vector", mysql: "JSON", cql: "vector<float, 2>", field: "{type: list, of: float, ordered: true}", rows: []row{
			{"'[0.1, 2]'", "[0.1, 2]", match}, {"'[0.1, 2]'", "[0.1, 3]", "different $[1]: 2 | 3"},
		}})
	}
	checkColumns(t, rig, columns)
}

func TestPitfallsOfWindowsAndZones(t *testing.T) {
	t.Parallel()
	rig := checktest.New(t)
	rig.MySQL.Exec(`CREATE TABLE event (id INT PRIMARY KEY, stamp TIMESTAMP NULL, wall DATETIME, epoch BIGINT);
		INSERT INTO event VALUES
			(1, '2024-05-01 09:00', '2024-11-03 01:30', 1714554000000), (2, '2024-05-01 06:00', '2024-11-03 01:30', 1714553999999),
			(3, '2024-05-01 12:00', '2024-11-03 02:30', 1714554001000), (4, NULL, NULL, NULL)`)
	rig.Cassandra.Exec("CREATE TABLE event (id int PRIMARY KEY, stamp timestamp, wall timestamp)")
	for _, values := range []string{
		"1, '2024-05-01 09:00Z', '2024-11-03 05:30Z'", "2, '2024-05-01 06:00Z', '2024-11-03 06:30Z'",
		"3, '2024-05-01 12:00Z', '2024-11-03 07:30Z'", "4, null, null",
	} {
		rig.Cassandra.Exec("INSERT INTO event (id, stamp, wall) VALUES (" + values + ")")
	}
	rig.Configure(`checks:
	stamp: &check
		model: {key: {id: int}, fields: {stamp: timestamp, wall: timestamp}}
		source: {connection: my, table: event, zone: America/New_York, changed: stamp}
		target: {connection: cql, table: event}
	wall: {<<: *check, source: {connection: my, table: event, zone: America/New_York, changed: wall}}
	epoch: {<<: *check, source: {connection: my, table: event, zone: America/New_York, changed: {from: epoch, format: epoch_ms}}}`)

	for name, c := range map[string]struct {
		job.Request
		want []string
	}{
		"TIMESTAMP on a server at +03:00": {job.Request{Check: "stamp", From: "2024-05-01T08:30:00Z", To: "2024-05-01T09:30:00Z"}, []string{"1"}},
		"bounds in the source's zone":     {job.Request{Check: "stamp", From: "2024-05-01 05:00", To: "2024-05-01 08:00"}, []string{"1"}},
		"first of a repeated hour":        {job.Request{Check: "wall", From: "2024-11-03T05:15:00Z", To: "2024-11-03T05:45:00Z"}, []string{"1", "2"}},
		"second of a repeated hour":       {job.Request{Check: "wall", From: "2024-11-03T06:15:00Z", To: "2024-11-03T06:45:00Z"}, []string{"1", "2"}},
		"across the turn":                 {job.Request{Check: "wall", From: "2024-11-03T05:45:00Z", To: "2024-11-03T06:35:00Z"}, []string{"1", "2"}},
		"after a repeated hour":           {job.Request{Check: "wall", From: "2024-11-03T07:00:00Z"}, []string{"3"}},
		"epoch milliseconds":              {job.Request{Check: "epoch", From: "2024-05-01T09:00:00Z", To: "2024-05-01T09:00:01Z"}, []string{"1"}},
	} {
		assert.ElementsMatch(t, c.want, rig.RequireRun(c.Request, store.Counts{Match: int64(len(c.want))}), name)
	}
	rig.RequireSweep("stamp", store.Counts{Match: 4})
}

func TestPitfallsOfCassandraCells(t *testing.T) {
	t.Parallel()
	rig := checktest.New(t)
	rig.MySQL.Exec("CREATE TABLE cell (id INT PRIMARY KEY, n BIGINT, content LONGBLOB); INSERT INTO cell VALUES (1, 5, NULL), (2, 7, NULL)")
	rig.Cassandra.Exec("CREATE TABLE cell (id int PRIMARY KEY, n bigint, content blob)")
	rig.Cassandra.Exec("CREATE TABLE counted (id int PRIMARY KEY, n counter)")
	rig.Configure(`checks:
	expired: &check
		model: {key: {id: int}, fields: {n: int}}
		source: {connection: my, table: cell}
		target: {connection: cql, table: cell}
	counter: {<<: *check, target: {connection: cql, table: counted}}
	large: {<<: *check, model: {key: {id: int}, fields: {content: bytes}}}`)
	rig.Cassandra.Exec("INSERT INTO cell (id, n) VALUES (1, 5)")
	rig.Cassandra.Exec("INSERT INTO cell (id) VALUES (2)")
	rig.Cassandra.Exec("UPDATE cell USING TTL 1 SET n = 7 WHERE id = 2")

	t.Run("counter", func(t *testing.T) {
		rig := rig.For(t)
		rig.Cassandra.Exec("UPDATE counted SET n = n + 5 WHERE id IN (1, 2)")
		rig.RequireBothWays("counter", store.Counts{Match: 1, Different: 1}, "2 different n: 7 | 5")
	})
	t.Run("a cell expired by TTL is a difference, not a missing row", func(t *testing.T) {
		rig := rig.For(t)
		require.Eventually(t, func() bool {
			var n *int64
			return rig.Cassandra.Session.Query("SELECT n FROM cell WHERE id = 2").Scan(&n) == nil && n == nil
		}, checktest.Timeout, 100*time.Millisecond)
		rig.RequireBothWays("expired", store.Counts{Match: 1, Different: 1}, "2 different n: 7 | ∅")
	})
	t.Run("a 20 MB blob differs, with a short preview", func(t *testing.T) {
		rig := rig.For(t)
		// By default, Cassandra and MariaDB refuse a value of over 16 MB.
		const inCassandra = 4 << 20
		size := 20 << 20
		if rig.MySQL.IsMariaDB() {
			size = 15 << 20
		}
		rig.MySQL.Exec("UPDATE cell SET content = REPEAT('a', IF(id = 1, ?, ?))", inCassandra, size)
		rig.Cassandra.Exec("UPDATE cell SET content = ? WHERE id IN (1, 2)", []byte(strings.Repeat("a", inCassandra)))
		preview := func(size int) string { return fmt.Sprintf("0x%s… (%d bytes)", strings.Repeat("61", 499), size) }
		rig.RequireBothWays("large", store.Counts{Match: 1, Different: 1}, "2 different content: "+preview(size)+" | "+preview(inCassandra))
		assert.Equal(t, "the first 4194304 bytes are the same", rig.Open("large")[0].Detail)
	})
}
