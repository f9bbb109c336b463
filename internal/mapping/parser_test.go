package mapping

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/stretchr/testify/require"

	"crosscheck/model"
)

func parserSeeds() []string {
	var wide strings.Builder
	for i := range 3 * fewKeys {
		fmt.Fprintf(&wide, `"k%d":%d,`, i, i)
	}
	return []string{
		`{"a":[1,-0,2.50,1e9,-3.1E-2,true,false,null],"b":{"c":{},"d":[]}}`,
		` [ "plain text that is longer than a word" , "é美\ud83d\ude00\n\"\\/" ,"Ἑλένη" ]` + "\r\n\t",
		`{"z":{"y\"":-0,"\u0079":1e999999,"":[{"b":1,"a":2}]},"é":1234567890123456789012,"y\\":"\u2028<"}`,
		`{"z":{"y\"":-0.0,"\u0079":10e1,"":[{"b":1,"a":2}]},"é":1234567890123456789012,"y\\":"\u2028<"}`,
		`{"a":1,"b":2,"\u0061":3}`, `{"k1":0,"k2":0,"k3":0}`, "{" + wide.String() + `"k7x":0}`,
		`"\ud83d"`, "\"\xff\"", "\"\x7f\"", `01`, `1.`, `-`, `[1,]`, `{"a":1,}`, `nul`, `"\`, ``,
	}
}

// requireLikeJSONText requires that the parser and the speller accept what jsontext does, and read the same from it.
func requireLikeJSONText(t *testing.T, text []byte) {
	var w Walker
	parsed := *w.json.parse(&w.arena, text)
	if parsed.Kind == model.Invalid && strings.Contains(string(parsed.B), "deep") {
		return
	}
	want := jsontext.Value(text).Clone()
	require.Equal(t, want.IsValid(), parsed.Kind != model.Invalid, "%q", text)
	spelled := canonicalOf(string(text))
	if parsed.Kind == model.Invalid {
		require.Equal(t, model.Invalid, spelled.Kind, "%q", text)
		return
	}
	require.NoError(t, want.Format())
	require.Equal(t, string(want), string(parsed.AppendJSON(nil, nil)), "%q", text)
	if normalize(&parsed) {
		require.Equal(t, string(parsed.AppendJSON(nil, nil)), spelled.String(), "%q", text)
	} else {
		require.Equal(t, model.Invalid, spelled.Kind, "%q", text)
	}
}

func TestTreesLastUntilTheReset(t *testing.T) {
	t.Parallel()
	var w Walker
	texts := append(parserSeeds(), "["+strings.Repeat("[1],", 9*mostItems)+"{}]", `[[[1,{"a":[2,`, `[[3],{"b":[4]}]`)
	for range 2 {
		w.Reset()
		trees := make([]*model.Value, len(texts))
		for i, text := range texts {
			trees[i] = w.json.parse(&w.arena, []byte(text))
		}
		for i, text := range texts {
			alone := ParseJSON([]byte(text))
			require.Equal(t, alone.Kind, trees[i].Kind)
			require.Equal(t, alone.String(), trees[i].String())
		}
	}
}

func TestATreeTakesLittleMoreThanItsValues(t *testing.T) {
	t.Parallel()
	var w Walker
	tree := w.json.parse(&w.arena, []byte("["+strings.Repeat(`{"a":1,"b":2,"c":[3,4],"d":5},`, 20_000)+"0]"))
	require.Len(t, tree.Items, 20_001)
	require.Less(t, w.arena.Size(), tree.Held()*5/4)
}

// normalize sorts a tree's members and reduces its numbers, unless one is out of range.
func normalize(v *model.Value) (ok bool) {
	ok = true
	if v.Kind == model.Number {
		*v, ok = model.ParseNumber(v.B, 0)
	}
	for i := range v.Items {
		ok = ok && normalize(&v.Items[i])
	}
	if v.Kind == model.Map {
		v.Items = slices.Concat(slices.SortedFunc(slices.Chunk(v.Items, 2), func(a, b []model.Value) int { return bytes.Compare(a[0].B, b[0].B) })...)
	}
	return ok
}

func TestParserAgreesWithJSONText(t *testing.T) {
	const alphabet = "\"\\{}[],: \t\x00\x1f!#]01279-+.eEuntf\x7f\x80\xc3\xa9\xff"
	random := rand.New(rand.NewPCG(1, 2))
	for _, seed := range parserSeeds() {
		requireLikeJSONText(t, []byte(seed))
		for range 3000 {
			text := seed
			for range 1 + random.IntN(2) {
				at, insert := random.IntN(len(text)+1), random.IntN(len(alphabet))
				text = text[:at] + alphabet[insert:insert+random.IntN(2)] + text[min(len(text), at+random.IntN(2)):]
			}
			requireLikeJSONText(t, []byte(text))
		}
	}
}

func FuzzParser(f *testing.F) {
	for _, seed := range parserSeeds() {
		f.Add([]byte(seed))
	}
	f.Fuzz(requireLikeJSONText)
}
