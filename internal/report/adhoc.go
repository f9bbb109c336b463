package report

import (
	"context"
	"encoding/json"
	"strings"

	"github.com/jackc/pgx/v5"
)

// MaxQueryRows bounds the answer to a person's own query, which is held in memory.
const MaxQueryRows = 10_000

// Query runs a person's own query, and returns the columns' names and then the rows, as
// Postgres spells them. Null is empty.
func (r *Reports) Query(ctx context.Context, query string) (table [][]string, err error) {
	err = pgx.BeginTxFunc(ctx, r.pool, pgx.TxOptions{AccessMode: pgx.ReadOnly}, func(tx pgx.Tx) error {
		if _, err := tx.Exec(ctx, `SET LOCAL timezone = 'UTC'`); err != nil {
			return err
		}
		// This mode takes one statement only, and answers in text.
		rows, _ := tx.Query(ctx, query, pgx.QueryExecModeExec)
		defer rows.Close()
		table = [][]string{nil}
		for rows.Next() {
			if len(table) > MaxQueryRows {
				return invalid("the query gives over %d rows; add a LIMIT, or use export", MaxQueryRows)
			}
			var cells []string
			for _, value := range rows.RawValues() {
				cells = append(cells, string(value))
			}
			table = append(table, cells)
		}
		for _, column := range rows.FieldDescriptions() {
			table[0] = append(table[0], column.Name)
		}
		return rows.Err()
	})
	return table, err
}

// QueryJSON is Query with an object for each row.
func (r *Reports) QueryJSON(ctx context.Context, query string) ([]json.RawMessage, error) {
	table, err := r.Query(ctx, "SELECT row_to_json(answer.*) FROM (\n"+strings.TrimRight(query, "; \t\r\n")+"\n) answer")
	if err != nil {
		return nil, err
	}
	objects := []json.RawMessage{}
	for _, row := range table[1:] {
		objects = append(objects, json.RawMessage(row[0]))
	}
	return objects, nil
}
