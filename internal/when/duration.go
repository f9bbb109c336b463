package when

import (
	"fmt"
	"math"
	"regexp"
	"strings"
	"time"
)

const day = 24 * time.Hour

const numeral = `(\d+\.?\d*|\.\d+)`

var (
	bareNumber   = regexp.MustCompile(`^` + numeral + `$`)
	durationTerm = regexp.MustCompile(`^` + numeral + ` *(ns|us|µs|μs|ms|s|m|h|d|w) *`)
	hoursIn      = map[string]time.Duration{"d": 24, "w": 7 * 24}
)

// Duration reads a length of time that is not negative: a Go duration, which
// may also count days (d) of 24 hours and weeks (w), or 0.
func Duration(text string) (time.Duration, error) {
	text = strings.TrimSpace(text)
	switch {
	case text == "0":
		return 0, nil
	case bareNumber.MatchString(text):
		return 0, fmt.Errorf("%q needs a unit, as in %ss, %[2]sm, %[2]sh or %[2]sd", text, text)
	case strings.HasPrefix(text, "-"):
		return 0, fmt.Errorf("%q must not be negative", text)
	}
	var total time.Duration
	for rest := text; ; {
		term := durationTerm.FindStringSubmatch(rest)
		if term == nil {
			return 0, fmt.Errorf("%q is not a duration; write one such as 500ms, 30s, 15m, 1h30m, 7d or 2w", text)
		}
		d, ok := termLength(term[1], term[2])
		if !ok || d > math.MaxInt64-total {
			return 0, fmt.Errorf("%q is too long; the limit is 292 years", text)
		}
		total += d
		if rest = rest[len(term[0]):]; rest == "" {
			return total, nil
		}
	}
}

func termLength(number, unit string) (time.Duration, bool) {
	factor := time.Duration(1)
	if hours, ok := hoursIn[unit]; ok {
		factor, unit = hours, "h"
	}
	d, err := time.ParseDuration(number + unit)
	return d * factor, err == nil && d <= math.MaxInt64/factor
}
