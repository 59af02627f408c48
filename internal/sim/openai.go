package sim

import (
	"strings"

	"github.com/agx-framework/agx/internal/sim/tree"
)

// openAIRequest holds the rules that Responses and Chat Completions share.
type openAIRequest struct {
	checker
	conversation
	root         *tree.Node
	model        openAIModel
	mentionsJSON bool
}

func (r *openAIRequest) open(protocol api, body []byte, ownFields string) {
	const sharedFields = ` model metadata temperature top_p top_logprobs user safety_identifier prompt_cache_key
		prompt_cache_retention prompt_cache_options service_tier store moderation stream stream_options tools
		tool_choice parallel_tool_calls`
	r.root = r.parse(body)
	r.conversation = newConversation(protocol, r.root)
	r.model = parseOpenAIModel(r.Model)
	r.only(r.root, ownFields+sharedFields)
	r.sized(r.need(r.root, "model", tree.String), 256)
	r.may(r.root, "stream", tree.Bool)
	r.oneOf(r.root.Get("service_tier"), "auto default flex scale priority fast ultrafast")
	r.oneCall = r.may(r.root, "parallel_tool_calls", tree.Bool).False()
	if r.root.Get("stream_options").Given() && !r.streams() {
		r.refuse("stream_options", "", "The 'stream_options' parameter is only allowed when 'stream' is enabled.")
	}
	metadata := r.may(r.root, "metadata", tree.Object).Members()
	if len(metadata) > 16 {
		r.refuse("metadata", "object_above_max_properties", "Invalid 'metadata': too many properties. Expected an object with at most 16 properties.")
	}
	for _, value := range metadata {
		r.is(value, tree.String)
	}
}

func (r *openAIRequest) streams() bool { return r.root.Get("stream").True() }

func (r *openAIRequest) unsupportedParameter(n *tree.Node, advice string) {
	r.refuse(n.BracketPath(), "unsupported_parameter", "Unsupported parameter: '%s' is not supported with this model.%s", n.BracketPath(), advice)
}

// readEffort also checks the sampling settings, which depend on the effort.
func (r *openAIRequest) readEffort(effort *tree.Node) {
	r.oneOf(effort, "none minimal low medium high xhigh max")
	r.reasons = effort.Given() && effort.Str() != "none"
	if effort.Given() && r.model.known() && !r.model.reasons() {
		r.unsupportedParameter(effort, "")
	}
	if effort.Str() == "none" && r.model.alwaysReasons() {
		r.refuse(effort.BracketPath(), "unsupported_value", "Unsupported value: 'none' is not supported with the '%s' model.", r.Model)
	}
	temperature, topP := r.root.Get("temperature"), r.root.Get("top_p")
	r.decimal(temperature, 2)
	r.decimal(topP, 1)
	for _, setting := range []*tree.Node{temperature, topP} {
		if setting.Float(1) != 1 && r.model.refusesSampling(effort.Str()) {
			r.unsupportedParameter(setting, "")
		}
	}
}

func (r *openAIRequest) readFunction(function *tree.Node, nameLimit int) {
	name, schema := r.need(function, "name", tree.String), r.may(function, "parameters", tree.Object)
	r.identifier(name, nameLimit)
	problem := ""
	if function.Get("strict").True() && len(schema.Members()) > 0 {
		problem = openAISubsetProblem(schema)
	} else if schema.Get("type") != nil && !hasType(schema, "object") {
		problem = `schema must be a JSON Schema of 'type: "object"'.`
	}
	if problem != "" {
		r.refuse(schema.BracketPath(), "invalid_function_parameters", "Invalid schema for function '%s': %s", name.Str(), problem)
	}
	r.addTool(name.Str(), schema)
}

// readToolChoice takes the object that names a forced function, which the two APIs nest differently.
func (r *openAIRequest) readToolChoice(function *tree.Node) {
	choice := r.may(r.root, "tool_choice", tree.String, tree.Object)
	switch {
	case choice.Kind() == tree.String:
		r.oneOf(choice, "none auto required")
		r.noCalls = choice.Str() == "none"
		if choice.Str() == "required" && len(r.root.Get("tools").Items()) == 0 && len(r.Tools) == 0 {
			r.refuse("tool_choice", "", "Tool choice 'required' must be specified with 'tools' parameter.")
		}
	case choice.Str("type") == "function":
		r.forcedTool = r.need(function, "name", tree.String).Str()
		if !r.offers(r.forcedTool) {
			r.refuse("tool_choice", "", "Tool choice '%s' not found in 'tools' parameter.", r.forcedTool)
		}
	case choice != nil:
		r.need(choice, "type", tree.String)
	}
}

