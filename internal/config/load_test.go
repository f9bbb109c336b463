package config

import (
	"encoding/json"
	"fmt"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"crosscheck/model"
)

// small is a sound config that the tests edit.
const small = `connections:
  sql: {url: "mysql://localhost/crm"}
  cql: {url: "cassandra://localhost/crm"}
checks:
  c:
    settle: 1s
    model:
      key: {id: int}
      fields:
        name: text
        seen: timestamp
        tags: {type: list, of: text}
        steps: {type: list, ordered: true, of: int}
        extra: {type: map, of: text}
        phones: {type: list, fields: {kind: text}}
    source: {connection: sql, table: a}
    target: {connection: cql, table: b}
`

func edit(t *testing.T, old, replacement string) string {
	t.Helper()
	require.Contains(t, small, old)
	return strings.Replace(small, old, replacement, 1)
}

func parse(t *testing.T, text string) *Config {
	t.Helper()
	c, err := Parse("c.yaml", []byte(text))
	require.NoError(t, err)
	return c
}

func problemsOf(t *testing.T, text string) (problems Problems) {
	t.Helper()
	_, err := Parse("c.yaml", []byte(text))
	require.ErrorAs(t, err, &problems)
	return problems
}

func toJSON(t *testing.T, v any) string {
	t.Helper()
	text, err := json.Marshal(v)
	require.NoError(t, err)
	return string(text)
}

func everything(t *testing.T) *Config {
	t.Helper()
	c, err := Load("testdata/everything.yaml")
	require.NoError(t, err)
	return c
}

func TestDefaults(t *testing.T) {
	c := parse(t, edit(t, "    settle: 1s\n", ""))
	assert.Equal(t, Store{Retention: 90 * 24 * time.Hour}, c.Store)
	assert.Nil(t, c.Webhook)
	assert.Equal(t, 8, c.Connections["sql"].MaxConnections)
	assert.Equal(t, 2, c.Connections["cql"].MaxConnections)
	assert.Equal(t, "LOCAL_QUORUM", c.Connections["cql"].Consistency)
	check := c.Checks[0]
	assert.Equal(t, []any{10 * time.Second, time.Duration(0), 5 * time.Minute, true}, []any{check.Settle, check.Lag, check.Overlap, check.Extras})
	assert.Nil(t, check.Source.Map, "implicit entries stay out")
	assert.Equal(t, Pos{"c.yaml", 15, 38}, check.Source.At, "a side is at its table")
}

func TestSettings(t *testing.T) {
	c := everything(t)
	assert.Equal(t, Store{URL: "postgres://checker:007@localhost:5432/state?sslmode=disable", Retention: 14 * 24 * time.Hour}, c.Store)
	assert.Equal(t, "http://localhost:8080/hook", c.Webhook.URL)
	replica, ring := c.Connections["replica"], c.Connections["ring"]
	assert.Equal(t, []any{MySQL, 2, 10000}, []any{replica.Driver, replica.MaxConnections, replica.MaxRowsPerSecond})
	assert.Equal(t, []string{"127.0.0.1:9142", "127.0.0.2:9142", "127.0.0.3:9042"}, ring.Hosts)
	assert.Equal(t, []string{"eu", "LOCAL_ONE", "ring.internal"}, []string{ring.LocalDC, ring.Consistency, ring.TLS.ServerName})
	check := c.Checks[0]
	assert.Equal(t, []any{time.Duration(0), time.Minute, time.Hour, false}, []any{check.Settle, check.Lag, check.Overlap, check.Extras})
	assert.Equal(t, "Europe/Berlin", check.SweepSchedule.Zone.String())
}

func TestModel(t *testing.T) {
	assert.JSONEq(t, `{
		"key": [{"name": "shop", "type": "int"}, {"name": "id", "type": "uuid"}],
		"fields": [
			{"name": "placed", "type": "timestamp", "tolerance": "2000000000"},
			{"name": "total", "type": "decimal", "tolerance": "0.01"},
			{"name": "paid", "type": "bool"},
			{"name": "note", "type": "text", "mask": true},
			{"name": "photo", "type": "bytes"},
			{"name": "tags", "type": "list", "of": {"type": "text", "ignore_case": true, "trim": true}},
			{"name": "buyer", "type": "object", "mask": true, "fields": [
				{"name": "name", "type": "text", "mask": true},
				{"name": "cards", "type": "list", "mask": true, "of": {"type": "text", "mask": true}}]},
			{"name": "attributes", "type": "map", "of": {"type": "text"}},
			{"name": "lines", "type": "list", "ordered": true, "of": {"type": "object", "fields": [
				{"name": "product", "type": "text"}, {"name": "quantity", "type": "int"}]}},
			{"name": "parcels", "type": "list", "match": ["code"], "of": {"type": "object", "fields": [{"name": "code", "type": "text"}]}}
		]}`, toJSON(t, everything(t).Checks[0].Model))
}

