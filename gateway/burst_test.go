package gateway

import (
	"context"
	"testing"

	"github.com/agx-framework/agx"
)

// stallingAt returns middleware that keeps an event with some words until a channel is closed.
func stallingAt(words string, release <-chan struct{}) agx.Middleware {
	stall := func(ctx context.Context, req *agx.Request, emit agx.Emit, next agx.Handler) (*agx.Response, error) {
		return next(ctx, req, func(ev agx.Event) bool {
			if ev.Part.Text == words {
				select {
				case <-release:
				case <-ctx.Done():
				}
			}
			return emit(ev)
		})
	}
	return agx.Middleware{Request: stall}
}

func TestSlowMiddlewareHoldsBackNothingThatItHasPassedOn(t *testing.T) {
	release := make(chan struct{})
	r := newRig(t, func(s *setup) { s.client.Middleware = []agx.Middleware{stallingAt("three", release)} })
	r.provider.script(streaming(
		chunk(`{"role":"assistant","content":"one"}`),
		chunk(`{"content":"two"}`),
		chunk(`{"content":"three"}`),
		lastChunk("stop"),
	))
	stream := r.open(viaChat.path, r.talk(viaChat, chatModel).streamed(true).add(user("Hello")).body())
	stream.until("two")
	close(release)
	stream.until("[DONE]")
}
