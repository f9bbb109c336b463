package cassandra

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"crosscheck/model"
)

const someUUID, someTimeUUID = "123e4567-e89b-42d3-a456-426614174000", "50554d6e-29bb-11e5-b345-feff819cdc9f"

// typeCase holds CQL literals of one type, each followed by the text that it reads as.
type typeCase struct {
	cqlType string
	kind    model.Kind
	values  []string
}

var scalarCases = []typeCase{
	{"ascii", model.Text, []string{"'a b '", "a b ", "''", ""}},
	{"text", model.Text, []string{"'żółw 🐢'", "żółw 🐢", "''", "", "blobAsText(0x610062)", "a\x00b"}},
	{"blob", model.Bytes, []string{"0x00ff80", "0x00ff80", "0x", "0x"}},
	{"tinyint", model.Int, []string{"-128", "-128", "127", "127"}},
	{"smallint", model.Int, []string{"-32768", "-32768", "32767", "32767"}},
	{"int", model.Int, []string{"-2147483648", "-2147483648", "0", "0", "blobAsInt(0x)", "null"}},
	{"bigint", model.Int, []string{"-9223372036854775808", "-9223372036854775808", "9007199254740993", "9007199254740993"}},
	{"varint", model.Int, []string{"-129", "-129", "128", "128", "9223372036854775808", "9223372036854775808", "-99999999999999999999999", "-99999999999999999999999"}},
	{"decimal", model.Number, []string{"7.50", "7.50", "-0.001", "-0.001", "1E+5", "1e5", "1200", "1200", "0.00", "0.00", "1E-500", "1e-500", "-12345678901234567890.123", "-12345678901234567890.123"}},
	{"float", model.Number, []string{"0.1", "0.1", "16777216", "16777216", "NaN", "NaN", "-Infinity", "-Infinity"}},
	{"double", model.Number, []string{"0.1", "0.1", "1e21", "1000000000000000000000", "NaN", "NaN", "Infinity", "Infinity"}},
	{"boolean", model.Bool, []string{"true", "true", "false", "false"}},
	{"timestamp", model.Instant, []string{"'2024-11-03 01:30:00.123+0300'", "2024-11-02T22:30:00.123Z", "-1", "1969-12-31T23:59:59.999Z"}},
	{"date", model.Date, []string{"'2024-02-29'", "2024-02-29", "'1969-12-31'", "1969-12-31"}},
	{"time", model.Time, []string{"'23:59:59.999999999'", "23:59:59.999999999", "'00:00:00'", "00:00:00"}},
	{"uuid", model.UUID, []string{someUUID, someUUID}},
	{"timeuuid", model.UUID, []string{someTimeUUID, someTimeUUID}},
	{"inet", model.Text, []string{"'10.0.0.1'", "10.0.0.1", "'2001:db8:0:0:0:0:0:1'", "2001:db8::1"}},
}

var frozenCases = []typeCase{
	{"frozen<list<int>>", model.List, []string{"[]", "[]", "[2, 1, 2]", "[2,1,2]"}},
	{"frozen<map<text, int>>", model.Map, []string{"{'': 1, 'b': 2}", `{"":1,"b":2}`}},
	{"tuple<int, text>", model.List, []string{"(1, 'a')", `[1,"a"]`, "(null, null)", "[null,null]"}},
	{`frozen<"Odd, <name>">`, model.Map, []string{`{"A b": 1, c: ''}`, `{"A b":1,"c":""}`, `{c: 'x'}`, `{"A b":null,"c":"x"}`}},
}

var otherCases = []typeCase{
	{"duration", model.Text, []string{"1y2mo3d4h5m6s7ms8us9ns", "1y2mo3d4h5m6s7ms8us9ns", "-90m", "-1h30m", "0s", "0s", "2000000h", "2000000h"}},
	{"list<text>", model.List, []string{"['b', '', 'b']", `["b","","b"]`, "[]", "null"}},
	{"set<int>", model.List, []string{"{2, -1}", "[-1,2]"}},
	{"map<blob, frozen<list<date>>>", model.Map, []string{"{0x01: ['2020-01-01'], 0x02: []}", `{"0x01":["2020-01-01"],"0x02":[]}`}},
	{"tuple<int, tuple<text, boolean>, list<int>>", model.List, []string{"(1, ('a', true), [3])", `[1,["a",true],[3]]`, "(1)", "[1,null,null]"}},
	{"outer", model.Map, []string{`{inner: {"A b": 1}, tags: {'x'}}`, `{"inner":{"A b":1,"c":null},"tags":["x"]}`}},
	{"list<frozen<outer>>", model.List, []string{"[{tags: {}}]", `[{"inner":null,"tags":[]}]`}},
}

