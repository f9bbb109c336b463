package config

import (
	"fmt"
	"strings"
	"unicode/utf8"

	"github.com/hbollon/go-edlib"
)

// Suggest returns `; did you mean "x"?` for the option nearest to the word, or ""
// if none is near. Letter case, underscores and hyphens do not count.
func Suggest(word string, options []string) string {
	word = fold(word)
	best, least := "", 0
	for _, option := range options {
		if cost, near := distance(word, fold(option)); near && (best == "" || cost < least) {
			best, least = option, cost
		}
	}
	if best == "" {
		return ""
	}
	return fmt.Sprintf("; did you mean %q?", best)
}

// distance counts the edits between two names. They are near if a slip of the
// hand explains the edits, or if one holds the other, as "username" holds "user".
func distance(a, b string) (edits int, near bool) {
	const longestName, shortestPart = 128, 4
	if len(a) > longestName || len(b) > longestName {
		return 0, false
	}
	shorter := min(utf8.RuneCountInString(a), utf8.RuneCountInString(b))
	edits = edlib.OSADamerauLevenshteinDistance(a, b)
	return edits, edits <= (shorter+1)/3 || shorter >= shortestPart && (strings.Contains(a, b) || strings.Contains(b, a))
}

var separators = strings.NewReplacer("_", "", "-", "", " ", "")

func fold(name string) string { return strings.ToLower(separators.Replace(name)) }

// unknown words the refusal of a name, with the nearest option or else a list of them.
func unknown(what, name string, options []string) string {
	const mostListed = 20
	message := fmt.Sprintf("unknown %s %q", what, name)
	if hint := Suggest(name, options); hint != "" || len(options) == 0 {
		return message + hint
	}
	if len(options) > mostListed {
		options = append(options[:mostListed:mostListed], "...")
	}
	return message + "; choose from " + strings.Join(options, ", ")
}
