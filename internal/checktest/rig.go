// Package checktest runs the whole product in tests, on real servers: in the test's
// own process, or as the binary.
package checktest

import (
	"context"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/stretchr/testify/require"

	"crosscheck/examples/customers"
	"crosscheck/internal/config"
	"crosscheck/internal/store"
	"crosscheck/internal/testenv"
	"crosscheck/job"
)

// Timeout bounds any wait in a test. It only ends a test that is stuck.
const Timeout = 3 * time.Minute

// Rig is a MySQL database, a Cassandra keyspace, a store and a config file, for one test.
type Rig struct {
	T         testing.TB
	MySQL     *testenv.MySQLDB
	Cassandra *testenv.Keyspace
	Postgres  *testenv.PostgresDB
	// File is the config, in a folder of its own.
	File string

	engine *job.Engine
}

// New returns a Rig with empty databases.
func New(t testing.TB) *Rig {
	return &Rig{
		T: t, MySQL: testenv.MySQL(t), Cassandra: testenv.Cassandra(t), Postgres: testenv.Postgres(t),
		File: filepath.Join(t.TempDir(), "crosscheck.yaml"),
	}
}

// Configure writes a config with the connections my and cql, and then text, which
// starts at its `checks:` line. Tabs in it count as two spaces.
func (r *Rig) Configure(text string) {
	r.WriteConfig(fmt.Sprintf("store: {url: %q}\nconnections:\n  my: {url: %q}\n  cql: {url: %q}\n%s\n",
		r.Postgres.URL, r.MySQL.URL, r.Cassandra.URL, strings.ReplaceAll(text, "\t", "  ")))
}

// WriteConfig replaces the whole config. Engine follows it.
func (r *Rig) WriteConfig(text string) {
	require.NoError(r.T, os.WriteFile(r.File, []byte(text), 0o600))
	r.engine = nil
}

// Customers loads the customers example, and writes its config, in which each old
// text is replaced by the new one that follows it.
func (r *Rig) Customers(data customers.Dataset, oldNew ...string) {
	require.NoError(r.T, data.Load(r.T.Context(), r.MySQL.URL, r.Cassandra.URL))
	r.WriteConfig(r.CustomersConfig(oldNew...))
}

// CustomersConfig returns what Customers writes.
func (r *Rig) CustomersConfig(oldNew ...string) string {
	urls := map[string]string{"CUSTOMERS_MYSQL": r.MySQL.URL, "CUSTOMERS_CASSANDRA": r.Cassandra.URL, "CROSSCHECK_STORE": r.Postgres.URL}
	text := os.Expand(customers.Config, func(reference string) string {
		name, _, _ := strings.Cut(reference, ":")
		return urls[name]
	})
	return strings.NewReplacer(oldNew...).Replace(text)
}

// Engine returns an engine on the current config.
func (r *Rig) Engine() *job.Engine {
	if r.engine == nil {
		r.engine = r.NewEngine()
	}
	return r.engine
}

// NewEngine returns another engine, as another process would have.
func (r *Rig) NewEngine() *job.Engine {
	r.T.Helper()
	cfg, err := config.Load(r.File)
	require.NoError(r.T, err)
	s, err := store.Open(r.T.Context(), cfg.Store.URL)
	require.NoError(r.T, err)
	databases := job.NewDatabases(cfg)
	engine := job.New(databases, s, slog.New(slog.NewTextHandler(r.T.Output(), nil)))
	r.T.Cleanup(func() {
		engine.Close()
		databases.Close()
		s.Close()
	})
	return engine
}

// Try runs a request to its end. Unless it says otherwise, it settles at once.
func (r *Rig) Try(request job.Request) (*store.Run, error) {
	ctx, cancel := context.WithTimeout(r.T.Context(), Timeout)
	defer cancel()
	if request.Settle == "" {
		request.Settle = "0s"
	}
	started, err := r.Engine().Start(ctx, request)
	if err != nil {
		return nil, err
	}
	run, err := r.Engine().Wait(ctx, started.ID, nil)
	if err == nil {
		run.Resumed = started.Resumed
	}
	return run, err
}

// Run is Try for a run that must complete, with counts that add up.
func (r *Rig) Run(request job.Request) *store.Run {
	r.T.Helper()
	run, err := r.Try(request)
	require.NoError(r.T, err)
	require.Equal(r.T, store.Completed, run.Status, run.Error)
	require.Equal(r.T, run.Counts.Selected, run.Counts.Ended(), "the outcomes must add up: %+v", run.Counts)
	return run
}

// Discrepancy is a row of the discrepancy table.
type Discrepancy struct {
	Key, Kind, Field, Path string
	Source, Target         *string
	Detail                 string
}

// Open returns a check's open discrepancies, by key and path.
func (r *Rig) Open(check string) []Discrepancy {
	r.T.Helper()
	rows, _ := r.Postgres.Pool.Query(r.T.Context(), `
		SELECT entity_key, kind, field, path, source_value, target_value, detail FROM crosscheck.discrepancy
		WHERE check_name = $1 AND resolved_at IS NULL ORDER BY entity_key, path`, check)
	open, err := pgx.CollectRows(rows, pgx.RowToStructByPos[Discrepancy])
	require.NoError(r.T, err)
	return open
}

// RequirePlanted requires that a run of the customers example counted exactly what was
// planted in its window, and that exactly that is open.
func (r *Rig) RequirePlanted(data customers.Dataset, run *store.Run) {
	r.T.Helper()
	counts, want := data.Expected(run.From, run.To)
	require.Equal(r.T, fmt.Sprintf("%+v", counts), fmt.Sprintf("%+v", run.Counts))
	var got []customers.Finding
	for _, d := range r.Open(run.Check) {
		got = append(got, customers.Finding{Key: d.Key, Kind: d.Kind, Field: d.Field})
	}
	require.Equal(r.T, want, got)
}
