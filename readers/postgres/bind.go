package postgres

import (
	"bytes"
	"encoding/hex"
	"math"
	"strconv"
	"strings"
	"time"

	"crosscheck/model"
	"crosscheck/readers"
	"crosscheck/readers/sqldb"
)

func (*dialect) Term(sql string, t readers.Type) sqldb.Term {
	name, enum := strings.CutPrefix(t.Name, enumPrefix)
	switch {
	case t.Kind == model.Int: // A narrower cast would fail on a key that is merely absent.
		name = "bigint"
	case name == "character varying":
		name = "text"
	}
	cast := sqldb.Cast{After: "::" + name}
	term := sqldb.Term{
		SQL: sql, Type: t, Read: sql, Spelling: sql + `::text COLLATE "C"`, Present: sql + " IS NOT NULL",
		Class: name + " " + t.Collation, Value: cast, Bound: cast,
	}
	switch t.Kind {
	case model.Int, model.UUID, model.Bytes, model.Bool:
		term.Exact = true
	case model.Text:
		term.Exact = enum || name == "text" && (t.Collation == "" || t.Collation == "C")
	case model.Date, model.Local, model.Instant, model.Time:
		term.Read, term.Exact = sql+"::text", true
	case model.List:
		term.Read = sql + "::text"
	default:
	}
	if enum { // A cast would fail on a label that the type lacks.
		term.Value = sqldb.Cast{Before: "(SELECT label FROM unnest(enum_range(NULL::" + name + ")) label WHERE label::text = ", After: "::text)"}
	}
	return term
}

func (*dialect) Holds(t *readers.Type, v *model.Value) bool {
	switch t.Kind {
	case model.Int:
		_, err := strconv.ParseInt(string(v.B), 10, 64)
		return v.Kind == model.Int || err == nil
	case model.Number:
		return t.Prec == 0 || !math.IsInf(v.Float(int(t.Prec)), 0) || bytes.HasSuffix(v.B, []byte("Infinity"))
	case model.Text:
		return bytes.IndexByte(v.B, 0) < 0
	case model.Date, model.Local, model.Instant:
		return v.UTC().Year() > 0
	case model.Time:
		return 0 <= v.I && time.Duration(v.I) <= 24*time.Hour
	default:
		return true
	}
}

func (*dialect) Arg(t *readers.Type, v *model.Value) any {
	switch {
	case v.Kind == model.Bytes:
		return hex.AppendEncode([]byte(`\x`), v.B)
	case t.Kind == model.Number && t.Prec != 0:
		return strconv.AppendFloat(nil, v.Float(int(t.Prec)), 'g', -1, int(t.Prec))
	default:
		return sqldb.AppendLiteral([]byte{}, v) // Nil would be null.
	}
}
