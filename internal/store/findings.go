package store

import (
	"context"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"

	"crosscheck/compare"
	"crosscheck/model"
)

// Resolution says why a discrepancy is no longer open.
type Resolution string

// The resolutions.
const (
	Equal      Resolution = "equal"
	Repaired   Resolution = "repaired"
	Superseded Resolution = "superseded"
	Remapped   Resolution = "remapped"
)

// Findings is what a chunk has learned about entities.
type Findings struct {
	Verdicts  []Verdict
	Unsettled []Unsettled
}

// Verdict replaces an entity's open discrepancies.
type Verdict struct {
	Key model.Key
	// ReadAt is the store's clock before the read that decided.
	ReadAt time.Time
	Open   []Finding
	// InFlight lists paths that stay as they are.
	InFlight []string
	// Resolution is for the discrepancies that close. One is Superseded instead if
	// another is now open above or below its path.
	Resolution Resolution
}

// Finding is a lasting difference.
type Finding struct {
	compare.Difference
	// Place is the target row's encoded address, if the key alone does not give it.
	Place []byte
}

// Unsettled is an id that could not be judged.
type Unsettled struct {
	Key             model.Key
	Outcome, Detail string
}

type findingRow struct {
	*Finding
	verdict *Verdict
}

// keyTail is the SQL that leaves of a key what entity_key does not hold.
const (
	keyLabel = `split_part(key, E'\x01', 1)`
	keyTail  = `substr(key, length(` + keyLabel + `) + 1)`
	// ofKey matches the rows of check $1 to the key in scope.
	ofKey = `d.check_name = $1 AND d.entity_key = ` + keyLabel + ` AND d.key_tail = ` + keyTail
)

// lockFindings lets one transaction at a time change the discrepancies of check $1.
const lockFindings = `pg_advisory_xact_lock(hashtext('crosscheck findings'), hashtext($1))`

func queueFindings(batch *pgx.Batch, check string, run int64, f *Findings) {
	if len(f.Verdicts)+len(f.Unsettled) == 0 {
		return
	}
	var open []findingRow
	var inFlight []string
	for i := range f.Verdicts {
		v := &f.Verdicts[i]
		for j := range v.Open {
			open = append(open, findingRow{&v.Open[j], v})
		}
		for _, path := range v.InFlight {
			inFlight = append(inFlight, string(v.Key)+model.KeySeparator+path)
		}
	}
	batch.Queue(`SELECT `+lockFindings, check)
	if len(open) > 0 {
		queueOpen(batch, check, run, open)
	}
	if len(f.Unsettled) > 0 {
		batch.Queue(`
			INSERT INTO unsettled (check_name, entity_key, key_tail, outcome, detail, run_id, read_at)
			SELECT $1, `+keyLabel+`, `+keyTail+`, outcome, detail, $2, now()
			FROM unnest($3::text[], $4::text[], $5::text[]) AS u (key, outcome, detail)
			ON CONFLICT (check_name, entity_key, hashtext(key_tail)) DO UPDATE
			SET outcome = excluded.outcome, detail = excluded.detail, run_id = $2, read_at = now()`,
			check, run,
			column(f.Unsettled, func(u *Unsettled) string { return string(u.Key) }),
			column(f.Unsettled, func(u *Unsettled) string { return u.Outcome }),
			column(f.Unsettled, func(u *Unsettled) string { return u.Detail }))
	}
	if len(f.Verdicts) > 0 {
		queueResolve(batch, check, run, f.Verdicts, inFlight)
	}
}

// counted ends a statement whose CTE `changed` has a row for each discrepancy that
// it opened or resolved.
func counted(what string) string {
	return `, total AS (SELECT count(*) AS n FROM changed HAVING count(*) > 0),
		tallied AS (INSERT INTO tally (check_name, ` + what + `) SELECT $1, n FROM total)
		UPDATE run SET ` + what + ` = ` + what + ` + n FROM total WHERE id = $2`
}

