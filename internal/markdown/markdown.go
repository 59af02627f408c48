// Package markdown reads what models write, CommonMark with GitHub's extensions, into a tree for the viewer to build
// nodes from. HTML in the text stays text. Everything here is safe for concurrent use.
package markdown

import (
	"bytes"
	"context"
	"strings"
	"sync"

	"github.com/yuin/goldmark/v2/extension"
	"github.com/yuin/goldmark/v2/parser"
	htmlrenderer "github.com/yuin/goldmark/v2/renderer/html"
	"github.com/yuin/goldmark/v2/util"
	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"
)

// MaxBytes is the longest text that is read as Markdown.
const MaxBytes = 200_000

// Node is an HTML element, or text if it has no Tag. Its addresses are as the author wrote them, and so untrusted.
type Node struct {
	Tag        string            `json:"tag,omitzero"`
	Text       string            `json:"text,omitzero"`
	Attributes map[string]string `json:"attributes,omitempty"`
	Children   []Node            `json:"children,omitempty"`
}

// newParser has CommonMark's parts in their usual order, less the two that read HTML.
var newParser = sync.OnceValue(func() parser.Parser {
	return parser.New(
		parser.WithDefaultParsers(false),
		parser.WithBlockParsers(inOrder(
			parser.NewSetextHeadingParser(),
			parser.NewThematicBreakParser(),
			parser.NewListParser(),
			parser.NewListItemParser(),
			parser.NewCodeBlockParser(),
			parser.NewATXHeadingParser(),
			parser.NewFencedCodeBlockParser(),
			parser.NewBlockquoteParser(),
			parser.NewParagraphParser(),
		)...),
		parser.WithInlineParsers(inOrder(
			parser.NewCodeSpanParser(),
			parser.NewLinkParser(),
			parser.NewAutoLinkParser(),
			parser.NewEmphasisParser(),
		)...),
		parser.WithParagraphTransformers(inOrder(parser.LinkReferenceParagraphTransformer)...),
		parser.WithExtensions(extension.NewGFMParser()),
	)
})

// inOrder numbers parts by hundreds, as goldmark does, so that its extensions fall between the same ones.
func inOrder[T any](parts ...T) []util.PrioritizedValue[T] {
	ordered := make([]util.PrioritizedValue[T], len(parts))
	for i, part := range parts {
		ordered[i] = util.Prioritized(part, 100*(i+1))
	}
	return ordered
}

var newRenderer = sync.OnceValue(func() htmlrenderer.Renderer {
	return htmlrenderer.New(htmlrenderer.WithExtensions(
		extension.NewTableHTMLRenderer(extension.WithTableCellAlignMethod(extension.TableCellAlignAttribute)),
		extension.NewStrikethroughHTMLRenderer(),
		extension.NewTaskListItemHTMLRenderer(),
	))
})

// Parse returns the nodes of a text. Code is coloured until ctx ends, and is plain after that.
//
// A text that is over MaxBytes, or too intricate to read quickly, comes back whole as one paragraph.
func Parse(ctx context.Context, text string) []Node {
	asWritten := []Node{{Tag: "p", Attributes: map[string]string{"class": "verbatim"}, Children: []Node{{Text: text}}}}
	if len(text) > MaxBytes || isTooIntricate(text) {
		return asWritten
	}

	// The tree is read from goldmark's HTML, and not from its syntax tree, so that the two cannot differ on entities,
	// addresses or tight lists.
	source := []byte(text)
	var rendered bytes.Buffer
	if err := newRenderer().Render(&rendered, source, newParser().Parse(source)); err != nil {
		return asWritten
	}
	fragment, err := html.ParseFragment(&rendered, &html.Node{Type: html.ElementNode, Data: "div", DataAtom: atom.Div})
	if err != nil { // it is nested too deep
		return asWritten
	}

	nodes := make([]Node, len(fragment))
	for i, n := range fragment {
		nodes[i] = convert(ctx, n)
	}
	return nodes
}

func convert(ctx context.Context, n *html.Node) Node {
	if n.Type != html.ElementNode {
		return Node{Text: n.Data}
	}

	node := Node{Tag: n.Data, Attributes: map[string]string{}}
	for _, attribute := range n.Attr {
		node.Attributes[attribute.Key] = attribute.Val
	}
	language, isCode := strings.CutPrefix(node.Attributes["class"], "language-")
	if isCode && n.FirstChild != nil {
		node.Children = colour(ctx, language, n.FirstChild.Data)
		return node
	}
	for child := range n.ChildNodes() {
		node.Children = append(node.Children, convert(ctx, child))
	}
	return node
}

// Two things make a tree grow with the square of its text. A table's short rows are filled with cells, and each use of
// a link's definition repeats its address.
const (
	maxTableCells    = 2 * MaxBytes
	maxRepeatedBytes = 100 * MaxBytes
)

// isTooIntricate takes the most that either could come to. Neither reaches past a blank line.
func isTooIntricate(text string) bool {
	cells, longestDefinition := 0, 0
	for block := range strings.SplitSeq(strings.ReplaceAll(text, "\r\n", "\n"), "\n\n") {
		rows, columns := 0, 0
		for line := range strings.Lines(block) {
			rows++
			columns = max(columns, strings.Count(line, "|"))
		}
		cells += rows * columns
		if _, definition, found := strings.Cut(block, "]:"); found {
			longestDefinition = max(longestDefinition, len(definition))
		}
	}
	return cells > maxTableCells || longestDefinition*strings.Count(text, "]") > maxRepeatedBytes
}
