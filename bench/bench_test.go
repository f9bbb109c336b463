package main

import (
	"bytes"
	"context"
	"crypto/rand"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"crosscheck/examples/customers"
	"crosscheck/internal/testenv"
)

func parse(t *testing.T, args ...string) *options {
	var o options
	_, err := parser(&o).Parse(args)
	require.NoError(t, err)
	return &o
}

func TestRowsRunAtATinyScale(t *testing.T) {
	o := parse(t, "--scale=0.002", "--runs=1", "--flush=", "--only=sweep,window-100k,key-rest,far-window,composite,children,store",
		"--binary", testenv.Binary(t), "--dir", t.TempDir(), "--prefix", "test_"+strings.ToLower(rand.Text()[:12]))
	t.Cleanup(func() {
		o.LoadOnly, o.Drop = false, true
		assert.NoError(t, run(context.Background(), o, t.Output(), t.Output()))
	})

	var table, log bytes.Buffer
	require.NoError(t, run(t.Context(), o, &table, &log), log.String())
	assert.Contains(t, log.String(), "loading")
	for _, want := range []string{"× floor", "one key, REST", "20ms round trip", "composite keys", "200 children", "chunks/s", "bytes per id"} {
		assert.Contains(t, table.String(), want)
	}

	log.Reset()
	o.LoadOnly = true
	require.NoError(t, run(t.Context(), o, &table, &log))
	assert.Empty(t, log.String(), "loaded data is reused")
}

func TestRefusesAnUnknownRow(t *testing.T) {
	assert.ErrorContains(t, run(t.Context(), parse(t, "--only=swep"), t.Output(), t.Output()), `no row or group is named "swep"`)
}

func TestWrongFindingsAreNoticed(t *testing.T) {
	a, b := customers.Finding{Key: "a", Kind: "missing"}, customers.Finding{Key: "b", Kind: "different", Field: "x"}
	planted := []customers.Finding{a, b}
	assert.NoError(t, sameFindings([]customers.Finding{b, a}, planted))
	assert.ErrorContains(t, sameFindings([]customers.Finding{a}, planted), "not found: {b different x}")
	assert.ErrorContains(t, sameFindings([]customers.Finding{a, b, a}, planted), "not planted: {a missing }")
}
