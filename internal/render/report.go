package render

import (
	"cmp"
	"fmt"
	"io"
	"strconv"
	"strings"
	"time"

	"github.com/dustin/go-humanize"

	"crosscheck/internal/report"
)

// maxShown is how many characters of a value a table shows.
const maxShown = 40

// Summaries writes a line for each check.
func Summaries(w io.Writer, summaries []report.Summary) {
	rows := [][]string{{"CHECK", "OPEN", "ENTITIES", "DIFFERENT", "MISSING", "EXTRA", "INVALID", "OLDEST", "CHECKED THROUGH", "LAST RUN", "LAST SWEEP"}}
	for _, s := range summaries {
		k := s.ByKind
		rows = append(rows, []string{
			s.Check, Count(s.Open), Count(s.OpenEntities), Count(k.Different), Count(k.Missing), Count(k.Extra), Count(k.Invalid),
			ago(s.OldestOpenAt), ago(s.CheckedThrough), briefRun(s.LastRun), briefRun(s.LastSweep),
		})
	}
	Table(w, rows...)
	fmt.Fprintln(w, "\nTo see what differs: crosscheck report CHECK")
}

// Overview writes what differs in a check, in which field, since when, and which way it is going.
func Overview(w io.Writer, o report.Overview, f report.Filter) {
	for _, line := range headlines(o.Summary) {
		fmt.Fprintln(w, Plain(line))
	}
	if o.LastRun == nil && o.Open == 0 && len(o.Discrepancies) == 0 {
		return
	}
	section(w, "Open, by kind and field", o.Counts, []string{"KIND", "FIELD", "OPEN", "OLDEST", "NEWEST"}, func(c report.Count) []string {
		return []string{c.Kind, cmp.Or(c.Field, wholeEntity), Count(c.Open), ago(&c.OldestOpenAt), ago(&c.NewestOpenAt)}
	})
	drift(w, o.Resolution, o.Drift)
	section(w, "Entities that keep coming back", o.Recurring, []string{"KEY", "RETURNS", "LAST", "NOW", "FIELDS"}, func(e report.Recurring) []string {
		now := report.Resolved
		if e.Open {
			now = report.Open
		}
		return []string{e.Key, Count(e.Returns), ago(&e.LastReturnedAt), string(now), strings.Join(e.Fields, ", ")}
	})
	section(w, "Discrepancies", o.Discrepancies, []string{"KEY", "KIND", "PATH", "SOURCE", "TARGET", "SINCE", "NOTE"}, finding)
	if o.NextCursor != "" {
		fmt.Fprintf(w, "There are more. Narrow them with --kind, --field or --key, raise --limit, or use: crosscheck export %s\n", Plain(o.Check))
	} else if len(o.Discrepancies) == 0 && f != (report.Filter{Check: f.Check, State: report.Open}) {
		fmt.Fprintln(w, "\nNo discrepancy passes the filter.")
	}
}

const wholeEntity = "(whole entity)"

func headlines(s report.Summary) []string {
	var lines []string
	switch {
	case s.Open > 0:
		lines = append(lines, fmt.Sprintf("%s: %s open in %s, the oldest since %s (%s).", s.Check,
			some(s.Open, "discrepancy", "discrepancies"), some(s.OpenEntities, "entity", "entities"), Time(*s.OldestOpenAt), ago(s.OldestOpenAt)))
	case s.LastRun == nil:
		return []string{fmt.Sprintf("%s: no runs on record. To check it: crosscheck run %[1]s", s.Check)}
	default:
		lines = append(lines, s.Check+": no open discrepancies.")
	}
	lines = append(lines, fmt.Sprintf("Last run: %s. Last completed sweep: %s.", briefRun(s.LastRun), briefRun(s.LastSweep)))
	if s.LastRun != nil && s.LastRun.Error != "" {
		lines = append(lines, "The last run's error: "+s.LastRun.Error)
	}
	if s.CheckedThrough != nil {
		lines = append(lines, fmt.Sprintf("Scheduled runs have checked changes through %s (%s).", Time(*s.CheckedThrough), ago(s.CheckedThrough)))
	}
	if s.InFlight+s.Unread > 0 {
		lines = append(lines, fmt.Sprintf("Ids without a verdict: %s in flight, %s unread. The table crosscheck.unsettled lists them.", Count(s.InFlight), Count(s.Unread)))
	}
	return lines
}

