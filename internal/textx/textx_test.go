package textx

import "testing"

func TestText(t *testing.T) {
	for _, c := range [][2]string{
		{string(ToUTF8([]byte("\xff\xfea\x00\x3d\xd8\x00\xde"))), "a😀"},
		{string(DocumentToUTF8([]byte("\x00a\xd8\x3d\x00b\xd8\x3d"))), "a\uFFFDb\uFFFD"},
		{string(ToUTF8([]byte("\uFEFFa"))), "a"},
		{Position([]byte("a\r\néb"), 5), "line 2, column 2"},
		{Position([]byte("a"), 99), "line 1, column 2"},
		{Excerpt(" one\n two  three", 7), "one two…"},
		{Suggest("Modl", []string{"messages", "model"}), `; did you mean "model"?`},
		{Suggest("zzz", []string{"model"}), `; the nearest known one is "model"`},
		{Size(3 << 19), "1.5 MiB"},
	} {
		if c[0] != c[1] {
			t.Errorf("got %q, want %q", c[0], c[1])
		}
	}
}
