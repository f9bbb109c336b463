package job

import (
	"math/rand/v2"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"crosscheck/compare"
	"crosscheck/internal/store"
	"crosscheck/model"
)

const simulatedSettle = 10 * time.Second

// write is a stored value, from a moment on.
type write struct {
	at    time.Duration
	value uint64
}

// history is one side of a simulated entity's busy field. Its first write is at zero.
type history []write

// at returns the value at a moment, and how many writes it took.
func (h history) at(moment time.Duration) (value, version uint64) {
	for _, w := range h {
		if w.at <= moment {
			value, version = w.value, version+1
		}
	}
	return value, version
}

// lagging makes writes that reach the follower in order, within maxLag. With few values, they toggle.
func lagging(r *rand.Rand, values uint64, maxLag time.Duration) (leader, follower history) {
	leader, follower = history{{}}, history{{}}
	gap := 50 * time.Millisecond << r.IntN(10)
	end := time.Duration(r.Int64N(int64(8 * simulatedSettle)))
	for at, n := time.Duration(0), uint64(1); at < end; n++ {
		at += time.Duration(r.ExpFloat64() * float64(gap))
		leader = append(leader, write{at, n % values})
		follower = append(follower, write{max(follower[len(follower)-1].at, at+time.Duration(r.Int64N(int64(maxLag)))), n % values})
	}
	return leader, follower
}

// simulate settles an entity whose field `busy` has these histories, and whose field `stuck` may be wrong.
// As with MySQL and Cassandra, only the target tells its write times.
func simulate(t *testing.T, r *rand.Rand, sides [2]history, stuck bool) (open []string) {
	var s suspect
	for now := 2 * simulatedSettle; ; now += nextRead(s.Reads, simulatedSettle) {
		require.LessOrEqual(t, s.Reads, 2+hotReads, "settling must end")
		const readTime = 100 * time.Millisecond
		source, _ := sides[model.Source].at(now + time.Duration(r.Int64N(int64(readTime))))
		target, version := sides[model.Target].at(now + time.Duration(r.Int64N(int64(readTime))))
		now += readTime
		o := observation{outcome: Match, stamp: source<<32 + version}
		differs := func(path string, stamps [2]uint64) {
			o.findings = append(o.findings, store.Finding{Difference: compare.Difference{Kind: compare.Different, Path: path, Stamps: stamps}})
		}
		if source != target {
			differs("busy", [2]uint64{source, target})
		}
		if stuck {
			differs("stuck", [2]uint64{1, 2})
		}
		if ruling, settled := s.observe(o); settled {
			for _, f := range ruling.open {
				open = append(open, f.Path)
			}
			require.Equal(t, len(open) > 0, ruling.outcome == Different)
			return open
		}
	}
}

func TestSettlingReportsWhatLastsAndNothingThatLagExplains(t *testing.T) {
	for seed := range uint64(5000) {
		r := rand.New(rand.NewPCG(seed, 0))
		var sides [2]history
		first, values := r.IntN(2), []uint64{2, 3, 1 << 30}[r.IntN(3)]
		sides[first], sides[1-first] = lagging(r, values, simulatedSettle/2)
		require.Empty(t, simulate(t, r, sides, false), "seed %d", seed)
		require.Equal(t, []string{"stuck"}, simulate(t, r, sides, true), "seed %d", seed)

		sides[1-first] = history{{value: 1 << 31}}
		require.Equal(t, []string{"busy"}, simulate(t, r, sides, false), "seed %d: a frozen side", seed)
	}
}

func TestValuesThatNeverRepeatMayLagByAllOfSettle(t *testing.T) {
	for seed := range uint64(5000) {
		r := rand.New(rand.NewPCG(seed, 1))
		var sides [2]history
		first := r.IntN(2)
		sides[first], sides[1-first] = lagging(r, 1<<30, simulatedSettle)
		require.Empty(t, simulate(t, r, sides, false), "seed %d", seed)
	}
}
