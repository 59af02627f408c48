// Command workflows measures durable steps beside DBOS, and what sleeping workflows cost. It prints Markdown tables for
// docs/performance.md, and progress goes to standard error. Run it in the bench folder:
//
//	go run ./workflows -postgres URL [-check] [-only REGEXP] [-rounds N] [-sleepers N] [-cpuprofile FILE]
//
// Each measurement on PostgreSQL makes a database of its own on that server, and drops it afterwards.
//
// Begin reading at steps.go and sleepers.go, which have the targets. An engine_ file drives one library.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"log"
	"os"
	"os/signal"
	"regexp"
	"syscall"

	"github.com/agx-framework/agx/bench/internal/processor"
)

// options holds the command's flags.
type options struct {
	postgres string
	check    bool
	only     string
	rounds   int
	sleepers int
	profile  string
}

func main() {
	log.SetFlags(0)
	log.SetPrefix("workflows: ")

	var opts options
	flag.StringVar(&opts.postgres, "postgres", "", "the `URL` of a PostgreSQL server, as a role that may make databases")
	flag.BoolVar(&opts.check, "check", false, "exit with 1 if a target is missed")
	flag.StringVar(&opts.only, "only", "", "run only the measurements whose name matches this `regexp`, in any case")
	flag.IntVar(&opts.rounds, "rounds", 9, "turns that each engine gets at each case of steps")
	flag.IntVar(&opts.sleepers, "sleepers", 100_000, "workflows to put to sleep")
	flag.StringVar(&opts.profile, "cpuprofile", "", "write a CPU profile to this `file`")
	flag.Parse()

	if err := run(opts); err != nil {
		log.Fatal(err)
	}
}

func run(opts options) error {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()

	only, err := regexp.Compile("(?i)" + opts.only)
	if err != nil {
		return fmt.Errorf("-only: %w", err)
	}
	if opts.rounds < 1 || opts.sleepers < 1 {
		return errors.New("-rounds and -sleepers must be at least 1")
	}
	stopProfile, err := processor.Profile(opts.profile)
	if err != nil {
		return err
	}
	defer stopProfile()

	r := newReport()
	for _, m := range measurements() {
		if !only.MatchString(m.name) {
			continue
		}
		log.Print(m.name)
		if err := m.take(ctx, opts, r); err != nil {
			return fmt.Errorf("%s: %w", m.name, err)
		}
	}
	if r.targets == 0 {
		return errors.New("nothing was measured")
	}
	fmt.Print(r.markdown())
	if opts.check && len(r.missed.Rows) > 0 {
		return errors.New("a target was missed")
	}
	return nil
}

// measurement is the smallest piece of work that -only can choose.
type measurement struct {
	name string
	// take measures, and adds its rows and verdicts to the report. A missed target is a verdict and not an error.
	take func(context.Context, options, *report) error
}

// measurements returns them all, in the order of the report.
func measurements() []measurement {
	var all []measurement
	for _, c := range stepCases {
		all = append(all, measurement{name: c.name(), take: c.take})
	}
	return append(all,
		measurement{name: "Sleepers on SQLite", take: measureSleepersOnSQLite},
		measurement{name: "Sleepers on PostgreSQL", take: measureSleepersOnPostgres},
	)
}
