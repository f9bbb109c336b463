package values_test

import (
	"encoding/base64"
	"encoding/json"
	"fmt"
	"math"
	"math/rand/v2"
	"strconv"
	"strings"
	"time"
)

// family is a range of values, with the column types that can hold all of them.
type family struct {
	name, field string
	draw        func(*rand.Rand) string
	// mysql and cql give each side's carriers. One whose type starts with a server's
	// name and a colon exists only there.
	mysql, cql []carrier
}

// carrier is a column type, with the literal that writes a value to it, and the map
// entry that reads it, in which $ is the column.
type carrier struct {
	columnType string
	literal    func(string) string
	entry      string
}

func carriers(literal func(string) string, columnTypes ...string) (all []carrier) {
	for _, columnType := range columnTypes {
		all = append(all, carrier{columnType, literal, ""})
	}
	return all
}

func bare(v string) string     { return v }
func cqlText(v string) string  { return "'" + strings.ReplaceAll(v, "'", "''") + "'" }
func cqlBlob(v string) string  { return fmt.Sprintf("0x%x", v) }
func sqlBytes(v string) string { return fmt.Sprintf("x'%x'", v) }
func sqlText(v string) string  { return "CONVERT(" + sqlBytes(v) + " USING utf8mb4)" }

func jsonString(v string) string {
	quoted, _ := json.Marshal(v) //nolint:errchkjson // A string always marshals.
	return string(quoted)
}

func then(first, second func(string) string) func(string) string {
	return func(v string) string { return second(first(v)) }
}

func wrap(format string) func(string) string {
	return func(v string) string { return fmt.Sprintf(format, v) }
}

// inSQL and inCQL add to some carriers those that hold the value within a JSON document.
func inSQL(member func(string) string, more ...[]carrier) []carrier {
	return join(append(more, []carrier{{"JSON", then(then(member, wrap(`{"v": %s}`)), sqlText), "$.v"}})...)
}

func inCQL(member func(string) string, more ...[]carrier) []carrier {
	document := then(member, wrap(`{"v":%s}`))
	return join(append(more, []carrier{{"text", then(document, cqlText), "$.v"}, {"blob", then(document, cqlBlob), "$.v"}})...)
}

func join(lists ...[]carrier) (all []carrier) {
	for _, list := range lists {
		all = append(all, list...)
	}
	return all
}

// often returns one of the edges for every third value.
func often(draw func(*rand.Rand) string, edges ...string) func(*rand.Rand) string {
	return func(r *rand.Rand) string {
		if r.IntN(3) == 0 {
			return edges[r.IntN(len(edges))]
		}
		return draw(r)
	}
}

func between(lo, hi int64) func(*rand.Rand) string {
	spell := func(n int64) string { return strconv.FormatInt(n, 10) }
	return often(func(r *rand.Rand) string { return spell(lo + int64(r.Uint64N(uint64(hi-lo)))) }, spell(lo), spell(hi))
}

func textOf(alphabet string) func(*rand.Rand) string {
	return func(r *rand.Rand) string {
		letters, text := []rune(alphabet), make([]rune, r.IntN(12))
		for i := range text {
			text[i] = letters[r.IntN(len(letters))]
		}
		return strings.TrimRight(string(text), " ")
	}
}

func bytesOf(n int) func(*rand.Rand) string {
	return func(r *rand.Rand) string {
		content := make([]byte, n)
		for i := range content {
			content[i] = byte(r.UintN(256))
		}
		return string(content)
	}
}

func timeOf(layout string, fromYear, toYear int) func(*rand.Rand) string {
	from, to := time.Date(fromYear, 1, 2, 0, 0, 0, 0, time.UTC).UnixMicro(), time.Date(toYear, 1, 1, 0, 0, 0, 0, time.UTC).UnixMicro()
	return func(r *rand.Rand) string { return time.UnixMicro(from + r.Int64N(to-from)).UTC().Format(layout) }
}

func retime(spell func(time.Time) string) func(string) string {
	return func(v string) string {
		t, _ := time.Parse(time.DateTime, v)
		return spell(t)
	}
}

var (
	millis  = retime(func(t time.Time) string { return strconv.FormatInt(t.UnixMilli(), 10) })
	micros  = retime(func(t time.Time) string { return strconv.FormatInt(t.UnixMicro(), 10) })
	rfc3339 = retime(func(t time.Time) string {
		return t.In(time.FixedZone("", -9000)).Format("2006-01-02T15:04:05.000000Z07:00")
	})
	undash = strings.NewReplacer("-", "").Replace

	sqlNumeral, cqlNumeral = carriers(sqlText, "VARCHAR(400)"), carriers(cqlText, "text")
	cqlTimestamps          = inCQL(then(rfc3339, jsonString), carriers(millis, "timestamp"), carriers(cqlText, "text"),
		[]carrier{{"bigint", millis, "{from: $, format: epoch_ms}"}, {"varint", micros, "{from: $, format: epoch_us}"}})
)

