package mapping

import (
	"encoding/binary"
	"fmt"
	"math/bits"
	"unicode/utf8"

	"github.com/go-json-experiment/json/jsontext"

	"crosscheck/model"
)

const (
	// maxDepth bounds the nesting of a JSON document. MySQL's own limit is 100.
	maxDepth = 500
	// failed is the offset that a step returns once it has set trouble.
	failed = -1
)

// lexer finds the tokens of JSON text. Each step takes the offset at which its token
// starts, and returns the offset after it.
//
// What is built on it accepts what jsontext accepts, and a fuzz test holds it to that.
// Going through jsontext's tokens instead would take a quarter of a sweep's CPU time.
type lexer struct {
	text    []byte
	arena   *model.Arena
	trouble string // It quotes nothing of the text.
}

// document reports whether a text is one value, which the given step takes.
func (p *lexer) document(arena *model.Arena, text []byte, value func(at, depth int) int) bool {
	p.text, p.arena = text, arena
	at := p.skip(0)
	if at == len(text) {
		p.trouble = "empty text where JSON belongs"
		return false
	}
	if at = value(at, 0); at != failed && p.skip(at) != len(text) {
		at = p.broken(p.skip(at))
	}
	return at != failed
}

func (p *lexer) broken(at int) int { return p.fail("broken JSON at byte %d", at) }

func (p *lexer) fail(format string, number int) int {
	p.trouble = fmt.Sprintf(format, number)
	return failed
}

// peek returns the byte at an offset, or zero past the end.
func (p *lexer) peek(at int) byte {
	if uint(at) < uint(len(p.text)) {
		return p.text[at]
	}
	return 0
}

func (p *lexer) skip(at int) int {
	for ; uint(at) < uint(len(p.text)); at++ {
		if c := p.text[at]; c > ' ' || c != ' ' && c != '\n' && c != '\t' && c != '\r' {
			break
		}
	}
	return at
}

// enter passes a container's opening bracket. Like next, it reports whether an item follows.
func (p *lexer) enter(at, depth int, closer byte) (_ int, more bool) {
	if depth == maxDepth {
		return p.fail("JSON nested more than %d deep", maxDepth), false
	}
	if at = p.skip(at + 1); p.peek(at) == closer {
		return at + 1, false
	}
	return at, true
}

// next passes the comma or the closing bracket after an item.
func (p *lexer) next(at int, closer byte) (_ int, more bool) {
	if text := p.text; uint(at) < uint(len(text)-1) && text[at] == ',' && text[at+1] > ' ' {
		return at + 1, true
	}
	if at == failed {
		return failed, false
	}
	switch at = p.skip(at); p.peek(at) {
	case ',':
		return p.skip(at + 1), true
	case closer:
		return at + 1, false
	default:
		return p.broken(at), false
	}
}

// name passes a member's name and colon.
func (p *lexer) name(at int) (content []byte, _ int) {
	if p.peek(at) != '"' {
		return nil, p.broken(at)
	}
	text, end := p.text, plainEnd(p.text, at+1)
	if end+1 < len(text) && text[end] == '"' && text[end+1] == ':' {
		return text[at+1 : end], p.skip(end + 2)
	}
	if content, at = p.string(at); at == failed {
		return nil, failed
	}
	if at = p.skip(at); p.peek(at) != ':' {
		return nil, p.broken(at)
	}
	return content, p.skip(at + 1)
}

func (p *lexer) duplicate(start int) int {
	return p.fail("duplicate JSON key in the object at byte %d", start)
}

func (p *lexer) literal(at int, word string) int {
	if end := at + len(word); end <= len(p.text) && string(p.text[at:end]) == word {
		return end
	}
	return p.broken(at)
}

// number also reports whether there is neither a fraction nor an exponent.
func (p *lexer) number(at int) (_ int, whole bool) {
	if p.peek(at) == '-' {
		at++
	}
	if p.peek(at) == '0' {
		at++
	} else {
		at = p.digits(at)
	}
	wholeEnd := at
	if p.peek(at) == '.' {
		at = p.digits(at + 1)
	}
	if p.peek(at)|0x20 == 'e' {
		if at++; p.peek(at) == '+' || p.peek(at) == '-' {
			at++
		}
		at = p.digits(at)
	}
	return at, at == wholeEnd
}

func (p *lexer) digits(start int) int {
	at := start
	for p.peek(at)-'0' <= 9 {
		at++
	}
	if at == start {
		return p.broken(at)
	}
	return at
}

// string returns content that is shorter than the text between the quotes only if that has escapes.
func (p *lexer) string(start int) (content []byte, _ int) {
	at := plainEnd(p.text, start+1)
	if p.peek(at) != '"' {
		return p.unusualString(start, at)
	}
	return p.text[start+1 : at], at + 1
}

// plainEnd returns the offset of the next quote, backslash, control or non-ASCII byte,
// or of the text's end. It looks at eight bytes at a time.
func plainEnd(text []byte, at int) int {
	const ones, highs = 0x0101010101010101, 0x8080808080808080
	for ; at+8 <= len(text); at += 8 {
		word := binary.LittleEndian.Uint64(text[at : at+8])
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
func (p *lexer) unusualString(start, at int) (content []byte, _ int) {
	escaped := false
	for c := p.peek(at); c != '"'; c = p.peek(at) {
		switch {
		case c < ' ':
			return nil, p.broken(min(at, len(p.text)))
		case c == '\\':
			at, escaped = plainEnd(p.text, at+2), true
		default:
			for at++; p.peek(at) >= utf8.RuneSelf; {
				at++
			}
			at = plainEnd(p.text, at)
		}
	}
	content = p.text[start+1 : at]
	valid := escaped || utf8.Valid(content)
	if escaped {
		var err error
		content, err = jsontext.AppendUnquote(p.arena.Buffer(len(content)), p.text[start:at+1])
		valid = err == nil
	}
	if !valid {
		return nil, p.broken(start)
	}
	return content, at + 1
}
