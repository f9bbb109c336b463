package cassandra

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"crosscheck/readers"
)

// unevenRing is the whole ring, with an estimate so low that a scan must stop midway.
func unevenRing(t testing.TB) readers.Part {
	s := wholeRing
	s.Partitions, s.PerPartition = 1, 1
	parts, err := toParts([]span{s})
	require.NoError(t, err)
	return parts[0]
}

func TestScansVisitEachRecordOnce(t *testing.T) {
	t.Parallel()
	const count = 3000
	f := newFixture(t, "CREATE TABLE event (a bigint, b text, day int, n int, s int STATIC, PRIMARY KEY ((a, b), day, n))")
	random := rand.New(rand.NewPCG(1, 2))
	f.repeat(count, "INSERT INTO event (a, b, day, n, s) VALUES (?, ?, ?, ?, 1)", func(i int) []any {
		partition := int64(random.IntN(1 + random.IntN(600))) // The first ones are the widest.
		return []any{-partition * 1_000_003, fmt.Sprint("é", partition%7), random.IntN(3), i}
	})
	f.repeat(20, "INSERT INTO event (a, b, s) VALUES (?, '', 1)", func(i int) []any { return []any{i} })
	key := []string{"a", "b", "day", "n"}
	for length := 2; length <= len(key); length++ {
		var pairs []string
		for _, name := range key[:length] {
			pairs = append(pairs, name+"="+name)
		}
		r := f.open(join(f.table("event", key[:length]...), f.table("event", "n"), pairs...), []int{0, 1, 2, 3}[:length]...)
		all, _ := sweep(t, r, 10*count)
		addresses, children := firstIDs(0), 0
		for _, record := range all {
			addresses = append(addresses, record.Row.Items[:length])
			children += len(record.Row.Items[length].Items)
		}
		require.Equal(t, count, children)
		want := slices.Sorted(slices.Values(all.texts()))
		require.Equal(t, want, slices.Sorted(slices.Values(get(t, r, addresses...).texts())))
		for _, part := range []readers.Part{nil, unevenRing(t)} {
			for _, size := range []int{7, 100} {
				found, most := sweep(t, r, size, part)
				require.Equal(t, want, slices.Sorted(slices.Values(found.texts())), "key of %d, size %d", length, size)
				assert.LessOrEqual(t, most, 2*size, "key of %d", length)
			}
		}
	}
}

func TestTokensAreTheServers(t *testing.T) {
	t.Parallel()
	f := newFixture(t, "CREATE TABLE item (id blob PRIMARY KEY)")
	random := rand.NewChaCha8([32]byte{})
	f.repeat(200, "INSERT INTO item (id) VALUES (?)", func(i int) []any {
		id := make([]byte, 1+i%40)
		_, _ = random.Read(id)
		return []any{id}
	})
	var (
		id    []byte
		token int64
	)
	iter := f.Session.Query("SELECT id, token(id) FROM item").Iter()
	require.Greater(t, iter.NumRows(), 190)
	for iter.Scan(&id, &token) {
		require.Equal(t, token, tokenOf(id), "%x", id)
	}
	require.NoError(t, iter.Close())
}

func TestSpansCoverWhatTheyDivide(t *testing.T) {
	t.Parallel()
	rapid.Check(t, func(t *rapid.T) {
		s := span{Lo: rapid.Int64Max(math.MaxInt64-2).Draw(t, "lo"), PerPartition: 1}
		s.Hi = rapid.Int64Min(s.Lo+2).Draw(t, "hi")
		s.Partitions = rapid.Float64Range(1, 1e13).Draw(t, "partitions")
		borders := rapid.SliceOfN(rapid.Int64Range(s.Lo+1, s.Hi-1), rapid.IntRange(0, 600).Draw(t, "borders"), 600).Draw(t, "tokens")
		slices.Sort(borders)
		for _, spans := range [][]span{s.split(narrowInto), s.divide(rapid.IntRange(1, 5000).Draw(t, "size"), slices.Compact(borders))} {
			require.LessOrEqual(t, len(spans), maxParts)
			lo := s.Lo
			for _, piece := range spans {
				require.Equal(t, lo, piece.Lo)
				require.Less(t, piece.Lo, piece.Hi)
				lo = piece.Hi
			}
			require.Equal(t, s.Hi, lo)
		}
	})
}

func TestNarrowIsolatesTombstones(t *testing.T) {
	t.Parallel()
	const count, tombstones = 200, 100_010 // The server's default limit is 100,000.
	f := newFixture(t, "CREATE TABLE queue (id text, n int, a int, b int, c int, d int, e int, PRIMARY KEY (id, n))")
	f.repeat(count, "INSERT INTO queue (id, n) VALUES (?, 0)", func(i int) []any { return []any{fmt.Sprint(i)} })
	f.repeat(tombstones/5, "DELETE a, b, c, d, e FROM queue WHERE id = 'marker-key' AND n = ?", func(i int) []any { return []any{i} })
	r := f.open(f.table("queue", "id", "a", "b", "c", "d", "e"), 0)

	_, err := r.Get(t.Context(), append(firstIDs(0), address("1"), address("marker-key")), false, func(*readers.Record) {})
	require.ErrorContains(t, err, "tombstones")
	assert.NotContains(t, err.Error(), "marker-key")
	for _, class := range []error{readers.ErrUnavailable, readers.ErrTimeout, readers.ErrRefused} {
		assert.NotErrorIs(t, err, class)
	}
	assert.Len(t, get(t, r, address("1"), address("2")), 2)

	var read, failures, lost int
	for parts := []readers.Part{nil}; len(parts) > 0; {
		var found records
		rest, _, err := r.Scan(t.Context(), parts[0], 1000, found.visit)
		if err != nil {
			found, failures = nil, failures+1
			rest, err = r.Narrow(t.Context(), parts[0])
			require.NoError(t, err)
			if rest == nil {
				lost++
			}
		}
		parts, read = append(parts[1:], rest...), read+len(found)
	}
	assert.Equal(t, []int{count, 1}, []int{read, lost})
	assert.LessOrEqual(t, failures, 6)
}
