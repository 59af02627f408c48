package spec_test

import (
	"bytes"
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/santhosh-tekuri/jsonschema/v6"

	"github.com/agx-framework/agx"
	"github.com/agx-framework/agx/agxtest"
	"github.com/agx-framework/agx/internal/check"
	"github.com/agx-framework/agx/internal/jsonx"
	"github.com/agx-framework/agx/internal/testkit"
	"github.com/agx-framework/agx/spec"
)

// embedded loads the schemas that refer to each other from spec.Files.
type embedded struct{}

func (embedded) Load(address string) (any, error) {
	data, err := spec.Files.ReadFile(strings.TrimPrefix(address, "spec:///"))
	if err != nil {
		return nil, err
	}
	return jsonschema.UnmarshalJSON(bytes.NewReader(data))
}

var compiler = jsonschema.NewCompiler()

func init() { compiler.UseLoader(embedded{}) }

func validate(t *testing.T, name string, data []byte) error {
	t.Helper()
	schema, err := compiler.Compile("spec:///" + name + ".schema.json")
	check.NoError(t, err)
	document, err := jsonschema.UnmarshalJSON(bytes.NewReader(data))
	check.NoError(t, err)
	return schema.Validate(document)
}

func marshal[T any](t *testing.T, value T) jsonx.Value {
	t.Helper()
	data, err := json.Marshal(value)
	check.NoError(t, err)
	return data
}

func mustFit[T any](t *testing.T, name string, value T) {
	t.Helper()
	if err := validate(t, name, marshal(t, value)); err != nil {
		t.Errorf("%s\ndoes not fit the %s schema: %v", marshal(t, value), name, err)
	}
}

func keys(object jsonx.Value) (names []string) {
	for name := range object.Members() {
		names = append(names, name)
	}
	return names
}

func sorted(names []string) []string { return slices.Sorted(slices.Values(names)) }

func propertiesAt(t *testing.T, place string) jsonx.Value {
	t.Helper()
	steps := strings.Fields(place)
	data, err := spec.Files.ReadFile(steps[0] + ".schema.json")
	check.NoError(t, err)

	schema := jsonx.Value(data)
	for _, step := range steps[1:] {
		schema = schema.Get(step)
	}
	return schema.Get("properties")
}

func TestSchemasAndGoTypesHaveTheSameKeys(t *testing.T) {
	event := marshal(t, agx.Event{Error: &agx.Error{
		Path: "p", Provider: "p", Model: "m", Status: 1, Code: "c", RequestID: "r", Retryable: true, RetryAfter: 1e9,
	}})
	// A place is a schema's name, and then the keys that lead to an object in it.
	for place, want := range map[string][]string{
		"request":                       append(jsonx.KeysOf[agx.Request](), "streamCallback"),
		"request $defs file":            jsonx.KeysOf[agx.File](),
		"request $defs tool":            append(jsonx.KeysOf[agx.Tool](), "type"),
		"request $defs reasoning":       jsonx.KeysOf[agx.Reasoning](),
		"request $defs cache":           jsonx.KeysOf[agx.Cache](),
		"request $defs image":           jsonx.KeysOf[agx.ImageOptions](),
		"message":                       jsonx.KeysOf[agx.Message](),
		"message $defs knownPart":       jsonx.KeysOf[agx.Part](),
		"message $defs origin":          jsonx.KeysOf[agx.Origin](),
		"message $defs segment":         jsonx.KeysOf[agx.Segment](),
		"response $defs response":       append(jsonx.KeysOf[agx.Response](), "model"),
		"response $defs usage":          jsonx.KeysOf[agx.Usage](),
		"response $defs responseObject": jsonx.KeysOf[agx.ResponseObject](),
		"response $defs warning":        jsonx.KeysOf[agx.Warning](),
		"response $defs cost":           jsonx.KeysOf[agx.Cost](),
		"event":                         keys(event),
		"event properties indexes":      keys(event.Get("indexes")),
		"event $defs error":             keys(event.Get("error")),
	} {
		properties := propertiesAt(t, place)
		check.Equal(t, "the keys of "+place, sorted(keys(properties)), sorted(want))
		for name, property := range properties.Members() {
			if property.Get("description") == nil && property.Get("$ref") == nil {
				t.Errorf("%s: %s has no description", place, name)
			}
		}
	}
}

