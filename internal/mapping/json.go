package mapping

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/go-json-experiment/json/jsontext"

	"crosscheck/model"
)

// maxDepth bounds the nesting of a JSON document. MySQL's own limit is 100.
const maxDepth = 500

var errTooDeep = errors.New("too deep")

// parser turns JSON text into raw values that point into it.
type parser struct {
	input   bytes.Buffer
	decoder jsontext.Decoder
	text    []byte
	arena   *model.Arena
	stack   []model.Value
}

// parse returns a document's value, or an Invalid that quotes nothing of it.
func (p *parser) parse(arena *model.Arena, text []byte) model.Value {
	p.input, p.text, p.arena, p.stack = *bytes.NewBuffer(text), text, arena, p.stack[:0]
	p.decoder.Reset(&p.input)
	err := p.value(0)
	if err == nil {
		if len(bytes.TrimLeft(text[p.decoder.InputOffset():], " \t\r\n")) == 0 {
			return p.stack[0]
		}
	}
	offset := p.decoder.InputOffset()
	if syntax := (*jsontext.SyntacticError)(nil); errors.As(err, &syntax) {
		offset = syntax.ByteOffset
	}
	switch {
	case errors.Is(err, errTooDeep):
		return model.InvalidOf(fmt.Sprintf("JSON nested more than %d deep", maxDepth))
	case errors.Is(err, jsontext.ErrDuplicateName):
		return model.InvalidOf(fmt.Sprintf("duplicate JSON key at byte %d", offset))
	case errors.Is(err, io.EOF):
		return model.InvalidOf("empty text where JSON belongs")
	default:
		return model.InvalidOf(fmt.Sprintf("broken JSON at byte %d", offset))
	}
}

// value pushes the next value on the stack.
func (p *parser) value(depth int) error {
	switch p.decoder.PeekKind() {
	case '{':
		return p.container(model.Map, '}', depth)
	case '[':
		return p.container(model.List, ']', depth)
	}
	raw, err := p.decoder.ReadValue()
	if err != nil {
		return err
	}
	end := int(p.decoder.InputOffset())
	raw = p.text[end-len(raw) : end] // The decoder's slice is only good until its next call.
	var v model.Value
	switch raw[0] {
	case 'n':
	case 't', 'f':
		v = model.BoolOf(raw[0] == 't')
	case '"':
		v = model.Value{Kind: model.Text, Prec: model.Quoted, B: raw[1 : len(raw)-1]}
		if bytes.IndexByte(raw, '\\') >= 0 {
			v.B, err = jsontext.AppendUnquote(p.arena.Buffer(len(raw)), raw)
		}
	default:
		v = model.Value{Kind: model.Number, B: raw}
	}
	p.stack = append(p.stack, v)
	return err
}

func (p *parser) container(kind model.Kind, closer jsontext.Kind, depth int) error {
	if depth == maxDepth {
		return errTooDeep
	}
	start := len(p.stack)
	_, err := p.decoder.ReadToken()
	for err == nil && p.decoder.PeekKind() != closer {
		err = p.value(depth + 1)
	}
	if err != nil {
		return err
	}
	items := p.arena.Values(len(p.stack) - start)
	copy(items, p.stack[start:])
	p.stack = append(p.stack[:start], model.Value{Kind: kind, Items: items})
	_, err = p.decoder.ReadToken()
	return err
}

// canonical maps a value to the json type: text in which key order, white space
// and the spelling of numbers are fixed.
func (w *Walker) canonical(v *model.Value) model.Value {
	tree := *v
	if v.Kind == model.JSON || v.Kind == model.Bytes || v.Kind == model.Text && v.Prec != model.Quoted {
		tree = w.json.parse(&w.arena, v.B)
	}
	if tree.Kind == model.Null || tree.Kind == model.Invalid {
		return tree
	}
	text, ok := w.appendCanonical(w.arena.Buffer(len(v.B)+64), &tree)
	if !ok {
		return model.InvalidOf("a value in the JSON is out of range or unreadable")
	}
	return model.Value{Kind: model.JSON, B: text}
}

func (w *Walker) appendCanonical(dst []byte, v *model.Value) (_ []byte, ok bool) {
	switch v.Kind {
	case model.Number:
		number, ok := model.ParseNumber(v.B, 0)
		return number.AppendJSON(dst, nil), ok
	case model.List:
		dst, ok = append(dst, '['), true
		for i := 0; ok && i < len(v.Items); i++ {
			dst, ok = w.appendCanonical(comma(dst, i), &v.Items[i])
		}
		return append(dst, ']'), ok
	case model.Map:
		members := slices.Collect(slices.Chunk(v.Items, 2))
		slices.SortFunc(members, func(a, b []model.Value) int { return bytes.Compare(w.text(&a[0]), w.text(&b[0])) })
		dst, ok = append(dst, '{'), true
		for i := 0; ok && i < len(members); i++ {
			name := model.Value{Kind: model.Text, B: w.text(&members[i][0])}
			dst, ok = w.appendCanonical(append(name.AppendJSON(comma(dst, i), nil), ':'), &members[i][1])
		}
		return append(dst, '}'), ok
	default:
		return v.AppendJSON(dst, nil), v.Kind != model.Invalid
	}
}

func comma(dst []byte, i int) []byte {
	if i > 0 {
		return append(dst, ',')
	}
	return dst
}
