package postgres

import (
	"bytes"
	"encoding/hex"
	"strconv"

	"github.com/google/uuid"

	"crosscheck/model"
	"crosscheck/readers"
	"crosscheck/readers/sqldb"
)

// decode turns the server's text into a raw value, which may point into the text.
func decode(arena *model.Arena, t *readers.Type, text []byte) model.Value {
	if text == nil {
		return model.Value{}
	}
	v, err := model.Value{Kind: t.Kind, Prec: t.Prec}, error(nil)
	switch t.Kind {
	case model.Int:
		v.I, err = strconv.ParseInt(string(text), 10, 64)
	case model.Number:
		if v.B = text; t.Prec != 0 {
			var f float64
			f, err = strconv.ParseFloat(string(text), int(t.Prec))
			v = arena.Float(f, t.Prec)
		}
	case model.Bool:
		v = model.BoolOf(string(text) == "t")
	case model.UUID:
		var id uuid.UUID
		id, err = uuid.ParseBytes(text)
		v.B = arena.Copy(id[:])
	case model.Bytes:
		v.B, err = hex.AppendDecode(arena.Buffer(len(text)/2), bytes.TrimPrefix(text, []byte(`\x`)))
	case model.Date, model.Local, model.Instant, model.Time:
		sqldb.DecodeTime(&v, t, text)
	case model.List:
		// Bounds, as in [0:1]={a,b}, are no part of a list.
		v, _ = decodeArray(arena, t.Elem, text[max(bytes.IndexByte(text, '{'), 0):])
	default:
		if v.B = text; t.Prec == model.Padded {
			v.B = bytes.TrimRight(text, " ")
		}
	}
	if err != nil {
		return model.InvalidOf("not a valid "+t.Name, model.TextOf(string(text)))
	}
	return v
}

// decodeArray reads the array that text starts with, as in {1,NULL} or {{"a b"}},
// and returns what follows it. Each further dimension is a List within the List.
func decodeArray(arena *model.Arena, element *readers.Type, text []byte) (model.Value, []byte) {
	var items []model.Value
	for len(text) > 1 && text[0] != '}' && text[1] != '}' {
		var item model.Value
		if text = text[1:]; text[0] == '{' {
			item, text = decodeArray(arena, element, text)
		} else {
			var spelled []byte
			spelled, text = cutElement(arena, text)
			item = decode(arena, element, spelled)
		}
		if len(items) == cap(items) {
			items = append(arena.Values(2*len(items) + 4)[:0], items...)
		}
		items = append(items, item)
	}
	_, rest, _ := bytes.Cut(text, []byte("}"))
	return model.Value{Kind: model.List, Items: items}, rest
}

// cutElement returns the text of an array's element, or nil for null, and what follows.
func cutElement(arena *model.Arena, text []byte) (element, rest []byte) {
	if text[0] != '"' {
		end := max(bytes.IndexAny(text, ",}"), 0)
		if string(text[:end]) == "NULL" {
			return nil, text[end:]
		}
		return text[:end], text[end:]
	}
	end := 1
	for ; end < len(text)-1 && text[end] != '"'; end++ {
		if text[end] == '\\' {
			end++
		}
	}
	element = arena.Buffer(end)
	for i := 1; i < end; i++ {
		if text[i] == '\\' {
			i++
		}
		element = append(element, text[i])
	}
	return element, text[min(end+1, len(text)):]
}
