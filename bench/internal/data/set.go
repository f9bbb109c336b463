// Package data holds the benchmark's data sets: how each is loaded, checked and scanned, and its right answer.
package data

import (
	"context"
	"crypto/sha256"
	"fmt"
	"net/url"
	"os"
	"strings"
	"time"

	"crosscheck/bench/internal/floor"
	"crosscheck/examples/customers"
)

// Set is a data set on both sides, with its check.
type Set struct {
	// Name holds the size, so that sizes do not replace each other.
	Name  string
	Check string
	Floor floor.Plan
	// Answer says what a first run must find.
	Answer func(Window) Answer

	config string
	// identity changes when the data does.
	identity string
	load     func(ctx context.Context, s *customers.Stores, at URLs) error
	// warm, if set, reads Cassandra until its JIT has compiled the read path.
	warm func(ctx context.Context, s *customers.Stores) error
}

// Window bounds a run. The zero value is a sweep.
type Window struct{ From, To *time.Time }

// Answer is a run's counts, and the discrepancies that it leaves open.
type Answer struct {
	Counts   customers.Counts
	Findings []customers.Finding
	// ByPath says that each finding's Field holds a path.
	ByPath bool
}

// URLs names a database on each server.
type URLs struct{ MySQL, Cassandra, Store string }

// WithDatabase returns a server's URL with its database replaced. The URL must be valid.
func WithDatabase(server, database string) string {
	u, _ := url.Parse(server)
	u.Path = "/" + database
	return u.String()
}

// Config returns the set's crosscheck.yaml, with its variables filled in.
func (s *Set) Config(at URLs) string {
	return os.Expand(s.config, func(reference string) string {
		name, _, _ := strings.Cut(reference, ":")
		_, server, _ := strings.Cut(name, "_")
		return fmt.Sprintf("%q", map[string]string{"MYSQL": at.MySQL, "CASSANDRA": at.Cassandra, "STORE": at.Store}[server])
	})
}

func digest(parts ...any) string { return fmt.Sprintf("%x", sha256.Sum256(fmt.Append(nil, parts...))) }
