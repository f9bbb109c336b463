package config

import (
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestTicks(t *testing.T) {
	const berlin = "CRON_TZ=Europe/Berlin "
	// Times are in UTC. Berlin's clocks change at 01:00 UTC on 29 March and 25 October 2026.
	for _, tc := range []struct{ reason, spec, times string }{
		{"five fields", "*/15 * * * *", "2026-01-01T00:07:00 2026-01-01T00:15:00 2026-01-01T00:30:00"},
		{"six fields and ?", "30 0 3 * * ?", "2026-01-01T00:00:00 2026-01-01T03:00:30"},
		{"a name", "@Daily", "2026-01-01T00:00:00 2026-01-02T00:00:00"},
		{"@every counts from 1970", "@every 7m", "1970-01-01T00:10:01 1970-01-01T00:14:00 1970-01-01T00:21:00"},
		{"@every takes days", "@every 1d", "2026-01-01T13:00:00 2026-01-02T00:00:00"},
		{"Sunday as 7", "0 0 * * 7", "2026-01-01T00:00:00 2026-01-04T00:00:00 2026-01-11T00:00:00"},
		{"a range to 7", "0 0 * * 6-7", "2026-01-01T00:00:00 2026-01-03T00:00:00 2026-01-04T00:00:00 2026-01-10T00:00:00"},
		{"a step that lands on Sunday", "0 0 * * FRI-SUN/2", "2026-01-01T00:00:00 2026-01-02T00:00:00 2026-01-04T00:00:00"},
		{"a step that does not", "0 0 * * 4-7/2", "2026-01-01T00:00:00 2026-01-03T00:00:00 2026-01-08T00:00:00"},
		{"an offset", "TZ=+05:30 0 6 * * *", "2026-01-01T00:00:00 2026-01-01T00:30:00"},
		{"a skipped tick comes as the gap ends", berlin + "30 2 * * *", "2026-03-28T01:30:00 2026-03-29T01:00:00 2026-03-30T00:30:00"},
		{"also from the second before", berlin + "30 2 * * *", "2026-03-29T00:59:59 2026-03-29T01:00:00"},
		{"several skipped ticks are one", berlin + "*/30 * * * *", "2026-03-29T00:30:00 2026-03-29T01:00:00 2026-03-29T01:30:00"},
		{"a repeated time ticks once", berlin + "30 2 * * *", "2026-10-24T00:30:00 2026-10-25T00:30:00 2026-10-26T01:30:00"},
		{"also for a server that starts in it", berlin + "30 2 * * *", "2026-10-25T01:10:00 2026-10-26T01:30:00"},
		{"an hourly one keeps its pace", berlin + "30 * * * *", "2026-10-25T00:00:00 2026-10-25T00:30:00 2026-10-25T01:30:00 2026-10-25T02:30:00"},
		{"a skipped midnight", "CRON_TZ=America/Santiago @daily", "2026-09-05T04:00:00 2026-09-06T04:00:00 2026-09-07T03:00:00"},
		{"leap days, across many changes", berlin + "0 0 29 2 *", "2036-03-01T00:00:00 2040-02-28T23:00:00 2044-02-28T23:00:00"},
	} {
		t.Run(tc.reason, func(t *testing.T) {
			const layout = "2006-01-02T15:04:05"
			s, err := ParseSchedule(tc.spec, time.UTC)
			require.NoError(t, err)
			times := strings.Fields(tc.times)
			at, err := time.Parse(layout, times[0])
			require.NoError(t, err)
			for _, want := range times[1:] {
				at = s.Next(at.In(time.FixedZone("the server's own", -7*3600)))
				assert.Equal(t, want, at.Format(layout))
			}
		})
	}
}

func TestBadSchedules(t *testing.T) {
	for _, tc := range []struct{ reason, spec, want string }{
		{"a zone alone", "CRON_TZ=UTC", "five or six cron fields"},
		{"an unknown zone", "CRON_TZ=Mars/Base @daily", "unknown time zone"},
		{"30 February", "0 0 30 2 *", "never comes"},
		{"a year", "0 0 0 * * ? 2026", "five or six cron fields"},
		{"the last day", "0 0 L * *", "L, W and # are not supported"},
		{"no such minute", "60 * * * *", "above maximum"},
		{"no such name", "@reboot", "unrecognized"},
		{"too often", "@every 500ms", "shortest interval"},
		{"backwards", "@every -1s", "negative"},
	} {
		t.Run(tc.reason, func(t *testing.T) {
			_, err := ParseSchedule(tc.spec, time.UTC)
			assert.ErrorContains(t, err, tc.want)
		})
	}
}
