package main

import (
	"fmt"
	"io"
	"time"

	"crosscheck/bench/internal/measure"
)

// line is a line of the table.
type line struct {
	title string
	outcome
	figure, target, verdict string
}

// timed returns a contender's line. A title that starts with "- " belongs to the line above.
func timed(c *contender, title string) line { return line{title: title, outcome: c.median()} }

// against shows a ratio that has no target.
func (l line) against(ratio float64, of string) line {
	l.figure = fmt.Sprintf("%.2f × %s", ratio, of)
	return l
}

// atMost holds a ratio against an upper limit.
func (l line) atMost(limit, ratio float64, of string) line {
	l.target, l.verdict = fmt.Sprintf("≤ %g", limit), measure.Verdict(ratio <= limit)
	return l.against(ratio, of)
}

// atLeast holds a ratio against a lower limit.
func (l line) atLeast(limit, ratio float64, of string) line {
	l.target, l.verdict = fmt.Sprintf("≥ %g", limit), measure.Verdict(ratio >= limit)
	return l.against(ratio, of)
}

// within holds the line's time against a limit.
func (l line) within(limit time.Duration) line {
	l.target, l.verdict = "≤ "+measure.Duration(limit), measure.Verdict(l.Wall <= limit)
	return l
}

// memory holds a contender's peak against the limit for a sweep.
func memory(c *contender) line {
	const limit = 180e6
	peak := c.median().PeakRSS
	l := line{title: "- peak memory", figure: measure.Megabytes(peak), target: "< " + measure.Megabytes(limit), verdict: "not measured"}
	if peak > 0 {
		l.verdict = measure.Verdict(peak < limit)
	}
	return l
}

// timeRatio returns how many times as long a takes as b.
func timeRatio(a, b *contender) float64 { return a.median().Wall.Seconds() / b.median().Wall.Seconds() }

func printLines(w io.Writer, lines []line) {
	count := func(n int64) string {
		if n == 0 {
			return ""
		}
		return measure.Count(int(n))
	}
	var rows [][]string
	for _, l := range lines {
		rate := ""
		if l.ids > 1 {
			rate = measure.Rate(l.ids, l.Wall)
		}
		if l.note != "" {
			l.title += " (" + l.note + ")"
		}
		rows = append(rows, []string{
			l.title, count(int64(l.ids)), measure.Duration(l.Wall), rate, l.figure, l.target, l.verdict,
			measure.Megabytes(l.PeakRSS), measure.Duration(l.CPU), count(l.usage.SourceQueries), count(l.usage.TargetQueries),
		})
	}
	measure.Table(w, []string{"workload", "ids", "time", "ids/s", "figure", "target", "", "memory", "CPU", "MySQL queries", "CQL queries"}, rows)
}
