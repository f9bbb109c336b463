// Package sweeps_test holds sweeps to the same verdicts as reads by key, on the real servers.
package sweeps_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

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

func TestFingerprintsHideNothingAndResolveNothing(t *testing.T) {
	t.Parallel()
	rig := checktest.New(t)
	rig.MySQL.Exec(`CREATE TABLE item (id INT PRIMARY KEY, a TEXT, b TEXT, tags JSON, n TEXT);
		INSERT INTO item VALUES (1, 'ab', 'c', NULL, NULL), (2, NULL, NULL, '["x", "x"]', NULL), (3, NULL, NULL, NULL, 'many'), (4, 'a', NULL, NULL, NULL)`)
	cql(rig, `CREATE TABLE item (id int PRIMARY KEY, a text, b text, tags list<text>, n text);
		INSERT INTO item (id, a, b) VALUES (1, 'a', 'bc'); INSERT INTO item (id, tags) VALUES (2, ['y', 'y']);
		INSERT INTO item (id, n) VALUES (3, 'many'); INSERT INTO item (id, b) VALUES (4, 'a')`)
	rig.Configure(`checks:
	item:
		model: {key: {id: int}, fields: {a: text, b: text, tags: {type: list, of: text}, n: int}}
		source: {connection: my, table: item}
		target: {connection: cql, table: item}`)
	rig.RequireBothWays("item", store.Counts{Different: 3, Invalid: 1},
		"1 different a: ab | a", "1 different b: c | bc", // Values are length-prefixed.
		"2 different tags[x]: x | ∅", "2 different tags[x#2]: x | ∅", "2 different tags[y]: ∅ | y", "2 different tags[y#2]: ∅ | y", // No XOR.
		"3 invalid n: many | many", // An invalid entity has no fingerprint.
		"4 different a: a | ∅", "4 different b: ∅ | a")

	// No scan sees 2, 3 or 4 again, and 1 has equal fingerprints. All are read by key.
	rig.MySQL.Exec("DELETE FROM item WHERE id > 1; UPDATE item SET a = 'a', b = 'bc'")
	rig.Cassandra.Exec("DELETE FROM item WHERE id IN (2, 3, 4)")
	rig.RequireSweep("item", store.Counts{Match: 1, Absent: 3})
	rig.RequireSweep("item", store.Counts{Match: 1})
}

func TestMisplacedAndRepeatedRows(t *testing.T) {
	t.Parallel()
	rig := checktest.New(t)
	rig.MySQL.Exec(`CREATE TABLE event (id INT PRIMARY KEY, at DATETIME);
		INSERT INTO event VALUES (1, '2024-05-10'), (2, '2024-05-10'), (3, '2024-05-10'), (4, '2024-06-01'), (6, '2024-05-10'), (7, NULL)`)
	cql(rig, `CREATE TABLE event (month text, id int, at timestamp, PRIMARY KEY (month, id));
		INSERT INTO event (month, id, at) VALUES ('2024-05', 1, '2024-05-10Z');
		INSERT INTO event (month, id, at) VALUES ('2024-04', 2, '2024-05-10Z');
		INSERT INTO event (month, id, at) VALUES ('2024-05', 3, '2024-05-10Z');
		INSERT INTO event (month, id, at) VALUES ('2024-04', 3, '2024-04-10Z');
		INSERT INTO event (month, id, at) VALUES ('2024-05', 4, '2024-05-31 23:59:59.700Z');
		INSERT INTO event (month, id, at) VALUES ('2024-05', 5, '2024-05-10Z');
		INSERT INTO event (month, id, at) VALUES ('2024-05', 6, '2024-05-11Z')`)
	rig.Configure(`checks:
	event:
		model: {key: {id: int}, fields: {at: timestamp}}
		source: {connection: my, table: event}
		target: {connection: cql, table: event, locate: {month: {from: at, format: "%Y-%m"}}}`)
	// MySQL rounded 4 into the next month, and it is still in its place. Each id counts once.
	lasting := []string{"6 different at: 2024-05-10T00:00:00Z | 2024-05-11T00:00:00Z", "7 missing", "2 missing"}
	rig.RequireBothWays("event", store.Counts{Match: 2, Missing: 2, Extra: 2, Different: 1},
		append(lasting, "2 extra @id=2,month=2024-04", "3 extra @id=3,month=2024-04", "5 extra")...)

	cql(rig, "DELETE FROM event WHERE month = '2024-04'; DELETE FROM event WHERE month = '2024-05' AND id = 5")
	rig.RequireRun(job.Request{Check: "event", Keys: []string{"2", "3", "5"}}, store.Counts{Match: 1, Missing: 1, Absent: 1}, lasting...)
}

