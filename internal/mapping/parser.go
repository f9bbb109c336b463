package mapping

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"hash/maphash"
	"math/bits"
	"slices"
	"unicode/utf8"

	"github.com/go-json-experiment/json/jsontext"

	"crosscheck/model"
)

const (
	// maxDepth bounds the nesting of a JSON document. MySQL's own limit is 100.
	maxDepth = 500
	// fewKeys is the size up to which an object's keys are held against each other.
	fewKeys = 24
)

// parser turns JSON text into raw values that point into it.
//
// It accepts what jsontext accepts, and a fuzz test holds it to that. Going through
// jsontext's tokens instead would take a quarter of a sweep's CPU time.
type parser struct {
	text  []byte
	arena *model.Arena
	stack []model.Value

	hashes  []uint64 // Of a large object's keys.
	trouble string
}

var keySeed = maphash.MakeSeed()

// failed is the offset that the parser's steps return once they have set trouble.
const failed = -1

// parse returns a document's value, or an Invalid that quotes nothing of it.
func (p *parser) parse(arena *model.Arena, text []byte) model.Value {
	p.text, p.arena, p.stack = text, arena, p.stack[:0]
	at := p.skip(0)
	if at == len(text) {
		return model.InvalidOf("empty text where JSON belongs")
	}
	if at = p.value(at, 0); at != failed {
		if at = p.skip(at); at == len(text) {
			return p.stack[0]
		}
		p.broken(at)
	}
	return model.InvalidOf(p.trouble)
}

func (p *parser) broken(at int) int { return p.fail("broken JSON at byte %d", at) }

func (p *parser) fail(format string, number int) int {
	p.trouble = fmt.Sprintf(format, number)
	return failed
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

// peek returns the byte at an offset, or zero past the end.
func (p *parser) peek(at int) byte {
	if uint(at) < uint(len(p.text)) {
		return p.text[at]
	}
	return 0
}

func (p *parser) skip(at int) int {
	for ; uint(at) < uint(len(p.text)); at++ {
		if c := p.text[at]; c > ' ' || c != ' ' && c != '\n' && c != '\t' && c != '\r' {
			break
		}
	}
	return at
}

// value pushes the value that starts at an offset, and returns the offset after it.
func (p *parser) value(at, depth int) int {
	switch p.peek(at) {
	case '"':
		return p.string(at)
	case '{':
		return p.container(at, depth, model.Map, '}')
	case '[':
		return p.container(at, depth, model.List, ']')
	case 't':
		return p.literal(at, "true", model.Bool, 1)
	case 'f':
		return p.literal(at, "false", model.Bool, 0)
	case 'n':
		return p.literal(at, "null", model.Null, 0)
	default:
		return p.number(at)
	}
}

func (p *parser) literal(at int, word string, kind model.Kind, i int64) int {
	if !bytes.HasPrefix(p.text[at:], []byte(word)) {
		return p.broken(at)
	}
	p.push().SetNumbers(kind, 0, i, 0)
	return at + len(word)
}

func (p *parser) number(start int) int {
	at := start
	if p.peek(at) == '-' {
		at++
	}
	if p.peek(at) == '0' {
		at++
	} else {
		at = p.digits(at)
	}
	if p.peek(at) == '.' {
		at = p.digits(at + 1)
	}
	if p.peek(at)|0x20 == 'e' {
		if at++; p.peek(at) == '+' || p.peek(at) == '-' {
			at++
		}
		at = p.digits(at)
	}
	if at != failed {
		p.push().SetBytes(model.Number, 0, p.text[start:at])
	}
	return at
}

func (p *parser) digits(start int) int {
	at := start
	for p.peek(at)-'0' <= 9 {
		at++
	}
	if at == start {
		return p.broken(at)
	}
	return at
}

func (p *parser) string(start int) int {
	at := plainEnd(p.text, start+1)
	if p.peek(at) != '"' {
		return p.unusualString(start, at)
	}
	p.push().SetBytes(model.Text, model.Quoted, p.text[start+1:at])
	return at + 1
}

// plainEnd returns the offset of the next quote, backslash, control or non-ASCII byte,
// or of the text's end. It looks at eight bytes at a time.
func plainEnd(text []byte, at int) int {
	const ones, highs = 0x0101010101010101, 0x8080808080808080
	for ; at+8 <= len(text); at += 8 {
		word := binary.LittleEndian.Uint64(text[at:])
		// Only such a byte can borrow, so the lowest high bit is exact.
		if found := (word | (word - ones*' ') | ((word ^ ones*'"') - ones) | ((word ^ ones*'\\') - ones)) & highs; found != 0 {
			return at + bits.TrailingZeros64(found)/8
		}
	}
	for at < len(text) && text[at] >= ' ' && text[at] < utf8.RuneSelf && text[at] != '"' && text[at] != '\\' {
		at++
	}
	return at
}

// unusualString reads a string that is not plain ASCII from the offset at on.
func (p *parser) unusualString(start, at int) int {
	escaped := false
	for c := p.peek(at); c != '"'; c = p.peek(at) {
		switch {
		case c < ' ':
			return p.broken(min(at, len(p.text)))
		case c == '\\':
			at, escaped = plainEnd(p.text, at+2), true
		default:
			for at++; p.peek(at) >= utf8.RuneSelf; {
				at++
			}
			at = plainEnd(p.text, at)
		}
	}
	content := p.text[start+1 : at]
	valid := escaped || utf8.Valid(content)
	if escaped {
		var err error
		content, err = jsontext.AppendUnquote(p.arena.Buffer(len(content)), p.text[start:at+1])
		valid = err == nil
	}
	if !valid {
		return p.broken(start)
	}
	p.push().SetBytes(model.Text, model.Quoted, content)
	return at + 1
}

func (p *parser) container(start, depth int, kind model.Kind, closer byte) int {
	if depth == maxDepth {
		return p.fail("JSON nested more than %d deep", maxDepth)
	}
	first, at := len(p.stack), p.skip(start+1)
	for more := p.peek(at) != closer; more; {
		if kind == model.Map {
			if at = p.key(at); at == failed {
				return failed
			}
		}
		if at = p.value(at, depth+1); at == failed {
			return failed
		}
		if at = p.skip(at); p.peek(at) == ',' {
			at = p.skip(at + 1)
		} else if more = false; p.peek(at) != closer {
			return p.broken(at)
		}
	}
	if kind == model.Map && p.repeats(p.stack[first:]) {
		return p.fail("duplicate JSON key in the object at byte %d", start)
	}
	items := p.arena.Values(len(p.stack) - first)
	copy(items, p.stack[first:])
	p.stack = p.stack[:first]
	p.push().SetItems(kind, items)
	return at + 1
}

// key pushes a member's name, and returns the offset of its value.
func (p *parser) key(at int) int {
	if p.peek(at) != '"' {
		return p.broken(at)
	}
	if at = p.string(at); at == failed {
		return failed
	}
	if at = p.skip(at); p.peek(at) != ':' {
		return p.broken(at)
	}
	return p.skip(at + 1)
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
