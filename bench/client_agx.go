package main

import (
	"context"
	"slices"

	"github.com/agx-framework/agx"
	"github.com/agx-framework/agx/provider/claude"
	"github.com/agx-framework/agx/provider/openai"
	"github.com/agx-framework/agx/provider/openaichat"
)

// call builds a request, sends it and assembles the result. Tool definitions are made once, as programs do.
type call func() (result, error)

const (
	baseURL        = "http://127.0.0.1/v1"
	apiKey         = "benchmark-key"
	openAIModel    = "gpt-5.2"
	claudeModel    = "claude-sonnet-5-5"
	embeddingModel = "text-embedding-3-small"
	maxTokens      = 1024
)

var ctx = context.Background()

func newAGX(protocol string, transport *replay) *agx.Client {
	http := agx.HTTPOptions{Client: transport.client()}
	provider := map[string]agx.Provider{
		responses: openai.New(openai.Config{BaseURL: baseURL, APIKey: apiKey, HTTP: http}),
		messages:  claude.New(claude.Config{BaseURL: baseURL, APIKey: apiKey, HTTP: http}),
		chat:      openaichat.New(openaichat.Config{BaseURL: baseURL, APIKey: apiKey, HTTP: http}),
	}[protocol]
	return must(agx.NewClient(agx.Options{Providers: map[string]agx.Provider{protocol: provider}}))
}

func agxCall(protocol string, j job, transport *replay) call {
	client, model := newAGX(protocol, transport), openAIModel
	if protocol == messages {
		model = claudeModel
	}
	if j.batches != nil {
		input := slices.Concat(j.batches...)
		return func() (result, error) {
			res, err := client.Do(ctx, &agx.Request{Model: embeddingModel, Input: input, EncodingFormat: "float"})
			if err != nil {
				return result{}, err
			}
			return result{vectors: len(res.Embeddings), lastValue: res.Embeddings[len(res.Embeddings)-1][dimensions-1]}, nil
		}
	}
	var tools []agx.Tool
	for _, t := range j.tools {
		tools = append(tools, agx.Tool{Name: t.name, Description: t.description, Parameters: t.schema})
	}
	return func() (result, error) {
		req := &agx.Request{Model: model, MaxTokens: maxTokens, Tools: tools, Messages: agxMessages(j.turns)}
		for _, image := range j.images {
			req.Files = append(req.Files, agx.File{Data: image})
		}
		if !j.stream {
			return agxResult(client.Do(ctx, req))
		}
		for ev, err := range client.Stream(ctx, req) {
			if err != nil || ev.Name == agx.StreamCompleted {
				return agxResult(ev.Response, err)
			}
		}
		return result{}, nil
	}
}

func agxMessages(turns []turn) []agx.Message {
	history := make([]agx.Message, len(turns))
	for i, t := range turns {
		switch {
		case t.role == "user":
			history[i] = agx.User(t.text)
		case t.role == "tool":
			history[i] = agx.ToolResult(t.callID, t.text)
		case t.arguments != "":
			history[i] = agx.Message{Role: agx.RoleAssistant, Content: []agx.Part{{Type: agx.PartToolCall, Name: "tool_0", CallID: t.callID, Arguments: t.arguments}}}
		default:
			history[i] = agx.Assistant(t.text)
		}
	}
	return history
}

func agxResult(res *agx.Response, err error) (result, error) {
	if err != nil {
		return result{}, err
	}
	got := result{text: res.Text()}
	for _, call := range res.ToolCalls() {
		got.arguments += call.Arguments
	}
	return got, nil
}
