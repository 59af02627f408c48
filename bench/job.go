package main

import (
	"encoding/base64"
	"encoding/json"
	"fmt"
	"strings"
)

// job is what every client is asked to do, in the terms of none of them.
type job struct {
	turns []turn
	tools []tool
	// images are PNG files, which go with the first turn.
	images [][]byte
	// batches holds texts to embed, in the batches that the API allows. A job that has them has nothing else.
	batches [][]string
	stream  bool
}

// The roles of a turn.
const (
	roleUser      = "user"
	roleAssistant = "assistant"
	roleTool      = "tool"
)

// turn is one message: a text, an assistant's tool call, or a tool's result.
type turn struct {
	role string
	text string
	// callID pairs a tool call with its result.
	callID string
	// toolName and arguments are set only in a tool call.
	toolName  string
	arguments string
}

func (t turn) isToolCall() bool {
	return t.toolName != ""
}

// tool is the definition of a function that the model may call.
type tool struct {
	name        string
	description string
	// schema is the JSON Schema of its arguments.
	schema string
}

// decodeSchema is for the SDKs, which take a schema as Go values.
func (t tool) decodeSchema(into any) error {
	if err := json.Unmarshal([]byte(t.schema), into); err != nil {
		return fmt.Errorf("the schema of %s: %w", t.name, err)
	}
	return nil
}

func dataURL(image []byte) string {
	return "data:image/png;base64," + base64.StdEncoding.EncodeToString(image)
}

// result is what a client made of the replies to a job. It is comparable, so that every timed call can be checked.
type result struct {
	text string
	// arguments joins those of all tool calls.
	arguments string
	// vectors counts the embeddings, and lastValue is the last number of the last.
	vectors   int
	lastValue float32
}

// assembly builds a result from a stream's deltas. Every peer uses it, so that none pays for more than the text and
// the arguments. anthropic-sdk-go's own Accumulate would take quadratic time.
type assembly struct {
	text      strings.Builder
	arguments strings.Builder
}

func (a *assembly) result() result {
	return result{text: a.text.String(), arguments: a.arguments.String()}
}
