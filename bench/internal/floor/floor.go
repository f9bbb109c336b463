// Package floor measures the least that a check can cost: both sides read at once with the
// plain drivers, and the bytes thrown away. Connecting and finding the boundaries are not timed.
package floor

import (
	"context"
	"database/sql"
	"fmt"
	"math"
	"reflect"
	"runtime"
	"strings"
	"sync/atomic"

	"github.com/go-sql-driver/mysql"
	"github.com/gocql/gocql"
	"golang.org/x/sync/errgroup"

	"crosscheck/internal/testenv/dial"
)

// Table is what a check reads of one table.
type Table struct {
	Name, Columns string
	// Key is the first key column in MySQL, and the partition key in Cassandra.
	// A MySQL table without one is a lookup table, and is read once, whole.
	Key string
}

// Plan says what to scan. The first source table holds the entities.
type Plan struct {
	Source, Target []Table
	// Slice is how many entities one range holds.
	Slice int
	// Changed, if windows are to be read, is the change time's column in every source table.
	Changed string
}

// Tuning is a way to scan. Which is fastest depends on the columns, so the benchmark tries each.
type Tuning struct {
	Name     string
	prepared bool
	pageRows int
	// perCore is how many queries each side has in flight for each core.
	perCore int
}

// Tunings lists the ways to scan.
var Tunings = []Tuning{{"text", false, 2000, 1}, {"prepared", true, 5000, 2}}

// Floor is ready to scan one data set.
type Floor struct {
	plan           Plan
	collation      string // The key's.
	db             *sql.DB
	session        *gocql.Session
	source, target []query
	statements     map[string]*sql.Stmt
	sourceRows     int64
}

type query struct {
	text string
	args []any
}

// Open connects, and cuts both sides into ranges.
func Open(ctx context.Context, mysqlURL, cassandraURL string, plan Plan) (*Floor, error) {
	config, err := dial.MySQL(mysqlURL)
	if err != nil {
		return nil, err
	}
	config.InterpolateParams = true
	connector, err := mysql.NewConnector(config)
	if err != nil {
		return nil, err
	}
	cluster, err := dial.Cassandra(cassandraURL)
	if err != nil {
		return nil, err
	}
	cluster.NumConns, cluster.WriteCoalesceWaitTime, cluster.Consistency = 2, 0, gocql.LocalQuorum
	f := &Floor{plan: plan, statements: map[string]*sql.Stmt{}}
	if f.session, err = cluster.CreateSession(); err != nil {
		return nil, err
	}
	f.db = sql.OpenDB(connector)
	f.db.SetMaxIdleConns(math.MaxInt)
	if err = f.cut(ctx, plan); err == nil && plan.Changed != "" {
		err = f.prepareWindows(ctx)
	}
	if err != nil {
		f.Close()
		return nil, err
	}
	return f, nil
}

// Close closes the connections.
func (f *Floor) Close() {
	_ = f.db.Close()
	f.session.Close()
}

// Queries returns how many ranges a scan asks each side for.
func (f *Floor) Queries() (source, target int64) { return int64(len(f.source)), int64(len(f.target)) }

func (f *Floor) cut(ctx context.Context, plan Plan) error {
	ranges, err := f.keyRanges(ctx, plan.Source[0], plan.Slice)
	if err != nil {
		return err
	}
	for _, t := range plan.Source {
		text, each := fmt.Sprintf("SELECT %s FROM %s", t.Columns, t.Name), [][]any{nil}
		if t.Key != "" {
			text, each = text+" WHERE "+t.Key+" BETWEEN ? AND ?", ranges
		}
		for _, args := range each {
			f.source = append(f.source, query{text, args})
		}
		var rows int64
		if err := f.db.QueryRowContext(ctx, "SELECT COUNT(*) FROM "+t.Name).Scan(&rows); err != nil {
			return err
		}
		f.sourceRows += rows
		if f.statements[text], err = f.db.PrepareContext(ctx, text); err != nil { //nolint:sqlclosecheck // Closed with the database.
			return err
		}
	}
	for _, t := range plan.Target {
		text := fmt.Sprintf("SELECT %s FROM %s WHERE token(%[3]s) > ? AND token(%[3]s) <= ?", t.Columns, t.Name, t.Key)
		for _, args := range tokenRanges(len(ranges)) {
			f.target = append(f.target, query{text, args})
		}
	}
	return nil
}

