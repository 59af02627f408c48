// Package yamlx reads YAML as JSON, so that key order and digits survive, and
// names the line of any fault.
package yamlx

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"

	"github.com/goccy/go-yaml"
	"github.com/goccy/go-yaml/ast"
	"github.com/goccy/go-yaml/parser"
	"github.com/goccy/go-yaml/token"

	"github.com/agx-framework/agx"
	"github.com/agx-framework/agx/internal/jsonx"
	"github.com/agx-framework/agx/internal/textx"
)

// maxBytes bounds a file, and what its aliases expand to.
const maxBytes = 8 << 20

// Document is a YAML file as JSON.
type Document struct {
	JSON jsonx.Value

	name    string
	text    string
	marks   []mark
	anchors map[string]jsonx.Value
	size    int
}

// mark ties an offset in the JSON to its place in the file.
type mark struct {
	offset int
	at     *token.Position
}

// ReadFile reads a file in UTF-8 or UTF-16.
func ReadFile(path string) (*Document, error) {
	f, err := os.Open(path)
	if err != nil {
		return nil, &agx.Error{Kind: agx.KindInvalidInput, Message: err.Error(), Err: err}
	}
	defer f.Close()
	data, err := io.ReadAll(io.LimitReader(f, maxBytes+1))
	if err != nil {
		return nil, &agx.Error{Kind: agx.KindInvalidInput, Message: err.Error(), Err: err}
	}
	return Parse(path, data)
}

// FromJSON makes a document that has no lines. Its errors give the name and the path.
func FromJSON(name string, value jsonx.Value) *Document { return &Document{JSON: value, name: name} }

// Parse reads a file's content. The name is for errors.
func Parse(name string, data []byte) (*Document, error) {
	d := &Document{name: name, anchors: map[string]jsonx.Value{}}
	if len(data) > maxBytes {
		return nil, d.fault(nil, "the file is larger than "+textx.Size(maxBytes))
	}
	data = textx.DocumentToUTF8(data)
	if at := textx.FirstInvalid(data); at >= 0 {
		return nil, d.fault(nil, textx.Position(data, at)+" is not UTF-8 or UTF-16; save the file as UTF-8")
	}
	d.text = strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(string(data))
	file, err := parser.ParseBytes([]byte(d.text), 0)
	if syntax, ok := errors.AsType[yaml.Error](err); ok && syntax.GetToken() != nil {
		return nil, d.fault(syntax.GetToken().Position, strings.Replace(syntax.GetMessage(), "character '\t' that cannot start any token", "a tab; indent with spaces", 1))
	} else if err != nil {
		return nil, d.fault(nil, yaml.FormatError(err, false, false))
	}
	var w jsonx.Writer
	for _, doc := range file.Docs {
		if doc.Body == nil || doc.Body.Type() == ast.DirectiveType || doc.Body.Type() == ast.CommentType {
			continue
		}
		if w.Buf != nil {
			return nil, d.fault(doc.Body.GetToken().Position, "the file holds more than one document")
		}
		if err := d.write(&w, doc.Body); err != nil {
			return nil, err
		}
	}
	if d.JSON = w.Buf; !d.JSON.Present() {
		d.JSON = jsonx.Value("{}")
	}
	return d, nil
}

func (d *Document) write(w *jsonx.Writer, node ast.Node) error {
	switch n := node.(type) {
	case nil, *ast.NullNode:
		w.Verbatim("null")
	case *ast.MappingNode:
		return d.writeMapping(w, n.Values)
	case *ast.MappingValueNode:
		return d.writeMapping(w, []*ast.MappingValueNode{n})
	case *ast.SequenceNode:
		w.Open('[')
		for _, item := range n.Values {
			d.marks = append(d.marks, mark{len(w.Buf), item.GetToken().Position})
			if err := d.write(w, item); err != nil {
				return err
			}
		}
		w.Close(']')
	case *ast.AnchorNode:
		start := len(w.Buf)
		err := d.write(w, n.Value)
		d.anchors[n.Name.GetToken().Value] = jsonx.Value(strings.TrimPrefix(string(w.Buf[start:]), ","))
		return err
	case *ast.AliasNode:
		value, err := d.alias(n)
		w.Raw(value)
		return err
	case *ast.TagNode:
		return d.writeTagged(w, n)
	case *ast.LiteralNode:
		w.String(n.Value.Value)
	case *ast.BoolNode:
		w.Bool(n.Value)
	case *ast.StringNode: // the parser takes a number that it cannot hold for text
		if n.Token.Type == token.StringType && isNumber(n.Value) {
			w.Verbatim(n.Value)
		} else {
			w.String(n.Value)
		}
	default: // a number keeps its digits where JSON has the same spelling
		if text := node.GetToken().Value; jsonx.Value(text).Valid() {
			w.Verbatim(text)
		} else if float, ok := node.(*ast.FloatNode); ok {
			w.Float(float.Value)
		} else {
			w.String(text)
		}
	}
	return nil
}

