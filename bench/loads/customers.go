package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/url"
	"strconv"

	"crosscheck/bench/internal/measure"
	"crosscheck/examples/customers"
)

// customers repairs Cassandra from MySQL, in a database and a keyspace named like the store's.
func (b *bench) customers(ctx context.Context) (err error) {
	mysqlURL, mysqlErr := b.scratchOn(b.MySQL)
	cassandraURL, cassandraErr := b.scratchOn(b.Cassandra)
	if mysqlErr != nil || cassandraErr != nil {
		return errors.New("--mysql and --cassandra must be URLs")
	}
	stores, err := customers.Connect(ctx, mysqlURL, cassandraURL)
	if err != nil {
		return err
	}
	defer func() {
		_, dropErr := stores.MySQL.ExecContext(context.WithoutCancel(ctx), "DROP DATABASE "+b.scratch)
		err = errors.Join(err, dropErr, stores.Cassandra.Query("DROP KEYSPACE "+b.scratch).Exec())
		stores.Close()
	}()
	data := customers.Dataset{Count: b.scaled(200_000), Seed: 1, Drift: 0.05}
	b.env = []string{"CUSTOMERS_MYSQL=" + mysqlURL, "CUSTOMERS_CASSANDRA=" + cassandraURL}
	if err := b.setUp(ctx, customers.Config, func(ctx context.Context, _ string) error { return stores.Load(ctx, data) }); err != nil {
		return err
	}
	planted := data.ExpectedCounts(nil, nil)
	if err := b.sweepCustomers(ctx, "run", 1, planted); err != nil {
		return err
	}
	drifted := planted.Selected - planted.Match
	repair, err := b.command(ctx, 0, "repair", "customer", "--apply", "--delete", "--max-deletes", strconv.Itoa(drifted), "--settle", "0s")
	if err != nil {
		return err
	}
	b.record("repair --apply --delete, "+measure.Count(drifted)+" customers", repair.Sample, drifted, "", true)
	left := planted.Selected - planted.Extra
	return b.sweepCustomers(ctx, "run again", 0, customers.Counts{Selected: left, Match: left})
}

func (b *bench) sweepCustomers(ctx context.Context, step string, code int, want customers.Counts) error {
	sweep, err := b.command(ctx, code, "run", "customer", "--settle", "0s")
	if err != nil {
		return err
	}
	var run struct{ Counts customers.Counts }
	if err := json.Unmarshal(sweep.Stdout, &run); err != nil {
		return err
	}
	if run.Counts != want {
		return fmt.Errorf("the sweep counted %+v, not %+v", run.Counts, want)
	}
	b.record(step, sweep.Sample, want.Selected, "", true)
	return nil
}

// scratchOn returns the URL of the example's scratch database on a server.
func (b *bench) scratchOn(server string) (string, error) {
	u, err := url.Parse(server)
	if err != nil {
		return "", err
	}
	u.Path = "/" + b.scratch
	return u.String(), nil
}
