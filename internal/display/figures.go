package display

import (
	"fmt"

	"github.com/agx-framework/agx/store"
)

// Cost never lets a sum pass for complete when some calls had no price, or for real when none was.
func Cost(t store.Totals) string {
	onlySimulated := t.Simulated > 0 && t.Simulated+t.Failed >= t.Calls
	switch {
	case onlySimulated && t.USD.IsZero():
		return "$" + t.SimulatedUSD.String() + " (simulated)"
	case t.Unpriced > 0 && t.USD.IsZero():
		return "unknown"
	case t.Unpriced > 0:
		return fmt.Sprintf("$%s + %d unpriced", t.USD, t.Unpriced)
	}
	return "$" + t.USD.String()
}

// Percent words a share from 0 to 1. It never rounds one to all or to none.
func Percent(share float64) string {
	switch {
	case share == 0 || share == 1:
		return fmt.Sprintf("%.0f%%", 100*share)
	case share < 0.001:
		return "<0.1%"
	case share > 0.999:
		return ">99.9%"
	}
	return fmt.Sprintf("%.1f%%", 100*share)
}

// Seconds words a latency.
func Seconds(seconds float64) string {
	if seconds < 1 {
		return fmt.Sprintf("%.0f ms", 1000*seconds)
	}
	return fmt.Sprintf("%.2f s", seconds)
}
