// Bench times crosscheck against the read floor and a Spark job, and checks every run's findings.
package main

import (
	"context"
	"fmt"
	"os"
	"os/signal"
	"syscall"

	"github.com/alecthomas/kong"
)

type options struct {
	Only     []string `help:"Rows or groups to run; --list names them." placeholder:"NAME"`
	Large    bool     `help:"Include the rows with 5,000,000 customers."`
	Spark    bool     `help:"Also time the Spark job, which is installed on first use."`
	Runs     int      `help:"Timed runs of each workload, after a warm-up. The median counts." default:"3"`
	Scale    float64  `help:"Multiplies every size. The targets are meant for 1." default:"1"`
	Binary   string   `help:"The crosscheck to time; by default, one is built." type:"existingfile" placeholder:"FILE"`
	List     bool     `help:"List the rows." xor:"mode"`
	LoadOnly bool     `help:"Load the rows' data, and time nothing." xor:"mode"`
	Commands bool     `help:"Load the rows' data, and print their commands instead of timing them." xor:"mode"`
	Drop     bool     `help:"Drop the rows' data at this scale, and the scratch store." xor:"mode"`

	SparkVariants []string `help:"The Spark job's variants to try; the fastest counts." default:"hash,pushdown,plain" enum:"hash,pushdown,plain"`
	Prefix        string   `help:"Starts the name of every database that the benchmark makes or replaces." default:"bench"`
	Dir           string   `help:"The folder for the binary, configs and logs." default:".stack/bench" type:"path"`
	Flush         string   `help:"The command that flushes and compacts a keyspace, named last; empty for none." default:"scripts/stack flush"`

	MySQL     string `name:"mysql" help:"The source's server." env:"CROSSCHECK_TEST_MYSQL" default:"mysql://root@127.0.0.1:13306"`
	Cassandra string `help:"The target's server." env:"CROSSCHECK_TEST_CASSANDRA" default:"cassandra://127.0.0.1:19042"`
	Postgres  string `help:"The store's server." env:"CROSSCHECK_TEST_POSTGRES" default:"postgres://postgres@127.0.0.1:15432/postgres?sslmode=disable"`
}

func parser(o *options) *kong.Kong {
	return kong.Must(o, kong.Name("bench"), kong.Description(
		"Times crosscheck; run it from the repository's root. It exits 1 on a wrong answer, but not on a missed target."))
}

func main() {
	var o options
	cli := parser(&o)
	_, err := cli.Parse(os.Args[1:])
	cli.FatalIfErrorf(err)
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	err = run(ctx, &o, os.Stdout, os.Stderr)
	stop()
	if err != nil {
		fmt.Fprintln(os.Stderr, "bench:", err)
		os.Exit(1)
	}
}