// queueOpen opens or refreshes discrepancies, unless a later read has judged the entity.
func queueOpen(batch *pgx.Batch, check string, run int64, rows []findingRow) {
	batch.Queue(`
		WITH written AS (
			INSERT INTO discrepancy (check_name, entity_key, key_tail, kind, field, path, source_value, target_value, detail, place,
			                         read_at, first_seen_at, last_seen_at, first_run_id, last_run_id)
			SELECT $1, `+keyLabel+`, `+keyTail+`, kind, field, path, source, target, detail, place, read_at, now(), now(), $2, $2
			FROM unnest($3::text[], $4::text[], $5::text[], $6::text[], $7::text[], $8::text[], $9::text[], $10::bytea[], $11::timestamptz[])
			     AS f (key, kind, field, path, source, target, detail, place, read_at)
			WHERE NOT EXISTS (SELECT FROM discrepancy d WHERE `+ofKey+` AND d.read_at > f.read_at OFFSET 0)
			ON CONFLICT (check_name, entity_key, path, hashtext(key_tail), (CASE WHEN resolved_at IS NULL THEN 0 ELSE id END)) DO UPDATE
			SET kind = excluded.kind, field = excluded.field, source_value = excluded.source_value, target_value = excluded.target_value,
			    detail = excluded.detail, place = excluded.place, read_at = excluded.read_at,
			    last_seen_at = greatest(now(), discrepancy.last_seen_at), last_run_id = $2
			RETURNING xmax = 0 AS inserted
		), changed AS (SELECT FROM written WHERE inserted)`+counted("opened"),
		check, run,
		column(rows, func(r *findingRow) string { return string(r.verdict.Key) }),
		column(rows, func(r *findingRow) string { return string(r.Kind) }),
		column(rows, func(r *findingRow) string { return r.Field }),
		column(rows, func(r *findingRow) string { return r.Path }),
		column(rows, func(r *findingRow) *string { return r.Values[model.Source] }),
		column(rows, func(r *findingRow) *string { return r.Values[model.Target] }),
		column(rows, func(r *findingRow) string { return r.Detail }),
		column(rows, func(r *findingRow) []byte { return r.Place }),
		column(rows, func(r *findingRow) time.Time { return r.verdict.ReadAt }))
}

// queueResolve closes what the verdicts did not refresh, unless a later read has seen it.
// Its lateral lookups and row addresses leave the planner no way that is slow once the table has grown.
func queueResolve(batch *pgx.Batch, check string, run int64, verdicts []Verdict, inFlight []string) {
	batch.Queue(`
		WITH verdict AS (
			SELECT * FROM unnest($3::text[], $4::timestamptz[], $5::text[], $6::boolean[]) AS v (key, read_at, resolution, differs)
		), settled AS (
			DELETE FROM unsettled WHERE ctid = ANY (ARRAY(
				SELECT row FROM verdict v, LATERAL (SELECT ctid AS row FROM unsettled d WHERE `+ofKey+` AND d.read_at < v.read_at OFFSET 0) u
				WHERE EXISTS (SELECT FROM unsettled WHERE check_name = $1)))
		), closing AS MATERIALIZED (
			SELECT old.row, v.read_at, CASE WHEN v.differs AND EXISTS (
				SELECT FROM discrepancy d WHERE `+ofKey+` AND d.read_at = v.read_at AND ('' IN (d.path, old.path) OR d.path = '`+compare.MorePath+`'
					OR translate(d.path, '[', '.') ^@ (translate(old.path, '[', '.') || '.')
					OR translate(old.path, '[', '.') ^@ (translate(d.path, '[', '.') || '.')) OFFSET 0
			) THEN 'superseded' WHEN strpos(old.path, '[`+model.Masked+`') > 0 THEN 'remapped' ELSE v.resolution END AS resolution
			FROM verdict v, LATERAL (
				SELECT ctid AS row, path FROM discrepancy d WHERE `+ofKey+` AND resolved_at IS NULL AND d.read_at < v.read_at OFFSET 0
			) old
			WHERE (key || E'\x1e' || old.path = ANY ($7::text[])) IS NOT TRUE
		), changed AS (
			UPDATE discrepancy d SET resolved_at = greatest(now(), d.last_seen_at), resolution = c.resolution, read_at = c.read_at
			FROM closing c WHERE d.ctid = c.row RETURNING 1
		)`+counted("resolved"),
		check, run,
		column(verdicts, func(v *Verdict) string { return string(v.Key) }),
		column(verdicts, func(v *Verdict) time.Time { return v.ReadAt }),
		column(verdicts, func(v *Verdict) string { return string(v.Resolution) }),
		column(verdicts, func(v *Verdict) bool { return len(v.Open) > 0 }),
		inFlight)
}

