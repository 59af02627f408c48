// Command gateway measures the gateway of agx serve beside LiteLLM's proxy and a plain httputil.ReverseProxy, and
// prints Markdown tables for docs/performance.md. Progress goes to standard error. Run it in the bench folder:
//
//	go run ./gateway [-check] [-only REGEXP] [-rounds N] [-no-litellm] [-agx FILE]
//
// The mock provider and each gateway are processes of their own on loopback, and are seen only from outside. Every
// case starts new ones, so its figures do not depend on the cases before it. A gateway that passes on less than it
// was given, in either direction, ends the run with an error.
//
// The first run installs LiteLLM in the user's cache folder, under agx/bench, for which it needs python3. Memory is
// read from /proc, so those cases need Linux.
//
// Begin reading at cases.go, which has the targets, and then latency.go and memory.go, which measure. A contender_
// file starts one gateway. reply.go checks what comes back, and received.go what reached the provider.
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
)

// options holds the command's flags.
type options struct {
	check     bool
	rounds    int
	only      string
	noLiteLLM bool
	agx       string
}

func main() {
	log.SetFlags(0)
	log.SetPrefix("gateway: ")
	if role := os.Getenv(roleVariable); role != "" {
		log.Fatal(serveRole(role))
	}

	var opts options
	flag.BoolVar(&opts.check, "check", false, "exit with 1 if a target is missed")
	flag.IntVar(&opts.rounds, "rounds", 15, fmt.Sprintf("turns of %d timed calls that each gateway gets", callsInTurn))
	flag.StringVar(&opts.only, "only", "", "run only the cases whose name matches this `regexp`, in any case")
	flag.BoolVar(&opts.noLiteLLM, "no-litellm", false, "leave out LiteLLM, and the verdicts that need it")
	flag.StringVar(&opts.agx, "agx", "", "measure this `binary`, and not one built from the checkout")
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
	chosen, err := casesMatching(only)
	if err != nil {
		return err
	}
	folder, err := os.MkdirTemp("", "agx-bench")
	if err != nil {
		return err
	}
	defer os.RemoveAll(folder)
	opts.agx, err = findAGX(ctx, opts.agx, folder)
	if err != nil {
		return err
	}

	r := newReport()
	for _, c := range chosen {
		log.Print(c.name())
		if err := c.take(ctx, opts, r); err != nil {
			return fmt.Errorf("%s: %w", c.name(), err)
		}
	}
	fmt.Print(r.markdown())
	if opts.check && len(r.missed.Rows) > 0 {
		return errors.New("a target was missed")
	}
	return nil
}