func TestReferenceExamplesFit(t *testing.T) {
	paths, err := filepath.Glob(testkit.Shared(t, "spec/*.json"))
	check.NoError(t, err)
	check.Equal(t, "examples", len(paths), 14)

	for _, path := range paths {
		data, err := os.ReadFile(path)
		check.NoError(t, err)
		name, _, _ := strings.Cut(filepath.Base(path), "-")
		mustFit(t, name, json.RawMessage(data))
	}
}

var hello = []agx.Message{agx.User("Hello")}

func TestSimulatedExchangesFit(t *testing.T) {
	simulator := agxtest.NewSimulator(agxtest.SimulatorOptions{})
	client := testkit.Client(t, simulator.Client().Transport)
	audio := &agx.File{Name: "a.mp3", Data: append([]byte("ID3\x04"), make([]byte, 2000)...)}
	requests := []agx.Request{
		{Model: "text-embedding-3-small", Input: []string{"a", "b"}},
		{Model: "whisper-1", File: audio, ResponseFormat: "verbose_json"},
		{Model: "gpt-image-1", Type: agx.TypeImage, Messages: hello},
	}
	for _, model := range testkit.Models {
		requests = append(requests,
			agx.Request{Model: model, Messages: hello, Reasoning: &agx.Reasoning{Effort: "low"}, Temperature: new(0.5)},
			agx.Request{Model: model, Messages: hello, Schema: json.RawMessage(`{"type":"array","items":{"type":"string"}}`)},
			agx.Request{Model: model, Messages: hello, Tools: []agx.Tool{{Name: "look"}}})
	}

	for _, req := range requests {
		mustFit(t, "request", req)
		res, err := client.Do(t.Context(), &req)
		check.NoError(t, err)
		mustFit(t, "response", res)
		for ev, err := range client.Stream(t.Context(), &req) {
			check.NoError(t, err)
			mustFit(t, "event", ev)
		}
	}
}

func TestEventsOfACutStreamFit(t *testing.T) {
	simulator := agxtest.NewSimulator(agxtest.SimulatorOptions{})
	client := testkit.Client(t, simulator.Client().Transport)
	for _, model := range testkit.Models {
		simulator.Inject(agxtest.Fault{Break: agxtest.BreakEOF, After: 6})
		var last error
		for ev, err := range client.Stream(t.Context(), &agx.Request{Model: model, Messages: hello}) {
			mustFit(t, "event", ev)
			last = err
		}
		check.ErrorIs(t, last, agx.KindCutStream)
	}
}

func TestWhatIsUnknownFitsAndWhatIsWrongDoesNot(t *testing.T) {
	for _, c := range []struct {
		schema, text string
		fits         bool
	}{
		{"message", `{"role":"user","content":[{"type":"video","text":5}],"new":1}`, true},
		{"request", `{"input":"a","new":1}`, true},
		{"message", `{"role":"robot","content":[]}`, false},
		{"message", `{"role":"user","content":[{"type":"text"}]}`, false},
		{"request", `{"model":"m"}`, false},
		{"response", `{"messages":[],"usage":{"input_tokens":1}}`, false},
		{"event", `{"eventName":"stream.error","indexes":{"outputIndex":0,"contentIndex":0},"response":{"messages":[]}}`, false},
	} {
		if err := validate(t, c.schema, []byte(c.text)); (err == nil) != c.fits {
			t.Errorf("%s: fits should be %v, got %v", c.text, c.fits, err)
		}
	}
}
