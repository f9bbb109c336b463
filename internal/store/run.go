package store

import (
	"context"
	"errors"
	"fmt"
	"math"
	"time"

	"github.com/jackc/pgx/v5"
)

// Status is where a run stands.
type Status string

// The statuses of a run.
const (
	Running   Status = "running"
	Completed Status = "completed"
	Failed    Status = "failed"
	Cancelled Status = "cancelled"
)

// Mode says how a run selects its ids.
type Mode string

// The modes of a run.
const (
	Sweep  Mode = "sweep"
	Window Mode = "window"
	Keys   Mode = "keys"
	Sample Mode = "sample"
	Repair Mode = "repair"
)

// The two steps of a run.
const (
	StepSelect  = "select"
	StepCompare = "compare"
)

// ErrNoRun reports an id that no run has.
var ErrNoRun = errors.New("no such run")

// Run is a run as the CLI and REST print it.
type Run struct {
	ID      int64      `json:"id"`
	Check   string     `json:"check"`
	Status  Status     `json:"status"`
	From    *time.Time `json:"from"`
	To      *time.Time `json:"to"`
	Resumed bool       `json:"resumed"`
	Counts  Counts     `json:"counts"`
	// Repair is nil unless the run is one. Counts then holds what it found, before it wrote.
	Repair *RepairSummary `json:"repair,omitempty"`

	Mode       Mode       `json:"mode"`
	StartedBy  string     `json:"started_by"`
	StartedAt  time.Time  `json:"started_at"`
	FinishedAt *time.Time `json:"finished_at"`
	Error      string     `json:"error,omitempty"`
	Note       string     `json:"note,omitempty"`

	// Opened and Resolved count discrepancies, not entities.
	Opened   int64 `json:"opened"`
	Resolved int64 `json:"resolved"`
	// UnreadRanges counts the key ranges that a sweep could not scan.
	UnreadRanges int64 `json:"unread_ranges"`
	// Workers counts the processes at work on the run.
	Workers  int       `json:"workers"`
	Steps    []Step    `json:"steps"`
	Progress *Progress `json:"progress,omitempty"`
	Estimate *Estimate `json:"estimate,omitempty"`
	Usage    Usage     `json:"usage"`
}

// ResumeCommand returns the command line that resumes the run.
func (r *Run) ResumeCommand() string {
	if r.Repair != nil {
		return fmt.Sprintf("crosscheck repair %s%s --resume %d", r.Check, r.Repair.Flags(), r.ID)
	}
	return fmt.Sprintf("crosscheck run %s --resume %d", r.Check, r.ID)
}

// Counts holds how many ids a run selected, and how each of them ended.
type Counts struct {
	Selected  int64 `json:"selected"`
	Match     int64 `json:"match"`
	Absent    int64 `json:"absent"`
	Different int64 `json:"different"`
	Missing   int64 `json:"missing"`
	Extra     int64 `json:"extra"`
	Invalid   int64 `json:"invalid"`
	InFlight  int64 `json:"in_flight"`
	Unread    int64 `json:"unread"`
}

// Drifted counts the ids with a discrepancy.
func (c Counts) Drifted() int64 { return c.Different + c.Missing + c.Extra + c.Invalid }

// Judged counts the ids with a verdict.
func (c Counts) Judged() int64 { return c.Match + c.Absent + c.Drifted() }

// Ended counts the ids with an outcome.
func (c Counts) Ended() int64 { return c.Judged() + c.InFlight + c.Unread }

// Step is one of a run's two steps.
type Step struct {
	Name       string     `json:"name"`
	StartedAt  time.Time  `json:"started_at"`
	FinishedAt *time.Time `json:"finished_at"`
	Seconds    float64    `json:"seconds"`
	Chunks     int64      `json:"chunks"`
	ChunksDone int64      `json:"chunks_done"`
	IDs        int64      `json:"ids"`
}

// Progress is how far a running run is in its current step.
type Progress struct {
	Step string `json:"step"`
	Done int64  `json:"done"`
	// Total is an estimate until the step ends, and zero while there is none.
	Total      int64    `json:"total"`
	Rate       float64  `json:"ids_per_second"`
	ETASeconds *float64 `json:"eta_seconds"`
}

// Estimate is a sample's drift rate, with its 95% Wilson interval.
type Estimate struct {
	Rate float64 `json:"drift_rate"`
	Low  float64 `json:"low"`
	High float64 `json:"high"`
}

// Usage is what a run cost.
type Usage struct {
	CPUSeconds      float64 `json:"cpu_seconds"`
	PeakMemoryBytes int64   `json:"peak_memory_bytes"`
	SourceQueries   int64   `json:"source_queries"`
	SourceRows      int64   `json:"source_rows"`
	TargetQueries   int64   `json:"target_queries"`
	TargetRows      int64   `json:"target_rows"`
}

// RunFilter chooses runs. Its zero fields admit all.
type RunFilter struct {
	Check  string
	Status Status
	Modes  []Mode
	Before int64 // A run's id.
	Limit  int
}

