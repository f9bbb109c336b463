package config

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/robfig/cron/v3"

	"crosscheck/internal/when"
)

// Schedule is a parsed cron expression. Its Next depends on nothing but its
// argument, so every server finds the same ticks. Ticks are in UTC.
type Schedule struct {
	cron.Schedule
	Spec string
	// Zone is the zone that the expression is read in, be it from Spec or from the check.
	Zone *time.Location
}

var (
	cronParser = cron.NewParser(cron.SecondOptional | cron.Minute | cron.Hour | cron.Dom | cron.Month | cron.Dow | cron.Descriptor)
	cronZone   = regexp.MustCompile(`^(?i:CRON_TZ|TZ)=(\S*)\s*`)
	toSunday   = regexp.MustCompile(`^(\w+)-(?:7|sun)(?:/([1-9]))?$`)
	weekdays   = []string{"sun", "mon", "tue", "wed", "thu", "fri", "sat"}
)

// ParseSchedule reads five or six cron fields, a name such as @daily, or @every
// and a duration. The zone applies unless the expression starts with CRON_TZ=.
func ParseSchedule(spec string, zone *time.Location) (*Schedule, error) {
	s := &Schedule{Spec: strings.TrimSpace(spec), Zone: zone}
	expression := s.Spec
	var err error
	if m := cronZone.FindStringSubmatch(expression); m != nil {
		expression = expression[len(m[0]):]
		s.Zone, err = LoadZone(m[1])
	}
	if err == nil {
		s.Schedule, err = parseTicks(strings.Fields(strings.ToLower(expression)), s.Zone)
	}
	if err != nil {
		return nil, fmt.Errorf("%q is not a schedule: %w", spec, err)
	}
	return s, nil
}

func parseTicks(fields []string, zone *time.Location) (cron.Schedule, error) {
	switch {
	case len(fields) > 0 && fields[0] == "@every":
		return parseInterval(strings.Join(fields[1:], " "))
	case len(fields) == 5 || len(fields) == 6:
		fields[len(fields)-1] = sundayAsZero(fields[len(fields)-1])
	case len(fields) != 1 || fields[0][0] != '@':
		return nil, errors.New(`write five or six cron fields, such as "*/15 * * * *", or "@every 15m"`)
	}
	parsed, err := cronParser.Parse(strings.Join(fields, " "))
	if err != nil {
		if field, _, ok := strings.Cut(strings.TrimPrefix(err.Error(), "failed to parse int from "), ": strconv"); ok {
			return nil, fmt.Errorf("%q is no number, month or weekday (L, W and # are not supported)", field)
		}
		return nil, err
	}
	spec, ok := parsed.(*cron.SpecSchedule)
	if !ok || spec.Next(time.Unix(0, 0).UTC()).IsZero() {
		return nil, errors.New("that day never comes")
	}
	return calendar{spec, zone}, nil
}

// sundayAsZero rewrites a weekday field for the parser, whose week ends at 6.
func sundayAsZero(field string) string {
	parts := strings.Split(field, ",")
	for i, part := range parts {
		if part == "7" || strings.HasPrefix(part, "7-") {
			parts[i] = strings.ReplaceAll(part, "7", "0")
		} else if m := toSunday.FindStringSubmatch(part); m != nil && m[1] != "sun" {
			first, err := strconv.Atoi(m[1])
			if err != nil {
				first = slices.Index(weekdays, m[1])
			}
			step, _ := strconv.Atoi(m[2])
			step = max(step, 1)
			if parts[i] = fmt.Sprintf("%s-6/%d", m[1], step); (7-first)%step == 0 {
				parts[i] += ",0"
			}
		}
	}
	return strings.Join(parts, ",")
}

// interval ticks at its multiples since 1970, not since a server's start.
type interval time.Duration

func parseInterval(text string) (cron.Schedule, error) {
	d, err := when.Duration(text)
	if err != nil {
		return nil, err
	}
	if d < time.Second {
		return nil, errors.New("the shortest interval is 1s")
	}
	return interval(d), nil
}

func (i interval) Next(t time.Time) time.Time {
	return time.Unix(0, (t.UnixNano()/int64(i)+1)*int64(i)).UTC()
}

// calendar ticks when a zone's clocks match cron fields. The library's own
// handling of zones drops the ticks of a skipped hour and doubles those of a
// repeated one, so it only ever sees wall-clock times, labelled as UTC.
type calendar struct {
	spec *cron.SpecSchedule
	zone *time.Location
}

// Next looks through the stretches of time in which the zone's offset is constant.
func (c calendar) Next(t time.Time) time.Time {
	for from := t.Truncate(time.Second).Add(time.Second); ; {
		from = c.skipRepeat(from)
		before, offset := from.UTC().Add(-time.Second), c.offset(from)
		// If the clocks have just jumped forward, the search starts where they left off.
		wall := c.spec.Next(before.Add(min(offset, c.offset(before))))
		tick, end := wall.Add(-offset), c.stretchEnd(from)
		switch {
		case wall.IsZero():
			return wall
		case tick.Before(from):
			return from.UTC()
		case end.IsZero() || tick.Before(end):
			return tick
		}
		from = end
	}
}

// skipRepeat moves t past the second pass of a repeated hour, unless the schedule
// runs in every hour, and so is meant to keep its pace.
func (c calendar) skipRepeat(t time.Time) time.Time {
	const everyHour = 1<<24 - 1
	start, _ := t.In(c.zone).ZoneBounds()
	if start.IsZero() || c.spec.Hour&everyHour == everyHour {
		return t
	}
	if end := start.Add(c.offset(start.Add(-time.Second)) - c.offset(start)); t.Before(end) {
		return end
	}
	return t
}

func (c calendar) stretchEnd(t time.Time) time.Time {
	_, end := t.In(c.zone).ZoneBounds()
	if !end.IsZero() && !end.After(t) { // ZoneBounds ends a leap year a day early.
		return t.Add(time.Hour)
	}
	return end
}

func (c calendar) offset(t time.Time) time.Duration {
	_, seconds := t.In(c.zone).Zone()
	return time.Duration(seconds) * time.Second
}
