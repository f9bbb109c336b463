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
	cfg := &river.Config{
		ID: s.Worker, Schema: Schema, Logger: silent, JobTimeout: jobTimeout,
		Workers: river.NewWorkers(), Queues: map[string]river.QueueConfig{},
		// A notice wakes it for each new job. The poll is for retries, and notices that are lost.
		FetchCooldown: time.Millisecond, FetchPollInterval: 200 * time.Millisecond,
		// Its leader's timers are too slow to be of use: see Takeover and Advance.
		LeaderElectionDisabled: true,
	}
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

// queueDispatch hands the chunks that are due to River, and wakes its consumers.
//
// It writes the jobs and the notice that River's own InsertMany would. That takes five
// round trips and a transaction held open across them, and this takes none of its own.
func queueDispatch(batch *pgx.Batch, run int64) {
	batch.Queue(`
		WITH due AS (
			UPDATE chunk SET queued = true WHERE id = ANY (ARRAY(
				SELECT id FROM chunk WHERE run_id = (SELECT id FROM run WHERE id = (SELECT `+runOrNew+`) AND status = 'running')
				AND NOT queued AND due_at <= now() FOR UPDATE SKIP LOCKED))
			RETURNING id, priority, format('run-%s-%s', run_id, lane) AS queue
		), jobs AS (
			INSERT INTO river_job (kind, args, queue, priority, max_attempts)
			SELECT $2, jsonb_build_object('chunk', id), queue, priority, $3 FROM due ORDER BY id
		)
		SELECT pg_notify('`+Schema+`.river_insert', json_build_object('queue', queue)::text) FROM due GROUP BY queue`,
		run, chunkJob{}.Kind(), math.MaxInt16)
}

// queueDropJobs removes River's rows for a run that has stopped.
func queueDropJobs(batch *pgx.Batch, run int64) {
	batch.Queue(`DELETE FROM river_job WHERE queue = ANY ($1)`, queueNames(run))
	batch.Queue(`DELETE FROM river_queue WHERE name = ANY ($1)`, queueNames(run))
}
