package main

import (
	"bytes"
	"strings"

	"github.com/go-json-experiment/json"
)

// The floor scans lines and decodes the least that gives the result, with a
// general JSON library. It builds no request and uses no HTTP.

type floorText struct {
	Text string `json:"text"`
}

type floorResponses struct {
	Type   string `json:"type"`
	Delta  string `json:"delta"`
	Output []struct {
		Content []floorText `json:"content"`
	} `json:"output"`
}

func (e *floorResponses) collect(text, arguments *strings.Builder) {
	if e.Type == "response.function_call_arguments.delta" {
		text = arguments
	}
	if text.WriteString(e.Delta); e.Output != nil {
		text.WriteString(e.Output[0].Content[0].Text)
	}
}

type floorMessages struct {
	Delta struct {
		Text        string `json:"text"`
		PartialJSON string `json:"partial_json"`
	} `json:"delta"`
	Content []floorText `json:"content"`
}

func (e *floorMessages) collect(text, arguments *strings.Builder) {
	arguments.WriteString(e.Delta.PartialJSON)
	if text.WriteString(e.Delta.Text); e.Content != nil {
		text.WriteString(e.Content[0].Text)
	}
}

type floorDelta struct {
	Content   string `json:"content"`
	ToolCalls []struct {
		Function struct {
			Arguments string `json:"arguments"`
		} `json:"function"`
	} `json:"tool_calls"`
}

type floorChat struct {
	Choices []struct {
		Delta   floorDelta `json:"delta"`
		Message floorDelta `json:"message"`
	} `json:"choices"`
}

func (e *floorChat) collect(text, arguments *strings.Builder) {
	for _, choice := range e.Choices {
		text.WriteString(choice.Delta.Content + choice.Message.Content)
		for _, call := range choice.Delta.ToolCalls {
			arguments.WriteString(call.Function.Arguments)
		}
	}
}

type collector[E any] interface {
	*E
	collect(text, arguments *strings.Builder)
}

func scan[E any, P collector[E]](body []byte) (result, error) {
	var text, arguments strings.Builder
	for line := range bytes.Lines(body) {
		if data := bytes.TrimPrefix(line, []byte("data: ")); len(data) > 0 && data[0] == '{' {
			event := P(new(E))
			if err := json.Unmarshal(data, event); err != nil {
				return result{}, err
			}
			event.collect(&text, &arguments)
		}
	}
	return result{text: text.String(), arguments: arguments.String()}, nil
}

func floorCall(protocol string, j job, transport *replay) call {
	if j.batches == nil {
		read := map[string]func([]byte) (result, error){responses: scan[floorResponses], messages: scan[floorMessages], chat: scan[floorChat]}[protocol]
		return func() (result, error) { return read(transport.body()) }
	}
	return func() (got result, _ error) {
		for range j.batches {
			var reply struct {
				Data []struct {
					Embedding []float32 `json:"embedding"`
				} `json:"data"`
			}
			if err := json.Unmarshal(transport.body(), &reply); err != nil {
				return got, err
			}
			got.vectors, got.lastValue = got.vectors+len(reply.Data), reply.Data[len(reply.Data)-1].Embedding[dimensions-1]
		}
		return got, nil
	}
}
