// Package when reads times and durations as people type them.
package when

import (
	"errors"
	"fmt"
	"regexp"
	"strings"
	"time"

	"crosscheck/model"
)

const examples = "write 2026-01-31, 2026-01-31T09:30:00Z, -2h or now"

var (
	separatedDate = regexp.MustCompile(`^(\d{4})[-/.](\d\d?)[-/.](\d\d?)(?:(?:T| +)(\d\d?)(:.*))?$`)
	compactDate   = regexp.MustCompile(`^(\d{4})(\d\d)(\d\d)(?:T(\d\d)(\d\d)(\d\d)?(Z|[-+ ]\d.*|\..*)?)?$`)
	yearLast      = regexp.MustCompile(`^\d\d?[-/.]\d\d?[-/.]\d\d(\d\d)?\b`)
	// A URL query turns an unescaped + into a space.
	lostPlus = regexp.MustCompile(`(:\d\d(?:[.,]\d+)?) (\d\d(?::?\d\d)?)$`)
)

// Parse reads a bound of a window, and returns it in UTC. A time without a zone,
// and the days of "today" and "yesterday", are in zone; nil means UTC.
func Parse(text string, now time.Time, zone *time.Location) (time.Time, error) {
	if zone == nil {
		zone = time.UTC
	}
	text = strings.TrimSpace(text)
	if text == "" {
		return time.Time{}, errors.New("the time is empty; " + examples)
	}
	if Relative(text) {
		return parseRelative(text, now, zone)
	}
	v, ok := model.ParseTimestamp([]byte(isoSpelling(strings.ToUpper(text))))
	switch {
	case ok && v.Kind == model.Instant:
		return time.Unix(v.I, int64(v.Nanos)).UTC(), nil
	case ok && v.Kind == model.Local:
		return firstInstant(time.Unix(v.I, int64(v.Nanos)).UTC(), zone), nil
	case ok && v.Kind == model.Date:
		return firstInstant(time.Unix(v.I*model.SecondsPerDay, 0).UTC(), zone), nil
	}
	return time.Time{}, notATime(text)
}

// Relative reports whether the text counts from the present, so that it means
// another time on each call.
func Relative(text string) bool {
	origin, shift := splitRelative(text)
	return origin != "" || strings.HasPrefix(shift, "-") || strings.HasPrefix(shift, "+")
}

func splitRelative(text string) (origin, shift string) {
	text = strings.TrimSpace(text)
	for _, word := range []string{"now", "today", "yesterday"} {
		if len(text) >= len(word) && strings.EqualFold(text[:len(word)], word) {
			return word, strings.TrimSpace(text[len(word):])
		}
	}
	return "", text
}

func parseRelative(text string, now time.Time, zone *time.Location) (time.Time, error) {
	origin, shift := splitRelative(text)
	t := now.UTC()
	switch origin {
	case "today":
		t = midnight(now, 0, zone)
	case "yesterday":
		t = midnight(now, -1, zone)
	}
	if shift == "" {
		return t, nil
	}
	if shift[0] != '-' && shift[0] != '+' {
		return time.Time{}, notATime(text)
	}
	d, err := Duration(shift[1:])
	if err != nil {
		return time.Time{}, fmt.Errorf("%q is not a time: %w", text, err)
	}
	if shift[0] == '-' {
		d = -d
	}
	return t.Add(d), nil
}

func midnight(now time.Time, days int, zone *time.Location) time.Time {
	year, month, day := now.In(zone).Date()
	return firstInstant(time.Date(year, month, day+days, 0, 0, 0, 0, time.UTC), zone)
}

// firstInstant returns the first instant at which the zone's clocks show wall or
// a later time. time.Date may pick either side of a DST change, which could put
// the bounds of a window out of order.
func firstInstant(wall time.Time, zone *time.Location) time.Time {
	dayBefore := wall.Add(-day).In(zone)
	_, offset := dayBefore.Zone()
	t := wall.Add(-time.Duration(offset) * time.Second)
	_, later := t.In(zone).Zone()
	if later == offset {
		return t
	}
	change, _ := t.In(zone).ZoneBounds()
	if t = wall.Add(-time.Duration(later) * time.Second); t.Before(change) {
		return change.UTC()
	}
	return t
}

// isoSpelling rewrites the year-first spellings that model.ParseTimestamp does not take.
func isoSpelling(text string) string {
	if m := compactDate.FindStringSubmatch(text); m != nil {
		if text = m[1] + "-" + m[2] + "-" + m[3]; m[4] != "" {
			text += fmt.Sprintf("T%s:%s:%02s%s", m[4], m[5], m[6], m[7])
		}
	} else if m := separatedDate.FindStringSubmatch(text); m != nil {
		if text = fmt.Sprintf("%s-%02s-%02s", m[1], m[2], m[3]); m[4] != "" {
			text += fmt.Sprintf("T%02s%s", m[4], m[5])
		}
	}
	return lostPlus.ReplaceAllString(text, "$1+$2")
}

func notATime(text string) error {
	if yearLast.MatchString(text) {
		return fmt.Errorf("%q is ambiguous, since either the day or the month may come first; write it as YYYY-MM-DD", text)
	}
	if d, err := Duration(text); err == nil && d > 0 {
		return fmt.Errorf("%q is not a time; for %s ago, write -%s", text, text, text)
	}
	return fmt.Errorf("%q is not a time; %s", text, examples)
}
