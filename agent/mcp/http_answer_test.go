package mcp_test

import (
	"strings"
	"testing"

	"github.com/agx-framework/agx/internal/check"
)

func TestAnAnswerThatIsTooLongNamesTheLimit(t *testing.T) {
	t.Parallel()
	result := `{"structuredContent":"` + strings.Repeat("x", 16<<20) + `"}`
	for name, f := range map[string]*fake{
		"JSON":                paying(t, func(x exchange) { x.reply(`"result":` + result) }),
		"a stream":            paying(t, func(x exchange) { x.stream("data: " + answerTo(x, result) + "\n\n") }),
		"a stream with an id": paying(t, func(x exchange) { x.stream("id: 1\nretry: 1\n\ndata: " + answerTo(x, result) + "\n\n") }),
		"the older transport": payingOverSSE(t, "", result),
	} {
		t.Run(name, func(t *testing.T) {
			tools, _ := connect(t, f.server())
			check.Contains(t, outcome(t.Context(), tools["pay"]), "unknown: ", "more than 16 MiB")
		})
	}
}
