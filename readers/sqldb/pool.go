package sqldb

import (
	"context"
	"errors"
	"slices"
	"sync"
	"time"

	"crosscheck/readers"
)

const (
	connectTimeout = 10 * time.Second
	// idleTimeout is shorter than the silence after which firewalls drop a connection.
	idleTimeout = time.Minute
)

var errClosed = errors.New("the store is closed")

// pool lends connections. Nobody holds one while waiting for another, so a pool
// of one cannot deadlock.
type pool struct {
	dialect Dialect
	server  string
	slots   chan struct{}
	closed  context.Context
	cancel  context.CancelFunc
	closing sync.Once

	mu   sync.Mutex
	idle []*idleConn
}

type idleConn struct {
	Conn
	expiry *time.Timer
}

func newPool(dialect Dialect, server string, size int) *pool {
	closed, cancel := context.WithCancel(context.Background())
	return &pool{dialect: dialect, server: server, slots: make(chan struct{}, max(size, 1)), closed: closed, cancel: cancel}
}

// with lends a connection to use, under a context that also ends when the pool closes.
func (p *pool) with(ctx context.Context, use func(context.Context, Conn) error) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	select {
	case p.slots <- struct{}{}:
		defer func() { <-p.slots }()
	case <-ctx.Done():
		return ctx.Err()
	case <-p.closed.Done():
		return errClosed
	}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	defer context.AfterFunc(p.closed, cancel)()

	conn, err := p.take(ctx)
	if err != nil {
		return err
	}
	defer p.put(conn)
	return use(ctx, conn)
}

// once lends a connection for a single statement.
func (p *pool) once(ctx context.Context, statement func(context.Context, Conn) error) error {
	return p.with(ctx, func(ctx context.Context, conn Conn) error { return p.bounded(ctx, conn, statement) })
}

// bounded runs a statement for at most readers.QueryTimeout.
func (p *pool) bounded(ctx context.Context, conn Conn, statement func(context.Context, Conn) error) error {
	limited, cancel := context.WithTimeout(ctx, readers.QueryTimeout)
	defer cancel()
	err := statement(limited, conn)
	switch {
	case err == nil || limited.Err() == nil:
		return err
	case ctx.Err() != nil:
		return ctx.Err()
	default:
		return &Error{Server: p.server, Class: readers.ErrTimeout, Cause: "a query took over " + readers.QueryTimeout.String()}
	}
}

func (p *pool) take(ctx context.Context) (Conn, error) {
	for conn := p.pop(); conn != nil; conn = p.pop() {
		if conn.Usable() {
			return conn, nil
		}
		conn.Close()
	}
	limited, cancel := context.WithTimeout(ctx, connectTimeout)
	defer cancel()
	conn, err := p.dialect.Connect(limited)
	if err != nil && ctx.Err() != nil {
		return nil, ctx.Err()
	}
	return conn, err
}

// pop takes the latest idle connection, which has the most statements prepared.
func (p *pool) pop() Conn {
	p.mu.Lock()
	defer p.mu.Unlock()
	if len(p.idle) == 0 {
		return nil
	}
	last := p.idle[len(p.idle)-1]
	p.idle = p.idle[:len(p.idle)-1]
	last.expiry.Stop()
	return last.Conn
}

func (p *pool) put(conn Conn) {
	p.mu.Lock()
	defer p.mu.Unlock()
	idle := &idleConn{Conn: conn}
	idle.expiry = time.AfterFunc(idleTimeout, func() { p.expire(idle) })
	p.idle = append(p.idle, idle)
}

func (p *pool) expire(conn *idleConn) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if i := slices.Index(p.idle, conn); i >= 0 {
		p.idle = slices.Delete(p.idle, i, i+1)
		conn.Close()
	}
}

// close stops the running statements, waits for them, and closes every connection.
func (p *pool) close() {
	p.closing.Do(func() {
		p.cancel()
		for range cap(p.slots) {
			p.slots <- struct{}{}
		}
		for conn := p.pop(); conn != nil; conn = p.pop() {
			conn.Close()
		}
	})
}
