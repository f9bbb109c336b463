// Load fills MySQL and Cassandra with the example's orders, and prints the counts that a sweep must find.
package main

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"os/signal"

	"github.com/alecthomas/kong"

	"crosscheck/examples/orders"
)

type options struct {
	Count     int     `default:"10000" help:"How many orders."`
	Seed      uint64  `default:"1" help:"The same seed gives the same data."`
	Drift     float64 `default:"0.01" help:"The share of orders with a fault, from 0 to 1."`
	Replace   bool    `help:"Drop the example's tables if they exist."`
	MySQL     string  `name:"mysql" env:"ORDERS_MYSQL" default:"mysql://root@127.0.0.1:13306/orders" help:"The source's URL."`
	Cassandra string  `env:"ORDERS_CASSANDRA" default:"cassandra://127.0.0.1:19042/orders" help:"The target's URL."`
}

func main() {
	var o options
	command := kong.Parse(&o, kong.Name("load"),
		kong.Description("Load the example's orders, and print the counts that a sweep must find."))
	command.FatalIfErrorf(o.run())
}

func (o options) run() error {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	defer stop()
	dataset := orders.Dataset{Count: o.Count, Seed: o.Seed, Drift: o.Drift}
	if err := dataset.Load(ctx, o.MySQL, o.Cassandra, o.Replace); err != nil {
		return err
	}
	fmt.Fprintf(os.Stderr, "Loaded %d orders. A sweep must find:\n", o.Count)
	return json.NewEncoder(os.Stdout).Encode(dataset.Expected(nil, nil, nil))
}
