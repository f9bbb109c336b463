// Package cassandra reads Cassandra 4.1 and later. It is the only package of the
// product that knows the driver, and uses it for transport alone: values are
// decoded, keys encoded and queries routed here.
package cassandra

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/gocql/gocql"
	"golang.org/x/sync/semaphore"

	"crosscheck/readers"
)

type store struct {
	session  *gocql.Session
	router   *router
	hosts    string // The contact points, for errors that no one node gave.
	keyspace string

	inFlight         *semaphore.Weighted
	joiningAlone     *semaphore.Weighted
	inSize, pageSize ceiling
}

// Open connects to the nodes of the local datacentre, and checks the keyspace.
func Open(ctx context.Context, options readers.Options) (readers.Store, error) {
	s := &store{
		router:       newRouter(options.LocalDC),
		hosts:        strings.Join(options.Hosts, ", "),
		inFlight:     semaphore.NewWeighted(maxInFlight),
		joiningAlone: semaphore.NewWeighted(maxJoiningAlone),
	}
	s.inSize.Store(maxInSize)
	s.pageSize.Store(maxPageRows)
	if err := s.connect(ctx, options); err != nil {
		return nil, err
	}
	if err := s.useKeyspace(ctx, options.Database); err != nil {
		s.Close()
		return nil, err
	}
	return s, nil
}

// useKeyspace also catches a wrong datacentre, which would otherwise look like an
// outage that never ends.
func (s *store) useKeyspace(ctx context.Context, wanted string) error {
	local, all := s.router.datacentres()
	if !slices.Contains(all, local) {
		return s.refuse("local_dc is %q, but the cluster has only %s", local, strings.Join(all, ", "))
	}
	var (
		name        string
		replication map[string]string
		keyspaces   = map[string]map[string]string{}
	)
	err := s.catalog(ctx, "SELECT keyspace_name, replication FROM system_schema.keyspaces",
		func() { keyspaces[name] = replication }, &name, &replication)
	if err != nil {
		return err
	}
	var ok bool
	if s.keyspace, ok = resolve(wanted, slices.Collect(maps.Keys(keyspaces))); !ok {
		return s.refuse("there is no keyspace %q", wanted)
	}
	replication = keyspaces[s.keyspace]
	if copies := replication[local]; strings.HasSuffix(replication["class"], "NetworkTopologyStrategy") && (copies == "" || copies == "0") {
		return s.refuse("keyspace %s has no replicas in datacentre %s: set local_dc to one that holds it", s.keyspace, local)
	}
	return nil
}

func (s *store) refuse(format string, args ...any) error {
	return failure(s.hosts, readers.ErrRefused, fmt.Sprintf(format, args...))
}

// resolve returns the name itself, or else the only one that differs from it in
// letter case alone.
func resolve(wanted string, names []string) (string, bool) {
	if slices.Contains(names, wanted) {
		return wanted, true
	}
	names = slices.DeleteFunc(slices.Clone(names), func(name string) bool { return !strings.EqualFold(name, wanted) })
	if len(names) != 1 {
		return "", false
	}
	return names[0], true
}

func identifier(name string) string { return `"` + strings.ReplaceAll(name, `"`, `""`) + `"` }

func literal(text string) string { return "'" + strings.ReplaceAll(text, "'", "''") + "'" }
