package mapping

import (
	"bytes"
	"hash/maphash"
	"slices"

	"crosscheck/model"
)

// fewKeys is the size up to which an object's keys are held against each other.
const fewKeys = 24

// keptItems is the most that a parser keeps room for at one depth, from one record to the next.
const keptItems = 1 << 15

// parser turns JSON text into raw values that point into it. They last until its reset.
type parser struct {
	lexer
	// levels holds the values at each depth. Only one container is open at a depth, so
	// its items lie together there, and need no copying.
	levels [][]model.Value
	hashes []uint64 // Of a large object's keys.
}

var keySeed = maphash.MakeSeed()

func (p *parser) reset() {
	for depth, level := range p.levels {
		if len(level) == 0 {
			break
		}
		if p.levels[depth] = level[:0]; cap(level) > keptItems {
			p.levels[depth] = nil
		}
	}
}

// parse returns a document's value, or an Invalid.
func (p *parser) parse(arena *model.Arena, text []byte) *model.Value {
	level, root := push(p.level(0))
	p.levels[0] = level
	if !p.document(arena, text, func(at, depth int) int { return p.value(root, at, depth) }) {
		*root = model.InvalidOf(p.trouble)
	}
	return root
}

func (p *parser) level(depth int) []model.Value {
	if depth == len(p.levels) {
		p.levels = append(p.levels, nil)
	}
	return p.levels[depth]
}

// push adds a value for the caller to set.
func push(level []model.Value) ([]model.Value, *model.Value) {
	n := len(level)
	if n == cap(level) {
		level = append(level, null)
	}
	level = level[:n+1]
	return level, &level[n]
}

// value sets v to the value that starts at an offset, and returns the offset after it.
func (p *parser) value(v *model.Value, at, depth int) int {
	switch p.peek(at) {
	case '"':
		content, end := p.string(at)
		v.SetBytes(model.Text, model.Quoted, content)
		return end
	case '{':
		return p.object(v, at, depth)
	case '[':
		return p.array(v, at, depth)
	case 't':
		v.SetNumbers(model.Bool, 0, 1, 0)
		return p.literal(at, "true")
	case 'f':
		v.SetNumbers(model.Bool, 0, 0, 0)
		return p.literal(at, "false")
	case 'n':
		v.SetNumbers(model.Null, 0, 0, 0)
		return p.literal(at, "null")
	default:
		end, _ := p.number(at)
		v.SetBytes(model.Number, 0, p.text[at:max(at, end)])
		return end
	}
}

func (p *parser) array(v *model.Value, start, depth int) int {
	items := p.level(depth + 1)
	first := len(items)
	at, more := p.enter(start, depth, ']')
	for more {
		var item *model.Value
		items, item = push(items)
		at, more = p.next(p.value(item, at, depth+1), ']')
	}
	p.levels[depth+1] = items
	v.SetItems(model.List, slices.Clip(items[first:]))
	return at
}

func (p *parser) object(v *model.Value, start, depth int) int {
	items := p.level(depth + 1)
	first := len(items)
	// Each name sets a bit of seen. Only names with the same bit can be the same.
	var seen, twice uint64
	at, more := p.enter(start, depth, '}')
	for more {
		var name []byte
		if name, at = p.name(at); at == failed {
			break
		}
		bit := uint64(1)
		if n := len(name); n > 0 {
			bit <<= (uint(n)*7 + uint(name[0]) + uint(name[n-1])*3) % 64
		}
		seen, twice = seen|bit, twice|seen&bit
		var item *model.Value
		items, item = push(items)
		item.SetBytes(model.Text, model.Quoted, name)
		items, item = push(items)
		at, more = p.next(p.value(item, at, depth+1), '}')
	}
	p.levels[depth+1] = items
	if at != failed && twice != 0 && p.repeats(items[first:]) {
		return p.duplicate(start)
	}
	v.SetItems(model.Map, slices.Clip(items[first:]))
	return at
}

func (p *parser) repeats(members []model.Value) bool {
	if len(members) > 2*fewKeys {
		p.hashes = p.hashes[:0]
		for i := 0; i < len(members); i += 2 {
			p.hashes = append(p.hashes, maphash.Bytes(keySeed, members[i].B))
		}
		if slices.Sort(p.hashes); 2*len(slices.Compact(p.hashes)) == len(members) {
			return false
		}
		seen := make(map[string]bool, len(members)/2)
		for i := 0; i < len(members); i += 2 {
			seen[string(members[i].B)] = true
		}
		return 2*len(seen) < len(members)
	}
	for i := 2; i < len(members); i += 2 {
		for j := 0; j < i; j += 2 {
			if bytes.Equal(members[i].B, members[j].B) {
				return true
			}
		}
	}
	return false
}