// readFormat takes the object that holds the schema, which the two APIs nest differently.
func (r *openAIRequest) readFormat(format, holder *tree.Node, inputName string) {
	if format == nil {
		return
	}
	kind := r.need(format, "type", tree.String)
	r.oneOf(kind, "text json_object json_schema")
	switch kind.Str() {
	case "json_object":
		r.jsonMode = true
		if !r.mentionsJSON {
			r.refuse(inputName, "", "'%s' must contain the word 'json' in some form, to use '%s' of type 'json_object'.", inputName, format.BracketPath())
		}
	case "json_schema":
		r.only(holder, "type name description schema strict")
		name := r.need(holder, "name", tree.String)
		r.identifier(name, 64)
		r.schema = r.need(holder, "schema", tree.Object)
		if problem := openAISubsetProblem(r.schema); problem != "" && holder.Get("strict").True() {
			r.refuse(r.schema.BracketPath(), "invalid_json_schema", "Invalid schema for response_format '%s': %s", name.Str(), problem)
		}
	}
}

func (r *openAIRequest) readText(role string, content *tree.Node) {
	text, hasMedia := textOf(content)
	r.mentionsJSON = r.mentionsJSON || strings.Contains(strings.ToLower(text), "json")
	switch role {
	case "user":
		r.addUser(text, hasMedia && r.API == string(apiChat))
	case "assistant":
		r.addAssistant()
	case "system", "developer":
		r.addSystem(text)
	}
}

func (r *openAIRequest) checkImageURL(url *tree.Node) {
	if url == nil || strings.HasPrefix(url.Str(), "http") {
		return
	}
	_, encoded, isData := splitDataURL(url.Str())
	if actual, ok := sniffBase64(encoded); !isData || !ok {
		r.invalid(url, "", "invalid_value", "Expected a URL, or a base64-encoded data URL with an image MIME type.")
	} else if !among(actual, imageTypes) {
		r.refuse(url.BracketPath(), "invalid_value", "The image data you provided does not represent a valid image. Supported image formats: [%s].", quoteAll(imageTypes))
	}
}

func (r *openAIRequest) checkFile(file *tree.Node) {
	data := r.may(file, "file_data", tree.String)
	if data == nil {
		if !file.Get("file_id").Given() && !file.Get("file_url").Given() {
			r.missing(file.BracketPath() + ".file_id")
		}
		return
	}
	label, encoded, isData := splitDataURL(data.Str())
	kind, _, _ := strings.Cut(label, "/")
	if _, ok := sniffBase64(encoded); !isData || !ok || among(kind, "audio video") {
		r.refuse(data.BracketPath(), "invalid_value", "Invalid file data: '%s'. Expected a base64-encoded data URL with a valid file MIME type (e.g. 'data:text/plain;base64,SGVsbG8sIFdvcmxkIQ=='), but got unsupported MIME type '%s'.", data.BracketPath(), clip(label, 64))
	}
	r.need(file, "filename", tree.String)
}

func (r *openAIRequest) checkWindow(param string) {
	if r.whole().tokens > r.model.contextWindow() && r.root.Str("truncation") != "auto" {
		r.refuse(param, "context_length_exceeded", "Your input exceeds the context window of this model. Please adjust your input and try again.")
	}
}

func (r *openAIRequest) serviceTier() string {
	switch tier := r.root.Str("service_tier"); tier {
	case "", "auto":
		return "default"
	case "fast":
		return "priority"
	default:
		return tier
	}
}

type openAIInputDetails struct {
	Cached     int `json:"cached_tokens"`
	CacheWrite int `json:"cache_write_tokens"`
	Writes     struct {
		HalfHour int `json:"ttl_30m_tokens"`
		HalfDay  int `json:"ttl_12h_tokens"`
	} `json:"cache_write_tokens_details,omitzero"`
}

type openAIOutputDetails struct {
	Reasoning int `json:"reasoning_tokens"`
}

// inputUsage returns the size of the prompt, and how much of that the cache served or stored.
func (r *openAIRequest) inputUsage(cache *promptCache) (total int, details openAIInputDetails) {
	const framing, minimum = 3, 1024
	total = r.whole().extend(r.schema).tokens + framing
	options := r.root.Get("prompt_cache_options")
	if options.Str("mode") == "explicit" && !strings.Contains(r.root.JSON(), `"prompt_cache_breakpoint"`) {
		return total, details
	}
	details.Cached = cache.use(r.Model, r.prefixes, r.prefixes, minimum)
	if r.model.billsCacheWrites() && r.whole().tokens >= minimum {
		details.CacheWrite = r.whole().tokens - details.Cached
	}
	if options.Str("ttl") == "12h" {
		details.Writes.HalfDay = details.CacheWrite
	} else {
		details.Writes.HalfHour = details.CacheWrite
	}
	return total, details
}