func TestMaskOnTheModelSparesTheKey(t *testing.T) {
	m := parse(t, edit(t, "key: {id: int}", "key: {id: int}\n      mask: true")).Checks[0].Model
	assert.False(t, m.Key[0].Mask)
	for _, f := range m.Fields {
		assert.True(t, f.Mask && innermost(f).Mask, f.Name)
	}
}

func TestPresenceOnly(t *testing.T) {
	fields := small[strings.Index(small, "      fields:"):strings.Index(small, "    source:")]
	for _, spelling := range []string{"", "      fields:\n", "      fields: {}\n"} {
		m := parse(t, edit(t, fields, spelling)).Checks[0].Model
		assert.Equal(t, model.Model{Key: []*model.Field{{Name: "id", Type: model.TypeInt}}}, m)
	}
}

func TestSides(t *testing.T) {
	check := everything(t).Checks[0]
	assert.JSONEq(t, `{
		"connection": "shop", "table": "orders", "where": "deleted = 0", "zone": "+03:00",
		"changed": {"from": "touched", "format": "epoch_ms"},
		"scope": [{"column": "shop", "values": ["007", "8"]}, {"column": "region", "values": ["no"]}],
		"map": {
			"total": {"sql": "net + tax"},
			"paid": {"from": "state", "values": {"Y": "true", "N": "false", "?": null}},
			"tags": {"split": ", "},
			"buyer": {"table": "customers", "join": [{"column": "id", "parent": "customer_id"}]},
			"attributes": {"table": "order_attributes", "key": {"from": "name"}, "from": "value",
				"join": [{"column": "shop", "parent": "shop"}, {"column": "id", "parent": "id"}]},
			"lines": {"table": "order_lines", "join": [{"column": "order_id", "parent": "id"}], "where": "quantity > 0",
				"changed": {"from": "touched"}, "order_by": ["position desc", "id"],
				"map": {"product": {"table": "products", "join": [{"column": "sku", "parent": "sku"}], "from": "name"}}}
		}}`, toJSON(t, check.Source))
	assert.JSONEq(t, `{
		"connection": "ring", "table": "orders_by_month", "ttl": {"after": 7776000000000000, "since": "placed"},
		"locate": [{"column": "month", "from": "placed", "format": "%Y-%m"}, {"column": "store", "from": "shop"}],
		"map": {
			"id": {"from": "ref", "template": "order:{}"},
			"total": {"from": "doc.cents", "scale": 2},
			"photo": {"from": "doc.photos[0]", "format": "base64"}
		}}`, toJSON(t, check.Target))
}

// forgetPositions clears each position, and fails on one that was not set.
func forgetPositions(t *testing.T, side *Side) {
	t.Helper()
	forget := func(at *Pos) {
		assert.NotZero(t, at.Line)
		*at = Pos{}
	}
	var walk func(e *Entry)
	walk = func(e *Entry) {
		if e == nil {
			return
		}
		forget(&e.At)
		for i := range e.Join {
			forget(&e.Join[i].At)
		}
		for _, child := range e.Map {
			walk(child)
		}
		walk(e.Changed)
		walk(e.Key)
	}
	walk(&side.Entry)
	for i := range side.Scope {
		forget(&side.Scope[i].At)
	}
	for i := range side.Locate {
		walk(&side.Locate[i].Entry)
	}
}

func TestCheckSurvivesJSON(t *testing.T) {
	check := everything(t).Checks[0]
	var back Check
	require.NoError(t, json.Unmarshal([]byte(toJSON(t, check)), &back))
	forgetPositions(t, &check.Source)
	forgetPositions(t, &check.Target)
	assert.Equal(t, Check{Name: check.Name, Model: check.Model, Source: check.Source, Target: check.Target, Extras: check.Extras}, back)
}

func TestEveryProblemAtOnce(t *testing.T) {
	text := strings.NewReplacer("settle: 1s", "shedule: '@daily'", "name: text", "name: txet", "connection: cql", "connection: cqll").Replace(small)
	assert.EqualError(t, problemsOf(t, text), `c.yaml:6:5: unknown key "shedule"; did you mean "schedule"?
c.yaml:10:15: unknown type "txet"; did you mean "text"?
c.yaml:17:26: unknown connection "cqll"; did you mean "cql"?`)
}

func TestSoundPartsComeWithTheProblems(t *testing.T) {
	text := edit(t, "checks:\n  c:", "  down: {url: '${NO_SUCH_VARIABLE}'}\nchecks:\n  c: &c") + `
  broken: &broken {<<: *c, settle: soon}
  broken_too: *broken
  cut_off: {<<: *c, source: {connection: down, table: a}}
`
	c, err := Parse("c.yaml", []byte(text))
	assert.Len(t, err, 2)
	assert.Equal(t, []string{"cql", "sql"}, sortedKeys(c.Connections))
	require.Len(t, c.Checks, 1)
	assert.Equal(t, "c", c.Checks[0].Name)
}

