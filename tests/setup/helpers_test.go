// Package setup_test tests init, validate and explain as users run them.
package setup_test

import (
	"encoding/json"
	"os"
	"testing"

	"github.com/stretchr/testify/require"

	"crosscheck/internal/checktest"
)

// initialize runs init with nothing but the URLs and the flags, and returns the config.
func initialize(rig *checktest.Rig, flags ...string) string {
	rig.T.Helper()
	rig.CLI(0, append([]string{"init", "--source", rig.MySQL.URL, "--target", rig.Cassandra.URL}, flags...)...)
	text, err := os.ReadFile(rig.File)
	require.NoError(rig.T, err)
	rig.T.Log(string(text))
	return string(text)
}

// withStore gives a config the rig's store, which starts sooner than a private one.
func withStore(rig *checktest.Rig, text string) {
	rig.WriteConfig(text + "store: " + rig.Postgres.URL + "\n")
}

// findings sweeps a check, and returns what is open, each as "key kind path".
func findings(rig *checktest.Rig, check string) (found []string) {
	rig.T.Helper()
	rig.CLI(1, "run", check, "--settle", "0s")
	for _, d := range rig.Open(check) {
		found = append(found, d.Key+" "+d.Kind+" "+d.Path)
	}
	return found
}

func decode[T any](t *testing.T, p *checktest.Process) (result T) {
	t.Helper()
	require.NoError(t, json.Unmarshal([]byte(p.Stdout.String()), &result), p.Stdout.String())
	return result
}
