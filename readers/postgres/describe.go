package postgres

import (
	"context"
	"fmt"
	"strings"
	"unicode/utf8"

	"crosscheck/model"
	"crosscheck/readers"
	"crosscheck/readers/sqldb"
)

// relations lists what can be read, each by the shortest name that finds it.
const relations = `
WITH relation AS NOT MATERIALIZED (
	SELECT c.oid, c.reltuples, c.relispartition, n.nspname,
		CASE WHEN pg_table_is_visible(c.oid) AND strpos(c.relname, '.') = 0 THEN '' ELSE n.nspname || '.' END || c.relname AS name
	FROM pg_catalog.pg_class c JOIN pg_catalog.pg_namespace n ON n.oid = c.relnamespace
	WHERE c.relkind IN ('r', 'p', 'v', 'm', 'f'))`

const tablesQuery = relations + `
SELECT name FROM relation
WHERE NOT relispartition AND nspname <> 'information_schema' AND nspname !~ '^pg_' AND has_any_column_privilege(oid, 'SELECT')`

// catalog gives the rows that sqldb.SchemaBuilder takes. A column's detail is its
// type's OID and modifier. Partial indexes say nothing of the whole table.
const catalog = relations + `
SELECT 'column' AS what, '' AS owner, attnum::int AS place, attname::text, atttypid || ' ' || atttypmod,
	(SELECT collname::text FROM pg_catalog.pg_collation WHERE oid = attcollation AND collname <> 'default'), attnotnull::int
FROM pg_catalog.pg_attribute WHERE attrelid = to_regclass($1) AND attnum > 0 AND NOT attisdropped
UNION ALL SELECT CASE WHEN indisprimary THEN 'primary' ELSE 'index' END, c.relname::text, place::int, attname::text, NULL, NULL, indisunique::int
FROM pg_catalog.pg_index JOIN pg_catalog.pg_class c ON c.oid = indexrelid JOIN pg_catalog.pg_am am ON am.oid = c.relam
	CROSS JOIN unnest(indkey::int2[]) WITH ORDINALITY k (number, place)
	LEFT JOIN pg_catalog.pg_attribute ON attrelid = indrelid AND attnum = number
WHERE indrelid = to_regclass($1) AND place <= indnkeyatts AND indisvalid AND indpred IS NULL AND amname = 'btree'
UNION ALL SELECT 'reference', conname::text, place::int, own.attname::text, relation.name, other.attname::text, 0
FROM pg_catalog.pg_constraint JOIN relation ON relation.oid = confrelid
	CROSS JOIN unnest(conkey, confkey) WITH ORDINALITY k (own_number, other_number, place)
	JOIN pg_catalog.pg_attribute own ON own.attrelid = conrelid AND own.attnum = own_number
	JOIN pg_catalog.pg_attribute other ON other.attrelid = confrelid AND other.attnum = other_number
WHERE conrelid = to_regclass($1) AND contype = 'f' AND conparentid = 0
UNION ALL SELECT 'table', NULL, 0, name, greatest(reltuples, 0)::int8::text, NULL, 0 FROM relation WHERE oid = to_regclass($1)
ORDER BY what, owner, place`

func (c *conn) Describe(ctx context.Context, table string) (*readers.Schema, error) {
	if table == "" || !utf8.ValidString(table) || strings.ContainsRune(table, 0) {
		return nil, nil
	}
	var oids []uint32
	var modifiers []int32
	builder := sqldb.SchemaBuilder{TypeOf: func(detail, collation string) readers.Type {
		var oid uint32
		var modifier int32
		_, _ = fmt.Sscan(detail, &oid, &modifier) // The query above wrote it.
		oids, modifiers = append(oids, oid), append(modifiers, modifier)
		return readers.Type{Collation: collation}
	}}
	if err := c.Query(ctx, catalog, []any{[]byte(quoteTable(table))}, builder.Add); err != nil {
		return nil, err
	}
	schema := builder.Schema()
	if err := c.learnTypes(ctx, oids); err != nil || schema == nil {
		return nil, err
	}
	for i := range schema.Columns {
		t := c.typeOf(oids[i], modifiers[i])
		t.Collation = schema.Columns[i].Type.Collation
		schema.Columns[i].Type = t
	}
	return schema, nil
}

func (c *conn) Tables(ctx context.Context) (tables []string, err error) {
	err = c.Query(ctx, tablesQuery, nil, func(cells []model.Value) error {
		tables = append(tables, string(cells[0].B))
		return nil
	})
	return tables, err
}
