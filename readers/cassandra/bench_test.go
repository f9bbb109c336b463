package cassandra

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"crosscheck/readers"
)

func BenchmarkReader(b *testing.B) {
	const count = 50_000
	f := newFixture(b, "CREATE TABLE doc (id bigint PRIMARY KEY, body text)")
	body := strings.Repeat("x", 150)
	f.repeat(count, "INSERT INTO doc (id, body) VALUES (?, ?)", func(i int) []any { return []any{i, body} })
	r := f.open(f.table("doc", "id", "body"), 0)
	perRecord := func(name string, read func(b *testing.B, visit func(*readers.Record))) {
		b.Run(name, func(b *testing.B) {
			b.ReportAllocs()
			visits := 0
			for b.Loop() {
				read(b, func(*readers.Record) { visits++ })
			}
			b.ReportMetric(float64(b.Elapsed())/float64(visits), "ns/record")
		})
	}
	perRecord("scan", func(b *testing.B, visit func(*readers.Record)) {
		for parts := []readers.Part{nil}; len(parts) > 0; {
			rest, _, err := r.Scan(b.Context(), parts[0], 5000, visit)
			require.NoError(b, err)
			parts = append(parts[1:], rest...)
		}
	})
	addresses := firstIDs(5000)
	perRecord("get", func(b *testing.B, visit func(*readers.Record)) {
		_, err := r.Get(b.Context(), addresses, false, visit)
		require.NoError(b, err)
	})
	b.Run("connect", func(b *testing.B) {
		for b.Loop() {
			s, err := Open(b.Context(), optionsOf(b, f.Keyspace))
			require.NoError(b, err)
			s.Close()
		}
	})
}
