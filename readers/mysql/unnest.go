package mysql

import (
	"fmt"
	"slices"
	"strings"

	"crosscheck/model"
	"crosscheck/readers"
	"crosscheck/readers/sqldb"
)

// unnest lists many integer or text keys as one JSON array. The server then joins them to
// the index, in half the time that it takes to make ranges of as many placeholders. Only
// the servers that this is tested on get it.
func (d *dialect) unnest(t *readers.Type, addresses [][]model.Value) (table string, arg any) {
	const few, longest = 8, 255
	var column string
	switch base := baseOf(t.Name); {
	case d.generation.Load() < 2 || len(addresses) <= few:
		return "", nil
	case strings.HasSuffix(base, "int") && t.Kind == model.Int && unsigned(t):
		column = "BIGINT UNSIGNED"
	case strings.HasSuffix(base, "int") && t.Kind == model.Int:
		column = "BIGINT"
	case (base == "varchar" || base == "char") && charsetOf(t) == "utf8mb4" && 0 < t.Length && t.Length <= longest:
		// A longer key is cut to a length that no stored one has.
		column = fmt.Sprintf("VARCHAR(%d) CHARACTER SET utf8mb4 COLLATE %s", t.Length+1, t.Collation)
	default:
		return "", nil
	}
	array := make([]byte, 0, 16*len(addresses))
	for _, address := range addresses {
		array = address[0].AppendJSON(append(array, ','), nil)
	}
	array[0] = '['
	return "JSON_TABLE(?, '$[*]' COLUMNS (" + sqldb.ListedKey + " " + column + " PATH '$')) _cc_keys", string(append(array, ']'))
}

// plainCollations give each visible ASCII character one weight, which at most its other case shares.
var plainCollations = []string{
	"utf8mb4_0900_ai_ci", "utf8mb4_0900_as_ci", "utf8mb4_0900_as_cs", "utf8mb4_bin",
	"utf8mb4_general_ci", "utf8mb4_unicode_ci", "utf8mb4_unicode_520_ci",
}

// apart vouches for distinct integers, and for distinct texts of visible ASCII whose letters all have one case.
func apart(t *readers.Type, addresses [][]model.Value) bool {
	if t.Kind != model.Text || !slices.Contains(plainCollations, t.Collation) {
		return t.Kind == model.Int
	}
	var lower, upper bool
	for _, address := range addresses {
		for _, c := range address[0].B {
			if c <= ' ' || c > '~' {
				return false
			}
			lower, upper = lower || 'a' <= c && c <= 'z', upper || 'A' <= c && c <= 'Z'
		}
	}
	return !lower || !upper
}
