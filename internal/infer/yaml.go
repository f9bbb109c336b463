package infer

import (
	"regexp"
	"strconv"
	"strings"

	"crosscheck/internal/render"
)

// item is a key of the config, with a value or with more items. A YAML encoder would not
// keep the layout that makes the file easy to edit.
type item struct {
	key   string
	value string // As YAML.
	items []*item
	flow  bool // On one line.
	gap   bool // After an empty line.
	above []string
	note  string
}

// text returns an item whose value stands for itself, whatever it holds.
func text(key, value string) *item {
	return &item{key: key, value: quote(strings.ReplaceAll(value, "${", "$${"))}
}

var bare = regexp.MustCompile(`^\w([\w./-]|:[\w/])*$`)

// quote relies on Go's escapes all being YAML's too.
func quote(s string) string {
	if bare.MatchString(s) && !strings.EqualFold(s, "null") {
		return s
	}
	return strconv.Quote(s)
}

func (it *item) add(inner *item) *item {
	it.items = append(it.items, inner)
	return inner
}

func (it *item) inline() string {
	if it.items == nil {
		return quote(it.key) + ": " + it.value
	}
	parts := make([]string, len(it.items))
	for i, inner := range it.items {
		parts[i] = inner.inline()
	}
	return quote(it.key) + ": {" + strings.Join(parts, ", ") + "}"
}

func (it *item) write(out *strings.Builder, indent string) {
	const width = 110
	if it.gap {
		out.WriteString("\n")
	}
	comment(out, indent, it.above...)
	line, below := indent+it.inline(), []*item(nil)
	if it.items != nil && (!it.flow || len(line) > width) {
		line, below = indent+quote(it.key)+":", it.items
	}
	if it.note != "" {
		line += " # " + render.Plain(it.note)
	}
	out.WriteString(line + "\n")
	for _, inner := range below {
		inner.write(out, indent+"  ")
	}
}

func comment(out *strings.Builder, indent string, lines ...string) {
	for _, line := range lines {
		out.WriteString(strings.TrimRight(indent+"# "+render.Plain(line), " ") + "\n")
	}
}