func TestVariables(t *testing.T) {
	t.Setenv("TRICKY", "a: [b, #${OTHER}\n")
	t.Setenv("EMPTY", "")
	for _, tc := range []struct{ reason, written, want string }{
		{"a value is neither parsed nor expanded again", "${TRICKY}", "a: [b, #${OTHER}\n"},
		{"a default for an unset one", "x${NO_SUCH_VARIABLE:-a:-$b}y", "xa:-$by"},
		{"a default for an empty one", "${EMPTY:-a}", "a"},
		{"empty is set", "x${EMPTY}", "x"},
		{"an escape", "$${TRICKY}", "${TRICKY}"},
		{"other dollars stay", "pa$$word$", "pa$$word$"},
		{"a number keeps its spelling", "1.10", "1.10"},
		{"so does a boolean", "off", "off"},
	} {
		t.Run(tc.reason, func(t *testing.T) {
			c := parse(t, edit(t, `{url: "mysql://localhost/crm"}`, "\n    url: mysql://localhost/crm\n    password: "+tc.written))
			assert.Equal(t, tc.want, c.Connections["sql"].Password)
		})
	}
}

func TestSpellingsOfAFile(t *testing.T) {
	var utf16 strings.Builder
	for _, r := range small {
		utf16.WriteString(string(r) + "\x00")
	}
	for reason, text := range map[string]string{
		"a byte-order mark": "\uFEFF" + small,
		"CRLF":              strings.ReplaceAll(small, "\n", "\r\n"),
		"UTF-16":            "\xff\xfe" + utf16.String(),
		"document markers":  "---\n" + small + "---\n",
	} {
		t.Run(reason, func(t *testing.T) {
			assert.JSONEq(t, toJSON(t, parse(t, small).Checks), toJSON(t, parse(t, text).Checks))
		})
	}
}

func TestUnreadableFiles(t *testing.T) {
	bomb := "x-0: &a0 [a, a, a, a, a, a, a, a]\n"
	for i := 1; i < 12; i++ {
		bomb += fmt.Sprintf("x-%d: &a%[1]d [%s]\n", i, strings.Repeat(fmt.Sprintf("*a%d, ", i-1), 8))
	}
	for _, tc := range []struct{ reason, text, want string }{
		{"only comments", "# soon\n", "the file is empty"},
		{"tabs", "checks:\n\tc: 1\n", "c.yaml:2:1: YAML cannot be indented with tabs"},
		{"a tab after spaces", "checks:\n  a: 1\n  \tc: 1\n", "cannot be indented with tabs"},
		{"Latin-1", "a: 1\n# caf\xe9 au lait\n", "c.yaml:2:1: the file holds a byte that is not text; save it as UTF-8"},
		{"an unquoted schedule", "schedule: */5 * * * *\n", "such as a schedule, in quotes"},
		{"an unquoted @every", "schedule: @every 5m\n", "starts with @, % or ` in quotes"},
		{"a variable in braces", "a: {url: ${URL}}\n", "holds ${VAR} or [0] in quotes"},
		{"a Windows path", `ca: "C:\Users\ca.pem"`, "backslash in single quotes"},
		{"a no-break space", "a: 1\nb:\u00a02\nc: 3\n", "c.yaml:2:3: this is a no-break space"},
		{"two documents", small + "---\n" + small, "a second YAML document"},
		{"an alias in itself", "a: &a [*a]\n", "an alias holds itself"},
		{"deep nesting", strings.Repeat("[", 100) + strings.Repeat("]", 100), "deeper than 64"},
		{"aliases that multiply", bomb, "more than 500000 values"},
		{"a huge file", strings.Repeat("#", maxFileSize+1), "larger than 4 MiB"},
	} {
		t.Run(tc.reason, func(t *testing.T) {
			c, err := Parse("c.yaml", []byte(tc.text))
			assert.Nil(t, c)
			assert.ErrorContains(t, err, tc.want)
		})
	}
	_, err := Load("testdata/none.yaml")
	assert.ErrorIs(t, err, os.ErrNotExist)
}

func TestCheckByName(t *testing.T) {
	c := everything(t)
	check, err := c.Check("order")
	require.NoError(t, err)
	assert.Same(t, c.Checks[0], check)
	_, err = c.Check("orders")
	assert.EqualError(t, err, `unknown check "orders"; did you mean "order"?`)
	_, err = c.Check("invoice")
	assert.EqualError(t, err, `unknown check "invoice"; choose from order`)
}
