package mapping

import (
	"regexp"
	"strings"
	"time"

	"github.com/cockroachdb/apd/v3"
	"github.com/itchyny/timefmt-go"

	"crosscheck/model"
	"crosscheck/readers"
)

// epochs gives the fraction digits of each epoch format.
var epochs = map[string]int8{"epoch_s": 0, "epoch_ms": 3, "epoch_us": 6}

var (
	sortableFormat = regexp.MustCompile(`^[^%]*(%F|%Y[^%]*%m[^%]*%d)([^%]*(%T|%H[^%]*%M([^%]*%S)?)([^%]*%f)?)?[^%]*$`)
	zonedFormat    = regexp.MustCompile(`%:*z|%s`)
)

// sortable reports whether text in a format sorts as its times do.
func sortable(format string) bool { return sortableFormat.MatchString(format) }

func (w *Walker) toTime(n *node, v *model.Value) (ok bool) {
	want := n.field.Type
	switch {
	case v.Kind != model.Text && v.Kind != model.Int && v.Kind != model.Number:
	case n.format != "":
		if *v, ok = w.parseFormatted(v, n.format); !ok {
			return false
		}
		if want == model.TypeTime {
			*v = model.Value{Kind: model.Time, I: v.UTC().Sub(v.UTC().Truncate(24 * time.Hour)).Nanoseconds(), Prec: v.Prec}
		}
	case v.Kind != model.Text:
		return false
	case want == model.TypeTime:
		*v, ok = model.ParseTime(v.B)
		return ok
	default:
		if ok = v.SetTimestamp(v.B); !ok || v.Kind == model.Null {
			return ok
		}
	}
	switch want {
	case model.TypeTimestamp:
		return toInstant(v, n.zone)
	case model.TypeDate:
		return toDate(v, n.zone)
	default:
		return v.Kind == model.Time
	}
}

func (w *Walker) parseFormatted(v *model.Value, format string) (model.Value, bool) {
	if digits, ok := epochs[format]; ok {
		if !w.toNumber(v, 0) {
			return null, false
		}
		return fromEpoch(v, digits)
	}
	text := string(w.text(v))
	t, err := timefmt.Parse(text, format)
	parsed := model.InstantOf(t, formatPrecision(format))
	if parsed.Prec == 6 && parsed.Nanos%1e6 == 0 && !strings.Contains(text, timefmt.Format(t, "%f")) {
		parsed.Prec = 3 // %f also reads milliseconds.
	}
	if !strings.ContainsAny(format, "zs") || !zonedFormat.MatchString(format) {
		parsed.Kind = model.Local
	}
	return parsed, err == nil && !overflowed(t, text, format)
}

// overflowed reports whether a text names a day that its month lacks, which timefmt
// moves into the next month. Read again as a day of January, it stays as written.
func overflowed(t time.Time, text, format string) bool {
	if t.Day() > 3 {
		return false
	}
	written, err := timefmt.Parse(text+" 01", format+" %m")
	return err == nil && written.Day() != t.Day()
}

func formatPrecision(format string) int8 {
	switch {
	case strings.Contains(format, "%f"):
		return 6
	case (strings.Contains(format, "%M") || strings.Contains(format, "%R")) && !strings.Contains(format, "%S"):
		return model.Minutes
	default:
		return 0
	}
}

// fromEpoch reads a count of seconds, divided by ten to the power of digits.
func fromEpoch(count *model.Value, digits int8) (model.Value, bool) {
	const limit = 1 << 45 // A million years.
	if count.Kind == model.Int {
		unit := model.Unit(digits)
		perSecond := int64(time.Second / unit)
		seconds := count.I / perSecond
		return model.InstantOf(time.Unix(seconds, count.I%perSecond*int64(unit)), digits), -limit < seconds && seconds < limit
	}
	exact := count.Decimal()
	exact.Exponent -= int32(digits)
	digits = int8(min(9, (max(0, -exact.Exponent)+2)/3*3))
	var whole, fraction apd.Decimal
	exact.Modf(&whole, &fraction)
	fraction.Exponent += 9
	fraction.Modf(&fraction, nil)
	seconds, err := whole.Int64()
	nanos, _ := fraction.Int64()
	return model.InstantOf(time.Unix(seconds, nanos), digits), err == nil && exact.Form == apd.Finite && -limit < seconds && seconds < limit
}

