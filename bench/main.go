// Command bench measures AGX beside the vendors' SDKs and go-openai, on the same
// bytes and interleaved in one run. docs/performance.md has the method.
package main

import (
	"flag"
	"fmt"
	"os"
	"runtime"
	"runtime/pprof"
	"strings"
)

func main() {
	check := flag.Bool("check", false, "exit 1 when a target is missed")
	rounds := flag.Int("rounds", 7, "rounds at normal size, of which each client's best counts")
	only := flag.String("only", "", "run only the workloads whose name holds this")
	profile := flag.String("cpuprofile", "", "write a CPU profile to this file")
	flag.Parse()
	if *profile != "" {
		must(0, pprof.StartCPUProfile(must(os.Create(*profile))))
	}
	fmt.Printf("%s, %s/%s, %d cores\n", runtime.Version(), runtime.GOOS, runtime.GOARCH, runtime.NumCPU())

	var s score
	run := func(name string, work func(*score, int)) {
		if strings.Contains(name, *only) {
			fmt.Printf("\n%s\n", name)
			work(&s, max(*rounds, 1))
		}
	}
	for _, w := range workloads {
		for _, protocol := range protocols {
			if w.name != "embeddings" || protocol != messages {
				run(w.name+", "+protocol, func(s *score, rounds int) { w.compare(s, protocol, rounds) })
			}
		}
	}
	for _, protocol := range protocols {
		run("recorded streams, "+protocol, func(s *score, rounds int) { compareRecorded(s, protocol, rounds) })
	}
	run("partial JSON", measureDraft)
	run("recording a call", measureRecording)
	run("an agent's step", measureStep)
	run("programs", measurePrograms)

	pprof.StopCPUProfile()
	if fmt.Printf("\n%d of %d targets met\n", s.met, s.all); *check && s.met < s.all {
		os.Exit(1)
	}
}

var protocols = []string{responses, messages, chat}

var peers = map[string]struct {
	name string
	call func(job, *replay) call
}{responses: {"openai-go", openAICall}, messages: {"anthropic-sdk", anthropicCall}, chat: {"go-openai", goOpenAICall}}

// sideBySide measures AGX, the protocol's peer and the floor, and prints them.
func sideBySide(label, protocol string, rounds int, contender func(name string, connect func(job, *replay) call) func()) (ours, peer figure) {
	names := []string{"agx", peers[protocol].name, "floor"}
	figures := interleave(rounds,
		contender(names[0], func(j job, r *replay) call { return agxCall(protocol, j, r) }),
		contender(names[1], peers[protocol].call),
		contender(names[2], func(j job, r *replay) call { return floorCall(protocol, j, r) }))
	for i, f := range figures {
		fmt.Printf("  %-4s %-14s %s %7.2f×\n", label, names[i], f, float64(f.time)/float64(figures[0].time))
	}
	return figures[0], figures[1]
}

func (w workload) compare(s *score, protocol string, rounds int) {
	at := func(scale, rounds int) (ours, peer figure) {
		j, want := w.make(scale)
		bodies := replies(protocol, j, want, w.delta)
		return sideBySide(fmt.Sprint(scale, "×"), protocol, rounds, func(name string, connect func(job, *replay) call) func() {
			return checked(name, connect(j, &replay{bodies: bodies, stream: j.stream}), want)
		})
	}
	ours, peer := at(1, rounds)
	large, _ := at(10, min(rounds, 2))
	least := w.vendor
	if protocol == chat {
		least = w.goOpenAI
	}
	s.atLeast("speed against "+peers[protocol].name, float64(peer.time)/float64(ours.time), least)
	if w.bytes > 0 {
		s.atMost("KB allocated", ours.bytes/1e3, w.bytes/1e3)
	}
	if w.allocations > 0 {
		s.atMost("allocations", ours.allocations, w.allocations)
	}
	s.atMost("growth in bytes at ten times the size", large.bytes/ours.bytes, 12)
}
