package main

import (
	"fmt"
	"runtime"
	"strings"

	"github.com/agx-framework/agx/bench/internal/markdown"
)

// report gathers the figures, and the verdict on each target.
type report struct {
	steps    *markdown.Table
	sleepers *markdown.Table
	missed   *markdown.Table
	// targets counts those that were judged. Each miss is a row of missed.
	targets int
}

func newReport() *report {
	return &report{
		steps: &markdown.Table{
			Heading: "Durable steps a second",
			Figures: []string{"Workflows at once", "Steps in each", "AGX", "DBOS", "Ratio", "Over the rounds", "Target"},
		},
		sleepers: &markdown.Table{
			Heading: "Sleeping workflows",
			Labels:  []string{"Store"},
			Figures: []string{"Asleep", "Goroutines", "CPU", "PostgreSQL is busy", "Latest to wake"},
		},
		missed: &markdown.Table{
			Heading: "What is missed",
			Labels:  []string{"Measure"},
			Figures: []string{"Result", "Target"},
		},
	}
}

// atLeast counts a target, and lists it under "What is missed" unless it is met.
func (r *report) atLeast(what string, got, least float64, format func(float64) string) {
	r.targets++
	if got < least {
		r.missed.Add(what, format(got), format(least))
	}
}

// atMost is like atLeast.
func (r *report) atMost(what string, got, most float64, format func(float64) string) {
	r.targets++
	if got > most {
		r.missed.Add(what, format(got), format(most))
	}
}

// markdown returns the report, without the tables that have no rows.
func (r *report) markdown() string {
	var out strings.Builder
	fmt.Fprintf(&out, "Measured with %s on %s/%s, with %d cores.\n",
		runtime.Version(), runtime.GOOS, runtime.GOARCH, runtime.NumCPU())
	for _, t := range []*markdown.Table{r.steps, r.sleepers, r.missed} {
		if len(t.Rows) > 0 {
			out.WriteString("\n" + t.String())
		}
	}
	fmt.Fprintf(&out, "\n%d of %d targets are met.\n", r.targets-len(r.missed.Rows), r.targets)
	return out.String()
}
