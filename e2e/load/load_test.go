package main

import (
	"testing"

	"github.com/agx-framework/agx/e2e/internal/harness"
	"github.com/agx-framework/agx/internal/check"
)

func TestNoStreamIsLost(t *testing.T) {
	defer harness.RemoveBinary()
	_, err := withServer(t.Context(), holdStreams(3*maxConnecting))
	check.NoError(t, err)
}
