package mysql

import (
	"context"
	"fmt"
	"strings"
	"unicode/utf8"

	"crosscheck/model"
	"crosscheck/readers"
	"crosscheck/readers/sqldb"
)

// catalog reads all of a table's description in one round trip, as the rows that
// sqldb.SchemaBuilder takes. The casts give the branches one collation.
const catalog = `
SELECT 'column' AS what, CAST('' AS BINARY) AS owner, ORDINAL_POSITION AS place, CAST(COLUMN_NAME AS BINARY),
	CAST(COLUMN_TYPE AS BINARY), CAST(COLLATION_NAME AS BINARY), IS_NULLABLE = 'NO'
FROM information_schema.COLUMNS WHERE %[1]s
UNION ALL SELECT IF(INDEX_NAME = 'PRIMARY', 'primary', 'index'), CAST(INDEX_NAME AS BINARY), SEQ_IN_INDEX, CAST(COLUMN_NAME AS BINARY),
	NULL, NULL, NON_UNIQUE = 0
FROM information_schema.STATISTICS WHERE %[1]s AND INDEX_TYPE NOT IN ('FULLTEXT', 'SPATIAL', 'VECTOR')
UNION ALL SELECT 'reference', CAST(CONSTRAINT_NAME AS BINARY), ORDINAL_POSITION, CAST(COLUMN_NAME AS BINARY),
	CAST(REFERENCED_TABLE_NAME AS BINARY), CAST(REFERENCED_COLUMN_NAME AS BINARY), 0
FROM information_schema.KEY_COLUMN_USAGE WHERE %[1]s AND REFERENCED_TABLE_SCHEMA = TABLE_SCHEMA
UNION ALL SELECT 'table', NULL, 0, CAST(TABLE_NAME AS BINARY), CAST(TABLE_ROWS AS BINARY), NULL, 0
FROM information_schema.TABLES WHERE %[1]s
ORDER BY what, owner, place`

func (c *conn) Describe(ctx context.Context, table string) (*readers.Schema, error) {
	if !utf8.ValidString(table) || strings.ContainsFunc(table, func(r rune) bool { return r == 0 || !inCharset("utf8mb3", r) }) {
		return nil, nil
	}
	builder := sqldb.SchemaBuilder{TypeOf: func(name, collated string) readers.Type {
		t := typeOf(name)
		t.Collation = collation(collated)
		return t
	}}
	where := "TABLE_SCHEMA = " + literal(c.database) + " AND TABLE_NAME = " + literal(table)
	if err := c.queryText(ctx, fmt.Sprintf(catalog, where), builder.Add); err != nil {
		return nil, err
	}
	return builder.Schema(), nil
}

func (c *conn) Tables(ctx context.Context) (tables []string, err error) {
	err = c.queryText(ctx, "SHOW TABLES", func(cells []model.Value) error {
		tables = append(tables, string(cells[0].B))
		return nil
	})
	return tables, err
}

// literal spells a name so that no sql_mode reads it otherwise.
func literal(name string) string { return fmt.Sprintf("_utf8mb4 X'%x'", name) }

func selectFrom(expressions []string, from string) string {
	return "SELECT " + strings.Join(expressions, ", ") + " FROM " + from
}
