package model_test

import (
	"bytes"
	"math"
	"math/big"
	"strings"
	"testing"
	"time"
	"unicode/utf8"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"crosscheck/model"
)

func anyValue(t *rapid.T, depth int) model.Value {
	v := model.Value{
		Kind: model.Kind(rapid.IntRange(0, int(model.Invalid)).Draw(t, "kind")), Prec: rapid.Int8().Draw(t, "prec"),
		Alt: rapid.Int16().Draw(t, "alt"), Nanos: rapid.Int32().Draw(t, "nanos"), I: rapid.Int64().Draw(t, "i"),
	}
	v.B = append(v.B, rapid.SliceOf(rapid.Byte()).Draw(t, "b")...)
	for range rapid.IntRange(0, depth).Draw(t, "items") {
		v.Items = append(v.Items, anyValue(t, depth-1))
	}
	return v
}

func TestEncodingAndCloningLoseNothing(t *testing.T) {
	t.Parallel()
	var arena model.Arena
	rapid.Check(t, func(t *rapid.T) {
		values := []model.Value{anyValue(t, 3), anyValue(t, 0)}
		encoded := model.Encode(nil, values...)
		decoded, err := model.Decode(nil, encoded)
		require.NoError(t, err)
		require.Equal(t, values, decoded)

		arena.Reset()
		clones := []model.Value{arena.Clone(decoded[0]), arena.Clone(decoded[1])}
		clear(encoded)
		require.Equal(t, values, clones)
	})
}

func FuzzDecode(f *testing.F) {
	whole := model.Encode(nil, model.Value{Kind: model.List, Items: []model.Value{model.TextOf("a"), model.InstantOf(time.Unix(1, 2), 9)}})
	for end := range whole {
		f.Add(whole[:end+1])
	}
	f.Add([]byte{0xff, 0, 0, 0, 0, 0xfe, 0xff, 0xff, 0xff, 0x0f})
	f.Fuzz(func(t *testing.T, b []byte) {
		if values, err := model.Decode(nil, b); err != nil {
			require.ErrorIs(t, err, model.ErrCorrupt)
		} else {
			again, err := model.Decode(nil, model.Encode(nil, values...))
			require.NoError(t, err)
			require.Len(t, again, len(values))
		}
	})
}

func TestAnyTextMakesAKeyThatPostgresStores(t *testing.T) {
	t.Parallel()
	pieces := rapid.SampledFrom([]string{"a", "é", "\x00", "\x01", "\x1e", "\xff", `\x00`, " ", strings.Repeat("long", 150)})
	rapid.Check(t, func(t *rapid.T) {
		text := strings.Join(rapid.SliceOfN(pieces, 0, 5).Draw(t, "pieces"), "")
		values := []model.Value{model.TextOf(text)}
		key, stray := model.KeyOf(values), model.StrayKey(model.Target, values, values)
		for _, k := range []model.Key{key, stray} {
			require.True(t, k != "" && utf8.ValidString(string(k)) && !strings.ContainsAny(string(k), "\x00"+model.KeySeparator))
			require.Less(t, len(k.Label()), 850)
		}
		require.Equal(t, text, key.Exact())
		_, _, isStray := key.Stray()
		require.False(t, isStray)
		side, address, isStray := stray.Stray()
		require.True(t, isStray && side == model.Target)
		require.Equal(t, text, address[0].String())
	})
}

func TestNumbersHaveOneSpelling(t *testing.T) {
	t.Parallel()
	for want, spellings := range map[string][]string{
		"0":                   {"0", "-0", "0.000", "-0e500", "00"},
		"7.5":                 {"7.5000", "+7.5", "75e-1", "07.5", ".75E1"},
		"1000000000000000000": {"1000000000000000000.0", "1e18"},
		"1e+401":              {"1e401", "1" + strings.Repeat("0", 401)},
		"-1e-401":             {"-1e-401", "-0." + strings.Repeat("0", 400) + "1"},
		"-Infinity":           {"-inf", "-Infinity"},
	} {
		for _, text := range spellings {
			v, ok := model.ParseNumber([]byte(text), 0)
			assert.True(t, ok, text)
			assert.Equal(t, want, v.String(), text)
		}
	}
	for _, text := range []string{"", "-", ".", "1,5", " 1", "0x10", "1_000", "+-5", "--5", ".-5", "1e", "1e999999999"} {
		_, ok := model.ParseNumber([]byte(text), 0)
		assert.False(t, ok, text)
	}
	assert.Equal(t, "-9223372036854775808", model.IntOf(math.MinInt64).String())
}

