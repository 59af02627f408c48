package server

import (
	"bytes"
	"net/http"
	"net/url"
	"reflect"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"

	"github.com/santhosh-tekuri/jsonschema/v6"

	"github.com/agx-framework/agx"
	"github.com/agx-framework/agx/agent"
	"github.com/agx-framework/agx/internal/check"
	"github.com/agx-framework/agx/internal/httpapi"
	"github.com/agx-framework/agx/internal/jsonx"
	"github.com/agx-framework/agx/internal/testkit"
	"github.com/agx-framework/agx/store"
)

var (
	compiling sync.Mutex
	compiler  = sync.OnceValues(func() (*jsonschema.Compiler, error) {
		document, err := openAPI()
		if err != nil {
			return nil, err
		}
		parsed, err := jsonschema.UnmarshalJSON(bytes.NewReader(document))
		if err != nil {
			return nil, err
		}
		c := jsonschema.NewCompiler()
		c.AssertFormat()
		return c, c.AddResource("agx:///openapi.json", parsed)
	})
)

// lookUp returns a place in the document, given as a JSON pointer.
func lookUp(t *testing.T, pointer string) jsonx.Value {
	value, err := openAPI()
	check.NoError(t, err)
	for _, step := range strings.Split(pointer, "/")[1:] {
		value = value.Get(strings.ReplaceAll(step, "~1", "/"))
	}
	return value
}

func schemaAt(t *testing.T, pointer string) *jsonschema.Schema {
	t.Helper()
	compiling.Lock()
	defer compiling.Unlock()
	c, err := compiler()
	check.NoError(t, err)
	schema, err := c.Compile("agx:///openapi.json" + pointer)
	check.NoError(t, err)
	return schema
}

func pointerTo(pattern string) string {
	method, path, _ := strings.Cut(pattern, " ")
	return "#/paths/" + strings.ReplaceAll(path, "/", "~1") + "/" + strings.ToLower(method)
}

// errorResponse is the place of the reply that every error has.
const errorResponse = "#/components/responses/Failure"

// validator returns the check for a reply's body, or for each of its events.
func (c caller) validator(method, path string, a *answer) func([]byte) {
	t := c.t
	t.Helper()
	address, err := url.Parse(path)
	check.NoError(t, err)
	_, pattern := c.server.mux.Handler(&http.Request{Method: method, URL: address})

	var schema *jsonschema.Schema
	switch {
	case a.status >= 400:
		schema = schemaOfReply(a, errorResponse)
	case pattern == catchAll || method == http.MethodHead: // a preflight, the viewer, or no body at all
		return func([]byte) {}
	case strings.Contains(pattern, " /viewer/"): // they are no part of the API
	default:
		schema = schemaOfReply(a, pointerTo(pattern)+"/responses/"+strconv.Itoa(a.status))
	}

	return func(data []byte) {
		t.Helper()
		check.Lacks(t, data, testkit.Key)
		if schema == nil {
			return
		}
		value, err := jsonschema.UnmarshalJSON(bytes.NewReader(data))
		if err == nil {
			err = schema.Validate(value)
		}
		if err != nil {
			t.Errorf("%s does not fit the document: %v\n%.1000s", a.asked, err, data)
		}
	}
}

// schemaOfReply checks that the document has a reply at a pointer, with the answer's type. It returns the schema of
// the body or of an event, or nil for a type that has none.
func schemaOfReply(a *answer, pointer string) *jsonschema.Schema {
	t := a.t
	t.Helper()
	if shared := lookUp(t, pointer).Get("$ref"); shared != nil {
		pointer = shared.Text()
	}
	response := lookUp(t, pointer)

	mediaType, _, _ := strings.Cut(a.header.Get("Content-Type"), ";")
	content := response.Get("content")
	hasType := mediaType == "" || content.Get(mediaType) != nil || content.Get("*/*") != nil
	if response == nil || !hasType {
		t.Fatalf("%s: the document has no reply %d of type %q", a.asked, a.status, mediaType)
	}

	switch mediaType {
	case "application/json":
		return schemaAt(t, pointer+"/content/application~1json/schema")
	case "text/event-stream":
		return schemaAt(t, pointer+"/content/text~1event-stream/x-event")
	}
	return nil
}

