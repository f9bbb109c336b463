package floor

import (
	"context"
	"database/sql"
	"encoding/json"
	"fmt"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"
)

// The list sizes that were fastest.
const (
	sourceKeys = 1000
	targetKeys = 100
)

// Window lists the ids that changed in a window, and reads them on both sides. It takes a
// plan with one text key, and returns the number of ids.
func (f *Floor) Window(ctx context.Context, from, to time.Time, t Tuning) (int, error) {
	ids, err := f.changed(ctx, from, to)
	if err != nil {
		return 0, err
	}
	var source, target []query
	for some := range slices.Chunk(ids, sourceKeys) {
		list, _ := json.Marshal(some) // They are strings.
		for _, table := range f.plan.Source {
			source = append(source, query{f.byKey(table), []any{string(list)}})
		}
	}
	for some := range slices.Chunk(ids, targetKeys) {
		for _, table := range f.plan.Target {
			target = append(target, query{fmt.Sprintf("SELECT %s FROM %s WHERE %s IN ?", table.Columns, table.Name, table.Key), []any{some}})
		}
	}
	t.pageRows = 0 // When it pages, a coordinator asks for one partition after another.
	sourceRows, targetRows, err := f.read(ctx, source, target, t)
	if err == nil && (sourceRows < int64(len(ids)) || targetRows < int64(len(ids))*9/10) {
		err = fmt.Errorf("read only %d rows of MySQL, and %d of Cassandra, for %d ids", sourceRows, targetRows, len(ids))
	}
	return len(ids), err
}

// byKey returns the query for a table's rows with the keys in a JSON array.
func (f *Floor) byKey(t Table) string {
	return fmt.Sprintf("SELECT %s FROM JSON_TABLE(?, '$[*]' COLUMNS (wanted VARCHAR(32) CHARACTER SET utf8mb4 COLLATE %s PATH '$')) j STRAIGHT_JOIN %s ON %s = wanted",
		t.Columns, f.collation, t.Name, t.Key)
}

// prepareWindows has the statements of Window ready, as those of a scan are.
func (f *Floor) prepareWindows(ctx context.Context) (err error) {
	root := f.plan.Source[0]
	if err := f.db.QueryRowContext(ctx, fmt.Sprintf("SELECT COLLATION(%s) FROM %s LIMIT 1", root.Key, root.Name)).Scan(&f.collation); err != nil {
		return err
	}
	for _, t := range f.plan.Source {
		if f.statements[f.byKey(t)], err = f.db.PrepareContext(ctx, f.byKey(t)); err != nil { //nolint:sqlclosecheck // Closed with the database.
			return err
		}
	}
	return nil
}

// changed returns the distinct ids, sorted.
func (f *Floor) changed(ctx context.Context, from, to time.Time) ([]string, error) {
	lists := make([][]string, len(f.plan.Source))
	var tables errgroup.Group
	for i, t := range f.plan.Source {
		tables.Go(func() error {
			rows, err := f.db.QueryContext(ctx, fmt.Sprintf("SELECT %s FROM %s WHERE %[3]s >= ? AND %[3]s < ?", t.Key, t.Name, f.plan.Changed), from, to)
			if err != nil {
				return err
			}
			defer rows.Close()
			for id := new(sql.RawBytes); rows.Next() && rows.Scan(id) == nil; {
				if n := len(lists[i]); n == 0 || lists[i][n-1] != string(*id) {
					lists[i] = append(lists[i], string(*id))
				}
			}
			return rows.Err()
		})
	}
	err := tables.Wait()
	ids := slices.Concat(lists...)
	slices.Sort(ids)
	return slices.Compact(ids), err
}
