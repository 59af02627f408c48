package server

import (
	"bytes"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/santhosh-tekuri/jsonschema/v6"

	"github.com/agx-framework/agx"
	"github.com/agx-framework/agx/internal/check"
	"github.com/agx-framework/agx/internal/jsonx"
)

const schemas = "#/components/schemas/"

func distinct(names []string) []string { return slices.Compact(slices.Sorted(slices.Values(names))) }

// allowedBy returns the strings of a schema's const or enum.
func allowedBy(schema jsonx.Value) (allowed []string) {
	if constant := schema.Get("const"); constant != nil {
		return []string{constant.Text()}
	}
	for _, value := range schema.Get("enum").Items() {
		allowed = append(allowed, value.Text())
	}
	return distinct(allowed)
}

// armsOf returns the keys that a union's arms have, and the values that they allow for one of those.
func armsOf(t *testing.T, union jsonx.Value, tag string) (keys, tags []string) {
	for _, arm := range union.Get("anyOf").Items() {
		properties := lookUp(t, arm.Get("$ref").Text()).Get("properties")
		for key := range properties.Members() {
			keys = append(keys, key)
		}
		tags = append(tags, allowedBy(properties.Get(tag))...)
	}
	return distinct(keys), distinct(tags)
}

// constantsOf returns the values of the exported constants of a type, from the record of the API.
func constantsOf(t *testing.T, typeName string) (values []string) {
	record, err := os.ReadFile("../api/go.txt")
	check.NoError(t, err)
	constant := regexp.MustCompile(`const \w+ (?:agx\.)?` + typeName + ` = "(.+)"`)
	for _, match := range constant.FindAllSubmatch(record, -1) {
		values = append(values, string(match[1]))
	}
	return distinct(values)
}

func TestUnionOfPartsHasEveryTypeAndKey(t *testing.T) {
	keys, types := armsOf(t, lookUp(t, schemas+"message.part"), "type")
	check.Equal(t, "the keys", keys, distinct(jsonx.KeysOf[agx.Part]()))
	check.Equal(t, "the types", types, constantsOf(t, "PartType"))
	check.Equal(t, "PartType", allowedBy(lookUp(t, schemas+"PartType")), types)
}

func TestUnionOfRepliesHasEveryKey(t *testing.T) {
	keys, _ := armsOf(t, lookUp(t, schemas+"response"), "role")
	want := slices.Concat(jsonx.KeysOf[agx.Response](), jsonx.KeysOf[agx.Message](), []string{"model"})
	check.Equal(t, "the keys", keys, distinct(want))
}

func TestUnionsOfEventsHaveEveryName(t *testing.T) {
	_, ofStreams := armsOf(t, lookUp(t, schemas+"event"), "eventName")
	check.Equal(t, "EventName", allowedBy(lookUp(t, schemas+"EventName")), ofStreams)

	var ofRuns []string
	for _, side := range lookUp(t, schemas+"RunEvent/allOf").Items() {
		_, names := armsOf(t, side, "eventName")
		ofRuns = append(ofRuns, names...)
	}
	check.Equal(t, "RunEventName", allowedBy(lookUp(t, schemas+"RunEventName")), ofRuns)

	want := append(constantsOf(t, "EventName"), "run.unknown")
	check.Equal(t, "the names", distinct(slices.Concat(ofStreams, ofRuns)), distinct(want))
}

func TestUnionsAcceptWhatIsUnknownAndNotWhatIsWrong(t *testing.T) {
	const rest = `"indexes":{"outputIndex":0,"contentIndex":0},"response":{"messages":[]},"run":"r","sequence":1}`
	for _, c := range []struct {
		schema, text string
		fits         bool
	}{
		{"message.part", `{"type":"video","text":5}`, true},
		{"message.part", `{"type":"text","text":"","new":1}`, true},
		{"message.part", `{"type":"text"}`, false},
		{"message.part", `{}`, false},
		{"event", `{"eventName":"stream.video.done",REST`, true},
		{"event", `{"eventName":"stream.text.delta",REST`, false},
		{"event", `{"eventName":"stream.error",REST`, false},
		{"RunEvent", `{"eventName":"run.dreamt",REST`, true},
		{"RunEvent", `{"eventName":"run.ended",REST`, false},
		{"response", `{"messages":[]}`, false},
	} {
		value, err := jsonschema.UnmarshalJSON(bytes.NewReader([]byte(strings.Replace(c.text, "REST", rest, 1))))
		check.NoError(t, err)
		check.Equal(t, c.text+" fits", schemaAt(t, schemas+c.schema).Validate(value) == nil, c.fits)
	}
}
