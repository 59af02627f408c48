package sim

import (
	"fmt"
	"math"
	"net/http"
	"slices"
	"strings"

	"github.com/agx-framework/agx/internal/sim/tree"
)

// responsesRequest reads a request to OpenAI's Responses API.
type responsesRequest struct {
	openAIRequest
	callNames map[string]string
	waiting   []string // calls without an output so far
	itemIDs   map[string]bool
}

func readResponses(body []byte) *responsesRequest {
	r := &responsesRequest{callNames: map[string]string{}, itemIDs: map[string]bool{}}
	r.open(apiResponses, body, `input instructions include text reasoning max_output_tokens max_tool_calls truncation prompt
		previous_response_id conversation context_management background background_options access_programs image`)
	r.only(r.root.Get("stream_options"), "include_obfuscation")
	limit := r.root.Get("max_output_tokens")
	r.integer(limit, 16, math.Inf(1))
	r.limit = limit.Int(noLimit)

	reasoning := r.may(r.root, "reasoning", tree.Object)
	r.only(reasoning, "effort summary generate_summary context mode")
	r.oneOf(reasoning.Get("summary"), "auto concise detailed")
	r.readEffort(reasoning.Get("effort"))

	r.readTools(r.may(r.root, "tools", tree.Array))
	instructions := r.may(r.root, "instructions", tree.String)
	r.addSystem(instructions.Str()) // JSON mode does not look for its word here
	r.addPiece(instructions)
	r.readInput()
	r.readToolChoice(r.root.Get("tool_choice"))

	text := r.may(r.root, "text", tree.Object)
	r.only(text, "format verbosity")
	format := r.may(text, "format", tree.Object)
	r.readFormat(format, format, "input")
	r.checkWindow("input")
	return r
}

// continues reports whether part of the conversation is kept by the provider, out of sight.
func (r *responsesRequest) continues() bool {
	return r.root.Get("previous_response_id").Given() || r.root.Get("conversation").Given() || r.root.Get("prompt").Given()
}

func (r *responsesRequest) readTools(tools *tree.Node) {
	for _, tool := range tools.Items() {
		r.addPiece(tool)
		if r.need(tool, "type", tree.String).Str() == "function" {
			r.readFunction(tool, 128)
			r.only(tool, "type name description parameters strict output_schema defer_loading allowed_callers async")
		}
	}
}

func (r *responsesRequest) readInput() {
	input := r.may(r.root, "input", tree.Array, tree.String)
	items := input.Items()
	if len(items) == 0 && input.Str() == "" && !r.continues() {
		r.refuse("", "missing_required_parameter", `One of "input" or "previous_response_id" or 'prompt' or 'conversation' must be provided.`)
	}
	if input.Kind() == tree.String {
		r.addPiece(input)
		r.readText("user", input)
	}
	for i, item := range items {
		r.is(item, tree.Object)
		r.addPiece(item)
		r.checkItemID(item)
		switch kind := item.Str("type"); kind {
		case "", "message":
			r.readMessage(item)
		case "function_call":
			r.readCall(item)
		case "function_call_output":
			r.readOutput(item)
		case "reasoning":
			r.readReasoning(item, items[i+1:])
		case "additional_tools":
			r.readTools(item.Get("tools"))
		default:
			hosted := strings.HasSuffix(kind, "_call") || strings.HasSuffix(kind, "_output") || strings.HasPrefix(kind, "mcp_")
			if !hosted && !strings.HasPrefix(kind, "compaction") && !among(kind, "item_reference program configuration_update") {
				r.oneOf(item.Get("type"), "message function_call function_call_output reasoning item_reference")
			}
		}
	}
	if len(r.waiting) > 0 {
		r.refuse("input", "", "No tool output found for function call %s.", r.waiting[0])
	}
}

func (r *responsesRequest) checkItemID(item *tree.Node) {
	id := item.Str("id")
	if id == "" {
		return
	}
	want := map[string]string{"message": "msg", "function_call": "fc", "reasoning": "rs"}[item.Str("type")]
	if !strings.HasPrefix(id, want) {
		r.invalid(item.Get("id"), "", "invalid_value", fmt.Sprintf("'%s'. Expected an ID that begins with '%s'.", id, want))
	}
	if r.itemIDs[id] {
		r.refuse("input", "", "Duplicate item found with id %s. Remove duplicate items from your input and try again.", id)
	}
	r.itemIDs[id] = true
}

