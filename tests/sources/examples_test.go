package sources_test

import (
	"encoding/json"
	"math/rand/v2"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"crosscheck/examples/films"
	"crosscheck/examples/flights"
	"crosscheck/examples/members"
	"crosscheck/internal/checktest"
	"crosscheck/internal/store"
)

func drift(selected, missing, different int) store.Counts {
	return store.Counts{Selected: int64(selected), Match: int64(selected - missing - different), Missing: int64(missing), Different: int64(different)}
}

func (r rig) sweep(code int, check string) store.Counts {
	r.T.Helper()
	return r.CLI(code, "run", check, "--settle", "0s", "--json").Run().Counts
}

func TestMembers(t *testing.T) {
	t.Parallel()
	r, data := newRig(t), members.Dataset{Members: 1501, People: 10_000, Seed: 1}
	r.example(members.Config)
	require.NoError(t, data.WriteFile(r.path("members.xml")))
	require.NoError(t, data.Load(t.Context(), r.Postgres.URL))
	require.Error(t, data.Verify(t.Context(), r.Postgres.URL))

	assert.Equal(t, drift(data.Members, data.Missing(), data.Different()), r.sweep(1, "member"))
	repair := r.CLI(0, "repair", "member", "--apply", "--settle", "0s")
	assert.NotContains(t, repair.Stdout.String()+repair.Stderr.String(), "+1-55", "the phone is masked")
	require.NoError(t, data.Verify(t.Context(), r.Postgres.URL))
	assert.Equal(t, drift(data.Members, 0, 0), r.sweep(0, "member"))
	assert.Len(t, r.staged(), 1)
}

func TestFlightsResumeAfterKills(t *testing.T) {
	t.Parallel()
	r, data := newRig(t), flights.Dataset{Flights: 6000, Seed: 1}
	r.example(flights.Config)
	require.NoError(t, data.Load(t.Context(), r.Postgres.URL))
	r.Engine() // It makes the store's tables.
	random := rand.New(rand.NewPCG(1, 2))
	count := func(query string) int {
		n, _ := strconv.Atoi(r.strings("SELECT count(*)::text FROM " + query)[0])
		return n
	}
	// killOnce kills a command a moment after it has added to a count, or has nothing left to add.
	killOnce := func(query string, args ...string) {
		before, p := count(query), r.Spawn(args...)
		require.Eventually(t, func() bool { return count(query) > before || p.Stdout.String() != "" }, checktest.Timeout, 2*time.Millisecond)
		time.Sleep(time.Duration(random.IntN(20)) * time.Millisecond)
		if p.Stdout.String() == "" {
			p.Signal(os.Kill)
		}
		p.Wait()
	}

	killOnce("crosscheck.pack", "run", "flight", "--settle", "0s")
	assert.Equal(t, drift(data.Flights, data.Flights, 0), r.sweep(1, "flight"))
	repair := []string{"repair", "flight", "--apply", "--settle", "0s"}
	killOnce("flight", repair...)
	killOnce("flight", repair...)
	r.CLI(0, repair...)
	require.NoError(t, data.Verify(t.Context(), r.Postgres.URL))
	assert.Empty(t, r.Open("flight"))
	assert.Equal(t, drift(data.Flights, 0, 0), r.sweep(0, "flight"))
}

func TestFilms(t *testing.T) {
	t.Parallel()
	r, data := newRig(t), films.Dataset{Films: 230, Seed: 1}
	api := httptest.NewServer(data.API())
	defer api.Close()
	r.example(films.Config, "FILMS_API", api.URL)
	require.NoError(t, data.Load(t.Context(), r.Postgres.URL))
	assert.Equal(t, drift(data.Films, data.Missing(), data.Different()), r.sweep(1, "film"))
	r.CLI(0, "repair", "film", "--apply", "--settle", "0s")
	require.NoError(t, data.Verify(t.Context(), r.Postgres.URL))
	assert.Len(t, r.staged(), 1, "an unchanged listing is kept once")

	r.CLI(0, "export", "film", "--entities", "--output", "films.jsonl", "--max-size", "10kB")
	files, _ := filepath.Glob(r.path("films-*.jsonl"))
	assert.Greater(t, len(files), 3)
	seen := map[int]int{}
	for _, file := range files {
		text, err := os.ReadFile(file)
		require.NoError(t, err)
		assert.LessOrEqual(t, len(text), 10_000)
		for line := range strings.Lines(string(text)) {
			var film films.Film
			require.NoError(t, json.Unmarshal([]byte(line), &film))
			want, _ := json.Marshal(data.Film(film.ID))
			assert.JSONEq(t, `{"budget": "***", `+string(want[1:]), line)
			seen[film.ID]++
			assert.Equal(t, 1, seen[film.ID])
		}
	}
	assert.Len(t, seen, data.Films)
}
