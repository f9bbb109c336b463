package values_test

import (
	"testing"

	"crosscheck/internal/checktest"
)

const (
	someUUID = "123e4567-e89b-12d3-a456-426614174000"
	uuidHex  = "123e4567e89b12d3a456426614174000"
)

var conversions = []column{
	{name: "sql", mysql: "INT", cql: "text", field: "text", source: `{sql: "CONCAT('#', $ * 2)"}`, rows: []row{
		{"21", "'#42'", match}, {"21", "'#21'", "different $: #42 | #21"},
	}},
	{name: "values", mysql: "CHAR(3)", cql: "text", field: "text", source: `{values: {A: active, "-": null}}`, rows: []row{
		{"'A'", "'active'", match}, {"'-'", "null", match}, same("'B'", match), same("'A'", "different $: active | A"),
	}},
	{name: "values from a binary column", mysql: "BINARY(1)", cql: "boolean", field: "bool", source: "{values: {Y: true, N: false}}", rows: []row{
		{"'Y'", "true", match}, {"'N'", "true", "different $: false | true"}, {"'?'", "true", "invalid $: 0x3f | true"},
	}},
	{name: "scale", mysql: "DECIMAL(12,2)", cql: "bigint", field: "decimal", target: "{scale: 2}", rows: []row{
		{"12.30", "1230", match}, {"-0.05", "-5", match}, {"1", "100", match}, {"0", "0", match}, {"12.30", "123", "different $: 12.3 | 1.23"},
	}},
	{name: "epoch_s", mysql: "DATETIME(3)", cql: "bigint", field: "timestamp", target: "{format: epoch_s}", rows: []row{
		{"'2024-05-01 09:00:00.4'", "1714554000", match}, {"'1969-12-31 23:59:59'", "-1", match},
		{"'2024-05-01 09:00:01'", "1714554000", "different $: 2024-05-01T09:00:01Z | 2024-05-01T09:00:00Z"},
	}},
	{name: "strftime date", mysql: "DATE", cql: "text", field: "date", target: `{format: "%d.%m.%Y"}`, rows: []row{
		{"'2024-02-29'", "'29.02.2024'", match}, {"'2024-03-02'", "'02.03.2024'", match},
		{"'2024-03-02'", "'31.02.2024'", "invalid $: 2024-03-02 | 31.02.2024"},
	}},
	{name: "strftime with a fraction and a zone", mysql: "DATETIME(6)", cql: "text", field: "timestamp", target: `{format: "%d/%m/%Y %T.%f", zone: "+02:00"}`, rows: []row{
		{"'2024-05-01 09:00:00.123456'", "'01/05/2024 11:00:00.123456'", match},
		{"'2024-05-01 09:00:00.123456'", "'01/05/2024 11:00:00.123'", match},
		{"'2024-05-01 09:00:00.123456'", "'01/05/2024 11:00:00.123000'", "different $: 2024-05-01T09:00:00.123456Z | 2024-05-01T09:00:00.123Z"},
	}},
	{name: "date of an instant in a zone", mysql: "DATE", cql: "timestamp", field: "date", target: "{zone: Asia/Tokyo}", rows: []row{
		{"'2024-05-02'", "'2024-05-01 15:00Z'", match}, {"'2024-05-02'", "'2024-05-01 14:59Z'", "different $: 2024-05-02 | 2024-05-01"},
	}},
	{name: "split", mysql: "VARCHAR(20)", cql: "list<int>", field: "{type: list, of: int}", source: `{split: "|"}`, rows: []row{
		{"'3|1|2'", "[1,2,3]", match}, {"''", "[]", match}, {"'1|1'", "[1]", "different $[1#2]: 1 | ∅"}, {"'1|x'", "[1]", "invalid $[x]: x | ∅"},
	}},
	{name: "split of a blob and of a JSON string", mysql: "BLOB", cql: "text", field: "{type: list, of: text}", source: `{split: ","}`, target: `{from: $.v, split: " "}`, rows: []row{
		{"'a,b'", `'{"v":"b a"}'`, match}, {"'a,b'", `'{"v":"a"}'`, "different $[b]: b | ∅"},
	}},
	{name: "template", mysql: "INT", cql: "text", field: "int", target: `{template: "cust:{}"}`, rows: []row{
		{"7", "'cust:7'", match}, {"7", "'cust:8'", "different $: 7 | 8"}, {"7", "'7'", "invalid $: 7 | 7"},
	}},
	{name: "uuid in text", mysql: "BINARY(16)", cql: "text", field: "uuid", rows: []row{
		{"0x" + uuidHex, "'123E4567-E89B-12D3-A456-426614174000'", match}, {"0x" + uuidHex, "'{" + someUUID + "}'", match},
		{"0x" + uuidHex, "'x" + someUUID + "y'", "invalid $: " + someUUID + " | x" + someUUID + "y"},
	}},
	{name: "position in a list", mysql: "INT", cql: "list<int>", field: "int", target: `"$[1]"`, rows: []row{
		{"2", "[1,2]", match}, {"2", "[2]", "different $: 2 | ∅"},
	}},
	{name: "a key with a dot, in JSON in a blob", mysql: "INT", cql: "blob", field: "int", target: `'$."a.b".c'`, rows: []row{
		{"2", `textAsBlob('{"a.b":{"c":2}}')`, match}, {"2", `textAsBlob('{"a":{"b":{"c":2}}}')`, "different $: 2 | ∅"}, {"2", "0x1f8b", "invalid"},
	}},
}

