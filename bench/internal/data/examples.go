package data

import (
	"context"
	"fmt"
	"time"

	"golang.org/x/sync/errgroup"

	"crosscheck/bench/internal/floor"
	"crosscheck/examples/customers"
	"crosscheck/examples/orders"
)

const (
	drift = 0.001
	// slice is how many entities of ordinary size the floor reads at a time.
	slice = 5000
	// identitySample is how many generated entities go into a set's identity.
	identitySample = 200
)

// Customers returns the customers example with 0.1% drift.
func Customers(count int) *Set {
	d := customers.Dataset{Count: count, Drift: drift}
	s := customerSet("customers", d)
	s.warm = func(ctx context.Context, stores *customers.Stores) error { return readByKey(ctx, stores, count) }
	return s
}

// Clean returns customers that all match.
func Clean(count int) *Set { return customerSet("clean", customers.Dataset{Count: count}) }

// Differing returns the same customers as Clean, each with a field that differs.
func Differing(count int) *Set {
	return customerSet("differing", customers.Dataset{Count: count, Drift: 1, Faults: []customers.Fault{
		customers.ChangedName, customers.ChangedTime, customers.ChangedElement, customers.MissingElement, customers.ExtraElement,
	}})
}

// Share returns a window that selects about so large a share of the customers, scattered over all keys.
func Share(share float64) Window {
	to := customers.Start.Add(time.Duration(share * float64(customers.Span))).Truncate(time.Second)
	return Window{&customers.Start, &to}
}

func customerSet(name string, d customers.Dataset) *Set {
	d.Seed, d.UniformTimes = 1, true
	identity := []any{d}
	for i := range identitySample {
		document, _ := d.Document(i)
		identity = append(identity, document)
	}
	return &Set{
		Name: fmt.Sprint(name, "_", d.Count), Check: "customer", config: customers.Config, identity: digest(identity...),
		load: func(ctx context.Context, stores *customers.Stores, _ URLs) error { return stores.Load(ctx, d) },
		Answer: func(w Window) (a Answer) {
			a.Counts, a.Findings = d.Expected(w.From, w.To)
			return a
		},
		Floor: floor.Plan{
			Slice: slice, Changed: "last_updated",
			Source: []floor.Table{
				{Name: "customer_info", Columns: "*", Key: "customer_id"},
				{Name: "phone_info", Columns: "*", Key: "customer_id"},
				{Name: "email_info", Columns: "*", Key: "customer_id"},
			},
			Target: []floor.Table{{Name: "customer_json", Columns: "*", Key: "customer_id"}},
		},
	}
}

// readByKey reads a few hundred thousand customers, alone and in groups.
func readByKey(ctx context.Context, stores *customers.Stores, count int) error {
	const most, groupSize = 400_000, 20
	const from = "SELECT * FROM customer_json WHERE customer_id "
	var readers errgroup.Group
	readers.SetLimit(64)
	for first := 0; first < min(count, most); first += groupSize {
		keys := make([]string, groupSize)
		for i := range keys {
			keys[i] = customers.ID(first + i)
		}
		readers.Go(stores.Cassandra.Query(from+"= ?", keys[0]).WithContext(ctx).Exec)
		readers.Go(stores.Cassandra.Query(from+"IN ?", keys).WithContext(ctx).Exec)
	}
	return readers.Wait()
}

// Orders returns the orders example with 0.1% drift.
func Orders(count int) *Set {
	d := orders.Dataset{Count: count, Seed: 1, Drift: drift}
	sample := orders.Dataset{Count: identitySample, Seed: d.Seed, Drift: 1}
	return &Set{
		Name: fmt.Sprint("orders_", count), Check: "order", config: orders.Config,
		identity: digest(d, orders.Config, ordersAnswer(sample, Window{})),
		load: func(ctx context.Context, _ *customers.Stores, at URLs) error {
			return d.Load(ctx, at.MySQL, at.Cassandra, true)
		},
		Answer: func(w Window) Answer { return ordersAnswer(d, w) },
		Floor: floor.Plan{
			Slice: slice,
			Source: []floor.Table{
				{Name: "orders", Columns: "order_id, customer_id, placed_at, status, total", Key: "order_id"},
				{Name: "order_line", Columns: "order_id, line_no, product_id, quantity, unit_price", Key: "order_id"},
				{Name: "product", Columns: "*"},
			},
			Target: []floor.Table{{Name: "orders_by_customer", Columns: "*", Key: "customer_id, month"}},
		},
	}
}

func ordersAnswer(d orders.Dataset, w Window) Answer {
	a := Answer{ByPath: true}
	a.Counts = d.Expected(w.From, w.To, func(f orders.Finding) {
		a.Findings = append(a.Findings, customers.Finding{Key: f.Key, Kind: f.Kind, Field: f.Path})
	})
	return a
}
