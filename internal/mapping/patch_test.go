package mapping_test

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"crosscheck/internal/config"
	"crosscheck/internal/mapping"
	"crosscheck/model"
	"crosscheck/readers"
)

// patchRig maps two tables, each of an id and a JSON document.
type patchRig struct {
	source  *mapping.Walker
	patcher *mapping.Patcher
}

// newPatchRig takes the model's fields, and the maps below the object that holds them.
func newPatchRig(t *testing.T, fields, targetMap string) patchRig {
	file := filepath.Join(t.TempDir(), "crosscheck.yaml")
	require.NoError(t, os.WriteFile(file, []byte(`
connections: {db: {url: "postgres://localhost/db"}}
checks:
  c:
    model: {key: {id: int}, fields: {o: {type: object, fields: {`+fields+`}}}}
    source: {connection: db, table: t, map: {o: doc}}
    target: {connection: db, table: t, map: {o: {from: doc`+targetMap+`}}}`), 0o600))
	cfg, err := config.Load(file)
	require.NoError(t, err)
	var mappers [2]*mapping.Mapper
	for side := range mappers {
		var problems config.Problems
		mappers[side], problems = mapping.Compile(cfg.Checks[0], model.Side(side), func(string) (*readers.Schema, error) {
			return &readers.Schema{Name: "t", Columns: []readers.Column{
				{Name: "id", Type: readers.Type{Kind: model.Int}}, {Name: "doc", Type: readers.Type{Kind: model.Text}},
			}}, nil
		})
		require.Empty(t, problems)
	}
	patcher, problems := mappers[model.Target].Patcher()
	require.Empty(t, problems)
	return patchRig{mappers[model.Source].Walker(), patcher}
}

func patchRow(doc string) *model.Value {
	return &model.Value{Kind: model.Object, Items: []model.Value{model.IntOf(1), model.TextOf(doc)}}
}

// patch returns the target's document, patched to match the source's. An empty one is a new row.
func (r patchRig) patch(source, target string) (string, error) {
	var old []model.Value
	if target != "" {
		old = patchRow(target).Items
	}
	p, err := r.patcher.Patch(r.patcher.Walker(), old, &r.source.Map(&readers.Record{Row: *patchRow(source)}).Value, old == nil, nil)
	if err != nil {
		return "", err
	}
	return string(p.Row[1].B), nil
}

func TestPatchChangesOnlyWhatDiffersAndSpellsItAsTheDocumentDoes(t *testing.T) {
	const (
		phones = `l: {type: list, match: [k], fields: {k: text, at: timestamp}}`
		lines  = `l: {type: list, fields: {k: text, n: int}}`
	)
	for name, c := range map[string]struct{ fields, entries, source, old, want string }{
		"unmapped text stays": {`a: text, b: decimal`, ``, `{"a": "é\"", "b": 1}`,
			"{\n \"x\": [1E+2, \"\\u00e9\"] ,\n \"a\" : \"old\",\n \"b\": 1.000\n}", "{\n \"x\": [1E+2, \"\\u00e9\"] ,\n \"a\" : \"é\\\"\",\n \"b\": 1.000\n}"},
		"null and a new key": {`a: text, b: int`, ``, `{"b": 9007199254740993}`, `{"a":"x"}`, `{"a":null,"b":9007199254740993}`},
		"numbers":            {`a: decimal, b: int, c: bool`, ``, `{"a": 7.5, "b": 2, "c": true}`, `{"a":1.00,"b":"1","c":0}`, `{"a":7.50,"b":"2","c":1}`},
		"times": {`a: timestamp, b: timestamp, c: timestamp`, ``, `{"a": "2026-01-02T03:04:05Z", "b": "2026-01-02T03:04:05.5Z", "c": "2026-01-02T03:04:05Z"}`,
			`{"a":"2020-01-01 00:00:00","b":"2020-01-01T00:00:00+02:00","c":"soon"}`,
			`{"a":"2026-01-02 03:04:05","b":"2026-01-02T05:04:05.500+02:00","c":"2026-01-02 03:04:05"}`},
		"uuid and bytes": {`a: uuid, b: bytes`, ``, `{"a": "0a000000-0000-4000-8000-00000000000b", "b": "AP8="}`,
			`{"a":"FF000000-0000-4000-8000-000000000000"}`, `{"a":"0A000000-0000-4000-8000-00000000000B","b":"AP8="}`},
		"conversions": {`a: text, b: decimal, c: timestamp, d: text, e: {type: list, of: int}`,
			`, map: {a: {values: {1: new, 2: paid}}, b: {scale: 2}, c: {format: epoch_s}, d: {template: "c:{}"}, e: {split: ";"}}`,
			`{"a": "paid", "b": 1.5, "c": "1970-01-01T00:01:00Z", "d": "x", "e": [3, 1]}`, `{"a":1,"e":"01;2"}`, `{"a":2,"e":"01;3","b":150,"c":60,"d":"c:x"}`},
		"elements keep their keys": {phones, ``, `{"l": [{"k": "new", "at": "2026-01-02T00:00:00Z"}, {"k": "b", "at": "2026-01-01T00:00:00Z"}, {"k": "a"}]}`,
			`{"l":[{"k":"gone","x":0},{"k":"a","x":1},{"x":2,"k":"b","at":"2020-01-01 00:00:00"}]}`,
			`{"l":[{"k":"a","x":1},{"x":2,"k":"b","at":"2026-01-01 00:00:00"},{"k":"new","at":"2026-01-02 00:00:00"}]}`},
		"a stranger gets no keys": {lines, ``, `{"l": [{"k": "a", "n": 2}, {"k": "c", "n": 3}]}`,
			`{"l":[{"k":"b","n":9,"x":1},{"k":"a","n":1,"x":2}]}`, `{"l":[{"k":"a","n":2,"x":2},{"k":"c","n":3}]}`},
		"keys move with their element": {`l: {type: list, ordered: true, fields: {k: text}}`, ``, `{"l": [{"k": "new"}, {"k": "a"}]}`,
			`{"l":[{"k":"a","x":1}]}`, `{"l":[{"k":"new"},{"k":"a","x":1}]}`},
		"a map":             {`m: {type: map, of: int}`, ``, `{"m": {"a": 1, "c": 3}}`, `{"m":{"b":2,"a":1.0,"z":null}}`, `{"m":{"a":1.0,"z":null,"c":3}}`},
		"JSON in a string":  {`a: int`, `, map: {a: s.n}`, `{"a": 2}`, `{"s":"{\"n\":1,\"x\":1.0}"}`, `{"s":"{\"n\":2,\"x\":1.0}"}`},
		"an emptied object": {`p: {type: object, fields: {a: int}}, ` + lines, ``, `{}`, `{"p":{"a":1,"x":1},"l":[{"k":"a"}]}`, `{"p":{"a":null,"x":1},"l":[]}`},
		"a new document":    {`a: int, b: text, ` + lines, `, map: {a: deep.0.n}`, `{"a": 1}`, ``, `{"deep":[{"n":1}],"l":[]}`},
	} {
		t.Run(name, func(t *testing.T) {
			got, err := newPatchRig(t, c.fields, c.entries).patch(c.source, c.old)
			require.NoError(t, err)
			assert.Equal(t, c.want, got)
		})
	}
}

