package rolling_test

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"crosscheck/internal/rolling"
)

func TestFilesHoldWholeRecordsInOrder(t *testing.T) {
	const header = "head\n"
	rapid.Check(t, func(rt *rapid.T) {
		dir, limit := t.TempDir(), rapid.IntRange(0, 100).Draw(rt, "limit")
		records := rapid.SliceOfN(rapid.StringMatching(`[a-z]{0,30}\n`), 0, 6).Draw(rt, "records")
		w, err := rolling.Create(filepath.Join(dir, "out.csv"), int64(limit), []byte(header))
		require.NoError(rt, err)
		for _, record := range records {
			_, err := w.Write([]byte(record))
			require.NoError(rt, err)
		}
		paths, err := w.Commit()
		require.NoError(rt, err)
		require.NoError(rt, w.Close())
		require.True(rt, slices.IsSorted(paths))
		require.Len(rt, names(t, dir), len(paths))

		var all string
		for _, path := range paths {
			text, err := os.ReadFile(path)
			require.NoError(rt, err)
			body, headed := strings.CutPrefix(string(text), header)
			require.True(rt, headed && strings.HasSuffix(string(text), "\n"))
			require.True(rt, limit == 0 || len(text) <= limit || strings.Count(body, "\n") <= 1, "%q", text)
			all += body
		}
		require.Equal(rt, strings.Join(records, ""), all)
	})
}

func TestAnEarlierExportIsNeverTouched(t *testing.T) {
	for name, refused := range map[string]bool{"out.csv": true, "out-00007.csv": true, "out-2026.csv": false, "out.jsonl": false} {
		for _, limit := range []int64{0, 10} {
			dir := t.TempDir()
			early, err := rolling.Create(filepath.Join(dir, "out.csv"), limit, nil)
			require.NoError(t, err)
			require.NoError(t, os.WriteFile(filepath.Join(dir, name), []byte("old"), 0o600))
			if refused {
				_, err = rolling.Create(filepath.Join(dir, "out.csv"), limit, nil)
				require.ErrorContains(t, err, name+" exists")
			}
			_, err = early.Commit()
			require.Equal(t, refused, err != nil, name)
			require.NoError(t, early.Close())
			text, err := os.ReadFile(filepath.Join(dir, name))
			require.NoError(t, err)
			require.Equal(t, "old", string(text))
		}
	}
}

func TestAnAbandonedExportLeavesNothing(t *testing.T) {
	dir := t.TempDir()
	w, err := rolling.Create(filepath.Join(dir, "out.csv"), 1, nil)
	require.NoError(t, err)
	for range 3 {
		_, err = w.Write([]byte("record\n"))
		require.NoError(t, err)
	}
	require.NoError(t, w.Close())
	require.Empty(t, names(t, dir))
}

func names(t *testing.T, dir string) []os.DirEntry {
	entries, err := os.ReadDir(dir)
	require.NoError(t, err)
	return entries
}
