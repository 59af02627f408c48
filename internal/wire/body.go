package wire

import (
	"encoding/json"
	"slices"
	"strings"

	"github.com/agx-framework/agx"
	"github.com/agx-framework/agx/internal/jsonx"
	"github.com/agx-framework/agx/internal/media"
)

// Options returns the caller's options for this provider, or nil.
func Options(req *agx.Request) jsonx.Value {
	for _, options := range req.ProviderOptions {
		return jsonx.Value(options)
	}
	return nil
}

// NewSettings begins the object of a request's settings, which come before its content.
func NewSettings(req *agx.Request) jsonx.Writer {
	w := jsonx.Writer{Buf: make([]byte, 0, 128+len(req.Schema))}
	w.Open('{').Field("model", req.Model)
	return w
}

// MergeOptions closes the settings and lays the caller's options over them. The
// keys that AGX must control cannot be set so; tools are added by WriteTools.
func MergeOptions(settings *jsonx.Writer, req *agx.Request, reserved ...string) (jsonx.Value, error) {
	merged, options := jsonx.Value(settings.Close('}').Buf), Options(req)
	if options == nil {
		return merged, nil
	}
	for key := range options.Members() {
		if key == "model" || key == "stream" || slices.Contains(reserved, key) {
			return nil, &agx.Error{Kind: agx.KindInvalidInput, Path: "providerOptions", Message: key + " comes from the request itself and cannot be set here"}
		}
	}
	return jsonx.Merge(merged, options.Without("tools")), nil
}

// NewBody begins a request's body with its settings, with room for the rest.
func NewBody(settings jsonx.Value, req *agx.Request) jsonx.Writer {
	size := len(settings) + 32
	for i := range req.Tools {
		size += 96 + len(req.Tools[i].Name) + len(req.Tools[i].Description) + len(req.Tools[i].Parameters)
	}
	for i := range req.Messages {
		size += 48 + sizeOf(req.Messages[i].Content)
	}
	return jsonx.Writer{Buf: append(make([]byte, 0, size), settings[:len(settings)-1]...)}
}

func sizeOf(parts []agx.Part) int {
	size := 0
	for i := range parts {
		p := &parts[i]
		text := len(p.Text) + len(p.Output)
		size += 96 + text + text/8 + len(p.Arguments)*5/4 + len(p.Name) + len(p.CallID) + len(p.ImageURL) + len(p.FileURL) + sizeOf(p.Content)
		if p.Origin != nil {
			size += len(p.Origin.Data)
		}
	}
	return size
}

// WriteTools writes the request's tools, and then those in the caller's options.
func WriteTools(w *jsonx.Writer, req *agx.Request, write func(*jsonx.Writer, *agx.Tool)) {
	own := Options(req).Get("tools")
	if len(req.Tools) == 0 && own.First() == nil {
		return
	}
	w.Key("tools").Open('[')
	for i := range req.Tools {
		write(w, &req.Tools[i])
	}
	for _, tool := range own.Items() {
		w.Raw(tool)
	}
	w.Close(']')
}

// HasTools reports whether WriteTools will write any.
func HasTools(req *agx.Request) bool {
	return len(req.Tools) > 0 || Options(req).Get("tools").First() != nil
}

// Params turns the settings that are sent into request_params, which has the spec's names on every API.
func Params(settings jsonx.Value) json.RawMessage {
	w := jsonx.Writer{Buf: make([]byte, 0, len(settings)+32)}
	w.Open('{')
	var format, effort jsonx.Value
	for key, value := range settings.Fields() {
		switch name := string(key); name {
		case "stream", "stream_options", "store", "include", "instructions":
		case "max_tokens", "max_completion_tokens":
			w.Key("max_output_tokens").Raw(value)
		case "stop_sequences":
			w.Key("stop").Raw(value)
		case "reasoning_effort":
			effort = value
		case "output_config":
			format, effort = value.Get("format"), value.Get("effort")
		case "response_format":
			if format = value; value.Kind() == '"' {
				format = nil
				w.Key(name).Raw(value)
			}
		case "text", "model":
			w.Key(name).Raw(value)
		default:
			if named := value.Kind() == '"' && name != "prompt_cache_key" && isSecretName(name); !named && !holdsSecret(value) {
				w.Key(name).Raw(value)
			}
		}
	}
	if format != nil {
		w.Key("text").Open('{').Key("format").Open('{').Members(format, "json_schema").Members(format.Get("json_schema")).Close('}').Close('}')
	}
	if effort != nil && settings.Get("reasoning") == nil {
		w.Key("reasoning").Open('{').Key("effort").Raw(effort).Close('}')
	}
	return w.Close('}').Buf
}

// WriteSampling writes the temperature and top_p, which every API spells alike.
func WriteSampling(w *jsonx.Writer, req *agx.Request) {
	if req.Temperature != nil {
		w.Key("temperature").Float(*req.Temperature)
	}
	if req.TopP != nil {
		w.Key("top_p").Float(*req.TopP)
	}
}

// FileText returns the content of a file part that is text.
func FileText(p *agx.Part) (string, bool) {
	if !media.IsDataURL(p.FileURL) {
		return "", false
	}
	if mediaType, _ := media.Split(p.FileURL); !media.IsText(mediaType) {
		return "", false
	}
	_, data := p.Media()
	return string(data), true
}

// Enclose presents a text file to a model that takes only text.
func Enclose(name, text string) string {
	return "<file name=" + string(jsonx.Quote(name)) + ">\n" + strings.TrimSuffix(text, "\n") + "\n</file>"
}

// FileName returns a name for an upload, with the extension of its media type, which is what servers go by.
func FileName(name, mediaType string) string {
	name = strings.Map(func(r rune) rune {
		if r < ' ' || r == '"' {
			return '_'
		}
		return r
	}, name[strings.LastIndexAny(name, `/\`)+1:])
	extension := media.Extension(mediaType)
	if dot := strings.LastIndexByte(name, '.'); dot >= 0 && extension != "" {
		name = name[:dot]
	}
	if name == "" {
		name = "file"
	}
	if extension == "" {
		return name
	}
	return name + "." + extension
}

// ErrorOutput returns a result's output for an API that has no error flag.
func ErrorOutput(result *agx.Part) string {
	if result.IsError {
		return "Error: " + result.Output
	}
	return result.Output
}

// OriginData returns what a part carries for its maker, or nil.
func OriginData(p *agx.Part) jsonx.Value {
	if p.Origin == nil {
		return nil
	}
	return jsonx.Value(p.Origin.Data)
}
