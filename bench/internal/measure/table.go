package measure

import (
	"fmt"
	"io"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/dustin/go-humanize"
)

// Table prints rows under a header as aligned Markdown, which reads well in a terminal and in the docs.
// A short row ends in empty cells.
func Table(w io.Writer, header []string, rows [][]string) {
	widths := make([]int, len(header))
	for _, row := range append([][]string{header}, rows...) {
		for i, cell := range row {
			widths[i] = max(widths[i], utf8.RuneCountInString(cell))
		}
	}
	rule := make([]string, len(header))
	for i, width := range widths {
		rule[i] = strings.Repeat("-", width)
	}
	for _, row := range append([][]string{header, rule}, rows...) {
		cells := make([]string, len(header))
		copy(cells, row)
		for i, cell := range cells {
			fmt.Fprintf(w, "| %-*s ", widths[i], cell)
		}
		fmt.Fprintln(w, "|")
	}
}

// Duration spells a time in milliseconds or seconds, and 0 as nothing.
func Duration(d time.Duration) string {
	switch {
	case d == 0:
		return ""
	case d < time.Second:
		return fmt.Sprintf("%.0f ms", d.Seconds()*1000)
	default:
		return fmt.Sprintf("%.2f s", d.Seconds())
	}
}

// Megabytes spells a size in millions of bytes, and 0 as nothing.
func Megabytes(bytes int64) string {
	if bytes == 0 {
		return ""
	}
	return fmt.Sprintf("%.0f MB", float64(bytes)/1e6)
}

// Count spells a number with commas.
func Count(n int) string { return humanize.Comma(int64(n)) }

// Rate spells how many of something were done in a second.
func Rate(n int, d time.Duration) string { return Count(int(float64(n) / d.Seconds())) }

// Verdict says whether a target was met.
func Verdict(met bool) string {
	if met {
		return "met"
	}
	return "MISSED"
}
