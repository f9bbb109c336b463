package postgres

import (
	"context"
	"fmt"

	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgtype"

	"crosscheck/model"
	"crosscheck/readers"
)

const (
	maxFractionDigits = 6
	// lengthHeader is what the modifier of a text type adds to its length.
	lengthHeader = 4
	// enumPrefix starts the Name of an enum, which is bound unlike other types.
	enumPrefix = "enum "
)

// catalogType is a row of pg_type.
type catalogType struct {
	name string
	// base and baseModifier are set for a domain, and element for an array.
	base, element uint32
	baseModifier  int32
}

const typesQuery = `
SELECT oid::int8, CASE WHEN typtype = 'e' THEN '` + enumPrefix + `' ELSE '' END || format_type(oid, -1), typbasetype::int8, typtypmod,
	CASE WHEN typoutput = 'array_out'::regproc AND typdelim = ',' THEN typelem::int8 ELSE 0 END
FROM pg_catalog.pg_type WHERE oid = ANY ($1::oid[])`

// learnTypes looks up the types that are new, and those that they are made of. A
// type is shared only together with its parts.
func (c *conn) learnTypes(ctx context.Context, oids []uint32) error {
	var unknown []byte
	for _, oid := range oids {
		if _, known := c.types.Load(oid); !known && oid != 0 {
			unknown = fmt.Appendf(unknown, ",%d", oid)
		}
	}
	if unknown == nil {
		return nil
	}
	found := map[uint32]*catalogType{}
	var parts []uint32
	err := c.Query(ctx, typesQuery, []any{fmt.Appendf(nil, "{%s}", unknown[1:])}, func(cells []model.Value) error {
		t := &catalogType{name: string(cells[1].B), base: uint32(cells[2].I), baseModifier: int32(cells[3].I), element: uint32(cells[4].I)}
		found[uint32(cells[0].I)], parts = t, append(parts, t.base, t.element)
		return nil
	})
	if err == nil {
		err = c.learnTypes(ctx, parts)
	}
	if err != nil {
		return err
	}
	for oid, t := range found {
		c.types.Store(oid, t)
	}
	return nil
}

func (d *dialect) fieldTypes(fields []pgconn.FieldDescription) []readers.Type {
	types := make([]readers.Type, len(fields))
	for i, field := range fields {
		types[i] = d.typeOf(field.DataTypeOID, field.TypeModifier)
	}
	return types
}

// typeOf sees through a domain to its base type.
func (d *dialect) typeOf(oid uint32, modifier int32) readers.Type {
	t := scalarType(oid, modifier)
	entry, _ := d.types.Load(oid)
	known, ok := entry.(*catalogType)
	switch {
	case !ok:
		return t
	case known.base != 0:
		return d.typeOf(known.base, known.baseModifier)
	case known.element != 0:
		t = readers.Type{Kind: model.List, Elem: new(d.typeOf(known.element, modifier))}
	}
	t.Name = known.name
	return t
}

// scalarType reads any type that it does not know as its text.
func scalarType(oid uint32, modifier int32) readers.Type {
	digits, length := int8(maxFractionDigits), max(int(modifier)-lengthHeader, 0)
	if modifier >= 0 {
		digits = int8(min(modifier, maxFractionDigits))
	}
	switch oid {
	case pgtype.Int2OID, pgtype.Int4OID, pgtype.Int8OID:
		return readers.Type{Kind: model.Int}
	case pgtype.NumericOID:
		return readers.Type{Kind: model.Number}
	case pgtype.Float4OID:
		return readers.Type{Kind: model.Number, Prec: 32}
	case pgtype.Float8OID:
		return readers.Type{Kind: model.Number, Prec: 64}
	case pgtype.BoolOID:
		return readers.Type{Kind: model.Bool}
	case pgtype.UUIDOID:
		return readers.Type{Kind: model.UUID}
	case pgtype.ByteaOID:
		return readers.Type{Kind: model.Bytes}
	case pgtype.JSONOID, pgtype.JSONBOID:
		return readers.Type{Kind: model.JSON}
	case pgtype.DateOID:
		return readers.Type{Kind: model.Date}
	case pgtype.TimestampOID:
		return readers.Type{Kind: model.Local, Prec: digits}
	case pgtype.TimestamptzOID:
		return readers.Type{Kind: model.Instant, Prec: digits}
	case pgtype.TimeOID:
		return readers.Type{Kind: model.Time, Prec: digits}
	case pgtype.BPCharOID:
		return readers.Type{Kind: model.Text, Prec: model.Padded, Length: length}
	case pgtype.VarcharOID:
		return readers.Type{Kind: model.Text, Length: length}
	default:
		return readers.Type{Kind: model.Text}
	}
}
