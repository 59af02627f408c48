package chat

import (
	"bytes"
	"cmp"
	"encoding/json"
	"strconv"

	"github.com/agx-framework/agx"
	"github.com/agx-framework/agx/internal/jsonx"
	"github.com/agx-framework/agx/internal/protocol"
	"github.com/agx-framework/agx/internal/protocol/openaiapi"
)

var paramNames = protocol.ParamNames{
	Omitted: []string{"stream", "stream_options", "store", "reasoning_effort", "response_format"},
	Renamed: map[string]string{
		"max_tokens": "max_output_tokens", "max_completion_tokens": "max_output_tokens", "random_seed": "seed",
	},
	Public: []string{openaiapi.CacheKey},
}

// Encode implements protocol.Codec.
func (c Codec) Encode(req *agx.Request, model agx.ModelInfo) (*protocol.Request, error) {
	encoded := &protocol.Request{Path: "/chat/completions"}
	head := protocol.BeginSettings(req)
	c.writeSettings(&head, req, &model, encoded)
	settings, err := protocol.EndSettings(&head, req, "messages")
	if err != nil {
		return nil, err
	}
	encoded.Params = paramsOf(settings)

	w := protocol.BeginBody(settings, req)
	protocol.WriteTools(&w, req, writeTool)
	w.Key("messages").Open('[')
	c.writeHistory(&w, req.Messages, req, encoded)
	encoded.Body = w.Close(']').Close('}').Buf
	return encoded, nil
}

func (c Codec) writeSettings(w *jsonx.Writer, req *agx.Request, model *agx.ModelInfo, encoded *protocol.Request) {
	w.Field("model", req.Model)
	protocol.WriteSampling(w, req)
	if req.MaxTokens > 0 {
		w.Key(c.tokenLimitKey(model)).Int(req.MaxTokens)
	}
	if req.Stream {
		w.Key("stream").Bool(true)
	}
	if req.Stream && !c.NoStreamOptions {
		w.Key("stream_options").Verbatim(`{"include_usage":true}`)
	}
	if len(req.Stop) > 0 {
		w.Key("stop").Strings(req.Stop)
	}
	if req.Seed != nil {
		w.Key(cmp.Or(c.SeedKey, "seed")).Verbatim(strconv.FormatInt(*req.Seed, 10))
	}
	w.Optional("reasoning_effort", openaiapi.Effort(req, encoded))
	w.Optional("service_tier", req.ServiceTier)
	if req.Type == agx.TypeJSON {
		writeFormat(w, req)
	}
	openaiapi.WriteToolChoice(w, req, func() { w.Key("function").Open('{').Field("name", req.ToolChoice).Close('}') })
	if c.CacheKey {
		openaiapi.WriteCache(w, req, model)
	}
	if c.CacheControl {
		protocol.WriteCacheControl(w, protocol.EndOfHistoryMark(req))
	}
}

// tokenLimitKey prefers the old name, which every server knows. OpenAI's reasoning models refuse it, wherever they run.
func (c Codec) tokenLimitKey(model *agx.ModelInfo) string {
	canReason := model.ReasonsByDefault || model.Thinking == agx.ThinkingByEffort
	if c.MaxCompletionTokens || (model.Provider == "openai" && canReason) {
		return "max_completion_tokens"
	}
	return "max_tokens"
}

func writeFormat(w *jsonx.Writer, req *agx.Request) {
	w.Key("response_format").Open('{')
	if req.Schema != nil {
		w.Field("type", "json_schema").Key("json_schema").Open('{')
		openaiapi.WriteSchema(w, req)
		w.Close('}')
	} else {
		w.Field("type", "json_object")
	}
	w.Close('}')
}

func writeTool(w *jsonx.Writer, tool *agx.Tool) {
	w.Open('{').Field("type", "function").Key("function").Open('{')
	w.Field("name", tool.Name)
	w.Optional("description", tool.Description)
	w.Key("parameters").Raw(tool.Parameters)
	if tool.Strict {
		w.Key("strict").Bool(true)
	}
	w.Close('}').Close('}')
}

func paramsOf(settings jsonx.Value) json.RawMessage {
	var extracted protocol.Extracted
	if !bytes.Contains(settings, []byte(`"re`)) { // most requests have neither setting, and need no second reading
		return paramNames.Params(settings, extracted)
	}
	for key, value := range settings.Fields() {
		switch string(key) {
		case "reasoning_effort":
			extracted.Effort = value
		case "response_format":
			extracted.Format = flattenFormat(value)
		}
	}
	return paramNames.Params(settings, extracted)
}

// flattenFormat lifts the members of json_schema up beside the type, as request_params has them.
func flattenFormat(format jsonx.Value) jsonx.Value {
	if format.Kind() != '{' {
		return format
	}
	var w jsonx.Writer
	w.Open('{')
	w.MembersExcept(format, "json_schema")
	w.Members(format.Get("json_schema"))
	return w.Close('}').Buf
}
