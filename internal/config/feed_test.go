package config

import (
	"encoding/json"
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func parseSource(api, source string) (*Config, error) {
	return Parse("/etc/app/crosscheck.yaml", fmt.Appendf(nil, `
connections: {db: "postgres://localhost/x", cql: "cassandra://localhost/x", api: %s}
checks:
  c:
    model: {key: {id: int}, fields: {name: text, gates: {type: list, of: text}}}
    source: {%s}
    target: {connection: db, table: t}`, api, source))
}

const anAPI = `{url: "https://me:SECRET@example.com/v1?key=SECRET", headers: {X-Token: SECRET}}`

func TestFeeds(t *testing.T) {
	c, err := parseSource(anAPI, "file: in/People.TSV.gz, delimiter: tab")
	require.NoError(t, err)
	assert.Equal(t, &Feed{File: "/etc/app/in/People.TSV.gz", Format: CSV, Delimiter: '\t', FinalNewline: true}, c.Checks[0].Source.Feed)

	c, err = parseSource(anAPI, `connection: api, path: "films?t=SECRET"`)
	require.NoError(t, err)
	api := c.Connections["api"]
	assert.Equal(t, "Basic bWU6U0VDUkVU", api.API.Headers.Get("Authorization"))
	plan, err := json.Marshal([]any{c.Checks[0], api.Identity()})
	require.NoError(t, err)
	assert.NotContains(t, string(plan), "SECRET")
}

func TestFeedRefusals(t *testing.T) {
	for source, want := range map[string]string{
		"file: a.dat":                                               "add format",
		"file: a.csv, encoding: klingon":                            "unknown encoding",
		"file: a.csv, connection: db":                               "cannot go with file",
		"file: a.xml, delimiter: tab":                               "only for CSV",
		"file: a.csv, where: x = 1":                                 "not supported on a file",
		"file: a.csv, map: {name: {sql: x}}":                        "not supported on a file",
		"file: a.csv, map: {name: {table: x, join: y}}":             "not supported on a file",
		"file: a.csv, fold: {history: gates}":                       "ordered: true",
		"connection: db, table: t, records: x":                      "only for a file or an HTTP source",
		"connection: db, table: t, fold: {}":                        `fold needs "by"`,
		"connection: cql, table: t, fold: {by: x}":                  "not supported on Cassandra",
		"connection: api, table: t":                                 "write path",
		`connection: api, path: "https://x/?SECRET"`:                "what follows the connection's url",
		"connection: api, path: x, paging: {cursor: c}":             `needs "next"`,
		"connection: api, path: x, paging: {page: p, offset: o}":    "cannot go with page",
		"connection: api, path: x, lookups: {g: {path: g, id: id}}": "needs {}",
	} {
		_, err := parseSource(anAPI, source)
		if assert.ErrorContains(t, err, want, source) {
			assert.NotContains(t, err.Error(), "SECRET")
		}
	}
	for api, want := range map[string]string{
		`"http://example.com"`:                                    "in the clear",
		`{url: "https://example.com", tls: off}`:                  "always verified",
		`{url: "https://me:SECRET%zz@example.com"}`:               "write the url as",
		`{url: "https://example.com", headers: {A: "SECRET\nx"}}`: "HTTP forbids",
	} {
		_, err := parseSource(api, "connection: api, path: x")
		if assert.ErrorContains(t, err, want, api) {
			assert.NotContains(t, err.Error(), "SECRET")
		}
	}
}
