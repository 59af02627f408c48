// Command bench measures AGX beside other Go clients, and prints the tables of docs/performance.md as Markdown.
// Progress goes to standard error. Run it in its own folder:
//
//	go run . [-check] [-only REGEXP] [-rounds N] [-cpuprofile FILE]
//
// Every client builds a request, sends it through an in-memory transport and assembles the result. The clients get
// the same bytes and take turns, so that a busy moment slows them all. One that sends less than it was given, or
// reads a generated reply wrongly, ends the run with an error.
//
// Begin reading at recorded.go and generated.go, which make the two comparisons; workloads.go has the targets of the
// second. A client_ file drives one library, a reply_ file writes one protocol's replies, and a request_ file reads
// back what a client sent. growth.go compares work on the store with itself, at ten times the input.
// The gateway and workflows are measured by commands of their own, in the folders of those names.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"log"
	"regexp"

	"github.com/agx-framework/agx/bench/internal/processor"
)

// options holds the command's flags.
type options struct {
	check   bool
	rounds  int
	only    string
	profile string
}

func main() {
	log.SetFlags(0)
	log.SetPrefix("bench: ")

	var opts options
	flag.BoolVar(&opts.check, "check", false, "exit with 1 if a target is missed")
	flag.IntVar(&opts.rounds, "rounds", 15, "rounds of each measurement, of which each client's best counts")
	flag.StringVar(&opts.only, "only", "", "run only the measurements whose name matches this `regexp`, in any case")
	flag.StringVar(&opts.profile, "cpuprofile", "", "write a CPU profile to this `file`")
	flag.Parse()

	if err := run(context.Background(), opts); err != nil {
		log.Fatal(err)
	}
}

func run(ctx context.Context, opts options) error {
	only, err := regexp.Compile("(?i)" + opts.only)
	if err != nil {
		return fmt.Errorf("-only: %w", err)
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
		resetHeap()
		if err := m.take(ctx, r, max(opts.rounds, 1)); err != nil {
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
	take func(ctx context.Context, r *report, rounds int) error
}

// measurements returns them all, in the order of the report.
func measurements() []measurement {
	var all []measurement
	for _, p := range protocols {
		comparison := recordedComparison{protocol: p}
		all = append(all, measurement{name: comparison.name(), take: comparison.take})
	}
	for _, w := range workloads {
		for _, p := range generatedProtocols {
			if w.needsEmbeddings && !p.hasEmbeddings {
				continue
			}
			comparison := generatedComparison{workload: w, protocol: p}
			all = append(all, measurement{name: comparison.name(), take: comparison.take})
		}
	}
	all = append(all,
		measurement{name: "Programs", take: measurePrograms},
		measurement{name: "Partial JSON", take: measureDraft},
		measurement{name: "Recording a call", take: measureRecording},
		measurement{name: "An agent's step", take: measureStep},
	)
	for _, g := range growths {
		all = append(all, measurement{name: g.name(), take: g.take})
	}
	return all
}
