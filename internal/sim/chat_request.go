package sim

import (
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/agx-framework/agx/internal/sim/tree"
)

// chatRequest reads a Chat Completions request. It keeps OpenAI's rules, and
// adds the message fields that compatible servers need sent back.
type chatRequest struct {
	openAIRequest
	waiting map[string]string // the names of unanswered calls, by id
}

func readChat(body []byte) *chatRequest {
	r := &chatRequest{waiting: map[string]string{}}
	r.open(apiChat, body, `messages modalities verbosity reasoning_effort max_completion_tokens max_tokens frequency_penalty
		presence_penalty web_search_options response_format audio stop logit_bias logprobs n prediction seed function_call functions`)
	r.only(r.root.Get("stream_options"), "include_usage include_obfuscation")
	r.readEffort(r.root.Get("reasoning_effort"))
	r.readLimits()
	r.readTools()
	r.readToolChoice(r.root.Get("tool_choice", "function"))

	messages := r.need(r.root, "messages", tree.Array)
	r.nonEmpty(messages)
	for _, message := range messages.Items() {
		r.readMessage(message)
	}
	r.checkAnswered()

	format := r.may(r.root, "response_format", tree.Object)
	r.only(format, "type json_schema")
	if format.Str("type") == "json_schema" {
		r.need(format, "json_schema", tree.Object)
	}
	r.readFormat(format, format.Get("json_schema"), "messages")
	r.checkWindow("messages")
	return r
}

func (r *chatRequest) readLimits() {
	older, newer := r.root.Get("max_tokens"), r.root.Get("max_completion_tokens")
	r.integer(older, 1, math.Inf(1))
	r.integer(newer, 1, math.Inf(1))
	r.limit = newer.Int(older.Int(noLimit))
	if older.Given() && r.model.reasons() {
		r.unsupportedParameter(older, " Use 'max_completion_tokens' instead.")
	}
	stop := r.may(r.root, "stop", tree.Array, tree.String)
	if r.stops = stop.Strings(); len(r.stops) > 4 {
		r.invalid(stop, "", "array_above_max_length", "array too long. Expected an array with maximum length 4.")
	}
}

func (r *chatRequest) readTools() {
	tools := r.may(r.root, "tools", tree.Array)
	r.nonEmpty(tools)
	for _, tool := range tools.Items() {
		r.addPiece(tool)
		kind := r.need(tool, "type", tree.String)
		if r.oneOf(kind, "function custom"); kind.Str() == "function" {
			r.readFunction(r.need(tool, "function", tree.Object), 64)
		}
	}
	for _, key := range []string{"tool_choice", "parallel_tool_calls"} {
		if tools == nil && r.root.Get(key).Given() {
			r.refuse(key, "", "Invalid value for '%s': '%[1]s' is only allowed when 'tools' are specified.", key)
		}
	}
}

func (r *chatRequest) readMessage(message *tree.Node) {
	r.addPiece(message)
	role := r.need(message, "role", tree.String)
	r.oneOf(role, "system developer user assistant tool function")
	if role.Str() != "tool" {
		r.checkAnswered()
	}
	switch role.Str() {
	case "assistant":
		r.readAssistant(message)
	case "tool":
		r.readResult(message)
	case "user":
		r.only(message, "role content name")
		r.checkContent(message, "text image_url input_audio file")
	default:
		r.only(message, "role content name")
		r.checkContent(message, "text")
	}
	r.readText(role.Str(), message.Get("content"))
}

func (r *chatRequest) checkContent(message *tree.Node, kinds string) {
	content := r.need(message, "content", tree.String, tree.Array)
	r.nonEmpty(content)
	for _, part := range content.Items() {
		kind := r.need(part, "type", tree.String)
		r.oneOf(kind, kinds)
		switch kind.Str() {
		case "text":
			r.need(part, "text", tree.String)
		case "image_url":
			r.checkImageURL(r.need(r.need(part, "image_url", tree.Object), "url", tree.String))
		case "file":
			r.checkFile(r.need(part, "file", tree.Object))
		case "input_audio":
			audio := r.need(part, "input_audio", tree.Object)
			r.need(audio, "data", tree.String)
			r.need(audio, "format", tree.String)
		}
	}
}

func (r *chatRequest) readAssistant(message *tree.Node) {
	r.only(message, "role content name refusal audio annotations tool_calls function_call reasoning_content reasoning reasoning_details extra_content")
	calls := r.may(message, "tool_calls", tree.Array)
	r.nonEmpty(calls)
	if message.Get("content").Given() || calls == nil && firstKeyword(message, "function_call audio refusal") == "" {
		r.checkContent(message, "text refusal")
	}
	for _, call := range calls.Items() {
		id, kind := r.need(call, "id", tree.String), r.need(call, "type", tree.String)
		r.sized(id, 40)
		if r.oneOf(kind, "function custom"); kind.Str() == "function" {
			function := r.need(call, "function", tree.Object)
			r.identifier(r.need(function, "name", tree.String), 64)
			r.need(function, "arguments", tree.String)
		}
		if _, taken := r.waiting[id.Str()]; taken {
			r.invalid(id, "", "invalid_value", "duplicate tool call id.")
		}
		r.waiting[id.Str()] = call.Str(kind.Str(), "name")
	}
}

func (r *chatRequest) readResult(message *tree.Node) {
	r.only(message, "role content tool_call_id name")
	r.checkContent(message, "text")
	id := r.need(message, "tool_call_id", tree.String).Str()
	name, called := r.waiting[id]
	if !called {
		r.refuse(message.BracketPath()+".role", "", "Invalid parameter: messages with role 'tool' must be a response to a preceding message with 'tool_calls'.")
	}
	delete(r.waiting, id)
	output, _ := textOf(message.Get("content"))
	r.addResult(Result{Name: name, Output: output})
}

func (r *chatRequest) checkAnswered() {
	if len(r.waiting) > 0 {
		r.refuse("messages", "", "An assistant message with 'tool_calls' must be followed by tool messages responding to each 'tool_call_id'. The following tool_call_ids did not have response messages: %s",
			strings.Join(slices.Sorted(maps.Keys(r.waiting)), ", "))
	}
}
