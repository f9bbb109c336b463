package cassandra

import (
	"context"
	"crypto/tls"
	"errors"
	"net"
	"sync"

	"github.com/gocql/gocql"

	"crosscheck/readers"
)

// dialer opens the driver's connections. It remembers what the driver forgets: the
// name and address by which a node was reached, and why a connection failed.
type dialer struct {
	tls *tls.Config

	mu      sync.Mutex
	names   map[string]string // The configured host:port of a contact point's address.
	reached map[string]string // The address that last worked, by host id.
	failure error
}

func newDialer(config *tls.Config) *dialer {
	return &dialer{tls: config, names: map[string]string{}, reached: map[string]string{}}
}

// DialHost prefers the address that worked before. After a restart the driver turns
// to the one that a node advertises, which a tunnel or a container's port hides.
func (d *dialer) DialHost(ctx context.Context, host *gocql.HostInfo) (*gocql.DialedHost, error) {
	id, address := host.HostID(), host.ConnectAddressAndPort()
	d.mu.Lock()
	if id == "" { // Only contact points have no id, and only they have a name.
		d.names[address] = host.HostnameAndPort()
	}
	before := d.reached[id]
	d.mu.Unlock()

	if before != "" && before != address {
		if conn, err := d.dial(ctx, before); err == nil {
			return conn, nil
		}
	}
	conn, err := d.dial(ctx, address)
	if err == nil && id != "" {
		d.mu.Lock()
		d.reached[id] = address
		d.mu.Unlock()
	}
	return conn, err
}

// dial verifies a certificate against the configured ServerName, or else against a
// contact point's name or another node's address.
func (d *dialer) dial(ctx context.Context, address string) (*gocql.DialedHost, error) {
	ctx, cancel := context.WithTimeout(ctx, connectTimeout)
	defer cancel()
	var network interface {
		DialContext(ctx context.Context, network, address string) (net.Conn, error)
	} = &net.Dialer{}
	if d.tls != nil {
		config := d.tls.Clone()
		if config.ServerName == "" {
			config.ServerName, _, _ = net.SplitHostPort(d.name(address))
		}
		network = &tls.Dialer{Config: config}
	}
	conn, err := network.DialContext(ctx, "tcp", address)
	if err != nil {
		return nil, err
	}
	return &gocql.DialedHost{Conn: conn}, nil
}

func (d *dialer) name(address string) string {
	d.mu.Lock()
	defer d.mu.Unlock()
	if name, ok := d.names[address]; ok {
		return name
	}
	return address
}

// ObserveConnect keeps the most telling failure: a refusal says more than a contact
// point that is down.
func (d *dialer) ObserveConnect(attempt gocql.ObservedConnect) {
	if attempt.Err == nil {
		return
	}
	err := connectFailure(d.name(attempt.Host.ConnectAddressAndPort()), attempt.Err, d.tls != nil)
	d.mu.Lock()
	defer d.mu.Unlock()
	if !errors.Is(d.failure, readers.ErrRefused) {
		d.failure = err
	}
}

// explain returns the cause behind the driver's error, which is only text.
func (d *dialer) explain(hosts string, err error) error {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.failure != nil {
		return d.failure
	}
	return failure(hosts, readers.ErrUnavailable, driverText(err))
}