func vectorCases() []typeCase {
	cases := []typeCase{
		{"vector<vector<int, 2>, 2>", model.List, []string{"[[1, 2], [3, 4]]", "[[1,2],[3,4]]"}},
		{"vector<text, 2>", model.List, []string{"['" + strings.Repeat("x", 200) + "', 'a']", `["` + strings.Repeat("x", 200) + `","a"]`}},
		{"list<frozen<vector<float, 1>>>", model.List, []string{"[[0.5]]", "[[0.5]]"}},
	}
	for _, c := range scalarCases {
		element := c.values[1]
		if !numeric(c.kind) && c.kind != model.Bool {
			element = `"` + element + `"`
		}
		cases = append(cases, typeCase{
			"vector<" + c.cqlType + ", 2>", model.List,
			[]string{"[" + c.values[0] + ", " + c.values[0] + "]", "[" + element + "," + element + "]"},
		})
	}
	return cases
}

var userTypeSchema = []string{
	`CREATE TYPE "Odd, <name>" ("A b" int, c text)`,
	`CREATE TYPE outer (inner frozen<"Odd, <name>">, tags frozen<set<text>>)`,
}

func TestEveryTypeReadsExactly(t *testing.T) {
	t.Parallel()
	f := newFixture(t, userTypeSchema...)
	cases := slices.Concat(scalarCases, frozenCases, otherCases)
	if f.Major() >= 5 {
		cases = append(cases, vectorCases()...)
	}
	columns, definitions := []string{"id"}, ""
	for i, c := range cases {
		columns = append(columns, fmt.Sprintf("c%d", i))
		definitions += fmt.Sprintf(", c%d %s", i, c.cqlType)
	}
	f.Exec("CREATE TABLE every (id int PRIMARY KEY" + definitions + ")")
	const count = 8 // More than any case has values, so that the last row is all nulls.
	f.Exec("INSERT INTO every (id) VALUES (?)", count-1)
	for i, c := range cases {
		for id := range len(c.values) / 2 {
			f.Exec(fmt.Sprintf("INSERT INTO every (id, c%d) VALUES (%d, %s)", i, id, c.values[2*id]))
		}
	}

	table := f.table("every", columns...)
	r := f.open(table, 0)
	found := get(t, r, firstIDs(count)...)
	require.Len(t, found, count)
	for _, record := range found {
		id := int(record.Row.Items[0].I)
		for i, c := range cases {
			want, got := "null", record.Row.Items[i+1]
			if 2*id < len(c.values) {
				want = c.values[2*id+1]
			}
			assert.Equal(t, want, got.String(), c.cqlType)
			assert.Equal(t, want == "null", got.Kind == model.Null, c.cqlType)
			if described := table.Columns[i+1].Type; id == 0 {
				assert.Equal(t, []any{c.kind, c.kind, described.Prec}, []any{described.Kind, got.Kind, got.Prec}, c.cqlType)
			}
		}
	}
	scanned, _ := sweep(t, r, 100)
	assert.ElementsMatch(t, found.texts(), scanned.texts())
}

// Whatever a scan reports as a key must find the same row again, and hash to the
// server's token.
func TestEveryKeyTypeIsFoundAgain(t *testing.T) {
	t.Parallel()
	f := newFixture(t, userTypeSchema[0])
	cases := slices.Concat(scalarCases, frozenCases)
	var (
		columns, definitions []string
		positions            []int
	)
	for i, c := range cases {
		columns, positions = append(columns, fmt.Sprintf("c%d", i)), append(positions, i)
		definitions = append(definitions, fmt.Sprintf("c%d %s", i, c.cqlType))
	}
	list := strings.Join(columns, ", ")
	for name, key := range map[string]string{"partitioned": "(" + list + ")", "clustered": list} {
		f.Exec("CREATE TABLE " + name + " (" + strings.Join(definitions, ", ") + ", PRIMARY KEY (" + key + "))")
		const count = 7
		for row := range count {
			values := []string{"'first'"} // A lone partition key cannot be empty.
			for _, c := range cases[1:] {
				values = append(values, c.values[2*row%len(c.values)])
			}
			f.Exec("INSERT INTO " + name + " (" + list + ") VALUES (" + strings.Join(values, ", ") + ")")
		}
		r := f.open(f.table(name, columns...), positions...)
		scanned, _ := sweep(t, r, 1, unevenRing(t))
		require.Len(t, scanned, count)
		for _, record := range scanned {
			assert.Equal(t, []string{record.Row.String()}, get(t, r, record.Row.Items).texts(), name)
		}
	}
}