func drawFloat(bits int) func(*rand.Rand) string {
	return often(func(r *rand.Rand) string {
		return strconv.FormatFloat(r.NormFloat64()*math.Pow10(r.IntN(bits*2)-bits), 'e', -1, bits)
	}, "0e0", "1e-1", "1.6777216e7")
}

var families = []family{
	{
		"small", "int", between(0, 127),
		inSQL(bare, sqlNumeral, carriers(bare, "TINYINT", "TINYINT(1)", "SMALLINT", "MEDIUMINT UNSIGNED", "INT ZEROFILL", "BIT(7)", "DECIMAL(9,2) ZEROFILL", "FLOAT", "DOUBLE")),
		inCQL(bare, cqlNumeral, carriers(bare, "tinyint", "smallint", "int", "bigint", "varint", "decimal", "float", "double")),
	},
	{"year", "int", between(1901, 2155), carriers(bare, "YEAR"), inCQL(bare, carriers(bare, "smallint", "int"))},
	{"signed", "int", between(math.MinInt32, math.MaxInt32), carriers(bare, "INT", "BIGINT"), inCQL(jsonString, carriers(bare, "int", "bigint", "double"))},
	{
		"long", "int", between(math.MinInt64, math.MaxInt64),
		inSQL(bare, sqlNumeral, carriers(bare, "BIGINT", "DECIMAL(25,3)")), inCQL(bare, cqlNumeral, carriers(bare, "bigint", "varint", "decimal")),
	},
	{
		"unsigned", "int", often(func(r *rand.Rand) string { return strconv.FormatUint(r.Uint64(), 10) }, "0", "18446744073709551615"),
		inSQL(bare, carriers(bare, "BIGINT UNSIGNED", "BIT(64)", "DECIMAL(65)")), inCQL(bare, cqlNumeral, carriers(bare, "varint", "decimal")),
	},
	{
		"decimal", "decimal", often(func(r *rand.Rand) string { return fmt.Sprintf("%d.%012d", r.Int64()-1<<62, r.Int64N(1e12)) }, "0.00", "-0.5", "100"),
		inSQL(jsonString, sqlNumeral, carriers(bare, "DECIMAL(40,15)")), inCQL(bare, cqlNumeral, carriers(bare, "decimal")),
	},
	{"single", "float", drawFloat(32), carriers(bare, "FLOAT", "DOUBLE"), inCQL(bare, cqlNumeral, carriers(bare, "float", "double", "decimal"))},
	{"double", "float", drawFloat(64), join(sqlNumeral, carriers(bare, "DOUBLE")), inCQL(bare, cqlNumeral, carriers(bare, "double", "decimal"))},
	{
		"bool", "bool", func(r *rand.Rand) string { return strconv.FormatBool(r.IntN(2) == 0) },
		inSQL(bare, carriers(bare, "BOOL", "BIT(1)"), carriers(sqlText, "ENUM('true','false')")),
		inCQL(bare, cqlNumeral, carriers(bare, "boolean"), carriers(strings.NewReplacer("true", "1", "false", "0").Replace, "tinyint")),
	},
	{
		"unicode", "text", textOf("aA é\u0301ß\x00\n\"'\\%美🌈\ufffd"),
		inSQL(jsonString, carriers(sqlText, "CHAR(12)", "VARCHAR(12)", "TINYTEXT", "TEXT", "MEDIUMTEXT", "LONGTEXT", "TEXT CHARACTER SET utf16", "VARBINARY(48)", "BLOB")),
		inCQL(jsonString, carriers(cqlText, "text"), carriers(cqlBlob, "blob")),
	},
	{"latin", "text", textOf("aZ é€ÿ"), carriers(sqlText, "CHAR(12) CHARACTER SET latin1", "TEXT CHARACTER SET utf8mb3"), carriers(cqlText, "varchar")},
	{"ascii", "text", textOf("aZ 0'~"), carriers(sqlText, "VARCHAR(12) CHARACTER SET ascii"), carriers(cqlText, "ascii")},
	{
		"inet", "text", often(func(r *rand.Rand) string { return fmt.Sprintf("2001:db8::%x", 1+r.IntN(0xffff)) }, "2001:db8:1:2:3:4:5:6"),
		carriers(sqlText, "VARCHAR(45)", "mariadb:INET6"), carriers(cqlText, "inet"),
	},
	{
		"milli", "timestamp", timeOf("2006-01-02 15:04:05.000", 1970, 2038),
		inSQL(jsonString, carriers(sqlText, "DATETIME", "DATETIME(1)", "DATETIME(3)", "TIMESTAMP", "TIMESTAMP(3)", "TIMESTAMP(6)", "CHAR(30)")), cqlTimestamps,
	},
	{"micro", "timestamp", timeOf("2006-01-02 15:04:05.000000", 1000, 9999), carriers(sqlText, "DATETIME", "DATETIME(6)"), cqlTimestamps},
	{
		"date", "date", timeOf(time.DateOnly, 1000, 9999), inSQL(jsonString, carriers(sqlText, "DATE", "DATETIME", "CHAR(10)")),
		inCQL(jsonString, carriers(cqlText, "date", "text"), carriers(then(wrap("%s 00:00:00"), millis), "timestamp")),
	},
	{"time", "time", timeOf("15:04:05.000000", 2000, 2001), inSQL(jsonString, carriers(sqlText, "TIME", "TIME(6)")), inCQL(jsonString, carriers(cqlText, "time", "text"))},
	{
		"uuid", "uuid", func(r *rand.Rand) string {
			return fmt.Sprintf("%08x-%04x-1%03x-a%03x-%012x", r.Uint32(), r.IntN(1<<16), r.IntN(1<<12), r.IntN(1<<12), r.Int64N(1<<48))
		},
		inSQL(jsonString, carriers(sqlText, "CHAR(36)", "mariadb:UUID"), carriers(then(strings.ToUpper, sqlText), "VARCHAR(36)"),
			carriers(then(undash, sqlText), "CHAR(32)"), carriers(then(undash, wrap("0x%s")), "BINARY(16)")),
		inCQL(jsonString, carriers(bare, "uuid", "timeuuid"), carriers(cqlText, "text"), carriers(then(undash, wrap("0x%s")), "blob")),
	},
	{
		"bytes", "bytes", bytesOf(8), carriers(sqlBytes, "BINARY(8)", "VARBINARY(9)", "TINYBLOB", "BLOB", "MEDIUMBLOB", "LONGBLOB", "BIT(64)"),
		inCQL(func(v string) string { return `"` + base64.StdEncoding.EncodeToString([]byte(v)) + `"` },
			[]carrier{{"blob", cqlBlob, ""}, {"text", wrap("'%X'"), "{from: $, format: hex}"}}),
	},
	{
		"point", "text", func(r *rand.Rand) string { return fmt.Sprintf("POINT(%d %d)", r.IntN(90), r.IntN(90)) },
		[]carrier{{"GEOMETRY", wrap("ST_GeomFromText('%s')"), `{sql: "ST_AsText($)"}`}}, carriers(cqlText, "text"),
	},
	{
		"json", "json", func(r *rand.Rand) string {
			return fmt.Sprintf(`{"zz": [%d, 1.50, null], "a": {"s": %s}}`, r.Int64(), jsonString(textOf("a<é\"🌈")(r)))
		},
		inSQL(bare, carriers(sqlText, "JSON", "TEXT", "BLOB")), inCQL(bare, carriers(cqlText, "text"), carriers(cqlBlob, "blob")),
	},
	{
		"list", "{type: list, of: int}", func(r *rand.Rand) string { return fmt.Sprintf("%d,%d", 4+r.IntN(3), 1+r.IntN(3)) },
		inSQL(wrap("[%s]"), carriers(sqlText, "SET('1','2','3','4','5','6')"), []carrier{{"TEXT", sqlText, `{from: $, split: ","}`}}),
		inCQL(wrap("[%s]"), carriers(wrap("[%s]"), "list<int>", "frozen<list<bigint>>", "cassandra5:vector<int, 2>"),
			carriers(wrap("{%s}"), "set<varint>"), carriers(wrap("(%s)"), "tuple<int, smallint>")),
	},
	{
		"map", "{type: map, of: int}", between(-999, 999), inSQL(wrap(`{"k": %s}`)),
		inCQL(wrap(`{"k": %s}`), carriers(wrap("{'k': %s}"), "map<text, int>", "frozen<map<ascii, decimal>>"), carriers(wrap("{k: %s}"), "boxed", "frozen<boxed>")),
	},
}
