package cassandra

import (
	"strconv"
	"strings"

	"github.com/gocql/gocql"

	"crosscheck/model"
	"crosscheck/readers"
)

// native describes a CQL type that has no parameters.
type native struct {
	wire gocql.Type
	kind model.Kind
	prec int8
	// size is the length of every value, or zero if that varies.
	size int
	// late marks the types that came with Cassandra 2.2. Unlike the older ones, they
	// refuse the empty value, and a vector stores a length with each.
	late bool
}

var natives = map[string]native{
	"ascii":     {wire: gocql.TypeAscii, kind: model.Text},
	"text":      {wire: gocql.TypeVarchar, kind: model.Text},
	"inet":      {wire: gocql.TypeInet, kind: model.Text},
	"duration":  {wire: gocql.TypeDuration, kind: model.Text},
	"blob":      {wire: gocql.TypeBlob, kind: model.Bytes},
	"tinyint":   {wire: gocql.TypeTinyInt, kind: model.Int, size: 1, late: true},
	"smallint":  {wire: gocql.TypeSmallInt, kind: model.Int, size: 2, late: true},
	"int":       {wire: gocql.TypeInt, kind: model.Int, size: 4},
	"bigint":    {wire: gocql.TypeBigInt, kind: model.Int, size: 8},
	"counter":   {wire: gocql.TypeCounter, kind: model.Int, size: 8},
	"varint":    {wire: gocql.TypeVarint, kind: model.Int},
	"decimal":   {wire: gocql.TypeDecimal, kind: model.Number},
	"float":     {wire: gocql.TypeFloat, kind: model.Number, prec: 32, size: 4},
	"double":    {wire: gocql.TypeDouble, kind: model.Number, prec: 64, size: 8},
	"boolean":   {wire: gocql.TypeBoolean, kind: model.Bool, size: 1},
	"timestamp": {wire: gocql.TypeTimestamp, kind: model.Instant, prec: 3, size: 8},
	"date":      {wire: gocql.TypeDate, kind: model.Date, size: 4, late: true},
	"time":      {wire: gocql.TypeTime, kind: model.Time, prec: 9, size: 8, late: true},
	"uuid":      {wire: gocql.TypeUUID, kind: model.UUID, size: 16},
	"timeuuid":  {wire: gocql.TypeTimeUUID, kind: model.UUID, size: 16},
}

type userType struct{ names, types []string }

// userTypes holds a keyspace's UDTs by name.
type userTypes map[string]userType

// parse reads a type as system_schema spells it.
func (u userTypes) parse(cql string) *readers.Type {
	t := &readers.Type{Name: cql}
	name, args := splitType(cql)
	n, isNative := natives[name]
	switch {
	case isNative:
		t.Kind, t.Prec = n.kind, n.prec
	case (name == "list" || name == "set") && len(args) == 1, name == "vector" && len(args) == 2:
		t.Kind, t.Elem = model.List, u.parse(args[0])
	case name == "map" && len(args) == 2:
		t.Kind, t.Key, t.Elem = model.Map, u.parse(args[0]), u.parse(args[1])
	case name == "tuple" && len(args) > 0:
		t.Kind = model.List
		for i, arg := range args {
			t.Fields = append(t.Fields, readers.Column{Name: strconv.Itoa(i), Type: *u.parse(arg)})
		}
	default:
		u.parseUserType(t, name)
	}
	t.Unsupported = unsupported(t)
	return t
}

func (u userTypes) parseUserType(t *readers.Type, name string) {
	if len(name) > 1 && name[0] == '"' {
		name = strings.ReplaceAll(name[1:len(name)-1], `""`, `"`)
	}
	udt, ok := u[name]
	if !ok {
		t.Unsupported = "the custom type " + name + " has no known encoding"
		return
	}
	t.Kind = model.Map
	for i := range min(len(udt.names), len(udt.types)) {
		t.Fields = append(t.Fields, readers.Column{Name: udt.names[i], Type: *u.parse(udt.types[i])})
	}
}

// unsupported returns why the type, or one directly inside it, cannot be read.
func unsupported(t *readers.Type) string {
	candidates := []*readers.Type{t, t.Key, t.Elem}
	for i := range t.Fields {
		candidates = append(candidates, &t.Fields[i].Type)
	}
	for _, candidate := range candidates {
		if candidate != nil && candidate.Unsupported != "" {
			return candidate.Unsupported
		}
	}
	return ""
}

// splitType turns frozen<map<int, text>> into map, and its arguments int and text.
func splitType(cql string) (name string, args []string) {
	name = cql
	var depth, start int
	var quote rune
	for i, r := range cql {
		switch {
		case quote != 0:
			if r == quote {
				quote = 0
			}
		case r == '"' || r == '\'':
			quote = r
		case r == '<':
			if depth++; depth == 1 {
				name, start = cql[:i], i+1
			}
		case r == ',' || r == '>':
			if depth == 1 {
				args, start = append(args, strings.TrimSpace(cql[start:i])), i+1
			}
			if r == '>' {
				depth--
			}
		}
	}
	if name == "frozen" && len(args) == 1 {
		return splitType(args[0])
	}
	return name, args
}

// codec turns one type's bytes into values, and back.
type codec struct {
	native
	name string
	// inner holds a list's, set's or vector's element, a map's key and value, or the
	// fields of a tuple or UDT.
	inner     []*codec
	fields    []model.Value // A UDT's field names.
	dimension int           // A vector's.
}

// wireVector is how protocol 4 announces a vector.
const wireVector = gocql.TypeCustom

// newCodec takes a supported type that parse returned.
func newCodec(t *readers.Type) *codec {
	c := &codec{name: t.Name, native: native{kind: t.Kind}}
	for _, inner := range []*readers.Type{t.Key, t.Elem} {
		if inner != nil {
			c.inner = append(c.inner, newCodec(inner))
		}
	}
	for i := range t.Fields {
		c.inner = append(c.inner, newCodec(&t.Fields[i].Type))
		c.fields = append(c.fields, model.TextOf(t.Fields[i].Name))
	}
	switch name, args := splitType(t.Name); {
	case len(c.inner) == 0:
		c.native = natives[name]
	case len(args) == 0:
		c.wire = gocql.TypeUDT
	case name == "vector":
		c.wire = wireVector
		c.dimension, _ = strconv.Atoi(args[1])
		c.size = c.dimension * c.inner[0].packedSize()
	default:
		c.wire = map[string]gocql.Type{"list": gocql.TypeList, "set": gocql.TypeSet, "map": gocql.TypeMap, "tuple": gocql.TypeTuple}[name]
	}
	return c
}

// packedSize is an element's size in a vector, or zero if each has its length.
func (c *codec) packedSize() int {
	if c.late {
		return 0
	}
	return c.size
}

// verbatim reports whether a value is just its bytes, so that none is a value too.
func (c *codec) verbatim() bool {
	return c.wire == gocql.TypeVarchar || c.wire == gocql.TypeAscii || c.wire == gocql.TypeBlob
}

// multiCell reports whether a column of this type keeps a write time per element.
func (c *codec) multiCell() bool {
	return len(c.inner) > 0 && c.wire != gocql.TypeTuple && c.wire != wireVector && !strings.HasPrefix(c.name, "frozen<")
}
