package infer

import (
	"cmp"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/jinzhu/inflection"
)

// How alike two names are.
const (
	sameName    = 1.0
	sameStem    = 0.9 // placed_at and placed
	sameInTable = 0.8 // phone.phone_type and phones[].type
	// strongName pairs two fields even if their values disagree: that may be the drift.
	strongName = 0.7
	// likelyName pairs them unless their values speak against it.
	likelyName = 0.6
)

var (
	wordPattern = regexp.MustCompile(`\p{Lu}+\p{Ll}*|\p{Ll}+|\pL+|\pN+`)
	synonyms    = map[string]string{
		"qty": "quantity", "no": "number", "num": "number", "nr": "number", "kind": "type", "desc": "description",
		"modified": "updated", "update": "updated", "changed": "updated", "create": "created", "addr": "address", "amt": "amount",
	}
	// Words that say how a value or table is stored, and not what it is.
	columnNoise = words("at on is has ts utc ms millis epoch cents json")
	tableNoise  = words("t tb tbl table info json doc document data list v")
	knownWords  sync.Map
)

// words splits a name in any style into singular, lower-case words.
func words(name string) []string {
	if known, ok := knownWords.Load(name); ok {
		return known.([]string)
	}
	list := wordPattern.FindAllString(name, -1)
	for i, word := range list {
		if word = strings.ToLower(word); len(word) > 2 {
			word = inflection.Singular(word)
		}
		list[i] = cmp.Or(synonyms[word], word)
	}
	knownWords.Store(name, slices.Clip(list))
	return slices.Clip(list)
}

// snake spells a name for the model.
func snake(name string) string {
	return cmp.Or(strings.ToLower(strings.Join(wordPattern.FindAllString(name, -1), "_")), "value")
}

func without(list, drop []string) []string {
	return slices.DeleteFunc(slices.Clone(list), func(word string) bool { return slices.Contains(drop, word) })
}

func shares(a, b []string) bool { return len(without(a, b)) < len(a) }

// subject returns the words that say what a table holds: orders_by_customer holds orders.
func subject(table string) []string {
	list := words(table)
	if i := slices.Index(list, "by"); i > 0 {
		list = list[:i]
	}
	if rest := without(list, tableNoise); len(rest) > 0 {
		return rest
	}
	return list
}

func stem(name []string) []string {
	if slices.Contains(name, "updated") {
		name = without(name, []string{"last"})
	}
	return without(name, columnNoise)
}

// alike rates two names from 0 to 1. The context holds words that go without saying, such as their tables'.
func alike(a, b, context []string) float64 {
	same := func(a, b []string) bool { return len(a) > 0 && strings.Join(a, "") == strings.Join(b, "") }
	if same(a, b) {
		return sameName
	}
	if a, b = stem(a), stem(b); same(a, b) {
		return sameStem
	}
	if same(without(a, context), without(b, context)) {
		return sameInTable
	}
	common := len(a) - len(without(a, b))
	return min(float64(common)/float64(max(len(a)+len(b), 1)), 0.5)
}

// tablesAlike rates the names of two tables, or of a table and a list. One may have a prefix, as crm_customer has.
func tablesAlike(a, b, context []string) float64 {
	endsWith := func(a, b []string) bool { return len(b) > 0 && len(a) > len(b) && slices.Equal(a[len(a)-len(b):], b) }
	rating := alike(a, b, context)
	if endsWith(a, b) || endsWith(b, a) {
		return max(rating, strongName)
	}
	return rating
}
