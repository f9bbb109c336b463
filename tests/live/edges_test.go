package live_test

import (
	"context"
	"fmt"
	"testing"

	"github.com/stretchr/testify/require"

	"crosscheck/internal/checktest"
	"crosscheck/internal/store"
	"crosscheck/job"
)

func TestAnOpenWindowSelectsARowThatIsWrittenWithoutPause(t *testing.T) {
	r := newItems(t)
	r.source(1, "right", "")
	r.target(1, "wrong", "")
	touch := func(ctx context.Context) error {
		_, err := r.MySQL.DB.ExecContext(ctx, "UPDATE item SET changed = NOW(6)")
		return err
	}
	require.NoError(t, touch(t.Context()))
	defer r.Go(func(ctx context.Context) {
		for touch(ctx) == nil { //nolint:revive // The condition is the work.
		}
	})()
	r.RequireRun(job.Request{Check: "item", From: "-2h"}, store.Counts{Different: 1}, "1 different a: right | wrong")
}

func TestAMaskAddedLaterHidesWhatWasStoredAndRetiresOlderRuns(t *testing.T) {
	r := newItems(t)
	r.source(1, "SECRET***", "shown")
	r.target(1, "SECRET", "")
	r.MySQL.Exec("INSERT INTO part VALUES (1, 'SECRET1'), (1, 'SECRET2')")
	r.Run(sweepItems)
	older := r.slowSweep()

	r.configure("a: text", "a: {type: text, mask: true}", "of: text", "of: text, mask: true")
	r.Run(job.Request{Check: "item", Keys: []string{"2"}})
	require.Zero(t, r.Count("crosscheck.discrepancy d WHERE d::text LIKE '%SECRET%'"))
	require.Equal(t, 1, r.Count("crosscheck.discrepancy WHERE source_value = 'shown'"))
	require.Len(t, r.Open("item"), 4, "hiding closes nothing")
	_, err := r.Engine().Resume(t.Context(), "item", older)
	require.ErrorContains(t, err, "masks less")

	r.Run(sweepItems)
	require.Len(t, r.Open("item"), 4)
	require.Equal(t, 2, r.Count("crosscheck.discrepancy WHERE resolution = 'remapped'"))
}

func TestAPathPushedPastTheCapIsSupersededNotEqual(t *testing.T) {
	r := newItems(t)
	r.both(1, "")
	r.MySQL.Exec("INSERT INTO part VALUES (1, 'zzz')")
	r.Run(sweepItems)
	for i := range 110 {
		r.MySQL.Exec("INSERT INTO part VALUES (1, ?)", fmt.Sprint("a", i))
	}
	r.Run(sweepItems)
	require.Equal(t, "1 different parts[zzz]: superseded", r.history()[0])
}

func TestPathsPastTheCapAreInFlightWhileBothSidesMove(t *testing.T) {
	r := newItems(t, "of: text", "of: text, ordered: true", "from: name", "from: name, order_by: name")
	r.both(1, "")
	write := func(version int) {
		parts := make([]string, 120)
		for i := range parts {
			parts[i] = fmt.Sprintf("%03d-%d", i, version-1)
		}
		r.Cassandra.Exec("UPDATE item SET parts = ? WHERE id = 1", parts)
		r.MySQL.Exec("UPDATE part SET name = CONCAT(LEFT(name, 4), ?)", version)
	}
	for i := range 120 {
		r.MySQL.Exec("INSERT INTO part VALUES (1, ?)", fmt.Sprintf("%03d-", i))
	}
	write(1)
	require.Equal(t, store.Counts{Selected: 1, InFlight: 1}, r.reread(r.slowSweep(), write).Counts)
}

func TestWhatIsLeftOfAnExpiredEntityMustBeRight(t *testing.T) {
	r := newItems(t, "b: text,", "b: text, changed: timestamp,", "table: item}", "table: item, ttl: {after: 1d, since: changed}}")
	r.Cassandra.Exec("ALTER TABLE item ADD changed timestamp")
	for id := 1; id <= 3; id++ {
		r.source(id, "right", "")
	}
	r.target(2, "right", "")
	r.target(3, "wrong", "")
	r.RequireSweep("item", store.Counts{Absent: 2, Different: 1}, "3 different a: right | wrong")
}

func TestATickThatCannotStartDoesNotHideTheRunToResume(t *testing.T) {
	b := newBare(t)
	b.begin(1)
	first := b.run
	_, _, err := b.Store.Start(t.Context(), &store.Draft{Check: "c", Mode: store.Sweep, Error: "the source is down"})
	require.NoError(t, err)
	b.begin(1)
	require.Equal(t, first, b.run)
}

func TestAResumedRunSettlesForTheLongerTime(t *testing.T) {
	r := newItems(t)
	r.source(1, "", "")
	id := r.Start(job.Request{Check: "item", Settle: "1h"})
	for _, c := range []struct{ asked, note string }{{"0s", "keeps its settle time of 1h"}, {"2h", "now take 2h"}, {"1h", "keeps its settle time of 2h"}} {
		run, err := r.Engine().Start(t.Context(), job.Request{Check: "item", Settle: c.asked})
		require.NoError(t, err)
		require.Equal(t, id, run.ID)
		require.Contains(t, run.Note, c.note)
	}
}

func TestAStoreThatCannotCommitEndsTheWait(t *testing.T) {
	r := newItems(t)
	r.both(1, "")
	r.Engine().Databases.Patience = 0
	r.Postgres.Exec(`CREATE FUNCTION full_disk() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN RAISE disk_full; END $$;
		CREATE TRIGGER full_disk BEFORE UPDATE OF done_at ON crosscheck.chunk EXECUTE FUNCTION full_disk()`)
	_, err := r.Try(sweepItems)
	require.ErrorContains(t, err, "disk_full")
}

func TestALookupRowOfVeryManyEntitiesSelectsThemAll(t *testing.T) {
	t.Parallel()
	r := checktest.New(t)
	r.MySQL.Exec(`CREATE TABLE item (id INT PRIMARY KEY, kind INT, KEY (kind));
		CREATE TABLE digit (d INT); INSERT INTO digit VALUES (0), (1), (2), (3), (4), (5), (6), (7), (8), (9), (10);
		CREATE TABLE tag (id INT PRIMARY KEY AUTO_INCREMENT, kind INT, changed DATETIME, KEY (changed), KEY (kind));
		INSERT INTO item SELECT a.d * 121 + b.d * 11 + c.d, a.d = 0 FROM digit a, digit b, digit c;
		INSERT INTO tag (kind, changed) SELECT 0, '2024-01-01' FROM digit a, digit b, digit c`)
	r.Cassandra.Exec(`CREATE TABLE item (id int PRIMARY KEY, tags list<int>)`)
	r.Configure(`checks:
	item:
		model: {key: {id: int}, fields: {tags: {type: list, of: int}}}
		source: {connection: my, table: item, map: {tags: {table: tag, join: kind, from: id, changed: changed}}}
		target: {connection: cql, table: item}`)
	require.EqualValues(t, 1331, r.Run(job.Request{Check: "item", From: "2024-01-01"}).Counts.Missing)
}
