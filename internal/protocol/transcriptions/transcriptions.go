// Package transcriptions is the codec for OpenAI's speech-to-text API, which several other servers have too.
package transcriptions

import (
	"cmp"

	"github.com/agx-framework/agx"
	"github.com/agx-framework/agx/internal/jsonx"
	"github.com/agx-framework/agx/internal/protocol"
	"github.com/agx-framework/agx/internal/protocol/openaiapi"
)

const maxTemperature = 1

// Codec is the protocol.Codec for transcriptions.
type Codec struct{}

var paramNames = protocol.ParamNames{Omitted: []string{"stream", "include"}}

// NewDecoder implements protocol.Codec. The reply is the user's words, and so is a user message.
func (Codec) NewDecoder(reply *protocol.Reply) protocol.Decoder {
	reply.Role = agx.RoleUser
	return &decoder{reply: reply}
}

// Errors implements protocol.Codec.
func (Codec) Errors() *protocol.ErrorTable { return &openaiapi.Errors }

// Encode implements protocol.Codec.
func (Codec) Encode(req *agx.Request, _ agx.ModelInfo) (*protocol.Request, error) {
	head := protocol.BeginSettings(req)
	writeSettings(&head, req)
	settings, err := protocol.EndSettings(&head, req, "file")
	if err != nil {
		return nil, err
	}
	fields := settings
	if req.Prompt != "" { // this is content, and so no part of request_params
		fields = fields.With("prompt", jsonx.Quote(req.Prompt))
	}
	audio := openaiapi.Upload{Field: "file", File: *req.File}
	encoded, err := openaiapi.EncodeForm("/audio/transcriptions", fields, []openaiapi.Upload{audio})
	if err != nil {
		return nil, err
	}

	encoded.Params = paramNames.Params(settings, protocol.Extracted{})
	if !req.Stream {
		encoded.Framing = protocol.TextOrJSON
	}
	if req.Temperature != nil && *req.Temperature > maxTemperature {
		encoded.Warn(agx.WarnSettingAdjusted, "temperature", "a transcription takes at most 1, which is sent")
	}
	return encoded, nil
}

func writeSettings(w *jsonx.Writer, req *agx.Request) {
	w.Field("model", req.Model)
	w.Optional("language", req.Language)
	w.Field("response_format", cmp.Or(req.ResponseFormat, "json"))
	if req.Temperature != nil {
		w.Key("temperature").Float(min(*req.Temperature, maxTemperature))
	}
	if req.ResponseFormat == "diarized_json" { // required for audio over 30 seconds
		w.Field("chunking_strategy", "auto")
	}
	if req.Stream {
		w.Key("stream").Bool(true)
	}
}
