package config

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.yaml.in/yaml/v4"
)

// refusal is one mistake, made by an edit of the small config.
type refusal struct {
	reason, old, replacement, want string
}

// shapeRefusals are those that the JSON Schema catches too.
var shapeRefusals = []refusal{
	{"an unknown top-level key", "checks:", "stor: {}\nchecks:", `did you mean "store"?`},
	{"a misspelt key is one problem", "table: a", "tabel: a", `did you mean "table"?`},
	{"camelCase", "settle: 1s", "sweepSchedule: '@daily'", `did you mean "sweep_schedule"?`},
	{"a missing key", ", table: a", "", `source needs "table"`},
	{"a missing side", "    target: {connection: cql, table: b}\n", "", `c needs "target"`},
	{"a list for a value", "table: a", "table: [a]", "table must be a single value"},
	{"a value for a mapping", "key: {id: int}", "key: id", "key must be a mapping, such as {id: text}"},
	{"a name with a blank", "  c:", "  my check:", "the check name"},
	{"a duration without a unit", "settle: 1s", "settle: 10", "needs a unit"},
	{"not a boolean", "settle: 1s", "extras: maybe", "true or false"},
	{"no connections allowed", `crm"}`, `crm", max_connections: 0}`, "from 1 to 1000"},
	{"a level that cannot read", `"cassandra://localhost/crm"`, `"cassandra://localhost/crm", consistency: any`, "unknown consistency"},
	{"unverified TLS", `crm"}`, `crm", tls: skip-verify}`, "tls must be on, off"},
	{"no key", "{id: int}", "{}", "at least one field"},
	{"a masked key", "{id: int}", "{id: {type: int, mask: true}}", "mask cannot be on a key field"},
	{"a lenient key", "{id: int}", "{id: {type: text, trim: true}}", "trim cannot be on a key field"},
	{"no type", "name: text", "name:", "name needs a type"},
	{"options without a type", "name: text", "name: {trim: true}", `name needs "type"`},
	{"a negative tolerance", "name: text", "name: {type: int, tolerance: -1}", "not negative"},
	{"an empty entry", "table: a", "table: a, map: {name: }", "name needs a value"},
	{"from and sql", "table: a", "table: a, map: {name: {from: a, sql: b}}", "cannot go with from"},
	{"a table without a join", "table: a", "table: a, map: {phones: {table: p}}", `phones needs "join"`},
	{"an empty join", "table: a", "table: a, map: {phones: {table: p, join: {}}}", "at least one column"},
	{"where without a table", "table: a", "table: a, map: {phones: {where: x}}", "where needs a table"},
	{"a template without its hole", "table: a", "table: a, map: {id: {template: x}}", "{} once"},
	{"a Java format", "table: a", "table: a, map: {seen: {format: yyyy-MM-dd}}", "or strftime"},
	{"an empty separator", "table: a", "table: a, map: {tags: {split: ''}}", "needs a separator"},
	{"ttl on the source", "table: a", "table: a, ttl: {after: 1d, since: seen}", "only for the target"},
	{"changed on the target", "cql, table: b", "sql, table: b, changed: x", "only for the source"},
	{"an empty where", "table: a", "table: a, where: ", "where needs a value"},
	{"an empty scope", "table: a", "table: a, scope: {tenant: []}", "needs a value"},
}

