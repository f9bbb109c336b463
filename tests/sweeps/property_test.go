package sweeps_test

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"

	"crosscheck/internal/checktest"
	"crosscheck/internal/store"
	"crosscheck/job"
)

// The primary key is in another order than the columns and the model's key, its text sorts
// otherwise than in Go, children join under other spellings and on other columns, every
// row has the same change time, and there are more entities than a chunk scans.
func TestScanAndReadByKeyGiveTheSameEntity(t *testing.T) {
	t.Parallel()
	const count, kinds = 12_000, 7
	rig, r := checktest.New(t), rand.New(rand.NewPCG(3, 4))
	rig.MySQL.Exec(`CREATE TABLE item (n INT, name VARCHAR(20) COLLATE utf8mb4_general_ci, kind INT, changed DATE DEFAULT '2024-01-01', PRIMARY KEY (name, n), KEY (changed));
		CREATE TABLE part (name VARCHAR(20) COLLATE utf8mb4_general_ci, n BIGINT, size INT, KEY (n, name));
		CREATE TABLE label (kind INT, label TEXT, KEY (kind))`)
	rig.Cassandra.Exec("CREATE TABLE item (n int, name text, sizes list<int>, labels set<text>, PRIMARY KEY (name, n))")
	for kind := range kinds {
		rig.MySQL.Exec("INSERT INTO label VALUES (?, 'any'), (?, ?)", kind, kind, fmt.Sprint(kind))
	}
	var items, parts, lines []string
	var writers errgroup.Group
	writers.SetLimit(16)
	for i := range count {
		n, kind := i%40-20, r.IntN(kinds)
		name := fmt.Sprint([]string{"a", "B", "_", "é", "Z", "~"}[i/40%6], i/40)
		items = append(items, fmt.Sprintf("(%d, '%s', %d)", n, name, kind))
		sizes := r.Perm(r.IntN(3))
		for _, size := range sizes {
			parts = append(parts, fmt.Sprintf("('%s', %d, %d)", []string{name, strings.ToUpper(name), strings.ToLower(name)}[r.IntN(3)], n, size))
		}
		if r.IntN(500) == 0 {
			key, err := json.Marshal([]any{n, name})
			require.NoError(t, err)
			sizes, lines = append(sizes, 9), append(lines, string(key)+" different sizes[9]: ∅ | 9")
		}
		writers.Go(rig.Cassandra.Session.Query("INSERT INTO item (n, name, sizes, labels) VALUES (?, ?, ?, ?)", n, name, sizes, []string{"any", fmt.Sprint(kind)}).Exec)
	}
	require.NoError(t, writers.Wait())
	rig.MySQL.Exec("INSERT INTO item (n, name, kind) VALUES " + strings.Join(items, ",") + "; INSERT INTO part VALUES " + strings.Join(parts, ",") + "; ANALYZE TABLE item, part")
	rig.Configure(`checks:
	item:
		model: {key: {n: int, name: text}, fields: {sizes: {type: list, of: int}, labels: {type: list, of: text}}}
		source:
			connection: my
			table: item
			changed: changed
			map: {sizes: {table: part, join: [name, n], from: size}, labels: {table: label, join: kind, from: label}}
		target: {connection: cql, table: item}`)

	counts := store.Counts{Match: int64(count - len(lines)), Different: int64(len(lines))}
	swept := rig.RequireSweep("item", counts, lines...)
	// A scan that lost children would not change the verdicts: it would add chunks of reads by key.
	var chunks int
	require.NoError(t, rig.Postgres.Pool.QueryRow(t.Context(), "SELECT chunks FROM crosscheck.step WHERE name = 'compare'").Scan(&chunks))
	assert.Equal(t, 1, chunks)
	listed := rig.RequireRun(job.Request{Check: "item", From: "2024-01-01"}, counts, lines...)
	assert.Equal(t, slices.Sorted(slices.Values(swept)), slices.Sorted(slices.Values(listed)))
}
