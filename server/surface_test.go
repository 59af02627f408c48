package server

import (
	"testing"

	"github.com/agx-framework/agx/internal/surface"
)

func TestSurface(t *testing.T) {
	var lines []string
	for _, r := range new(Server).routes() {
		lines = append(lines, r.pattern+" ("+r.needs+")")
	}
	surface.Check(t, "routes.txt", lines)
}
