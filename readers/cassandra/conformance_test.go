package cassandra

import (
	"fmt"
	"strings"
	"testing"

	"crosscheck/model"
	"crosscheck/readers/readertest"
)

func TestConformance(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	cqlTypes := map[model.Kind]string{model.Int: "bigint", model.Text: "text", model.Bytes: "blob"}
	readertest.Run(t, readertest.Harness{Store: f.store, Create: func(_ *testing.T, table *readertest.Table) {
		var columns, definitions []string
		for _, c := range table.Columns {
			columns, definitions = append(columns, c.Name), append(definitions, c.Name+" "+cqlTypes[c.Kind])
		}
		key := append([]string{"(" + strings.Join(table.Key[:table.PartitionKey], ", ") + ")"}, table.Key[table.PartitionKey:]...)
		f.Exec(fmt.Sprintf("CREATE TABLE %s (%s, PRIMARY KEY (%s))", table.Name, strings.Join(definitions, ", "), strings.Join(key, ", ")))
		insert := fmt.Sprintf("INSERT INTO %s (%s) VALUES (?%s)", table.Name, strings.Join(columns, ", "), strings.Repeat(", ?", len(columns)-1))
		f.repeat(len(table.Rows), insert, func(i int) []any { return table.Rows[i] })
	}})
}
