package main

import (
	"bufio"
	"bytes"
	"context"
	"fmt"
	"sync"

	"github.com/agx-framework/agx"
)

// opening bounds the streams that connect at once, below a listener's backlog.
const opening = 100

// streamResult is the growth of the server's resident memory, for each stream.
type streamResult struct{ openKB, endingKB float64 }

// holdStreams goes in rounds: no stream gets its next piece until all have had the last, so all are open together.
func (b *bench) holdStreams(ctx context.Context, count int) (result streamResult, err error) {
	idle, err := b.residentKB(ctx)
	if err != nil {
		return result, err
	}
	ctx, fail := context.WithCancelCause(ctx)
	var readers sync.WaitGroup
	defer readers.Wait()
	defer fail(nil)
	pieces := make(chan struct{}, count)
	awaitPieces := func(n int) {
		for ; n > 0 && ctx.Err() == nil; n-- {
			select {
			case <-pieces:
			case <-ctx.Done():
			}
		}
	}
	sample := func() float64 {
		now, err := b.residentKB(ctx)
		if err != nil {
			fail(err)
		}
		return (now - idle) / float64(count)
	}
	for i := range count {
		if i >= opening {
			awaitPieces(1)
		}
		readers.Go(func() {
			if err := b.readStream(ctx, fmt.Sprint("Stream ", i), pieces); err != nil {
				fail(fmt.Errorf("stream %d was lost: %w", i, err))
			}
		})
	}
	awaitPieces(min(count, opening))
	for _, round := range &b.provider.rounds {
		result.openKB = max(result.openKB, sample())
		close(round)
		awaitPieces(count)
	}
	readers.Wait()
	if result.endingKB = sample(); ctx.Err() != nil {
		return result, context.Cause(ctx)
	}
	return result, b.checkStored(ctx, count)
}

// readStream reports each piece of text, and fails unless the whole reply came in order.
func (b *bench) readStream(ctx context.Context, prompt string, pieces chan<- struct{}) error {
	body, err := b.open(ctx, b.serverURL+"/api/v1/requests", request(prompt, true))
	if err != nil {
		return err
	}
	defer body.Close()
	var last agx.Event
	text, lines := "", bufio.NewScanner(body)
	for lines.Scan() {
		data, found := bytes.CutPrefix(lines.Bytes(), []byte("data: "))
		if !found {
			continue
		}
		last = agx.Event{}
		if err := last.UnmarshalJSON(data); err != nil {
			return err
		}
		if last.Name == agx.TextDelta {
			text += last.Part.Text
			select {
			case pieces <- struct{}{}:
			case <-ctx.Done():
			}
		}
	}
	want := prompt
	for i := range rounds {
		want += word(i)
	}
	if err := lines.Err(); err != nil {
		return err
	}
	if text != want || last.Name != agx.StreamCompleted {
		return fmt.Errorf("it gave %q and ended with %s (%v)", text, last.Name, last.Error) //nolint:errorlint // there may be none
	}
	return nil
}
