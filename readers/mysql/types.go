package mysql

import (
	"database/sql/driver"
	"fmt"
	"strconv"
	"strings"

	"crosscheck/model"
	"crosscheck/readers"
	"crosscheck/readers/sqldb"
)

const maxFractionDigits = 6

// typeOf reads a type as the server declares it, such as "int(10) unsigned".
func typeOf(name string) readers.Type {
	t := readers.Type{Name: name}
	size, _ := sizesOf(name)
	switch baseOf(name) {
	case "tinyint", "smallint", "mediumint", "int", "bigint", "year", "bit":
		t.Kind = model.Int
	case "decimal":
		t.Kind = model.Number
	case "float":
		t.Kind, t.Prec = model.Number, 32
	case "double":
		t.Kind, t.Prec = model.Number, 64
	case "char", "uuid", "inet4", "inet6": // MariaDB sends its own types as CHAR.
		t.Kind, t.Prec, t.Length = model.Text, model.Padded, size
	case "varchar", "tinytext", "text", "mediumtext", "longtext", "enum":
		t.Kind, t.Length = model.Text, size
	case "set":
		t.Kind, t.Separator = model.Text, ","
	case "json":
		t.Kind = model.JSON
	case "date":
		t.Kind = model.Date
	case "datetime":
		t.Kind, t.Prec = model.Local, fractionDigits(size)
	case "timestamp":
		t.Kind, t.Prec = model.Instant, fractionDigits(size)
	case "time":
		t.Kind, t.Prec = model.Time, fractionDigits(size)
	case "null":
	case "binary", "varbinary":
		t.Kind, t.Length = model.Bytes, size
	default: // Blobs, geometries and vectors.
		t.Kind = model.Bytes
	}
	return t
}

func fractionDigits(size int) int8 { return int8(min(size, maxFractionDigits)) }

func baseOf(name string) string {
	if i := strings.IndexAny(name, "( "); i >= 0 {
		return name[:i]
	}
	return name
}

// sizesOf returns the numbers in a type's brackets, or zeros.
func sizesOf(name string) (size, scale int) {
	_, rest, _ := strings.Cut(name, "(")
	inside, _, _ := strings.Cut(rest, ")")
	first, second, _ := strings.Cut(inside, ",")
	size, _ = strconv.Atoi(first)
	scale, _ = strconv.Atoi(second)
	return size, scale
}

// collation returns "" for the collations that compare any text by its bytes.
// Most _bin collations do not: they ignore trailing spaces.
func collation(name string) string {
	if name == "utf8mb4_0900_bin" || name == "utf8mb4_nopad_bin" || name == "binary" {
		return ""
	}
	return name
}

type typedRows interface {
	driver.RowsColumnTypeDatabaseTypeName
	driver.RowsColumnTypePrecisionScale
}

// resultTypes spells the metadata of a result as declarations, and reads those.
func resultTypes(rows driver.Rows) []readers.Type {
	typed, _ := rows.(typedRows)
	types := make([]readers.Type, len(rows.Columns()))
	for i := range types {
		name, unsigned := strings.CutPrefix(strings.ToLower(typed.ColumnTypeDatabaseTypeName(i)), "unsigned ")
		switch size, scale, _ := typed.ColumnTypePrecisionScale(i); {
		case unsigned:
			name += " unsigned"
		case name == "decimal":
			name = fmt.Sprintf("decimal(%d,%d)", size, scale)
		case name == "datetime" || name == "timestamp" || name == "time":
			name = fmt.Sprintf("%s(%d)", name, scale)
		}
		types[i] = typeOf(name)
	}
	return types
}

// decode sets v to a cell of a result, as a raw value that may point into the cell.
func decode(v *model.Value, arena *model.Arena, t *readers.Type, cell driver.Value) {
	switch cell := cell.(type) {
	case []byte:
		decodeBytes(v, arena, t, cell)
	case int64:
		v.SetNumbers(model.Int, 0, cell, 0)
	case uint64:
		*v = unsignedOf(arena, cell)
	case float32:
		*v = arena.Float(float64(cell), 32)
	case float64:
		*v = arena.Float(cell, 64)
	case nil:
		*v = model.Value{}
	default:
		*v = model.InvalidOf(fmt.Sprintf("the driver gave a %T", cell))
	}
}

func decodeBytes(v *model.Value, arena *model.Arena, t *readers.Type, cell []byte) {
	switch t.Kind {
	case model.Date, model.Local, model.Instant, model.Time:
		sqldb.DecodeTime(v, t, cell)
	case model.Int:
		if v.SetBytes(model.Number, 0, cell); t.Name == "bit" { // Or else it is beyond int64.
			*v = decodeBits(arena, cell)
		}
	case model.Number:
		v.SetBytes(model.Number, 0, trimZerofill(cell))
	default:
		v.SetBytes(t.Kind, t.Prec, cell)
	}
}

func decodeBits(arena *model.Arena, cell []byte) model.Value {
	var bits uint64
	for _, b := range cell {
		bits = bits<<8 | uint64(b)
	}
	v := unsignedOf(arena, bits)
	if v.Kind == model.Int {
		v.B = cell
	}
	return v
}

func unsignedOf(arena *model.Arena, u uint64) model.Value {
	if i := int64(u); i >= 0 {
		return model.Value{Kind: model.Int, I: i}
	}
	return model.Value{Kind: model.Number, B: strconv.AppendUint(arena.Buffer(20), u, 10)}
}

// trimZerofill drops the zeros that ZEROFILL puts before a DECIMAL.
func trimZerofill(numeral []byte) []byte {
	for len(numeral) > 1 && numeral[0] == '0' && numeral[1] != '.' {
		numeral = numeral[1:]
	}
	return numeral
}
