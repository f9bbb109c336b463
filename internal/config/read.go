package config

import (
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"crosscheck/internal/when"
)

// maxProblems keeps the report on a file that is no config at all readable.
const maxProblems = 1000

// loader reads nodes into config types. Its methods record what is wrong and
// carry on with a default, so that one pass finds every problem.
type loader struct {
	dir      string // Where relative paths start.
	problems Problems
	faults   int // Unlike problems, it counts again what an alias repeats.
}

func (l *loader) fail(at Pos, format string, args ...any) {
	if l.faults++; len(l.problems) < maxProblems {
		l.problems.Add(at, format, args...)
	}
}

// sound reports whether read found nothing wrong.
func (l *loader) sound(read func()) bool {
	before := l.faults
	read()
	return l.faults == before
}

// check records an error about a value, and reports whether there was none.
func (l *loader) check(n *node, err error) bool {
	if err != nil {
		l.fail(n.at, "%s: %v", n.name, err)
	}
	return err == nil
}

// expect reports whether a value is given and of the wanted kind. Another kind is a problem.
func (l *loader) expect(n *node, want kind, description string) bool {
	if !n.given() {
		return false
	}
	for _, p := range n.problems {
		l.fail(p.At, "%s", p.Message)
	}
	if n.kind != want && n.kind != brokenKind {
		l.fail(n.at, "%s must be %s", n.name, description)
	}
	return n.kind == want
}

// entries returns the values of a mapping whose keys the user chooses.
func (l *loader) entries(n *node, example string) []*node {
	if !l.expect(n, mappingKind, "a mapping, such as "+example) {
		return nil
	}
	return slices.DeleteFunc(slices.Clone(n.items), func(item *node) bool {
		if !item.given() && strings.Contains(item.name, ":") {
			l.fail(item.keyAt, "%q needs a space after its colon", keyName(item.name))
			return true
		}
		return false
	})
}

// section reports whether the value is a mapping, and refuses other keys than the given ones.
func (l *loader) section(n *node, keys []string) bool {
	if !l.expect(n, mappingKind, "a mapping, with keys from "+strings.Join(keys, ", ")) {
		return false
	}
	for _, item := range n.items {
		name := keyName(item.name)
		switch {
		case slices.Contains(keys, item.name):
		case !item.given() && Suggest(name, keys) == "" && (n.get("password") != nil || n.get("url") != nil):
			// It is not named, since it may be the rest of a password.
			l.fail(item.keyAt, "unknown key without a value; inside {...}, put a value that holds a comma in quotes")
		default:
			l.fail(item.keyAt, "%s", unknown("key", name, keys))
			n.strays = append(n.strays, name)
		}
	}
	return true
}

// require returns the value of a section's key that must be given.
func (l *loader) require(n *node, key string) *node {
	value := n.get(key)
	switch {
	case value.given():
		return value
	case value != nil:
		l.fail(value.keyAt, "%s needs a value", key)
	case !n.misspells(key):
		l.fail(n.keyAt, "%s needs %q", n.name, key)
	}
	return nil
}

// refuse makes a problem of each of the keys that is given.
func (l *loader) refuse(n *node, reason string, keys ...string) {
	for _, key := range keys {
		if value := n.get(key); value.given() {
			l.fail(value.keyAt, "%s %s", key, reason)
		}
	}
}

// exact returns a scalar with its variables expanded, blanks and all.
func (l *loader) exact(n *node) (string, bool) {
	if !l.expect(n, scalarKind, "a single value; put one that starts with { or [ in quotes") {
		return "", false
	}
	return l.expand(n)
}

// optional returns a scalar without surrounding blanks. An empty one counts as
// left out, so that ${VAR:-} can switch a setting off.
func (l *loader) optional(n *node) (string, bool) {
	text, ok := l.exact(n)
	text = strings.TrimSpace(text)
	return text, ok && text != ""
}

// text returns a scalar that must not be empty if its key is there.
func (l *loader) text(n *node) (text string, ok bool) {
	if l.sound(func() { text, ok = l.optional(n) }) && !ok && n != nil {
		l.fail(n.keyAt, "%s needs a value", n.name)
	}
	return text, ok
}

// list returns the items of a list, or a single value as one item.
func (l *loader) list(n *node) []*node {
	switch {
	case n.is(listKind):
		return n.items
	case n.given():
		return []*node{n}
	}
	return nil
}

var truths = map[string]bool{
	"true": true, "yes": true, "on": true, "1": true,
	"false": false, "no": false, "off": false, "0": false,
}

func (l *loader) flag(n *node, fallback bool) bool {
	text, ok := l.optional(n)
	if !ok {
		return fallback
	}
	value, known := truths[strings.ToLower(text)]
	if !known {
		l.fail(n.at, "%s must be true or false, not %q", n.name, text)
	}
	return value
}

func (l *loader) number(n *node, fallback, least, most int) int {
	text, ok := l.optional(n)
	if !ok {
		return fallback
	}
	value, err := strconv.Atoi(strings.ReplaceAll(text, "_", ""))
	if err != nil || value < least || value > most {
		l.fail(n.at, "%s must be a whole number from %d to %d, not %q", n.name, least, most, text)
	}
	return value
}

func (l *loader) duration(n *node, fallback time.Duration) time.Duration {
	text, ok := l.optional(n)
	if !ok {
		return fallback
	}
	d, err := when.Duration(text)
	l.check(n, err)
	return d
}

func (l *loader) positiveDuration(n *node, fallback time.Duration) (d time.Duration) {
	if l.sound(func() { d = l.duration(n, fallback) }) && d == 0 && n.given() {
		l.fail(n.at, "%s must be longer than 0", n.name)
	}
	return d
}

// zone returns a zone's name as written, and the zone.
func (l *loader) zone(n *node) (string, *time.Location) {
	name, ok := l.optional(n)
	if !ok {
		return "", time.UTC
	}
	zone, err := LoadZone(name)
	if !l.check(n, err) {
		return "", time.UTC
	}
	return name, zone
}

// choose returns the option that a word spells, in any letter case, or "".
func choose[T ~string](word string, options []T, synonyms map[string]T) T {
	if i := slices.IndexFunc(options, func(option T) bool { return fold(string(option)) == fold(word) }); i >= 0 {
		return options[i]
	}
	return synonyms[fold(word)]
}

func sortedKeys[V any](m map[string]V) []string { return slices.Sorted(maps.Keys(m)) }