func TestImpossibleKeysFindNothing(t *testing.T) {
	t.Parallel()
	f := newFixture(t, "CREATE TABLE keyed (a ascii, b tinyint, c timeuuid, d timestamp, e text, f inet, PRIMARY KEY (a, b, c, d, e, f))")
	f.Exec("INSERT INTO keyed (a, b, c, d, e, f) VALUES ('a', 1, " + someTimeUUID + ", 0, '', '10.0.0.1')")
	r := f.open(f.table("keyed", "a", "b", "c", "d", "e", "f"), 0, 1, 2, 3, 4, 5)
	stored, _ := sweep(t, r, 10)
	good, long := stored[0].Row.Items, strings.Repeat("x", 70_000)
	var addresses [][]model.Value
	for column, values := range [][]model.Value{
		address("", "é", long, 1, model.Value{}),
		address(257, number("1.5"), number("1e30"), number("NaN"), "1", model.Value{}),
		address(model.Value{Kind: model.UUID, B: make([]byte, 16)}, model.Value{Kind: model.UUID}),
		address(model.Value{Kind: model.Instant, Nanos: 1000}, model.Value{Kind: model.Instant, I: 1 << 61}),
		address("\xff", long, model.Value{}, model.InvalidOf("broken")),
		address("nowhere", ""),
	} {
		for _, value := range values {
			addresses = append(addresses, slices.Replace(slices.Clone(good), column, column+1, value))
		}
	}
	assert.Empty(t, get(t, r, addresses...))
	assert.Len(t, get(t, r, append(addresses, good, good)...), 1)
}

func TestDecimalKeysAreFoundAtAnyScale(t *testing.T) {
	t.Parallel()
	f := newFixture(t, "CREATE TABLE price (p decimal, c decimal, n int, PRIMARY KEY (p, c, n))")
	f.Exec("INSERT INTO price (p, c, n) VALUES (7.5000, 1.0, 1)")
	f.Exec("INSERT INTO price (p, c, n) VALUES (7.5000, 1.00, 2)")
	f.Exec("INSERT INTO price (p, c, n) VALUES (100, 2, 3)")
	r := f.open(join(f.table("price", "p", "c"), f.table("price", "n"), "p=p", "c=c"), 0, 1)
	found := get(t, r, address(number("7.5"), 1), address(number("7.50"), number("1.0")), address(100, 2), address(number("7.5001"), 1))
	assert.ElementsMatch(t, []string{"[7.5000,1.0,[[1],[2]]]", "[100,2,[[3]]]"}, found.texts())
}

func TestCountersAndAlteredTypes(t *testing.T) {
	t.Parallel()
	f := newFixture(t, "CREATE TABLE hits (id int PRIMARY KEY, n counter)",
		"CREATE TYPE point (x int)", "CREATE TABLE place (id int PRIMARY KEY, at frozen<point>)")
	f.Exec("UPDATE hits SET n = n - 3 WHERE id = 1")
	assert.Equal(t, []string{"[1,-3]"}, get(t, f.open(f.table("hits", "id", "n"), 0), address(1)).texts())

	f.Exec("INSERT INTO place (id, at) VALUES (0, {x: 1})")
	before := f.open(f.table("place", "id", "at"), 0)
	f.Exec("ALTER TYPE point ADD y int")
	f.Exec("INSERT INTO place (id, at) VALUES (1, {x: 2, y: 3})")
	after := f.open(f.table("place", "id", "at"), 0)
	assert.ElementsMatch(t, []string{`[0,{"x":1}]`, `[1,{"x":2}]`}, get(t, before, firstIDs(2)...).texts())
	assert.ElementsMatch(t, []string{`[0,{"x":1}]`, `[1,{"x":2,"y":3}]`}, get(t, after, firstIDs(2)...).texts())
}
