package config

import (
	"slices"
	"strconv"

	"github.com/cockroachdb/apd/v3"

	"crosscheck/model"
)

var (
	modelKeys = []string{"key", "fields", "mask"}
	fieldKeys = []string{"type", "fields", "of", "match", "ordered", "mask", "tolerance", "ignore_case", "trim"}

	typeSynonyms = map[string]model.Type{
		"string": model.TypeText, "varchar": model.TypeText, "char": model.TypeText,
		"integer": model.TypeInt, "bigint": model.TypeInt, "long": model.TypeInt, "smallint": model.TypeInt, "varint": model.TypeInt,
		"numeric": model.TypeDecimal, "number": model.TypeDecimal,
		"double": model.TypeFloat, "real": model.TypeFloat,
		"boolean":  model.TypeBool,
		"datetime": model.TypeTimestamp, "timestamptz": model.TypeTimestamp,
		"timeuuid": model.TypeUUID, "guid": model.TypeUUID,
		"blob": model.TypeBytes, "binary": model.TypeBytes,
		"jsonb": model.TypeJSON,
		"array": model.TypeList, "set": model.TypeList,
	}
)

// model reads the neutral model. A field whose type cannot be told keeps its name
// and has no Type, so that the maps which name it raise no further problems.
func (l *loader) model(n *node) (m model.Model) {
	if !l.section(n, modelKeys) {
		return m
	}
	key := l.require(n, "key")
	for _, item := range l.entries(key, "{id: text}") {
		m.Key = append(m.Key, l.keyField(item))
	}
	if key.is(mappingKind) && len(key.items) == 0 {
		l.fail(key.keyAt, "key needs at least one field, as in {id: text}")
	}
	m.Fields = l.fields(n.get("fields"), l.flag(n.get("mask"), false))
	for _, f := range m.Key {
		if twin := n.get("fields").get(f.Name); twin != nil {
			l.fail(twin.keyAt, "%q is part of the key; leave it out of fields", f.Name)
		}
	}
	if len(n.strays) > 0 { // The fields may be under one of them, so the maps cannot be judged.
		m.Key = nil
	}
	return m
}

func (l *loader) keyField(n *node) *model.Field {
	f := &model.Field{Name: l.fieldName(n), Type: l.fieldType(n)}
	if !f.Type.Scalar() || f.Type == model.TypeJSON || f.Type == model.TypeFloat {
		l.fail(n.at, "a key field cannot be of type %s", f.Type)
		f.Type = ""
		return f
	}
	l.refuse(n, "cannot be on a key field: keys name the discrepancies", "mask")
	l.refuse(n, "cannot be on a key field: keys are exact scalars", "fields", "of", "match", "ordered", "tolerance", "ignore_case", "trim")
	return f
}

func (l *loader) fields(n *node, masked bool) (fields []*model.Field) {
	for _, item := range l.entries(n, "{name: text}") {
		f := l.field(item, masked)
		f.Name = l.fieldName(item)
		fields = append(fields, f)
	}
	return fields
}

func (l *loader) fieldName(n *node) string {
	if n.name == "" {
		l.fail(n.keyAt, "a field needs a name")
	}
	return n.name
}

func (l *loader) fieldType(n *node) model.Type {
	if n.is(mappingKind) || n.is(listKind) {
		if !l.section(n, fieldKeys) {
			return ""
		}
		if n.get("type") == nil && n.get("fields") != nil && !n.misspells("type") {
			return model.TypeObject
		}
		n = l.require(n, "type")
	} else if !n.given() {
		l.fail(n.keyAt, "%s needs a type, such as text", n.name)
		return ""
	}
	word, ok := l.text(n)
	t := choose(word, model.Types, typeSynonyms)
	if ok && t == "" {
		names := make([]string, len(model.Types))
		for i, t := range model.Types {
			names[i] = string(t)
		}
		l.fail(n.at, "%s", unknown("type", word, names))
	}
	return t
}

func (l *loader) field(n *node, masked bool) *model.Field {
	f := &model.Field{Type: l.fieldType(n), Mask: l.flag(n.get("mask"), masked)}
	if masked && !f.Mask {
		l.fail(n.get("mask").keyAt, "mask is inherited and cannot be lifted; mask the other fields one by one instead")
	}
	switch f.Type {
	case "":
		l.fields(n.get("fields"), f.Mask)
		return f
	case model.TypeList, model.TypeMap:
		f.Of = l.element(n, f)
	case model.TypeObject:
		l.refuse(n, "is for a list or a map", "of")
		if n.get("fields") == nil && !n.misspells("fields") {
			l.fail(n.at, "an object needs fields; the type json compares a whole document")
		}
		f.Fields = l.fields(n.get("fields"), f.Mask)
	default:
		l.refuse(n, "does not fit the type "+string(f.Type), "fields", "of")
	}
	l.pairing(n, f)
	l.leniency(n, innermost(f))
	return f
}

