package server_test

import (
	"net/http"
	"net/url"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"crosscheck/internal/checktest"
	"crosscheck/internal/explain"
	"crosscheck/internal/store"
	"crosscheck/job"
)

const (
	markup  = `<script>document.title = "owned"</script><img src=x onerror=alert(1)>`
	formula = `=cmd()|' /C calc'!A0`
)

var oddKeys = []string{"..", "a/b/../c", "50% + 1 & #2?", " spaced ", "ключ🌈", `<b>"key"</b>`, "=cmd()", "semi;colon"}

// notesRig has the check note, in which each odd key's body and masked pin differ.
func notesRig(t *testing.T) *checktest.Rig {
	rig := checktest.New(t)
	rig.MySQL.Exec(`CREATE TABLE note (id VARCHAR(60) CHARACTER SET utf8mb4 COLLATE utf8mb4_bin PRIMARY KEY, body TEXT, pin TEXT)`)
	rig.Cassandra.Exec(`CREATE TABLE note (id text PRIMARY KEY, body text, pin text)`)
	for _, key := range oddKeys {
		rig.MySQL.Exec(`INSERT INTO note VALUES (?, ?, 'pin-of-source')`, key, markup)
		rig.Cassandra.Exec(`INSERT INTO note (id, body, pin) VALUES (?, ?, 'pin-of-target')`, key, formula)
	}
	rig.Configure(`checks:
	note:
		settle: 0s
		model: {key: {id: text}, fields: {body: text, pin: {type: text, mask: true}}}
		source: {connection: my, table: note}
		target: {connection: cql, table: note}`)
	return rig
}

func TestAnEntityWithAnyKeyShowsSideBySide(t *testing.T) {
	t.Parallel()
	c := inProcess(t, notesRig(t))
	for _, key := range oddKeys {
		query := url.Values{"key": {key}}.Encode()
		assert.EqualValues(t, 1, c.post(200, "/api/checks/note/runs?wait&"+query, "").Counts.Different, key)
		assert.Len(t, c.discrepancies("note", query), 2, key)

		r := c.do(http.MethodGet, "/api/checks/note/entity?"+query, "")
		view := decode[explain.View](t, r, 200)
		assert.Equal(t, []any{key, job.Different}, []any{view.Key, view.Outcome})
		require.Len(t, view.Differences, 2)
		assert.Equal(t, []string{markup, formula}, []string{*view.Differences[0].Source, *view.Differences[0].Target})
		assert.NotContains(t, r.body, "pin-of")
	}
	assert.NotContains(t, c.do(http.MethodGet, "/api/checks/note/discrepancies", "").body, "pin-of")
	assert.Equal(t, job.Absent, get[explain.View](c, "/api/checks/note/entity?key=nobody").Outcome)
}

func TestAKeyFilterTakesAKeyAsPeopleTypeIt(t *testing.T) {
	t.Parallel()
	const id = "6F9619FF-8B86-D011-B42D-00C04FC964FF"
	rig := checktest.New(t)
	rig.MySQL.Exec(`CREATE TABLE seat (id CHAR(36), n INT, v INT, PRIMARY KEY (id, n)); INSERT INTO seat VALUES ('` + id + `', 7, 1)`)
	rig.Cassandra.Exec(`CREATE TABLE seat (id uuid, n int, v int, PRIMARY KEY (id, n))`)
	rig.Configure(`checks:
	seat:
		settle: 0s
		model: {key: {id: uuid, n: int}, fields: {v: int}}
		source: {connection: my, table: seat}
		target: {connection: cql, table: seat}`)
	c := inProcess(t, rig)
	c.post(200, "/api/checks/seat/runs?wait", "")

	assert.Len(t, c.discrepancies("seat", url.Values{"key": {`["` + id + `", 7]`}}.Encode()), 1)
	assert.Empty(t, c.discrepancies("seat", url.Values{"key": {`["` + id + `", 8]`}}.Encode()))
	requireProblem(t, c.do(http.MethodGet, "/api/checks/seat/discrepancies?key="+id, ""), 400, "needs 2 values")
}

func TestARepairCannotBeResumed(t *testing.T) {
	t.Parallel()
	rig := notesRig(t)
	c := inProcess(t, rig)
	c.post(200, "/api/checks/note/runs?wait", "")
	repair := rig.Run(job.Request{Check: "note", Repair: &job.Repair{}})
	_, err := rig.Postgres.Pool.Exec(t.Context(), `UPDATE crosscheck.run SET status = 'cancelled' WHERE id = $1`, repair.ID)
	require.NoError(t, err)

	requireProblem(t, c.do(http.MethodPost, runPath(repair.ID)+"/resume", ""), 403, "crosscheck repair note")
	assert.Equal(t, store.Cancelled, c.await(repair.ID).Status)
}
