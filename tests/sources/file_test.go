package sources_test

import (
	"bytes"
	"compress/gzip"
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/text/encoding/unicode"

	"crosscheck/internal/store"
	"crosscheck/job"
)

const (
	peopleTable = `CREATE TABLE person (id int PRIMARY KEY, full_name text, born date, tags text[]);
		INSERT INTO person VALUES (1, 'Zoë, "Z"', '1990-02-01', '{a,b}'), (2, 'Bo', NULL, '{c}')`
	peopleCSV  = "id,full_name,born,tags\n1,\"Zoë, \"\"Z\"\"\",1990-02-01,a|b\n2,Bo,,c\n"
	peopleJSON = `{"id": 1, "full_name": "Zoë, \"Z\"", "born": "1990-02-01", "tags": ["a", "b"]}` + "\n" + `{"id": "2", "fullName": "Bo", "born": "", "tags": ["c"]}` + "\n"
	peopleXML  = `<people>
<person id="1"><full-name>Zoë, "Z"</full-name><born>1990-02-01</born><tags>a</tags><tags>b</tags></person>
<person id="002"><full-name>Bo</full-name><born/><tags>c</tags></person>
</people>`
)

func (r rig) people(source string) {
	split := ""
	if strings.Contains(source, "csv") {
		split = `, map: {tags: {split: "|"}}`
	}
	r.configure(`model: {key: {id: int}, fields: {full_name: {type: text, mask: true}, born: date, tags: {type: list, of: text}}},
		source: {` + source + split + `}, target: {connection: pg, table: person}`)
}

func zipped(text string) string {
	var out bytes.Buffer
	w := gzip.NewWriter(&out)
	_, _ = w.Write([]byte(text))
	_ = w.Close()
	return out.String()
}

func utf16(text string) string {
	encoded, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(text)
	return encoded
}

func TestFilesAsPeopleSaveThem(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	r.Postgres.Exec(peopleTable)
	latin := strings.NewReplacer("ë", "\xeb").Replace
	for _, tc := range []struct{ name, options, content string }{
		{"plain.csv", "", peopleCSV},
		{"excel.csv", "", "\ufeffStaff list;;;\r\n;;;\r\n ID ;Full Name;Born;Tags;\r\n 1 ;\"Zoë, \"\"Z\"\"\"; 1990-02-01;a|b;\r\n;;;;\r\n\r\n2;Bo; ;c;\r\n"},
		{"unicode.txt", "format: csv", utf16("id\tfull_name\tborn\ttags\n1\t\"Zoë, \"\"Z\"\"\"\t1990-02-01\ta|b\n2\tBo\t\tc\n")},
		{"typed.csv", "", "id, full_name, born, tags\n1, \"Zoë, \"\"Z\"\"\", 1990-02-01, a|b\n2, Bo, , c\n"},
		{"latin.csv", "encoding: windows-1252", latin(peopleCSV)},
		{"unended.csv", "final_newline: false", strings.TrimSpace(peopleCSV)},
		{"unended.CSV.gz", "format: csv", zipped(strings.TrimSpace(peopleCSV))},
		{"plain.jsonl", "", peopleJSON},
		{"windows.ndjson.gz", "", zipped("\ufeff\r\n" + strings.ReplaceAll(peopleJSON, "\n", "\r\n\r\n"))},
		{"array.json", "", "[\n" + strings.Replace(peopleJSON, "\n", ",\n", 1) + "]"},
		{"plain.xml", "", peopleXML},
		{"latin.xml", "", `<?xml version="1.0" encoding="ISO-8859-1"?>` + latin(peopleXML)},
		{"wide.xml", "", utf16(`<?xml version="1.0" encoding="UTF-16"?>` + peopleXML)},
		{"deep.xml", "records: person", `<x:doc xmlns:x="urn:x" xmlns="urn:y" xmlns:i="http://www.w3.org/2001/XMLSchema-instance"><head/>` +
			strings.NewReplacer("born>", "x:born>", "<born/>", `<born i:nil="true"/>`, ">Bo<", ">\n  <![CDATA[Bo]]>\n<").Replace(peopleXML) + "</x:doc>"},
	} {
		r.write(tc.name, tc.content)
		r.people(strings.TrimSuffix("file: "+tc.name+", "+tc.options, ", "))
		require.Equal(t, store.Counts{Selected: 2, Match: 2}, r.Run(job.Request{Check: "c"}).Counts, tc.name)
	}
}

