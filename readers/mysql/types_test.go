package mysql_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"crosscheck/model"
	"crosscheck/readers"
	"crosscheck/readers/readertest"
)

var commonTypes = []readertest.TypeCase{
	{Type: "TINYINT(1)", Literal: "2", Kind: model.Int, Want: "2"},
	{Type: "SMALLINT", Literal: "-32768", Kind: model.Int, Want: "-32768"},
	{Type: "MEDIUMINT(8) ZEROFILL", Literal: "42", Kind: model.Int, Want: "42"},
	{Type: "INT UNSIGNED", Literal: "4294967295", Kind: model.Int, Want: "4294967295"},
	{Type: "BIGINT", Literal: "9007199254740993", Kind: model.Int, Want: "9007199254740993"},
	{Type: "BIGINT UNSIGNED", Literal: "18446744073709551615", Kind: model.Int, Want: "18446744073709551615"},
	{Type: "YEAR", Literal: "2024", Kind: model.Int, Want: "2024"},
	{Type: "BIT(1)", Literal: "1", Kind: model.Int, Want: "1"},
	{Type: "BIT(12)", Literal: "258", Kind: model.Int, Want: "258"},
	{Type: "BIT(64)", Literal: "~0", Kind: model.Int, Want: "18446744073709551615"},
	{Type: "DECIMAL(12,4)", Literal: "-7.5", Kind: model.Number, Want: "-7.5000"},
	{Type: "DECIMAL(6,2) ZEROFILL", Literal: "0.5", Kind: model.Number, Want: "0.50"},
	{Type: "DECIMAL(65,0)", Literal: "'1e60'", Kind: model.Number, Want: "1000000000000000000000000000000000000000000000000000000000000"},
	{Type: "FLOAT", Literal: "0.1", Kind: model.Number, Prec: 32, Want: "0.1"},
	{Type: "FLOAT", Literal: "16777216", Kind: model.Number, Prec: 32, Want: "16777216"},
	{Type: "DOUBLE", Literal: "0.30000000000000004", Kind: model.Number, Prec: 64, Want: "0.30000000000000004"},
	{Type: "CHAR(2)", Literal: "'x '", Kind: model.Text, Prec: model.Padded, Want: `"x"`},
	{Type: "VARCHAR(9)", Literal: `'x\0😀 '`, Kind: model.Text, Want: `"x\x00😀 "`},
	{Type: "VARCHAR(9) CHARACTER SET latin1", Literal: "'é€'", Kind: model.Text, Want: `"é€"`},
	{Type: "VARCHAR(9) CHARACTER SET utf16", Literal: "'😀'", Kind: model.Text, Want: `"😀"`},
	{Type: "VARCHAR(9) CHARACTER SET cp1251", Literal: "'я'", Kind: model.Text, Want: `"я"`},
	{Type: "TINYTEXT", Literal: "''", Kind: model.Text, Want: `""`},
	{Type: "TEXT COLLATE utf8mb4_bin", Literal: "'a'", Kind: model.Text, Want: `"a"`},
	{Type: "MEDIUMTEXT", Literal: "'b'", Kind: model.Text, Want: `"b"`},
	{Type: "LONGTEXT", Literal: "'c'", Kind: model.Text, Want: `"c"`},
	{Type: "ENUM('z','1','a (3)')", Literal: "'1'", Kind: model.Text, Want: `"1"`},
	{Type: "SET('z','a')", Literal: "'a,z'", Kind: model.Text, Want: `"z,a"`},
	{Type: "BINARY(3)", Literal: "X'ff20'", Kind: model.Bytes, Want: "0xff2000"},
	{Type: "VARBINARY(3)", Literal: "''", Kind: model.Bytes, Want: "0x"},
	{Type: "TINYBLOB", Literal: "X'00'", Kind: model.Bytes, Want: "0x00"},
	{Type: "BLOB", Literal: "X'80'", Kind: model.Bytes, Want: "0x80"},
	{Type: "MEDIUMBLOB", Literal: "X'c3'", Kind: model.Bytes, Want: "0xc3"},
	{Type: "LONGBLOB", Literal: "X'fe'", Kind: model.Bytes, Want: "0xfe"},
	{Type: "POINT", Literal: "POINT(0, 2)", Kind: model.Bytes, Want: "0x00000000010100000000000000000000000000000000000040", NoKey: true},
	{Type: "DATE", Literal: "'0001-01-01'", Kind: model.Date, Want: "0001-01-01"},
	{Type: "DATE", Literal: "'0000-00-00'", Kind: model.Date, Want: "null"},
	{Type: "DATE", Literal: "'2024-02-00'", Kind: model.Date, Want: "invalid:2024-02-00"},
	{Type: "DATE", Literal: "'2024-02-31'", Kind: model.Date, Want: "invalid:2024-02-31"},
	{Type: "DATETIME", Literal: "'0000-00-00 00:00:00'", Kind: model.Local, Want: "null"},
	{Type: "DATETIME", Literal: "'0000-00-00 10:00:00'", Kind: model.Local, Want: "invalid:0000-00-00 10:00:00"},
	{Type: "DATETIME(2)", Literal: "'2024-11-03 01:30:00'", Kind: model.Local, Prec: 2, Want: "2024-11-03 01:30:00"},
	{Type: "DATETIME(6)", Literal: "'9999-12-31 10:00:00.123999'", Kind: model.Local, Prec: 6, Want: "9999-12-31 10:00:00.123999"},
	{Type: "TIMESTAMP", Literal: "'0000-00-00 00:00:00'", Kind: model.Instant, Want: "null"},
	{Type: "TIMESTAMP(3)", Literal: "'2024-01-01 09:00:00.5'", Kind: model.Instant, Prec: 3, Want: "2024-01-01T09:00:00.5Z"},
	{Type: "TIME", Literal: "'00:00:00'", Kind: model.Time, Want: "00:00:00"},
	{Type: "TIME(1)", Literal: "'-838:59:58.5'", Kind: model.Time, Prec: 1, Want: "-838:59:58.5"},
}

