package job

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"crosscheck/readers"
)

func TestTheGateNarrowsForAStoreInTroubleAndWidensAgain(t *testing.T) {
	var g gate
	round := func(took time.Duration, err error) (width int) {
		for g.enter() == nil {
			width++
		}
		for range width {
			g.leave(took, err)
		}
		return width
	}
	for _, trouble := range []struct {
		took time.Duration
		err  error
	}{{5 * time.Second, nil}, {time.Millisecond, readers.ErrTimeout}, {time.Millisecond, readers.ErrUnavailable}} {
		for range 2 * maxReads {
			round(10*time.Millisecond, nil)
		}
		require.Equal(t, maxReads, round(trouble.took, trouble.err))
		require.Equal(t, 1, round(10*time.Millisecond, nil), "%+v", trouble)
	}
}

func TestAHungChunkDropsOutOfTheHeartbeat(t *testing.T) {
	var r runner
	release := r.hold(7, &effort{})
	require.Equal(t, []int64{7}, r.progressing(time.Now()))
	require.Empty(t, r.progressing(time.Now().Add(stallLimit)))
	release()
	require.Empty(t, r.progressing(time.Now()))
}

func TestOnlyTimeoutsThatLastMeanThatAStoreIsDown(t *testing.T) {
	s := side{patience: time.Hour}
	for range 10 * hopelessTimeouts {
		require.False(t, s.hopeless(readers.ErrTimeout, manyEntities, time.Time{}), "as when a frozen process wakes")
	}
	s.firstTimeout = s.firstTimeout.Add(-2 * time.Hour)
	require.True(t, s.hopeless(readers.ErrTimeout, manyEntities, time.Time{}))
	s.answered()
	require.False(t, s.hopeless(readers.ErrTimeout, manyEntities, time.Time{}))
}
