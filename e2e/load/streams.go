package main

import (
	"bufio"
	"bytes"
	"context"
	"fmt"
	"sync"

	"github.com/agx-framework/agx"
)

// maxConnecting bounds the streams that connect at once, below a listener's backlog.
const maxConnecting = 100

// streamResult is the growth of the server's resident memory, for each stream.
type streamResult struct {
	// openKB is the most while all are open, and endingKB is just after all have ended together.
	openKB   float64
	endingKB float64
}

// holdStreams returns a measurement that keeps count streams open together, and fails if one is lost.
func holdStreams(count int) func(context.Context, *server) (streamResult, error) {
	return func(ctx context.Context, s *server) (streamResult, error) {
		idleKB, err := s.residentKB(ctx)
		if err != nil {
			return streamResult{}, err
		}
		ctx, cancel := context.WithCancelCause(ctx)
		c := &crowd{server: s, count: count, idleKB: idleKB, deltas: make(chan struct{}, count), cancel: cancel}
		defer c.readers.Wait()
		defer cancel(nil)

		result, err := c.measure(ctx)
		if ctx.Err() != nil {
			return streamResult{}, context.Cause(ctx)
		}
		if err != nil {
			return streamResult{}, err
		}
		return result, s.checkStored(ctx, count)
	}
}

// crowd is many streams that move in step: none gets its next delta until all have had the last.
// That keeps them all open together, however slow the machine is.
type crowd struct {
	server *server
	count  int
	// idleKB is the server's memory before the first stream.
	idleKB  float64
	readers sync.WaitGroup
	// deltas receives a value whenever any stream reads a delta.
	deltas chan struct{}
	// cancel ends the measurement, with a lost stream as the cause.
	cancel context.CancelCauseFunc
}

func (c *crowd) measure(ctx context.Context) (streamResult, error) {
	c.connect(ctx)

	var openKB float64
	for _, gate := range c.server.provider.gates {
		sample, err := c.growthKB(ctx)
		if err != nil {
			return streamResult{}, err
		}
		openKB = max(openKB, sample)
		close(gate)
		c.awaitDeltas(ctx, c.count)
	}

	c.readers.Wait()
	endingKB, err := c.growthKB(ctx)
	return streamResult{openKB: openKB, endingKB: endingKB}, err
}

// connect opens every stream, and returns when each has read its first delta.
func (c *crowd) connect(ctx context.Context) {
	for i := range c.count {
		if i >= maxConnecting {
			c.awaitDeltas(ctx, 1)
		}
		c.readers.Go(func() {
			if err := c.readStream(ctx, fmt.Sprint("Stream ", i)); err != nil {
				c.cancel(fmt.Errorf("stream %d was lost: %w", i, err))
			}
		})
	}
	c.awaitDeltas(ctx, min(c.count, maxConnecting))
}

func (c *crowd) awaitDeltas(ctx context.Context, n int) {
	for range n {
		select {
		case <-c.deltas:
		case <-ctx.Done():
			return
		}
	}
}

// growthKB returns each stream's share of what the server has grown by.
func (c *crowd) growthKB(ctx context.Context) (float64, error) {
	residentKB, err := c.server.residentKB(ctx)
	return (residentKB - c.idleKB) / float64(c.count), err
}

// readStream reports each delta, and fails unless the whole reply came in order.
func (c *crowd) readStream(ctx context.Context, prompt string) error {
	body, err := c.server.open(ctx, c.server.requestsURL(), requestBody(prompt, true))
	if err != nil {
		return err
	}
	defer body.Close()

	var text string
	var last agx.Event
	lines := bufio.NewScanner(body)
	for lines.Scan() {
		data, isData := bytes.CutPrefix(lines.Bytes(), []byte("data: "))
		if !isData {
			continue
		}
		var event agx.Event
		if err := event.UnmarshalJSON(data); err != nil {
			return err
		}
		last = event
		if event.Name == agx.TextDelta {
			text += event.Part.Text
			c.reportDelta(ctx)
		}
	}
	if err := lines.Err(); err != nil {
		return err
	}
	if last.Error != nil {
		return fmt.Errorf("it gave %q and then failed: %w", text, last.Error)
	}
	if text != streamedText(prompt) || last.Name != agx.StreamCompleted {
		return fmt.Errorf("it gave %q and ended with %s", text, last.Name)
	}
	return nil
}

func (c *crowd) reportDelta(ctx context.Context) {
	select {
	case c.deltas <- struct{}{}:
	case <-ctx.Done():
	}
}