func (r *responsesRequest) readMessage(item *tree.Node) {
	r.only(item, "type id role content status phase")
	role := r.need(item, "role", tree.String)
	r.oneOf(role, "assistant system developer user")
	content := r.need(item, "content", tree.Array, tree.String)
	if role.Str() == "assistant" {
		r.checkParts(content, "output_text refusal")
	} else {
		r.checkParts(content, "input_text input_image input_file")
	}
	r.readText(role.Str(), content)
}

func (r *responsesRequest) checkParts(content *tree.Node, kinds string) {
	for _, part := range content.Items() {
		kind := r.need(part, "type", tree.String)
		r.oneOf(kind, kinds)
		switch kind.Str() {
		case "input_text", "output_text":
			r.only(part, "type text annotations logprobs prompt_cache_breakpoint")
			r.need(part, "text", tree.String)
		case "input_image":
			r.only(part, "type image_url file_id detail prompt_cache_breakpoint")
			r.oneOf(part.Get("detail"), "auto low high original")
			if !part.Get("file_id").Given() {
				r.checkImageURL(r.need(part, "image_url", tree.String))
			}
		case "input_file":
			r.only(part, "type file_id file_url file_data filename detail prompt_cache_breakpoint")
			r.checkFile(part)
		}
	}
}

func (r *responsesRequest) readCall(item *tree.Node) {
	r.only(item, "type id call_id name arguments status caller namespace async")
	id, name := r.need(item, "call_id", tree.String), r.need(item, "name", tree.String)
	r.sized(id, 64)
	r.identifier(name, 128)
	r.need(item, "arguments", tree.String)
	if _, taken := r.callNames[id.Str()]; taken {
		r.refuse("input", "", "Duplicate function call found with call_id %s.", id.Str())
	}
	r.callNames[id.Str()] = name.Str()
	r.waiting = append(r.waiting, id.Str())
	r.addAssistant()
}

func (r *responsesRequest) readOutput(item *tree.Node) {
	r.only(item, "type id call_id output status name caller namespace")
	id, output := r.need(item, "call_id", tree.String), r.need(item, "output", tree.String, tree.Array)
	r.sized(id, 64)
	r.checkParts(output, "input_text input_image input_file")
	name, called := r.callNames[id.Str()]
	switch at := slices.Index(r.waiting, id.Str()); {
	case at >= 0:
		r.waiting = slices.Delete(r.waiting, at, at+1)
	case called:
		r.refuse("input", "", "Duplicate function call output found with call_id %s.", id.Str())
	case !r.continues():
		r.refuse("input", "", "No tool call found for function call output with call_id %s.", id.Str())
	}
	text, _ := textOf(output)
	r.addResult(Result{Name: name, Output: text})
}

func (r *responsesRequest) readReasoning(item *tree.Node, rest []*tree.Node) {
	r.only(item, "type id summary encrypted_content content status")
	r.need(item, "summary", tree.Array)
	id, sealed := item.Str("id"), item.Str("encrypted_content")
	if sealed == "" {
		r.fail(&apiError{status: http.StatusNotFound, param: "input", message: fmt.Sprintf(
			"Item with id '%s' not found. Items are not persisted when `store` is set to false. Try again with `store` set to true, or remove this item from your input.", id)})
	}
	if issuedAs, ok := unseal(sealed, "reasoning"); !ok || id != "" && id != issuedAs.id("rs_", 32) {
		r.refuse("", "invalid_encrypted_content", "The encrypted content for item %s could not be verified.", id)
	}
	if len(rest) == 0 || !followsReasoning(rest[0], id != "" && !r.root.Get("store").False()) {
		r.refuse("input", "", "Item '%s' of type 'reasoning' was provided without its required following item.", id)
	}
	r.addAssistant()
}

// followsReasoning reports whether item can be what the model wrote after its
// reasoning. The API recognises a message by its id, if the reasoning is stored.
func followsReasoning(item *tree.Node, stored bool) bool {
	if role := item.Str("role"); role != "" {
		return role == "assistant" && (!stored || item.Str("id") != "")
	}
	return item.Str("type") != "function_call_output"
}