// toInstant places a wall clock in a zone. In an hour that the zone repeats or
// skips there are two readings, and the Instant keeps both.
func toInstant(v *model.Value, zone *time.Location) bool {
	switch v.Kind {
	case model.Instant:
		return true
	case model.Date:
		v.I *= model.SecondsPerDay
	case model.Local:
	default:
		return false
	}
	if v.Kind = model.Instant; zone == time.UTC {
		return true
	}
	wall := v.I
	before, after := offsetAt(wall-model.SecondsPerDay, zone), offsetAt(wall+model.SecondsPerDay, zone)
	if v.I = wall - before; before == after {
		return true
	}
	switch fitsBefore, fitsAfter := offsetAt(wall-before, zone) == before, offsetAt(wall-after, zone) == after; {
	case fitsBefore == fitsAfter:
		v.Alt = int16((before - after) / 60)
	case fitsAfter:
		v.I = wall - after
	}
	return true
}

func offsetAt(seconds int64, zone *time.Location) int64 {
	_, offset := time.Unix(seconds, 0).In(zone).Zone()
	return int64(offset)
}

func toDate(v *model.Value, zone *time.Location) bool {
	switch v.Kind {
	case model.Date:
		return true
	case model.Instant:
		v.I += offsetAt(v.I, zone)
	case model.Local:
	default:
		return false
	}
	*v = model.Value{Kind: model.Date, I: v.UTC().Truncate(24*time.Hour).Unix() / model.SecondsPerDay}
	return true
}

// window returns the stored values that bound a window in a change column.
func (n *node) window(stored *readers.Type, from, to *time.Time) (lo, hi model.Value) {
	digits, epoch := epochs[n.format]
	zone := n.zone
	if epoch || stored.Kind == model.Instant {
		zone = time.UTC
	}
	unit := model.Unit(stored.Prec)
	switch {
	case epoch:
		unit = model.Unit(digits)
	case stored.Kind == model.Date || n.format != "" && !strings.Contains(n.format, "%H") && !strings.Contains(n.format, "%T"):
		unit = 24 * time.Hour
	case n.format != "":
		unit = model.Unit(formatPrecision(n.format))
	}
	inUTC := *n
	inUTC.zone = time.UTC
	bound := func(wall time.Time) model.Value {
		if spellings := inUTC.spell(model.InstantOf(wall, 9), stored); len(spellings) > 0 {
			return spellings[0]
		}
		return null
	}
	first, last := wallClocks(from, to, zone)
	if from != nil {
		if unit <= time.Second { // A coarser stamp stands for a change at any time within its minute or day.
			first = first.Add(unit - 1)
		}
		lo = bound(first.Truncate(unit))
	}
	if to != nil {
		hi = bound(last.Add(unit - 1).Truncate(unit))
	}
	return lo, hi
}

// wallClocks returns the least range of wall clocks that holds a window. Where the
// zone turns its clocks back, that reaches beyond the bounds' own wall clocks.
func wallClocks(from, to *time.Time, zone *time.Location) (first, last time.Time) {
	wall := func(t, offsetOf time.Time) time.Time {
		return t.UTC().Add(time.Duration(offsetAt(offsetOf.Unix(), zone)) * time.Second)
	}
	if from != nil {
		first = wall(*from, *from)
		if _, turn := from.In(zone).ZoneBounds(); !turn.IsZero() && (to == nil || turn.Before(*to)) && wall(turn, turn).Before(first) {
			first = wall(turn, turn)
		}
	}
	if to != nil {
		last = wall(*to, to.Add(-1))
		if turn, _ := to.Add(-1).In(zone).ZoneBounds(); !turn.IsZero() && (from == nil || turn.After(*from)) && wall(turn, turn.Add(-1)).After(last) {
			last = wall(turn, turn.Add(-1))
		}
	}
	return first, last
}
