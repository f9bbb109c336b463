// Package values_test holds docs/equality.md to account, end to end on the real servers.
package values_test

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"crosscheck/internal/checktest"
	"crosscheck/job"
)

// column is a field that each store keeps in one column. In the YAML and in what a row
// wants, $ stands for its name.
type column struct {
	name       string
	mysql, cql string // The columns' types.
	field      string // The model's entry.
	source     string // The sides' entries, if not just the column.
	target     string
	rows       []row
}

// row holds a literal for each store, and the findings that they must give, with "; " between.
type row struct{ mysql, cql, want string }

const match = ""

// checkColumns puts all the columns into one table on each side, since Cassandra's
// schema changes are slow, and each row into an entity whose other fields are null.
// It checks them by a sweep, and again by a window.
func checkColumns(t *testing.T, rig *checktest.Rig, columns []column) {
	var mysql, cql, fields, source, target strings.Builder
	name := func(i int) string { return "c" + strconv.Itoa(i) }
	for i, c := range columns {
		entry := func(yaml string) string {
			return name(i) + ": " + strings.ReplaceAll(cmp.Or(yaml, "$"), "$", name(i)) + ", "
		}
		fmt.Fprintf(&mysql, ", %s %s NULL", name(i), c.mysql)
		fmt.Fprintf(&cql, ", %s %s", name(i), c.cql)
		fields.WriteString(entry(c.field))
		source.WriteString(entry(c.source))
		target.WriteString(entry(c.target))
	}
	rig.MySQL.Exec("CREATE TABLE wide (id INT PRIMARY KEY, changed DATE DEFAULT '2024-01-01'" + mysql.String() + ")")
	rig.Cassandra.Exec("CREATE TABLE wide (id int PRIMARY KEY" + cql.String() + ")")
	rig.Configure(fmt.Sprintf(`checks:
	sweep: &check
		model: {key: {id: int}, fields: {%s}}
		source: {connection: my, table: wide, changed: changed, map: {%s}}
		target: {connection: cql, table: wide, map: {%s}}
	window: *check`, &fields, &source, &target))

	id := func(i, n int) string { return strconv.Itoa(100*i + n) }
	var count int64
	for i, c := range columns {
		for n, r := range c.rows {
			const insert = "INSERT INTO wide (id, %s) VALUES (%s, %s)"
			rig.MySQL.Exec(fmt.Sprintf(insert, name(i), id(i, n), r.mysql))
			rig.Cassandra.Exec(fmt.Sprintf(insert, name(i), id(i, n), r.cql))
			count++
		}
	}
	found := map[string]map[string][]string{}
	for _, request := range []job.Request{{Check: "sweep"}, {Check: "window", From: "2024-01-01"}} {
		counts := rig.Run(request).Counts
		require.Equal(t, []int64{count, count}, []int64{counts.Selected, counts.Match + counts.Different + counts.Invalid})
		found[request.Check] = map[string][]string{}
		for _, d := range rig.Open(request.Check) {
			found[request.Check][d.Key] = append(found[request.Check][d.Key], d.Line())
		}
	}
	for i, c := range columns {
		t.Run(c.name, func(t *testing.T) {
			for n, r := range c.rows {
				for mode, lines := range found {
					want := strings.ReplaceAll(r.want, "$", name(i))
					assert.Equal(t, want, strings.Join(lines[id(i, n)], "; "), "%.80s against %.80s, by %s", r.mysql, r.cql, mode)
				}
			}
		})
	}
}

// same is a row with one literal for both stores.
func same(literal, want string) row { return row{literal, literal, want} }
