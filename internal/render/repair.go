package render

import (
	"cmp"
	"encoding/json"
	"fmt"
	"io"

	"crosscheck/internal/store"
	"crosscheck/model"
)

// Fixes writes a sample of a repair's writes, and what it refused or could not repair.
func Fixes(w io.Writer, r *store.Run, sample, left []store.Fix, more bool) {
	if len(sample) > 0 {
		fmt.Fprintln(w, map[bool]string{false: "A sample of the plan:", true: "A sample of the writes:"}[r.Repair.Apply])
		rows := [][]string{{"KEY", "ACTION", "PATH", "OLD", "NEW"}}
		for _, fix := range sample {
			rows = append(rows, changeRows(fix)...)
		}
		Table(w, rows...)
		fmt.Fprintln(w)
	}
	if len(left) > 0 {
		rows := [][]string{{"KEY", "ACTION", "OUTCOME", "WHY"}}
		for _, fix := range left {
			rows = append(rows, []string{string(fix.Key), fix.Action, string(fix.Outcome), fix.Detail})
		}
		if Table(w, rows...); more {
			fmt.Fprintf(w, "These are the first %s. For all: SELECT * FROM crosscheck.repair WHERE run_id = %d\n", Count(int64(len(left))), r.ID)
		}
		fmt.Fprintln(w)
	}
}

func changeRows(fix store.Fix) (rows [][]string) {
	const maxChanges, maxWidth = 5, 40
	var changes []struct {
		Path     string
		Old, New *string
	}
	_ = json.Unmarshal(fix.Changes, &changes) // A later mask may have removed them.
	brief := func(value *string) string { return model.Storable([]byte(*cmp.Or(value, new("-"))), maxWidth) }
	for _, c := range changes[:min(len(changes), maxChanges)] {
		rows = append(rows, []string{string(fix.Key), fix.Action, cmp.Or(c.Path, "(all)"), brief(c.Old), brief(c.New)})
	}
	return rows
}

// repairCounts returns the lines that a repair adds to a run's counts.
func repairCounts(r *store.RepairSummary) []countLine {
	return []countLine{
		{"inserts", r.Inserts}, {"updates", r.Updates}, {"replaces", r.Replaces}, {"deletes", r.Deletes},
		{"planned", r.Planned}, {"repaired", r.Repaired}, {"overtaken", r.Overtaken}, {"not_repaired", r.NotRepaired}, {"refused", r.Refused},
	}
}

func adviseRepair(r *store.Run, say func(when bool, format string, args ...any)) {
	fix, completed := r.Repair, r.Status == store.Completed
	say(completed && r.Counts.Selected == 0,
		"No open discrepancy was selected, so there is nothing to repair. To look for some: crosscheck run %s", r.Check)
	say(fix.OverCap != "", "With --apply, this would stop: %s.", fix.OverCap)
	say(!fix.Apply && fix.Planned > 0, "Nothing was written. To write it, repeat the command with --apply.")
	say(completed && fix.Repaired > 0 && fix.Left()+r.Counts.InFlight+r.Counts.Unread == 0, "Everything was repaired, and read back.")
	say(r.Counts.InFlight > 0, "Ids that kept changing were not written. Their discrepancies stay open.")
	say(fix.Left() > fix.Planned, "To see what still differs: crosscheck report %s", r.Check)
}
