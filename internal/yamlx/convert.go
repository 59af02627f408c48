package yamlx

import (
	"bytes"
	"slices"
	"strings"

	"github.com/goccy/go-yaml/ast"
	"github.com/goccy/go-yaml/token"

	"github.com/agx-framework/agx/internal/jsonx"
	"github.com/agx-framework/agx/internal/textx"
)

// converter writes a YAML tree as JSON, in one pass.
//
// YAML can name a value with an anchor (&name) and repeat it with an alias (*name). JSON has neither, so the converter
// keeps the JSON that it wrote for each anchor, and writes it again for each alias. An anchor is known only once its
// value has ended, so a value cannot contain itself. It can contain earlier aliases, which lets a small file double in
// size on every line, so the bytes that aliases add are counted and bounded.
type converter struct {
	doc        *Document
	scalars    scalarStyle
	out        jsonx.Writer
	anchors    map[string]jsonx.Value
	aliasBytes int
}

// scalarStyle says what becomes of a number or a boolean.
type scalarStyle int

const (
	byType  scalarStyle = iota // it is one in JSON too
	asSpelt                    // it is a string
)

func (c *converter) write(node ast.Node) error {
	switch n := node.(type) {
	case *ast.MappingNode:
		return c.writeMapping(n.Values)
	case *ast.MappingValueNode:
		return c.writeMapping([]*ast.MappingValueNode{n})
	case *ast.SequenceNode:
		return c.writeSequence(n)
	case *ast.AnchorNode:
		return c.writeAnchored(n)
	case *ast.AliasNode:
		return c.writeAlias(n)
	case *ast.TagNode:
		return c.writeTagged(n)
	}
	if c.scalars == asSpelt {
		return c.writeSpelling(node)
	}
	c.writeScalar(node)
	return nil
}

// mark notes that what is written next comes from node.
func (c *converter) mark(node ast.Node) {
	c.doc.marks = append(c.doc.marks, mark{offset: len(c.out.Buf), at: node.GetToken().Position})
}

func (c *converter) refuse(node ast.Node, reason string) error {
	return c.doc.errorAt(node.GetToken().Position, reason)
}

func (c *converter) writeScalar(node ast.Node) {
	switch n := node.(type) {
	case nil, *ast.NullNode:
		c.out.Verbatim("null")
	case *ast.BoolNode:
		c.out.Bool(n.Value)
	case *ast.LiteralNode:
		c.out.String(n.Value.Value)
	case *ast.StringNode:
		// The parser takes a number that is too large for it for unquoted text.
		if n.Token.Type == token.StringType && isJSONNumber(n.Value) {
			c.out.Verbatim(n.Value)
		} else {
			c.out.String(n.Value)
		}
	default:
		c.writeNumber(node)
	}
}

func (c *converter) writeSpelling(node ast.Node) error {
	switch node.(type) {
	case nil, *ast.NullNode, *ast.LiteralNode:
		c.writeScalar(node)
		return nil
	}

	at := node.GetToken()
	if at.Type == token.StringType && strings.Contains(strings.TrimSpace(at.Origin), "\t") { // the parser drops it
		return c.refuse(node, "put text with a tab in quotes")
	}
	if at.Type == token.StringType && endsAtHash(at) {
		return c.refuse(node, "a # cuts this text short; put the text in quotes, or a space after the # of a comment")
	}
	c.out.String(at.Value)
	return nil
}

// endsAtHash reports whether a comment follows unquoted text as one of its words would, as in: Where is order #12?
func endsAtHash(text *token.Token) bool {
	comment := text.Next
	if comment == nil || comment.Type != token.CommentType {
		return false
	}
	gap := text.Origin[len(strings.TrimRight(text.Origin, " \t\n")):]
	return gap == " " && comment.Value != "" && !strings.HasPrefix(comment.Value, " ")
}

func isJSONNumber(text string) bool {
	return strings.IndexAny(text, "-0123456789") == 0 && jsonx.Value(text).Valid()
}

// writeNumber keeps a number's digits where JSON has the same spelling. A float such as .5 is written by its value.
// Anything else, such as 0755 or .inf, is written as text, since its meaning as a number would be a guess.
func (c *converter) writeNumber(node ast.Node) {
	spelling := node.GetToken().Value
	float, isFloat := node.(*ast.FloatNode)
	switch {
	case jsonx.Value(spelling).Valid():
		c.out.Verbatim(spelling)
	case isFloat:
		c.out.Float(float.Value)
	default:
		c.out.String(spelling)
	}
}

func (c *converter) writeSequence(list *ast.SequenceNode) error {
	c.out.Open('[')
	for _, item := range list.Values {
		c.mark(item)
		if c.scalars == asSpelt && list.IsFlowStyle && isSplitAtColon(item) {
			return c.refuse(item, "between [ and ], put text with a colon in quotes")
		}
		if err := c.write(item); err != nil {
			return err
		}
	}
	c.out.Close(']')
	return nil
}

