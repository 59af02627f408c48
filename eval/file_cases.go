package eval

import (
	"bytes"
	"errors"
	"fmt"
	"io"

	"github.com/agx-framework/agx/internal/errs"
	"github.com/agx-framework/agx/internal/textfile"
	"github.com/agx-framework/agx/internal/textx"
)

// namedCases reads the file of cases that a node of the suite names.
func (r *fileReader) namedCases(doc fileDocument, n fileNode) ([]Case, error) {
	other := newFileReader(r.resolve(n.spelling()))
	extension := other.extension()
	if other.rowFormat() == nil && extension != ".json" && extension != ".yaml" && extension != ".yml" {
		return nil, doc.locate(n.mismatch("a list, or the name of a .jsonl, .csv, .tsv, .json or .yaml file"))
	}
	data, err := readFileBytes(other.path)
	if err != nil {
		return nil, doc.locate(fileError(n.path, err))
	}
	return other.caseFile(data)
}

// rowFormat returns what adds the cases of a file that has one on each line or row, or nil for any other file.
func (r *fileReader) rowFormat() func(io.Reader) error {
	switch r.extension() {
	case ".jsonl", ".ndjson":
		return r.addLines
	case ".csv", ".tsv":
		return r.addRows
	}
	return nil
}

// caseFile reads a file that holds only cases.
func (r *fileReader) caseFile(data []byte) ([]Case, error) {
	add := r.rowFormat()
	if add == nil {
		doc, err := r.document(data)
		if err != nil {
			return nil, err
		}
		return r.listedCases(doc, doc.root)
	}

	if err := add(bytes.NewReader(data)); err != nil {
		return nil, err
	}
	if len(r.cases) == 0 {
		return nil, errs.Invalid(r.path, "there are no cases")
	}
	return r.cases, nil
}

func (r *fileReader) listedCases(doc fileDocument, list fileNode) ([]Case, error) {
	if !list.isList() {
		return nil, doc.locate(list.mismatch("a list of cases"))
	}
	items, err := list.items()
	if err != nil {
		return nil, doc.locate(err)
	}
	if len(items) == 0 {
		return nil, doc.locate(list.refuse("there are no cases"))
	}
	for _, item := range items {
		if err := r.addNode(item); err != nil {
			return nil, doc.locate(err)
		}
	}
	return r.cases, nil
}

func (r *fileReader) addLines(in io.Reader) error {
	lines := textfile.NewReader(in, maxFileBytes)
	for {
		line, err := lines.Next()
		if errors.Is(err, io.EOF) {
			return nil
		}
		if err != nil {
			return fileError(r.path, err)
		}
		if line.IsBlank() {
			continue
		}
		if err := r.addLine(line); err != nil {
			return r.onLine(line.Number, err)
		}
	}
}

func (r *fileReader) addLine(line textfile.Line) error {
	if line.Err != nil {
		return line.Err
	}
	text := bytes.TrimSpace(bytes.TrimLeft(line.Text, "\uFEFF")) // each of the files that were joined may have had one
	if text[0] == '[' || string(text) == "{" {
		return errs.Invalid("", "each case must be whole on a line of its own; a list of them goes in a .json file")
	}
	n, _, err := parseFileJSON(text)
	if err != nil {
		return err
	}
	return r.addNode(n)
}

func (r *fileReader) onLine(number int, err error) error {
	return fileError(fmt.Sprintf("%s:%d", r.path, number), err)
}

func (r *fileReader) addNode(n fileNode) error {
	c, err := r.oneCase(n)
	if err != nil {
		return err
	}
	return r.add(n.path, c)
}

// add checks what holds for a case in any format. The path is for errors.
func (r *fileReader) add(path string, c Case) error {
	hasHistory := c.Request != nil && len(c.Request.Messages)+len(c.Request.Files) > 0
	switch {
	case len(r.cases) == maxFileItems:
		return errs.Invalid(path, "there are more than %d cases", maxFileItems)
	case textx.Blank(c.Prompt) && !hasHistory:
		return errs.Invalid(path, "the case has no prompt and no messages")
	case c.Name != "" && r.caseNames[c.Name]:
		return errs.Invalid(path, "two cases are named %q", textx.Excerpt(c.Name, maxShownInFile))
	}
	r.caseNames[c.Name] = true
	r.cases = append(r.cases, c)
	return nil
}
