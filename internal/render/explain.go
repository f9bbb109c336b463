package render

import (
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/mattn/go-runewidth"

	"crosscheck/internal/explain"
	"crosscheck/job"
)

// mostLines bounds what is shown of a large entity. What differs is always shown.
const mostLines = 80

const pageWidth = 100

var outcomes = map[job.Outcome]string{
	job.Match:   "both sides hold it, and are equal",
	job.Absent:  "rightly not in the target: it does not exist, or is deleted, filtered out or expired",
	job.Missing: "only the source has it",
	job.Extra:   "the target has a row that the source does not",
	job.Invalid: "it was read, but cannot be mapped",
	job.Outside: "`scope` or `extras: false` puts it outside the check",
}

// Explanation writes one entity side by side, in 100 columns.
func Explanation(w io.Writer, v *explain.View) {
	headline(w, v)
	if len(v.Source)+len(v.Target) == 0 {
		paragraph(w, "Neither side has this key. Keys are exact, in letter case too.")
		return
	}
	fmt.Fprintln(w, "\nAS READ")
	source, target := asRead("source", v.Source), asRead("target", v.Target)
	for i := range max(len(source), len(target)) {
		columns(w, []int{1, 47, 48}, "", lineAt(source, i), lineAt(target, i))
	}
	asMapped(w, v.Fields)
	if len(v.Differences) > 0 {
		fmt.Fprintln(w, "\nFINDINGS")
	}
	for _, d := range v.Differences {
		columns(w, []int{1, 9, 86}, "!", d.Kind, strings.Join(slices.DeleteFunc([]string{d.Path, d.Detail}, func(s string) bool { return s == "" }), ": "))
	}
	if v.Hides || len(v.Differences) > 0 {
		fmt.Fprintln(w)
	}
	if v.Hides {
		paragraph(w, "*** is a masked value, or one that no unmasked field maps.")
	}
	if len(v.Differences) > 0 {
		paragraph(w, "This is one read. A run reports a difference only if it lasts.")
	}
}

func headline(w io.Writer, v *explain.View) {
	title, meaning := fmt.Sprintf("%s %s: %s", v.Check, v.Key, v.Outcome), outcomes[v.Outcome]
	if v.Outcome == job.Missing && slices.ContainsFunc(v.Target, func(r explain.Record) bool { return r.Misplaced }) {
		meaning = "the target has it only in a place where `locate` does not put it"
	}
	switch whole := title + " (" + meaning + ")"; {
	case meaning == "":
		paragraph(w, title)
	case runewidth.StringWidth(whole) <= pageWidth:
		paragraph(w, whole)
	default:
		paragraph(w, title)
		paragraph(w, "("+meaning+")")
	}
}

func asRead(side string, records []explain.Record) (lines []string) {
	for _, r := range records {
		title := side + ": " + r.Table + " " + r.Place
		if r.State != "present" {
			title += " (" + r.State + ")"
		}
		if r.Misplaced {
			title += " (misplaced)"
		}
		lines = append(append(lines, title), r.Lines[:min(len(r.Lines), mostLines)]...)
		if more := len(r.Lines) - mostLines; more > 0 {
			lines = append(lines, fmt.Sprintf("… %d more lines; --json has all", more))
		}
	}
	if lines == nil {
		return []string{side + ": no row"}
	}
	return lines
}

func asMapped(w io.Writer, fields []explain.Field) {
	if len(fields) == 0 {
		return
	}
	widths, skipped := []int{1, 5, 0, 0}, 0
	for _, f := range fields {
		widths[1] = max(widths[1], min(runewidth.StringWidth(Plain(f.Path)), 37))
	}
	widths[2], widths[3] = (93-widths[1])/2, (93-widths[1])/2
	fmt.Fprintln(w, "\nAS MAPPED")
	columns(w, widths, "", "field", "source", "target")
	value := func(text *string) string {
		if text == nil {
			return "-"
		}
		return *text
	}
	for i, f := range fields {
		switch {
		case f.Differs:
			columns(w, widths, "!", f.Path, value(f.Source), value(f.Target))
		case i < mostLines:
			columns(w, widths, "", f.Path, value(f.Source), value(f.Target))
		default:
			skipped++
		}
	}
	if skipped > 0 {
		fmt.Fprintf(w, "   … %d more fields; --json has all\n", skipped)
	}
}

func lineAt(lines []string, i int) string {
	if i < len(lines) {
		return lines[i]
	}
	return ""
}

func paragraph(w io.Writer, text string) { columns(w, []int{pageWidth}, text) }

// columns writes one row of cells, each wrapped to its width.
func columns(w io.Writer, widths []int, cells ...string) {
	wrapped, height := make([][]string, len(cells)), 0
	for i, cell := range cells {
		wrapped[i] = strings.Split(runewidth.Wrap(Plain(cell), widths[i]), "\n")
		height = max(height, len(wrapped[i]))
	}
	for line := range height {
		var row strings.Builder
		for i := range cells {
			row.WriteString(runewidth.FillRight(lineAt(wrapped[i], line), widths[i]+2))
		}
		fmt.Fprintln(w, strings.TrimRight(row.String(), " "))
	}
}
