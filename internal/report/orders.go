package report

import (
	"context"
	"fmt"
	"strings"

	"github.com/jackc/pgx/v5"
)

// Each filter is read in the order that an index gives it, so that a page costs about
// the same however many discrepancies there are, and however rare its own.

// few is how many rows are quickly read one by one.
const few = 5000

func (r *Reports) byAge(ctx context.Context, f Filter, after position, limit int) ([]Discrepancy, error) {
	var args arguments
	sql := fmt.Sprintf(selectDiscrepancies+`id = ANY (ARRAY(%s ORDER BY first_seen_at, id LIMIT %d)) ORDER BY first_seen_at, id`,
		heads(f, after, limit, &args), limit)
	return list(ctx, r.pool, (*Discrepancy).fields, sql, args...)
}

// heads selects the ids of the oldest rows of each admitted kind, field and state.
func heads(f Filter, after position, limit int, args *arguments) string {
	var each []string
	at, id := args.add(after.SeenAt), args.add(after.ID)
	for _, state := range f.states() {
		each = append(each, fmt.Sprintf(`(
			SELECT first_seen_at, id FROM discrepancy d
			WHERE d.check_name = g.check_name AND d.kind = g.kind AND d.field = g.field AND %s AND (first_seen_at, id) > (%s, %s)
			ORDER BY 1, 2 LIMIT %d)`, state+indexed, at, id, limit))
	}
	return fmt.Sprintf(`SELECT id FROM field_counter g, LATERAL (%s) head WHERE %s`, strings.Join(each, " UNION ALL "), f.groups(args))
}

// narrowed is the filter's condition, with the ids that its kind, field and state admit
// if those are few: the planner cannot know that they are rare together.
func (r *Reports) narrowed(ctx context.Context, f Filter, args *arguments) (string, error) {
	where := f.where(args)
	if f.Key != "" {
		return where, nil
	}
	var probe arguments
	sql := fmt.Sprintf(`%s LIMIT %d`, heads(f, position{}, few, &probe), few)
	ids, err := list(ctx, r.pool, oneID, sql, probe...)
	if len(ids) < few {
		where += " AND id = ANY (" + args.add(ids) + ")"
	}
	return where, err
}

func oneID(id *int64) []any { return []any{id} }

func (r *Reports) byKey(ctx context.Context, f Filter, after position, limit int) ([]Discrepancy, error) {
	var args arguments
	where, err := r.narrowed(ctx, f, &args)
	if err != nil {
		return nil, err
	}
	sql := fmt.Sprintf(selectDiscrepancies+`%s AND entity_key >= %[2]s AND (entity_key > %[2]s OR id > %s) ORDER BY entity_key, id LIMIT %d`,
		where, args.add(after.Key), args.add(after.ID), limit)
	return list(ctx, r.pool, (*Discrepancy).fields, sql, args...)
}

// byRun goes by id. Runs have only a block range index, as a B-tree would slow every
// refresh. It gives no order, but the first matches on disk bound the page's ids.
func (r *Reports) byRun(ctx context.Context, f Filter, after position, limit int) (rows []Discrepancy, err error) {
	var args arguments
	where := f.where(&args) + " AND id > " + args.add(after.ID)
	options := pgx.TxOptions{BeginQuery: `BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY;
		SET LOCAL enable_seqscan = off; SET LOCAL enable_indexscan = off; SET LOCAL max_parallel_workers_per_gather = 0`}
	err = pgx.BeginTxFunc(ctx, r.pool, options, func(tx pgx.Tx) error {
		sql := fmt.Sprintf(`SELECT coalesce(max(id), 0) FROM (SELECT id FROM discrepancy WHERE %s LIMIT %d) found`, where, limit)
		bound, err := list(ctx, tx, oneID, sql, args...)
		if err != nil {
			return err
		}
		sql = fmt.Sprintf(selectDiscrepancies+`%s AND id <= %s ORDER BY id LIMIT %d`, where, args.add(bound[0]), limit)
		rows, err = list(ctx, tx, (*Discrepancy).fields, sql, args...)
		return err
	})
	return rows, err
}