func isNumber(text string) bool {
	return strings.IndexAny(text, "-0123456789") == 0 && jsonx.Value(text).Valid()
}

func (d *Document) alias(n *ast.AliasNode) (jsonx.Value, error) {
	value := d.anchors[n.Value.GetToken().Value]
	if d.size += len(value); value == nil {
		return nil, d.fault(n.GetToken().Position, "no anchor is named "+n.Value.GetToken().Value)
	} else if d.size > maxBytes {
		return nil, d.fault(n.GetToken().Position, "the aliases expand to more than "+textx.Size(maxBytes))
	}
	return value, nil
}

// writeTagged refuses tags such as !include and !env, which would silently become their argument.
func (d *Document) writeTagged(w *jsonx.Writer, n *ast.TagNode) error {
	if !slices.Contains([]string{"!!str", "!!int", "!!float", "!!bool", "!!null", "!!map", "!!seq"}, n.Start.Value) {
		return d.fault(n.Start.Position, "the tag "+n.Start.Value+" is not supported; put text that begins with ! in quotes")
	}
	switch n.Value.(type) {
	case *ast.StringNode, *ast.IntegerNode, *ast.FloatNode, *ast.BoolNode, *ast.NullNode:
		if n.Start.Value == "!!str" {
			w.String(n.Value.GetToken().Value)
			return nil
		}
	}
	return d.write(w, n.Value)
}

func (d *Document) writeMapping(w *jsonx.Writer, pairs []*ast.MappingValueNode) (err error) {
	var keys []string
	for _, pair := range pairs {
		switch pair.Key.(type) {
		case *ast.AliasNode, *ast.AnchorNode, *ast.TagNode, *ast.MappingKeyNode:
			return d.fault(pair.Key.GetToken().Position, "a key must be plain or quoted text")
		}
		keys = append(keys, pair.Key.GetToken().Value)
	}
	w.Open('{')
	for i, pair := range pairs {
		d.marks = append(d.marks, mark{len(w.Buf), pair.Key.GetToken().Position})
		if pair.Key.IsMergeKey() {
			keys, err = d.merge(w, pair.Value, keys)
		} else {
			err = d.write(w.Key(keys[i]), pair.Value)
		}
		if err != nil {
			return err
		}
	}
	w.Close('}')
	return nil
}

// merge writes the members of an alias, or of a list of them, whose keys are not yet taken.
func (d *Document) merge(w *jsonx.Writer, node ast.Node, taken []string) ([]string, error) {
	sources := []ast.Node{node}
	if list, ok := node.(*ast.SequenceNode); ok {
		sources = list.Values
	}
	for _, source := range sources {
		var value jsonx.Value
		if alias, ok := source.(*ast.AliasNode); ok {
			var err error
			if value, err = d.alias(alias); err != nil {
				return nil, err
			}
		}
		if value.Kind() != '{' {
			return nil, d.fault(source.GetToken().Position, "<< takes aliases of mappings")
		}
		w.Members(value, taken...)
		for key := range value.Members() {
			taken = append(taken, key)
		}
	}
	return taken, nil
}

func (d *Document) fault(at *token.Position, problem string) error {
	where := d.name
	if at != nil {
		where = fmt.Sprintf("%s:%d:%d", d.name, at.Line, at.Column)
		if lines := strings.Split(d.text, "\n"); at.Line > 0 && at.Line <= len(lines) && strings.Contains(lines[at.Line-1], "\u00a0") {
			problem += " (the line has a no-break space, which YAML does not take for a space)"
		}
	}
	return &agx.Error{Kind: agx.KindInvalidInput, Path: where, Message: problem}
}

func (d *Document) faultAt(offset int, path, problem string) error {
	if path != "" {
		problem = path + ": " + problem
	}
	after, _ := slices.BinarySearchFunc(d.marks, offset+1, func(m mark, offset int) int { return cmp.Compare(m.offset, offset) })
	if after == 0 {
		return d.fault(nil, problem)
	}
	return d.fault(d.marks[after-1].at, problem)
}

// Locate adds the file and the line to an *agx.Error whose Path is a place in the document.
func (d *Document) Locate(err error) error {
	e, ok := errors.AsType[*agx.Error](err)
	if !ok || d == nil {
		return err
	}
	return d.faultAt(jsonx.Locate(d.JSON, e.Path), e.Path, e.Message)
}

// Decode fills v, and refuses unknown keys. Keys match in any letter case.
func Decode[T any](d *Document, v *T) error {
	if err := jsonx.UnmarshalStrict(d.JSON, v); err != nil {
		fault := jsonx.Explain(err)
		return d.faultAt(max(fault.Offset, jsonx.Locate(d.JSON, fault.Path)), fault.Path, fault.Problem)
	}
	return nil
}
