package report_test

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"crosscheck/internal/report"
	"crosscheck/internal/store"
	"crosscheck/model"
)

var (
	keys   = []model.Key{"a", "a%", "ab", "B"}
	fields = []string{"", "phones", "phones.number", "phones_old"}
)

func drawVerdicts(t *rapid.T) map[model.Key][]store.Finding {
	one := rapid.Custom(func(t *rapid.T) store.Finding {
		return finding(rapid.SampledFrom(report.Kinds[:2]).Draw(t, "kind"), rapid.SampledFrom(fields).Draw(t, "field"))
	})
	open := rapid.SliceOfNDistinct(one, 0, 2, func(f store.Finding) string { return f.Path })
	return rapid.MapOfN(rapid.SampledFrom(keys), open, 1, len(keys)).Draw(t, "verdicts")
}

func TestReportsEqualADirectCount(t *testing.T) {
	t.Parallel()
	f, checks := newFixture(t), 0
	rapid.Check(t, func(t *rapid.T) {
		checks++
		check, runs := fmt.Sprint("check", checks), []int64{0}
		wrong, returns := map[model.Key]bool{}, map[string]int64{}
		for range rapid.IntRange(1, 6).Draw(t, "runs") {
			verdicts := drawVerdicts(t)
			runs = append(runs, f.judge(t, check, verdicts))
			for key, open := range verdicts {
				was, known := wrong[key]
				if known && !was && len(open) > 0 {
					returns[string(key)]++
				}
				if known || len(open) > 0 {
					wrong[key] = len(open) > 0
				}
			}
		}
		recurring, err := f.Recurring(f.ctx, check, 0)
		require.NoError(t, err)
		require.Len(t, recurring, len(returns))
		for _, e := range recurring {
			require.Equal(t, returns[e.Key], e.Returns)
			require.Equal(t, wrong[model.Key(e.Key)], e.Open)
		}

		f.exec(t, `DELETE FROM discrepancy WHERE check_name = $1 AND field = $2`, check, rapid.SampledFrom(append(fields, "none")).Draw(t, "deleted"))
		all := query(t, f.store.Pool, pgx.RowToStructByPos[report.Discrepancy], `
			SELECT id, check_name, entity_key, kind, field, path, source_value, target_value, detail, first_seen_at, last_seen_at,
			       resolved_at, resolution, first_run_id, last_run_id FROM discrepancy WHERE check_name = $1 ORDER BY id`, check)
		requireCounts(t, f, check, all)
		requirePages(t, f, all, report.Filter{
			Check: check, Kind: rapid.SampledFrom([]string{"", "", "missing"}).Draw(t, "kind"), Field: rapid.SampledFrom(fields[:3]).Draw(t, "field"),
			Key: rapid.SampledFrom([]string{"", "", "", "a"}).Draw(t, "key"), KeyPrefix: rapid.SampledFrom([]string{"", "", "a", "a%"}).Draw(t, "prefix"),
			Run: rapid.SampledFrom(append(runs, 0, 0, 0)).Draw(t, "run"), State: rapid.SampledFrom([]report.State{"", report.All, report.Resolved}).Draw(t, "state"),
		})
		f.exec(t, `DELETE FROM discrepancy; DELETE FROM entity_counter`) // So that summaries stay short.
	})
}

func requireCounts(t *rapid.T, f fixture, check string, all []report.Discrepancy) {
	open := slices.DeleteFunc(slices.Clone(all), func(d report.Discrepancy) bool { return d.ResolvedAt != nil })
	entities, kinds, groups := map[string]bool{}, map[string]int64{}, map[string]report.Count{}
	for _, d := range open {
		entities[d.Key] = true
		kinds[d.Kind]++
		c, known := groups[d.Kind+d.Field]
		if !known {
			c = report.Count{Check: check, Kind: d.Kind, Field: d.Field, OldestOpenAt: d.FirstSeenAt.UTC()}
		}
		c.Open, c.NewestOpenAt = c.Open+1, d.FirstSeenAt.UTC()
		groups[d.Kind+d.Field] = c
	}
	summary, err := f.Summary(f.ctx, check)
	require.NoError(t, err)
	require.EqualValues(t, len(open), summary.Open)
	require.EqualValues(t, len(entities), summary.OpenEntities)
	require.Equal(t, report.ByKind{Different: kinds["different"], Missing: kinds["missing"]}, summary.ByKind)
	if len(open) > 0 {
		require.Equal(t, open[0].FirstSeenAt.UTC(), *summary.OldestOpenAt)
	}
	counts, err := f.Counts(f.ctx, check)
	require.NoError(t, err)
	require.ElementsMatch(t, slices.Collect(maps.Values(groups)), counts)
}

