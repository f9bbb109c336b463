package render

import (
	"fmt"
	"io"
	"strconv"
	"time"

	"github.com/dustin/go-humanize"

	"crosscheck/internal/store"
)

type countLine struct {
	name  string
	count int64
}

// Run writes how a run stands, and what to do about it.
func Run(w io.Writer, r *store.Run) {
	fmt.Fprintf(w, "%s: %s\n", title(r), standing(r))
	c := r.Counts
	lines := []countLine{
		{"selected", c.Selected}, {"match", c.Match}, {"absent", c.Absent}, {"different", c.Different}, {"missing", c.Missing},
		{"extra", c.Extra}, {"invalid", c.Invalid}, {"in_flight", c.InFlight}, {"unread", c.Unread},
	}
	if r.Repair != nil {
		lines = append(lines, repairCounts(r.Repair)...)
	}
	for i, line := range lines {
		if line.count > 0 || i == 0 {
			fmt.Fprintf(w, "  %-12s %11s\n", line.name, Count(line.count))
		}
	}
	for _, line := range advice(r) {
		fmt.Fprintln(w, Plain(line))
	}
}

func title(r *store.Run) string { return fmt.Sprintf("run %d, %s, %s", r.ID, r.Check, scope(r)) }

// scope says what a run selects, with the window as it was understood.
func scope(r *store.Run) string {
	text := string(r.Mode)
	if r.Repair != nil {
		text += r.Repair.Flags()
	}
	if r.From != nil {
		text += " from " + r.From.Format(time.RFC3339Nano)
	}
	if r.To != nil {
		text += " to " + r.To.Format(time.RFC3339Nano)
	}
	return text
}

func standing(r *store.Run) string {
	if r.Progress != nil {
		return "running; " + progressLine(r.Progress)
	}
	if r.Status == store.Completed {
		return "completed in " + Seconds(took(r))
	}
	return string(r.Status) + " after " + Seconds(took(r))
}

func took(r *store.Run) float64 {
	if r.FinishedAt == nil {
		return time.Since(r.StartedAt).Seconds()
	}
	return r.FinishedAt.Sub(r.StartedAt).Seconds()
}

func advice(r *store.Run) (lines []string) {
	say := func(when bool, format string, args ...any) {
		if when {
			lines = append(lines, fmt.Sprintf(format, args...))
		}
	}
	c, completed := r.Counts, r.Status == store.Completed
	resume := r.ResumeCommand()
	say(r.Note != "", "Note: %s.", r.Note)
	say(r.Error != "", "Error: %s", r.Error)
	if e := r.Estimate; e != nil {
		say(true, "Drift rate: %.3g%% (95%% confidence: %.3g%% to %.3g%%). A sample does not find extras.", 100*e.Rate, 100*e.Low, 100*e.High)
	}
	say(r.UnreadRanges > 0, "Key ranges that could not be scanned: %s. Entities that only that side has in them were not seen.", Count(r.UnreadRanges))
	say(c.Unread > 0, "Some ids could not be read. The table crosscheck.unsettled lists them, with the reason.")
	say(completed && c.Selected == 0 && r.Repair == nil, "Nothing was selected, so nothing was checked.")
	say(completed && c.Selected > 0 && c.Match+c.Absent == c.Selected && r.UnreadRanges == 0, "Nothing differs.")
	say(r.Opened+r.Resolved > 0, "Discrepancies opened: %s, resolved: %s.", Count(r.Opened), Count(r.Resolved))
	if r.Repair != nil {
		adviseRepair(r, say)
	} else {
		say(c.Drifted() > 0, "To see what differs: crosscheck report %s", r.Check)
	}
	say(r.Status == store.Running && r.Workers == 0, "No process is working on it. To go on: %s", resume)
	say(r.Status == store.Running && r.Workers > 0, "Workers: %d. To stop it: crosscheck cancel %d", r.Workers, r.ID)
	say(!completed && r.Status != store.Running && len(r.Steps) > 0, "No finished work is lost. To go on: %s", resume)
	return lines
}

// Usage writes what a run's steps took, and what it cost.
func Usage(w io.Writer, r *store.Run) {
	rows := [][]string{{"STEP", "TIME", "CHUNKS", "IDS"}}
	for _, s := range r.Steps {
		rows = append(rows, []string{s.Name, Seconds(s.Seconds), Count(s.ChunksDone) + " of " + Count(s.Chunks), Count(s.IDs)})
	}
	fmt.Fprintln(w)
	Table(w, rows...)
	u := r.Usage
	fmt.Fprintf(w, "\nStarted %s by %s. CPU time %s, peak memory %s.\n",
		Time(r.StartedAt), r.StartedBy, Seconds(u.CPUSeconds), humanize.Bytes(uint64(u.PeakMemoryBytes)))
	fmt.Fprintf(w, "Source: %s queries, %s rows. Target: %s queries, %s rows.\n",
		Count(u.SourceQueries), Count(u.SourceRows), Count(u.TargetQueries), Count(u.TargetRows))
}

// Runs writes a line for each run.
func Runs(w io.Writer, runs []*store.Run) {
	if len(runs) == 0 {
		fmt.Fprintln(w, "No runs yet.")
		return
	}
	rows := [][]string{{"RUN", "CHECK", "STATUS", "STARTED", "TOOK", "CPU", "MEMORY", "SELECTED", "DRIFTED", "SELECTION"}}
	for _, r := range runs {
		status := string(r.Status)
		if r.Status == store.Running && r.Workers == 0 {
			status += " (no worker)"
		}
		rows = append(rows, []string{
			strconv.FormatInt(r.ID, 10), r.Check, status, Time(r.StartedAt), Seconds(took(r)),
			Seconds(r.Usage.CPUSeconds), humanize.Bytes(uint64(r.Usage.PeakMemoryBytes)),
			Count(r.Counts.Selected), Count(r.Counts.Drifted()), scope(r),
		})
	}
	Table(w, rows...)
}