func TestANewDocumentIsSpelledLikeOthers(t *testing.T) {
	rig := newPatchRig(t, `at: timestamp`, ``)
	rig.patcher.Learn(rig.patcher.Walker(), patchRow(`{"at": "2020-01-01 00:00:00.000"}`))
	got, err := rig.patch(`{"at": "2026-01-02T03:04:05Z"}`, "")
	require.NoError(t, err)
	assert.JSONEq(t, `{"at":"2026-01-02 03:04:05.000"}`, got)
}

func TestPatchRefusesWhatWouldNotMapBack(t *testing.T) {
	for _, c := range []struct{ fields, entries, source, why string }{
		{`a: int`, ``, `{"a": "secret"}`, "the source holds an invalid value"},
		{`a: {type: list, of: text}`, `, map: {a: {split: ","}}`, `{"a": ["secret,b"]}`, "o would not read back"},
		{`a: text, b: text`, `, map: {b: a}`, `{"a": "secret", "b": "other"}`, "o would not read back"},
		{`a: text`, `, map: {a: {values: {secret: other}}}`, `{"a": "secret"}`, "o would not read back"},
	} {
		_, err := newPatchRig(t, c.fields, c.entries).patch(c.source, `{}`)
		require.ErrorContains(t, err, c.why)
		assert.NotContains(t, err.Error(), "secret")
	}
}

func TestAnyDocumentCanBePatchedIntoAnyOther(t *testing.T) {
	const element = `fields: {k: text, n: int}`
	rig := newPatchRig(t, `matched: {type: list, match: [k], `+element+`}, bag: {type: list, `+element+`},
      row: {type: list, ordered: true, `+element+`}, m: {type: map, `+element+`}, t: text`, ``)
	text := rapid.SampledFrom([]any{nil, "", "a", "b", `"\é`, "\x00"})
	object := rapid.Custom(func(t *rapid.T) map[string]any {
		return map[string]any{"k": text.Draw(t, "k"), "n": rapid.IntRange(0, 2).Draw(t, "n")}
	})
	document := rapid.Custom(func(t *rapid.T) string {
		list := rapid.SliceOfN(object, 0, 4)
		doc, err := json.MarshalIndent(map[string]any{
			"matched": list.Draw(t, "matched"), "bag": list.Draw(t, "bag"), "row": list.Draw(t, "row"), "t": text.Draw(t, "t"),
			"m": rapid.MapOfN(rapid.StringMatching(`[ab"]`), object, 0, 3).Draw(t, "m"), "mine": json.RawMessage(`1.50e1`),
		}, "", strings.Repeat(" ", rapid.IntRange(0, 1).Draw(t, "indent")))
		require.NoError(t, err)
		return string(doc)
	})
	rapid.Check(t, func(t *rapid.T) {
		source, old := document.Draw(t, "source"), document.Draw(t, "old")
		patched, err := rig.patch(source, old) // It fails unless the result maps back.
		require.NoError(t, err)
		require.Contains(t, patched, `"mine": 1.50e1`)
		again, err := rig.patch(source, patched)
		require.NoError(t, err)
		require.Equal(t, patched, again)
	})
}
