package main

import (
	"context"
	"slices"
	"strings"

	"github.com/agx-framework/agx"
)

// A system prompt adds to those that a conversation has. Without --tools it is stored as a message. A run keeps it in
// its agent's instructions instead, where no summary can replace it, and later turns read it from there.

// instructions returns the system prompts that only the conversation's newest run has.
func (c continuation) instructions() string { return storedAskEntry(c.run).Get("instructions").Text() }

// hasInForce reports whether a system prompt is the last that the model would be shown anyway.
func (c continuation) hasInForce(system string) bool {
	if c.system != "" {
		return c.system == system
	}
	return c.instructionsEndWith(system)
}

func (c continuation) instructionsEndWith(system string) bool {
	return strings.HasSuffix("\n\n"+c.instructions(), "\n\n"+system)
}

// instructionsWith returns those of the next run, which has a system prompt or "".
func (c continuation) instructionsWith(system string) string {
	earlier := c.instructions()
	switch {
	case system == "" || c.hasInForce(system) || c.instructionsEndWith(system):
		return earlier
	case earlier == "":
		return system
	}
	return earlier + "\n\n" + system
}

// withInstructions puts a system prompt before the history that the recorder has loaded. It is not stored.
func withInstructions(instructions string) agx.Middleware {
	add := func(ctx context.Context, req *agx.Request, emit agx.Emit, next agx.Handler) (*agx.Response, error) {
		instructed := *req
		instructed.Messages = slices.Concat([]agx.Message{agx.System(instructions)}, req.Messages)
		return next(ctx, &instructed, emit)
	}
	return agx.Middleware{Request: add}
}
