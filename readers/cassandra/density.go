package cassandra

import (
	"context"
	"errors"
	"slices"
	"strconv"
	"strings"

	"crosscheck/readers"
)

const (
	// probePartitions puts an estimate within about 6%. system.size_estimates is no
	// help: it is empty for a new table, and lags by minutes.
	probePartitions = 256
	probeRows       = 2048
)

// measure returns the span with estimates, from its first keys. Tokens are spread
// evenly, so those speak for the rest.
func (c *call) measure(ctx context.Context, src *source, s span) (span, error) {
	req := src.inRange(src.columns[:src.schema.PartitionKey], s)
	req.cql = strings.Replace(req.cql, "SELECT", "SELECT DISTINCT", 1)
	keys, err := c.probe(ctx, req, probePartitions)
	if err != nil {
		return s, err
	}
	covered, perPartition := s, 1.0
	if keys.len() == probePartitions {
		covered.Hi = src.token(keys.row(probePartitions - 1))
	}
	if src.clustered() && keys.len() > 0 {
		if perPartition, err = c.recordsPerPartition(ctx, src, s); err != nil {
			return s, err
		}
	}
	s.Partitions, s.PerPartition = float64(max(keys.len(), 1))/covered.share(), perPartition
	return s, nil
}

func (c *call) recordsPerPartition(ctx context.Context, src *source, s span) (float64, error) {
	keys, err := c.probe(ctx, src.inRange(src.columns[:src.key], s), probeRows)
	records, partitions := 1, 1
	for i := 1; i < keys.len(); i++ {
		if a, b := keys.row(i-1), keys.row(i); !src.sameKey(a, b) {
			records++
			if !slices.EqualFunc(a[:src.schema.PartitionKey], b[:src.schema.PartitionKey], slices.Equal) {
				partitions++
			}
		}
	}
	return float64(records) / float64(partitions), err
}

func (c *call) probe(ctx context.Context, req request, limit int) (found rows, err error) {
	req.cql += " LIMIT " + strconv.Itoa(limit)
	for state := []byte(nil); ; {
		if state, err = c.page(ctx, &req, state, limit, &found); err != nil || len(state) == 0 {
			return found, err
		}
	}
}

// hopeless reports whether a read of other rows would fail in the same way.
func hopeless(ctx context.Context, err error) bool {
	return err != nil && (ctx.Err() != nil || errors.Is(err, readers.ErrUnavailable) || errors.Is(err, readers.ErrRefused))
}
