package job

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"math/rand/v2"
	"time"

	"crosscheck/internal/config"
	"crosscheck/internal/store"
	"crosscheck/readers"
)

// plan is all that decides a run's verdicts. The run stores it, and every worker
// follows it, whatever its own config says of the check.
type plan struct {
	Check *config.Check `json:"check"`
	// Databases holds each side's Identity. A worker's config supplies the credentials.
	Databases [2]string     `json:"databases"`
	Mode      store.Mode    `json:"mode"`
	Sample    int           `json:"sample,omitempty"`
	Settle    time.Duration `json:"settle"`
	Seed      uint64        `json:"seed"`
	// Clock is the time by which a sweep's scans tell what has expired.
	Clock time.Time `json:"clock"`
	// Loose lists the fields that fingerprints carry by value.
	Loose []int `json:"loose,omitempty"`
	// Repair is nil for a run that only checks.
	Repair *repairer `json:"repair,omitempty"`
}

func digest(parts ...any) string {
	sum := sha256.New()
	_ = json.NewEncoder(sum).Encode(parts) // Plain data, into a hash.
	return hex.EncodeToString(sum.Sum(nil)[:16])
}

func newPlan(c *Checker, o *order) *plan {
	p := &plan{Check: c.Check, Mode: o.mode, Sample: o.sample, Settle: o.settle, Seed: rand.Uint64(), Clock: time.Now()}
	for _, which := range bothSides {
		p.Databases[which] = c.sides[which].db.Identity()
	}
	if o.repair != nil {
		p.Repair = &repairer{RepairOrder: o.repair.RepairOrder}
	}
	return p
}

// errElsewhere reports a run on databases that this process's config does not name.
var errElsewhere = errors.New("the config has no connection to its database")

// load prepares to work on a run that was planned earlier, or elsewhere.
func (e *Engine) load(ctx context.Context, id int64) (*runner, error) {
	p, err := e.storedPlan(ctx, id)
	if err != nil {
		return nil, err
	}
	for began := time.Now(); ; {
		checker, err := e.prepare(ctx, p)
		down := errors.Is(err, readers.ErrUnavailable) || errors.Is(err, readers.ErrTimeout)
		switch {
		case down && time.Since(began) > e.Databases.Patience:
			return nil, fatalError{err}
		case !down:
			return &runner{Checker: checker, plan: p}, err
		}
		if err := sleep(ctx, time.Second); err != nil {
			return nil, err
		}
	}
}

// prepare compiles a stored plan against the live schemas.
func (e *Engine) prepare(ctx context.Context, p *plan) (*Checker, error) {
	checker, err := e.Databases.Prepare(ctx, p.Check, e.Store.Secret)
	if err != nil {
		return nil, err
	}
	return checker, p.Repair.equip(ctx, checker)
}

// storedPlan returns a run's plan, with this process's names for its connections.
func (e *Engine) storedPlan(ctx context.Context, id int64) (*plan, error) {
	stored, err := e.Store.Plan(ctx, id)
	if err != nil {
		return nil, err
	}
	var p plan
	if err := json.Unmarshal(stored, &p); err != nil {
		return nil, fmt.Errorf("its plan cannot be read: %w", err)
	}
	for _, which := range bothSides {
		declared := declaredSide(p.Check, which)
		if declared.Connection = e.Databases.connectionTo(p.Databases[which], declared.Connection); declared.Connection == "" {
			return nil, fmt.Errorf("%w %s", errElsewhere, p.Databases[which])
		}
	}
	return &p, nil
}
