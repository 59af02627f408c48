package sim

import (
	"strings"

	"github.com/agx-framework/agx/internal/sim/tree"
)

const (
	maxMetadataKeys      = 16
	maxFormatName        = 64
	maxOpenAITemperature = 2
)

// sharedFields are those that both Responses and Chat Completions take.
const sharedFields wordList = `model metadata temperature top_p top_logprobs user safety_identifier prompt_cache_key
	prompt_cache_retention prompt_cache_options service_tier store moderation stream stream_options tools
	tool_choice parallel_tool_calls`

// openAIRequest holds the rules that Responses and Chat Completions share. Where the two nest a thing differently, a
// method takes the node that holds it.
type openAIRequest struct {
	checker
	conversation
	root         *tree.Node
	model        openAIModel
	mentionsJSON bool // some message has the word, as JSON mode demands
}

// readShared parses a request, and reads the settings that are the same in both APIs. It must come first.
func (r *openAIRequest) readShared(protocol api, body []byte, ownFields wordList) {
	r.root = r.parse(body)
	r.conversation = newConversation(protocol, r.root)
	r.model = parseOpenAIModel(r.Model)

	r.allowOnly(r.root, ownFields+" "+sharedFields)
	r.checkLength(r.required(r.root, "model", tree.String), maxModelName)
	r.optional(r.root, "stream", tree.Bool)
	r.checkChoice(r.root.Get("service_tier"), "auto default flex scale priority fast ultrafast")
	r.oneCall = r.optional(r.root, "parallel_tool_calls", tree.Bool).False()
	if r.root.Get("stream_options").Given() && !r.streams() {
		r.refuseParam("stream_options", "", "The 'stream_options' parameter is only allowed when 'stream' is enabled.")
	}
	r.checkMetadata()
}

func (r *openAIRequest) streams() bool { return r.root.Get("stream").True() }

func (r *openAIRequest) checkMetadata() {
	values := r.optional(r.root, "metadata", tree.Object).Members()
	if len(values) > maxMetadataKeys {
		r.refuseParam("metadata", "object_above_max_properties",
			"Invalid 'metadata': too many properties. Expected an object with at most %d properties.", maxMetadataKeys)
	}
	for _, value := range values {
		r.checkKind(value, tree.String)
	}
}

// refuseForModel refuses a setting that other models take. The advice may be empty.
func (r *openAIRequest) refuseForModel(setting *tree.Node, advice string) {
	param := setting.BracketPath()
	r.refuseParam(param, "unsupported_parameter",
		"Unsupported parameter: '%s' is not supported with this model.%s", param, advice)
}

func (r *openAIRequest) readEffort(effort *tree.Node) {
	if !effort.Given() {
		return
	}
	r.checkChoice(effort, "none minimal low medium high xhigh max")
	r.reasons = effort.Str() != "none"

	if r.model.known() && !r.model.canReason() {
		r.refuseForModel(effort, "")
	}
	if !r.reasons && r.model.alwaysReasons() {
		r.refuseParam(effort.BracketPath(), "unsupported_value",
			"Unsupported value: 'none' is not supported with the '%s' model.", r.Model)
	}
}

// checkSampling lets a model that is reasoning take only the default, which is 1 for both settings.
func (r *openAIRequest) checkSampling(effort string) {
	temperature := r.root.Get("temperature")
	topP := r.root.Get("top_p")
	r.checkDecimal(temperature, maxOpenAITemperature)
	r.checkDecimal(topP, 1)

	for _, setting := range []*tree.Node{temperature, topP} {
		if setting.Float(1) != 1 && r.model.refusesSampling(effort) {
			r.refuseForModel(setting, "")
		}
	}
}

func (r *openAIRequest) readFunction(function *tree.Node, maxName int) {
	name := r.required(function, "name", tree.String)
	schema := r.optional(function, "parameters", tree.Object)
	r.checkIdentifier(name, maxName)

	if reason := checkParameters(schema, function.Get("strict").True()); reason != "" {
		r.refuseParam(schema.BracketPath(), "invalid_function_parameters",
			"Invalid schema for function '%s': %s", name.Str(), reason)
	}
	r.addTool(name.Str(), schema)
}

// checkParameters says why OpenAI would refuse a function's schema, or returns "". An empty one stands for none.
func checkParameters(schema *tree.Node, strict bool) string {
	if strict && len(schema.Members()) > 0 {
		return checkOpenAIStrict(schema)
	}
	if schema.Get("type") != nil && !hasType(schema, "object") {
		return `schema must be a JSON Schema of 'type: "object"'.`
	}
	return ""
}

