package readers

import (
	"crypto/tls"
	"time"
)

// QueryTimeout bounds one query, on the client and, where it can, on the server.
const QueryTimeout = 30 * time.Second

// Options says how to reach a store. Every default has been applied.
type Options struct {
	// Hosts are host:port addresses. Only Cassandra takes more than one.
	Hosts []string
	// Database is the database or keyspace.
	Database       string
	User, Password string
	// TLS is nil for a plain connection. Its ServerName is empty unless configured.
	TLS *tls.Config
	// MaxConnections bounds this process's connections to a SQL store, and its
	// connections to each Cassandra node.
	MaxConnections int

	LocalDC     string // Empty means the datacentre of the first host that answers.
	Consistency string // In upper case, such as LOCAL_QUORUM.
}
