package main

import (
	"fmt"
	"runtime"
	"slices"
	"strings"

	"github.com/agx-framework/agx/bench/internal/markdown"
)

// report gathers the figures, and the verdict on each target. A ratio is AGX's figure over the peer's.
type report struct {
	latency      *markdown.Table
	firstContent *markdown.Table
	memory       *markdown.Table
	missed       *markdown.Table
	// targets counts those that were judged. Each miss is a row of missed.
	targets int
}

func newReport() *report {
	labels := []string{"Case", "Peer"}
	times := []string{"Direct", "AGX adds", "Peer adds", "Ratio"}
	return &report{
		latency: &markdown.Table{
			Heading: "Latency at the median, to the reply's end",
			Labels:  labels,
			Figures: slices.Concat(times, []string{"Target"}),
		},
		firstContent: &markdown.Table{Heading: "The same to a stream's first content", Labels: labels, Figures: times},
		memory: &markdown.Table{
			Heading: fmt.Sprintf("Peak resident memory with %d open streams", openStreams),
			Labels:  labels,
			Figures: []string{"AGX, idle", "AGX", "Peer, idle", "Peer", "Ratio", "Target"},
		},
		missed: &markdown.Table{
			Heading: "What is missed",
			Labels:  []string{"Case"},
			Figures: []string{"Ratio", "Target"},
		},
	}
}

// leftOut fills the cells of a peer that was not measured.
const leftOut = "-"

func (r *report) addLatency(c benchCase, l latencies) {
	r.latency.Add(append(latencyCells(c, l), markdown.Number(c.comparison.maxRatio))...)
	if l.peer != nil {
		r.judge(c, l.agx.Seconds(), l.peer.Seconds())
	}
}

func (r *report) addFirstContent(c benchCase, l latencies) {
	r.firstContent.Add(latencyCells(c, l)...)
}

func latencyCells(c benchCase, l latencies) []string {
	cells := []string{c.name(), c.comparison.peer.name, markdown.Duration(l.direct), markdown.Duration(l.agx)}
	if l.peer == nil {
		return append(cells, leftOut, leftOut)
	}
	return append(cells, markdown.Duration(*l.peer), ratioCell(l.agx.Seconds(), l.peer.Seconds()))
}

// addMemory takes nil for a peer that was left out.
func (r *report) addMemory(c benchCase, agx footprint, peer *footprint) {
	peerCells := []string{leftOut, leftOut, leftOut}
	if peer != nil {
		peerCells = []string{markdown.Bytes(peer.idle), markdown.Bytes(peer.peak), ratioCell(agx.peak, peer.peak)}
		r.judge(c, agx.peak, peer.peak)
	}
	cells := []string{c.name(), c.comparison.peer.name, markdown.Bytes(agx.idle), markdown.Bytes(agx.peak)}
	cells = append(cells, peerCells...)
	r.memory.Add(append(cells, markdown.Number(c.comparison.maxRatio))...)
}

// ratioCell gives no ratio if noise has hidden what either gateway adds.
func ratioCell(agx, peer float64) string {
	if agx <= 0 || peer <= 0 {
		return "too noisy"
	}
	return markdown.Number(agx / peer)
}

// judge counts a target, and lists it under "What is missed" unless it is shown to be met.
func (r *report) judge(c benchCase, agx, peer float64) {
	r.targets++
	met := agx > 0 && agx <= c.comparison.maxRatio*peer
	if !met {
		r.missed.Add(c.name(), ratioCell(agx, peer), markdown.Number(c.comparison.maxRatio))
	}
}

// markdown returns the report, without the tables that have no rows.
func (r *report) markdown() string {
	var out strings.Builder
	fmt.Fprintf(&out, "Measured with %s on %s/%s, with %d cores.\n",
		runtime.Version(), runtime.GOOS, runtime.GOARCH, runtime.NumCPU())
	for _, t := range []*markdown.Table{r.latency, r.firstContent, r.memory, r.missed} {
		if len(t.Rows) > 0 {
			out.WriteString("\n" + t.String())
		}
	}
	fmt.Fprintf(&out, "\n%d of %d targets are met.\n", r.targets-len(r.missed.Rows), r.targets)
	return out.String()
}