var meaningRefusals = []refusal{
	{"a duplicate key", "seen: timestamp", "name: int", `duplicate key "name"; the first is on line 10`},
	{"an unset variable", "table: a", "table: '${NO_SUCH_VARIABLE}'", "NO_SUCH_VARIABLE is not set"},
	{"a broken variable", "table: a", "table: '${A'", "write a variable as"},
	{"a merge of a scalar", "settle: 1s", "<<: x", "<< takes a mapping"},
	{"a colon without a space", "name: text", "name: {fields: {a:text}}", "needs a space after its colon"},
	{"a schedule without changed", "settle: 1s", "schedule: '@daily'", "the source needs `changed`"},
	{"the machine's zone", "settle: 1s", "timezone: Local", "differs from machine to machine"},
	{"no retention", "checks:", "store: {retention: 0}\nchecks:", "longer than 0"},
	{"a password for the private store", "checks:", "store: {password: x}\nchecks:", "password needs a url"},
	{"Cassandra's options on MySQL", `crm"}`, `crm", local_dc: eu}`, "only for Cassandra"},
	{"a float key", "{id: int}", "{id: float}", "cannot be of type float"},
	{"a key among the fields", "name: text", "id: int", "is part of the key"},
	{"a list of nothing", "name: text", "name: list", "a list needs fields"},
	{"an object of nothing", "name: text", "name: object", "an object needs fields"},
	{"fields and of", "name: text", "name: {type: list, of: int, fields: {a: int}}", "of cannot go with fields"},
	{"fields on a scalar", "name: text", "name: {type: json, fields: {a: int}}", "does not fit the type json"},
	{"a mask lifted", "name: text", "name: {mask: true, fields: {a: {type: int, mask: false}}}", "cannot be lifted"},
	{"tolerance on text", "name: text", "name: {type: text, tolerance: 1}", "does not fit the type text"},
	{"a time's tolerance without a unit", "name: text", "name: {type: date, tolerance: 1}", "needs a unit"},
	{"trim on objects", "{kind: text}", "{kind: text}, trim: true", "does not fit the type object"},
	{"match on no field", "{kind: text}", "{kind: text}, match: knid", `did you mean "kind"?`},
	{"match on a list", "{kind: text}", "{kind: {type: list, of: int}}, match: kind", "needs a scalar field"},
	{"match and ordered", "{kind: text}", "{kind: text}, match: kind, ordered: true", "cannot go with ordered"},
	{"match on scalars", "list, of: text", "list, of: text, match: a", "needs elements that have fields"},
	{"an ordered map", "map, of: text", "map, of: text, ordered: true", "is for a list"},
	{"an entry for no field", "table: a", "table: a, map: {names: x}", `unknown field "names"; did you mean "name"?`},
	{"the same, nested", "table: a", "table: a, map: {phones: {map: {Kind: x}}}", `did you mean "kind"?`},
	{"a map on a scalar", "table: a", "table: a, map: {name: {map: {a: b}}}", "name has none"},
	{"a broken path", "table: a", "table: a, map: {name: a..b}", "is not a path"},
	{"SQL in a join", "table: a", "table: a, map: {phones: {table: p, join: a.id = p.id}}", "takes no SQL"},
	{"no order for an ordered list", "table: a", "table: a, map: {steps: {table: s, join: id, from: n}}", "needs order_by"},
	{"no key for a map", "table: a", "table: a, map: {extra: {table: s, join: id, from: n}}", "needs key"},
	{"a key for a list", "table: a", "table: a, map: {phones: {table: s, join: id, key: n}}", "of type map"},
	{"sql on Cassandra", "table: b", "table: b, map: {name: {sql: x}}", "not supported on Cassandra"},
	{"where on Cassandra", "table: b", "table: b, where: x", "not supported on Cassandra"},
	{"changed on Cassandra", "sql, table: a", "cql, table: a, changed: x", "not supported on Cassandra"},
	{"changed from nowhere", "table: a", "table: a, changed: {format: epoch_s}", `changed needs "from"`},
	{"a key in a document", "table: b", "table: b, map: {id: doc.id}", "a whole column"},
	{"a key split", "table: b", "table: b, map: {id: {split: x}}", "needs a list of scalars"},
	{"two keys made one", "table: b", "table: b, map: {id: {values: {a: 1, b: 1}}}", "must all differ"},
	{"values the wrong way round", "table: b", "table: b, map: {steps: {values: {1: one}}}", "this is no int"},
	{"scale on text", "table: b", "table: b, map: {name: {scale: 2}}", "does not fit the type text"},
	{"an unknown directive", "table: b", "table: b, map: {seen: {format: '%Y-%Q'}}", "not a strftime format"},
	{"MySQL's directives", "table: b", "table: b, map: {seen: {format: '%H:%i:%s'}}", "not as MySQL's"},
	{"locate by a list", "table: b", "table: b, locate: {x: tags}", "needs a scalar field"},
	{"ttl since text", "table: b", "table: b, ttl: {after: 1d, since: name}", "needs a timestamp or date field"},
}

func TestEachMistakeIsOneProblem(t *testing.T) {
	for _, tc := range append(shapeRefusals, meaningRefusals...) {
		t.Run(tc.reason, func(t *testing.T) {
			problems := problemsOf(t, edit(t, tc.old, tc.replacement))
			require.Len(t, problems, 1, problems.Error())
			assert.Contains(t, problems[0].Message, tc.want)
			assert.NotZero(t, problems[0].At.Line)
		})
	}
}

func TestNearMissesAreAccepted(t *testing.T) {
	for _, tc := range []struct{ reason, old, replacement string }{
		{"a partition's rows have their own order", "table: b", "table: b, map: {steps: {table: s, join: id, from: n}}"},
		{"a child's changed serves a schedule", "table: a}", "table: a, map: {phones: {table: p, join: id, changed: at}}}\n    schedule: '@daily'"},
		{"a quoted key column with a dot", "table: a", `table: a, map: {id: '"a.b"'}`},
		{"a schedule switched off", "settle: 1s", "schedule: ${NO_SUCH_VARIABLE:-}"},
		{"a field named like a key", "name: text", "type: {fields: {fields: text}}"},
	} {
		t.Run(tc.reason, func(t *testing.T) { parse(t, edit(t, tc.old, tc.replacement)) })
	}
}

// Whatever stands in any place, the loader must neither panic nor lose a check silently.
func TestAnyShapeInAnyPlace(t *testing.T) {
	var document, shapes yaml.Node
	require.NoError(t, yaml.Unmarshal([]byte(readFile(t, "testdata/everything.yaml")), &document))
	require.NoError(t, yaml.Unmarshal([]byte(`[null, "", x, [], [null], [[x]], {}, {x: null}, !tag x]`), &shapes))
	var vary func(parent *yaml.Node)
	vary = func(parent *yaml.Node) {
		for i, original := range parent.Content {
			if parent.Kind == yaml.MappingNode && i%2 == 0 {
				continue
			}
			for _, parent.Content[i] = range shapes.Content[0].Content {
				text, err := yaml.Marshal(&document)
				require.NoError(t, err)
				if c, err := Parse("c.yaml", text); err == nil {
					require.Len(t, c.Checks, 1, "%s", text)
					require.NotContains(t, toJSON(t, c.Checks[0].Model), `"type":""`, "%s", text)
				}
			}
			parent.Content[i] = original
			vary(original)
		}
	}
	vary(&document)
}
