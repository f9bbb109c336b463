package sources_test

import (
	"encoding/csv"
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"crosscheck/internal/config"
	"crosscheck/model"
	"crosscheck/readers/feed"
	"crosscheck/readers/file"
	"crosscheck/readers/httpjson"
	"crosscheck/readers/readertest"
	"crosscheck/readers/staged"
)

// spell returns a table's header and rows as text. Only JSON has null, so a word stands for it in every format.
func spell(table *readertest.Table) (rows [][]string) {
	rows = [][]string{nil}
	for _, column := range table.Columns {
		rows[0] = append(rows[0], column.Name)
	}
	for _, row := range table.Rows {
		cells := make([]string, len(row))
		for i, cell := range row {
			if cells[i] = fmt.Sprint(cell); table.Columns[i].Kind == model.Bytes && cell != nil {
				cells[i] = fmt.Sprintf(`\x%x`, cell)
			}
		}
		rows = append(rows, cells)
	}
	return rows
}

func encode(format string, rows [][]string) string {
	var text strings.Builder
	if format == "csv" {
		_ = csv.NewWriter(&text).WriteAll(rows)
		return text.String()
	}
	var objects []map[string]string
	for _, row := range rows[1:] {
		object := map[string]string{}
		text.WriteString("<row>")
		for i, name := range rows[0] {
			object[name] = row[i]
			fmt.Fprintf(&text, "<%s><![CDATA[%s]]></%[1]s>", name, row[i])
		}
		text.WriteString("</row>")
		objects = append(objects, object)
	}
	if format == "xml" {
		return "<rows>" + text.String() + "</rows>"
	}
	list, _ := json.Marshal(objects)
	return string(list)
}

// The suite reads each table's staged copy, through a view that gives it the table's name and types.
func TestConformance(t *testing.T) {
	t.Parallel()
	for _, format := range []string{"csv", "xml", "json", "http"} {
		t.Run(format, func(t *testing.T) {
			r := newRig(t)
			r.people("file: f.csv")
			state := r.Engine().Store
			copies, err := staged.Open(t.Context(), state.Pool)
			require.NoError(t, err)
			t.Cleanup(copies.Close)
			readertest.Run(t, readertest.Harness{Store: copies, Keyless: true, Create: func(t *testing.T, table *readertest.Table) {
				rows, limit := spell(table), ""
				if len(table.Rows) == 0 { // An empty source is refused.
					rows, limit = append(rows, slices.Repeat([]string{"0"}, len(table.Columns))), " WHERE false"
				}
				pinned := r.stage(t, table, format, encode(format, rows))
				var columns []string
				for _, c := range table.Columns {
					text := "nullif(" + c.Name + " #>> '{}', '<nil>')"
					if slices.Contains(table.Key, c.Name) {
						text = c.Name
					}
					columns = append(columns, text+"::"+map[model.Kind]string{model.Int: "bigint", model.Text: "text", model.Bytes: "bytea"}[c.Kind]+" AS "+c.Name)
				}
				r.Postgres.Exec("CREATE VIEW " + table.Name + " AS SELECT " + strings.Join(columns, ", ") + " FROM " + pinned + limit)
			}})
		})
	}
}

// stage returns the name of a table's copy, in which every field is text.
func (r rig) stage(t *testing.T, table *readertest.Table, format, content string) string {
	var key, fields []string
	for _, c := range table.Columns {
		if slices.Contains(table.Key, c.Name) {
			key = append(key, c.Name+": text")
		} else {
			fields = append(fields, c.Name+": text")
		}
	}
	origin := "file: f." + format
	if r.write("f."+format, content); format == "http" {
		origin = "connection: api, path: rows"
	}
	api := serve(t, func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, content) })
	cfg, err := config.Parse(r.File, fmt.Appendf(nil, `{connections: {pg: %q, api: %q},
  checks: {c: {model: {key: {%s}, fields: {%s}}, source: {%s}, target: {connection: pg, table: t}}}}`,
		r.Postgres.URL, api, strings.Join(key, ", "), strings.Join(fields, ", "), origin))
	require.NoError(t, err)
	check := cfg.Checks[0]
	var source feed.Source = file.New(check.Source.Feed)
	if format == "http" {
		source = httpjson.New(cfg.Connections["api"], check.Source.Feed)
	}
	pinned, _, err := staged.Pin(t.Context(), r.Engine().Store, check, source)
	require.NoError(t, err)
	return pinned.Source.Table
}
