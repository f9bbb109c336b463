package sqldb

import (
	"context"
	"hash/maphash"
	"slices"
	"sync"

	"golang.org/x/sync/errgroup"

	"crosscheck/model"
)

const (
	maxSpellings = 400_000
	// maxConfirming is how many queries one page has under way to confirm its spellings.
	maxConfirming = 4
)

// spellings remembers how root rows spell their addresses. A child row that spells its
// parent's address the same way belongs to it, which spares listing the child a join.
// Most do, and most change together with their parents.
type spellings struct {
	mu   sync.Mutex
	seen map[uint64]struct{}
}

func hashOf(address []model.Value) uint64 {
	link := make([]byte, 0, 64)
	for i := range address {
		link = appendLink(link, &address[i])
	}
	return maphash.Bytes(linkSeed, link)
}

func (s *spellings) add(address []model.Value) {
	hash := hashOf(address)
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.seen == nil || len(s.seen) == maxSpellings {
		s.seen = map[uint64]struct{}{}
	}
	s.seen[hash] = struct{}{}
}

// unknown returns those of some addresses that no root row was seen to have.
func (s *spellings) unknown(addresses [][]model.Value) (rest [][]model.Value) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, address := range addresses {
		if _, seen := s.seen[hashOf(address)]; !seen {
			rest = append(rest, address)
		}
	}
	return rest
}

// respells returns the columns in which a table repeats the address of its one parent,
// if it may spell that otherwise. Else it returns nil.
func (r *reader) respells(n *node) []Term {
	if n.table.Changed == nil || len(n.own) != len(r.address) || n.joinsExactly() {
		return nil
	}
	return n.direct(filter{terms: r.address})
}

// listAsSpelled visits the addresses that some rows of such a table hold, and reports
// true, if root rows spell them all the same way.
func (c *call) listAsSpelled(ctx context.Context, copies []Term, visit func([]model.Value), rows func(*statement) string) (bool, error) {
	var arena model.Arena
	defer arena.Reset()
	var addresses [][]model.Value
	err := c.query(ctx, func(s *statement) string { return "SELECT " + list(sqlOf(copies)) + " FROM " + rows(s) }, func(cells []model.Value) error {
		if len(addresses) == 0 || order(cells, addresses[len(addresses)-1]) != 0 {
			addresses = append(addresses, arena.Clone(model.Value{Items: cells}).Items)
		}
		return nil
	})
	if err != nil {
		return false, err
	}
	doubtful := c.spellings.unknown(addresses)
	if err := c.learnSpellings(ctx, doubtful); err != nil || len(c.spellings.unknown(doubtful)) > 0 {
		return false, err
	}
	for _, address := range addresses {
		visit(address)
	}
	return true, nil
}

// learnSpellings looks up the root rows at some addresses.
func (c *call) learnSpellings(ctx context.Context, addresses [][]model.Value) error {
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(maxConfirming)
	for some := range slices.Chunk(c.findable(addresses), maxAddresses) {
		group.Go(func() error {
			return c.query(ctx, func(s *statement) string {
				return "SELECT " + list(sqlOf(c.address)) + " FROM " + c.root.name + whereAll(s.among(c.address, some))
			}, func(address []model.Value) error {
				c.spellings.add(address)
				return nil
			})
		})
	}
	return group.Wait()
}
