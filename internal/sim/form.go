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

type upload struct {
	name        string
	contentType string
	data        []byte
}

func (c *checker) parseForm(req Request) form {
	f := form{fields: tree.New(tree.Object), files: map[string][]upload{}}
	_, params, _ := mime.ParseMediaType(req.Header.Get("Content-Type"))
	reader := multipart.NewReader(bytes.NewReader(req.Body), params["boundary"])
	for {
		part, err := reader.NextPart()
		if errors.Is(err, io.EOF) && len(f.files)+len(f.fields.Members()) > 0 {
			return f
		}
		var data []byte
		if err == nil {
			data, err = io.ReadAll(part)
		}
		if err != nil {
			c.refuse("", "", "Could not parse multipart form")
			return f
		}
		name := strings.TrimSuffix(part.FormName(), "[]")
		if part.FileName() != "" {
			f.files[name] = append(f.files[name], upload{part.FileName(), part.Header.Get("Content-Type"), data})
		} else {
			f.fields.Add(name, fieldValue(name, data))
		}
	}
}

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
