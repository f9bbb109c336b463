// Package webhook tells a URL when a run fails or opens discrepancies.
//
// The store writes a notice as such a run ends. Any process whose config has the
// webhook and the check may claim and send it, so delivery is at least once.
package webhook

import (
	"context"
	"errors"
	"log/slog"
	"time"

	"github.com/jackc/pgx/v5"

	"crosscheck/internal/config"
	"crosscheck/internal/store"
)

const (
	pollInterval = time.Second
	// lease is how long a claim lasts if its process dies. It outlasts any attempt.
	lease          = time.Minute
	attemptTimeout = 10 * time.Second
	maxBackoff     = 10 * time.Minute
	// maxAge is when a notice stops being news.
	maxAge = 24 * time.Hour
)

// Sender sends the notices of one config's checks.
type Sender struct {
	url    string
	checks []string
	store  *store.Store
	log    *slog.Logger
}

// Subscribe returns a Sender for a config that has a webhook. A check that has had none
// gets it for the runs that end at or after since, or from now on if that is nil.
func Subscribe(ctx context.Context, cfg *config.Config, s *store.Store, since *time.Time, log *slog.Logger) (*Sender, error) {
	sender := &Sender{url: cfg.Webhook.URL, store: s, log: log}
	for _, check := range cfg.Checks {
		sender.checks = append(sender.checks, check.Name)
	}
	// Runs of a new config may end together, and subscribe in any order.
	_, err := s.Pool.Exec(ctx, `
		INSERT INTO subscription AS s SELECT name, coalesce($2, now()) FROM unnest($1::text[]) name ORDER BY name
		ON CONFLICT (check_name) DO UPDATE SET since = excluded.since WHERE excluded.since < s.since`, sender.checks, since)
	return sender, err
}

// Run sends notices until ctx ends. It finishes the one in hand, which would else be sent twice.
func (s *Sender) Run(ctx context.Context) {
	for ctx.Err() == nil {
		// The engine logs that the store is down.
		if sent, _ := s.sendNext(context.WithoutCancel(ctx)); !sent {
			pause(ctx, pollInterval)
		}
	}
}

// Flush sends what is due, and retries a run's own notice, until that is sent or its next
// attempt would come after the deadline. What remains waits for the next process.
func (s *Sender) Flush(ctx context.Context, run int64, deadline time.Time) error {
	ctx, cancel := context.WithDeadline(ctx, deadline)
	defer cancel()
	for ctx.Err() == nil {
		if sent, err := s.sendNext(ctx); err != nil {
			return err
		} else if sent {
			continue
		}
		var wait *time.Duration
		err := s.store.Pool.QueryRow(ctx, `SELECT min(due_at) - now() FROM `+unsent+` AND run_id = $3`, s.checks, maxAge, run).Scan(&wait)
		if err != nil || wait == nil || *wait > time.Until(deadline) {
			return err
		}
		pause(ctx, *wait)
	}
	return nil
}

const unsent = `notice JOIN subscription USING (check_name)
	WHERE sent_at IS NULL AND check_name = ANY ($1) AND created_at >= since AND created_at > now() - $2::interval`

// sendNext makes one attempt at one notice, and reports whether any was due.
func (s *Sender) sendNext(ctx context.Context) (bool, error) {
	ctx, cancel := context.WithTimeout(ctx, attemptTimeout)
	defer cancel()
	var n notice
	err := s.store.Pool.QueryRow(ctx, `
		UPDATE notice SET attempts = attempts + 1, due_at = now() + $3::interval WHERE id = (
			SELECT id FROM `+unsent+` AND due_at <= now() ORDER BY attempts, id LIMIT 1 FOR UPDATE OF notice SKIP LOCKED)
		RETURNING id, event, attempts, run`, s.checks, maxAge, lease).Scan(&n.id, &n.event, &n.attempts, &n.run)
	if errors.Is(err, pgx.ErrNoRows) {
		return false, nil
	} else if err != nil {
		return false, err
	}

	refusal := post(ctx, s.url, n.message())
	backoff := min(time.Second<<min(n.attempts-1, 20), maxBackoff)
	if refusal != nil {
		s.log.Warn("the webhook did not take a message", "run", n.run.ID, "reason", refusal, "retry_in", backoff)
	}
	// The attempt may have used up its time, and its outcome must still be kept.
	ctx, cancel = context.WithTimeout(context.WithoutCancel(ctx), 2*time.Second)
	defer cancel()
	_, err = s.store.Pool.Exec(ctx, `UPDATE notice SET sent_at = CASE WHEN $2 THEN now() ELSE sent_at END, due_at = now() + $3::interval WHERE id = $1`,
		n.id, refusal == nil, backoff)
	return true, err
}

func pause(ctx context.Context, d time.Duration) {
	select {
	case <-ctx.Done():
	case <-time.After(d):
	}
}
