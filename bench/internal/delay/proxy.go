// Package delay puts a server at a distance: a TCP proxy on loopback that delays bytes without limiting their rate.
package delay

import (
	"context"
	"net"
	"sync"
	"sync/atomic"
	"time"
)

const (
	segmentSize = 128 << 10
	// segmentsInFlight is far more than a connection on loopback carries in a round trip.
	segmentsInFlight = 2048
)

var buffers = sync.Pool{New: func() any { return new([segmentSize]byte) }}

// Proxy forwards connections to one server. Only TCP's own handshake is not delayed.
type Proxy struct {
	// Address is where it listens.
	Address string
	// Replied counts the bytes that the server has sent through it.
	Replied atomic.Int64

	server string
	oneWay time.Duration
}

// Start opens a proxy that adds a round trip, until ctx ends.
func Start(ctx context.Context, server string, roundTrip time.Duration) (*Proxy, error) {
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", "127.0.0.1:0")
	if err != nil {
		return nil, err
	}
	context.AfterFunc(ctx, func() { _ = listener.Close() })
	p := &Proxy{Address: listener.Addr().String(), server: server, oneWay: roundTrip / 2}
	go func() {
		for {
			client, err := listener.Accept()
			if err != nil {
				return
			}
			go p.serve(ctx, client)
		}
	}()
	return p, nil
}

func (p *Proxy) serve(ctx context.Context, client net.Conn) {
	server, err := new(net.Dialer).DialContext(ctx, "tcp", p.server)
	if err != nil {
		_ = client.Close()
		return
	}
	go p.carry(server, client, new(atomic.Int64))
	p.carry(client, server, &p.Replied)
}

type segment struct {
	buffer *[segmentSize]byte
	length int
	due    time.Time
}

// carry reads ahead while earlier bytes wait, as a long wire would.
func (p *Proxy) carry(to, from net.Conn, carried *atomic.Int64) {
	wire := make(chan segment, segmentsInFlight)
	go func() {
		defer close(wire)
		for {
			buffer := buffers.Get().(*[segmentSize]byte)
			length, err := from.Read(buffer[:])
			if err != nil {
				return
			}
			carried.Add(int64(length))
			wire <- segment{buffer, length, time.Now().Add(p.oneWay)}
		}
	}()
	for s := range wire {
		time.Sleep(time.Until(s.due))
		_, _ = to.Write(s.buffer[:s.length]) // The other direction sees a broken connection, and closes from.
		buffers.Put(s.buffer)
	}
	_ = to.Close()
}