// keyRanges returns the first and last key of each slice. Rows that share a key stay together.
func (f *Floor) keyRanges(ctx context.Context, t Table, slice int) (ranges [][]any, err error) {
	rows, err := f.db.QueryContext(ctx, fmt.Sprintf("SELECT %s FROM %s FORCE INDEX (PRIMARY) ORDER BY 1", t.Key, t.Name))
	if err != nil {
		return nil, err
	}
	defer rows.Close()
	columns, err := rows.ColumnTypes()
	if err != nil {
		return nil, err
	}
	// A boundary must have its column's type, for MySQL to seek to it.
	binary := strings.HasSuffix(columns[0].DatabaseTypeName(), "BINARY")
	var last any
	for held := slice; rows.Next(); held++ {
		var key any
		if err := rows.Scan(&key); err != nil {
			return nil, err
		}
		if bytes, ok := key.([]byte); ok && !binary {
			key = string(bytes)
		}
		if held >= slice && !reflect.DeepEqual(key, last) {
			ranges, held = append(ranges, []any{key, key}), 0
		}
		ranges[len(ranges)-1][1], last = key, key
	}
	return ranges, rows.Err()
}

func tokenRanges(count int) [][]any {
	ranges := make([][]any, count)
	step := math.MaxUint64 / uint64(count)
	for i := range uint64(count) {
		ranges[i] = []any{int64(1<<63 + i*step), int64(1<<63 + (i+1)*step)}
	}
	ranges[count-1][1] = int64(math.MaxInt64)
	return ranges
}

// Scan reads both sides once. It fails if its ranges left out a row of MySQL, or Cassandra had none.
func (f *Floor) Scan(ctx context.Context, t Tuning) error {
	sourceRows, targetRows, err := f.read(ctx, f.source, f.target, t)
	if err == nil && (sourceRows != f.sourceRows || targetRows == 0) {
		err = fmt.Errorf("read %d of MySQL's %d rows, and %d of Cassandra's", sourceRows, f.sourceRows, targetRows)
	}
	return err
}

// read runs both sides' queries at once, and counts their rows.
func (f *Floor) read(ctx context.Context, source, target []query, t Tuning) (_, _ int64, err error) {
	var sourceRows, targetRows atomic.Int64
	sides, ctx := errgroup.WithContext(ctx)
	scan := func(queries []query, total *atomic.Int64, read func(context.Context, query, Tuning) (int64, error)) {
		sides.Go(func() error {
			var readers errgroup.Group
			readers.SetLimit(t.perCore * runtime.NumCPU())
			for _, q := range queries {
				readers.Go(func() error {
					rows, err := read(ctx, q, t)
					total.Add(rows)
					return err
				})
			}
			return readers.Wait()
		})
	}
	scan(source, &sourceRows, f.readSource)
	scan(target, &targetRows, f.readTarget)
	err = sides.Wait()
	return sourceRows.Load(), targetRows.Load(), err
}

func (f *Floor) readSource(ctx context.Context, q query, t Tuning) (count int64, err error) {
	var rows *sql.Rows
	// Rows that can be cancelled cost more each.
	if ctx = context.WithoutCancel(ctx); t.prepared {
		rows, err = f.statements[q.text].QueryContext(ctx, q.args...)
	} else {
		rows, err = f.db.QueryContext(ctx, q.text, q.args...)
	}
	if err != nil {
		return 0, err
	}
	defer rows.Close()
	for rows.Next() {
		count++
	}
	return count, rows.Err()
}

func (f *Floor) readTarget(ctx context.Context, q query, t Tuning) (count int64, err error) {
	iter := f.session.Query(q.text, q.args...).WithContext(ctx).PageSize(t.pageRows).Iter()
	// The driver decodes nothing into nil.
	for nowhere := make([]any, len(iter.Columns())); iter.Scan(nowhere...); {
		count++
	}
	return count, iter.Close()
}
