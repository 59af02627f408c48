package access

import (
	"testing"

	"github.com/agx-framework/agx/internal/check"
)

func TestAllows(t *testing.T) {
	for pattern, want := range map[string]bool{
		"meta/llama-3": true, "*": true, "local:*": true, "*llama*": true, "local:m*/*-3": true,
		"": false, "meta/llama": false, "llama*": false, "other:*": false, "meta/llama-3*3": false, "meta/llama-?": false,
	} {
		key := Key{Models: []string{pattern}}
		check.Equal(t, "local:meta/llama-3 is allowed by "+pattern, key.Allows("local", "meta/llama-3"), want)
	}
}
