package store

import (
	"context"

	"github.com/jackc/pgx/v5"
)

// Role says why ids are in a pack.
type Role int16

// The roles of a pack. The first two equal their model.Side. The selection view knows Outside.
const (
	Scanned       Role = iota // Plus the side: a scan saw them. Marks say what it saw.
	_                         // The target's.
	Listed                    // They are to be read by key.
	Selected                  // They were paired, and are the run's selection.
	Outside                   // They turned out to be outside the check.
	NumberOfRoles             // Not a role.
)

// Pack is a part of a run's selection: ids that hash to one bucket.
type Pack struct {
	// Buckets is how many buckets the run had when the pack was written.
	Buckets, Bucket int
	Role            Role
	IDs             int
	// Keys holds each key, followed by model.KeySeparator.
	Keys  []byte
	Marks []byte
}

// PackRange names the packs of the buckets from First to Last, up to an id.
type PackRange struct {
	Buckets     int
	First, Last int
	UpTo        int64
}

// Packs reads the packs of a range that wait to be paired, in id order within each
// bucket, until limit ids are read. It sets r.UpTo, and reports whether more are left.
func (s *Store) Packs(ctx context.Context, run int64, r *PackRange, limit int) (packs []Pack, more bool, err error) {
	rows, _ := s.Pool.Query(ctx, `
		SELECT id, bucket, role, ids, keys, marks FROM (
			SELECT *, sum(ids) OVER (ORDER BY bucket, id) - ids AS before FROM (
				SELECT * FROM pack WHERE `+inRange+` ORDER BY bucket, id LIMIT $5
			) p
		) p WHERE before < $5`, run, r.Buckets, r.First, r.Last, limit)
	packs, err = pgx.CollectRows(rows, func(row pgx.CollectableRow) (Pack, error) {
		p, id := Pack{Buckets: r.Buckets}, int64(0)
		err := row.Scan(&id, &p.Bucket, &p.Role, &p.IDs, &p.Keys, &p.Marks)
		r.UpTo = max(r.UpTo, id)
		return p, err
	})
	return packs, countIDs(packs) >= limit, err
}

const inRange = `run_id = $1 AND buckets = $2 AND bucket BETWEEN $3 AND $4 AND role < 3`

func countIDs(packs []Pack) (ids int) {
	for i := range packs {
		ids += packs[i].IDs
	}
	return ids
}

func queuePacks(batch *pgx.Batch, run int64, packs []Pack) {
	if len(packs) == 0 {
		return
	}
	batch.Queue(`
		INSERT INTO pack (run_id, buckets, bucket, role, ids, keys, marks)
		SELECT `+runOrNew+`, buckets, bucket, role, ids, keys, coalesce(marks, '')
		FROM unnest($2::integer[], $3::integer[], $4::smallint[], $5::integer[], $6::text[], $7::bytea[])
		     AS p (buckets, bucket, role, ids, keys, marks)`,
		run,
		column(packs, func(p *Pack) int32 { return int32(p.Buckets) }),
		column(packs, func(p *Pack) int32 { return int32(p.Bucket) }),
		column(packs, func(p *Pack) int16 { return int16(p.Role) }),
		column(packs, func(p *Pack) int32 { return int32(p.IDs) }),
		column(packs, func(p *Pack) string { return string(p.Keys) }),
		column(packs, func(p *Pack) []byte { return p.Marks }))
}

func queueSpent(batch *pgx.Batch, run int64, r *PackRange) {
	if r != nil {
		batch.Queue(`DELETE FROM pack WHERE `+inRange+` AND id <= $5`, run, r.Buckets, r.First, r.Last, r.UpTo)
	}
}
