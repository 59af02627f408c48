// Package yamlx reads YAML as JSON, so that key order and digits survive, and names the line of any error.
//
// The YAML library only parses. convert.go walks its tree and writes JSON, and notes as it goes which place in the
// file each key and item came from. The rest of AGX then works on the JSON alone, and position.go turns a place in the
// JSON back into a line and a column. Begin with [Parse].
//
// Every error is an *agx.Error of kind invalid_input. One of syntax quotes no value, since that may be a secret whose
// first character means something in YAML.
package yamlx

import (
	"errors"
	"io"
	"os"
	"regexp"
	"strings"

	"github.com/goccy/go-yaml"
	"github.com/goccy/go-yaml/ast"
	"github.com/goccy/go-yaml/parser"
	"github.com/goccy/go-yaml/token"

	"github.com/agx-framework/agx/internal/errs"
	"github.com/agx-framework/agx/internal/jsonx"
	"github.com/agx-framework/agx/internal/textx"
)

// MaxBytes bounds a file, and separately what its aliases expand to.
const MaxBytes = 8 << 20

// Document is a YAML file as JSON, with the place in the file of each value.
type Document struct {
	// JSON is the content, with aliases and merges written out. A file with no content gives {}.
	// The places of errors are offsets into it, so they are wrong if it is changed.
	JSON jsonx.Value

	name  string
	text  string // the file in UTF-8, with "\n" for every line end
	marks []mark // in order of offset
}

// ReadFile reads and parses a file. If the file cannot be read, the error wraps the system's.
func ReadFile(path string) (*Document, error) {
	data, err := readStart(path, MaxBytes+1) // the extra byte shows Parse that the file is too large
	if err != nil {
		return nil, errs.AsInvalid(err)
	}
	return Parse(path, data)
}

func readStart(path string, limit int64) ([]byte, error) {
	f, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	return io.ReadAll(io.LimitReader(f, limit))
}

// FromJSON makes a document that has no lines. Its errors give the name and the path.
func FromJSON(name string, value jsonx.Value) *Document { return &Document{JSON: value, name: name} }

// Parse reads one YAML document of up to 8 MiB, in UTF-8 or UTF-16. The name is for errors.
// It refuses what JSON cannot hold, such as a custom tag or a key that is not text.
func Parse(name string, data []byte) (*Document, error) {
	d := &Document{name: name}
	file, err := d.parse(data)
	if err != nil {
		return nil, err
	}
	if err := d.convert(file, byType); err != nil {
		return nil, err
	}
	return d, nil
}

// ParseSpelt is [Parse] for a file of prose. It also returns a second JSON value of the same shape, in which each
// scalar but null is a string, spelt as in the file: 1.50, .5 and True. It refuses unquoted text of which some would be
// lost.
func ParseSpelt(name string, data []byte) (*Document, jsonx.Value, error) {
	d := &Document{name: name}
	file, err := d.parse(data)
	if err != nil {
		return nil, nil, err
	}
	spelt := *d
	if err := d.convert(file, byType); err != nil {
		return nil, nil, err
	}
	if err := spelt.convert(file, asSpelt); err != nil {
		return nil, nil, err
	}
	return d, spelt.JSON, nil
}

// parse fills d.text, and returns its tree.
func (d *Document) parse(data []byte) (*ast.File, error) {
	if len(data) > MaxBytes {
		return nil, d.errorAt(nil, "the file is larger than "+textx.Size(MaxBytes))
	}

	data = textx.DocumentToUTF8(data)
	if offset := textx.FirstInvalid(data); offset >= 0 {
		return nil, d.errorAt(nil, textx.Position(data, offset)+" is not UTF-8 or UTF-16; save the file as UTF-8")
	}
	d.text = strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(string(data))

	file, err := parser.ParseBytes([]byte(d.text), 0)
	if err != nil {
		return nil, d.syntaxError(err)
	}
	return file, nil
}

// convert fills d.JSON and d.marks from the file's only document.
func (d *Document) convert(file *ast.File, scalars scalarStyle) error {
	c := converter{doc: d, scalars: scalars, anchors: map[string]jsonx.Value{}}
	for _, part := range file.Docs {
		body := part.Body
		if body == nil || body.Type() == ast.DirectiveType || body.Type() == ast.CommentType {
			continue
		}
		if c.out.Buf != nil {
			return d.errorAt(body.GetToken().Position, "the file holds more than one document")
		}
		if err := c.write(body); err != nil {
			return err
		}
	}

	d.JSON = c.out.Buf
	if !d.JSON.Present() {
		d.JSON = jsonx.Value("{}")
	}
	return nil
}

// syntaxError gives an error of the parser its place in the file.
func (d *Document) syntaxError(err error) error {
	syntax, ok := errors.AsType[yaml.Error](err)
	if !ok || syntax.GetToken() == nil {
		const colour, withSource = false, false
		return d.errorAt(nil, yaml.FormatError(err, colour, withSource))
	}

	at := syntax.GetToken()
	if isIndentingTab(at) { // the parser's message shows the tab itself, which a reader cannot see
		return d.errorAt(at.Position, "found a tab; indent with spaces")
	}
	return d.errorAt(at.Position, quotedValue.ReplaceAllString(syntax.GetMessage(), ""))
}

// quotedValue matches the text with which some of the parser's messages end, as in `invalid header option: "abc"`.
var quotedValue = regexp.MustCompile(`: ".*"$`)

// isIndentingTab reports whether the parser gave up at a tab that has only white space before it on its line.
func isIndentingTab(at *token.Token) bool {
	lastLine := at.Origin[strings.LastIndexByte(at.Origin, '\n')+1:]
	return at.Type == token.InvalidType && strings.HasSuffix(lastLine, "\t") && textx.Blank(lastLine)
}

// Decode fills v from the document. Keys match in any letter case, and an unknown key is an error.
// The error has the file, the line and the column as its Path.
func Decode[T any](d *Document, v *T) error {
	err := jsonx.UnmarshalStrict(d.JSON, v)
	if err == nil {
		return nil
	}

	// The decoder's offset and its path may each point only to something that encloses the error.
	// The later of the two is the nearer.
	cause := jsonx.Explain(err)
	offset := max(cause.Offset, jsonx.Locate(d.JSON, cause.Path))
	return d.errorAtOffset(offset, cause.Path, cause.Problem)
}
