package markdown

import (
	"context"
	"strings"

	"github.com/alecthomas/chroma/v3"
	"github.com/alecthomas/chroma/v3/lexers"
)

// maxLanguageBytes bounds the name of a language, which chroma matches against each of its patterns for file names.
const maxLanguageBytes = 32

// classes names the colours of the viewer's style sheet. A token takes that of its type, or else of its category.
var classes = map[chroma.TokenType]string{
	chroma.Comment:           "comment",
	chroma.Keyword:           "keyword",
	chroma.OperatorWord:      "keyword",
	chroma.LiteralString:     "string",
	chroma.LiteralNumber:     "literal",
	chroma.KeywordConstant:   "literal",
	chroma.NameFunction:      "key",
	chroma.NameBuiltin:       "key",
	chroma.NameClass:         "key",
	chroma.NameTag:           "key",
	chroma.NameAttribute:     "key",
	chroma.GenericSubheading: "key",
	chroma.GenericInserted:   "inserted",
	chroma.GenericDeleted:    "deleted",
}

func classOf(token chroma.TokenType) string {
	for _, kind := range [...]chroma.TokenType{token, token.SubCategory(), token.Category()} {
		if class := classes[kind]; class != "" {
			return class
		}
	}
	return ""
}

// colour splits code into spans whose texts add up to it.
func colour(ctx context.Context, language, code string) []Node {
	plain := []Node{{Text: code}}
	if ctx.Err() != nil || len(language) > maxLanguageBytes {
		return plain
	}
	lexer := lexers.Get(language)
	if lexer == nil {
		return plain
	}
	tokens, err := lexer.Tokenise(&chroma.TokeniseOptions{State: "root"}, code)
	if err != nil {
		return plain
	}

	var nodes []Node
	rest := code
	for token := range tokens {
		// A lexer may drop or add text, and what is shown must be what the model wrote.
		after, matches := strings.CutPrefix(rest, token.Value)
		if !matches || ctx.Err() != nil {
			break
		}
		rest = after
		nodes = append(nodes, span(classOf(token.Type), token.Value))
	}
	if rest != "" {
		nodes = append(nodes, Node{Text: rest})
	}
	return nodes
}

func span(class, text string) Node {
	if class == "" {
		return Node{Text: text}
	}
	return Node{Tag: "span", Attributes: map[string]string{"class": class}, Children: []Node{{Text: text}}}
}