var fieldOptions = []column{
	{name: "tolerance of a number", mysql: "DECIMAL(9,3)", cql: "decimal", field: "{type: decimal, tolerance: 0.01}", rows: []row{
		{"1.10", "1.11", match}, {"1.10", "1.09", match}, {"1.10", "1.111", "different $: 1.1 | 1.111"}, {"0", "null", "different $: 0 | ∅"},
	}},
	{name: "tolerance of a time", mysql: "DATETIME(3)", cql: "timestamp", field: "{type: timestamp, tolerance: 2s}", rows: []row{
		{"'2024-05-01 09:00:02'", "'2024-05-01 09:00Z'", match},
		{"'2024-05-01 09:00:02.001'", "'2024-05-01 09:00Z'", "different $: 2024-05-01T09:00:02.001Z | 2024-05-01T09:00:00Z"},
	}},
	{name: "tolerance in a list", mysql: "JSON", cql: "list<int>", field: "{type: list, of: int, tolerance: 1}", rows: []row{
		{"'[2,1]'", "[2,3]", match}, {"'[1,1]'", "[2,3]", "different $[1#2]: 1 | ∅; different $[3]: ∅ | 3"},
	}},
	{name: "ignore_case", mysql: "VARCHAR(9)", cql: "text", field: "{type: text, ignore_case: true}", rows: []row{
		{"'Straße'", "'STRASSE'", match}, {"'ÉA'", "'éa'", match}, {"'é'", "'e'", "different $: é | e"},
	}},
	{name: "trim", mysql: "VARCHAR(9)", cql: "text", field: "{type: text, trim: true}", rows: []row{
		{"' a b\t'", "'a b'", match}, {"'a b'", "'ab'", "different $: a b | ab"}, {"' '", "null", "different $:   | ∅"},
	}},
	{name: "ordered", mysql: "JSON", cql: "list<text>", field: "{type: list, of: text, ordered: true}", rows: []row{
		{`'["a","b"]'`, "['a','b']", match}, {`'["a","b"]'`, "['b','a']", "different $[0]: a | b; different $[1]: b | a"},
		{`'["a"]'`, "['a','b']", "different $[1]: ∅ | b"},
	}},
	{name: "mask", mysql: "VARCHAR(9)", cql: "text", field: "{type: int, mask: true}", rows: []row{
		same("'1'", match), {"'1'", "'2'", "different $: *** | ***"}, {"'1'", "null", "different $: *** | ∅"}, {"'1'", "'x'", "invalid $: *** | ***"},
	}},
	{name: "time of day", mysql: "TIME(3)", cql: "text", field: "time", rows: []row{
		{"'838:59:58.5'", "'838:59:58.500'", match}, {"'-00:00:00.3'", "'00:00:00'", match}, {"'-01:00:00.7'", "'-01:00:00'", match},
		{"'-01:00'", "'01:00'", "different $: -01:00:00 | 01:00:00"},
	}},
	{name: "map", mysql: "JSON", cql: "map<text, int>", field: "{type: map, of: int}", rows: []row{
		{`'{"b":2,"a":1,"c":null}'`, "{'a': 1, 'b': 2}", match}, {"'{}'", "null", match},
		{`'{"a":1}'`, "{'a': 2}", "different $[a]: 1 | 2"}, {"'[1]'", "null", "invalid $"},
	}},
	{
		name: "lists of objects within lists", mysql: "JSON", cql: "text",
		field: "{type: list, match: id, fields: {id: int, parts: {type: list, match: sku, fields: {sku: text, size: {fields: {w: int}}}}}}",
		rows: []row{
			{`'[{"id":1,"parts":[{"sku":"a"},{"sku":"b"}]},{"id":2}]'`, `'[{"id":2,"parts":[]},{"id":1,"parts":[{"sku":"b"},{"sku":"a"}]}]'`, match},
			{`'[{"id":1,"parts":[{"sku":"a","size":{"w":1}}]}]'`, `'[{"id":1,"parts":[{"sku":"a","size":{"w":2}}]}]'`, "different $[id=1].parts[sku=a].size.w: 1 | 2"},
			{
				`'[{"id":1,"parts":[{"sku":"a"}]},{"id":2}]'`, `'[{"id":1},{"id":2,"parts":[{"sku":"a"}]}]'`,
				`different $[id=1].parts[sku=a]: {"sku":"a","size":null} | ∅; different $[id=2].parts[sku=a]: ∅ | {"sku":"a","size":null}`,
			},
		},
	},
}

func TestConversions(t *testing.T) {
	t.Parallel()
	checkColumns(t, checktest.New(t), conversions)
}

func TestFieldOptions(t *testing.T) {
	t.Parallel()
	checkColumns(t, checktest.New(t), fieldOptions)
}
