package report_test

import (
	"bytes"
	"encoding/csv"
	"encoding/json"
	"fmt"
	"io"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"crosscheck/internal/report"
	"crosscheck/internal/store"
	"crosscheck/model"
)

func (f fixture) export(t *testing.T, format report.Format) (string, report.Exported) {
	out := bytes.NewBuffer(format.Header())
	done, err := f.Export(f.ctx, out, report.Filter{Check: "c"}, format)
	require.NoError(t, err)
	return out.String(), done
}

func TestExportsHoldEachRecordOnceAcrossBatches(t *testing.T) {
	t.Parallel()
	const entities = 1500
	f, all := newFixture(t), verdicts{}
	for i := range entities {
		all[model.Key(fmt.Sprint(i))] = []store.Finding{finding("different", "a"), finding("different", "b"), finding("different", "c")}
	}
	f.judge(t, "c", all)
	f.judge(t, "other", verdicts{"x": {finding("missing", "")}})
	f.judge(t, "c", verdicts{"0": nil})
	for format, want := range map[report.Format]int{report.JSONLines: 3 * (entities - 1), report.CSV: 3 * (entities - 1), report.Keys: entities - 1} {
		text, done := f.export(t, format)
		lines := map[string]bool{}
		for line := range strings.Lines(text[len(format.Header()):]) {
			lines[line] = true
		}
		require.Len(t, lines, want, format)
		require.EqualValues(t, want, done.Records, format)
	}

	reader, closed := io.Pipe()
	require.NoError(t, reader.Close())
	_, err := f.Export(f.ctx, closed, report.Filter{Check: "c"}, report.CSV)
	require.ErrorIs(t, err, io.ErrClosedPipe)
}

func TestValuesStayText(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	for value, cell := range map[string]string{
		"=cmd()": "'=cmd()", "+1": "'+1", "-1": "'-1", "@a": "'@a", "\t=1": "'\t=1", "\r=1": "'\r=1", "  =1": "'  =1", "'a": "''a",
		"<script>": "<script>", "a,\"b\"\n=c": "a,\"b\"\n=c", "1-1": "1-1", "": "",
	} {
		f.exec(t, `TRUNCATE discrepancy`)
		f.judge(t, "c", verdicts{"=key": {finding("different", "f", &value, nil)}})
		text, _ := f.export(t, report.CSV)
		rows, err := csv.NewReader(strings.NewReader(text)).ReadAll()
		require.NoError(t, err)
		require.Equal(t, []string{"'=key", "different", "f", "f", cell, ""}, rows[1][2:8])
		require.Contains(t, text, `",,"",`, "null is bare, and empty text is quoted")

		var d report.Discrepancy
		text, _ = f.export(t, report.JSONLines)
		require.NoError(t, json.Unmarshal([]byte(text), &d))
		require.Equal(t, []*string{&value, nil}, []*string{d.SourceValue, d.TargetValue})
	}
}

func TestKeysAreExactAndStrayOnesAreCounted(t *testing.T) {
	t.Parallel()
	f, missing := newFixture(t), []store.Finding{finding("missing", "")}
	text := func(s string) []model.Value { return []model.Value{{Kind: model.Text, B: []byte(s)}} }
	long := strings.Repeat("k", 900)
	f.judge(t, "c", verdicts{
		model.KeyOf(text("a\x00")): missing, model.KeyOf(text(long + "1")): missing, model.KeyOf(text(long + "2")): missing,
		model.StrayKey(model.Target, text("007"), text("007")): missing,
	})
	lines, done := f.export(t, report.Keys)
	require.Equal(t, `"a\x00"`+"\n"+long+"1\n"+long+"2\n", lines)
	require.Equal(t, report.Exported{Records: 3, Stray: 1}, done)
}

func TestAnyKeyFitsOnALine(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		key := rapid.OneOf(rapid.String(), rapid.StringMatching(`["\\ \r\na]*`), rapid.Map(rapid.SliceOf(rapid.Byte()), func(b []byte) string { return string(b) })).Draw(t, "key")
		line := report.KeyLine(key)
		require.False(t, strings.ContainsAny(line, "\r\n\ufeff") || strings.TrimSpace(line) == "")
		require.Equal(t, key, report.ParseKeyLine(line))
	})
}
