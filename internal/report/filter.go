package report

import (
	"slices"
	"strings"
	"unicode/utf8"
)

// State chooses discrepancies by whether they are resolved.
type State string

// The states. The zero value is Open.
const (
	Open     State = "open"
	Resolved State = "resolved"
	All      State = "all"
)

// Kinds lists the kinds of discrepancy.
var Kinds = []string{"different", "missing", "extra", "invalid"}

// Filter chooses among one check's discrepancies. Its other zero fields admit all that are open.
type Filter struct {
	Check string
	Kind  string
	// Field admits the fields below it too: phones admits phones.number.
	Field     string
	Key       string
	KeyPrefix string
	// Run admits what that run opened, or was the last to see.
	Run   int64
	State State
}

// Validate returns an ErrInvalid for a filter that cannot be meant.
func (f Filter) Validate() error {
	switch text := f.Check + " " + f.Field + " " + f.Key + " " + f.KeyPrefix; {
	case f.Kind != "" && !slices.Contains(Kinds, f.Kind):
		return invalid("the kind %q is not different, missing, extra or invalid", f.Kind)
	case !slices.Contains([]State{"", Open, Resolved, All}, f.State):
		return invalid("the state %q is not open, resolved or all", f.State)
	case f.Run < 0:
		return invalid("%d is not a run's id", f.Run)
	case !utf8.ValidString(text) || strings.ContainsRune(text, 0):
		return invalid("a filter holds a NUL or is not UTF-8; spell such a key as the reports do")
	}
	return nil
}

// admits reports whether the filter's kind and field admit a count's.
func (f Filter) admits(c Count) bool {
	return (f.Kind == "" || f.Kind == c.Kind) && (f.Field == "" || strings.HasPrefix(c.Field+".", f.Field+"."))
}

// groups is the condition on check, kind and field.
func (f Filter) groups(args *arguments) string {
	where := "check_name = " + args.add(f.Check)
	if f.Kind != "" {
		where += " AND kind = " + args.add(f.Kind)
	}
	if f.Field != "" {
		where += " AND (field = " + args.add(f.Field) + " OR field ^@ " + args.add(f.Field+".") + ")"
	}
	return where
}

// states has a condition for each state that is admitted, as each has an index of its own.
func (f Filter) states() []string {
	const open, resolved = "resolved_at IS NULL", "resolved_at IS NOT NULL"
	switch f.State {
	case All:
		return []string{open, resolved}
	case Resolved:
		return []string{resolved}
	default:
		return []string{open}
	}
}

// indexed always holds. It admits the indexes that are kept from the writers' plans.
const indexed = " AND kind <> ''"

// where is the whole condition.
func (f Filter) where(args *arguments) string {
	where := f.groups(args) + indexed
	if f.State != All {
		where += " AND " + f.states()[0]
	}
	if f.Key != "" {
		where += " AND entity_key = " + args.add(f.Key)
	}
	if f.KeyPrefix != "" {
		where += " AND entity_key ^@ " + args.add(f.KeyPrefix)
	}
	if f.Run != 0 {
		run := args.add(f.Run)
		where += " AND (first_run_id = " + run + " OR last_run_id = " + run + ")"
	}
	return where
}
