package when

import (
	"testing"
	"time"
	_ "time/tzdata"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// In New York it is still 9 March, the day after the clocks went forward.
var now = time.Date(2026, 3, 10, 2, 0, 0, 0, time.UTC)

func TestParse(t *testing.T) {
	newYork, err := time.LoadLocation("America/New_York")
	require.NoError(t, err)
	for _, tc := range []struct {
		reason, text, want string
		relative           bool
	}{
		{"RFC 3339", "2026-01-31T10:00:00Z", "2026-01-31T10:00:00Z", false},
		{"an offset and a fraction", "2026-01-31T10:00:00.123456+03:00", "2026-01-31T07:00:00.123456Z", false},
		{"no zone means the given one", "2026-01-31T10:00:00", "2026-01-31T15:00:00Z", false},
		{"a space for the T, and no seconds", "2026-01-31 10:00", "2026-01-31T15:00:00Z", false},
		{"lower case", "2026-01-31t10:00:00z", "2026-01-31T10:00:00Z", false},
		{"a date is its midnight", " 2026-01-31\n", "2026-01-31T05:00:00Z", false},
		{"a + that a URL made a space", "2026-01-31T10:00:00 03:00", "2026-01-31T07:00:00Z", false},
		{"the same, shortened", "2026-01-31 10:00 0530", "2026-01-31T04:30:00Z", false},
		{"slashes", "2026/01/31", "2026-01-31T05:00:00Z", false},
		{"no leading zeros", "2026-1-5 9:30", "2026-01-05T14:30:00Z", false},
		{"no separators", "20260131", "2026-01-31T05:00:00Z", false},
		{"ISO basic format", "20260131T1000Z", "2026-01-31T10:00:00Z", false},
		{"a skipped time is the end of the gap", "2026-03-08 02:30", "2026-03-08T07:00:00Z", false},
		{"just after the gap", "2026-03-08 03:30", "2026-03-08T07:30:00Z", false},
		{"a repeated time is its first pass", "2026-11-01 01:30", "2026-11-01T05:30:00Z", false},
		{"just after the repeat", "2026-11-01 02:00", "2026-11-01T07:00:00Z", false},
		{"now", "NOW", "2026-03-10T02:00:00Z", true},
		{"hours ago", "-2h", "2026-03-10T00:00:00Z", true},
		{"days are 24 hours", "-7d", "2026-03-03T02:00:00Z", true},
		{"from now", "now - 2h", "2026-03-10T00:00:00Z", true},
		{"ahead", "now+1h", "2026-03-10T03:00:00Z", true},
		{"today is the zone's", "today", "2026-03-09T04:00:00Z", true},
		{"yesterday had 23 hours", "yesterday", "2026-03-08T05:00:00Z", true},
	} {
		t.Run(tc.reason, func(t *testing.T) {
			got, err := Parse(tc.text, now, newYork)
			require.NoError(t, err)
			assert.Equal(t, tc.want, got.Format(time.RFC3339Nano))
			assert.Equal(t, tc.relative, Relative(tc.text))
		})
	}
}

func TestParseRefuses(t *testing.T) {
	for _, tc := range []struct{ reason, text, want string }{
		{"day or month first", "01/02/2026", "ambiguous, since either the day or the month may come first; write it as YYYY-MM-DD"},
		{"nothing", " ", "empty"},
		{"no such day", "2026-02-30", "not a time"},
		{"no such hour", "2026-01-31T25:00:00Z", "not a time"},
		{"MySQL's zero date", "0000-00-00", "not a time"},
		{"an abbreviation names no one zone", "2026-01-31 10:00 CST", "not a time"},
		{"an epoch has no known unit", "1769853600", "not a time"},
		{"a forgotten sign", "2h", "write -2h"},
		{"a forgotten unit", "-2", "needs a unit"},
		{"a word that starts like one", "nowhere", "not a time"},
	} {
		t.Run(tc.reason, func(t *testing.T) {
			_, err := Parse(tc.text, now, nil)
			assert.ErrorContains(t, err, tc.want)
		})
	}
}

func TestDuration(t *testing.T) {
	for _, tc := range []struct {
		reason, text string
		want         time.Duration
		problem      string
	}{
		{reason: "zero needs no unit", text: "0"},
		{reason: "Go's own", text: "1h30m0.5s", want: 90*time.Minute + 500*time.Millisecond},
		{reason: "ms is not m", text: "5ms", want: 5 * time.Millisecond},
		{reason: "weeks and days, with blanks", text: " 1w 1.5d ", want: 204 * time.Hour},
		{reason: "a bare number", text: "10", problem: "needs a unit, as in 10s"},
		{reason: "negative", text: "-1s", problem: "negative"},
		{reason: "empty", text: "", problem: "not a duration"},
		{reason: "months are not minutes", text: "3months", problem: "not a duration"},
		{reason: "overflow in a term", text: "20000w", problem: "too long"},
		{reason: "overflow in the sum", text: "15000w15000w", problem: "too long"},
	} {
		t.Run(tc.reason, func(t *testing.T) {
			got, err := Duration(tc.text)
			if tc.problem != "" {
				assert.ErrorContains(t, err, tc.problem)
				return
			}
			require.NoError(t, err)
			assert.Equal(t, tc.want, got)
		})
	}
}
