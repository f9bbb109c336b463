package values_test

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"crosscheck/internal/checktest"
	"crosscheck/internal/store"
	"crosscheck/job"
)

// Each case has three keys: one that matches, one that differs and one that is missing.
var keyTypes = []struct {
	name, field, mysql, cql, target string
	keys                            [3]row // want is the key as findings spell it.
}{
	{"binary collation: k1 is not K1", "text", "VARCHAR(9) COLLATE utf8mb4_bin", "text", "k", [3]row{same("'k1'", "k1"), same("'K1'", "K1"), same("'ķ1'", "ķ1")}},
	{"numerals in VARCHAR", "text", "VARCHAR(30)", "text", "k", [3]row{same("'7'", "7"), same("'007'", "007"), same("'7.0'", "7.0")}},
	{"int in VARCHAR, past 2^53", "int", "VARCHAR(30)", "bigint", "k", [3]row{
		{"'9007199254740992'", "9007199254740992", "9007199254740992"}, {"'9007199254740993'", "9007199254740993", "9007199254740993"}, {"'-1'", "-1", "-1"},
	}},
	{"unsigned", "int", "BIGINT UNSIGNED", "varint", "k", [3]row{
		same("9223372036854775807", "9223372036854775807"), same("18446744073709551615", "18446744073709551615"), same("0", "0"),
	}},
	{"decimal", "decimal", "DECIMAL(12,4)", "decimal", "k", [3]row{same("7.50", "7.5"), same("7.00", "7"), same("-100", "-100")}},
	{"binary", "bytes", "VARBINARY(9)", "blob", "k", [3]row{same("0x00", "0x00"), same("0x00ff", "0x00ff"), same("0x0000", "0x0000")}},
	{"UUID in binary", "uuid", "BINARY(16)", "uuid", "k", uuidKeys(then(undash, wrap("0x%s")))},
	{"UUID in upper case", "uuid", "CHAR(36) COLLATE utf8mb4_bin", "uuid", "k", uuidKeys(then(strings.ToUpper, cqlText))},
	{"date", "date", "DATE", "date", "k", [3]row{same("'2024-02-29'", "2024-02-29"), same("'1969-12-31'", "1969-12-31"), same("'9999-12-31'", "9999-12-31")}},
	{"timestamp", "timestamp", "DATETIME(3)", "timestamp", "k", [3]row{
		{"'1970-01-01 00:00:01'", "1000", "1970-01-01T00:00:01Z"}, {"'1970-01-01 00:00:01.001'", "1001", "1970-01-01T00:00:01.001Z"}, {"'1970-01-01'", "0", "1970-01-01T00:00:00Z"},
	}},
	{"template", "int", "INT", "text", `{template: "cust:{}"}`, [3]row{{"1", "'cust:1'", "1"}, {"10", "'cust:10'", "10"}, {"100", "", "100"}}},
	{"values", "text", "ENUM('red','green','blue')", "int", "{values: {1: red, 2: green}}", [3]row{{"'red'", "1", "red"}, {"'green'", "2", "green"}, {"'blue'", "", "blue"}}},
}

func uuidKeys(literal func(string) string) (keys [3]row) {
	for i := range keys {
		id := someUUID[:35] + "abc"[i:i+1]
		keys[i] = row{literal(id), id, id}
	}
	return keys
}

func TestKeysOfEveryType(t *testing.T) {
	t.Parallel()
	rig := checktest.New(t)
	config := "checks:"
	for i, c := range keyTypes {
		rig.MySQL.Exec(fmt.Sprintf("CREATE TABLE t%d (k %s PRIMARY KEY, v INT DEFAULT 0, changed DATE DEFAULT '2024-01-01'); INSERT INTO t%[1]d (k) VALUES (%[3]s), (%s), (%s)",
			i, c.mysql, c.keys[0].mysql, c.keys[1].mysql, c.keys[2].mysql))
		cql(rig, fmt.Sprintf("CREATE TABLE t%d (k %s PRIMARY KEY, v int); INSERT INTO t%[1]d (k, v) VALUES (%[3]s, 0); INSERT INTO t%[1]d (k, v) VALUES (%[4]s, 1)",
			i, c.cql, c.keys[0].cql, c.keys[1].cql))
		config += fmt.Sprintf(`
	t%d:
		model: {key: {k: %s}, fields: {v: int}}
		source: {connection: my, table: t%[1]d, changed: changed}
		target: {connection: cql, table: t%[1]d, map: {k: %[3]s}}`, i, c.field, c.target)
	}
	rig.Configure(config)
	for i, c := range keyTypes {
		t.Run(c.name, func(t *testing.T) {
			rig, check, counts := rig.For(t), fmt.Sprint("t", i), store.Counts{Match: 1, Different: 1, Missing: 1}
			lines := []string{c.keys[1].want + " different v: 0 | 1", c.keys[2].want + " missing"}
			rig.RequireBothWays(check, counts, lines...)
			selected := rig.RequireRun(job.Request{Check: check, From: "2024-01-01"}, counts, lines...)
			assert.ElementsMatch(t, []string{c.keys[0].want, c.keys[1].want, c.keys[2].want}, selected)
		})
	}
}

