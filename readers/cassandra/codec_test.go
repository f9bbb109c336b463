package cassandra

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"crosscheck/model"
)

func codecOf(cqlType string) *codec {
	return newCodec(userTypes{
		"Odd, <name>": {[]string{"A b", "c"}, []string{"int", "text"}},
		"outer":       {[]string{"inner", "tags"}, []string{`frozen<"Odd, <name>">`, "frozen<set<text>>"}},
	}.parse(cqlType))
}

func TestNoBytesMakeDecodingPanic(t *testing.T) {
	t.Parallel()
	cases := slices.Concat(scalarCases, frozenCases, otherCases, vectorCases())
	// Small lengths and counts get past the first checks.
	piece := rapid.OneOf(rapid.SliceOfN(rapid.Byte(), 0, 9), rapid.Map(rapid.ByteRange(0, 5), func(n byte) []byte { return []byte{0, 0, 0, n} }))
	rapid.Check(t, func(t *rapid.T) {
		b := slices.Concat(rapid.SliceOfN(piece, 0, 8).Draw(t, "pieces")...)
		for _, c := range cases {
			v := decoded(codecOf(c.cqlType), b)
			require.Contains(t, []model.Kind{c.kind, model.Number, model.Null, model.Invalid}, v.Kind)
			_ = v.String()
		}
	})
}

func TestMalformedBytesAreInvalid(t *testing.T) {
	t.Parallel()
	for cqlType, b := range map[string]cell{
		"int":              {1, 2, 3},
		"uuid":             {1},
		"inet":             {1, 2, 3},
		"decimal":          {0, 0, 0, 1},
		"duration":         {0, 0, 0xff},
		"list<int>":        {0x7f, 0xff, 0xff, 0xff},
		"set<text>":        {0, 0, 0, 1, 0, 0, 0, 9, 'a'},
		"map<int, int>":    {0, 0, 0, 0, 1},
		"tuple<int>":       {0, 0},
		"outer":            {0, 0, 0, 9},
		"vector<float, 2>": {0, 0, 0, 0},
	} {
		assert.Equal(t, model.Invalid, decoded(codecOf(cqlType), b).Kind, cqlType)
	}
}

func TestNumbersSurviveEncoding(t *testing.T) {
	t.Parallel()
	for cqlType, pattern := range map[string]string{"varint": `-?[1-9][0-9]{0,40}`, "decimal": `-?[0-9]{1,25}\.[0-9]{1,25}(e-?[0-9]{1,3})?`} {
		rapid.Check(t, func(t *rapid.T) {
			c, want := codecOf(cqlType), number(rapid.StringMatching(pattern).Draw(t, "numeral"))
			b, ok := c.encodeContent(nil, &want)
			require.True(t, ok)
			got := decoded(c, b)
			require.Zero(t, want.Decimal().Cmp(got.Decimal()), "got %s", got)
		})
	}
}

// decoded decodes into a value that holds something else, as an arena's do.
func decoded(c *codec, b cell) model.Value {
	v := model.Value{Kind: model.Invalid, Prec: 9, Alt: 9, Nanos: 9, I: 9, B: []byte("old"), Items: []model.Value{{}}}
	c.decode(&v, new(model.Arena), b)
	return v
}
