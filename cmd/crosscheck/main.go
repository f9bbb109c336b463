// Crosscheck tells whether two databases hold the same data.
package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"runtime/debug"
	"syscall"

	"github.com/alecthomas/kong"
)

// The exit codes.
const (
	exitDiffers = 1
	exitTrouble = 2
)

// exitCode ends a command that has said all there is to say.
type exitCode int

func (c exitCode) Error() string { return fmt.Sprintf("exit code %d", int(c)) }

type cli struct {
	Config     string           `help:"The config file." default:"crosscheck.yaml" env:"CROSSCHECK_CONFIG" short:"c" placeholder:"FILE"`
	JSON       bool             `help:"Print results as JSON."`
	CPUProfile string           `help:"Write a CPU profile, for go tool pprof." name:"cpu-profile" placeholder:"FILE" hidden:""`
	Version    kong.VersionFlag `help:"Print the version."`

	Init     initCommand     `cmd:"" help:"Read both schemas, and write a config."`
	Validate validateCommand `cmd:"" help:"Hold the config against the live schemas."`
	Run      runCommand      `cmd:"" help:"Run or resume a check, and wait for it."`
	Serve    serveCommand    `cmd:"" help:"Serve REST and the web page, follow the schedules, and work on runs."`
	Worker   workerCommand   `cmd:"" help:"Only work on the chunks of runs."`
	Status   statusCommand   `cmd:"" help:"Show a run, or the latest runs."`
	Cancel   cancelCommand   `cmd:"" help:"Stop a run, wherever it is running."`
	Report   reportCommand   `cmd:"" help:"Show what differs, in which field, and since when."`
	Explain  explainCommand  `cmd:"" help:"Show one entity on both sides, and what differs."`
	Export   exportCommand   `cmd:"" help:"Write the open discrepancies, their keys, or the source's entities."`
	SQL      sqlCommand      `cmd:"" name:"sql" help:"Run a read-only query on the store, the private one too."`
	Repair   repairCommand   `cmd:"" help:"Make the target match the source. Without --apply, show the plan."`
}

func main() {
	boundHeap()
	var c cli
	parser := kong.Must(&c,
		kong.Name("crosscheck"),
		kong.Description("Tells whether two databases hold the same data.\n\n"+
			"Exit codes: 0, nothing differs; 1, discrepancies; 2, failed, unread ids or bad input."),
		kong.Vars{"version": version()},
		kong.WithHyphenPrefixedParameters(true), // --from -2h
		kong.ConfigureHelp(kong.HelpOptions{Compact: true}))
	args := os.Args[1:]
	if len(args) == 0 {
		_, _ = parser.Parse([]string{"--help"}) // It prints, and exits.
	}
	command, err := parser.Parse(args)
	if err != nil {
		err = fmt.Errorf("%w; see crosscheck --help", err)
	} else {
		err = profiled(c.CPUProfile, func() error { return execute(command, &c) })
	}
	if code, said := errors.AsType[exitCode](err); said {
		os.Exit(int(code))
	} else if err != nil {
		complain(err, c.JSON)
		os.Exit(exitTrouble)
	}
}

func execute(command *kong.Context, c *cli) error {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	context.AfterFunc(ctx, stop) // A second signal kills.
	a := newApp(c.Config, c.JSON)
	defer a.close()
	command.BindTo(ctx, (*context.Context)(nil))
	return command.Run(a)
}

func version() string {
	if info, ok := debug.ReadBuildInfo(); ok {
		return "crosscheck " + info.Main.Version
	}
	return "crosscheck"
}
