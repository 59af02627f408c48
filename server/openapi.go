package server

import (
	_ "embed" // for openAPISource
	"io/fs"
	"net/http"
	"regexp"
	"strings"
	"sync"

	"github.com/agx-framework/agx/internal/httpapi"
	"github.com/agx-framework/agx/internal/jsonx"
	"github.com/agx-framework/agx/spec"
)

// openAPISource holds the paths and the server's own shapes. Those of AGX's format are in package spec.
//
//go:embed openapi.json
var openAPISource []byte

// openAPIUnions holds parts, replies and events as unions, from which a generator makes precise types. Package spec
// has one wide schema for each, and those give way to the ones here that have the same names.
//
// A union's arm for what is unknown declares no properties. A validator then still accepts a later version's part or
// event, and in TypeScript the arm drops out when the union is narrowed.
//
//go:embed openapi_unions.json
var openAPIUnions []byte

// openAPI returns the document that is served, which is built on first use.
var openAPI = sync.OnceValues(buildOpenAPI)

func (s *Server) serveOpenAPI(x *httpapi.Exchange) error {
	document, err := openAPI()
	if err != nil {
		return err
	}
	x.Reply(http.StatusOK, "application/json", document)
	return nil
}

// buildOpenAPI adds the format's schemas to the source's components, so that the document refers to nothing outside
// itself. request.schema.json becomes the component "request", and its $defs/file becomes "request.file".
func buildOpenAPI() (jsonx.Value, error) {
	const suffix = ".schema.json"
	files, err := fs.Glob(spec.Files, "*"+suffix)
	if err != nil {
		return nil, err
	}

	document := jsonx.Value(openAPISource)
	components := document.Get("components")
	schemas := components.Get("schemas")
	for _, file := range files {
		text, err := spec.Files.ReadFile(file)
		if err != nil {
			return nil, err
		}
		name := strings.TrimSuffix(file, suffix)
		schema := pointAtComponents(text, name)

		schemas = schemas.With(name, schema.Without("$schema", "$defs"))
		for definitionName, definition := range schema.Get("$defs").Members() {
			schemas = schemas.With(name+"."+definitionName, definition)
		}
	}

	for name, schema := range jsonx.Value(openAPIUnions).Members() {
		schemas = schemas.With(name, schema)
	}

	components = components.With("schemas", schemas)
	return jsonx.Indent(document.With("components", components)), nil
}

// pointAtComponents rewrites the references in the schema with a name, so that each leads to a component.
func pointAtComponents(schema []byte, ownName string) jsonx.Value {
	// A reference names a file, a definition in its own file, or both.
	reference := regexp.MustCompile(`"\$ref":\s*"(?:(\w+)\.schema\.json)?(?:#/\$defs/(\w+))?"`)

	return reference.ReplaceAllFunc(schema, func(found []byte) []byte {
		match := reference.FindSubmatch(found)
		file, definition := match[1], match[2]

		component := ownName
		if file != nil {
			component = string(file)
		}
		if definition != nil {
			component += "." + string(definition)
		}
		return []byte(`"$ref":"#/components/schemas/` + component + `"`)
	})
}
