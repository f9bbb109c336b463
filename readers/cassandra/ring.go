package cassandra

import (
	"encoding/binary"
	"maps"
	"math"
	"math/bits"
	"slices"
	"strconv"

	"github.com/gocql/gocql"
)

// ring is the local datacentre's share of the token ring. The first local node at
// or after a token holds a replica, whatever the replication factor and the racks.
// Only speed depends on that, since any node can coordinate any read.
type ring struct {
	nodes  []*gocql.HostInfo
	tokens []int64 // Sorted. Empty when there is no choice of node to make.
	owners []*gocql.HostInfo
}

func newRing(nodes []*gocql.HostInfo) *ring {
	r := &ring{nodes: nodes}
	if len(nodes) < 2 {
		return r
	}
	owners := map[int64]*gocql.HostInfo{}
	for _, node := range nodes {
		for _, text := range node.Tokens() {
			token, err := strconv.ParseInt(text, 10, 64)
			if err != nil { // Another partitioner.
				return r
			}
			owners[token] = node
		}
	}
	r.tokens = slices.Sorted(maps.Keys(owners))
	for _, token := range r.tokens {
		r.owners = append(r.owners, owners[token])
	}
	return r
}

func (r *ring) position(token int64) int {
	i, _ := slices.BinarySearch(r.tokens, token)
	return i % len(r.tokens)
}

// borders returns the tokens strictly between lo and hi at which the owner changes.
func (r *ring) borders(lo, hi int64) []int64 {
	var borders []int64
	for i, token := range r.tokens {
		if lo < token && token < hi && r.owners[i] != r.owners[(i+1)%len(r.owners)] {
			borders = append(borders, token)
		}
	}
	return borders
}

// partitionKey returns the bytes that Cassandra hashes for a partition key's values.
func partitionKey(values []cell) []byte {
	if len(values) == 1 {
		return values[0]
	}
	var key []byte
	for _, value := range values {
		key = append(append(binary.BigEndian.AppendUint16(key, uint16(len(value))), value...), 0)
	}
	return key
}

// tokenOf is Murmur3Partitioner's hash: the first half of Murmur3 x64-128, except
// that it extends the sign of the last bytes. So no library computes it.
func tokenOf(key []byte) int64 {
	const c1, c2 = 0x87c37b91114253d5, 0x4cf5ad432745937f
	var h1, h2 uint64
	mix1 := func(k uint64) uint64 { return bits.RotateLeft64(k*c1, 31) * c2 }
	mix2 := func(k uint64) uint64 { return bits.RotateLeft64(k*c2, 33) * c1 }
	length := uint64(len(key))
	for ; len(key) >= 16; key = key[16:] {
		h1 = (bits.RotateLeft64(h1^mix1(binary.LittleEndian.Uint64(key)), 27)+h2)*5 + 0x52dce729
		h2 = (bits.RotateLeft64(h2^mix2(binary.LittleEndian.Uint64(key[8:])), 31)+h1)*5 + 0x38495ab5
	}
	var tail [2]uint64
	for i, b := range key {
		tail[i/8] ^= uint64(int8(b)) << (i % 8 * 8)
	}
	h1, h2 = h1^mix1(tail[0])^length, h2^mix2(tail[1])^length
	h1 += h2
	h2 += h1
	if token := int64(avalanche(h1) + avalanche(h2)); token != math.MinInt64 {
		return token
	}
	return math.MaxInt64 // The least token stands for the ring's start, and holds no key.
}

func avalanche(h uint64) uint64 {
	h = (h ^ h>>33) * 0xff51afd7ed558ccd
	h = (h ^ h>>33) * 0xc4ceb9fe1a85ec53
	return h ^ h>>33
}
