package setup_test

import (
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/mattn/go-runewidth"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"crosscheck/internal/checktest"
	"crosscheck/internal/explain"
)

const people = `checks:
	person:
		model:
			key: {id: int}
			fields:
				name: text
				pin: {type: text, mask: true}
				home: {fields: {city: text, street: {type: text, mask: true}}}
				codes: {type: map, of: text, mask: true}
				phones: {type: list, match: [kind], fields: {kind: text, number: {type: text, mask: true}}}
		source:
			connection: my
			table: person
			map:
				home: {map: {city: city, street: street}}
				phones: {table: phone, join: {person_id: id}}
		target:
			connection: cql
			table: person
			map: {name: doc.name, pin: doc.pin, phones: doc.phones}
`

func personRig(t *testing.T, documents ...string) *checktest.Rig {
	rig := checktest.New(t)
	rig.MySQL.Exec(`
		CREATE TABLE person (id INT PRIMARY KEY, name TEXT, pin TEXT, city TEXT, street TEXT, codes JSON);
		CREATE TABLE phone (person_id INT, kind VARCHAR(9), number TEXT, PRIMARY KEY (person_id, kind))`)
	rig.Cassandra.Exec(`CREATE TYPE place (city text, street text, old_street text)`)
	rig.Cassandra.Exec(`CREATE TABLE person (id int PRIMARY KEY, doc text, home frozen<place>, codes map<text, text>)`)
	for id, document := range documents {
		rig.MySQL.Exec(`INSERT INTO person VALUES (?, 'Zoë', 'SECRET1', 'Oslo', 'SECRET2', '{"SECRET3": "SECRET4"}')`, id)
		rig.MySQL.Exec(`INSERT INTO phone VALUES (?, 'HOME', 'SECRET5')`, id)
		rig.Cassandra.Exec(`INSERT INTO person (id, doc, home, codes)
			VALUES (?, ?, {city: 'Oslo', street: 'SECRET2', old_street: 'SECRET6'}, {'SECRET3': 'SECRET4'})`, id, document)
	}
	rig.Configure(people)
	return rig
}

const equalPerson = `{"name": "Zoë", "pin": "SECRET1", "phones": [{"kind": "HOME", "number": "SECRET5"}]}`

func TestExplainMarksWhatDiffers(t *testing.T) {
	t.Parallel()
	rig := personRig(t, equalPerson, strings.NewReplacer("Zoë", strings.Repeat("名", 90)+`\u001b[2J`, "SECRET5", "SECRET7").Replace(equalPerson))
	assert.Contains(t, rig.CLI(0, "explain", "person", "0").Stdout.String(), "person 0: match")
	assert.Contains(t, rig.CLI(0, "explain", "person", "9").Stdout.String(), "Neither side has this key")
	assert.Contains(t, rig.CLI(2, "explain", "person", "x").Stderr.String(), "not a valid int")

	text := rig.CLI(1, "explain", "person", "1").Stdout.String()
	t.Log(text)
	assert.Regexp(t, `(?m)^! +phones\[kind=HOME\].number +\*\*\* +\*\*\*$`, text)
	assert.Regexp(t, `(?m)^ +home.city +"Oslo" +"Oslo"$`, text)
	assert.Regexp(t, `city: "Oslo" .*\n`, text)
	assert.NotContains(t, text, "\x1b")
	for line := range strings.Lines(text) {
		assert.LessOrEqual(t, runewidth.StringWidth(line), 100, line)
	}

	view := decode[explain.View](t, rig.CLI(1, "explain", "person", "1", "--json"))
	var marked, found []string
	for _, f := range view.Fields {
		if f.Differs {
			marked = append(marked, f.Path)
		}
	}
	for _, d := range view.Differences {
		found = append(found, d.Path)
	}
	assert.Equal(t, []string{"name", "phones[kind=HOME].number"}, found)
	assert.Equal(t, found, marked)

	rig.Configure(strings.ReplaceAll(people, ", mask: true", ""))
	assert.Contains(t, rig.CLI(0, "explain", "person", "0").Stdout.String(), `old_street: "SECRET6"`, "without masks, all is shown")
}

