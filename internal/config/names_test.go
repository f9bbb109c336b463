package config

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestSuggest(t *testing.T) {
	options := []string{"id", "first_name", "last_name", "last_updated", "table"}
	for _, tc := range []struct{ reason, word, want string }{
		{"camelCase", "lastName", `; did you mean "last_name"?`},
		{"swapped letters", "tabel", `; did you mean "table"?`},
		{"a part", "updated", `; did you mean "last_updated"?`},
		{"nothing near", "phone", ""},
		{"short names are not all alike", "at", ""},
	} {
		assert.Equal(t, tc.want, Suggest(tc.word, options), tc.reason)
	}
}

func TestParsePath(t *testing.T) {
	for _, tc := range []struct {
		reason, path string
		want         []string
	}{
		{"the element itself", ".", nil},
		{"dots", "a.b c.d", []string{"a", "b c", "d"}},
		{"positions", "a[0][12].b.3", []string{"a", "0", "12", "b", "3"}},
		{"a position first", "[0]", []string{"0"}},
		{"quotes", "\"a.b\".`c[0]`", []string{"a.b", "c[0]"}},
		{"a doubled quote", `"a""b"`, []string{`a"b`}},
		{"a quoted name in brackets", `a["b.c"]`, []string{"a", "b.c"}},
	} {
		got, err := ParsePath(tc.path)
		require.NoError(t, err, tc.reason)
		assert.Equal(t, tc.want, got, tc.reason)
	}
	for _, path := range []string{"", "a.", ".a", "a..b", "a[", "a[]", "a[*]", "a[-1]", "a]", "a[0]b", `"a`, `"a"b`} {
		_, err := ParsePath(path)
		assert.ErrorContains(t, err, "is not a path", path)
	}
	for _, name := range []string{"plain", "", ".", "a.b", `"`, "`a`", "a[0]", " a"} {
		got, err := ParsePath(QuoteSegment(name))
		require.NoError(t, err, name)
		assert.Equal(t, []string{name}, got)
	}
}

func TestLoadZone(t *testing.T) {
	for name, want := range map[string]string{"": "+00:00", "utc": "+00:00", "Asia/Kolkata": "+05:30", "+03:00": "+03:00", "-0030": "-00:30", "UTC+3": "+03:00"} {
		zone, err := LoadZone(name)
		require.NoError(t, err, name)
		assert.Equal(t, want, time.Date(2026, 1, 1, 0, 0, 0, 0, zone).Format("-07:00"), name)
	}
	for _, name := range []string{"Local", "localtime", "Berlin", "+25:00", "+03:60"} {
		_, err := LoadZone(name)
		assert.Error(t, err, name)
	}
}