func TestNumbersAgreeWithBigRat(t *testing.T) {
	t.Parallel()
	numeral := rapid.StringMatching(`-?[019]{1,22}(\.[05]{1,3})?(e-?[0-9]{1,2})?`)
	rapid.Check(t, func(t *rapid.T) {
		var raw, mapped [2]model.Value
		var exact [2]*big.Rat
		for i := range raw {
			text := numeral.Draw(t, "numeral")
			raw[i] = model.Value{Kind: model.Number, B: []byte(text)}
			mapped[i], _ = model.ParseNumber(raw[i].B, 0)
			exact[i], _ = new(big.Rat).SetString(text)
			require.Zero(t, model.Order(&raw[i], &mapped[i]))
			require.Equal(t, exact[i].IsInt(), mapped[i].Whole())
		}
		require.Equal(t, exact[0].Cmp(exact[1]), model.Order(&mapped[0], &mapped[1]))
		require.Equal(t, exact[0].Cmp(exact[1]) == 0, mapped[0].String() == mapped[1].String())
	})
}

func FuzzParseNumber(f *testing.F) {
	for _, seed := range []string{"1", "-0.50", "1e400", "NaN", "1.", "999999999999999999999", "+-1"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		if v, ok := model.ParseNumber([]byte(text), 0); ok && len(text) < 1000 {
			again, ok := model.ParseNumber(v.AppendText(nil), 0)
			require.True(t, ok)
			require.Equal(t, v, again)
		}
	})
}

func TestTimestampsAgreeWithTimeParse(t *testing.T) {
	t.Parallel()
	stamp := rapid.StringMatching(`[0-9]{3}[1-9]-(0[0-9]|1[0-3])-[0-3][0-9]T[0-2][0-9]:[0-6][0-9]:[0-6][0-9](\.[0-9]{1,11})?(Z|[+-][01][0-9]:[0-5][0-9])`)
	rapid.Check(t, func(t *rapid.T) {
		text := stamp.Draw(t, "text")
		want, err := time.Parse(time.RFC3339Nano, text)
		v, ok := model.ParseTimestamp([]byte(text))
		require.Equal(t, err == nil, ok)
		if ok {
			require.Equal(t, want.UTC(), v.UTC())
		}
	})
}

func TestTimestampSpellings(t *testing.T) {
	t.Parallel()
	for text, want := range map[string]string{
		"2024-05-01": "2024-05-01", "2024-05-01 10:00": "2024-05-01 10:00:00", "2024-05-01t10:00:00,5z": "2024-05-01T10:00:00.5Z",
		"2024-05-01 10:00:00 +0230": "2024-05-01T07:30:00Z", "2024-05-01 10:00:00-03": "2024-05-01T13:00:00Z",
		"2024-05-01 10:00:00 UTC": "2024-05-01T10:00:00Z", "0000-00-00": "null", "0000-00-00 00:00:00.000": "null",
	} {
		v, ok := model.ParseTimestamp([]byte(text))
		assert.True(t, ok, text)
		assert.Equal(t, want, v.String())
	}
	for _, text := range []string{"", "2023-02-29", "2024-00-01", "0000-00-00 00:00:01", "2024-05-01 ", "2024-05-01 10", "2024-05-01 10:00:00.", "2024-05-01 10:00 "} {
		_, ok := model.ParseTimestamp([]byte(text))
		assert.False(t, ok, text)
	}
}

func FuzzParseTimes(f *testing.F) {
	for _, seed := range []string{"2024-05-01T10:00:00.123+02:00", "0000-00-00", "-838:59:59.5", "1:00", "2024-05-01 10:00:0", "9999:00:00.0000000001"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		for _, parse := range []func([]byte) (model.Value, bool){model.ParseTime, model.ParseTimestamp} {
			v, ok := parse([]byte(text))
			if year := v.UTC().Year(); !ok || v.Kind == model.Null || v.Kind == model.Instant && (year < 0 || year > 9999) {
				continue
			}
			again, ok := parse(v.AppendText(nil))
			require.True(t, ok)
			require.Zero(t, model.Order(&v, &again))
		}
	})
}

func TestStorableEscapesAndCuts(t *testing.T) {
	t.Parallel()
	assert.Equal(t, `a\x00\xffé`, model.Storable([]byte("a\x00\xffé"), 100))
	assert.Equal(t, "é… (6 bytes)", model.Storable([]byte("ééé"), 3))
}

func TestArenasThatShareBlocksHandOutNoByteTwice(t *testing.T) {
	t.Parallel()
	rapid.Check(t, func(t *rapid.T) {
		var arenas [2]model.Arena
		var held [2]map[byte][]byte
		for step := range 100 {
			which := rapid.IntRange(0, 1).Draw(t, "arena")
			if held[which] == nil || rapid.IntRange(0, 30).Draw(t, "reset") == 30 {
				arenas[which].Reset()
				held[which] = map[byte][]byte{}
			}
			size := rapid.SampledFrom([]int{0, 1, 100, 40_000, 65_536, 65_537, 300_000, 600_000}).Draw(t, "size")
			held[which][byte(step)] = arenas[which].Copy(bytes.Repeat([]byte{byte(step)}, size))
		}
		for _, copies := range held {
			for mark, copied := range copies {
				require.Equal(t, len(copied), bytes.Count(copied, []byte{mark}))
			}
		}
	})
}
