package eval

import (
	"bytes"
	"fmt"
	"unicode/utf8"

	"github.com/agx-framework/agx"
	"github.com/agx-framework/agx/internal/errs"
	"github.com/agx-framework/agx/internal/jsonx"
	"github.com/agx-framework/agx/internal/limit"
	"github.com/agx-framework/agx/internal/textx"
	"github.com/agx-framework/agx/internal/yamlx"
)

// fileDocument is a file in YAML or JSON.
type fileDocument struct {
	root fileNode
	// locate gives the file and the line to an error whose Path is that of a node.
	locate func(error) error
}

func (r *fileReader) document(data []byte) (fileDocument, error) {
	if r.extension() == ".json" {
		return r.jsonDocument(textx.DocumentToUTF8(data))
	}
	if len(data) > yamlx.MaxBytes { // its parser takes a hundred times as much memory
		const format = "YAML is limited to %s; keep the cases in a .jsonl or .csv file, and attachments in their own"
		return fileDocument{}, errs.Invalid(r.path, format, textx.Size(yamlx.MaxBytes))
	}
	doc, spelt, err := yamlx.ParseSpelt(r.path, data)
	if err != nil {
		return fileDocument{}, err
	}
	if err := checkFileDepth(doc.JSON); err != nil {
		return fileDocument{}, fileError(r.path, err)
	}
	return fileDocument{root: fileNode{value: doc.JSON, spelt: spelt}, locate: doc.Locate}, nil
}

// jsonDocument does without the YAML parser, so that the file can be large.
func (r *fileReader) jsonDocument(data []byte) (fileDocument, error) {
	place := func(offset int) string {
		before := data[:min(offset, len(data))]
		column := utf8.RuneCount(before[bytes.LastIndexByte(before, '\n')+1:]) + 1
		return fmt.Sprintf("%s:%d:%d", r.path, bytes.Count(before, []byte("\n"))+1, column)
	}
	root, offset, err := parseFileJSON(data)
	if err != nil {
		return fileDocument{}, fileError(place(offset), err)
	}
	locate := func(err error) error { return fileError(place(jsonx.Locate(data, agx.AsError(err).Path)), err) }
	return fileDocument{root: root, locate: locate}, nil
}

// parseFileJSON checks a text that is to be one value, with no key twice. With an error, it returns where that is.
func parseFileJSON(text []byte) (root fileNode, offset int, err error) {
	if at := textx.FirstInvalid(text); at >= 0 {
		return fileNode{}, at, errs.Invalid("", "it is not UTF-8 or UTF-16; save the file as UTF-8")
	}
	if err := checkFileDepth(text); err != nil {
		return fileNode{}, 0, err
	}
	var value jsonx.Value
	if err := jsonx.UnmarshalStrict(text, &value); err != nil {
		fault := jsonx.Explain(err)
		return fileNode{}, fault.Offset, errs.Invalid(fault.Path, "it is not valid JSON: %s", fault.Problem)
	}
	return fileNode{value: value, spelt: value}, 0, nil
}

func checkFileDepth(value jsonx.Value) error {
	if depth, _ := value.Measure(); depth > limit.Depth {
		return errs.Invalid("", "it is nested deeper than the limit of %d", limit.Depth)
	}
	return nil
}
