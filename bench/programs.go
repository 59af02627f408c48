package main

import (
	"context"
	"debug/buildinfo"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"time"

	"github.com/agx-framework/agx/bench/internal/markdown"
)

// The targets for a program that makes one call, and for the agx command from its start to its end.
const (
	maxProgramBytes   = 13e6
	maxProgramModules = 5
	maxDryRun         = 30 * time.Millisecond
)

// measurePrograms builds real binaries, to show what AGX adds to a program's size and to its start.
func measurePrograms(ctx context.Context, r *report, rounds int) error {
	folder, err := os.MkdirTemp("", "agx-bench")
	if err != nil {
		return err
	}
	defer os.RemoveAll(folder)

	if err := measureDryRun(ctx, r, filepath.Join(folder, "agx"), 3*rounds); err != nil {
		return err
	}
	return measureOneCall(ctx, r, filepath.Join(folder, "onecall"))
}

func measureDryRun(ctx context.Context, r *report, binary string, runs int) error {
	if err := build(ctx, "..", "./cmd/agx", binary); err != nil {
		return err
	}
	times := make([]time.Duration, runs)
	for i := range times {
		cmd := exec.CommandContext(ctx, binary, "run", "../examples/requests/text.json", "--dry-run")
		start := time.Now()
		output, err := cmd.CombinedOutput()
		if err != nil {
			return fmt.Errorf("agx run --dry-run: %w\n%s", err, output)
		}
		times[i] = time.Since(start)
	}
	slices.Sort(times)
	median := times[runs/2]

	what := fmt.Sprintf("`agx run --dry-run`, from start to end, the median of %d", runs)
	r.addWait(what, atMost(median.Seconds(), maxDryRun.Seconds(), markdown.Seconds))
	return nil
}

func measureOneCall(ctx context.Context, r *report, binary string) error {
	if err := build(ctx, ".", "./onecall", binary); err != nil {
		return err
	}
	file, err := os.Stat(binary)
	if err != nil {
		return err
	}
	info, err := buildinfo.ReadFile(binary)
	if err != nil {
		return err
	}
	r.addWait("Size of a program that makes one call", atMost(float64(file.Size()), maxProgramBytes, markdown.Bytes))
	r.addWait("Modules in a program that makes one call",
		atMost(float64(len(info.Deps)), maxProgramModules, markdown.Count))
	return nil
}

// build compiles a package of the module in a folder.
func build(ctx context.Context, moduleFolder, pkg, binary string) error {
	cmd := exec.CommandContext(ctx, "go", "build", "-o", binary, pkg)
	cmd.Dir = moduleFolder
	if output, err := cmd.CombinedOutput(); err != nil {
		return fmt.Errorf("building %s: %w\n%s", pkg, err, output)
	}
	return nil
}
