package checktest

import (
	"fmt"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5"
	"github.com/stretchr/testify/require"

	"crosscheck/internal/store"
	"crosscheck/job"
)

// Line spells a discrepancy without its key: `different name: Ada | ∅`, with ∅ for
// null, or just `missing` where there is neither a path nor a value.
func (d Discrepancy) Line() string {
	line := strings.TrimSpace(d.Kind + " " + d.Path)
	if d.Source == nil && d.Target == nil {
		return line
	}
	show := func(v *string) string {
		if v == nil {
			return "∅"
		}
		return *v
	}
	return fmt.Sprintf("%s: %s | %s", line, show(d.Source), show(d.Target))
}

// OpenLines returns a check's open discrepancies, each as its key and its Line.
func (r *Rig) OpenLines(check string) (lines []string) {
	r.T.Helper()
	for _, d := range r.Open(check) {
		lines = append(lines, d.Key+" "+d.Line())
	}
	return lines
}

// SelectedKeys returns a run's rows of the selection view.
func (r *Rig) SelectedKeys(run *store.Run) []string {
	r.T.Helper()
	rows, _ := r.Postgres.Pool.Query(r.T.Context(), `SELECT entity_key FROM crosscheck.selection WHERE run_id = $1`, run.ID)
	keys, err := pgx.CollectRows(rows, pgx.RowTo[string])
	require.NoError(r.T, err)
	return keys
}

// RequireSweep requires that a sweep has these counts, apart from Selected, and leaves
// exactly these OpenLines. It returns the ids that the sweep selected.
func (r *Rig) RequireSweep(check string, counts store.Counts, lines ...string) []string {
	r.T.Helper()
	return r.RequireRun(job.Request{Check: check}, counts, lines...)
}

// RequireRun is RequireSweep for any request.
func (r *Rig) RequireRun(request job.Request, counts store.Counts, lines ...string) []string {
	r.T.Helper()
	run := r.Run(request)
	require.ElementsMatch(r.T, lines, r.OpenLines(request.Check), "%s, by %s", request.Check, run.Mode)
	counts.Selected = counts.Ended()
	require.Equal(r.T, counts, run.Counts, "%s, by %s", request.Check, run.Mode)
	keys := r.SelectedKeys(run)
	require.Len(r.T, keys, int(counts.Selected))
	return keys
}

// RequireBothWays is RequireSweep, and then the same of a run that reads the sweep's ids
// by key. The sweep goes first, since it would read open discrepancies by key too.
func (r *Rig) RequireBothWays(check string, counts store.Counts, lines ...string) {
	r.T.Helper()
	r.RequireRun(job.Request{Check: check, Keys: r.RequireSweep(check, counts, lines...)}, counts, lines...)
}

// For returns the rig for use in a subtest, which gets its failures and an engine of its own.
func (r *Rig) For(t testing.TB) *Rig {
	return &Rig{T: t, MySQL: r.MySQL, Cassandra: r.Cassandra, Postgres: r.Postgres, File: r.File}
}
