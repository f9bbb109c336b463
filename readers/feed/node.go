package feed

import (
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/go-json-experiment/json/jsontext"
)

// Kind tells what a Node holds.
type Kind uint8

// The kinds of Node.
const (
	Null    Kind = iota
	Cell         // Text that may be JSON: a CSV cell or an XML attribute.
	String       // Text from a JSON string.
	Literal      // Text is a JSON number, true or false.
	Object       // Kids have names.
	Array
	Element // XML: Text, and Kids whose names may repeat. Those of attributes start with @.
)

// Node is a record, or a part of one, whatever format it came in.
type Node struct {
	Kind       Kind
	Name, Text string
	Kids       []Node
}

// Child returns what one step of a path leads to, or nil. A name that nothing has
// exactly is matched by SameName. Repeated elements come as an Array.
func (n *Node) Child(name string) *Node {
	if n.Kind == Object || n.Kind == Element {
		if found := n.named(func(kid string) bool { return kid == name }); found != nil {
			return found
		}
		if found := n.named(func(kid string) bool { return SameName(kid, name) }); found != nil {
			return found
		}
	}
	switch i, err := strconv.Atoi(name); {
	case err != nil:
	case n.Kind == Array && 0 <= i && i < len(n.Kids):
		return &n.Kids[i]
	case n.Kind == Element && i == 0: // An element that happens not to repeat.
		return n
	}
	return nil
}

func (n *Node) named(is func(string) bool) *Node {
	var first, repeated *Node
	for i := range n.Kids {
		switch kid := &n.Kids[i]; {
		case !is(kid.Name):
		case first == nil:
			first = kid
		case repeated == nil:
			repeated = &Node{Kind: Array, Kids: []Node{*first, *kid}}
		default:
			repeated.Kids = append(repeated.Kids, *kid)
		}
	}
	if repeated != nil {
		return repeated
	}
	return first
}

// Find follows a path, into text that holds JSON too. It returns nil if nothing is
// there. A step that meets an Array, and is no position, is taken in each item.
func (n *Node) Find(path []string) *Node {
	for i, step := range path {
		if n = n.Open(); n.Kind == Array && strings.Trim(step, "0123456789") != "" {
			return n.findInEach(path[i:])
		}
		if n.Kind != Element && strings.TrimSpace(n.Text) != "" {
			return Broken
		}
		if n = n.Child(step); n == nil {
			return nil
		}
	}
	return n
}

// Broken is what a path finds in a scalar that is not a JSON document.
var Broken = &Node{Kind: Object}

// NoItems is what a path finds beyond an empty Array. It says nothing of whether the path is right.
var NoItems = &Node{Kind: Array}

func (n *Node) findInEach(path []string) *Node {
	if len(n.Kids) == 0 {
		return NoItems
	}
	all := &Node{Kind: Array}
	for i := range n.Kids {
		if found := n.Kids[i].Find(path); found != nil {
			all.Kids = append(all.Kids, *found)
		}
	}
	if len(all.Kids) == 0 {
		return nil
	}
	return all
}

// Open returns the object or array that the node's text spells, or else the node.
func (n *Node) Open() *Node {
	if text := strings.TrimSpace(n.Text); len(n.Kids) == 0 && text != "" && (text[0] == '{' || text[0] == '[') {
		if parsed, err := ParseJSON(text); err == nil {
			return &parsed
		}
	}
	return n
}

// SameName ignores letter case, blanks, underscores, hyphens and an attribute's @.
func SameName(a, b string) bool {
	const ignored = " \t\r\n\u00a0_-@"
	for {
		if a, b = strings.TrimLeft(a, ignored), strings.TrimLeft(b, ignored); a == "" || b == "" {
			return a == b
		}
		x, xSize := utf8.DecodeRuneInString(a)
		y, ySize := utf8.DecodeRuneInString(b)
		if unicode.ToLower(x) != unicode.ToLower(y) {
			return false
		}
		a, b = a[xSize:], b[ySize:]
	}
}

// Names returns the names of the node's members.
func (n *Node) Names() (names []string) {
	for i := range n.Kids {
		names = append(names, n.Kids[i].Name)
	}
	return slices.Compact(names)
}

// AppendJSON spells the node. An Element is its text if it has no Kids, and else an object.
func (n *Node) AppendJSON(dst []byte) []byte {
	switch {
	case n.Kind == Null:
		return append(dst, "null"...)
	case n.Kind == Literal:
		return append(dst, n.Text...)
	case n.Kind == Array:
		dst = append(dst, '[')
		for i := range n.Kids {
			dst = append(n.Kids[i].AppendJSON(dst), ',')
		}
		return Close(dst, ']')
	case n.Kind == Object || len(n.Kids) > 0:
		dst = append(dst, '{')
		for _, member := range n.Members() {
			dst = append(member.AppendJSON(append(Quote(dst, member.Name), ':')), ',')
		}
		return Close(dst, '}')
	default:
		return Quote(dst, n.Text)
	}
}

// Members returns the Kids, with elements of one name gathered in an Array, and an
// Element's own text as #text.
func (n *Node) Members() (members []Node) {
	if n.Kind != Element {
		return n.Kids
	}
	places := map[string]int{}
	for _, kid := range n.Kids {
		switch i, repeated := places[kid.Name]; {
		case !repeated:
			places[kid.Name], members = len(members), append(members, kid)
		case members[i].Kind != Array:
			members[i] = Node{Kind: Array, Name: kid.Name, Kids: []Node{members[i], kid}}
		default:
			members[i].Kids = append(members[i].Kids, kid)
		}
	}
	if strings.TrimSpace(n.Text) != "" {
		members = append(members, Node{Kind: String, Name: "#text", Text: n.Text})
	}
	return members
}

// Quote appends a JSON string.
func Quote(dst []byte, text string) []byte {
	dst, _ = jsontext.AppendQuote(dst, text) // Every source refuses text that is not UTF-8.
	return dst
}

// Close ends an array or object whose items were each followed by a comma.
func Close(dst []byte, closer byte) []byte {
	if dst[len(dst)-1] == ',' {
		dst = dst[:len(dst)-1]
	}
	return append(dst, closer)
}
