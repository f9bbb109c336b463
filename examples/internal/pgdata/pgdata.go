// Package pgdata fills and verifies the examples' Postgres tables, in constant memory.
package pgdata

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"iter"

	"github.com/jackc/pgx/v5/pgconn"
	"github.com/zeebo/xxh3"
)

// Rows are lines of COPY's text format, without their line breaks.
type Rows = iter.Seq[[]byte]

// Fill runs create, copies the rows into a table that it made, and runs finish, all in one transaction.
func Fill(ctx context.Context, url, create, table string, rows Rows, finish string) error {
	conn, err := pgconn.Connect(ctx, url)
	if err != nil {
		return err
	}
	defer conn.Close(ctx)
	if err := conn.Exec(ctx, "BEGIN; SET LOCAL maintenance_work_mem = '256MB'; "+create).Close(); err != nil {
		return err
	}
	text, pipe := io.Pipe()
	defer text.Close()
	go func() {
		w := bufio.NewWriterSize(pipe, 60<<10)
		for row := range rows {
			if _, err := w.Write(append(row, '\n')); err != nil {
				break
			}
		}
		pipe.CloseWithError(w.Flush())
	}()
	if _, err := conn.CopyFrom(ctx, text, "COPY "+table+" FROM STDIN (FREEZE)"); err != nil {
		return err
	}
	return conn.Exec(ctx, finish+"; COMMIT").Close()
}

// checksum is the same for the same rows in any order.
type checksum struct{ rows, sum uint64 }

func (c *checksum) add(row []byte) { c.rows, c.sum = c.rows+1, c.sum+xxh3.Hash(row) }

// Verify returns an error unless a query gives exactly the rows, in any order. Times are in UTC.
func Verify(ctx context.Context, url, query string, rows Rows) error {
	conn, err := pgconn.Connect(ctx, url)
	if err != nil {
		return err
	}
	defer conn.Close(ctx)
	if err := conn.Exec(ctx, "SET TimeZone = 'UTC'; SET DateStyle = ISO").Close(); err != nil {
		return err
	}
	var got, want checksum
	var row []byte
	result := conn.ExecParams(ctx, query, nil, nil, nil, nil)
	for result.NextRow() {
		row = row[:0]
		for _, cell := range result.Values() {
			if cell == nil {
				cell = []byte(`\N`)
			}
			row = append(append(row, cell...), '\t')
		}
		got.add(row[:len(row)-1])
	}
	if _, err := result.Close(); err != nil {
		return err
	}
	for row := range rows {
		want.add(row)
	}
	if got != want {
		return fmt.Errorf("the table's %d rows are not the %d that it should hold", got.rows, want.rows)
	}
	return nil
}

// Random returns a number that depends on the seed and the position alone.
func Random(seed uint64, position int) uint64 {
	x := (seed*0x632be59bd9b4e019 + uint64(position) + 1) * 0x9e3779b97f4a7c15 // SplitMix64.
	x = (x ^ x>>30) * 0xbf58476d1ce4e5b9
	x = (x ^ x>>27) * 0x94d049bb133111eb
	return x ^ x>>31
}