// queueRemap brings a check's discrepancies in line with a changed model: those of
// fields that have left it close, and the values of fields now masked are hidden.
func queueRemap(batch *pgx.Batch, d *Draft) {
	batch.Queue(`SELECT `+lockFindings, d.Check)
	batch.Queue(`
		WITH changed AS (
			UPDATE discrepancy SET resolved_at = greatest(now(), last_seen_at), resolution = 'remapped'
			WHERE check_name = $1 AND resolved_at IS NULL AND field <> '' AND (field = ANY ($2::text[])) IS NOT TRUE RETURNING 1
		) INSERT INTO tally (check_name, resolved) SELECT $1, count(*) FROM changed HAVING count(*) > 0`, d.Check, d.Fields)
	// A value of a field above a masked one holds it too, and a path may spell it in brackets.
	// A run under an older plan would go on storing it.
	batch.Queue(`
		WITH fresh AS (
			SELECT unnest($2::text[]) AS name EXCEPT SELECT unnest(masked) FROM check_state WHERE check_name = $1
		), hidden AS (
			UPDATE discrepancy d SET (source_value, target_value, path) = (SELECT
				CASE WHEN holds AND source_value IS NOT NULL THEN $3 ELSE source_value END,
				CASE WHEN holds AND target_value IS NOT NULL THEN $3 ELSE target_value END,
				regexp_replace(path, '\[.*\]', '[' || $3 || id || ']')
				FROM (SELECT bool_or((name || '.') ^@ (d.field || '.')) AS holds FROM fresh) h)
			WHERE check_name = $1 AND EXISTS (SELECT FROM fresh)
			AND split_part(field, '.', 1) IN (SELECT split_part(name, '.', 1) FROM fresh)
		), retired AS (
			UPDATE run SET active_at = least(active_at, now() - interval '1 day'), finished_at = coalesce(finished_at, now()),
				status = CASE status WHEN 'running' THEN 'failed' ELSE status END, error = 'the check now masks more than this run does'
			WHERE check_name = $1 AND status <> 'completed' AND definition <> '' AND active_at > now() - interval '1 day' AND EXISTS (SELECT FROM fresh)
		)
		UPDATE check_state SET definition = $4, masked = coalesce($2, '{}') WHERE check_name = $1`,
		d.Check, d.Masked, model.Masked, d.Definition)
	batch.Queue(`UPDATE repair_batch SET changes = NULL, masked = masked || $2 WHERE check_name = $1 AND NOT masked @> $2::text[]`, d.Check, d.Masked)
}

// Doubtful returns, in order, the keys after the given one that have an open
// discrepancy or, if asked, are unsettled. It stops after about limit, and then reports more.
func (s *Store) Doubtful(ctx context.Context, check string, after model.Key, limit int, unsettled bool) (keys []model.Key, more bool, err error) {
	const page = ` WHERE check_name = $1 AND entity_key >= $2 AND (entity_key, key_tail) > ($2, $3) `
	label := after.Label()
	rows, _ := s.Pool.Query(ctx, `
		SELECT entity_key || key_tail FROM (
			(SELECT DISTINCT entity_key, key_tail FROM discrepancy`+page+`AND resolved_at IS NULL ORDER BY 1, 2 LIMIT $4)
			UNION (SELECT entity_key, key_tail FROM unsettled`+page+`AND $5 ORDER BY 1, 2 LIMIT $4)
		) k ORDER BY entity_key, key_tail LIMIT $4`, check, label, strings.TrimPrefix(string(after), label), limit, unsettled)
	keys, err = pgx.CollectRows(rows, pgx.RowTo[model.Key])
	return keys, len(keys) == limit, err
}

// Stalest returns the keys of up to limit open discrepancies and as many unsettled
// ids: those that have waited longest for a read. A key may repeat.
func (s *Store) Stalest(ctx context.Context, check string, limit int) ([]model.Key, error) {
	rows, _ := s.Pool.Query(ctx, `
		(SELECT entity_key || key_tail FROM discrepancy d WHERE check_name = $1 AND resolved_at IS NULL
		 AND NOT EXISTS (SELECT FROM unsettled u WHERE (u.check_name, u.entity_key) = ($1, d.entity_key))
		 ORDER BY read_at LIMIT $2)
		UNION ALL (SELECT entity_key || key_tail FROM unsettled WHERE check_name = $1 ORDER BY read_at LIMIT $2)`, check, limit)
	return pgx.CollectRows(rows, pgx.RowTo[model.Key])
}

// Places returns the target addresses that the keys' open discrepancies know of.
func (s *Store) Places(ctx context.Context, check string, keys []model.Key) (map[model.Key][][]byte, error) {
	rows, _ := s.Pool.Query(ctx, `
		SELECT key, place FROM unnest($2::text[]) AS key, LATERAL (
			SELECT DISTINCT place FROM discrepancy d WHERE `+ofKey+` AND resolved_at IS NULL AND place IS NOT NULL
		) d`, pgx.QueryExecModeCacheDescribe, check, keys)
	places := map[model.Key][][]byte{}
	var key model.Key
	var place []byte
	_, err := pgx.ForEachRow(rows, []any{&key, &place}, func() error {
		places[key] = append(places[key], place)
		return nil
	})
	return places, err
}

// HasOpen reports whether a check has any open discrepancy.
func (s *Store) HasOpen(ctx context.Context, check string) (open bool, err error) {
	err = s.Pool.QueryRow(ctx, `SELECT EXISTS (SELECT FROM discrepancy WHERE check_name = $1 AND resolved_at IS NULL)`, check).Scan(&open)
	return open, err
}
