package sqldb

import (
	"slices"
	"strconv"
	"strings"

	"crosscheck/model"
	"crosscheck/readers"
)

// statement collects the arguments of a query while its text is put together,
// which must happen from left to right.
type statement struct {
	*store
	args []any
}

func (s *store) statement() *statement { return &statement{store: s} }

func (s *statement) bind(t *readers.Type, cast Cast, v *model.Value) string {
	s.args = append(s.args, s.dialect.Arg(t, v))
	return cast.Before + s.syntax.Placeholder(len(s.args)) + cast.After
}

// value binds a value of the term's own type.
func (s *statement) value(t *Term, v *model.Value) string { return s.bind(&t.Type, t.Value, v) }

// bound binds a value that the term's Read gave.
func (s *statement) bound(t *Term, v *model.Value) string { return s.bind(&t.Type, t.Bound, v) }

func (s *statement) count(n int) string {
	return s.bind(&readers.Type{Kind: model.Int}, Cast{}, &model.Value{Kind: model.Int, I: int64(n)})
}

// compare returns a condition on a key, in its order. The operator is >, < or <=.
// A nil bound is open, and gives no condition.
func (s *statement) compare(key []Term, operator string, bound []model.Value) string {
	switch {
	case len(bound) == 0:
		return ""
	case len(key) == 1:
		return key[0].SQL + " " + operator + " " + s.bound(&key[0], &bound[0])
	case s.syntax.RowComparisons:
		values := make([]string, len(key))
		for i := range key {
			values[i] = s.bound(&key[i], &bound[i])
		}
		return "(" + list(sqlOf(key)) + ") " + operator + " (" + list(values) + ")"
	default:
		beyond := s.compare(key[:1], operator[:1], bound)
		level := s.compare(key[:1], "=", bound)
		return "(" + beyond + " OR " + level + " AND " + s.compare(key[1:], operator, bound[1:]) + ")"
	}
}

// among returns a condition that the terms equal one of the addresses, of which
// either all or none hold a null.
func (s *statement) among(terms []Term, addresses [][]model.Value) string {
	if hasNull(addresses[0]) {
		return s.amongNulls(terms, addresses)
	}
	if len(terms) > 1 && s.syntax.Array != nil && !slices.ContainsFunc(terms, func(t Term) bool { return t.Value.Before != "" }) {
		return s.amongArrays(terms, addresses)
	}
	if table := s.unnest(terms, addresses); table != "" {
		return terms[0].SQL + " IN (SELECT " + ListedKey + " FROM " + table + ")"
	}
	items := make([]string, listSize(len(addresses)))
	values := make([]string, len(terms))
	s.args = slices.Grow(s.args, len(items)*len(terms))
	for i := range items {
		address := addresses[min(i, len(addresses)-1)]
		for j := range terms {
			values[j] = s.value(&terms[j], &address[j])
		}
		items[i] = list(values)
	}
	if len(terms) == 1 {
		return terms[0].SQL + " IN (" + list(items) + ")"
	}
	return "(" + list(sqlOf(terms)) + ") IN (" + s.syntax.Tuples + "(" + strings.Join(items, "), (") + "))"
}

// unnest returns a table of addresses that hold no null, or "".
func (s *statement) unnest(terms []Term, addresses [][]model.Value) string {
	if len(terms) > 1 || s.syntax.Unnest == nil {
		return ""
	}
	table, arg := s.syntax.Unnest(&terms[0].Type, addresses)
	if table != "" {
		s.args = append(s.args, arg)
	}
	return table
}

// amongArrays binds an array for each term. Given a list of rows instead, Postgres
// parses thousands of casts, and prefers to scan a table of up to millions of rows.
func (s *statement) amongArrays(terms []Term, addresses [][]model.Value) string {
	arrays, args := make([]string, len(terms)), make([]any, len(addresses))
	for j := range terms {
		for i, address := range addresses {
			args[i] = s.dialect.Arg(&terms[j].Type, &address[j])
		}
		s.args = append(s.args, s.syntax.Array(args))
		arrays[j] = s.syntax.Placeholder(len(s.args)) + terms[j].Value.After + "[]"
	}
	return "(" + list(sqlOf(terms)) + ") IN (SELECT * FROM unnest(" + list(arrays) + "))"
}

// listSize pads lists to a few lengths, so that few statements are prepared.
func listSize(n int) int {
	for _, size := range [...]int{1, 8, 64, 256, 512} {
		if n <= size {
			return size
		}
	}
	return maxAddresses
}

// amongNulls finds again the rows that a scan gave with a null in their address.
func (s *statement) amongNulls(terms []Term, addresses [][]model.Value) string {
	var choices []string
	for _, address := range addresses {
		conditions := make([]string, len(terms))
		for i := range terms {
			if address[i].Kind == model.Null {
				conditions[i] = "(" + terms[i].SQL + " IS NULL OR NOT (" + terms[i].Present + "))"
			} else {
				conditions[i] = terms[i].SQL + " = " + s.value(&terms[i], &address[i])
			}
		}
		choices = append(choices, all(conditions...))
	}
	return "(" + strings.Join(choices, " OR ") + ")"
}

func (s *statement) anyNull(terms []Term) string {
	return "(" + strings.Join(each(terms, func(t Term) string { return t.SQL + s.syntax.IsNull }), " OR ") + ")"
}

func noNull(terms []Term) string {
	return all(each(terms, func(t Term) string { return t.SQL + " IS NOT NULL" })...)
}

func hasNull(values []model.Value) bool {
	return slices.ContainsFunc(values, func(v model.Value) bool { return v.Kind == model.Null })
}

// enclose brackets a user's SQL. The line break ends a trailing comment.
func enclose(sql string) string {
	if sql == "" {
		return ""
	}
	return "(" + sql + "\n)"
}

// all joins the conditions that are not empty.
func all(conditions ...string) string {
	return strings.Join(slices.DeleteFunc(conditions, func(c string) bool { return c == "" }), " AND ")
}

func whereAll(conditions ...string) string {
	if condition := all(conditions...); condition != "" {
		return " WHERE " + condition
	}
	return ""
}

func list(items []string) string { return strings.Join(items, ", ") }

func each(terms []Term, spell func(Term) string) []string {
	items := make([]string, len(terms))
	for i, term := range terms {
		items[i] = spell(term)
	}
	return items
}

func sqlOf(terms []Term) []string { return each(terms, func(t Term) string { return t.SQL }) }

func readOf(terms []Term) []string { return each(terms, func(t Term) string { return t.Read }) }

// A derived table and its columns have names that no user's SQL will mean.
const (
	derived       = "_cc"
	valueAlias    = "_cc_value"
	readAlias     = "_cc_read"
	spellingAlias = "_cc_spelling"
)

// aliases returns the names of a derived table's first n columns with a prefix.
func aliases(prefix string, n int) []string {
	names := make([]string, n)
	for i := range names {
		names[i] = prefix + strconv.Itoa(i)
	}
	return names
}

// aliased returns a derived table's select list.
func aliased(prefix string, expressions []string) string {
	items := aliases(prefix, len(expressions))
	for i, expression := range expressions {
		items[i] = expression + " AS " + items[i]
	}
	return list(items)
}

// joinTo joins the value columns of a subquery to columns of a table.
func joinTo(subquery, join, table string, columns []Term) string {
	conditions := aliases(valueAlias, len(columns))
	for i, column := range columns {
		conditions[i] = column.SQL + " = " + conditions[i]
	}
	return "(" + subquery + ") " + derived + " " + join + " " + table + " ON " + all(conditions...)
}
