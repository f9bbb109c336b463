package repair_test

import (
	"context"
	"fmt"
	"math/rand/v2"
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"

	"crosscheck/examples/customers"
	"crosscheck/examples/orders"
	"crosscheck/internal/checktest"
	"crosscheck/internal/store"
)

func TestCustomersAreCleanAfterARepairOrABackfill(t *testing.T) {
	t.Parallel()
	b := bench{checktest.New(t), "customer"}
	b.Customers(customers.Dataset{Count: 1000, Seed: 1, Drift: 0.2})
	counts := b.mend()
	assert.Positive(t, min(counts.Inserts, counts.Updates, counts.Replaces, counts.Deletes))
	assert.NotContains(t, b.text(`SELECT b::text FROM crosscheck.repair_batch b`), "+1555", "phone numbers are masked")

	b.Cassandra.Exec(`CREATE TABLE empty (customer_id text PRIMARY KEY, customer_json text)`)
	b.WriteConfig(b.CustomersConfig("table: customer_json", "table: empty"))
	missing := b.sweep().Missing
	assert.Equal(t, store.RepairCounts{Inserts: missing, Repaired: missing}, b.repair(apply))
	assert.Equal(t, store.Counts{Selected: missing, Match: missing}, b.sweep())
}

func TestOrdersAreCleanAfterARepair(t *testing.T) {
	t.Parallel()
	b := bench{checktest.New(t), "order"}
	require.NoError(t, orders.Dataset{Count: 1000, Seed: 1, Drift: 0.1}.Load(t.Context(), b.MySQL.URL, b.Cassandra.URL, false))
	urls := map[string]string{"ORDERS_MYSQL": b.MySQL.URL, "ORDERS_CASSANDRA": b.Cassandra.URL, "CROSSCHECK_STORE": b.Postgres.URL}
	b.WriteConfig(os.Expand(orders.Config, func(reference string) string { return urls[strings.Split(reference, ":")[0]] }))
	if b.Cassandra.Major() >= 5 {
		assert.Positive(t, b.mend().Deletes)
		return
	}
	b.sweep()
	counts := b.repair(destroy)
	for _, why := range b.left() {
		assert.Contains(t, why, "before Cassandra 5.0")
	}
	assert.Equal(t, counts.Left(), b.sweep().Drifted())
}

func TestMySQLIsNoTarget(t *testing.T) {
	t.Parallel()
	b := bench{checktest.New(t), "c"}
	b.MySQL.Exec(`CREATE TABLE t (id int PRIMARY KEY, name text)`)
	b.Configure(`checks: {c: {model: {key: {id: int}, fields: {name: text}}, source: {connection: my, table: t}, target: {connection: my, table: t}}}`)
	assert.Contains(t, b.CLI(2, "repair", "c").Stderr.String(), "repair writes to Cassandra and Postgres, not to MySQL")
}

func TestWritersAndKillsLoseNothing(t *testing.T) {
	t.Parallel()
	const count, mine = 1200, `"mine":1.50e1,`
	b, data := bench{checktest.New(t), "customer"}, customers.Dataset{Count: count, Seed: 2}
	b.Customers(data)
	stores, err := customers.Connect(t.Context(), b.MySQL.URL, b.Cassandra.URL)
	require.NoError(t, err)
	defer stores.Close()
	put := func(c customers.Customer) error {
		return stores.Cassandra.Query(`INSERT INTO customer_json (customer_id, customer_json) VALUES (?, ?) USING TTL 90000`,
			c.ID, strings.ReplaceAll(c.Document(), "{", "{"+mine)).Exec()
	}
	var load errgroup.Group
	load.SetLimit(16)
	for i := range count {
		load.Go(func() error {
			c := data.Customer(i)
			c.FirstName = "drifted"
			for k := range c.Phones {
				c.Phones[k].Value = "drifted"
			}
			return put(c)
		})
	}
	require.NoError(t, load.Wait())
	require.EqualValues(t, count, b.sweep().Different)

	// Each writer has its own customers. It writes the source first, so that what it
	// writes is never wrong, however long a loaded machine holds it up.
	writing, stop := context.WithCancel(t.Context())
	defer stop()
	var writers errgroup.Group
	var newest [count]string
	for lane := range 2 {
		writers.Go(func() error {
			random := rand.New(rand.NewPCG(1, uint64(lane)))
			for n := 0; writing.Err() == nil; n++ {
				i := 4*random.IntN(count/4) + lane
				c := data.Customer(i)
				c.FirstName = fmt.Sprint("written-", n)
				if err := stores.WriteSource(t.Context(), c); err != nil {
					return err
				}
				if newest[i] = c.FirstName; put(c) != nil {
					return fmt.Errorf("cannot write %s", c.ID)
				}
			}
			return nil
		})
	}
	args := []string{"repair", "customer", "--apply", "--settle", "300ms", "--json"}
	for range 2 {
		announced := b.text(`SELECT count(*)::text FROM crosscheck.repair_batch`)
		p := b.Spawn(args...)
		b.await(`(SELECT count(*) FROM crosscheck.repair_batch) > ` + announced + ` OR EXISTS (SELECT FROM crosscheck.run WHERE mode = 'repair' AND status = 'completed')`)
		p.Signal(os.Kill)
		p.Wait()
	}
	last := b.Spawn(args...)
	require.Contains(t, []int{0, 1}, last.Wait(), &last.Stderr)
	b.counted(last.Run())
	stop()
	require.NoError(t, writers.Wait())

	assert.EqualValues(t, count, b.sweep().Match)
	iter := b.Cassandra.Session.Query(`SELECT customer_id, customer_json, TTL(customer_json) FROM customer_json`).Iter()
	var id, doc string
	for i, ttl := 0, 0; iter.Scan(&id, &doc, &ttl); {
		_, err := fmt.Sscanf(id, "C%d", &i)
		require.NoError(t, err)
		require.Contains(t, doc, newest[i])
		require.Equal(t, strings.Count(doc, "{"), strings.Count(doc, mine), doc)
		require.InDelta(t, 89_500, ttl, 600)
	}
	require.NoError(t, iter.Close())
	audited := b.texts(`SELECT DISTINCT entity_key FROM crosscheck.repair WHERE outcome = 'repaired'`)
	for i, name := range newest {
		if name == "" {
			require.Contains(t, audited, customers.ID(i), "every write has an audit row")
		}
	}
}
