package viewer

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/yuin/goldmark/v2/extension"
	"github.com/yuin/goldmark/v2/parser"
	htmlrenderer "github.com/yuin/goldmark/v2/renderer/html"
	"golang.org/x/net/html"

	"github.com/agx-framework/agx/internal/check"
)

// replies are as models write them, with what CommonMark itself lacks.
var replies = []string{
	verdict,
	"1. Install it\n   - on Linux\n     - with apt\n   - on macOS\n2. Run it",
	"1. Write this:\n\n   ```python\n   def f():\n       return 1\n\n   f()\n   ```\n\n2. Run it.\n\n    It prints nothing.\n3. Done",
	"The totals:\n| Item | Sum | Mid |\n|:--|--:|:-:|\n| `a\\|b` | **1** |\n| c | 2 | 3 | 4 |\n\nAfter it.",
	"- [x] done\n- [ ] ~~not~~ yet\n\nSee www.example.com, https://example.com/a_(b) or me@example.com.",
	"7. seven\n8. eight\n\n> - quoted\n>   ```diff\n>   -old\n>   +new\n>   ```",
	"Roses are red,\nviolets are blue.  \nA hard break,\\\nand `two  spaces`.\r\n\r\nsnake_case_name, 2 * 3 * 4 and $5_000.",
	"```go\nfunc main() {\n\tfmt.Println(\"a stream that was cut",
	"**你好**，世界 🙂 &copy; &#x41; [a link][ref]\n\n[ref]: https://example.com/?a=1&b=2 \"Title\"",
}

// specExamples returns those of the CommonMark specification, which come with goldmark. Raw HTML and images are left
// out, since the viewer shows neither.
func specExamples(t *testing.T) (texts []string) {
	folder, err := exec.Command("go", "list", "-m", "-f", "{{.Dir}}", "github.com/yuin/goldmark/v2").Output()
	check.NoError(t, err)
	data, err := os.ReadFile(filepath.Join(strings.TrimSpace(string(folder)), "testdata", "spec.json"))
	check.NoError(t, err)
	var examples []struct{ Markdown string }
	check.NoError(t, json.Unmarshal(data, &examples))
	for _, example := range examples {
		rendered := parsersHTML(t, example.Markdown)
		if !strings.Contains(rendered, "raw HTML omitted") && !strings.Contains(rendered, "<img") {
			texts = append(texts, example.Markdown)
		}
	}
	return texts
}

// parsersHTML is what goldmark makes of a text, as it comes.
func parsersHTML(t *testing.T, text string) string {
	var rendered bytes.Buffer
	tree := parser.New(parser.WithExtensions(extension.NewGFMParser())).Parse([]byte(text))
	check.NoError(t, htmlrenderer.New(htmlrenderer.WithExtensions(extension.NewGFMHTMLRenderer())).Render(&rendered, []byte(text), tree))
	return rendered.String()
}

var (
	safeAddress = regexp.MustCompile(`(?i)^(https?://|mailto:)`)
	// layoutBreak is a line break beside a block or a br, where it means nothing.
	layoutBreak = regexp.MustCompile(`\n*(</?(?:p|ul|ol|li|blockquote|table|thead|tbody|tr|th|td|h\d|hr|br|pre)\b[^>]*>)\n*`)
)

// meaning writes HTML with no wrappers, colours or buttons, and only the attributes that a reader would notice.
func meaning(t *testing.T, markup string) string {
	document, err := html.Parse(strings.NewReader("<body>" + markup))
	check.NoError(t, err)
	var text strings.Builder
	writeMeaning(&text, document)
	return layoutBreak.ReplaceAllString(text.String(), "$1")
}

func writeMeaning(text *strings.Builder, n *html.Node) {
	if n.Type == html.TextNode {
		text.WriteString(html.EscapeString(n.Data))
		return
	}
	if n.Data == "button" {
		return
	}
	attributes := map[string]string{}
	for _, a := range n.Attr {
		attributes[a.Key] = a.Val
	}
	_, isChecked := attributes["checked"]
	align := strings.TrimSuffix(attributes["align"]+strings.TrimPrefix(attributes["style"], "text-align:"), "left")

	isShown := n.Data != "div" && n.Data != "span" && (n.Data != "a" || safeAddress.MatchString(attributes["href"]))
	if isShown {
		fmt.Fprintf(text, "<%s %s|%s|%s|%v>", n.Data, attributes["href"], attributes["start"], align, isChecked)
	}
	for child := range n.ChildNodes() {
		writeMeaning(text, child)
	}
	if isShown {
		fmt.Fprintf(text, "</%s>", n.Data)
	}
}

func TestMarkdownAgreesWithTheParsersHTML(t *testing.T) {
	t.Parallel()
	texts := append(specExamples(t), replies...)
	if len(texts) < 500 {
		t.Fatalf("there are only %d texts", len(texts))
	}
	var messages []object
	for _, words := range texts {
		messages = append(messages, message("assistant", text(words)))
	}
	s := serve(t, "")
	s.store(conversation("all", "Markdown", time.Now(), messages))

	p := s.open("conversations/all")
	for shown := 150; shown < len(texts); shown += 150 {
		p.press("Show later")
	}
	p.expectCount(".prose", len(texts))
	p.expectCount(".prose > .verbatim", 0)
	for i, drawn := range evaluate[[]string](p, `[...document.querySelectorAll(".prose")].map((e) => e.innerHTML)`) {
		check.Equal(t, fmt.Sprintf("%q", texts[i]), meaning(t, drawn), meaning(t, parsersHTML(t, texts[i])))
	}
	p.see("li pre .keyword", "def")
	p.see("blockquote pre .inserted", "+new")
}

func TestPromptsAreAsTypedAndRepliesHaveARawView(t *testing.T) {
	t.Parallel()
	const prompt = "2**3 + 4**2\n- old line\n+ new line\n    # not a heading"
	s := serve(t, "")
	s.store(exchange("typed", prompt, verdict, time.Now()))
	p := s.open("conversations/typed")
	check.Equal(t, "the prompt", p.text(".turn.user p"), prompt)

	p.press("Raw")
	check.Equal(t, "the raw reply", p.text(".raw pre"), verdict)
	p.await(`!document.querySelector(".prose").checkVisibility()`)
	p.press("Raw")
	p.see(".prose table", "Fish soup")
}