func drift(w io.Writer, resolution string, periods []report.Period) {
	var opened, resolved int64
	for _, p := range periods {
		opened, resolved = opened+p.Opened, resolved+p.Resolved
	}
	// Empty periods before the first run say nothing. Later ones show a gap in checking.
	for len(periods) > 1 && periods[0] == (report.Period{Period: periods[0].Period}) {
		periods = periods[1:]
	}
	trend := "steady"
	if opened > resolved {
		trend = "up by " + Count(opened-resolved)
	} else if opened < resolved {
		trend = "down by " + Count(resolved-opened)
	}
	layout := time.DateOnly
	if resolution == "minute" || resolution == "hour" {
		layout = "2006-01-02 15:04"
	}
	header := []string{strings.ToUpper(resolution) + " (UTC)", "CHECKED", "OPENED", "RESOLVED"}
	section(w, "Drift: "+trend, periods, header, func(p report.Period) []string {
		return []string{p.Period.Format(layout), Count(p.Checked), Count(p.Opened), Count(p.Resolved)}
	})
}

func finding(d report.Discrepancy) []string {
	source, target, note := shown(d.SourceValue), shown(d.TargetValue), d.Detail
	if d.Kind != "different" && d.SourceValue == nil && d.TargetValue == nil {
		source, target = "-", "-"
	}
	if d.Resolution != nil {
		note = strings.TrimSpace(fmt.Sprintf("resolved %s (%s) %s", ago(d.ResolvedAt), *d.Resolution, note))
	}
	if d.SourceValue != nil && d.TargetValue != nil {
		a, b := fromDifference(*d.SourceValue, *d.TargetValue)
		source, target = shown(&a), shown(&b)
	}
	return []string{d.Key, d.Kind, cmp.Or(d.Path, wholeEntity), source, target, ago(&d.FirstSeenAt), cmp.Or(note, "-")}
}

// fromDifference drops a common start that is so long that it would hide the difference.
func fromDifference(source, target string) (string, string) {
	const lead = 10
	a, b, same := []rune(source), []rune(target), 0
	for same < min(len(a), len(b)) && a[same] == b[same] {
		same++
	}
	if same < maxShown || source == target {
		return source, target
	}
	return "…" + string(a[same-lead:]), "…" + string(b[same-lead:])
}

// shown quotes a value, so that null, "" and trailing spaces can be told apart.
func shown(value *string) string {
	if value == nil {
		return "null"
	}
	if runes := []rune(*value); len(runes) > maxShown {
		return `"` + string(runes[:maxShown]) + "…"
	}
	return `"` + *value + `"`
}

// section writes a titled table, or nothing if it has no rows.
func section[T any](w io.Writer, title string, items []T, header []string, row func(T) []string) {
	if len(items) == 0 {
		return
	}
	rows := [][]string{header}
	for _, item := range items {
		rows = append(rows, row(item))
	}
	fmt.Fprintf(w, "\n%s\n", title)
	Table(w, rows...)
}

func briefRun(r *report.RunBrief) string {
	if r == nil {
		return "none"
	}
	return strconv.FormatInt(r.ID, 10) + ", " + string(r.Status) + ", " + ago(cmp.Or(r.FinishedAt, &r.StartedAt))
}

func ago(t *time.Time) string {
	if t == nil {
		return "-"
	}
	return humanize.Time(*t)
}

func some(n int64, one, many string) string {
	if n == 1 {
		return "1 " + one
	}
	return Count(n) + " " + many
}
