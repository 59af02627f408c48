package main

import (
	"fmt"
	"runtime"
	"runtime/debug"
	"slices"
	"strings"
)

// report gathers the figures, and the verdict on each target.
type report struct {
	recordedSpeed  *table
	recordedCounts *table
	speed          *table
	memory         *table
	workloads      *table
	waits          *table
	growth         *table
	missed         *table
	// targets counts those that were judged. Each miss is a row of missed.
	targets int
}

func newReport() *report {
	costs := []string{"AGX", "Bytes", "Allocations", "Peer's time", "Bytes", "Allocations", "Floor", "Ratio"}
	return &report{
		recordedSpeed: &table{
			heading: "Recorded streams",
			labels:  []string{"API", "Peer"},
			figures: slices.Concat([]string{"Streams"}, costs),
		},
		recordedCounts: &table{
			heading: "Recordings left out",
			labels:  []string{"API", "Peer"},
			figures: []string{"Recorded", "End in an error", "AGX misreads", "Target", "Peer fails", "Timed"},
		},
		speed: &table{
			heading: "Generated workloads",
			labels:  []string{"Workload", "API", "Peer"},
			figures: slices.Concat(costs, []string{"Target"}),
		},
		memory: &table{
			heading: "AGX's memory",
			labels:  []string{"Workload", "API"},
			figures: []string{"One call", "Target", "Growth at ten times the size", "Target"},
		},
		workloads: &table{heading: "What the workloads are", labels: []string{"Workload", "Is"}},
		waits: &table{
			heading: "What users wait on",
			labels:  []string{"Measure"},
			figures: []string{"Result", "Target"},
		},
		growth: &table{
			heading: "Growth at ten times the input",
			labels:  []string{"Work", "Ten times the"},
			figures: []string{"CPU", "Growth", "Target", "Peak memory", "Growth", "Target"},
		},
		missed: &table{heading: "What is missed", labels: []string{"Measure"}, figures: []string{"Result", "Target"}},
	}
}

// costCells fills the columns that both tables of speed have.
func costCells(ours, peer, floor cost) []string {
	return []string{
		formatDuration(ours.time), formatBytes(ours.bytes), formatCount(ours.allocations),
		formatDuration(peer.time), formatBytes(peer.bytes), formatCount(peer.allocations),
		formatDuration(floor.time), formatNumber(ratio(peer.time, ours.time)),
	}
}

// verdict is a figure beside its target.
type verdict struct {
	result string
	target string
	met    bool
}

func atLeast(got, least float64, format func(float64) string) verdict {
	return verdict{result: format(got), target: format(least), met: got >= least}
}

func atMost(got, most float64, format func(float64) string) verdict {
	return verdict{result: format(got), target: format(most), met: got <= most}
}

// judge counts a target, and lists it under "What is missed" unless it is met.
func (r *report) judge(what string, v verdict) {
	r.targets++
	if !v.met {
		r.missed.add(what, v.result, v.target)
	}
}

// addWait judges a target, and gives it a row under "What users wait on".
func (r *report) addWait(what string, v verdict) {
	r.judge(what, v)
	r.waits.add(what, v.result, v.target)
}

// markdown returns the report, without the tables that have no rows.
func (r *report) markdown() string {
	var out strings.Builder
	fmt.Fprintf(&out, "Measured with %s on %s/%s, with %d cores.\n",
		runtime.Version(), runtime.GOOS, runtime.GOARCH, runtime.NumCPU())
	fmt.Fprintf(&out, "The peers are %s.\n", strings.Join(peerVersions(), ", "))
	tables := []*table{r.recordedSpeed, r.recordedCounts, r.speed, r.memory, r.workloads, r.waits, r.growth, r.missed}
	for _, t := range tables {
		if len(t.rows) > 0 {
			out.WriteString("\n" + t.markdown())
		}
	}
	fmt.Fprintf(&out, "\n%d of %d targets are met.\n", r.targets-len(r.missed.rows), r.targets)
	return out.String()
}

// peerVersions names each peer with the version that is linked in.
func peerVersions() []string {
	versions := map[string]string{}
	if build, ok := debug.ReadBuildInfo(); ok {
		for _, module := range build.Deps {
			versions[module.Path] = module.Version
		}
	}
	var names []string
	for _, p := range protocols {
		for _, peer := range p.peers {
			name := peer.name + " " + versions[peer.module]
			if !slices.Contains(names, name) {
				names = append(names, name)
			}
		}
	}
	return names
}