var mysqlTypes = []readertest.TypeCase{
	{Type: "JSON", Literal: `'{"aa":2,"z":1}'`, Kind: model.JSON, Want: `{"z": 1, "aa": 2}`, NoKey: true},
}

var mariaDBTypes = []readertest.TypeCase{
	{Type: "JSON", Literal: `'{"a":2}'`, Kind: model.Text, Want: `"{\"a\":2}"`, NoKey: true},
	{Type: "UUID", Literal: "'A0EEBC99-9C0B-4EF8-BB6D-6BB9BD380A11'", Kind: model.Text, Prec: model.Padded, Want: `"a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11"`},
	{Type: "INET4", Literal: "'192.0.2.1'", Kind: model.Text, Prec: model.Padded, Want: `"192.0.2.1"`},
	{Type: "INET6", Literal: "'2001:db8::1'", Kind: model.Text, Prec: model.Padded, Want: `"2001:db8::1"`},
}

func TestTypes(t *testing.T) {
	t.Parallel()
	db, store := setUp(t, "SELECT 1")
	own := mysqlTypes
	if db.IsMariaDB() {
		own = mariaDBTypes
	}
	readertest.RunTypes(t, readertest.SQL{Store: store, Exec: db.Exec}, append(own, commonTypes...))
}

func TestBitsAndSetsKeepTheirHints(t *testing.T) {
	t.Parallel()
	_, store := setUp(t, "CREATE TABLE item (id INT, bits BIT(12), members SET('a')); INSERT INTO item VALUES (1, 258, '')")
	root := readertest.Select(t, store, "item", "id", "bits", "members")
	assert.Equal(t, ",", root.Columns[2].Type.Separator)
	var bits model.Value
	_, err := readertest.Open(t, store, root, 1).Get(t.Context(), readertest.Addresses(1), false, func(record *readers.Record) {
		bits = new(model.Arena).Clone(record.Row.Items[1])
	})
	require.NoError(t, err)
	assert.Equal(t, model.Value{Kind: model.Int, I: 258, B: []byte{1, 2}}, bits)
}
