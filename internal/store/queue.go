package store

import (
	"context"
	"fmt"
	"log/slog"
	"math"
	"math/rand/v2"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/riverqueue/river"
	"github.com/riverqueue/river/riverdriver/riverpgxv5"
)

// Lanes is the number of River queues of a run. Each has workers of its own, so
// that a sweep keeps both databases busy.
const Lanes = 2

// jobTimeout is a backstop. Workers give up a stalled chunk long before.
const jobTimeout = 30 * time.Minute

var silent = slog.New(slog.DiscardHandler)

func riverConfig() *river.Config {
	return &river.Config{
		Schema: Schema, Logger: silent, MaxAttempts: math.MaxInt16, JobTimeout: jobTimeout,
		// River drops the notice of a job that follows another within the cooldown.
		FetchCooldown: time.Millisecond, FetchPollInterval: 50 * time.Millisecond,
		// Its leader's timers are too slow to be of use: see Takeover and Advance.
		LeaderElectionDisabled: true,
	}
}

// chunkJob is River's job for a chunk.
type chunkJob struct {
	Chunk int64 `json:"chunk"`
}

func (chunkJob) Kind() string { return "chunk" }

// Work does a chunk that River handed out as a job. After an error, River hands it out again.
type Work func(ctx context.Context, job, chunk int64) error

type chunkWorker struct {
	river.WorkerDefaults[chunkJob]
	work Work
}

func (w *chunkWorker) Work(ctx context.Context, job *river.Job[chunkJob]) error {
	return w.work(ctx, job.ID, job.Args.Chunk)
}

// NextRetry is soon enough that River makes the job available without its scheduler.
func (w *chunkWorker) NextRetry(*river.Job[chunkJob]) time.Time {
	return time.Now().Add(200*time.Millisecond + rand.N(time.Second))
}

func queueNames(run int64) []string {
	names := make([]string, Lanes)
	for lane := range names {
		names[lane] = fmt.Sprintf("run-%d-%d", run, lane)
	}
	return names
}

// Consume works on a run's chunks, so many at a time in each lane, until ctx ends.
// The channel closes once the chunks in hand are given back.
func (s *Store) Consume(ctx context.Context, run int64, slots [Lanes]int, work Work) (stopped <-chan struct{}, err error) {
	cfg := riverConfig()
	cfg.ID, cfg.Workers, cfg.Queues = s.Worker, river.NewWorkers(), map[string]river.QueueConfig{}
	for lane, name := range queueNames(run) {
		if slots[lane] > 0 {
			cfg.Queues[name] = river.QueueConfig{MaxWorkers: slots[lane]}
		}
	}
	river.AddWorker(cfg.Workers, &chunkWorker{work: work})
	client, err := river.NewClient(riverpgxv5.New(s.Pool), cfg)
	if err != nil {
		return nil, err
	}
	if err := client.Start(ctx); err != nil {
		return nil, err
	}
	return client.Stopped(), nil
}

// queueDispatch marks the chunks that are due as queued, and collects their jobs.
func queueDispatch(batch *pgx.Batch, run int64, jobs *[]river.InsertManyParams) {
	names := queueNames(run)
	batch.Queue(`
		WITH due AS (
			UPDATE chunk SET queued = true WHERE run_id = $1 AND NOT queued AND due_at <= now()
			AND EXISTS (SELECT FROM run WHERE id = $1 AND status = 'running')
			RETURNING id, lane, priority
		) SELECT * FROM due ORDER BY id`, run,
	).Query(func(rows pgx.Rows) error {
		var id int64
		var lane, priority int
		_, err := pgx.ForEachRow(rows, []any{&id, &lane, &priority}, func() error {
			*jobs = append(*jobs, river.InsertManyParams{Args: chunkJob{id}, InsertOpts: &river.InsertOpts{
				Queue: names[lane], Priority: priority,
			}})
			return nil
		})
		return err
	})
}

// queueDropJobs removes River's rows for a run that has stopped.
func queueDropJobs(batch *pgx.Batch, run int64) {
	batch.Queue(`DELETE FROM river_job WHERE queue = ANY ($1)`, queueNames(run))
	batch.Queue(`DELETE FROM river_queue WHERE name = ANY ($1)`, queueNames(run))
}