func TestStoredKeysThatDoNotMapBack(t *testing.T) {
	t.Parallel()
	rig := checktest.New(t)
	rig.MySQL.Exec(`CREATE TABLE item (serial INT PRIMARY KEY, id VARCHAR(9), changed DATE DEFAULT '2024-01-01', KEY (id));
		INSERT INTO item (serial, id) VALUES (1, '7'), (2, '008'), (3, '9'), (4, '9'), (5, NULL)`)
	cql(rig, `CREATE TABLE item (id text PRIMARY KEY); INSERT INTO item (id) VALUES ('7'); INSERT INTO item (id) VALUES ('007');
		INSERT INTO item (id) VALUES ('x'); INSERT INTO item (id) VALUES ('9')`)
	rig.Configure(`checks:
	item:
		model: {key: {id: int}}
		source: {connection: my, table: item, changed: changed}
		target: {connection: cql, table: item}`)
	inSource := []string{"008 invalid", "9 invalid", "null invalid"} // 9 repeats.
	rig.RequireRun(job.Request{Check: "item", From: "2024-01-01"}, store.Counts{Match: 1, Invalid: 3}, inSource...)
	rig.RequireSweep("item", store.Counts{Match: 1, Invalid: 5}, append(inSource, "007 invalid", "x invalid")...)

	rig.MySQL.Exec("DELETE FROM item WHERE serial NOT IN (1, 3)")
	rig.Cassandra.Exec("DELETE FROM item WHERE id IN ('007', 'x')")
	rig.RequireSweep("item", store.Counts{Match: 2, Absent: 4})
}

func TestWhereScopeExtrasAndTTL(t *testing.T) {
	t.Parallel()
	rig := checktest.New(t)
	rig.MySQL.Exec(`CREATE TABLE item (id INT PRIMARY KEY, deleted BOOL, tenant INT, made DATETIME, changed DATE DEFAULT '2024-01-01');
		INSERT INTO item (id, deleted, tenant, made) VALUES
			(1, 0, 7, NOW()), (2, 1, 7, NOW()), (3, 1, 7, NOW()), (4, 0, 8, NOW()), (5, 0, 7, '2020-01-01'), (6, 0, 7, NOW()), (7, 0, 7, '2020-01-01')`)
	cql(rig, "CREATE TABLE item (id int PRIMARY KEY, region text, made timestamp); CREATE TABLE shared (tenant int, id int, PRIMARY KEY (tenant, id))")
	for id, region := range map[int]string{1: "eu", 2: "eu", 4: "eu", 7: "us", 8: "eu", 9: "us"} {
		rig.Cassandra.Exec("INSERT INTO item (id, region) VALUES (?, ?)", id, region)
	}
	cql(rig, `INSERT INTO shared (tenant, id) VALUES (7, 1); INSERT INTO shared (tenant, id) VALUES (8, 1);
		INSERT INTO shared (tenant, id) VALUES (8, 6); INSERT INTO shared (tenant, id) VALUES (8, 9)`)
	rig.Configure(`x-source: &source {connection: my, table: item, changed: changed}
x-target: &target {connection: cql, table: item}
checks:
	where: &check {model: {key: {id: int}}, source: {<<: *source, where: NOT deleted}, target: *target}
	no-extras: {<<: *check, extras: false}
	scope: {<<: *check, source: {<<: *source, scope: {tenant: 7}}, target: {<<: *target, scope: {region: [eu]}}}
	pinned: {<<: *check, source: {<<: *source, scope: {tenant: 7}}, target: {<<: *target, table: shared, scope: {tenant: 7}}}
	ttl:
		model: {key: {id: int}, fields: {made: timestamp}}
		extras: false
		source: {<<: *source, scope: {id: [5, 6, 7]}}
		target: {<<: *target, ttl: {after: 90d, since: made}}`)

	t.Run("a missed soft delete is extra", func(t *testing.T) {
		rig.For(t).RequireBothWays("where", store.Counts{Match: 3, Absent: 1, Missing: 2, Extra: 3}, "2 extra", "5 missing", "6 missing", "8 extra", "9 extra")
	})
	for _, c := range []struct {
		name, check string
		counts      store.Counts
		lines       []string
		selected    string
	}{
		{"extras: false does not hide it", "no-extras", store.Counts{Match: 3, Absent: 1, Missing: 2, Extra: 1}, []string{"2 extra", "5 missing", "6 missing"}, "1 2 3 4 5 6 7"},
		{
			"scope in the primary key keeps other tenants' ids apart", "pinned", store.Counts{Match: 1, Missing: 5},
			[]string{"2 missing", "3 missing", "5 missing", "6 missing", "7 missing"}, "1 2 3 5 6 7",
		},
		{"expired entities are absent, even if a row is left", "ttl", store.Counts{Absent: 2, Missing: 1}, []string{"6 missing"}, "5 6 7"},
	} {
		t.Run(c.name, func(t *testing.T) {
			for _, request := range []job.Request{{Check: c.check}, {Check: c.check, From: "2024-01-01"}} {
				assert.ElementsMatch(t, strings.Fields(c.selected), rig.For(t).RequireRun(request, c.counts, c.lines...))
			}
		})
	}
	t.Run("scope on either side comes before any extra", func(t *testing.T) {
		rig, lines := rig.For(t), []string{"3 missing", "5 missing", "6 missing", "8 extra"}
		counts, inside := store.Counts{Match: 2, Missing: 3, Extra: 1}, strings.Fields("1 2 3 5 6 8")
		assert.ElementsMatch(t, inside, rig.RequireSweep("scope", counts, lines...))
		assert.ElementsMatch(t, inside, rig.RequireRun(job.Request{Check: "scope", Keys: strings.Fields("1 2 3 4 5 6 7 8 9")}, counts, lines...))
	})
}
