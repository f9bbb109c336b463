package cassandra

import (
	"encoding/json"
	"fmt"
	"math"
	"math/bits"
	"slices"

	"crosscheck/readers"
)

// maxParts bounds the parts that one call returns.
const maxParts = 256

// span is the content of a Part: the tokens above Lo, up to and including Hi.
type span struct {
	Lo int64 `json:"lo"`
	Hi int64 `json:"hi"`
	// Partitions estimates those of the whole ring, and is zero while unknown.
	// PerPartition estimates the records in each.
	Partitions   float64 `json:"partitions,omitempty"`
	PerPartition float64 `json:"per_partition,omitempty"`
	// State, in a span of one token, is the server's position inside a partition.
	// The rows after it that still have the key Skip belong to a visited record.
	State []byte `json:"state,omitempty"`
	Skip  []cell `json:"skip,omitempty"`
}

// wholeRing loses nothing by leaving out the least token, which no key has.
var wholeRing = span{Lo: math.MinInt64, Hi: math.MaxInt64}

func parseSpan(part readers.Part) (span, error) {
	if len(part) == 0 {
		return wholeRing, nil
	}
	var s span
	// A server would read an empty span as one that wraps around the ring.
	if err := json.Unmarshal(part, &s); err != nil || s.Lo >= s.Hi {
		return s, fmt.Errorf("%w: the stored part is not a Cassandra token range", readers.ErrRefused)
	}
	return s, nil
}

func toParts(spans []span) ([]readers.Part, error) {
	var parts []readers.Part
	for _, s := range spans {
		part, err := json.Marshal(s)
		if err != nil {
			return nil, err
		}
		parts = append(parts, part)
	}
	return parts, nil
}

func (s span) width() uint64 { return uint64(s.Hi - s.Lo) }

// share is the span's fraction of the ring.
func (s span) share() float64 { return float64(s.width()) / (1 << 64) }

// between returns another span with the same estimates.
func (s span) between(lo, hi int64) span {
	return span{Lo: lo, Hi: hi, Partitions: s.Partitions, PerPartition: s.PerPartition}
}

// load estimates the span's records, in units of size. A partition counts as one
// unit at most, since cutting the span finer would only make empty ones.
func (s span) load(size int) float64 {
	return s.Partitions * s.share() * min(1, s.PerPartition/float64(size))
}

// split returns n equal spans, or one for each token if there are fewer.
func (s span) split(n int) []span {
	count := min(uint64(max(n, 1)), s.width())
	spans := make([]span, count)
	lo := s.Lo
	for i := range count {
		high, low := bits.Mul64(s.width(), i+1)
		offset, _ := bits.Div64(high, low, count)
		spans[i] = s.between(lo, s.Lo+int64(offset))
		lo = spans[i].Hi
	}
	return spans
}

// cut returns the spans between sorted tokens inside s.
func (s span) cut(tokens []int64) []span {
	var spans []span
	lo := s.Lo
	for _, hi := range slices.Concat(tokens, []int64{s.Hi}) {
		spans, lo = append(spans, s.between(lo, hi)), hi
	}
	return spans
}

// divide returns spans of about size records that each have one owner, or, where
// those would be too many, larger ones to divide in their turn.
func (s span) divide(size int, borders []int64) []span {
	if len(borders) >= maxParts/2 {
		var few []int64
		for chunk := range slices.Chunk(borders, len(borders)/(maxParts/4)) {
			few = append(few, chunk[0])
		}
		return s.cut(few)
	}
	// Dividing in two even stages keeps the last spans near size, too.
	unit, room := 1.0, float64(maxParts-len(borders)-1)
	if load := s.load(size); load > room {
		unit = max(load/room, math.Sqrt(load))
	}
	var spans []span
	for _, owned := range s.cut(borders) {
		spans = append(spans, owned.split(int(math.Ceil(owned.load(size)/unit)))...)
	}
	return spans
}
