package storage

import (
	"strings"
	"testing"

	"github.com/agx-framework/agx"
	"github.com/agx-framework/agx/internal/check"
)

// The words are in users' indexes. If this test fails, a search would miss messages that are already stored.
func TestWordsKeepTheirSpelling(t *testing.T) {
	for text, want := range map[string]string{
		"The cat, the CAT's 9 lives": "the cat s 9 lives",
		"Café ﬁn ＡＢＣ":                "cafe fin abc",
		"ΟΔΟΣ οδός":                  "οδοσ",
		"東京でok🧾©x":                   "東 京 て \u3099ok 🧾 x",
		"a\x00b\xffc":                "a b c",
		strings.Repeat("x", 150):     strings.Repeat("x", 100),
	} {
		check.Equal(t, "the words of "+text, distinctWords(new(agx.User(text))), want)
	}

	call := agx.Part{Type: agx.PartToolCall, Name: "look_up", Arguments: `{"note":"first\nse\u00f1or"}`}
	check.Equal(t, "the words of a tool call", distinctWords(&agx.Message{Content: []agx.Part{call}}), "look up note first senor")
}
