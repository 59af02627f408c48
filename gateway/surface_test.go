package gateway

import (
	"testing"

	"github.com/agx-framework/agx/internal/access"
	"github.com/agx-framework/agx/internal/surface"
)

func TestSurface(t *testing.T) {
	var lines []string
	for _, r := range new(Gateway).routes() {
		lines = append(lines, r.Pattern+" ("+r.Needs+")")
		if r.Needs == access.ScopeChat { // which a key that may call has too
			lines = append(lines, r.Pattern+" ("+access.ScopeCall+")")
		}
	}
	surface.Check(t, "gateway.txt", lines)
}
