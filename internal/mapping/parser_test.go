package mapping

import (
	"fmt"
	"math/rand/v2"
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
		`{"a":1,"b":2,"\u0061":3}`, `{"k1":0,"k2":0,"k3":0}`, "{" + wide.String() + `"k7x":0}`,
		`"\ud83d"`, "\"\xff\"", "\"\x7f\"", `01`, `1.`, `-`, `[1,]`, `{"a":1,}`, `nul`, `"\`, ``,
	}
}

// requireLikeJSONText requires that the parser accepts what jsontext does, and reads the same from it.
func requireLikeJSONText(t *testing.T, text []byte) {
	var w Walker
	parsed := w.json.parse(&w.arena, text)
	if parsed.Kind == model.Invalid && strings.Contains(string(parsed.B), "deep") {
		return
	}
	want := jsontext.Value(text).Clone()
	require.Equal(t, want.IsValid(), parsed.Kind != model.Invalid, "%q", text)
	if parsed.Kind != model.Invalid {
		require.NoError(t, want.Format())
		require.Equal(t, string(want), string(parsed.AppendJSON(nil, nil)), "%q", text)
	}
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
