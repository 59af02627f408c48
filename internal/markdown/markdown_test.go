package markdown

import (
	"context"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/agx-framework/agx/internal/check"
)

// outline writes nodes as tag.class(children).
func outline(nodes []Node) string {
	var text strings.Builder
	for _, n := range nodes {
		if n.Tag == "" {
			text.WriteString(strings.ReplaceAll(n.Text, "\n", ""))
			continue
		}
		text.WriteString(n.Tag)
		if class := n.Attributes["class"]; class != "" {
			text.WriteString("." + class)
		}
		text.WriteString("(" + outline(n.Children) + ")")
	}
	return text.String()
}

func textOf(nodes []Node) string {
	var text strings.Builder
	for _, n := range nodes {
		text.WriteString(n.Text + textOf(n.Children))
	}
	return text.String()
}

func TestTrees(t *testing.T) {
	for text, want := range map[string]string{
		"- a\n  - b\n- c":            "ul(li(aul(li(b)))li(c))",
		"Sums:\n| a |\n|---|\n| 1 |": "p(Sums:)table(thead(tr(th(a)))tbody(tr(td(1))))",
		"<b>*x*</b> &amp; \\*":       "p(<b>em(x)</b> & *)",
		"<script>\n\n**x**":          "p(<script>)p(strong(x))",
		"```go\nreturn 1 // c\n```":  "pre(code.language-go(span.keyword(return) span.literal(1) span.comment(// c)))",
		"```nosuch\nreturn 1\n```":   "pre(code.language-nosuch(return 1))",
	} {
		check.Equal(t, text, outline(Parse(t.Context(), text)), want)
	}
}

func TestColouringKeepsTheCode(t *testing.T) {
	pieces := []string{"\"", "'", "//", "/*", "#", "\t", " ", "\n", "é", "x", "1", "<a ", "{", "}", "\\", "$", "+", "if"}
	random := rand.New(rand.NewPCG(1, 2))
	for _, language := range []string{"go", "python", "sh", "html", "diff", "json", "yaml", "sql", "markdown", "console"} {
		for range 30 {
			var code strings.Builder
			for range 25 {
				code.WriteString(pieces[random.IntN(len(pieces))])
			}
			check.Equal(t, language, textOf(colour(t.Context(), language, code.String())), code.String())
		}
	}
}

func TestCodeIsPlainOnceTimeIsUp(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	check.Equal(t, "the tree", outline(Parse(ctx, "```go\nreturn\n```")), "pre(code.language-go(return))")
}

func TestWhatWouldTakeLongComesBackAsWritten(t *testing.T) {
	for name, text := range map[string]string{
		"too long":       strings.Repeat("*a* ", MaxBytes),
		"too deep":       strings.Repeat("> ", 2000) + "a",
		"filled cells":   strings.Repeat("|a", 9000) + "\n" + strings.Repeat("|-", 9000) + strings.Repeat("\na", 300),
		"a repeated URL": "[a]: /" + strings.Repeat("x", 50_000) + "\n\n" + strings.Repeat("[a] ", 3000),
	} {
		nodes := Parse(t.Context(), text)
		isWhole := len(nodes) == 1 && nodes[0].Attributes["class"] == "verbatim" && textOf(nodes) == text
		check.Equal(t, name+" is one paragraph", isWhole, true)
	}
}

func TestALongTableIsStillATable(t *testing.T) {
	text := "| a | b |\n|---|---|\n" + strings.Repeat("| [1] | 2 |\n", 5000)
	check.Equal(t, "the tag", Parse(t.Context(), text)[0].Tag, "table")
}
