package job

import (
	"context"
	"errors"
	"fmt"
	"runtime/debug"
	"slices"
	"time"

	"github.com/go-json-experiment/json"

	"crosscheck/internal/store"
	"crosscheck/model"
	"crosscheck/readers"
)

// The kinds of chunk.
const (
	kindScan   = "scan"
	kindList   = "list"
	kindDoubts = "doubts"
	kindSplit  = "split"
	kindPair   = "pair"
	kindCheck  = "check"
	kindSettle = "settle"
)

const (
	// At suspiciousStrikes a chunk is divided, to find what kills its workers. At
	// fatalStrikes what is left of it is given up. A worker that dies for other
	// reasons costs its chunks a strike too, so neither is low.
	suspiciousStrikes = 4
	fatalStrikes      = 12
	strikeParts       = 16
)

// task is what a chunk is to do. Each kind uses its own fields.
type task struct {
	Side     model.Side      `json:"side,omitzero"`
	Part     readers.Part    `json:"part,omitzero"`
	After    model.Key       `json:"after,omitzero"`
	Packs    store.PackRange `json:"packs,omitzero"`
	Suspects []suspect       `json:"suspects,omitzero"`
	// FirstRead, for suspects that have had a read, and Retried are as in mending.
	Retried   []int64 `json:"retried,omitzero"`
	FirstRead int64   `json:"first_read,omitzero"`
}

func newChunk(kind string, t task) store.Chunk {
	encoded, err := json.Marshal(&t, json.OmitZeroStructFields(true))
	if err != nil {
		panic(err) // Keys and paths are always valid text.
	}
	c := store.Chunk{Kind: kind, Task: encoded, Lane: int(t.Side), Priority: 3}
	// Due rereads go first, and ids already paired go before more are.
	switch kind {
	case kindSettle:
		c.Priority = 1
	case kindCheck:
		c.Priority = 2
	}
	return c
}

// work is one attempt at a chunk.
type work struct {
	*runner
	effort
	mending
	claim   *store.Claim
	claimed time.Time
	result  store.Result

	endTurn   func() // Does nothing unless the chunk has a turn.
	unsettled []suspect
	outside   packer
	trouble   string // Why the last unread id or range was.
}

// now returns the store's clock, by which reads on different machines are ordered.
func (w *work) now() time.Time { return w.claim.At.Add(time.Since(w.claimed)) }

// follow adds a chunk to those that the result creates. It is valid until the next call.
func (w *work) follow(kind string, t task) *store.Chunk {
	if len(t.Suspects) > 0 && t.Suspects[0].Reads > 0 {
		t.FirstRead = w.firstRead
	}
	t.Retried = w.retried
	w.result.Next = append(w.result.Next, newChunk(kind, t))
	return &w.result.Next[len(w.result.Next)-1]
}

// work does a chunk for River. It returns an error to have the chunk handed out again.
func (r *runner) work(ctx context.Context, job, chunk int64) error {
	w := &work{runner: r, endTurn: func() {}, outside: packer{open: store.Pack{Role: store.Outside}}}
	w.reserve = r.store.Reserve
	defer r.hold(job, &w.effort)()

	err := w.attempt(ctx, chunk)
	w.endTurn()
	if errors.Is(err, store.ErrTooManyUnread) {
		err = fatalError{fmt.Errorf("over %d ids or ranges are unread; the last: %s", store.MaxUnread, w.trouble)}
	}
	switch _, fatal := errors.AsType[fatalError](err); {
	case err == nil || errors.Is(err, store.ErrFenced):
		r.stuck.Store(nil)
		return nil
	case ctx.Err() != nil:
		return ctx.Err()
	case fatal || store.Refused(err):
		_, stopErr := r.store.Stop(ctx, r.id, store.Failed, model.Storable([]byte(err.Error()), 1000))
		r.nudge()
		return stopErr
	default:
		r.setback(err)
		r.log.Warn("a chunk will be tried again", "chunk", chunk, "error", err)
		return err
	}
}

func (w *work) attempt(ctx context.Context, chunk int64) (err error) {
	defer func() {
		if crash := recover(); crash != nil {
			w.log.Error("a chunk crashed", "chunk", chunk, "reason", crash, "stack", string(debug.Stack()))
			err = errors.Join(errors.New("crashed"), w.store.Strike(ctx, chunk))
		}
	}()
	if w.claim, err = w.store.Claim(ctx, chunk); err != nil {
		return err
	}
	w.claimed = time.Now()
	var t task
	if err := json.Unmarshal(w.claim.Task, &t); err != nil {
		return fatalError{fmt.Errorf("chunk %d cannot be read", chunk)}
	}
	w.inherit(t)
	if err := w.do(ctx, t); err != nil {
		return err
	}
	return w.commit(ctx)
}

func (w *work) do(ctx context.Context, t task) error {
	const killer = "it ended every worker that tried to read it"
	kind, strikes := w.claim.Kind, w.claim.Strikes
	switch {
	case strikes < suspiciousStrikes:
	case len(t.Suspects) > 1:
		w.verifyLater(t.Suspects, (len(t.Suspects)+strikeParts-1)/strikeParts, suspiciousStrikes-1)
		return nil
	case strikes < fatalStrikes:
	case len(t.Suspects) == 1:
		w.unread(t.Suspects[0].Key, killer)
		return nil
	case kind == kindScan:
		return w.narrow(ctx, t, fatalStrikes-2, killer)
	default:
		return fatalError{fmt.Errorf("%s chunk %d: %s", kind, w.claim.ID, killer)}
	}

	if kind != kindPair && t.Side == model.Source {
		if err := w.takeTurn(ctx, w.reading); err != nil {
			return err
		}
		defer w.endTurn()
	}
	switch kind {
	case kindScan:
		return w.scan(ctx, t)
	case kindList:
		return w.list(ctx, t)
	case kindDoubts:
		return w.doubts(ctx, t)
	case kindSplit:
		return w.split(ctx, t)
	case kindPair:
		return w.pair(ctx, t)
	case kindCheck, kindSettle:
		return w.verify(ctx, t.Suspects)
	default:
		return fatalError{fmt.Errorf("this crosscheck does not know %s chunks: upgrade it", kind)}
	}
}

func (w *work) commit(ctx context.Context) error {
	r := &w.result
	r.Packs = w.outside.appendTo(r.Packs)
	source, target := w.stats[model.Source], w.stats[model.Target]
	r.Usage = store.Usage{SourceQueries: source.Queries, SourceRows: source.Rows, TargetQueries: target.Queries, TargetRows: target.Rows}
	w.touch()
	pending, err := w.store.Commit(ctx, w.Check.Name, w.claim, r)
	if err != nil {
		return err
	}
	if pending == 0 || slices.ContainsFunc(r.Next, func(c store.Chunk) bool { return c.Delay > 0 }) {
		w.nudge()
	}
	if w.trouble != "" {
		w.log.Warn("could not read everything", "ids", r.Counts.Unread, "ranges", r.UnreadRanges, "error", w.trouble)
	}
	return nil
}
