package cassandra

import (
	"context"
	"maps"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/gocql/gocql"
)

// router is the driver's host policy and host filter. It sends each query to the
// local node that owns its token. The driver's own token-aware policy cannot route
// a range, loads the whole schema on connecting, and panics on some valid clusters.
type router struct {
	connected atomic.Bool
	turn      atomic.Uint32

	mu      sync.Mutex
	local   string
	contact *gocql.HostInfo // The first node that answered.
	seen    map[string]bool // Every datacentre.
	nodes   map[string]*gocql.HostInfo
	cached  *ring
}

func newRouter(localDC string) *router {
	return &router{local: localDC, seen: map[string]bool{}, nodes: map[string]*gocql.HostInfo{}}
}

type tokenKey struct{}

// withToken asks that a query go to the token's owner.
func withToken(ctx context.Context, token int64) context.Context {
	return context.WithValue(ctx, tokenKey{}, token)
}

// Pick offers each local node once: the driver skips those that are down.
func (r *router) Pick(query gocql.ExecutableQuery) gocql.NextHost {
	ring := r.ring()
	position, step := 0, len(ring.tokens)
	if token, ok := query.Context().Value(tokenKey{}).(int64); ok && step > 0 {
		position, step = ring.position(token), 0
	}
	turn := int(r.turn.Add(1) >> 1)
	var offered []*gocql.HostInfo
	return func() gocql.SelectedHost {
		for ; len(offered) < len(ring.nodes); step++ {
			node := ring.nodes[(turn+step)%len(ring.nodes)]
			if step < len(ring.tokens) { // The next nodes on the ring are the likeliest replicas.
				node = ring.owners[(position+step)%len(ring.tokens)]
			}
			if !slices.Contains(offered, node) {
				offered = append(offered, node)
				return offer{node}
			}
		}
		return nil
	}
}

type offer struct{ node *gocql.HostInfo }

func (o offer) Info() *gocql.HostInfo { return o.node }
func (offer) Mark(error)              {}

func (r *router) ring() *ring {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.cached == nil {
		r.cached = newRing(slices.Collect(maps.Values(r.nodes)))
	}
	return r.cached
}

// Accept keeps connections out of other datacentres, except to the contact point
// that describes the cluster.
func (r *router) Accept(node *gocql.HostInfo) bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.contact == nil {
		r.contact = node
	}
	if r.local == "" {
		r.local = node.DataCenter()
	}
	r.seen[node.DataCenter()] = true
	return node.DataCenter() == r.local || node.HostID() == r.contact.HostID()
}

func (r *router) datacentres() (local string, all []string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.local, slices.Sorted(maps.Keys(r.seen))
}

// server returns a node that tells the cluster's version and partitioner.
func (r *router) server() *gocql.HostInfo {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.contact
}

func (r *router) IsLocal(node *gocql.HostInfo) bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	return node.DataCenter() == r.local
}

func (r *router) AddHost(node *gocql.HostInfo) {
	if r.IsLocal(node) {
		r.mu.Lock()
		defer r.mu.Unlock()
		r.nodes[node.HostID()], r.cached = node, nil
	}
}

func (r *router) RemoveHost(node *gocql.HostInfo) {
	r.mu.Lock()
	defer r.mu.Unlock()
	delete(r.nodes, node.HostID())
	r.cached = nil
}

func (r *router) HostUp(node *gocql.HostInfo) {
	if r.IsLocal(node) {
		r.connected.Store(true)
	}
}

// Ready lets connecting end with the first local node, so that one that is down
// costs no timeout.
func (r *router) Ready() bool { return r.connected.Load() }

func (*router) HostDown(*gocql.HostInfo)                  {}
func (*router) SetPartitioner(string)                     {}
func (*router) KeyspaceChanged(gocql.KeyspaceUpdateEvent) {}
func (*router) Init(*gocql.Session)                       {}
