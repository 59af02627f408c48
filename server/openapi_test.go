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

	"github.com/google/go-cmp/cmp"
	"github.com/santhosh-tekuri/jsonschema/v6"

	"github.com/agx-framework/agx"
	"github.com/agx-framework/agx/agent"
	"github.com/agx-framework/agx/internal/check"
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

// checker returns the check for a reply's body, or for each of its events.
func (c caller) checker(method, path string, a *answer) func([]byte) {
	t := c.t
	t.Helper()
	address, err := url.Parse(path)
	check.NoError(t, err)
	_, pattern := c.server.mux.Handler(&http.Request{Method: method, URL: address})
	pointer := pointerTo(pattern) + "/responses/" + strconv.Itoa(a.status)
	if a.status >= 400 {
		pointer = "#/components/responses/Failure"
	} else if pattern == "/" || method == http.MethodHead { // a preflight, or the viewer
		return func([]byte) {}
	}
	response := lookUp(t, pointer)
	if shared := response.Get("$ref"); shared != nil {
		pointer, response = shared.Text(), lookUp(t, shared.Text())
	}
	mediaType, _, _ := strings.Cut(a.header.Get("Content-Type"), ";")
	if content := response.Get("content"); response == nil || (mediaType != "" && content.Get(mediaType) == nil && content.Get("*/*") == nil) {
		t.Fatalf("%s: the document has no reply %d of type %q", a.asked, a.status, mediaType)
	}
	var schema *jsonschema.Schema
	if key := map[string]string{"application/json": "schema", "text/event-stream": "x-event"}[mediaType]; key != "" {
		schema = schemaAt(t, pointer+"/content/"+strings.ReplaceAll(mediaType, "/", "~1")+"/"+key)
	}
	return func(data []byte) {
		t.Helper()
		if bytes.Contains(data, []byte(testkit.Key)) {
			t.Errorf("%s gave away the provider's key: %s", a.asked, data)
		}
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

func TestDocumentHasExactlyTheRoutes(t *testing.T) {
	r := newRig(t)
	document := r.get("/openapi.json").want(200)
	check.Equal(t, "version", document.Get("openapi").Text(), "3.1.0")
	routed, documented := map[string]string{}, map[string]string{}
	for _, rt := range r.server.routes() {
		routed[rt.pattern] = rt.needs
	}
	for path, operations := range document.Get("paths").Members() {
		for method, operation := range operations.Members() {
			needs := public
			if key := operation.Get("security").First().Get("key"); key.First() != nil {
				needs = key.First().Text()
			} else if key != nil {
				needs = anyKey
			}
			documented[strings.ToUpper(method)+" "+path] = needs
			check.Equal(t, path+": errors", operation.Get("responses").Get("default").Get("$ref").Text(), "#/components/responses/Failure")
		}
	}
	check.Equal(t, "routes and their scopes", cmp.Diff(routed, documented), "")
}

func TestDocumentRefersOnlyToItself(t *testing.T) {
	references := regexp.MustCompile(`"\$ref":\s*"([^"]*)"`).FindAllSubmatch(lookUp(t, "#"), -1)
	check.Equal(t, "has references", len(references) > 100, true)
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
		"Failure": reflect.TypeFor[failure](), "Preview": reflect.TypeFor[agx.WireRequest](), "Model": reflect.TypeFor[agx.ModelInfo](),
		"Price": reflect.TypeFor[agx.Price](), "Page": reflect.TypeFor[store.Page](), "Conversation": reflect.TypeFor[store.Conversation](),
		"Call": reflect.TypeFor[store.Call](), "UsageRow": reflect.TypeFor[store.UsageRow](), "UsageReport": reflect.TypeFor[store.UsageReport](),
		"RunInput": reflect.TypeFor[agent.Input](), "Run": reflect.TypeFor[agent.Run](), "Waiting": reflect.TypeFor[agent.Waiting](),
		"RunEvent": reflect.TypeFor[agent.EventInfo](), "Route": reflect.TypeFor[agent.Route](), "Attempt": reflect.TypeFor[agent.Attempt](),
	} {
		var fields, properties []string
		for _, f := range reflect.VisibleFields(shape) {
			if key, _, _ := strings.Cut(f.Tag.Get("json"), ","); key != "" && key != "-" {
				fields = append(fields, key)
			}
		}
		schema := lookUp(t, "#/components/schemas/"+name)
		parts := []jsonx.Value{schema}
		if base := schema.Get("allOf").First(); base != nil && name != "RunEvent" {
			parts = append(parts, lookUp(t, base.Get("$ref").Text()))
		}
		for _, part := range parts {
			for key := range part.Get("properties").Members() {
				properties = append(properties, key)
			}
		}
		slices.Sort(fields)
		slices.Sort(properties)
		check.Equal(t, name, cmp.Diff(fields, properties), "")
	}
}