// isSplitAtColon reports whether the parser has taken an item such as that of [12:30] for a key and its value.
func isSplitAtColon(item ast.Node) bool {
	mapping, ok := item.(*ast.MappingNode)
	if !ok || mapping.Start.Type != token.MappingValueType {
		return false
	}
	colon := mapping.Start
	after := colon.Next
	if after == nil || after.Type == token.ImplicitNullType || after.Position.Line != colon.Position.Line {
		return false
	}
	return !strings.HasPrefix(after.Origin, " ") && !strings.HasPrefix(after.Origin, "\t")
}

// writeMapping writes an object. The key << merges other mappings into it. The mapping's own keys win over merged
// ones wherever they stand, so they are all collected before anything is written.
func (c *converter) writeMapping(pairs []*ast.MappingValueNode) error {
	taken, err := c.ownKeys(pairs)
	if err != nil {
		return err
	}

	c.out.Open('{')
	for _, pair := range pairs {
		c.mark(pair.Key)
		if pair.Key.IsMergeKey() {
			taken, err = c.writeMerged(pair.Value, taken)
		} else {
			c.out.Key(pair.Key.GetToken().Value)
			err = c.write(pair.Value)
		}
		if err != nil {
			return err
		}
	}
	c.out.Close('}')
	return nil
}

func (c *converter) ownKeys(pairs []*ast.MappingValueNode) ([]string, error) {
	var keys []string
	for _, pair := range pairs {
		switch pair.Key.(type) {
		case *ast.AliasNode, *ast.AnchorNode, *ast.TagNode, *ast.MappingKeyNode:
			return nil, c.refuse(pair.Key, "a key must be plain or quoted text")
		}
		keys = append(keys, pair.Key.GetToken().Value)
	}
	return keys, nil
}

// writeMerged writes the members of the value of <<, which is an alias or a list of them. It skips the keys that are
// taken, and returns them with the new ones, so an earlier alias wins over a later one. A merge is shallow: a key is
// taken or skipped with its whole value.
func (c *converter) writeMerged(value ast.Node, taken []string) ([]string, error) {
	sources := []ast.Node{value}
	if list, ok := value.(*ast.SequenceNode); ok {
		sources = list.Values
	}

	for _, source := range sources {
		mapping, err := c.mappingToMerge(source)
		if err != nil {
			return nil, err
		}
		c.out.MembersExcept(mapping, taken...)
		for key := range mapping.Members() {
			taken = append(taken, key)
		}
	}
	return taken, nil
}

func (c *converter) mappingToMerge(source ast.Node) (jsonx.Value, error) {
	const rule = "<< takes aliases of mappings"
	alias, ok := source.(*ast.AliasNode)
	if !ok {
		return nil, c.refuse(source, rule)
	}
	value, err := c.expand(alias)
	if err != nil {
		return nil, err
	}
	if value.Kind() != '{' {
		return nil, c.refuse(source, rule)
	}
	return value, nil
}

// writeAnchored writes a value, and keeps its JSON under the anchor's name. A name that is used again replaces it.
func (c *converter) writeAnchored(anchor *ast.AnchorNode) error {
	start := len(c.out.Buf)
	if err := c.write(anchor.Value); err != nil {
		return err
	}
	// In a list, the writer puts a comma before the value.
	written := bytes.TrimPrefix(c.out.Buf[start:], []byte(","))
	c.anchors[anchor.Name.GetToken().Value] = bytes.Clone(written)
	return nil
}

func (c *converter) writeAlias(alias *ast.AliasNode) error {
	value, err := c.expand(alias)
	if err != nil {
		return err
	}
	c.out.Raw(value)
	return nil
}

// expand returns the JSON that an alias stands for, and counts it against the bound.
func (c *converter) expand(alias *ast.AliasNode) (jsonx.Value, error) {
	name := alias.Value.GetToken().Value
	value, ok := c.anchors[name]
	if !ok {
		return nil, c.refuse(alias, "no anchor has this name; put text that begins with * in quotes")
	}

	c.aliasBytes += len(value)
	if c.aliasBytes > MaxBytes {
		return nil, c.refuse(alias, "the aliases expand to more than "+textx.Size(MaxBytes))
	}
	return value, nil
}

// standardTags name the types that JSON has too.
var standardTags = []string{"!!str", "!!int", "!!float", "!!bool", "!!null", "!!map", "!!seq"}

// writeTagged refuses tags such as !include and !env, which would silently become their argument.
// Of the standard tags, only !!str changes a value.
func (c *converter) writeTagged(tagged *ast.TagNode) error {
	tag := tagged.Start.Value
	if !slices.Contains(standardTags, tag) {
		return c.refuse(tagged, "this tag is not supported; put text that begins with ! in quotes")
	}
	if tag == "!!str" && isSingleToken(tagged.Value) {
		c.out.String(tagged.Value.GetToken().Value)
		return nil
	}
	return c.write(tagged.Value)
}

func isSingleToken(node ast.Node) bool {
	switch node.(type) {
	case *ast.StringNode, *ast.IntegerNode, *ast.FloatNode, *ast.BoolNode, *ast.NullNode:
		return true
	}
	return false
}