func (l *loader) element(n *node, f *model.Field) *model.Field {
	fields, of := n.get("fields"), n.get("of")
	switch {
	case fields != nil:
		if !of.is(scalarKind) || l.fieldType(of) != model.TypeObject {
			l.refuse(n, "cannot go with fields, which make the elements objects", "of")
		}
		return &model.Field{Type: model.TypeObject, Mask: f.Mask, Fields: l.fields(fields, f.Mask)}
	case of != nil:
		return l.field(of, f.Mask)
	case !n.misspells("fields"):
		l.fail(n.at, "a %s needs fields, or a type for its elements, as in {type: %[1]s, of: text}", f.Type)
	}
	return &model.Field{}
}

// innermost returns the element of a list or map, at any depth, or else the field itself.
func innermost(f *model.Field) *model.Field {
	for f.Of != nil {
		f = f.Of
	}
	return f
}

// pairing reads how the elements of a list find their counterparts.
func (l *loader) pairing(n *node, f *model.Field) {
	if f.Type != model.TypeList {
		l.refuse(n, "is for a list", "match", "ordered")
		return
	}
	switch f.Ordered = l.flag(n.get("ordered"), false); {
	case f.Ordered:
		l.refuse(n, "cannot go with ordered: elements pair either by their fields or by position", "match")
	case f.Of.Type == model.TypeObject:
		for _, item := range l.list(n.get("match")) {
			switch g := l.scalarField(item, f.Of); {
			case g == nil:
			case slices.Contains(f.Match, g.Name):
				l.fail(item.at, "match names %q twice", g.Name)
			default:
				f.Match = append(f.Match, g.Name)
			}
		}
	case f.Of.Type != "":
		l.refuse(n, "needs elements that have fields", "match")
	}
}

// scalarField returns the object's field that a value names, or nil.
func (l *loader) scalarField(n *node, object *model.Field) *model.Field {
	name, ok := l.text(n)
	if !ok {
		return nil
	}
	f := l.member(n.at, name, object)
	if f != nil && !f.Type.Scalar() {
		l.fail(n.at, "%s needs a scalar field, and %q is of type %s", n.name, name, f.Type)
		return nil
	}
	return f
}

// member returns an object's field. It returns nil, and no second problem, for what has no known type.
func (l *loader) member(at Pos, name string, object *model.Field) *model.Field {
	i := object.Index(name)
	if i >= 0 && object.Fields[i].Type != "" {
		return object.Fields[i]
	}
	if i < 0 && object.Type != "" {
		names := make([]string, len(object.Fields))
		for j, f := range object.Fields {
			names[j] = f.Name
		}
		l.fail(at, "%s", unknown("field", name, names))
	}
	return nil
}

// leniency reads the options that let unequal scalars pass.
func (l *loader) leniency(n *node, f *model.Field) {
	misfit := "does not fit the type " + string(f.Type)
	switch f.Type {
	case "":
		return
	case model.TypeText:
		f.IgnoreCase = l.flag(n.get("ignore_case"), f.IgnoreCase)
		f.Trim = l.flag(n.get("trim"), f.Trim)
	default:
		l.refuse(n, misfit, "ignore_case", "trim")
	}
	switch tolerance := n.get("tolerance"); {
	case !tolerance.given():
	case f.Type.Numeric():
		f.Tolerance = l.numericTolerance(tolerance)
	case !f.Type.Temporal():
		l.refuse(n, misfit, "tolerance")
	default:
		if d := l.duration(tolerance, 0); d > 0 {
			f.Tolerance = strconv.FormatInt(int64(d), 10)
		}
	}
}

// numericTolerance returns a plain numeral, or "" for none.
func (l *loader) numericTolerance(n *node) string {
	const largestExponent = 400 // Beyond that of any float.
	text, ok := l.optional(n)
	if !ok {
		return ""
	}
	d, _, err := apd.NewFromString(text)
	if err != nil || d.Form != apd.Finite || d.Negative || max(d.Exponent, -d.Exponent) > largestExponent {
		l.fail(n.at, "tolerance must be a number that is not negative, such as 0.01, not %q", text)
		return ""
	}
	if d.IsZero() {
		return ""
	}
	return d.Text('f')
}