func TestExplainPointsOutAMisplacedRow(t *testing.T) {
	t.Parallel()
	rig := checktest.New(t)
	rig.MySQL.Exec(`CREATE TABLE item (id INT PRIMARY KEY, owner INT); INSERT INTO item VALUES (1, 10), (2, 10)`)
	rig.Cassandra.Exec(`CREATE TABLE item (owner int, id int, PRIMARY KEY (owner, id))`)
	for _, row := range []string{"11, 1", "11, 2", "10, 2"} {
		rig.Cassandra.Exec(`INSERT INTO item (owner, id) VALUES (` + row + `)`)
	}
	rig.Configure(`checks:
	item:
		model: {key: {id: int}, fields: {owner: int}}
		source: {connection: my, table: item}
		target: {connection: cql, table: item, locate: {owner: owner}}`)
	findings(rig, "item")

	text := rig.CLI(1, "explain", "item", "1").Stdout.String()
	assert.Contains(t, text, "(misplaced)")
	assert.NotContains(t, text, "only the source has it")
	misplaced := map[string]bool{}
	for _, r := range decode[explain.View](t, rig.CLI(1, "explain", "item", "2", "--json")).Target {
		misplaced[r.Place] = r.Misplaced
	}
	assert.Equal(t, map[string]bool{"@id=2,owner=10": false, "@id=2,owner=11": true}, misplaced)
}

func TestExplainShowsNoMaskedValue(t *testing.T) {
	t.Parallel()
	documents := []string{
		equalPerson[:len(equalPerson)-3],
		`SECRET1`,
		`"SECRET1"`,
		`["SECRET1"]`,
		`{"backup": {"pin": "SECRET1"}, "SECRET1": 1, "PIN": "SECRET1", "Name": "SECRET1"}`,
		`{"name": {"pin": "SECRET1"}, "pin": {"SECRET1": ["SECRET1"]}}`,
		`{"phones": "SECRET5"}`,
		`{"phones": {"kind": "SECRET5", "SECRET5": "SECRET5"}}`,
		`{"phones": ["SECRET5", ["SECRET5"], {"kind": "WORK", "number": "SECRET5", "copy": "SECRET5"}]}`,
		`{"phones": "[{\"kind\": \"WORK\", \"number\": \"SECRET5\"}]"}`,
		`{"pin": "SECRET1", "pin": "SECRET1"}`,
	}
	rig := personRig(t, documents...)
	rig.Cassandra.Exec(`UPDATE person SET codes = {'SECRET8': 'SECRET9'} WHERE id = 4`)
	for id, document := range documents {
		for _, format := range []string{"--json=false", "--json"} {
			p := rig.CLI(1, "explain", "person", strconv.Itoa(id), format)
			assert.NotContains(t, p.Stdout.String()+p.Stderr.String(), "SECRET", document)
			assert.Contains(t, p.Stdout.String(), "Oslo")
		}
	}
}

func TestExplainShowsTheUnmaskedFieldsOfAFile(t *testing.T) {
	t.Parallel()
	rig := checktest.New(t)
	rig.Cassandra.Exec(`CREATE TABLE person (id int PRIMARY KEY, name text, pin text)`)
	file := filepath.Join(filepath.Dir(rig.File), "people.jsonl")
	require.NoError(t, os.WriteFile(file, []byte(`{"id": 1, "name": "Zoë", "pin": "SECRET1"}`), 0o600))
	rig.Configure(`checks:
	person:
		model: {key: {id: int}, fields: {name: text, pin: {type: text, mask: true}}}
		source: {file: people.jsonl}
		target: {connection: cql, table: person}`)

	rig.CLI(0, "validate")
	text := rig.CLI(1, "explain", "person", "1").Stdout.String()
	assert.Contains(t, text, `name: "Zoë"`)
	assert.NotContains(t, text, "SECRET")
}
