package sqldb

import (
	"crosscheck/model"
	"crosscheck/readers"
)

// DecodeTime reads a date, a timestamp or a time of the given type from a server's
// text. What the calendar lacks is Invalid, and keeps that text.
func DecodeTime(v *model.Value, t *readers.Type, text []byte) {
	var ok bool
	if t.Kind == model.Time {
		*v, ok = model.ParseTime(text)
	} else {
		ok = v.SetTimestamp(text)
	}
	if !ok {
		*v = model.InvalidOf("not a valid date or time", model.TextOf(string(text)))
	} else if v.Kind != model.Null {
		v.Kind, v.Prec = t.Kind, t.Prec
	}
}

// AppendLiteral appends a value as servers read it in a session that is in UTC.
func AppendLiteral(dst []byte, v *model.Value) []byte {
	if v.Kind == model.Instant {
		return (&model.Value{Kind: model.Local, I: v.I, Nanos: v.Nanos}).AppendText(dst)
	}
	return v.AppendText(dst)
}
