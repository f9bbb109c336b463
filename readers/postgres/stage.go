package postgres

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/jackc/pgx/v5/pgconn"

	"crosscheck/model"
	"crosscheck/readers"
	"crosscheck/readers/sqldb"
)

// lockTimeout is how long a batch, with its own rows locked, waits for one that an application holds.
const lockTimeout = "500ms"

// staging is the session's temporary table. Values wait in it as text, since a domain
// could refuse the null of a column that a row does not set. Its names have a prefix,
// so that they do not clash with those in the target's where.
func (w *writer) staging() string { return "pg_temp.crosscheck_repair_" + strconv.Itoa(len(w.columns)) }

// apply makes some writes in one transaction. All that locks the target goes in one
// message with the commit, so that a frozen process holds no lock.
func (w *writer) apply(ctx context.Context, c *conn, writes []*readers.Write) (err error) {
	defer func() {
		if err != nil && !c.session.IsClosed() && c.Exec(ctx, "ROLLBACK") != nil {
			c.Close()
		}
	}()
	begin := "BEGIN ISOLATION LEVEL READ COMMITTED READ WRITE; CREATE TEMP TABLE IF NOT EXISTS " + w.staging() +
		" (cc_n integer, cc_action text, cc_table oid, cc_tid tid, cc_xmin xid"
	for i := range w.columns {
		begin += fmt.Sprintf(", cc_value%d text, cc_set%[1]d boolean", i)
	}
	var results []*pgconn.Result
	if err = c.session.Exec(ctx, begin+") ON COMMIT DELETE ROWS").Close(); err == nil {
		_, err = c.session.CopyFrom(ctx, bytes.NewReader(w.copyText(writes)), "COPY "+w.staging()+" FROM STDIN")
	}
	if err == nil {
		results, err = c.session.Exec(ctx, w.statements(writes)).ReadAll()
	}
	if err != nil {
		return w.explain(err, c.ended(ctx, err, sqldb.Executing))
	}
	for _, result := range results {
		for _, row := range result.Rows {
			if n, err := strconv.Atoi(string(row[0])); err == nil {
				writes[n].Done = true
			}
		}
	}
	for _, write := range writes {
		if !write.Done {
			write.Failure = "the row was written by someone else after it was read"
		}
	}
	return c.ended(ctx, nil, sqldb.Executing)
}

// explain words what a write alone can run into, without the server's message, which may quote a row.
func (w *writer) explain(raw, classified error) error {
	answer, answered := errors.AsType[*pgconn.PgError](raw)
	failure, known := errors.AsType[*sqldb.Error](classified)
	switch {
	case !answered || !known:
	case answer.Code == "23502":
		failure.Cause = "column " + answer.ColumnName + " cannot be null"
	case strings.HasPrefix(answer.Code, "23") && answer.ConstraintName != "":
		failure.Cause = "the row would break the constraint " + answer.ConstraintName
	case answer.Code == "22012" && w.root.Where != "":
		failure.Cause = "the row would not meet the target's where"
	case answer.Code == "22001":
		failure.Cause = "a text is too long for its column"
	case answer.Code == "55P03":
		failure.Cause = "another transaction holds a lock on the row or the table"
	case strings.HasPrefix(answer.Code, "P0"):
		failure.Cause = "a trigger rejected the row"
	}
	return classified
}

func (w *writer) statements(writes []*readers.Write) string {
	var set []int
	has := map[readers.Action]bool{}
	for _, write := range writes {
		if has[write.Action] = true; write.Action == readers.Update {
			set = append(set, write.Columns...)
		}
	}
	slices.Sort(set)
	table := quoteTable(w.root.Schema.Name)
	var sql []string
	if has[readers.Insert] && !w.unique {
		// Without a unique key, only taking turns keeps two workers from adding the same row.
		sql = append(sql, "SELECT pg_advisory_xact_lock(hashtext('crosscheck repair'), "+literal(table)+"::regclass::oid::integer)")
	}
	// The staging table has no statistics, and the target must not be scanned.
	sql = append(sql, "SET LOCAL lock_timeout = '"+lockTimeout+"'", "SET LOCAL enable_hashjoin = off", "SET LOCAL enable_mergejoin = off",
		"SET LOCAL enable_seqscan = off")
	if has[readers.Delete] {
		sql = append(sql, "DELETE FROM "+table+" USING "+w.staging()+" cc WHERE "+w.unchanged(table, readers.Delete)+" RETURNING cc_n")
	}
	if has[readers.Update] {
		sql = append(sql, w.update(table, slices.Compact(set)))
	}
	if has[readers.Insert] {
		if !w.indexed {
			sql = append(sql, "SET LOCAL enable_hashjoin = on")
		}
		sql = append(sql, w.insert(table))
	}
	return strings.Join(append(sql, "COMMIT"), ";\n")
}

