// Load sets up the members, flights or films example, and prints the commands to try.
package main

import (
	"context"
	"fmt"
	"net/http"
	"time"

	"github.com/alecthomas/kong"

	"crosscheck/examples/films"
	"crosscheck/examples/flights"
	"crosscheck/examples/members"
)

type options struct {
	Example  string `arg:"" enum:"members,flights,films" help:"One of ${enum}."`
	Count    int    `default:"3000" help:"How many members, flights or films."`
	Seed     uint64 `default:"1" help:"The same seed gives the same data."`
	Postgres string `env:"EXAMPLE_POSTGRES" default:"postgres://postgres@127.0.0.1:15432/postgres" help:"Where to create the example's tables."`
	Listen   string `default:"127.0.0.1:18090" help:"Where to serve the films API."`
}

func main() {
	var o options
	command := kong.Parse(&o, kong.Name("load"), kong.Description("Set up an example, from the project's root. Tables that exist are never replaced."))
	if o.Count < 1 {
		command.Fatalf("--count must be at least 1")
	}
	command.FatalIfErrorf(o.run(context.Background()))
}

func (o options) run(ctx context.Context) error {
	switch o.Example {
	case "members":
		data := members.Dataset{Members: o.Count, People: 7 * o.Count, Seed: o.Seed}
		if err := data.WriteFile("examples/members/members.xml"); err != nil {
			return err
		}
		return o.announce("member", data.Load(ctx, o.Postgres))
	case "flights":
		return o.announce("flight", flights.Dataset{Flights: o.Count, Seed: o.Seed}.Load(ctx, o.Postgres))
	}
	data := films.Dataset{Films: o.Count, Seed: o.Seed}
	if err := o.announce("film", data.Load(ctx, o.Postgres)); err != nil {
		return err
	}
	fmt.Printf("Serving the API at http://%s until interrupted.\n", o.Listen)
	return (&http.Server{Addr: o.Listen, Handler: data.API(), ReadHeaderTimeout: time.Minute}).ListenAndServe()
}

func (o options) announce(check string, err error) error {
	if err == nil {
		fmt.Printf("Loaded. Try:\n  export CROSSCHECK_CONFIG=examples/%s/crosscheck.yaml\n"+
			"  bin/crosscheck run %[2]s --settle 0s\n  bin/crosscheck repair %[2]s --apply --settle 0s\n", o.Example, check)
	}
	return err
}
