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

// PackBytes is the most of keys and marks that fits a page of Postgres. A larger pack
// is stored in pieces of 2 kB, each with an index entry of its own.
const PackBytes = 8000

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

// Packs reads up to limit packs of a range that wait to be paired, in id order within
// each bucket. It sets r.UpTo, and reports whether more may be left.
func (s *Store) Packs(ctx context.Context, run int64, r *PackRange, limit int) (packs []Pack, more bool, err error) {
	rows, _ := s.Pool.Query(ctx, `SELECT id, bucket, role, ids, keys, marks FROM pack WHERE `+inRange+` ORDER BY bucket, id LIMIT $5`,
		run, r.Buckets, r.First, r.Last, limit)
	packs, err = pgx.CollectRows(rows, func(row pgx.CollectableRow) (Pack, error) {
		p, id := Pack{Buckets: r.Buckets}, int64(0)
		err := row.Scan(&id, &p.Bucket, &p.Role, &p.IDs, &p.Keys, &p.Marks)
		r.UpTo = max(r.UpTo, id)
		return p, err
	})
	return packs, len(packs) == limit, err
}

const inRange = `run_id = $1 AND buckets = $2 AND bucket BETWEEN $3 AND $4 AND role < 3`

// CountIDs returns the number of ids in some packs.
func CountIDs(packs []Pack) (ids int) {
	for i := range packs {
		ids += packs[i].IDs
	}
	return ids
}

func queuePacks(batch *pgx.Batch, run int64, packs []Pack) {
	if len(packs) == 0 {
		return
	}
	// Both ends would copy arrays of the contents several times over.
	size := 0
	for i := range packs {
		size += len(packs[i].Keys) + len(packs[i].Marks)
	}
	contents := make([]byte, 0, size)
	starts := column(packs, func(p *Pack) int32 {
		start := len(contents)
		contents = append(append(contents, p.Keys...), p.Marks...)
		return int32(start + 1)
	})
	batch.Queue(`
		INSERT INTO pack (run_id, buckets, bucket, role, ids, keys, marks)
		SELECT `+runOrNew+`, buckets, bucket, role, ids, convert_from(substr($2::bytea, start, keys), pg_client_encoding()), substr($2, start + keys, marks)
		FROM unnest($3::integer[], $4::integer[], $5::integer[], $6::smallint[], $7::integer[], $8::integer[], $9::integer[])
		     AS p (start, buckets, bucket, role, ids, keys, marks)`,
		run, contents, starts,
		column(packs, func(p *Pack) int32 { return int32(p.Buckets) }),
		column(packs, func(p *Pack) int32 { return int32(p.Bucket) }),
		column(packs, func(p *Pack) int16 { return int16(p.Role) }),
		column(packs, func(p *Pack) int32 { return int32(p.IDs) }),
		column(packs, func(p *Pack) int32 { return int32(len(p.Keys)) }),
		column(packs, func(p *Pack) int32 { return int32(len(p.Marks)) }))
}

func queueSpent(batch *pgx.Batch, run int64, r *PackRange) {
	if r != nil {
		batch.Queue(`DELETE FROM pack WHERE `+inRange+` AND id <= $5`, run, r.Buckets, r.First, r.Last, r.UpTo)
	}
}
