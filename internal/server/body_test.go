package server

import (
	"encoding/json"
	"net/http"
	"net/url"
	"testing"

	"github.com/labstack/echo/v4"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"
)

func TestKeysSurviveEitherKindOfBody(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		keys := rapid.SliceOfN(rapid.String(), 1, 5).Draw(t, "keys")
		want := url.Values{"keys": keys}
		object, err := json.Marshal(want)
		require.NoError(t, err)
		for _, body := range [][]byte{object, []byte(want.Encode())} {
			got, err := parseBody(body, echo.MIMEApplicationForm)
			require.NoError(t, err)
			require.Equal(t, want, got)
		}
	})
}

func TestNumbersAndCompositeKeysKeepTheirSpelling(t *testing.T) {
	got, err := parseObject([]byte(`{"keys": [18446744073709551615, ["eu", 7.10]]}`))
	require.NoError(t, err)
	require.Equal(t, []string{"18446744073709551615", `["eu", 7.10]`}, got["keys"])
}

func TestABodyCutShortIsNeverASweep(t *testing.T) {
	const body = `{"from": "-2h", "keys": ["a", ["b", 1]], "wait": true}`
	for n := 1; n < len(body); n++ {
		_, err := parseBody([]byte(body[:n]), echo.MIMEApplicationForm)
		require.Error(t, err, body[:n])
		require.Equal(t, http.StatusBadRequest, problemOf(err).Status)
	}
}
