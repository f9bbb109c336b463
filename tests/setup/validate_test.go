package setup_test

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"crosscheck/internal/checktest"
)

type validation struct {
	Valid              bool
	Problems, Warnings []remark
}

type remark struct {
	Line, Column int
	Message, Fix string
}

func messages(remarks []remark) (all []string) {
	for _, r := range remarks {
		all = append(all, r.Message)
	}
	return all
}

func shop(t *testing.T) *checktest.Rig {
	rig := checktest.New(t)
	rig.MySQL.Exec(`
		CREATE TABLE shop (code VARCHAR(10), title TEXT, changed DATETIME);
		CREATE TABLE shelf (shop_code TEXT, size INT)`)
	rig.Cassandra.Exec(`CREATE TABLE shop (code text PRIMARY KEY, doc text, note text)`)
	rig.Cassandra.Exec(`INSERT INTO shop (code, doc) VALUES ('a', '{"title": "x", "owner": null, "shelves": [{"size": 1, "depth": 2}]}')`)
	return rig
}

func TestValidateWarnsWithFixesThatWork(t *testing.T) {
	t.Parallel()
	rig := shop(t)
	rig.WriteConfig(`connections: {my: "` + rig.MySQL.URL + `", cql: "` + rig.Cassandra.URL + `"}
checks:
  shop:
    model: {key: {code: text}, fields: {title: text, shelves: {type: list, fields: {size: int}}}}
    source:
      connection: my
      table: shop
      changed: changed
      map: {shelves: {table: shelf, join: {shop_code: code}}}
    target:
      connection: cql
      table: shop
      map:
        title: doc.titel
        shelves: doc.shelves
`)
	result := decode[validation](t, rig.CLI(0, "validate", "--json"))
	lasting := []string{
		"nothing keeps the key (code) unique in shop; an entity with several rows is reported as invalid",
		"shelf has no `changed`, so only sweeps see a change to it",
		"nothing maps these fields of shop, so they are never compared: doc.title, doc.owner, doc.shelves[].depth, note",
		`no sampled row of shop has doc.titel, so it reads as null; did you mean "title"?`,
	}
	require.Len(t, result.Warnings, len(lasting)+3)
	assert.Equal(t, remark{Line: 14, Column: 16, Message: lasting[3]}, result.Warnings[len(result.Warnings)-1])
	for _, w := range result.Warnings {
		if w.Fix != "" {
			rig.MySQL.Exec(w.Fix)
		}
	}
	assert.Equal(t, lasting, messages(decode[validation](t, rig.CLI(0, "validate", "shop", "--json")).Warnings))
	assert.NoDirExists(t, filepath.Join(filepath.Dir(rig.File), ".crosscheck"))
	assert.Contains(t, rig.CLI(2, "validate", "shp").Stderr.String(), `did you mean "shop"?`)
}

func TestValidateReportsEveryProblemAtOnce(t *testing.T) {
	t.Parallel()
	rig := shop(t)
	rig.WriteConfig(`connections: {my: "` + rig.MySQL.URL + `", cql: "` + rig.Cassandra.URL + `", gone: "` + rig.Cassandra.URL + `_gone"}
checks:
  one:
    setle: 1s
    model: {key: {code: text}}
    source: {connection: my, table: shop}
    target: {connection: cql, table: shop}
  two:
    model: {key: {code: text}, fields: {note: text}}
    source: {connection: my, table: shop, map: {note: titl}}
    target: {connection: cql, table: shops}
  three:
    model: {key: {code: text}}
    source: {connection: my, table: shop}
    target: {connection: gone, table: shop}
`)
	lines := strings.Split(strings.TrimSpace(rig.CLI(2, "validate").Stdout.String()), "\n")
	require.Len(t, lines, 5)
	for i, pattern := range []string{`:1:\d+: .*no keyspace`, `:4:5: .*"settle"\?`, `:10:55: .*"title"\?`, `:11:38: .*"shop"\?`, `^4 problems`} {
		assert.Regexp(t, pattern, lines[i])
	}
}
