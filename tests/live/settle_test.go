package live_test

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/require"

	"crosscheck/examples/customers"
	"crosscheck/internal/checktest"
	"crosscheck/internal/store"
	"crosscheck/job"
)

func TestAWriteOnItsWayIsNoDiscrepancyInEitherOrder(t *testing.T) {
	r := newItems(t)
	for id := 1; id <= 3; id++ {
		r.both(id, "old")
	}
	r.source(1, "new", "")
	r.target(2, "new", "")
	r.source(3, "lost", "")
	r.source(4, "created", "")
	r.target(5, "deleted", "")
	run := r.reread(r.slowSweep(), func(read int) {
		require.Equal(t, 2, read, "what stands still is read twice")
		require.Empty(t, r.history(), "a suspect is not reported")
		r.target(1, "new", "")
		r.source(2, "new", "")
		r.target(4, "created", "")
		r.Cassandra.Exec("DELETE FROM item WHERE id = 5")
	})
	require.Equal(t, store.Counts{Selected: 5, Match: 3, Absent: 1, Different: 1}, run.Counts)
	require.Equal(t, []string{"3 different a: open"}, r.history())
}

func TestAChangeBetweenTheReadsOfTwoTablesIsNoDiscrepancy(t *testing.T) {
	r := newItems(t)
	r.both(1, "old")
	release := r.HoldChunks("pair", 0)
	id := r.Start(job.Request{Check: "item", Keys: []string{"1"}, Settle: "12h"})
	writer, err := r.MySQL.DB.Conn(t.Context())
	require.NoError(t, err)
	defer writer.Close()
	write := func(statements string) {
		_, err := writer.ExecContext(t.Context(), statements)
		require.NoError(t, err)
	}
	write("LOCK TABLES part WRITE")
	r.Await("the read of part", func() bool { return r.Blocked() > 0 })
	release()
	r.both(1, "new")
	r.Cassandra.Exec("UPDATE item SET parts = ['new'] WHERE id = 1")
	write("INSERT INTO part VALUES (1, 'new'); UNLOCK TABLES")

	rereads := 0
	require.Equal(t, store.Counts{Selected: 1, Match: 1}, r.reread(id, func(int) { rereads++ }).Counts)
	require.Equal(t, 1, rereads, "the first read was torn")
	require.Empty(t, r.history())
}

func TestHotEntitiesAreJudgedPathByPath(t *testing.T) {
	const toggles, stuck, frozen, trailing = 1, 2, 3, 4
	r := newItems(t)
	r.source(toggles, "on", "")
	r.target(frozen, "0", "")
	write := func(read int) {
		now, before := fmt.Sprint(read), fmt.Sprint(read-1)
		if r.target(toggles, "off", ""); read == 9 { // Until then, only its write time shows that it moves.
			r.target(toggles, "on", "")
		}
		r.source(stuck, now, "right")
		r.target(stuck, before, "wrong")
		r.source(frozen, now, "")
		r.source(trailing, now, "")
		r.target(trailing, before, "")
	}
	write(1)
	run := r.reread(r.slowSweep(), write)
	require.Equal(t, store.Counts{Selected: 4, Match: 1, Different: 2, InFlight: 1}, run.Counts)
	require.Equal(t, []string{"2 different b: open", "3 different a: open"}, r.history())
	require.Equal(t, []string{"4 in_flight"}, checktest.Column[string](r.Rig, "SELECT entity_key || ' ' || outcome FROM crosscheck.unsettled"))
}

func TestAnIDInFlightResolvesNothingAndFailsSignOff(t *testing.T) {
	r := newItems(t)
	write := func(read int) {
		r.source(1, fmt.Sprint(read), "")
		r.target(1, fmt.Sprint(read-1), "")
	}
	write(1)
	r.Run(sweepItems)
	id := r.slowSweep()
	require.Equal(t, store.Counts{Selected: 1, InFlight: 1}, r.reread(id, write).Counts)
	require.Equal(t, []string{"1 different a: open"}, r.history())
	r.CLI(0, "run", "item", "--resume", fmt.Sprint(id))
	require.Contains(t, r.CLI(1, "run", "item", "--resume", fmt.Sprint(id), "--strict").Stderr.String(), "kept changing")
}

func TestSuspectsSurviveAKill(t *testing.T) {
	r := newItems(t)
	r.source(1, "late", "")
	r.source(2, "lost", "")
	p := r.Spawn("run", "item", "--settle", "12h")
	r.AwaitSQL("SELECT FROM crosscheck.chunk WHERE kind = 'settle'")
	p.Kill()
	r.target(1, "late", "")

	run := r.reread(r.slowSweep(), func(read int) { require.Equal(t, 2, read, "the first read still counts") })
	require.EqualValues(t, 1, run.ID)
	require.Equal(t, []string{"2 missing : open"}, r.history())
}

func TestTheWaitOverlapsTheRunAndACleanRunNeverWaits(t *testing.T) {
	t.Parallel()
	rig := checktest.New(t)
	rig.Customers(customers.Dataset{Count: 3000, Seed: 1})
	request := job.Request{Check: "customer", From: "2020-01-01", Settle: "12h"}
	clean := rig.Run(request)
	rig.Run(job.Request{Check: "customer", Settle: "12h"})
	require.Zero(t, rig.Count("crosscheck.chunk WHERE kind = 'settle'"))

	rig.MySQL.Exec("UPDATE customer_info SET first_name = 'x' WHERE last_updated > '2020-01-01' AND customer_id LIKE '%00'")
	var suspects int64
	require.NoError(t, rig.MySQL.DB.QueryRow("SELECT COUNT(*) FROM customer_info WHERE first_name = 'x'").Scan(&suspects))
	id := rig.Start(request)
	rig.AwaitSQL("SELECT FROM crosscheck.run WHERE id = $1 AND match = $2", id, clean.Counts.Match-suspects)
	waiting, err := rig.Engine().Store.Run(t.Context(), id)
	require.NoError(t, err)
	require.Greater(t, *waiting.Progress.ETASeconds, 11*3600.0, "the ETA covers the wait")
	require.Greater(t, rig.Count("crosscheck.chunk WHERE kind = 'settle' AND done_at IS NULL"), 1, "all suspects wait at once")
}
