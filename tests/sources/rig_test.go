// Package sources_test tests files, HTTP listings and folding, from the config to the findings.
package sources_test

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5"
	"github.com/stretchr/testify/require"

	"crosscheck/internal/checktest"
	"crosscheck/internal/testenv"
	"crosscheck/job"
)

// rig is one Postgres database, which holds both the store and the connection pg's tables.
type rig struct{ *checktest.Rig }

func newRig(t *testing.T) rig {
	return rig{&checktest.Rig{T: t, Postgres: testenv.Postgres(t), File: filepath.Join(t.TempDir(), "crosscheck.yaml")}}
}

// configure writes a config with the check c, whose keys are given, and more connections.
func (r rig) configure(check string, connections ...string) {
	if r.configured() { // The test would otherwise hold connections for every config that it has had.
		r.Engine().Close()
		r.Engine().Databases.Close()
		r.Engine().Store.Close()
	}
	connections = append(connections, fmt.Sprintf("pg: %q", r.Postgres.URL))
	r.WriteConfig(fmt.Sprintf("store: %q\nconnections: {%s}\nchecks:\n  c: {settle: 0s, %s}\n",
		r.Postgres.URL, strings.Join(connections, ", "), strings.NewReplacer("\t", " ", "\n", " ").Replace(check)))
}

func (r rig) configured() bool {
	_, err := os.Stat(r.File)
	return err == nil
}

// example writes an example's config, with some of its variables given as name and value.
func (r rig) example(config string, variables ...string) {
	variables = append(variables, "CROSSCHECK_STORE", r.Postgres.URL, "EXAMPLE_POSTGRES", r.Postgres.URL)
	_, config, _ = strings.Cut(config, "\n") // The first line has a $ that is no variable.
	r.WriteConfig(os.Expand(config, func(reference string) string {
		name, fallback, _ := strings.Cut(reference, ":-")
		if i := slices.Index(variables, name); i >= 0 {
			return variables[i+1]
		}
		return fallback
	}))
}

func (r rig) path(name string) string { return filepath.Join(filepath.Dir(r.File), name) }

func (r rig) write(name, content string) {
	require.NoError(r.T, os.WriteFile(r.path(name), []byte(content), 0o600))
}

func (r rig) prepare() (*job.Checker, error) {
	e := r.Engine()
	return e.Databases.Prepare(r.T.Context(), e.Config.Checks[0], e.Store.Secret)
}

// entities returns the source's mapped entities as JSON, sorted.
func (r rig) entities() (entities []string) {
	r.T.Helper()
	checker, err := r.prepare()
	require.NoError(r.T, err)
	_, err = r.Engine().Entities(r.T.Context(), checker, func(entity []byte) error {
		entities = append(entities, string(entity))
		return nil
	})
	require.NoError(r.T, err)
	slices.Sort(entities)
	return entities
}

func (r rig) strings(query string) []string {
	r.T.Helper()
	rows, _ := r.Postgres.Pool.Query(r.T.Context(), query)
	found, err := pgx.CollectRows(rows, pgx.RowTo[string])
	require.NoError(r.T, err)
	return found
}

func (r rig) staged() []string {
	return r.strings(`SELECT tablename::text FROM pg_tables WHERE tablename LIKE 'staged\_%' ORDER BY 1`)
}
