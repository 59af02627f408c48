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

// Parse reads a file's content. The name is for errors.
func Parse(name string, data []byte) (*Document, error) {
	d := &Document{name: name, anchors: map[string]jsonx.Value{}}
	if len(data) > maxBytes {
		return nil, d.fault(nil, "the file is larger than "+textx.Size(maxBytes))
	}
	data = textx.ToUTF8(data)
	if at := textx.FirstInvalid(data); at >= 0 {
		return nil, d.fault(nil, textx.Position(data, at)+" is not UTF-8 or UTF-16; save the file as UTF-8")
	}
	file, err := parser.ParseBytes([]byte(strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(string(data))), 0)
	if syntax, ok := errors.AsType[yaml.Error](err); ok && syntax.GetToken() != nil {
		return nil, d.fault(syntax.GetToken().Position, syntax.GetMessage())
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
		if n.Start.Value == "!!str" && n.Value != nil {
			w.String(n.Value.GetToken().Value)
			return nil
		}
		return d.write(w, n.Value)
	case *ast.LiteralNode:
		w.String(n.Value.Value)
	case *ast.BoolNode:
		w.Bool(n.Value)
	case *ast.StringNode:
		w.String(n.Value)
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

func (d *Document) alias(n *ast.AliasNode) (jsonx.Value, error) {
	value := d.anchors[n.Value.GetToken().Value]
	if d.size += len(value); value == nil {
		return nil, d.fault(n.GetToken().Position, "no anchor is named "+n.Value.GetToken().Value)
	} else if d.size > maxBytes {
		return nil, d.fault(n.GetToken().Position, "the aliases expand to more than "+textx.Size(maxBytes))
	}
	return value, nil
}

func (d *Document) writeMapping(w *jsonx.Writer, pairs []*ast.MappingValueNode) error {
	var keys []string
	for _, pair := range pairs {
		keys = append(keys, pair.Key.GetToken().Value)
	}
	w.Open('{')
	for i, pair := range pairs {
		d.marks = append(d.marks, mark{len(w.Buf), pair.Key.GetToken().Position})
		if alias, ok := pair.Value.(*ast.AliasNode); ok && pair.Key.IsMergeKey() {
			value, err := d.alias(alias)
			if err != nil {
				return err
			}
			w.Members(value, keys...)
		} else if err := d.write(w.Key(keys[i]), pair.Value); err != nil {
			return err
		}
	}
	w.Close('}')
	return nil
}

func (d *Document) fault(at *token.Position, problem string) error {
	where := d.name
	if at != nil {
		where = fmt.Sprintf("%s:%d:%d", d.name, at.Line, at.Column)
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
