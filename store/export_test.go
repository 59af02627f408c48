package store

import (
	"testing"
	"time"
)

// SetPatience says how long replies wait for an outage, until the test ends.
func SetPatience(t *testing.T, patience time.Duration) {
	server, file := serverPatience, filePatience
	serverPatience, filePatience = patience, patience
	t.Cleanup(func() { serverPatience, filePatience = server, file })
}
