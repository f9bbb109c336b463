package cassandra

import (
	"context"
	"slices"
	"strings"

	"crosscheck/readers"
)

const (
	// slack is how far a span's estimate may exceed size before it is divided.
	slack = 1.25
	// overrun is how far its records may, before the rest is left to other parts.
	overrun = 1.5

	// scanBytes is the most that one span's records should come to, however few they are.
	scanBytes = 16 << 20

	narrowInto = 16
	// A span is narrow enough when this is the chance that it holds a second partition.
	strayChance = 1e-3
	// assumedPartitions stands in for an estimate that no probe could give.
	assumedPartitions = 1e9
)

func (r *reader) Scan(ctx context.Context, part readers.Part, size int, visit func(*readers.Record)) ([]readers.Part, readers.Stats, error) {
	s, err := r.spanOf(part)
	if err != nil {
		return nil, readers.Stats{}, err
	}
	c := &call{store: r.store}
	rest, err := r.scan(ctx, c, s, max(size, 1), visit)
	if err != nil {
		return nil, c.stats, err
	}
	parts, err := toParts(rest)
	return parts, c.stats, err
}

func (r *reader) spanOf(part readers.Part) (span, error) {
	if partitioner := r.store.router.server().Partitioner(); !strings.HasSuffix(partitioner, ".Murmur3Partitioner") {
		return span{}, r.store.refuse("a sweep needs Murmur3Partitioner, and the cluster has %s", partitioner)
	}
	return parseSpan(part)
}

func (r *reader) scan(ctx context.Context, c *call, s span, size int, visit func(*readers.Record)) ([]span, error) {
	if s.Partitions == 0 && s.width() > 1 {
		var err error
		if s, err = c.measure(ctx, r.root.source, s); hopeless(ctx, err) {
			return nil, err
		} else if err != nil && s.width() == wholeRing.width() {
			return s.split(narrowInto), nil // Most of these will avoid what failed.
		}
	}
	size = r.root.fit(size)
	if s.width() > 1 && s.load(size) > slack {
		return s.divide(size, c.router.ring().borders(s.Lo, s.Hi)), nil
	}
	out := newEmitter(c, r.root, visit)
	defer out.release()
	src := r.root.source
	walk := walk{span: s, out: out, cursor: cursor{call: c, source: src, req: src.inRange(src.columns, s), state: s.State}}
	defer walk.borrow()()
	return walk.run(ctx, size)
}

// fit returns how many of the root's records one span should hold, up to most.
func (n *node) fit(most int) int {
	return n.joinedSizes.fit(scanBytes, n.source.sizes.fit(scanBytes, most))
}

// walk reads one span.
type walk struct {
	cursor
	span span
	out  *emitter
}

// run stops once it has overrun size records, where a partition or else the page ends, and
// returns the rest.
func (w *walk) run(ctx context.Context, size int) ([]span, error) {
	var records, rowsTaken int
	for {
		limit := max(records, int(overrun*float64(w.out.root.fit(size)))) + 1
		pageRows := limit - records
		if !w.source.singleRow() {
			pageRows *= (rowsTaken+w.buffer.len()-w.taken)/(records+1) + 1
		}
		groups, err := w.next(ctx, min(pageRows, w.source.sizes.pageRows()))
		if err != nil {
			return nil, err
		}
		groups = w.skipVisited(groups)
		for i := limit - records; i < len(groups); i++ {
			if token := w.source.token(groups[i-1].cells); token != w.source.token(groups[i].cells) {
				return w.after(token), w.out.emit(ctx, groups[:i])
			}
		}
		if err := w.out.emit(ctx, groups); err != nil || w.done {
			return nil, err
		}
		if records, rowsTaken = records+len(groups), rowsTaken+w.taken; records >= limit {
			return w.stop(ctx)
		}
	}
}

func (w *walk) skipVisited(groups []rows) []rows {
	if len(groups) > 0 && len(w.span.Skip) == w.source.key {
		if w.source.sameKey(w.span.Skip, groups[0].cells) {
			groups = groups[1:]
		}
		w.span.Skip = nil
	}
	return groups
}

// after returns what the span has above a token.
func (w *walk) after(token int64) []span {
	if token == w.span.Hi {
		return nil
	}
	return []span{w.span.between(token, w.span.Hi)}
}

// stop finishes the record in which the page ended. What remains is the rest of its
// token, from the page's end, and the tokens after it.
func (w *walk) stop(ctx context.Context) ([]span, error) {
	key := slices.Clone(w.buffer.row(w.buffer.len() - 1)[:w.source.key])
	token := w.source.token(key)
	own := w.span.between(token-1, token)
	own.State, own.Skip = w.state, key
	rest := []span{own}
	if w.holding() {
		following, err := w.finishRecord(ctx)
		if err != nil || following == nil {
			return nil, err
		}
		if w.source.token(following) != token {
			rest = nil
		}
	}
	return append(rest, w.after(token)...), nil
}

// finishRecord visits the group that has begun, and returns the row after it, if any.
func (w *walk) finishRecord(ctx context.Context) ([]cell, error) {
	for {
		groups, err := w.next(ctx, min(w.source.sizes.pageRows(), firstPageRows+w.buffer.len()-w.taken))
		if err != nil {
			return nil, err
		}
		if len(groups) > 0 {
			var following []cell
			if end := groups[0].len(); end < w.buffer.len() {
				following = w.buffer.row(end)
			}
			return following, w.out.emit(ctx, groups[:1])
		}
	}
}

func (r *reader) Narrow(ctx context.Context, part readers.Part) ([]readers.Part, error) {
	s, err := r.spanOf(part)
	if err != nil || s.width() == 1 {
		return nil, err
	}
	if s.Partitions == 0 {
		s = r.measureBeside(ctx, s)
	}
	partitions := s.Partitions
	if partitions == 0 {
		partitions = assumedPartitions
	}
	if partitions*s.share() < strayChance {
		return nil, nil
	}
	return toParts(s.split(narrowInto))
}

// measureBeside takes estimates from next to a span that cannot be read, if it can.
func (r *reader) measureBeside(ctx context.Context, s span) span {
	beside := s.between(s.Hi, wholeRing.Hi)
	if before := s.between(wholeRing.Lo, s.Lo); before.width() > beside.width() {
		beside = before
	}
	if beside.width() < s.width() {
		return s
	}
	measured, _ := (&call{store: r.store}).measure(ctx, r.root.source, beside) // A failure leaves them unknown.
	return measured.between(s.Lo, s.Hi)
}
