package agx

import (
	"errors"
	"fmt"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/agx-framework/agx/internal/jsonx"
	"github.com/agx-framework/agx/internal/media"
	"github.com/agx-framework/agx/internal/textx"
)

// decodingFault says where in data the decoder failed.
func decodingFault(data []byte, err error) *Error {
	// A repeated key is reported from the start of the object whose UnmarshalJSON met it.
	if outer, ok := errors.AsType[*json.SemanticError](err); ok {
		if inner, ok := errors.AsType[*jsontext.SyntacticError](outer.Err); ok {
			err = &jsontext.SyntacticError{
				ByteOffset: outer.ByteOffset + inner.ByteOffset, JSONPointer: outer.JSONPointer + inner.JSONPointer, Err: inner.Err,
			}
		}
	}
	fault := jsonx.Explain(err)
	return positioned(invalid(fault.Path, "%s", fault.Problem), data, fault.Offset)
}

// positioned adds the line and the column, and shortens what quotes the request at length.
func positioned(err *Error, data []byte, offset int) *Error {
	err.Path = textx.Excerpt(err.Path, 300)
	err.Message = textx.Excerpt(err.Message, 500) + " (" + textx.Position(data, offset) + ")"
	return err
}

// firstFault runs those of a Client's checks that need no provider, while the
// text is still at hand to give a line and a column.
func (r Request) firstFault(limits Limits) *Error {
	if path, problem := r.misspelling(); path != "" {
		return invalid(path, "%s", problem)
	}
	if err := r.checkSettings(); err != nil {
		return err
	}
	if err := r.checkTools(); err != nil {
		return err
	}
	for i := range r.Files {
		if err := r.Files[i].base64Fault(limits, fmt.Sprintf("files[%d]", i)); err != nil {
			return err
		}
	}
	return r.File.base64Fault(limits, "file")
}

func (f *File) base64Fault(limits Limits, path string) *Error {
	if f == nil || f.Base64 == "" {
		return nil
	}
	if _, err := media.Standard(f.Base64); err == nil { // spares decoding it twice
		return nil
	}
	_, err := f.loaded(limits, path, new(warnings))
	return err
}

// locate returns the offset of the value at a path such as messages[0].role, in
// any spelling that ParseRequest takes, or of the nearest value that encloses it.
func locate(data []byte, path string) int {
	at := jsonx.Value(data)
	for step := range strings.FieldsFuncSeq(path, func(r rune) bool { return r == '.' || r == '[' || r == ']' }) {
		if next := child(at, step); next != nil {
			at = next
		} else if next := child(child(at, "function"), step); next != nil {
			at = next
		}
	}
	return cap(data) - cap(at)
}

func child(parent jsonx.Value, step string) jsonx.Value {
	for key, value := range parent.Members() {
		if foldKey(key) == foldKey(step) {
			return value
		}
	}
	for i, item := range parent.Items() {
		if strconv.Itoa(i) == step {
			return item
		}
	}
	return nil
}

var keySeparators = strings.NewReplacer("_", "", "-", "")

func foldKey(key string) string {
	if key = strings.ToLower(keySeparators.Replace(key)); key == "maxoutputtokens" || key == "maxcompletiontokens" {
		return "maxtokens"
	}
	return key
}
