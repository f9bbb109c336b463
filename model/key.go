package model

import (
	"encoding/hex"
	"strings"
	"unicode/utf8"
)

// Key identifies an entity within a check. It is always text that Postgres can
// store and index. Nearly every key is just its label: the value as text, or a
// JSON array for a composite key. Any other key is a readable label, then
// KeyMark, then a tag and its exact content in hex.
type Key string

const (
	// KeyMark ends the label of a key that is more than its label.
	KeyMark = "\x01"
	// KeySeparator occurs in no Key.
	KeySeparator = "\x1e"

	maxLabel = 800
	exactTag = 'x'
)

// Side names one of a check's two databases.
type Side uint8

// The two sides.
const (
	Source Side = iota
	Target
)

func (s Side) String() string { return [...]string{"source", "target"}[s] }

// AppendKey appends the Key of an entity with the given mapped key values.
func AppendKey(dst []byte, values []Value) []byte {
	start := len(dst)
	dst = appendLabel(dst, values)
	if label := dst[start:]; !plain(label) {
		return append(dst[:start], marked(label, exactTag, label)...)
	}
	return dst
}

// KeyOf returns the Key of an entity with the given mapped key values.
func KeyOf(values []Value) Key { return Key(AppendKey(nil, values)) }

// StrayKey returns the Key of a row whose stored key does not map to the model
// and back. Its label is the stored spelling; address finds the row again.
func StrayKey(side Side, spelling, address []Value) Key {
	return Key(marked(appendLabel(nil, spelling), '0'+byte(side), Encode(nil, address...)))
}

// Label returns the key as people read it.
func (k Key) Label() string {
	label, _, _ := strings.Cut(string(k), KeyMark)
	return label
}

// Exact returns the text of the key's values, with nothing escaped or cut.
func (k Key) Exact() string {
	if tag, content := k.content(); tag == exactTag {
		return string(content)
	}
	return k.Label()
}

// Stray returns the side and address of a key that StrayKey made.
func (k Key) Stray() (side Side, address []Value, ok bool) {
	tag, content := k.content()
	if tag == 0 || tag == exactTag {
		return 0, nil, false
	}
	address, err := Decode(nil, content)
	return Side(tag - '0'), address, err == nil
}

func (k Key) content() (tag byte, content []byte) {
	_, rest, _ := strings.Cut(string(k), KeyMark)
	if rest == "" {
		return 0, nil
	}
	content, err := hex.DecodeString(rest[1:])
	if err != nil {
		return 0, nil
	}
	return rest[0], content
}

func appendLabel(dst []byte, values []Value) []byte {
	if len(values) == 1 {
		return values[0].AppendText(dst)
	}
	return (&Value{Kind: List, Items: values}).AppendJSON(dst, nil)
}

func reserved(r rune) bool { return r == 0 || r == rune(KeyMark[0]) || r == rune(KeySeparator[0]) }

func plain(label []byte) bool {
	ascii := true
	for _, b := range label {
		if reserved(rune(b)) {
			return false
		}
		ascii = ascii && b < utf8.RuneSelf
	}
	return len(label) > 0 && len(label) <= maxLabel && (ascii || utf8.Valid(label))
}

func marked(label []byte, tag byte, content []byte) string {
	return escape(label, maxLabel, reserved) + KeyMark + string(tag) + hex.EncodeToString(content)
}
