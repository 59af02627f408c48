package textx

import (
	"testing"

	"github.com/agx-framework/agx/internal/check"
)

func TestPiecesOfMessages(t *testing.T) {
	check.Equal(t, "a position", Position([]byte("a\r\néb"), 5), "line 2, column 2")
	check.Equal(t, "a position past the end", Position([]byte("a"), 99), "line 1, column 2")
	check.Equal(t, "an excerpt", Excerpt(" one\n two  three", 7), "one two…")
	check.Equal(t, "a near word", Suggest("Modl", []string{"messages", "model"}), `; did you mean "model"?`)
	check.Equal(t, "a far word", Suggest("zzz", []string{"model"}), `; the nearest known one is "model"`)
	check.Equal(t, "a size", Size(3<<19), "1.5 MiB")
}