// readToolChoice takes the object that would name a forced function. It must follow the reading of the tools.
func (r *openAIRequest) readToolChoice(function *tree.Node) {
	choice := r.optional(r.root, "tool_choice", tree.String, tree.Object)
	switch {
	case choice == nil:
		return
	case choice.Kind() == tree.String:
		r.readToolMode(choice)
	case choice.Str("type") == "function":
		r.forcedTool = r.required(function, "name", tree.String).Str()
		if !r.offers(r.forcedTool) {
			r.refuseParam("tool_choice", "", "Tool choice '%s' not found in 'tools' parameter.", r.forcedTool)
		}
	default: // one of the provider's own tools
		r.required(choice, "type", tree.String)
	}
}

func (r *openAIRequest) readToolMode(mode *tree.Node) {
	r.checkChoice(mode, "none auto required")
	r.noCalls = mode.Str() == "none"

	// The provider's own tools are only in the request's list, and those that the input adds only in r.Tools.
	hasTools := len(r.root.Get("tools").Items()) > 0 || len(r.Tools) > 0
	if mode.Str() == "required" && !hasTools {
		r.refuseParam("tool_choice", "", "Tool choice 'required' must be specified with 'tools' parameter.")
	}
}

// readFormat takes the reply's format, the object that would hold its schema, and the name of the field with the
// messages. It must follow the reading of those.
func (r *openAIRequest) readFormat(format, schemaHolder *tree.Node, inputName string) {
	if format == nil {
		return
	}
	kind := r.requiredChoice(format, "type", "text json_object json_schema")
	switch kind {
	case "json_object":
		r.jsonMode = true
		if !r.mentionsJSON {
			r.refuseParam(inputName, "", "'%s' must contain the word 'json' in some form, to use '%s' of type 'json_object'.",
				inputName, format.BracketPath())
		}
	case "json_schema":
		r.readSchema(schemaHolder)
	}
}

func (r *openAIRequest) readSchema(holder *tree.Node) {
	r.allowOnly(holder, "type name description schema strict")
	name := r.required(holder, "name", tree.String)
	r.checkIdentifier(name, maxFormatName)
	r.schema = r.required(holder, "schema", tree.Object)

	if !holder.Get("strict").True() {
		return
	}
	if reason := checkOpenAIStrict(r.schema); reason != "" {
		r.refuseParam(r.schema.BracketPath(), "invalid_json_schema",
			"Invalid schema for response_format '%s': %s", name.Str(), reason)
	}
}

// addMessage adds what a message says to the conversation.
func (r *openAIRequest) addMessage(role string, content *tree.Node) {
	text, hasMedia := textOf(content)
	if strings.Contains(strings.ToLower(text), "json") {
		r.mentionsJSON = true
	}

	switch role {
	case "user":
		mayCarryResult := hasMedia && r.API == string(apiChat)
		r.addUser(text, mayCarryResult)
	case "assistant":
		r.addAssistant()
	case "system", "developer":
		r.addSystem(text)
	}
}

// checkImageURL looks at the bytes of a data URL. Any other address passes, since the simulator fetches nothing.
func (r *openAIRequest) checkImageURL(url *tree.Node) {
	if url == nil || strings.HasPrefix(url.Str(), "http") {
		return
	}
	_, encoded, isData := splitDataURL(url.Str())
	actual, decodes := sniffBase64(encoded)
	switch {
	case !isData || !decodes:
		r.refuseValue(url, "invalid_value", "Expected a URL, or a base64-encoded data URL with an image MIME type.")
	case !imageTypes.has(actual):
		r.refuseParam(url.BracketPath(), "invalid_value",
			"The image data you provided does not represent a valid image. Supported image formats: [%s].",
			imageTypes.quoted())
	}
}

func (r *openAIRequest) checkFile(file *tree.Node) {
	const maxQuotedLabel = 64
	data := r.optional(file, "file_data", tree.String)
	if data == nil {
		if !file.Get("file_id").Given() && !file.Get("file_url").Given() {
			r.refuseMissing(file.BracketPath() + ".file_id")
		}
		return
	}

	label, encoded, isData := splitDataURL(data.Str())
	_, decodes := sniffBase64(encoded)
	category, _, _ := strings.Cut(label, "/")
	if !isData || !decodes || category == "audio" || category == "video" {
		r.refuseParam(data.BracketPath(), "invalid_value",
			"Invalid file data: '%s'. Expected a base64-encoded data URL with a valid file MIME type "+
				"(e.g. 'data:text/plain;base64,SGVsbG8sIFdvcmxkIQ=='), but got unsupported MIME type '%s'.",
			data.BracketPath(), clip(label, maxQuotedLabel))
	}
	r.required(file, "filename", tree.String)
}

// checkWindow must come last, when the whole prompt has been counted.
func (r *openAIRequest) checkWindow(inputName string) {
	if r.wholePrompt().tokens > r.model.contextWindow() && r.root.Str("truncation") != "auto" {
		r.refuseParam(inputName, "context_length_exceeded",
			"Your input exceeds the context window of this model. Please adjust your input and try again.")
	}
}
