// Package live_test tests verdicts on data that changes, and runs whose workers and servers fail.
package live_test

import (
	"strings"
	"testing"

	"crosscheck/internal/checktest"
	"crosscheck/internal/store"
	"crosscheck/job"
)

const itemConfig = `checks:
	item:
		settle: 0s
		model:
			key: {id: int}
			fields: {a: text, b: text, parts: {type: list, of: text}}
		source:
			connection: my
			table: item
			changed: changed
			map:
				parts: {table: part, join: id, from: name}
		target: {connection: cql, table: item}`

// items is a small check that tests write to directly.
type items struct{ *checktest.Rig }

var sweepItems = job.Request{Check: "item"}

func newItems(t *testing.T, oldNew ...string) items {
	t.Parallel()
	r := items{checktest.New(t)}
	r.MySQL.Exec(`CREATE TABLE item (id INT PRIMARY KEY, a TEXT, b TEXT, changed DATETIME(6), KEY (changed));
		CREATE TABLE part (id INT, name VARCHAR(20), PRIMARY KEY (id, name))`)
	r.Cassandra.Exec(`CREATE TABLE item (id int PRIMARY KEY, a text, b text, parts list<text>)`)
	r.configure(oldNew...)
	return r
}

func (r items) configure(oldNew ...string) {
	r.Configure(strings.NewReplacer(oldNew...).Replace(itemConfig))
}

func (r items) source(id int, a, b string) {
	r.MySQL.Exec("REPLACE INTO item VALUES (?, ?, ?, '2020-01-01')", id, a, b)
}

func (r items) target(id int, a, b string) {
	r.Cassandra.Exec("INSERT INTO item (id, a, b) VALUES (?, ?, ?)", id, a, b)
}

func (r items) both(id int, a string) {
	r.source(id, a, "")
	r.target(id, a, "")
}

// history lists every discrepancy there has been, as "key kind path: state".
func (r items) history() []string {
	return checktest.Column[string](r.Rig, `
		SELECT format('%s %s %s: %s', entity_key, kind, path, coalesce(resolution, 'open')) FROM crosscheck.discrepancy ORDER BY entity_key, id`)
}

// slowSweep starts a sweep whose rereads wait for reread.
func (r items) slowSweep() int64 { return r.Start(job.Request{Check: "item", Settle: "12h"}) }

// reread lets time pass until a slow run ends. It calls before with the number of each coming read, from 2.
func (r items) reread(id int64, before func(read int)) *store.Run {
	const waiting = "crosscheck.chunk WHERE run_id = $1 AND due_at > now() + interval '1 minute'"
	for read := 2; ; read++ {
		r.AwaitSQL("SELECT FROM "+waiting+" UNION ALL SELECT FROM crosscheck.run WHERE id = $1 AND status <> 'running'", id)
		if r.Count(waiting, id) == 0 {
			return r.Finish(id, store.Completed)
		}
		before(read)
		r.Postgres.Exec("UPDATE crosscheck.chunk SET due_at = now() WHERE run_id = $1 AND done_at IS NULL", id)
	}
}
