package main

import (
	"debug/buildinfo"
	"fmt"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"time"
)

func build(dir, pkg, output string) {
	cmd := exec.Command("go", "build", "-o", output, pkg)
	if cmd.Dir, cmd.Stderr = dir, os.Stderr; cmd.Run() != nil {
		log.Fatalf("building %s failed", pkg)
	}
}

// measurePrograms takes the size of a program that makes one call, and the time of a whole agx run --dry-run.
func measurePrograms(s *score, rounds int) {
	folder := must(os.MkdirTemp("", "agx-bench"))
	defer os.RemoveAll(folder)
	small, command := filepath.Join(folder, "onecall"), filepath.Join(folder, "agx")
	build(".", "./onecall", small)
	build("..", "./cmd/agx", command)
	s.atMost("MB of a program that makes one call", float64(must(os.Stat(small)).Size())/1e6, 13)
	s.atMost("modules that it links", float64(len(must(buildinfo.ReadFile(small)).Deps)), 5)

	times := make([]time.Duration, 3*rounds)
	for i := range times {
		start := time.Now()
		must(exec.Command(command, "run", "../examples/requests/text.json", "--dry-run").Output())
		times[i] = time.Since(start)
	}
	slices.Sort(times)
	s.atMost(fmt.Sprintf("ms of agx run --dry-run, the median of %d", len(times)), times[len(times)/2].Seconds()*1000, 30)
}
