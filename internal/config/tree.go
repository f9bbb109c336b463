package config

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"go.yaml.in/yaml/v4"
)

// The limits of a config file. The last two count what aliases expand to.
const (
	maxFileSize = 4 << 20
	maxDepth    = 64
	maxNodes    = 500_000
)

type kind int

const (
	nullKind kind = iota
	scalarKind
	listKind
	mappingKind
	brokenKind // Its problems say why.
)

// node is a YAML value with aliases and merge keys resolved. A nil node is a key left out.
type node struct {
	at    Pos
	name  string // The key that holds it, for messages.
	keyAt Pos
	kind  kind
	text  string  // A scalar as it was spelled.
	items []*node // A list's items or a mapping's values, in file order.
	// problems are reported when the node is read, so that they count against the
	// check or connection that it is part of.
	problems Problems
	strays   []string // The keys that have been reported as unknown.
}

// misspells reports whether an unknown key was likely meant as this one, whose
// absence is then no second problem.
func (n *node) misspells(key string) bool { return n != nil && Suggest(key, n.strays) != "" }

// given reports whether the key is there and has a value.
func (n *node) given() bool { return n != nil && n.kind != nullKind }

func (n *node) is(k kind) bool { return n != nil && n.kind == k }

// get returns the value of a mapping's key, or nil.
func (n *node) get(name string) *node {
	if !n.is(mappingKind) {
		return nil
	}
	if i := slices.IndexFunc(n.items, func(item *node) bool { return item.name == name }); i >= 0 {
		return n.items[i]
	}
	return nil
}

// parseTree returns the file's one document, or the problem that stopped the parser.
func parseTree(file string, text []byte) (*node, Problems) {
	start := Pos{File: file, Line: 1, Column: 1}
	if len(text) > maxFileSize {
		return nil, Problems{{start, fmt.Sprintf("the file is larger than %d MiB", maxFileSize>>20)}}
	}
	var root *yaml.Node
	for decoder := yaml.NewDecoder(bytes.NewReader(text)); ; {
		var document yaml.Node
		err := decoder.Decode(&document)
		switch {
		case errors.Is(err, io.EOF) && root == nil:
			return nil, Problems{{start, "the file is empty; `crosscheck init` writes a config"}}
		case errors.Is(err, io.EOF):
			b := builder{file: file}
			tree := b.build(root, "the config", 0)
			return tree, b.fatal
		case err != nil:
			return nil, Problems{syntaxProblem(start, text, err)}
		case len(document.Content) == 0 || document.Content[0].ShortTag() == "!!null":
		case root != nil:
			return nil, Problems{{Pos{file, document.Line, document.Column}, "a second YAML document starts here; a config is one document"}}
		default:
			root = document.Content[0]
		}
	}
}

// builder turns yaml.Nodes into nodes, within the limits.
type builder struct {
	file  string
	nodes int
	fatal Problems
}

func (b *builder) pos(y *yaml.Node) Pos { return Pos{b.file, y.Line, y.Column} }

func (b *builder) build(y *yaml.Node, name string, depth int) *node {
	if y.Kind == yaml.AliasNode {
		y = y.Alias
	}
	n := &node{at: b.pos(y), keyAt: b.pos(y), name: name, kind: brokenKind}
	switch b.nodes++; {
	case b.fatal != nil:
	case depth > maxDepth:
		b.fatal.Add(n.at, "the config nests deeper than %d levels, or an alias holds itself", maxDepth)
	case b.nodes > maxNodes:
		b.fatal.Add(n.at, "the config holds more than %d values once its aliases are expanded", maxNodes)
	case y.Style&yaml.TaggedStyle != 0 && !slices.Contains(coreTags, y.ShortTag()):
		n.problems.Add(n.at, "YAML tags are not supported; put a value that starts with ! in quotes")
	case y.Kind == yaml.MappingNode:
		b.mapping(n, y, depth)
	case y.Kind == yaml.SequenceNode:
		n.kind = listKind
		for _, item := range y.Content {
			n.items = append(n.items, b.build(item, name, depth+1))
		}
	case y.Value == "" && y.Anchor != "" && y.ShortTag() == "!!null":
		n.problems.Add(n.at, "an anchor without a value; put a value that starts with & in quotes")
	case y.ShortTag() == "!!null":
		n.kind, n.text = nullKind, y.Value
	default:
		n.kind, n.text = scalarKind, y.Value
	}
	return n
}

var coreTags = []string{"!!str", "!!int", "!!float", "!!bool", "!!null", "!!seq", "!!map"}

func (b *builder) mapping(n *node, y *yaml.Node, depth int) {
	n.kind = mappingKind
	seen := map[string]*node{}
	var merges []*node
	for pair := range slices.Chunk(y.Content, 2) {
		key := b.build(pair[0], n.name, depth+1)
		value := b.build(pair[1], key.text, depth+1)
		value.keyAt = key.at
		switch first := seen[key.text]; {
		case key.kind != scalarKind && key.kind != nullKind:
			n.problems.Add(key.at, "a key must be a plain name; put a value that starts with { in quotes")
		case pair[0].ShortTag() == "!!merge":
			merges = append(merges, value)
		case first != nil:
			n.problems.Add(key.at, "duplicate key %q; the first is on line %d", keyName(key.text), first.keyAt.Line)
		default:
			seen[key.text] = value
			n.items = append(n.items, value)
		}
	}
	n.items = append(merged(n, merges, seen), n.items...)
}

// merged returns what merge keys add to a mapping. As YAML has it, the mapping's
// own keys win, and then those of the earlier source.
func merged(n *node, merges []*node, seen map[string]*node) (added []*node) {
	for _, source := range merges {
		switch source.kind {
		case listKind:
			added = append(added, merged(n, source.items, seen)...)
		case mappingKind:
			n.problems = append(n.problems, source.problems...)
			for _, item := range source.items {
				if seen[item.name] == nil {
					seen[item.name] = item
					added = append(added, item)
				}
			}
		default:
			n.problems.Add(source.keyAt, "<< takes a mapping, or a list of mappings")
		}
	}
	return added
}

// keyName cuts off a value that ran into its key, as in {password:secret}.
func keyName(key string) string {
	if i := strings.IndexAny(key, ":="); i >= 0 {
		return key[:i+1] + "..."
	}
	return key
}