func TestABrokenFileIsAnErrorAndNoDeletion(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	r.Postgres.Exec(peopleTable)
	whole := zipped(peopleCSV)
	for name, cases := range map[string]map[string]string{
		"f.csv": {
			"":                                        "holds no records",
			"id,full_name,born,tags\n":                "holds no records",
			peopleCSV + "3,SECRET":                    "line 4: the row has 2 cells",
			peopleCSV + "3,SECRET,,ta":                "line 4: the last line has no line break",
			peopleCSV + `3,SECRET,,"a "`:              "line 4: the last line has no line break",
			peopleCSV + "3,\"SECRET":                  "line 4: extraneous or missing \"",
			peopleCSV + "3,SECRET,x,,y\n":             "line 4: the row has 5 cells",
			peopleCSV + "3,SECRET\xeb,,\n":            "line 4: the text is not UTF-8",
			whole[:len(whole)-4]:                      "line 4: the gzip data is cut short",
			"id,fulname,born,tags\n1,SECRET,,\n":      `has "full_name"; did you mean "fulname"?`,
			"id,ID,full_name,born,tags\n1,2,,,\n":     `line 1: the header names "ID" twice`,
			strings.ReplaceAll(peopleCSV, "\n", "\r"): "CR alone",
			"1,SECRET,,\n":                            "is a header",
			peopleCSV + strings.Repeat("x", 5<<20):    "line 4: a record is over 4 MiB",
		},
		"f.jsonl": {
			"\n": "holds no records",
			peopleJSON + `{"id": 3, "tags": ["SECRET`: "line 3: the JSON is cut short",
			peopleJSON + `{"id": SECRET}`:             "line 3: this is not valid JSON",
			peopleJSON + `{"id": 3, "id": 4}`:         "line 3: a JSON object has a key twice",
			peopleJSON + `"SECRET"`:                   "line 3: a record must be",
			`[{"id": 1}`:                              "line 1: the JSON is cut short",
			strings.Repeat(`{"id":`, 200):             "nested more than 100 deep",
		},
		"f.xml": {
			"<people/>": "holds no records",
			strings.TrimSuffix(peopleXML, "</people>"): "line 4: the XML is cut short",
			peopleXML[:140]: "line 3: the XML is cut short",
			strings.Replace(peopleXML, "Bo", "&SECRET;", 1):  "line 3: an & starts no known entity",
			strings.Replace(peopleXML, "\n", "<head/>\n", 1): "line 2: the root holds both <head> and <person>",
			strings.Replace(peopleXML, "</tags>", "</t>", 1): "line 2: an end tag does not match",
		},
	} {
		r.people("file: " + name)
		for content, want := range cases {
			r.write(name, content)
			_, err := r.Try(job.Request{Check: "c"})
			if assert.ErrorContains(t, err, want, name) {
				assert.NotContains(t, err.Error(), "SECRET")
			}
		}
	}
	assert.Empty(t, r.Open("c"))
	assert.Empty(t, r.staged())
}

func TestKeysAreFoundWhateverTheirSpelling(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	const odd = `"a ""b"".c; --"`
	r.Postgres.Exec(`CREATE TABLE t (n numeric, day date, at timestamptz, u uuid, b bytea, yes bool, x int, y int);
		INSERT INTO t VALUES (7.5, '2024-02-01', '2024-02-01 09:00:00.5Z', 'a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11', '\x00ff', true, 1, 2)`)
	r.write("f.csv", "n,day,at,u,b,yes,x,y\n007.50,1/2/2024,2024-02-01 10:00:00.500,A0EEBC99-9C0B-4EF8-BB6D-6BB9BD380A11,00FF,TRUE,1,2\n"+
		"8,2024-02-01,2024-02-01 10:00,A0EEBC99-9C0B-4EF8-BB6D-6BB9BD380A11,00,0,1,2\n")
	r.configure(`model: {key: {n: decimal, day: date, at: timestamp, u: uuid, b: bytes, yes: bool}, fields: {'` + odd + `': int, xmin: int}},
		source: {file: f.csv, zone: Europe/Berlin, map: {day: {format: "%d/%m/%Y"}, b: {format: hex}, '` + odd + `': x, xmin: y}},
		target: {connection: pg, table: t, map: {'` + odd + `': x, xmin: y}}`)
	assert.Equal(t, store.Counts{Selected: 2, Match: 1, Invalid: 1}, r.Run(job.Request{Check: "c"}).Counts)
	assert.Contains(t, r.Open("c")[0].Key, "line 3: 2024-02-01")
	key := "7.5,2024-02-01,2024-02-01T09:00:00.5Z,a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11,0x00ff,true"
	assert.Equal(t, store.Counts{Selected: 1, Match: 1}, r.Run(job.Request{Check: "c", Keys: []string{key}}).Counts)
}

