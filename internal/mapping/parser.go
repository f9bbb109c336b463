package mapping

import (
	"bytes"
	"hash/maphash"
	"slices"

	"crosscheck/model"
)

// fewKeys is the size up to which an object's keys are held against each other.
const fewKeys = 24

// parser turns JSON text into raw values that point into it.
type parser struct {
	lexer
	stack  []model.Value
	hashes []uint64 // Of a large object's keys.
}

var keySeed = maphash.MakeSeed()

// parse returns a document's value, or an Invalid.
func (p *parser) parse(arena *model.Arena, text []byte) model.Value {
	if p.stack = p.stack[:0]; !p.document(arena, text, p.value) {
		return model.InvalidOf(p.trouble)
	}
	return p.stack[0]
}

// push returns a new top of the stack, for the caller to set.
func (p *parser) push() *model.Value {
	n := len(p.stack)
	if n == cap(p.stack) {
		p.stack = append(p.stack, null)
	}
	p.stack = p.stack[:n+1]
	return &p.stack[n]
}

// value pushes the value that starts at an offset, and returns the offset after it.
func (p *parser) value(at, depth int) int {
	switch p.peek(at) {
	case '"':
		content, end := p.string(at)
		p.push().SetBytes(model.Text, model.Quoted, content)
		return end
	case '{':
		return p.object(at, depth)
	case '[':
		return p.array(at, depth)
	case 't':
		p.push().SetNumbers(model.Bool, 0, 1, 0)
		return p.literal(at, "true")
	case 'f':
		p.push().SetNumbers(model.Bool, 0, 0, 0)
		return p.literal(at, "false")
	case 'n':
		p.push().SetNumbers(model.Null, 0, 0, 0)
		return p.literal(at, "null")
	default:
		end, _ := p.number(at)
		p.push().SetBytes(model.Number, 0, p.text[at:max(at, end)])
		return end
	}
}

func (p *parser) array(start, depth int) int {
	first := len(p.stack)
	at, more := p.enter(start, depth, ']')
	for more {
		at, more = p.next(p.value(at, depth+1), ']')
	}
	p.gather(model.List, first)
	return at
}

func (p *parser) object(start, depth int) int {
	first := len(p.stack)
	// Each name sets a bit of seen. Only names with the same bit can be the same.
	var seen, twice uint64
	at, more := p.enter(start, depth, '}')
	for more {
		var name []byte
		if name, at = p.name(at); at == failed {
			return failed
		}
		bit := uint64(1)
		if n := len(name); n > 0 {
			bit <<= (uint(n)*7 + uint(name[0]) + uint(name[n-1])*3) % 64
		}
		seen, twice = seen|bit, twice|seen&bit
		p.push().SetBytes(model.Text, model.Quoted, name)
		at, more = p.next(p.value(at, depth+1), '}')
	}
	if at != failed && twice != 0 && p.repeats(p.stack[first:]) {
		return p.duplicate(start)
	}
	p.gather(model.Map, first)
	return at
}

// gather replaces the top of the stack by a container that holds it.
func (p *parser) gather(kind model.Kind, first int) {
	items := p.arena.Values(len(p.stack) - first)
	copy(items, p.stack[first:])
	p.stack = p.stack[:first]
	p.push().SetItems(kind, items)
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
