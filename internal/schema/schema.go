// Package schema fits JSON Schemas to what providers accept, undoes that on
// replies, and validates values against the schema as its author wrote it.
package schema

import (
	"bytes"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/santhosh-tekuri/jsonschema/v6"

	"github.com/agx-framework/agx/internal/jsonx"
	"github.com/agx-framework/agx/internal/textx"
)

// Schema is a compiled schema. It is safe for concurrent use.
type Schema struct {
	// Unchecked lists the patterns that Go cannot compile, and which Validate skips.
	Unchecked []string

	root      jsonx.Value
	validator *jsonschema.Schema
	nodes     sync.Map // *byte, the start of a subschema in root, to *node
	fitted    sync.Map // Subset to *Fitted
}

// compiled spares a program that sends one schema many times the work of compiling it.
var compiled struct {
	sync.Mutex
	byText map[string]*Schema
	bytes  int
}

const cacheBytes = 1 << 20

// Compile checks a schema. It never loads a file or a URL.
func Compile(text []byte) (*Schema, error) {
	compiled.Lock()
	s := compiled.byText[string(text)]
	compiled.Unlock()
	if s != nil {
		return s, nil
	}
	s, err := compile(text)
	if err != nil {
		return nil, err
	}
	compiled.Lock()
	defer compiled.Unlock()
	if compiled.bytes += len(text); compiled.byText == nil || compiled.bytes > cacheBytes {
		compiled.byText, compiled.bytes = map[string]*Schema{}, len(text)
	}
	compiled.byText[string(text)] = s
	return s, nil
}

func compile(text jsonx.Value) (*Schema, error) {
	if len(text) > maxBytes {
		return nil, fmt.Errorf("larger than the limit of %s for a schema", textx.Size(maxBytes))
	}
	if err := checkValue(text); err != nil {
		return nil, err
	}
	s := &Schema{root: jsonx.Compact(text)}
	if err := s.checkLimits(); err != nil {
		return nil, err
	}
	document, err := jsonschema.UnmarshalJSON(bytes.NewReader(s.root))
	if err != nil {
		return nil, err
	}
	unchecked := &patterns{}
	compiler := jsonschema.NewCompiler()
	compiler.UseLoader(noLoader{})
	compiler.UseRegexpEngine(unchecked.compile)
	compiler.AssertFormat()
	const location = "agx:///schema"
	if err := compiler.AddResource(location, document); err != nil {
		return nil, err
	}
	if s.validator, err = compiler.Compile(location); err != nil {
		if invalid, ok := errors.AsType[*jsonschema.SchemaValidationError](err); ok {
			return nil, summarise(invalid.Err)
		}
		return nil, errors.New(strings.ReplaceAll(err.Error(), location, ""))
	}
	s.Unchecked, unchecked.closed = unchecked.list, true
	return s, nil
}

// Text returns the schema as it was written, in compact form.
func (s *Schema) Text() jsonx.Value { return s.root }

// Validate reports how value fails the schema, if it does.
func (s *Schema) Validate(value []byte) error {
	if err := checkValue(value); err != nil {
		return err
	}
	document, err := jsonschema.UnmarshalJSON(bytes.NewReader(value))
	if err != nil {
		return err
	}
	return summarise(s.validator.Validate(document))
}

// summarise reduces the validator's tree of causes to its first few leaves.
func summarise(err error) error {
	root, ok := errors.AsType[*jsonschema.ValidationError](err)
	if !ok {
		return err
	}
	var leaves []string
	var visit func(*jsonschema.ValidationError)
	visit = func(e *jsonschema.ValidationError) {
		if len(e.Causes) == 0 && len(leaves) < 5 {
			leaves = append(leaves, strings.TrimPrefix(textx.Excerpt(e.Error(), 300), "at '': "))
		}
		for _, cause := range e.Causes {
			visit(cause)
		}
	}
	visit(root)
	return errors.New(strings.Join(leaves, "; "))
}

type noLoader struct{}

func (noLoader) Load(string) (any, error) {
	return nil, errors.New("a $ref to a file or URL is never loaded; put it under $defs")
}

// patterns compiles regular expressions, and lets those outside Go's syntax match anything.
type patterns struct {
	list   []string
	closed bool // the validator also calls compile, for the format "regex"
}

func (p *patterns) compile(source string) (jsonschema.Regexp, error) {
	if re, err := regexp.Compile(source); err == nil {
		return re, nil
	}
	if !p.closed && !slices.Contains(p.list, source) {
		p.list = append(p.list, source)
	}
	return anything(source), nil
}

type anything string

func (anything) MatchString(string) bool { return true }
func (a anything) String() string        { return string(a) }