const selectRuns = `
	SELECT r.id, check_name, status, window_from, window_to, mode, started_by, r.started_at, r.finished_at, error, note,
	       selected, match, absent, different, missing, extra, invalid, in_flight, unread, opened, resolved, unread_ranges,
	       source_queries, source_rows, target_queries, target_rows, w.live, w.cpu, w.peak, paired::float8 / buckets, s.steps,
	       request, inserts, updates, replaces, deletes, planned, repaired, overtaken, not_repaired, refused
	FROM run r,
	LATERAL (SELECT count(*) FILTER (WHERE ` + alive + ` AND r.status = 'running') AS live,
	                coalesce(sum(cpu_seconds), 0) AS cpu, coalesce(max(peak_memory_bytes), 0) AS peak
	         FROM worker WHERE run_id = r.id) w,
	LATERAL (SELECT coalesce(json_agg(s ORDER BY s.name DESC), '[]') AS steps FROM (
	             SELECT *, extract(epoch FROM coalesce(finished_at, r.finished_at, now()) - started_at) AS seconds,
	                    (ids - paced_ids) / greatest(extract(epoch FROM now() - paced_at), 0.001) AS rate,
	                    CASE r.status WHEN 'running' THEN
	                        (SELECT extract(epoch FROM max(due_at) - now()) FROM chunk WHERE run_id = r.id AND NOT queued) END AS wait
	             FROM step WHERE run_id = r.id) s) s `

// Run returns one run, or ErrNoRun.
func (s *Store) Run(ctx context.Context, id int64) (*Run, error) {
	rows, _ := s.Pool.Query(ctx, selectRuns+`WHERE r.id = $1`, id)
	run, err := pgx.CollectOneRow(rows, scanRun)
	if errors.Is(err, pgx.ErrNoRows) {
		err = fmt.Errorf("%w: %d", ErrNoRun, id)
	}
	return run, err
}

// Runs returns runs, the newest first.
func (s *Store) Runs(ctx context.Context, f RunFilter) ([]*Run, error) {
	// Planned for its own arguments each time, so that unused conditions drop out.
	rows, _ := s.Pool.Query(ctx, selectRuns+`
		WHERE ($1 = '' OR check_name = $1) AND ($2 = '' OR status = $2) AND ($3::bigint = 0 OR r.id < $3) AND ($5::text[] IS NULL OR mode = ANY ($5))
		ORDER BY r.id DESC LIMIT nullif($4::integer, 0)`, pgx.QueryExecModeCacheDescribe, f.Check, f.Status, f.Before, f.Limit, f.Modes)
	return pgx.CollectRows(rows, scanRun)
}

type stepRow struct {
	Step
	Expected int64   `json:"expected"`
	Rate     float64 `json:"rate"`
	// Wait is the seconds until the last suspects are due.
	Wait float64 `json:"wait"`
}

func scanRun(row pgx.CollectableRow) (*Run, error) {
	var (
		r       = Run{Steps: []Step{}}
		c, u    = &r.Counts, &r.Usage
		paired  float64
		steps   []stepRow
		request string
		f       RepairCounts
	)
	err := row.Scan(&r.ID, &r.Check, &r.Status, &r.From, &r.To, &r.Mode, &r.StartedBy, &r.StartedAt, &r.FinishedAt, &r.Error, &r.Note,
		&c.Selected, &c.Match, &c.Absent, &c.Different, &c.Missing, &c.Extra, &c.Invalid, &c.InFlight, &c.Unread,
		&r.Opened, &r.Resolved, &r.UnreadRanges, &u.SourceQueries, &u.SourceRows, &u.TargetQueries, &u.TargetRows,
		&r.Workers, &u.CPUSeconds, &u.PeakMemoryBytes, &paired, &steps,
		&request, &f.Inserts, &f.Updates, &f.Replaces, &f.Deletes, &f.Planned, &f.Repaired, &f.Overtaken, &f.NotRepaired, &f.Refused)
	if err != nil {
		return nil, err
	}
	if r.Mode == Repair {
		r.Repair = &RepairSummary{RepairOrder: orderOf(request), RepairCounts: f}
	}
	inUTC(r.From, r.To, &r.StartedAt, r.FinishedAt)
	for _, step := range steps {
		inUTC(&step.StartedAt, step.FinishedAt)
		r.Steps = append(r.Steps, step.Step)
	}
	if r.Status == Running && len(steps) > 0 {
		r.Progress = progress(steps[len(steps)-1], c.Selected, paired)
	}
	if r.Mode == Sample && c.Judged() > 0 {
		r.Estimate = wilson(float64(c.Drifted()), float64(c.Judged()))
	}
	return &r, nil
}

func inUTC(times ...*time.Time) {
	for _, t := range times {
		if t != nil {
			*t = t.UTC()
		}
	}
}

func progress(step stepRow, selected int64, paired float64) *Progress {
	p := &Progress{Step: step.Name, Done: step.IDs, Rate: math.Round(step.Rate)}
	switch {
	case step.Name == StepCompare && paired > 0:
		p.Total = int64(math.Round(float64(selected) / paired))
	case step.Name == StepSelect && step.ChunksDone > 0:
		p.Total = max(step.Expected, step.IDs*step.Chunks/step.ChunksDone)
	}
	if p.Rate > 0 && p.Total > p.Done {
		eta := math.Ceil(max(float64(p.Total-p.Done)/p.Rate, step.Wait))
		p.ETASeconds = &eta
	}
	return p
}

func wilson(hits, n float64) *Estimate {
	const z = 1.959964
	centre := (hits + z*z/2) / (n + z*z)
	spread := z * math.Sqrt(hits*(n-hits)/n+z*z/4) / (n + z*z)
	return &Estimate{Rate: hits / n, Low: max(0, centre-spread), High: min(1, centre+spread)}
}