func TestNestedFieldsAndWrongShapes(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	r.Postgres.Exec(`CREATE TABLE t (id int, doc jsonb);
		INSERT INTO t SELECT id, '{"city": "Oslo", "phones": [{"kind": "home", "number": 1}]}' FROM generate_series(1, 3) id`)
	r.write("f.xml", `<all>
		<p><ref><id>1</id></ref><home><city>Oslo</city></home><phones><phone kind="home"><number> 1 </number></phone></phones></p>
		<p><ref><id>2</id></ref><home><city>Oslo</city><city>Bergen</city></home><phones><phone kind="home" number="1"/></phones></p>
		<p><ref><id>3</id></ref><home><city>Oslo</city></home><phones/></p></all>`)
	r.configure(`model: {key: {id: int}, fields: {city: text, phones: {type: list, fields: {kind: text, number: int}}}},
		source: {file: f.xml, map: {id: ref.id, city: home.city, phones: phones.phone}},
		target: {connection: pg, table: t, map: {city: doc.city, phones: doc.phones}}`)
	assert.Equal(t, store.Counts{Selected: 3, Match: 1, Invalid: 1, Different: 1}, r.Run(job.Request{Check: "c"}).Counts)
}

func TestAFileIsPinnedByItsContent(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	r.Postgres.Exec(peopleTable)
	r.write("f.csv", peopleCSV+"3,Cy,,\n")
	r.people("file: f.csv")
	assert.Contains(t, r.CLI(1, "run", "c").Stderr.String(), "staged")
	assert.NotContains(t, r.CLI(1, "run", "c").Stderr.String(), "staged", "an unchanged file is not loaded again")

	start := func() *store.Run {
		run, err := r.Engine().Start(t.Context(), job.Request{Check: "c", Settle: "2s"})
		require.NoError(t, err)
		_, err = r.Engine().Interrupt(t.Context(), run.ID)
		require.NoError(t, err)
		r.people("file: f.csv")
		return run
	}
	first := start()
	r.write("f.csv", peopleCSV)
	changed := r.Run(job.Request{Check: "c"})
	assert.NotEqual(t, first.ID, changed.ID)
	assert.Len(t, r.staged(), 2)

	r.Postgres.Exec(`UPDATE crosscheck.staged SET used_at = now() - interval '25 hours'`)
	require.NoError(t, r.Engine().Store.Prune(t.Context(), r.Engine().Config.Store.Retention))
	require.Len(t, r.staged(), 1, "only the unfinished run's copy stays")

	// A process that has neither the file nor any file source goes on with it.
	require.NoError(t, os.Remove(r.path("f.csv")))
	r.people("connection: pg, table: person")
	_, err := r.Engine().Resume(t.Context(), "c", first.ID)
	require.NoError(t, err)
	resumed, err := r.Engine().Wait(t.Context(), first.ID, nil)
	require.NoError(t, err)
	assert.Equal(t, store.Counts{Selected: 3, Match: 2, Missing: 1}, resumed.Counts)
}

func TestAReportUserCannotReadACopy(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	r.Postgres.Exec(peopleTable)
	r.write("f.csv", peopleCSV)
	r.people("file: f.csv")
	r.Run(job.Request{Check: "c"})
	table := r.staged()[0]

	tx, err := r.Postgres.Pool.Begin(t.Context())
	require.NoError(t, err)
	defer tx.Rollback(t.Context()) //nolint:errcheck // It only ends the role.
	visible := func() (n int) {
		require.NoError(t, tx.QueryRow(t.Context(), `SELECT (SELECT count(*) FROM crosscheck.`+table+`) +
			(SELECT count(*) FROM pg_stats WHERE tablename = $1)`, table).Scan(&n))
		return n
	}
	assert.Positive(t, visible())
	_, err = tx.Exec(t.Context(), "SET LOCAL ROLE pg_read_all_data")
	require.NoError(t, err)
	assert.Zero(t, visible())
}

func TestAnEmptyListDoesNotHideASlipInAPath(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	r.Postgres.Exec(`CREATE TABLE t (id int, names text[]); INSERT INTO t VALUES (1, '{Ann}'), (2, '{}')`)
	r.write("f.jsonl", `{"id": 1, "cast": [{"name": "Ann"}]} {"id": 2, "cast": []}`)
	const check = `model: {key: {id: int}, fields: {names: {type: list, of: text}}}, target: {connection: pg, table: t}, source: {file: f.jsonl, map: `
	r.configure(check + `{names: cast.title}}`)
	_, err := r.Try(job.Request{Check: "c"})
	require.ErrorContains(t, err, `has "cast.title"`)
	r.configure(check + `{names: cast.name}}`)
	assert.Equal(t, store.Counts{Selected: 2, Match: 2}, r.Run(job.Request{Check: "c"}).Counts)
}
