package mapping

import (
	"bytes"
	"hash/maphash"
	"slices"

	"crosscheck/model"
)

// fewKeys is the size up to which an object's keys are held against each other.
const fewKeys = 24

// A level's first block holds firstItems, and later ones up to mostItems, unless one container needs more.
const firstItems, mostItems = 32, 512

// parser turns JSON text into raw values that point into it, and into an arena.
type parser struct {
	lexer
	// levels holds the block of the arena that each depth is filling. Only one container
	// is open at a depth, so its items lie together there, and seldom need copying.
	levels [][]model.Value
	hashes []uint64 // Of a large object's keys.
}

var keySeed = maphash.MakeSeed()

// reset must go with that of the arena.
func (p *parser) reset() {
	clear(p.levels)
	p.levels = p.levels[:0]
}

// parse returns a document's value, or an Invalid.
func (p *parser) parse(arena *model.Arena, text []byte) *model.Value {
	root := &arena.Values(1)[0]
	if !p.document(arena, text, func(at, depth int) int { return p.value(root, at, depth) }) {
		*root = model.InvalidOf(p.trouble)
	}
	return root
}

// open returns an empty list for the items of a container at a depth.
func (p *parser) open(depth int) []model.Value {
	if depth == len(p.levels) {
		p.levels = append(p.levels, p.arena.Values(firstItems)[:0])
	}
	return p.levels[depth][len(p.levels[depth]):]
}

// push adds an item for the caller to set.
func (p *parser) push(items []model.Value, depth int) ([]model.Value, *model.Value) {
	n := len(items)
	if n == cap(items) {
		items = p.move(items, depth)
	}
	items = items[:n+1]
	return items, &items[n]
}

func (p *parser) move(items []model.Value, depth int) []model.Value {
	p.levels[depth] = p.arena.Values(max(2*len(items), min(2*cap(p.levels[depth]), mostItems)))[:0]
	return append(p.levels[depth], items...)
}

// close makes v a container of the items.
func (p *parser) close(v *model.Value, kind model.Kind, items []model.Value, depth int) {
	p.levels[depth] = p.levels[depth][:len(p.levels[depth])+len(items)]
	v.SetItems(kind, slices.Clip(items))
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
	items := p.open(depth)
	at, more := p.enter(start, depth, ']')
	for more {
		var item *model.Value
		items, item = p.push(items, depth)
		at, more = p.next(p.value(item, at, depth+1), ']')
	}
	p.close(v, model.List, items, depth)
	return at
}

func (p *parser) object(v *model.Value, start, depth int) int {
	items := p.open(depth)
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
		items, item = p.push(items, depth)
		item.SetBytes(model.Text, model.Quoted, name)
		items, item = p.push(items, depth)
		at, more = p.next(p.value(item, at, depth+1), '}')
	}
	if at != failed && twice != 0 && p.repeats(items) {
		return p.duplicate(start)
	}
	p.close(v, model.Map, items, depth)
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
