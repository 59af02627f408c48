package main

import (
	"testing"

	"github.com/agx-framework/agx/internal/check"
)

func TestTheHeapGrowsByASetAmountWithinBounds(t *testing.T) {
	check.Equal(t, "an empty heap", gcPercentFor(0), mostGCPercent)
	check.Equal(t, "a heap as large as the headroom", gcPercentFor(heapHeadroom), 100)
	check.Equal(t, "a large heap", gcPercentFor(1<<30), leastGCPercent)
}