func requirePages(t *rapid.T, f fixture, all []report.Discrepancy, filter report.Filter) {
	var want, got []int64
	for _, d := range all {
		if (filter.Kind == "" || filter.Kind == d.Kind) && (filter.Field == "" || strings.HasPrefix(d.Field+".", filter.Field+".")) &&
			(filter.Key == "" || filter.Key == d.Key) && strings.HasPrefix(d.Key, filter.KeyPrefix) &&
			slices.Contains([]int64{0, d.FirstRunID, d.LastRunID}, filter.Run) &&
			(filter.State == report.All || (filter.State == report.Resolved) == (d.ResolvedAt != nil)) {
			want = append(want, d.ID)
		}
	}
	for cursor, more := "", true; more; more = cursor != "" {
		page, err := f.Discrepancies(f.ctx, filter, cursor, 2)
		require.NoError(t, err)
		for _, d := range page.Discrepancies {
			got = append(got, d.ID)
		}
		cursor = page.NextCursor
	}
	if filter.KeyPrefix != "" {
		slices.Sort(got)
	}
	require.Equal(t, want, got)
}

func TestTheReportsIndexesStayOutOfTheWritersWay(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	plan := query(t, f.store.Pool, pgx.RowTo[string], `
		EXPLAIN SELECT id FROM discrepancy WHERE check_name = 'c' AND entity_key = 'k' AND key_tail = '' AND resolved_at IS NULL`)
	require.Contains(t, plan[0], "discrepancy_entity")

	f.judge(t, "c", verdicts{"k": {finding("missing", "")}})
	require.NoError(t, pgx.BeginFunc(f.ctx, f.store.Pool, func(tx pgx.Tx) error {
		_, err := tx.Exec(f.ctx, `UPDATE discrepancy SET source_value = 'new', last_seen_at = now(), last_run_id = 2, read_at = now()`)
		require.NoError(t, err)
		var hot int
		err = tx.QueryRow(f.ctx, `SELECT pg_stat_get_xact_tuples_hot_updated('discrepancy'::regclass)`).Scan(&hot)
		require.Equal(t, 1, hot, "a refresh must add no B-tree entry")
		return err
	}))
}

func TestBadArgumentsAreNamed(t *testing.T) {
	t.Parallel()
	f, now := newFixture(t), time.Now()
	page := func(filter report.Filter, cursor string, limit int) error {
		_, err := f.Discrepancies(f.ctx, filter, cursor, limit)
		return err
	}
	drift := func(resolution string, from, to time.Time) error {
		_, err := f.Drift(f.ctx, "c", resolution, from, to)
		return err
	}
	for want, err := range map[string]error{
		`kind "wrong"`:     page(report.Filter{Kind: "wrong"}, "", 0),
		`state "closed"`:   page(report.Filter{State: "closed"}, "", 0),
		"NUL":              page(report.Filter{Key: "a\x00"}, "", 0),
		"cursor":           page(report.Filter{}, "e30", 0),
		"limit":            page(report.Filter{}, "", report.MaxLimit+1),
		"'fortnight'":      drift("fortnight", now, now),
		"is after to":      drift("day", now, now.Add(-time.Second)),
		"more than 100000": drift("minute", time.Time{}, now),
	} {
		require.ErrorIs(t, err, report.ErrInvalid, want)
		require.ErrorContains(t, err, want)
	}
}
