package store

import (
	"context"
	"errors"

	"github.com/jackc/pgx/v5"
)

// UseStaged reports whether a staged table exists, and if so keeps it for another day.
func (s *Store) UseStaged(ctx context.Context, name string) (bool, error) {
	tag, err := s.Pool.Exec(ctx, `UPDATE staged SET used_at = now() WHERE name = $1`, name)
	return tag.RowsAffected() > 0, err
}

// Stage makes a staged table, whole or not at all. fill creates the table draft, and
// returns the name that its content earns. If that name is taken, the draft is dropped.
func (s *Store) Stage(ctx context.Context, draft string, fill func(pgx.Tx) (name string, records int64, err error)) error {
	taken := errors.New("taken")
	err := pgx.BeginFunc(ctx, s.Pool, func(tx pgx.Tx) error {
		name, records, err := fill(tx)
		if err != nil {
			return err
		}
		// This waits for another loader of the same content, which then wins.
		tag, err := tx.Exec(ctx, `INSERT INTO staged (name, records) VALUES ($1, $2) ON CONFLICT DO NOTHING`, name, records)
		if err != nil {
			return err
		} else if tag.RowsAffected() == 0 {
			return taken
		}
		// With no policy, only the owner sees rows or statistics, whatever is granted.
		table := pgx.Identifier{draft}.Sanitize()
		_, err = tx.Exec(ctx, `ALTER TABLE `+table+` ENABLE ROW LEVEL SECURITY; ALTER TABLE `+table+` RENAME TO `+pgx.Identifier{name}.Sanitize())
		return err
	})
	if errors.Is(err, taken) {
		return nil
	}
	return err
}

// DropStaged drops the staged tables that nothing has asked for in a day, unless a
// run that may still go on reads them.
func (s *Store) DropStaged(ctx context.Context) error {
	for {
		err := pgx.BeginFunc(ctx, s.Pool, func(tx pgx.Tx) error {
			var name string
			err := tx.QueryRow(ctx, `
				DELETE FROM staged WHERE name = (
					SELECT name FROM staged WHERE used_at < now() - interval '1 day' AND NOT EXISTS (
						SELECT FROM plan JOIN run ON id = run_id WHERE status <> 'completed' AND position(name::bytea IN plan) > 0)
					LIMIT 1 FOR UPDATE SKIP LOCKED)
				RETURNING name`).Scan(&name)
			if err == nil {
				_, err = tx.Exec(ctx, `DROP TABLE IF EXISTS `+pgx.Identifier{Schema, name}.Sanitize())
			}
			return err
		})
		if errors.Is(err, pgx.ErrNoRows) {
			return nil
		} else if err != nil {
			return err
		}
	}
}
