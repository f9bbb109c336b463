// Load fills MySQL and Cassandra with the example's customers, and prints the counts that a sweep must find.
package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"runtime/debug"
	"time"

	"github.com/alecthomas/kong"

	"crosscheck/examples/customers"
)

type options struct {
	Count        int               `default:"10000" help:"How many customers."`
	Seed         uint64            `default:"1" help:"The same seed gives the same data."`
	Drift        float64           `default:"0.01" help:"The share of customers with a fault, from 0 to 1."`
	Faults       []customers.Fault `help:"Plant only these faults, of ${faults}."`
	UniformTimes bool              `help:"Spell every time in a document as MySQL does."`
	Replace      bool              `help:"Drop the example's tables if they exist."`
	MySQL        string            `name:"mysql" env:"CUSTOMERS_MYSQL" default:"mysql://root@127.0.0.1:13306/customers" help:"The source's URL."`
	Cassandra    string            `env:"CUSTOMERS_CASSANDRA" default:"cassandra://127.0.0.1:19042/customers" help:"The target's URL."`
}

func main() {
	// The live heap is a few megabytes, so the default would spend much of the load collecting.
	debug.SetGCPercent(800)
	var o options
	command := kong.Parse(&o, kong.Name("load"), kong.Vars{"faults": fmt.Sprint(customers.AllFaults)},
		kong.Description("Load the example's customers, and print the counts that a sweep must find."))
	command.FatalIfErrorf(o.run())
}

func (o options) run() error {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	defer stop()
	dataset := customers.Dataset{Count: o.Count, Seed: o.Seed, Drift: o.Drift, Faults: o.Faults, UniformTimes: o.UniformTimes}
	if err := dataset.Validate(); err != nil {
		return err
	}
	start := time.Now()
	if err := o.load(ctx, dataset); err != nil {
		return err
	}
	fmt.Fprintf(os.Stderr, "Loaded %d customers in %.1fs. A sweep must find:\n", o.Count, time.Since(start).Seconds())
	return json.NewEncoder(os.Stdout).Encode(dataset.ExpectedCounts(nil, nil))
}

func (o options) load(ctx context.Context, dataset customers.Dataset) error {
	stores, err := customers.Connect(ctx, o.MySQL, o.Cassandra)
	if err != nil {
		return err
	}
	defer stores.Close()
	exists, err := stores.HasTables(ctx)
	if err != nil {
		return err
	}
	if exists && !o.Replace {
		return errors.New("the example's tables exist already: --replace drops them, with all that they hold")
	}
	return stores.Load(ctx, dataset)
}
