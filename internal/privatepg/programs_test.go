//go:build unix

package privatepg

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestFindPrograms(t *testing.T) {
	root := t.TempDir()
	install := func(name, output string, programs ...string) string {
		dir := filepath.Join(root, name)
		require.NoError(t, os.MkdirAll(dir, 0o755))
		for _, program := range programs {
			require.NoError(t, os.WriteFile(filepath.Join(dir, program), []byte("#!/bin/sh\necho '"+output+"'\n"), 0o755))
		}
		return dir
	}
	server := func(name, version string) string {
		return install(name, "postgres (PostgreSQL) "+version, "initdb", "postgres")
	}
	old, v15, v17 := server("usual/9.6", "9.6.24"), server("usual/15", "15.4 (Debian 15.4-1)"), server("usual/17", "17.2")
	own, client := server("own", "18beta1"), install("client", "", "psql", "initdb")
	pgConfig := install("config", own, "pg_config")
	saved := usualFolders
	t.Cleanup(func() { usualFolders = saved })

	for _, tc := range []struct {
		reason, variable, path, usual string
		wanted, major                 int
		problem                       string
	}{
		{reason: "the variable goes first", variable: own, path: v15, major: 18},
		{reason: "the PATH goes before the usual folders", path: v15, usual: "*", major: 15},
		{reason: "pg_config knows the folder", path: pgConfig, usual: "*", major: 18},
		{reason: "the newest of the usual folders, by number", usual: "*", major: 17},
		{reason: "a client is passed over", path: client + ":" + v17, major: 17},
		{reason: "the data's version wins", variable: own, usual: "*", wanted: 15, major: 15},
		{reason: "a client alone is not enough", path: client, problem: "apt install postgresql"},
		{reason: "too old", path: old, problem: "9.6 is version 9"},
		{reason: "a wrong variable is not ignored", variable: client, usual: "*", problem: "CROSSCHECK_PG_BIN: " + client + " holds no initdb and postgres"},
		{reason: "the data's version is missing", path: v17, wanted: 16, problem: "from Postgres 16, whose programs were not found"},
	} {
		t.Run(tc.reason, func(t *testing.T) {
			t.Setenv(binVariable, tc.variable)
			t.Setenv("PATH", tc.path)
			usualFolders = []string{filepath.Join(root, "usual", tc.usual)}
			p, err := findPrograms(t.Context(), account{os.Geteuid(), os.Getegid()}, tc.wanted)
			if tc.problem != "" {
				require.ErrorContains(t, err, tc.problem)
				return
			}
			require.NoError(t, err)
			assert.Equal(t, tc.major, p.major)
		})
	}
}
