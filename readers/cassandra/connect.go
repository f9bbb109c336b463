package cassandra

import (
	"cmp"
	"context"
	"io"
	"log"
	"net"
	"strconv"
	"time"

	"github.com/gocql/gocql"

	"crosscheck/readers"
)

const (
	connectTimeout    = 5 * time.Second
	reconnectInterval = 500 * time.Millisecond
	closeTimeout      = time.Second
	// A connection carries thousands of queries at once. A second one only keeps a
	// large page from holding up the others.
	connectionsPerNode = 2
)

// connect gives up with ctx, which the driver cannot do.
func (s *store) connect(ctx context.Context, options readers.Options) error {
	dialer := newDialer(options.TLS)
	config, err := s.configure(options, dialer)
	if err != nil {
		return err
	}
	done := make(chan error)
	go func() {
		session, err := config.CreateSession()
		s.session = session
		select {
		case done <- err:
		case <-ctx.Done():
			if err == nil {
				session.Close()
			}
		}
	}()
	select {
	case err := <-done:
		if err != nil {
			return dialer.explain(s.hosts, err)
		}
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

// configure leaves the driver's keyspace unset: statements name it, which saves a
// round trip for each connection.
func (s *store) configure(options readers.Options, dialer *dialer) (*gocql.ClusterConfig, error) {
	consistency, err := gocql.ParseConsistencyWrapper(cmp.Or(options.Consistency, "LOCAL_QUORUM"))
	if err != nil || consistency == gocql.Any {
		return nil, s.refuse("%q is not a consistency level for reads", options.Consistency)
	}
	if len(options.Hosts) == 0 {
		return nil, s.refuse("no host is given")
	}
	config := gocql.NewCluster(options.Hosts...)
	if _, port, err := net.SplitHostPort(options.Hosts[0]); err == nil {
		if config.Port, err = strconv.Atoi(port); err != nil { // For nodes that do not tell theirs.
			return nil, s.refuse("%q is not a port", port)
		}
	}
	config.ProtoVersion = 4
	config.Consistency = consistency
	config.Timeout, config.ConnectTimeout = readers.QueryTimeout, connectTimeout
	config.ReconnectInterval = reconnectInterval
	config.ReconnectionPolicy = &gocql.ConstantReconnectionPolicy{MaxRetries: 1}
	config.NumConns = max(1, min(connectionsPerNode, options.MaxConnections-1)) // One more is for control.
	config.WriteCoalesceWaitTime = 0
	config.DefaultTimestamp = false
	config.Events.DisableSchemaEvents = true
	config.PoolConfig.HostSelectionPolicy, config.HostFilter = s.router, s.router
	config.HostDialer, config.ConnectObserver = dialer, dialer
	config.Logger = log.New(io.Discard, "", 0)
	if options.User != "" {
		config.Authenticator = gocql.PasswordAuthenticator{Username: options.User, Password: options.Password}
	}
	return config, nil
}

// Close does not wait for long, since the driver first finishes any reconnecting.
func (s *store) Close() {
	done := make(chan struct{})
	go func() {
		s.session.Close()
		close(done)
	}()
	select {
	case <-done:
	case <-time.After(closeTimeout):
	}
}