func TestDocumentHasExactlyTheRoutes(t *testing.T) {
	r := newRig(t)
	document := r.get("/openapi.json").want(200)
	check.Equal(t, "version", document.Get("openapi").Text(), "3.1.0")

	routed := map[string]string{}
	for _, rt := range r.server.routes() {
		routed[rt.Pattern] = rt.Needs
	}
	documented := map[string]string{}
	for path, operations := range document.Get("paths").Members() {
		for method, operation := range operations.Members() {
			documented[strings.ToUpper(method)+" "+path] = needsOf(operation)
			check.Equal(t, path+": errors", operation.Get("responses").Get("default").Get("$ref").Text(), errorResponse)
		}
	}
	check.Equal(t, "routes and their scopes", documented, routed)
}

// needsOf returns what an operation of the document needs, in a route's terms.
func needsOf(operation jsonx.Value) string {
	scopes := operation.Get("security").First().Get("key")
	switch {
	case scopes == nil:
		return httpapi.Public
	case scopes.First() == nil:
		return httpapi.AnyKey
	}
	return scopes.First().Text()
}

func TestDocumentRefersOnlyToItself(t *testing.T) {
	references := regexp.MustCompile(`"\$ref":\s*"([^"]*)"`).FindAllSubmatch(lookUp(t, "#"), -1)
	if len(references) <= 100 {
		t.Errorf("only %d references were found", len(references))
	}
	for _, match := range references {
		if pointer := string(match[1]); !strings.HasPrefix(pointer, "#/components/") || lookUp(t, pointer) == nil {
			t.Errorf("%s leads nowhere", pointer)
		}
	}
	for name := range lookUp(t, "#/components/schemas").Members() {
		schemaAt(t, "#/components/schemas/"+name)
	}
}

// The schemas allow unknown keys, so validation alone would miss a new field.
func TestDocumentHasEveryField(t *testing.T) {
	for name, shape := range map[string]reflect.Type{
		"Failure":        reflect.TypeFor[httpapi.ErrorBody](),
		"Preview":        reflect.TypeFor[agx.WireRequest](),
		"Model":          reflect.TypeFor[agx.ModelInfo](),
		"Price":          reflect.TypeFor[agx.Price](),
		"Page":           reflect.TypeFor[store.Page](),
		"Conversation":   reflect.TypeFor[store.Conversation](),
		"Call":           reflect.TypeFor[store.Call](),
		"UsageRow":       reflect.TypeFor[store.UsageRow](),
		"UsageReport":    reflect.TypeFor[store.UsageReport](),
		"RunInput":       reflect.TypeFor[agent.Input](),
		"RunMessage":     reflect.TypeFor[agent.Message](),
		"Key":            reflect.TypeFor[store.Key](),
		"CreatedKey":     reflect.TypeFor[createdKey](),
		"KeyLimits":      reflect.TypeFor[keyLimits](),
		"KeyRequest":     reflect.TypeFor[keyRequest](),
		"UserKeyRequest": reflect.TypeFor[userKeyRequest](),
		"UserKey":        reflect.TypeFor[userKey](),
		"Run":            reflect.TypeFor[agent.Run](),
		"Waiting":        reflect.TypeFor[agent.Waiting](),
		"RunEventInfo":   reflect.TypeFor[agent.EventInfo](),
		"BulkResult":     reflect.TypeFor[agent.BulkResult](),
		"Route":          reflect.TypeFor[agent.Route](),
		"Attempt":        reflect.TypeFor[agent.Attempt](),
	} {
		var fields, properties []string
		for _, f := range reflect.VisibleFields(shape) {
			if key, _, _ := strings.Cut(f.Tag.Get("json"), ","); key != "" && key != "-" {
				fields = append(fields, key)
			}
		}

		schema := lookUp(t, "#/components/schemas/"+name)
		parts := []jsonx.Value{schema}
		if base := schema.Get("allOf").First(); base != nil {
			parts = append(parts, lookUp(t, base.Get("$ref").Text()))
		}
		for _, part := range parts {
			for key := range part.Get("properties").Members() {
				properties = append(properties, key)
			}
		}

		slices.Sort(fields)
		slices.Sort(properties)
		check.Equal(t, name, properties, fields)
	}
}
