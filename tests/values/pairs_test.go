package values_test

import (
	"cmp"
	"fmt"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"crosscheck/internal/checktest"
	"crosscheck/internal/store"
	"crosscheck/job"
)

// typedColumn is a carrier's column, with the fields that compare it to each of the other side's.
type typedColumn struct {
	carrier
	name         string
	side, family int
	fields       []string
}

// pairTable has a column for each carrier, and a field for each pair of them within a family.
type pairTable struct {
	rig     *checktest.Rig
	columns []*typedColumn
}

func newPairTable(rig *checktest.Rig) *pairTable {
	table := &pairTable{rig: rig}
	has := map[string]bool{"mariadb": rig.MySQL.IsMariaDB(), "cassandra5": rig.Cassandra.Major() >= 5}
	var declared, entries [2]string
	var fields string
	for n, f := range families {
		var columns [2][]*typedColumn
		for side, some := range [2][]carrier{f.mysql, f.cql} {
			for i, c := range some {
				if server, columnType, only := strings.Cut(c.columnType, ":"); only && !has[server] {
					continue
				} else if only {
					c.columnType = columnType
				}
				column := &typedColumn{carrier: c, name: fmt.Sprintf("%s_%d", f.name, i), side: side, family: n}
				declared[side] += ", " + column.name + " " + c.columnType + [2]string{" NULL", ""}[side]
				columns[side] = append(columns[side], column)
			}
		}
		for _, source := range columns[0] {
			for _, target := range columns[1] {
				field := source.name + "_and_" + target.name
				fields += field + ": " + f.field + ", "
				for side, c := range [2]*typedColumn{source, target} {
					c.fields = append(c.fields, field)
					entries[side] += field + ": " + strings.ReplaceAll(cmp.Or(c.entry, "$"), "$", c.name) + ", "
				}
			}
		}
		table.columns = slices.Concat(table.columns, columns[0], columns[1])
	}
	rig.MySQL.Exec("CREATE TABLE pair (id INT PRIMARY KEY, changed DATE DEFAULT '2024-01-01'" + declared[0] + ")")
	rig.Cassandra.Exec("CREATE TYPE boxed (k int)")
	rig.Cassandra.Exec("CREATE TABLE pair (id int PRIMARY KEY" + declared[1] + ")")
	rig.Configure(fmt.Sprintf(`checks:
	pair:
		model: {key: {id: int}, fields: {%s}}
		source: {connection: my, table: pair, changed: changed, map: {%s}}
		target: {connection: cql, table: pair, map: {%s}}`, fields, entries[0], entries[1]))
	return table
}

func (p *pairTable) exec(side int, statement string) {
	[2]func(string, ...any){p.rig.MySQL.Exec, p.rig.Cassandra.Exec}[side](statement)
}

// insert writes each family's value to all of its columns.
func (p *pairTable) insert(id int, values []string) {
	var names, literals [2]string
	for _, c := range p.columns {
		names[c.side] += ", " + c.name
		literals[c.side] += ", " + c.literal(values[c.family])
	}
	for side := range 2 {
		p.exec(side, fmt.Sprintf("INSERT INTO pair (id%s) VALUES (%d%s)", names[side], id, literals[side]))
	}
}

func TestEveryPairOfColumnTypes(t *testing.T) {
	t.Parallel()
	rig, r := checktest.New(t), rand.New(rand.NewPCG(1, 2))
	table := newPairTable(rig)
	rows := make([][]string, len(table.columns))
	for id := range rows {
		for _, f := range families {
			rows[id] = append(rows[id], f.draw(r))
		}
		table.insert(id, rows[id])
	}
	sweep, window, all := job.Request{Check: "pair"}, job.Request{Check: "pair", From: "2024-01-01"}, int64(len(rows))
	rig.RequireRun(sweep, store.Counts{Match: all})
	rig.RequireRun(window, store.Counts{Match: all})

	// Each entity gets another value in one column, a different column for each.
	want := map[string][]string{}
	for id, c := range table.columns {
		other := rows[id][c.family]
		for other == rows[id][c.family] {
			other = families[c.family].draw(r)
		}
		table.exec(c.side, fmt.Sprintf("UPDATE pair SET %s = %s WHERE id = %d", c.name, c.literal(other), id))
		want[strconv.Itoa(id)] = slices.Sorted(slices.Values(c.fields))
	}
	for _, request := range []job.Request{sweep, window} {
		require.Equal(t, store.Counts{Selected: all, Different: all}, rig.Run(request).Counts)
		got := map[string][]string{}
		for _, d := range rig.Open("pair") {
			got[d.Key] = slices.Compact(slices.Sorted(slices.Values(append(got[d.Key], d.Field))))
		}
		require.Equal(t, want, got)
	}
}
