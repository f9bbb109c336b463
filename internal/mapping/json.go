package mapping

import (
	"bytes"
	"slices"

	"crosscheck/model"
)

// canonical maps a value to the json type: text in which key order, white space
// and the spelling of numbers are fixed.
func (w *Walker) canonical(v *model.Value) model.Value {
	c, text := &w.speller, v.B
	if v.Kind != model.JSON && v.Kind != model.Bytes && (v.Kind != model.Text || v.Prec == model.Quoted) {
		if v.HoldsInvalid() {
			return model.InvalidOf(unreadableJSON)
		}
		c.input = v.AppendJSON(c.input[:0], nil)
		text = c.input
	}
	switch c.out, c.members = c.out[:0], c.members[:0]; {
	case !c.document(&w.arena, text, c.value):
		return model.InvalidOf(c.trouble)
	case string(c.out) == "null":
		return null
	default:
		return model.Value{Kind: model.JSON, B: w.arena.Copy(c.out)}
	}
}

const unreadableJSON = "a value in the JSON is out of range or unreadable"

// speller rewrites JSON text in canonical form, without a tree. It copies a value once
// more for each object around it whose members are out of order.
type speller struct {
	lexer
	input, out, moved []byte
	members           []member // A stack, of the objects that it is inside.
	order             []*member
}

// member is a name, and the place in out of its member with the comma after it.
type member struct {
	name     []byte
	from, to int
}

// value writes the value that starts at an offset, and returns the offset after it.
func (c *speller) value(at, depth int) (end int) {
	switch c.peek(at) {
	case '"':
		var content []byte
		if content, end = c.string(at); len(content) != end-at-2 {
			c.out = appendString(c.out, content)
			return end
		}
	case '{':
		return c.object(at, depth)
	case '[':
		return c.array(at, depth)
	case 't':
		end = c.literal(at, "true")
	case 'f':
		end = c.literal(at, "false")
	case 'n':
		end = c.literal(at, "null")
	default:
		const short = 18
		var whole bool
		if end, whole = c.number(at); end != failed && (!whole || end-at > short || string(c.text[at:end]) == "-0") {
			return c.reduce(at, end)
		}
	}
	c.out = append(c.out, c.text[at:max(at, end)]...)
	return end
}

func (c *speller) reduce(at, end int) int {
	number, ok := model.ParseNumber(c.text[at:end], 0)
	if !ok {
		c.trouble = unreadableJSON
		return failed
	}
	c.out = number.AppendText(c.out)
	return end
}

func (c *speller) array(start, depth int) int {
	c.out = append(c.out, '[')
	at, more := c.enter(start, depth, ']')
	for more {
		if at, more = c.next(c.value(at, depth+1), ']'); more {
			c.out = append(c.out, ',')
		}
	}
	c.out = append(c.out, ']')
	return at
}

func (c *speller) object(start, depth int) int {
	c.out = append(c.out, '{')
	first, sorted := len(c.members), true
	at, more := c.enter(start, depth, '}')
	for more {
		from := len(c.out)
		name, valueAt := c.name(at)
		if valueAt == failed {
			return failed
		}
		if end := at + len(name) + 1; c.text[end] == '"' && c.text[end-1] != '\\' { // It has no escapes.
			c.out = append(append(c.out, c.text[at:end+1]...), ':')
		} else {
			c.out = append(appendString(c.out, name), ':')
		}
		at, more = c.next(c.value(valueAt, depth+1), '}')
		c.out = append(c.out, ',')
		sorted = sorted && (len(c.members) == first || before(c.members[len(c.members)-1].name, name))
		c.members = append(c.members, member{})
		last := &c.members[len(c.members)-1] // See model.Value.SetBytes, for why this is no literal.
		last.name, last.from, last.to = name, from, len(c.out)
	}
	if at != failed && !sorted && !c.sort(c.members[first:]) {
		return c.duplicate(start)
	}
	if len(c.members) > first {
		c.out, c.members = c.out[:len(c.out)-1], c.members[:first]
	}
	c.out = append(c.out, '}')
	return at
}

// sort rewrites the members that end out in the order of their names, unless two have the same.
func (c *speller) sort(members []member) bool {
	order := c.order[:0]
	for i := range members {
		order = append(order, &members[i])
	}
	if c.order = order; len(order) > fewKeys {
		slices.SortFunc(order, func(a, b *member) int { return bytes.Compare(a.name, b.name) })
	}
	for i := 1; i < len(order); i++ {
		for j := i; j > 0 && !before(order[j-1].name, order[j].name); j-- {
			if bytes.Equal(order[j-1].name, order[j].name) {
				return false
			}
			order[j-1], order[j] = order[j], order[j-1]
		}
	}
	from := members[0].from
	c.moved = append(c.moved[:0], c.out[from:]...)
	for rest := c.out[from:]; len(order) > 0; order = order[1:] {
		rest = rest[copy(rest, c.moved[order[0].from-from:order[0].to-from]):]
	}
	return true
}

// before is a < b. Most names differ in their first byte.
func before(a, b []byte) bool {
	if len(a) > 0 && len(b) > 0 && a[0] != b[0] {
		return a[0] < b[0]
	}
	return string(a) < string(b)
}

func appendString(dst, text []byte) []byte {
	return (&model.Value{Kind: model.Text, B: text}).AppendJSON(dst, nil)
}
