package server

import (
	"testing"

	"github.com/agx-framework/agx/internal/access"
	"github.com/agx-framework/agx/internal/surface"
)

func TestSurface(t *testing.T) {
	var lines []string
	for _, r := range new(Server).routes() {
		lines = append(lines, r.pattern+" ("+r.needs+")")
		if r.needs == access.ScopeChat { // which a key that may call has too
			lines = append(lines, r.pattern+" ("+access.ScopeCall+")")
		}
	}
	surface.Check(t, "routes.txt", lines)
}
