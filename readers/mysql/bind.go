package mysql

import (
	"bytes"
	"fmt"
	"math"
	"strconv"
	"strings"
	"time"
	"unicode"

	"github.com/cockroachdb/apd/v3"
	"golang.org/x/text/encoding/charmap"

	"crosscheck/model"
	"crosscheck/readers"
	"crosscheck/readers/sqldb"
)

const (
	decimalDigits = 65
	decimalScale  = 30
	maxTime       = 839 * time.Hour
)

func (*dialect) Term(sql string, t readers.Type) sqldb.Term {
	term := sqldb.Term{
		SQL: sql, Type: t, Read: sql, Spelling: "CAST(" + sql + " AS BINARY)", Present: sql + " IS NOT NULL",
		Class: t.Name + " " + t.Collation, Exact: true, Value: castTo(&t),
	}
	term.Bound = term.Value
	switch baseOf(t.Name) {
	case "tinyint", "smallint", "mediumint", "int", "bigint":
		term.Class = fmt.Sprint("integer ", unsigned(&t))
	case "enum", "set", "bit": // These sort by their numbers, and compare so only with a number.
		term.Read, term.Bound = "CAST("+sql+" AS UNSIGNED)", sqldb.Cast{}
	case "char", "varchar":
		term.Class, term.Exact = baseOf(t.Name)+" "+t.Collation, t.Collation == ""
	case "tinytext", "text", "mediumtext", "longtext":
		term.Exact = t.Collation == ""
	case "date", "datetime", "timestamp":
		term.Read, term.Present = "CAST("+sql+" AS CHAR)", sql+" > '0000-00-00 00:00:00'"
	case "float", "double", "json":
		term.Exact = false
	}
	return term
}

// castTo types a placeholder where the server would not: it compares a DECIMAL
// with text as doubles, and fails on text that a column's character set lacks.
func castTo(t *readers.Type) sqldb.Cast {
	switch charset := charsetOf(t); {
	case baseOf(t.Name) == "decimal":
		digits, scale := sizesOf(t.Name)
		scale = max(scale, min(decimalScale, decimalDigits-digits+scale))
		return sqldb.Cast{Before: "CAST(", After: fmt.Sprintf(" AS DECIMAL(%d,%d))", decimalDigits, scale)}
	case t.Kind == model.Text && charset != "" && charset != "utf8mb4":
		return sqldb.Cast{Before: "CONVERT(CONVERT(", After: " USING utf8mb4) USING " + charset + ") COLLATE " + t.Collation}
	default:
		return sqldb.Cast{}
	}
}

func charsetOf(t *readers.Type) string {
	charset, _, _ := strings.Cut(t.Collation, "_")
	return charset
}

func unsigned(t *readers.Type) bool {
	return strings.Contains(t.Name, "unsigned") || strings.HasPrefix(t.Name, "bit")
}

func (*dialect) Holds(t *readers.Type, v *model.Value) bool {
	switch t.Kind {
	case model.Int:
		return holdsInteger(t, v)
	case model.Number:
		return holdsNumber(t, v)
	case model.Text:
		charset := charsetOf(t)
		return !bytes.ContainsFunc(v.B, func(r rune) bool { return !inCharset(charset, r) })
	case model.Time:
		return time.Duration(v.I).Abs() < maxTime
	default:
		return true
	}
}

func holdsInteger(t *readers.Type, v *model.Value) bool {
	switch n := integerOf(v).(type) {
	case int64:
		if strings.HasPrefix(t.Name, "year") { // The server would take 24 for 2024.
			return n == 0 || 1901 <= n && n <= 2155
		}
		return n >= 0 || !unsigned(t)
	case uint64:
		return unsigned(t)
	default:
		return false
	}
}

func holdsNumber(t *readers.Type, v *model.Value) bool {
	d := v.Decimal()
	if d.Form != apd.Finite {
		return false
	}
	if t.Prec != 0 {
		return !math.IsInf(v.Float(int(t.Prec)), 0)
	}
	d.Reduce(d)
	digits, scale := sizesOf(t.Name)
	return d.IsZero() || int(-d.Exponent) <= scale && int(d.NumDigits())+int(d.Exponent) <= digits-scale
}

// inCharset knows the usual character sets. In any other, the server turns what
// it lacks into "?", which at worst finds a record that was not asked for.
func inCharset(charset string, r rune) bool {
	switch charset {
	case "ascii":
		return r <= unicode.MaxASCII
	case "latin1": // It is Windows-1252, with the gaps filled from Latin-1.
		_, ok := charmap.Windows1252.EncodeRune(r)
		return ok || strings.ContainsRune("\u0081\u008d\u008f\u0090\u009d", r)
	case "utf8", "utf8mb3", "ucs2":
		return r <= math.MaxUint16
	default:
		return true
	}
}

func (*dialect) Arg(t *readers.Type, v *model.Value) any {
	switch v.Kind {
	case model.Int, model.Number:
		if t.Kind == model.Number && t.Prec != 0 {
			return v.Float(int(t.Prec)) // A FLOAT is compared as the double that it widens to.
		}
		if n := integerOf(v); n != nil && t.Kind != model.Number {
			return n
		}
	case model.Text, model.Bytes:
		return string(v.B)
	default:
	}
	return string(sqldb.AppendLiteral(nil, v))
}

// integerOf returns a number as an int64, else as a uint64, else nil.
func integerOf(v *model.Value) any {
	if v.Kind == model.Int {
		return v.I
	}
	if i, err := strconv.ParseInt(string(v.B), 10, 64); err == nil {
		return i
	}
	if u, err := strconv.ParseUint(string(v.B), 10, 64); err == nil {
		return u
	}
	return nil
}
