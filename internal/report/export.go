package report

import (
	"context"
	"encoding/json"
	"fmt"
	"io"

	"golang.org/x/sync/errgroup"

	"crosscheck/model"
)

// Format is a way to write an export.
type Format string

// The formats.
const (
	JSONLines Format = "jsonl"
	CSV       Format = "csv"
	Keys      Format = "keys"
)

// exportBatch bounds an export's memory: a row holds a few kilobytes at most.
const exportBatch = 2000

// Header returns what each file of the format starts with.
func (f Format) Header() []byte {
	if f == CSV {
		return []byte(csvHeader)
	}
	return nil
}

// Exported is what an export wrote.
type Exported struct {
	Records int64 `json:"records"`
	// Stray counts the keys left out because they do not map to the model: no run can take them.
	Stray int64 `json:"stray_keys,omitempty"`
}

// Export writes what the filter admits, one record in each Write, without the header.
// It holds no transaction while it writes, so it is no snapshot: a discrepancy that is
// open throughout comes exactly once.
func (r *Reports) Export(ctx context.Context, w io.Writer, f Filter, format Format) (done Exported, err error) {
	if err := f.Validate(); err != nil {
		return done, err
	}
	var line []byte
	switch format {
	case Keys:
		return r.exportKeys(ctx, w, f)
	case CSV:
		return r.exportRows(ctx, f, func(d *Discrepancy) error {
			line = appendCSV(line[:0], d)
			_, err := w.Write(line)
			return err
		})
	case JSONLines:
		encoder := json.NewEncoder(w)
		encoder.SetEscapeHTML(false)
		return r.exportRows(ctx, f, func(d *Discrepancy) error { return encoder.Encode(d) })
	}
	return done, invalid("the format %q is not jsonl, csv or keys", format)
}

// exportRows goes by id, which is close to the table's order on disk.
func (r *Reports) exportRows(ctx context.Context, f Filter, write func(*Discrepancy) error) (done Exported, err error) {
	var newest int64 // Pinned, or an export would chase a run.
	if err := r.pool.QueryRow(ctx, `SELECT coalesce(max(id), 0) FROM discrepancy`).Scan(&newest); err != nil {
		return done, err
	}
	err = stream(ctx, func(ctx context.Context, last Discrepancy) ([]Discrepancy, error) {
		var args arguments
		sql := fmt.Sprintf(selectDiscrepancies+`%s AND id > %s AND id <= %s ORDER BY id LIMIT %d`,
			f.where(&args), args.add(last.ID), args.add(newest), exportBatch)
		return list(ctx, r.pool, (*Discrepancy).fields, sql, args...)
	}, func(d *Discrepancy) error {
		done.Records++
		return write(d)
	})
	return done, err
}

func (r *Reports) exportKeys(ctx context.Context, w io.Writer, f Filter) (done Exported, err error) {
	type storedKey struct{ label, tail string }
	var previous storedKey
	err = stream(ctx, func(ctx context.Context, last storedKey) ([]storedKey, error) {
		var args arguments
		sql := fmt.Sprintf(`
			SELECT entity_key, key_tail FROM discrepancy
			WHERE %s AND entity_key >= %[2]s AND (entity_key > %[2]s OR key_tail > %s) ORDER BY 1, 2 LIMIT %d`,
			f.where(&args), args.add(last.label), args.add(last.tail), exportBatch)
		return list(ctx, r.pool, func(k *storedKey) []any { return []any{&k.label, &k.tail} }, sql, args...)
	}, func(k *storedKey) error {
		if *k == previous {
			return nil
		}
		previous = *k
		key := model.Key(k.label + k.tail)
		if _, _, stray := key.Stray(); stray {
			done.Stray++
			return nil
		}
		done.Records++
		_, err := io.WriteString(w, KeyLine(key.Exact())+"\n")
		return err
	})
	return done, err
}

// stream reads the batch after the last row while the one before it is being written.
func stream[T any](ctx context.Context, read func(ctx context.Context, last T) ([]T, error), write func(*T) error) error {
	group, ctx := errgroup.WithContext(ctx)
	batches := make(chan []T)
	group.Go(func() error {
		defer close(batches)
		for last := *new(T); ; {
			batch, err := read(ctx, last)
			if err != nil {
				return err
			}
			select {
			case batches <- batch:
			case <-ctx.Done():
				return ctx.Err()
			}
			if len(batch) < exportBatch {
				return nil
			}
			last = batch[len(batch)-1]
		}
	})
	group.Go(func() error {
		for batch := range batches {
			for i := range batch {
				if err := write(&batch[i]); err != nil {
					return err
				}
			}
		}
		return nil
	})
	return group.Wait()
}
