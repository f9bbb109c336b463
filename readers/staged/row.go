package staged

import (
	"bytes"
	"encoding/binary"
	"encoding/hex"
	"errors"
	"fmt"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"crosscheck/model"
	"crosscheck/readers/feed"
)

const (
	// maxKey keeps a key within what a Postgres index can hold.
	maxKey = 2000
	// postgresEpoch is 2000-01-01, from which binary timestamps count.
	postgresEpoch = 946_684_800
	// misfit is staged for a value of the wrong shape. No type takes it, so the run finds the field invalid.
	misfit = `[{}]`
)

// errNull says that a cell is null.
var errNull = errors.New("null")

// appendRow appends a record as a row of COPY's binary format.
func (l *layout) appendRow(dst []byte, record *feed.Record, position int64) ([]byte, error) {
	dst = binary.BigEndian.AppendUint16(dst, uint16(len(l.columns)))
	keySize := 0
	for _, c := range l.columns {
		start := len(dst) + 4
		filled, err := c.appendCell(append(dst, 0, 0, 0, 0), record, position)
		size := len(filled) - start
		if errors.Is(err, errNull) {
			filled, size = filled[:start], -1
		} else if err != nil {
			return nil, record.At.Errorf("%s %w", c.label, err)
		}
		dst = filled
		binary.BigEndian.PutUint32(dst[start-4:], uint32(size))
		if c.sqlType == keyType {
			keySize += size
		}
	}
	if keySize > maxKey {
		return nil, record.At.Errorf("the key is over %d bytes long", maxKey)
	}
	return dst, nil
}

func (c *column) appendCell(dst []byte, record *feed.Record, position int64) ([]byte, error) {
	switch start := len(dst); c.sqlType {
	case positionType:
		return binary.BigEndian.AppendUint64(dst, uint64(position)), nil
	case valueType:
		if dst = c.appendValue(dst, &record.Node); string(dst[start:]) == "null" {
			return dst, errNull
		}
		return dst, nil
	}
	n := c.find(&record.Node)
	switch {
	case n == nil || n.Kind == feed.Null:
		return dst, errNull
	case !scalar(n):
		return dst, errors.New("is a list or an object, where one value belongs")
	case strings.ContainsRune(n.Text, 0):
		return dst, errors.New("holds a NUL character")
	case c.sqlType == keyType:
		return c.appendKey(dst, n.Text, record.At)
	case c.sqlType == changedType:
		return c.appendChanged(dst, strings.TrimSpace(n.Text))
	default:
		return append(dst, n.Text...), nil
	}
}

// appendKey appends a key's one spelling. What is no key is staged so that the run reports it as invalid.
func (c *column) appendKey(dst []byte, text string, at feed.Place) ([]byte, error) {
	isText := c.field.Type == model.TypeText
	if !isText {
		text = strings.TrimSpace(text)
	}
	switch v := c.convert.Convert(text); {
	case v.Kind == model.Bytes:
		return hex.AppendEncode(dst, v.B), nil
	case v.Kind != model.Null && v.Kind != model.Invalid:
		return v.AppendText(dst), nil
	case isText:
		return dst, errNull
	default:
		return fmt.Appendf(dst, "%s: %.100s", at, text), nil
	}
}

func (c *column) appendChanged(dst []byte, text string) ([]byte, error) {
	v := c.convert.Convert(text)
	switch {
	case text == "" || v.Kind == model.Null:
		return dst, errNull
	case v.Kind != model.Instant || v.UTC().Year() < 1 || v.UTC().Year() > 9999:
		return dst, errors.New("is not a time in its format, so no window would find the record")
	}
	return binary.BigEndian.AppendUint64(dst, uint64((v.I-postgresEpoch)*1e6+int64(v.Nanos)/1e3)), nil
}

func (p *part) find(from *feed.Node) *feed.Node {
	n := from.Find(p.path)
	if n != feed.NoItems {
		p.looked, p.found = true, p.found || n != nil
	}
	return n
}

// scalar reports whether a node is one value. An element may have attributes.
func scalar(n *feed.Node) bool {
	last := len(n.Kids) - 1
	return n.Kind != feed.Object && n.Kind != feed.Array && (last < 0 || strings.HasPrefix(n.Kids[last].Name, "@"))
}

// appendValue appends, as JSON in the model's shape, what a record or a part of it holds for the field.
func (p *part) appendValue(dst []byte, from *feed.Node) []byte {
	n := p.find(from)
	switch t := p.field.Type; {
	case n == feed.Broken:
		return append(dst, misfit...)
	case n == nil || n.Kind == feed.Null || t != model.TypeText && empty(n, t):
		return append(dst, "null"...)
	case t == model.TypeJSON:
		return appendDocument(dst, n)
	case !t.Scalar() && (!p.split || !scalar(n)):
		return p.appendContainer(dst, n.Open())
	case !scalar(n):
		return append(dst, misfit...)
	case n.Kind == feed.Literal:
		return append(dst, n.Text...)
	case t == model.TypeText || p.split:
		return feed.Quote(dst, n.Text)
	default:
		return feed.Quote(dst, strings.TrimSpace(n.Text))
	}
}

// empty reports whether a node is blank where that can only mean null.
func empty(n *feed.Node, t model.Type) bool {
	if n.Kind == feed.String && (t == model.TypeJSON || t == model.TypeBytes) {
		return false
	}
	return scalar(n) && (t.Scalar() || len(n.Kids) == 0) && strings.TrimSpace(n.Text) == ""
}

func appendDocument(dst []byte, n *feed.Node) []byte {
	if n.Kind != feed.String && scalar(n) && jsontext.Value(n.Text).IsValid() {
		return append(dst, bytes.TrimSpace([]byte(n.Text))...)
	}
	return n.AppendJSON(dst)
}

func (p *part) appendContainer(dst []byte, n *feed.Node) []byte {
	switch t := p.field.Type; {
	case t == model.TypeList && n.Kind == feed.Element: // An element that happens not to repeat.
		return append(p.of.appendValue(append(dst, '['), n), ']')
	case t == model.TypeList && n.Kind == feed.Array:
		dst = append(dst, '[')
		for i := range n.Kids {
			dst = append(p.of.appendValue(dst, &n.Kids[i]), ',')
		}
		return feed.Close(dst, ']')
	case t == model.TypeList || n.Kind != feed.Object && n.Kind != feed.Element:
		return append(dst, "false"...) // It is no container, so the run finds the field invalid.
	case t == model.TypeMap:
		dst = append(dst, '{')
		for _, member := range n.Members() {
			dst = append(p.of.appendValue(append(feed.Quote(dst, member.Name), ':'), &member), ',')
		}
	default:
		dst = append(dst, '{')
		for _, member := range p.fields {
			dst = append(member.appendValue(append(feed.Quote(dst, member.field.Name), ':'), n), ',')
		}
	}
	return feed.Close(dst, '}')
}