func literal(text string) string {
	return "E'" + strings.NewReplacer(`\`, `\\`, `'`, `''`).Replace(text) + "'"
}

// staged casts a staged value to its column's type, but not to its length: assigning
// a value that is too long fails, where a cast would cut it.
func (w *writer) staged(column int) string {
	return fmt.Sprintf("cc_value%d::%s", slices.Index(w.columns, column), strings.TrimPrefix(w.root.Columns[column].Type.Name, enumPrefix))
}

func (w *writer) stored(column int) string {
	return quoteTable(w.root.Schema.Name) + "." + quote(w.root.Columns[column].Name)
}

func (w *writer) sameKey() string {
	conditions := make([]string, len(w.key))
	for i, column := range w.key {
		conditions[i] = w.stored(column) + " = " + w.staged(column)
	}
	return strings.Join(conditions, " AND ")
}

// unchanged finds the very row version that was read. The key is compared too, since
// rewriting a table moves rows and keeps their xmin.
func (w *writer) unchanged(table string, action readers.Action) string {
	return fmt.Sprintf("cc_action = '%s' AND %[2]s.ctid = cc_tid AND %[2]s.tableoid = cc_table AND %[2]s.xmin = cc_xmin AND %s",
		action, table, w.sameKey())
}

// guard fails a statement whose row does not meet the target's where.
func (w *writer) guard() string {
	if w.root.Where == "" {
		return "1"
	}
	return "1 / ((" + w.root.Where + "\n) IS TRUE)::integer"
}

func (w *writer) update(table string, columns []int) string {
	assignments := make([]string, len(columns))
	for i, column := range columns {
		assignments[i] = fmt.Sprintf("%s = CASE WHEN cc_set%d THEN %s ELSE %s END",
			quote(w.root.Columns[column].Name), slices.Index(w.columns, column), w.staged(column), w.stored(column))
	}
	return "UPDATE " + table + " SET " + strings.Join(assignments, ", ") + " FROM " + w.staging() +
		" cc WHERE " + w.unchanged(table, readers.Update) + " RETURNING cc_n, " + w.guard()
}

func (w *writer) insert(table string) string {
	names, values := w.names(w.columns), make([]string, len(w.columns))
	for i, column := range w.columns {
		names[i], values[i] = quote(names[i]), w.staged(column)
	}
	return "WITH cc_new AS MATERIALIZED (SELECT * FROM " + w.staging() + " WHERE cc_action = 'insert' AND NOT EXISTS (SELECT FROM " +
		table + " WHERE " + w.sameKey() + ")), cc_added AS (INSERT INTO " + table + " (" + strings.Join(names, ", ") +
		") OVERRIDING SYSTEM VALUE SELECT " + strings.Join(values, ", ") + " FROM cc_new RETURNING " + w.guard() + ") SELECT cc_n FROM cc_new"
}

// copyText spells the rows of the staging table.
func (w *writer) copyText(writes []*readers.Write) (text []byte) {
	var cell []byte
	for n, write := range writes {
		text = append(append(strconv.AppendInt(text, int64(n), 10), '\t'), write.Action...)
		if write.Action == readers.Insert {
			text = append(text, "\t\\N\t\\N\t\\N"...)
		} else {
			text = append(append(text, '\t'), write.Version().B...)
		}
		for _, column := range w.columns {
			row, set := write.Row(), "\tf"
			if slices.Contains(write.Columns, column) {
				row, set = write.New, "\tt"
			}
			if text = append(text, '\t'); row[column].Kind == model.Null || set == "\tf" && !slices.Contains(w.key, column) {
				text = append(text, `\N`...)
			} else {
				cell = appendValue(cell[:0], &w.root.Columns[column].Type, &row[column])
				text = appendEscaped(text, cell, "\\\t\n\r")
			}
			text = append(text, set...)
		}
		text = append(text, '\n')
	}
	return text
}

// appendEscaped puts a backslash before each special byte, as COPY and arrays both take it.
func appendEscaped(dst, text []byte, special string) []byte {
	for i := bytes.IndexAny(text, special); i >= 0; i = bytes.IndexAny(text, special) {
		dst, text = append(append(dst, text[:i]...), '\\', text[i]), text[i+1:]
	}
	return append(dst, text...)
}

func appendValue(dst []byte, t *readers.Type, v *model.Value) []byte {
	switch v.Kind {
	case model.Text, model.JSON:
		return append(dst, v.B...)
	case model.List:
		dst = append(dst, '{')
		for i := range v.Items {
			if i > 0 {
				dst = append(dst, ',')
			}
			switch item := &v.Items[i]; item.Kind {
			case model.Null:
				dst = append(dst, "NULL"...)
			case model.List:
				dst = appendValue(dst, t, item)
			default:
				dst = append(appendEscaped(append(dst, '"'), appendValue(nil, t.Elem, item), `\"`), '"')
			}
		}
		return append(dst, '}')
	default:
		text, _ := (*dialect).Arg(nil, t, v).([]byte)
		return append(dst, text...)
	}
}
