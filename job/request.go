package job

import (
	"cmp"
	"errors"
	"fmt"
	"strings"
	"time"

	"crosscheck/internal/config"
	"crosscheck/internal/store"
	"crosscheck/internal/when"
)

const (
	// MaxKeys bounds the keys of one run.
	MaxKeys = 1_000_000
	// MaxSample bounds a run's sample.
	MaxSample = 10_000_000
	// MaxSettle bounds the settle time, within the day for which a run can be resumed.
	MaxSettle = 12 * time.Hour
)

// Request asks for a run, in the words of whoever asks.
type Request struct {
	Check string
	// From and To bound the window; empty is open.
	From, To string
	Keys     []string
	Sample   int
	// Settle, if not empty, overrides the check's.
	Settle string
	// StartedBy is recorded with the run.
	StartedBy string
	// Prepared, if set, sees the check once it is held against its databases.
	Prepared func(*Checker)
	// Repair is nil for a run that only checks. A repair takes no window and no sample.
	Repair *Repair
}

// RequestError says what is wrong with a request. Nothing was started.
type RequestError struct{ error }

func badRequest(format string, args ...any) error { return RequestError{fmt.Errorf(format, args...)} }

// ErrNoCheck wraps the error for a check that the config does not have.
var ErrNoCheck = errors.New("no such check")

type noCheckError struct{ error }

func (noCheckError) Is(target error) bool { return target == ErrNoCheck }

// order is a Request, understood.
type order struct {
	check     *config.Check
	mode      store.Mode
	from, to  *time.Time
	keys      []string
	sample    int
	settle    time.Duration
	startedBy string
	tick      time.Time // Zero unless a schedule asks.
	repair    *Repair
	overCap   string // Why a repair's plan could not be applied.
}

// Validate returns a request's check, or what is wrong with the request as far as
// that shows without a database.
func (r Request) Validate(cfg *config.Config) (*config.Check, error) {
	o, err := r.understand(cfg)
	if err != nil {
		return nil, err
	}
	return o.check, nil
}

func (r Request) understand(cfg *config.Config) (*order, error) {
	check, err := cfg.Check(r.Check)
	if err != nil {
		return nil, noCheckError{err}
	}
	o := &order{check: check, mode: store.Sweep, keys: r.Keys, sample: r.Sample, settle: check.Settle, startedBy: r.StartedBy, repair: r.Repair}
	if err := o.window(r); err != nil {
		return nil, err
	}
	if r.Settle != "" {
		if o.settle, err = when.Duration(r.Settle); err != nil {
			return nil, badRequest("settle: %v", err)
		}
	}
	switch windowed := o.from != nil || o.to != nil; {
	case o.settle > MaxSettle:
		return nil, badRequest("settle may be %v at most", MaxSettle)
	case len(r.Keys) > MaxKeys:
		return nil, badRequest("a run takes %d keys at most; run a sweep instead", MaxKeys)
	case r.Sample < 0 || r.Sample > MaxSample:
		return nil, badRequest("sample must be from 1 to %d", MaxSample)
	case r.Keys != nil && (windowed || r.Sample > 0):
		return nil, badRequest("keys cannot be combined with a window or a sample")
	case windowed && !check.Source.HasChanged():
		return nil, badRequest("check %s has no changed column, so it cannot select a window; leave out from and to for a sweep", check.Name)
	case r.Repair != nil:
		o.mode = store.Repair
		return o, r.Repair.validate(windowed || r.Sample > 0)
	case r.Keys != nil:
		o.mode = store.Keys
	case r.Sample > 0:
		o.mode = store.Sample
	case windowed:
		o.mode = store.Window
	}
	return o, nil
}

func (o *order) window(r Request) error {
	zone, now := time.UTC, time.Now().Truncate(time.Second)
	if name := o.check.Source.Zone; name != "" {
		zone, _ = config.LoadZone(name) // The config checked it.
	}
	bound := func(name, text string) (*time.Time, error) {
		if strings.TrimSpace(text) == "" {
			return nil, nil
		}
		t, err := when.Parse(text, now, zone)
		if err != nil {
			return nil, badRequest("%s: %v", name, err)
		}
		return &t, nil
	}
	var fromErr, toErr error
	o.from, fromErr = bound("from", r.From)
	o.to, toErr = bound("to", r.To)
	if o.from != nil && o.to != nil && o.from.After(*o.to) {
		return badRequest("from (%s) is after to (%s)", o.from.Format(time.RFC3339Nano), o.to.Format(time.RFC3339Nano))
	}
	return cmp.Or(fromErr, toErr)
}
