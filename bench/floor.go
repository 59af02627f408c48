package main

import (
	"bytes"
	"context"

	"github.com/go-json-experiment/json"
)

const floorName = "the floor"

// floorCall does the least that gives a job's result with a general JSON library: it scans the reply's lines, and
// decodes only the fields that it needs. It builds no request and uses no HTTP, so it is a yardstick and not a client.
func (p protocol) floorCall(j job, transport *replay) call {
	if j.batches != nil {
		return floorEmbeddingsCall(j, transport)
	}
	return func(context.Context) (result, error) {
		return p.scanReply(transport.nextBody())
	}
}

func floorEmbeddingsCall(j job, transport *replay) call {
	return func(context.Context) (result, error) {
		var got result
		for range j.batches {
			var reply struct {
				Data []struct {
					Embedding []float32 `json:"embedding"`
				} `json:"data"`
			}
			if err := json.Unmarshal(transport.nextBody(), &reply); err != nil {
				return result{}, err
			}
			got.vectors += len(reply.Data)
			got.lastValue = reply.Data[len(reply.Data)-1].Embedding[dimensions-1]
		}
		return got, nil
	}
}

// floorEvent is a pointer to a struct that either an event or a whole reply decodes into.
type floorEvent[Event any] interface {
	*Event
	addTo(*assembly)
}

// scan decodes each line that holds a JSON object. That reads a whole reply too, which is a single line.
func scan[Event any, Pointer floorEvent[Event]](body []byte) (result, error) {
	var reply assembly
	for line := range bytes.Lines(body) {
		data := bytes.TrimPrefix(line, []byte("data: "))
		if len(data) == 0 || data[0] != '{' {
			continue
		}
		event := Pointer(new(Event))
		if err := json.Unmarshal(data, event); err != nil {
			return result{}, err
		}
		event.addTo(&reply)
	}
	return reply.result(), nil
}

type floorText struct {
	Text string `json:"text"`
}

type responsesFloorEvent struct {
	Type   string `json:"type"`
	Delta  string `json:"delta"`
	Output []struct {
		Content []floorText `json:"content"`
	} `json:"output"`
}

func (e *responsesFloorEvent) addTo(reply *assembly) {
	switch {
	case e.Output != nil:
		reply.text.WriteString(e.Output[0].Content[0].Text)
	case e.Type == "response.function_call_arguments.delta":
		reply.arguments.WriteString(e.Delta)
	default:
		reply.text.WriteString(e.Delta)
	}
}

type messagesFloorEvent struct {
	Delta struct {
		Text        string `json:"text"`
		PartialJSON string `json:"partial_json"`
	} `json:"delta"`
	Content []floorText `json:"content"`
}

func (e *messagesFloorEvent) addTo(reply *assembly) {
	reply.text.WriteString(e.Delta.Text)
	reply.arguments.WriteString(e.Delta.PartialJSON)
	for _, block := range e.Content {
		reply.text.WriteString(block.Text)
	}
}

type chatFloorEvent struct {
	Choices []struct {
		Delta   chatFloorMessage `json:"delta"`
		Message chatFloorMessage `json:"message"`
	} `json:"choices"`
}

type chatFloorMessage struct {
	Content   string `json:"content"`
	ToolCalls []struct {
		Function struct {
			Arguments string `json:"arguments"`
		} `json:"function"`
	} `json:"tool_calls"`
}

func (e *chatFloorEvent) addTo(reply *assembly) {
	for _, choice := range e.Choices {
		reply.text.WriteString(choice.Delta.Content)
		reply.text.WriteString(choice.Message.Content)
		for _, toolCall := range choice.Delta.ToolCalls {
			reply.arguments.WriteString(toolCall.Function.Arguments)
		}
	}
}