func TestKeysThatPostgresCannotHold(t *testing.T) {
	t.Parallel()
	rig := checktest.New(t)
	long := fmt.Sprintf("%x", bytesOf(1500)(rand.New(rand.NewPCG(1, 2)))) // It does not compress into an index entry.
	rig.MySQL.Exec("CREATE TABLE item (k VARBINARY(3050) PRIMARY KEY, v INT DEFAULT 0, changed DATE DEFAULT '2024-01-01')")
	rig.Cassandra.Exec("CREATE TABLE item (k text PRIMARY KEY, v int)")
	for v, key := range []string{`a\x00b`, "a\x00b", "\x01\x1e", long + "a", long + "b"} {
		rig.MySQL.Exec("INSERT INTO item (k) VALUES (?)", key)
		rig.Cassandra.Exec("INSERT INTO item (k, v) VALUES (?, ?)", key, v)
	}
	rig.MySQL.Exec("INSERT INTO item (k) VALUES (''), (0xff)")
	rig.Configure(`checks:
	item:
		model: {key: {k: text}, fields: {v: int}}
		source: {connection: my, table: item, changed: changed}
		target: {connection: cql, table: item}`)
	cut := long[:800] + "… (3001 bytes)"
	for _, request := range []job.Request{{Check: "item"}, {Check: "item", From: "2024-01-01"}} {
		rig.RequireRun(request, store.Counts{Match: 1, Different: 4, Missing: 1, Invalid: 1},
			`a\x00b different v: 0 | 1`, `\x01\x1e different v: 0 | 2`, cut+" different v: 0 | 3", cut+" different v: 0 | 4", " missing", "0xff invalid")
	}
}

func TestCaseInsensitiveCollation(t *testing.T) {
	t.Parallel()
	rig := checktest.New(t)
	rig.MySQL.Exec(`CREATE TABLE parent (k VARCHAR(9) COLLATE utf8mb4_general_ci PRIMARY KEY);
		CREATE TABLE child (k VARCHAR(9) COLLATE utf8mb4_general_ci, tag TEXT, changed DATE, KEY (k));
		INSERT INTO parent VALUES ('k1'), ('k2'); INSERT INTO child VALUES ('K1', 'a', '2024-01-01')`)
	cql(rig, "CREATE TABLE parent (k text PRIMARY KEY, tags set<text>); INSERT INTO parent (k, tags) VALUES ('k1', {'a'}); INSERT INTO parent (k) VALUES ('K2')")
	rig.Configure(`checks:
	parent:
		model: {key: {k: text}, fields: {tags: {type: list, of: text}}}
		source: {connection: my, table: parent, map: {tags: {table: child, join: k, from: tag, changed: changed}}}
		target: {connection: cql, table: parent}`)
	selected := rig.RequireRun(job.Request{Check: "parent", From: "2024-01-01"}, store.Counts{Match: 1})
	assert.Equal(t, []string{"k1"}, selected, "child K1 selects its parent's spelling")
	rig.RequireBothWays("parent", store.Counts{Match: 1, Missing: 1, Extra: 1}, "k2 missing", "K2 extra")
}

func TestChangeTimesThroughConversions(t *testing.T) {
	t.Parallel()
	rig := checktest.New(t)
	rig.MySQL.Exec(`CREATE TABLE item (id INT PRIMARY KEY, text VARCHAR(30), tagged VARCHAR(30), day INT, created DATETIME, edited DATETIME);
		INSERT INTO item VALUES
			(1, '2024-05-01 10:59:59', 'v1714553999', 20240430, '2024-05-01 09:00', '2024-05-01 10:00'),
			(2, '2024-05-01 11:00:00', 'v1714554000', 20240501, '2024-05-01 09:00', NULL),
			(3, '2024-05-01 12:00:00', 'v1714557600', 20240502, '2024-05-01 08:00', NULL)`)
	cql(rig, "CREATE TABLE item (id int PRIMARY KEY); INSERT INTO item (id) VALUES (2)")
	entries := []string{
		`{from: text, format: "%Y-%m-%d %H:%M:%S", zone: Europe/Berlin}`, `{from: day, format: "%Y%m%d"}`,
		`{sql: "COALESCE(edited, created)"}`, `{sql: "CAST(SUBSTR(tagged, 2) AS SIGNED)", format: epoch_s}`,
		`{from: stamped, template: "at {}", format: "%Y-%m-%d %H:%M:%S"}`,
	}
	rig.MySQL.Exec("ALTER TABLE item ADD stamped VARCHAR(30); UPDATE item SET stamped = CONCAT('at ', COALESCE(edited, created))")
	config := "checks:"
	for i, entry := range entries {
		config += fmt.Sprintf("\n\tc%d: {model: {key: {id: int}}, source: {connection: my, table: item, changed: %s}, target: {connection: cql, table: item}}", i, entry)
	}
	rig.Configure(config)
	for i, entry := range entries {
		run := rig.Run(job.Request{Check: fmt.Sprint("c", i), From: "2024-05-01 09:00", To: "2024-05-01 10:00"})
		assert.Equal(t, []string{"2"}, rig.SelectedKeys(run), entry)
	}
}
