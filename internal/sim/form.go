package sim

import (
	"bytes"
	"errors"
	"io"
	"mime"
	"mime/multipart"
	"strings"

	"github.com/agx-framework/agx/internal/sim/tree"
)

// form is a multipart request. Its fields are a JSON object, so that the same
// checks serve both encodings. Names lose their trailing brackets.
type form struct {
	fields *tree.Node
	files  map[string][]upload
}

// upload is a file in a form.
type upload struct {
	name        string
	contentType string
	data        []byte
}

// parseForm reads a multipart body, which must have at least one part.
func (c *checker) parseForm(req Request) form {
	f := form{fields: tree.New(tree.Object), files: map[string][]upload{}}
	err := f.read(req)
	isEmpty := len(f.files) == 0 && len(f.fields.Members()) == 0
	if err != nil || isEmpty {
		c.refuse("Could not parse multipart form")
	}
	return f
}

func (f form) read(req Request) error {
	_, params, _ := mime.ParseMediaType(req.Header.Get("Content-Type")) // with no boundary, NextPart fails
	reader := multipart.NewReader(bytes.NewReader(req.Body), params["boundary"])
	for {
		part, err := reader.NextPart()
		if errors.Is(err, io.EOF) {
			return nil
		}
		if err != nil {
			return err
		}

		data, err := io.ReadAll(part)
		if err != nil {
			return err
		}
		f.add(part, data)
	}
}

func (f form) add(part *multipart.Part, data []byte) {
	name := strings.TrimSuffix(part.FormName(), "[]")
	if part.FileName() == "" {
		f.fields.Add(name, fieldValue(name, data))
		return
	}
	file := upload{name: part.FileName(), contentType: part.Header.Get("Content-Type"), data: data}
	f.files[name] = append(f.files[name], file)
}

// fieldValue reads as JSON the fields that hold a number or a boolean. All others are strings, whatever they look like.
func fieldValue(name string, data []byte) *tree.Node {
	if among(name, "n stream temperature partial_images output_compression") {
		if value, err := tree.Parse(data); err == nil {
			return value
		}
	}
	return tree.Scalar(tree.String, string(data))
}

// values returns every value of a field that may be repeated.
func (f form) values(name string) []string {
	var all []string
	for _, field := range f.fields.Members() {
		if field.Key() == name {
			all = append(all, field.Str())
		}
	}
	return all
}
