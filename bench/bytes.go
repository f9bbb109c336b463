package main

import (
	"context"
	"fmt"

	"github.com/jackc/pgx/v5"
)

// watchSize has the scratch store note its own size now, and at the moment that step 1 ends.
const watchSize = `
	CREATE VIEW public.size AS SELECT
		(SELECT sum(pg_total_relation_size(oid))::bigint FROM pg_class
		 WHERE relnamespace = 'crosscheck'::regnamespace AND relkind = 'r') AS bytes,
		pg_current_wal_insert_lsn() AS wal;
	CREATE TABLE public.before AS TABLE public.size;
	CREATE TABLE public.selected (LIKE public.before);
	CREATE FUNCTION public.note_size() RETURNS trigger LANGUAGE plpgsql AS $$
		BEGIN INSERT INTO public.selected TABLE public.size; RETURN NULL; END $$;
	CREATE TRIGGER note_size AFTER UPDATE OF step ON crosscheck.run FOR EACH ROW
		WHEN (OLD.step <> NEW.step) EXECUTE FUNCTION public.note_size()`

// storeBytes measures what a sweep adds to the store's tables and indexes.
func (b *bench) storeBytes(w workload) measurement {
	return func(ctx context.Context) ([]line, error) {
		var selected, after, wal, live int64
		product := b.emptied(b.again(w).around(func(ctx context.Context, run attempt) (outcome, error) {
			if err := execute(ctx, b.store.url(), watchSize); err != nil {
				return outcome{}, err
			}
			return run(ctx)
		}))
		if err := b.race(ctx, 1, product); err != nil {
			return nil, err
		}
		err := b.store.connected(ctx, func(conn *pgx.Conn) error {
			if err := conn.QueryRow(ctx, `
				SELECT selected.bytes - before.bytes, size.bytes - before.bytes, (size.wal - before.wal)::bigint
				FROM before, selected, size`).Scan(&selected, &after, &wal); err != nil {
				return err
			}
			if _, err := conn.Exec(ctx, `VACUUM FULL`); err != nil {
				return err
			}
			return conn.QueryRow(ctx, `SELECT size.bytes - before.bytes FROM before, size`).Scan(&live)
		})
		perID := func(title string, bytes int64) line {
			return line{title: title, figure: fmt.Sprintf("%.1f bytes per id", float64(bytes)/float64(product.median().ids))}
		}
		return []line{
			perID("store, at the end of a sweep's step 1", selected), perID("- after the run", after),
			perID("- of that, live", live), perID("- the server's WAL, over the run", wal),
		}, err
	}
}
