package main

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/agx-framework/agx"
	"github.com/agx-framework/agx/batch"
)

// linesInBatch is at a scale of 1.
const linesInBatch = 1000

// runningBatch stores a file of JSON Lines, sends each line, and reads all the results.
func runningBatch(_ context.Context, f *fixture, scale int) (trial, error) {
	lines := linesInBatch * scale
	var text []byte
	for i := range lines {
		const line = `{"model":%q,"messages":[{"role":"user","content":"Question %d. %s"}]}` + "\n"
		text = fmt.Appendf(text, line, openAIModel, i, strings.Repeat("Some more words. ", 20))
	}
	path := filepath.Join(f.folder, "lines.jsonl")
	work := func(ctx context.Context) error { return runBatch(ctx, f, path, lines) }
	return trial{reset: f.emptyStore, work: work}, os.WriteFile(path, text, 0o600)
}

func runBatch(ctx context.Context, f *fixture, path string, lines int) error {
	const answer = "An answer."
	client, err := responsesProtocol.newAGXClient(&replay{bodies: [][]byte{[]byte(responsesReply(answer))}})
	if err != nil {
		return err
	}
	batches, err := batch.NewRunner(batch.Options{Client: client, Store: f.store})
	if err != nil {
		return err
	}
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()

	in := batch.Input{Lines: batch.JSONLines(file, agx.Limits{})}
	b, err := batches.Run(ctx, in, batch.RunOptions{Concurrency: 1}) // the transport takes one request at a time
	if err != nil {
		return err
	}
	answered := 0
	for result, err := range batches.Results(ctx, b.ID) {
		if err != nil {
			return err
		}
		if result.Response != nil && result.Response.Text() == answer {
			answered++
		}
	}
	if answered != lines {
		return fmt.Errorf("%d of %d lines have the answer", answered, lines)
	}
	return nil
}
