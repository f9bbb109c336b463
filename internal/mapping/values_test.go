package mapping

import (
	"encoding/json"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"crosscheck/model"
	"crosscheck/readers"
)

func canonicalOf(text string) model.Value {
	var w Walker
	return w.canonical(&model.Value{Kind: model.JSON, B: []byte(text)})
}

func FuzzJSON(f *testing.F) {
	for _, seed := range []string{
		`{"b": [1.0, -0, 1e2, "\u00e9\n"], "a": {}}`, `"\ud800"`, `{"a":1,"\u0061":2}`, "", " ", "[", "[1,]", "1 2", "1e999999", `{"a"}`, "\xff", "nul",
		strings.Repeat("[", maxDepth+1) + strings.Repeat("]", maxDepth+1),
	} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		v := canonicalOf(text)
		if v.Kind == model.Invalid {
			require.Empty(t, v.Items, "a broken document may hold masked values")
			return
		}
		require.True(t, json.Valid([]byte(text)))
		require.Equal(t, v, canonicalOf(v.String()))
	})
}

func TestCanonicalJSON(t *testing.T) {
	t.Parallel()
	assert.Equal(t, `{"a":{},"b":[1,0,100,"é\n",12345678901234567890.5]}`,
		canonicalOf(` {"b": [1.0, -0, 1e2, "\u00e9\u000a", 12345678901234567890.50], "\u0061": { }} `).String())

	var w Walker
	stored := model.Value{Kind: model.Map, Items: []model.Value{
		model.IntOf(9), {Kind: model.Number, B: []byte("NaN")}, model.IntOf(10), {Kind: model.Number, B: []byte("1.50")},
	}}
	assert.Equal(t, `{"10":1.5,"9":"NaN"}`, w.canonical(&stored).String())
	stored.Items[1] = model.InvalidOf("unreadable", model.TextOf("x"))
	assert.Equal(t, model.Invalid, w.canonical(&stored).Kind)
}

// Every spelling of a key must map back to it, or a read by key and a scan would name different entities.
func TestSpellingsMapBack(t *testing.T) {
	t.Parallel()
	berlin, err := time.LoadLocation("Europe/Berlin")
	require.NoError(t, err)
	text, integer := readers.Type{Kind: model.Text}, readers.Type{Kind: model.Int}
	const stamp = `20[0-9]{2}-0[1-9]-[12][0-8]T1[0-9]:[0-5][0-9]:[0-5][0-9]Z`
	for name, c := range map[string]struct {
		field   model.Type
		pattern string
		stored  readers.Type
		conversions
	}{
		"template":       {model.TypeInt, `-?[1-9][0-9]{0,25}`, text, conversions{templated: true, prefix: "a:", suffix: ":z"}},
		"cents":          {model.TypeDecimal, `-?[0-9]{1,20}\.[0-9]{2}`, integer, conversions{scale: 2}},
		"thousands":      {model.TypeInt, `[1-9]{1,5}000`, integer, conversions{scale: -3}},
		"values":         {model.TypeText, `[ab]`, text, conversions{values: map[string]*string{"1": new("a")}}},
		"uuid as text":   {model.TypeUUID, `[0-9a-f]{32}`, text, conversions{}},
		"base64":         {model.TypeBytes, `0x([0-9a-f]{2}){0,9}`, text, conversions{format: "base64"}},
		"epoch":          {model.TypeTimestamp, stamp, integer, conversions{format: "epoch_ms"}},
		"wall clock":     {model.TypeTimestamp, stamp, readers.Type{Kind: model.Local}, conversions{}},
		"formatted":      {model.TypeTimestamp, stamp, text, conversions{format: "%d.%m.%Y %T"}},
		"date as number": {model.TypeDate, `20[0-9]{2}-0[1-9]-0[1-9]`, integer, conversions{format: "%Y%m%d"}},
	} {
		t.Run(name, rapid.MakeCheck(func(t *rapid.T) {
			n := &node{field: &model.Field{Type: c.field}, conversions: c.conversions}
			n.zone = berlin
			want, ok := parse(n.field, rapid.StringMatching(c.pattern).Draw(t, "key"), time.UTC)
			require.True(t, ok)
			spellings := n.spell(want, &c.stored)
			require.NotEmpty(t, spellings)
			for _, spelling := range spellings {
				var got model.Value
				new(Walker).scalar(n, &spelling, &got)
				require.Equal(t, want.String(), got.String())
			}
		}))
	}
}

func TestCompositeKeysParseAsTheyAreSpelled(t *testing.T) {
	t.Parallel()
	m := &model.Model{Key: []*model.Field{{Name: "name", Type: model.TypeText}, {Name: "n", Type: model.TypeInt}, {Name: "b", Type: model.TypeBytes}}}
	rapid.Check(t, func(t *rapid.T) {
		key := model.KeyOf([]model.Value{
			model.TextOf(rapid.String().Draw(t, "name")), model.IntOf(rapid.Int64().Draw(t, "n")),
			{Kind: model.Bytes, B: rapid.SliceOf(rapid.Byte()).Draw(t, "b")},
		})
		values, err := ParseKey(m, key.Exact(), time.UTC)
		require.NoError(t, err)
		require.Equal(t, key, model.KeyOf(values))
	})
	values, err := ParseKey(m, "a, 7, ff", time.UTC)
	require.NoError(t, err)
	assert.EqualValues(t, `["a",7,"0xff"]`, model.KeyOf(values))
	_, err = ParseKey(m, "a,7", time.UTC)
	assert.ErrorContains(t, err, "needs 3 values")
}

// Around a zone's turns, a row's wall clock must map to its instant, and be in any window that holds that.
func TestWallClocksAroundTurns(t *testing.T) {
	t.Parallel()
	rapid.Check(t, func(t *rapid.T) {
		zone, err := time.LoadLocation(rapid.SampledFrom([]string{"America/New_York", "Australia/Lord_Howe", "America/Sao_Paulo"}).Draw(t, "zone"))
		require.NoError(t, err)
		_, turn := time.Date(2017, time.Month(rapid.IntRange(1, 12).Draw(t, "month")), 1, 0, 0, 0, 0, zone).ZoneBounds()
		minutes := func(lo int) time.Duration {
			return time.Duration(rapid.IntRange(lo, 150).Draw(t, "minutes")) * time.Minute
		}
		at := turn.Add(minutes(-150))
		wall := model.Value{Kind: model.Local, I: at.Unix() + offsetAt(at.Unix(), zone)}

		mapped := wall
		require.True(t, toInstant(&mapped, zone))
		require.Contains(t, []int64{mapped.I, mapped.I + 60*int64(mapped.Alt)}, at.Unix())

		n := &node{field: &model.Field{Type: model.TypeTimestamp}, conversions: conversions{zone: zone}}
		lo, hi := n.window(&readers.Type{Kind: model.Local}, new(at.Add(-minutes(0))), new(at.Add(minutes(1))))
		require.True(t, lo.I <= wall.I && wall.I < hi.I, "%v is not from %v to %v", wall, lo, hi)
	})
}

func TestAFormatAdmitsOnlyRealDays(t *testing.T) {
	t.Parallel()
	for text, valid := range map[string]bool{"29 Feb 2024": true, "29 Feb 2023": false, "31 Apr 2024": false, "01 May 2024": true} {
		_, ok := new(Walker).parseFormatted(new(model.TextOf(text)), "%d %b %Y")
		assert.Equal(t, valid, ok, text)
	}
}
