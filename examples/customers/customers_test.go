package customers_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"crosscheck/examples/customers"
	"crosscheck/internal/testenv"
)

func day(n int) *time.Time {
	return new(customers.Start.AddDate(0, 0, n))
}

func load(t *testing.T, dataset customers.Dataset) *customers.Stores {
	t.Helper()
	stores, err := customers.Connect(t.Context(), testenv.MySQL(t).URL, testenv.Cassandra(t).URL)
	require.NoError(t, err)
	t.Cleanup(stores.Close)
	require.NoError(t, stores.Load(t.Context(), dataset))
	return stores
}

func TestExpectedIsWhatTheServersHold(t *testing.T) {
	t.Parallel()
	dataset := customers.Dataset{Count: 2500, Seed: 7, Drift: 0.3}
	stores := load(t, dataset)

	counts, findings := dataset.Expected(nil, nil)
	assert.Equal(t, findings, differences(t, stores))
	assert.Equal(t, dataset.Count, counts.Selected)
	assert.Equal(t, dataset.Count-len(findings), counts.Match)

	const window = " WHERE last_updated >= '2026-01-11' AND last_updated < '2026-01-31'"
	var selected, inParent int
	require.NoError(t, stores.MySQL.QueryRow("SELECT COUNT(*) FROM (SELECT customer_id FROM customer_info"+window+
		" UNION SELECT customer_id FROM phone_info"+window+" UNION SELECT customer_id FROM email_info"+window+") ids").Scan(&selected))
	require.NoError(t, stores.MySQL.QueryRow("SELECT COUNT(*) FROM customer_info"+window).Scan(&inParent))
	counts = dataset.ExpectedCounts(day(10), day(30))
	assert.Equal(t, selected, counts.Selected)
	assert.Less(t, inParent, selected, "some customers change only in a child table")
	assert.Zero(t, counts.Extra)
}

func TestLiveWrites(t *testing.T) {
	t.Parallel()
	dataset := customers.Dataset{Count: 10, Seed: 1}
	stores, ctx := load(t, dataset), t.Context()
	c := dataset.Customer(3)
	c.FirstName, c.Updated = "New", time.Now()

	require.NoError(t, stores.WriteTarget(ctx, c))
	assert.Len(t, differences(t, stores), 2)
	require.NoError(t, stores.WriteSource(ctx, c))
	assert.Empty(t, differences(t, stores))
	require.NoError(t, stores.DeleteSource(ctx, c.ID))
	assert.Equal(t, []customers.Finding{{Key: c.ID, Kind: customers.Extra}}, differences(t, stores))
	require.NoError(t, stores.DeleteTarget(ctx, c.ID))
	assert.Empty(t, differences(t, stores))
}

func TestDriftRate(t *testing.T) {
	t.Parallel()
	for drift, delta := range map[float64]float64{0: 0, 0.1: 100, 1: 0} {
		_, findings := customers.Dataset{Count: 10_000, Seed: 2, Drift: drift}.Expected(nil, nil)
		assert.InDelta(t, drift*10_000, len(findings), delta)
	}
}

func TestWindowsHaveAPredictableSize(t *testing.T) {
	t.Parallel()
	dataset := customers.Dataset{Count: 20_000, Seed: 3}
	assert.InEpsilon(t, 4000, dataset.ExpectedCounts(day(0), day(20)).Selected, 0.02)
	assert.InEpsilon(t, 200, dataset.ExpectedCounts(day(99), nil).Selected, 0.05)
}

func TestValidate(t *testing.T) {
	t.Parallel()
	assert.ErrorContains(t, customers.Dataset{Count: -1}.Validate(), "count")
	assert.ErrorContains(t, customers.Dataset{Drift: 1.5}.Validate(), "drift")
	assert.ErrorContains(t, customers.Dataset{Faults: []customers.Fault{"typo"}}.Validate(), "typo")
}
