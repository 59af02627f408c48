package server

import (
	_ "embed" // for openAPISource
	"io/fs"
	"net/http"
	"regexp"
	"strings"
	"sync"

	"github.com/agx-framework/agx/internal/jsonx"
	"github.com/agx-framework/agx/spec"
)

// openAPISource holds the paths and the server's own shapes.
//
//go:embed openapi.json
var openAPISource []byte

// openAPI adds the format's schemas, so that the document refers to nothing outside
// itself. request.schema.json becomes "request", and its $defs/file "request.file".
var openAPI = sync.OnceValues(func() (jsonx.Value, error) {
	const suffix = ".schema.json"
	files, err := fs.Glob(spec.Files, "*"+suffix)
	if err != nil {
		return nil, err
	}
	document := jsonx.Value(openAPISource)
	schemas := document.Get("components").Get("schemas")
	for _, file := range files {
		text, err := spec.Files.ReadFile(file)
		if err != nil {
			return nil, err
		}
		name := strings.TrimSuffix(file, suffix)
		schema := pointAtComponents(text, name)
		schemas = schemas.With(name, schema.Without("$schema", "$defs"))
		for part, definition := range schema.Get("$defs").Members() {
			schemas = schemas.With(name+"."+part, definition)
		}
	}
	return jsonx.Indent(document.With("components", document.Get("components").With("schemas", schemas))), nil
})

func pointAtComponents(schema []byte, own string) jsonx.Value {
	reference := regexp.MustCompile(`"\$ref":\s*"(?:(\w+)\.schema\.json)?(?:#/\$defs/(\w+))?"`)
	return reference.ReplaceAllFunc(schema, func(found []byte) []byte {
		match, name := reference.FindSubmatch(found), own
		if match[1] != nil {
			name = string(match[1])
		}
		if match[2] != nil {
			name += "." + string(match[2])
		}
		return []byte(`"$ref":"#/components/schemas/` + name + `"`)
	})
}

func (s *Server) serveOpenAPI(x *exchange) error {
	document, err := openAPI()
	if err == nil {
		x.write(http.StatusOK, "application/json", document)
	}
	return err
}
