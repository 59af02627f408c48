package main

import (
	"testing"

	"github.com/agx-framework/agx/e2e/internal/harness"
)

func TestNoStreamIsLost(t *testing.T) {
	defer harness.RemoveBinary()
	if _, err := withServer(func(b *bench) (streamResult, error) { return b.holdStreams(t.Context(), 3*opening) }); err != nil {
		t.Error(err)
	}
}
