package textx

import (
	"testing"

	"github.com/agx-framework/agx/internal/check"
)

func TestToUTF8GoesByTheMarkAlone(t *testing.T) {
	for _, c := range []struct{ name, data, want string }{
		{"UTF-16 with a mark", "\xff\xfea\x00\x3d\xd8\x00\xde", "a😀"},
		{"UTF-8 with a mark", "\uFEFFa", "a"},
		{"UTF-16 with no mark", "a\x00b\x00", "a\x00b\x00"},
		{"a binary", "\x2a\x00\x91\xff", "\x2a\x00\x91\xff"},
	} {
		check.Equal(t, c.name, string(ToUTF8([]byte(c.data))), c.want)
	}
}

func TestADocumentNeedsNoMark(t *testing.T) {
	withLoneSurrogates := []byte("\x00a\xd8\x3d\x00b\xd8\x3d")
	check.Equal(t, "the text", string(DocumentToUTF8(withLoneSurrogates)), "a\uFFFDb\uFFFD")
}
