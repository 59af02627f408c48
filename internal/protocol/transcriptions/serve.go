package transcriptions

import (
	"strings"

	"github.com/agx-framework/agx"
	"github.com/agx-framework/agx/internal/ids"
	"github.com/agx-framework/agx/internal/jsonx"
	"github.com/agx-framework/agx/internal/protocol/inbound"
	"github.com/agx-framework/agx/internal/protocol/openaiapi"
)

var (
	formKeys = inbound.FormKeys{
		Files:   []string{"file"},
		Scalars: []string{"temperature", "stream"},
		Lists:   []string{"timestamp_granularities", "include", "known_speaker_names", "known_speaker_references"},
	}
	requestKeys = inbound.Keys{
		Known:   []string{"model", "language", "prompt", "response_format", "temperature", "stream"},
		Guarded: []string{"file_id"},
	}
)

// Read reads a client's request.
func Read(fields []inbound.Field, limits agx.Limits) (*inbound.Request, error) {
	in, files, err := inbound.ParseForm(fields, &formKeys, limits)
	if err != nil {
		return nil, err
	}
	in.SortKeys(&requestKeys)
	in.SendKeysAsOptions()

	body := in.Body()
	in.GuardFiles(body)
	for key, value := range body.Members() {
		// A server may read model[0] as model, and so get round a key's list of models.
		if !ids.Plain(key) && !strings.HasPrefix(key, "chunking_strategy[") {
			value.Fail("expected a name of letters, digits, '_' and '-'")
		}
	}

	req := &in.Read
	req.Type = agx.TypeTranscription
	req.Model = body.Get("model").Needed().Text()
	req.Language = body.Get("language").Text()
	req.Prompt = body.Get("prompt").Text()
	req.ResponseFormat = body.Get("response_format").Text()
	req.Temperature = body.Get("temperature").Number()
	req.Stream = body.Get("stream").True()
	if len(files["file"]) == 1 {
		req.File = &files["file"][0]
	} else {
		body.Get("file").Fail("expected one file, with the audio")
	}
	return in, in.Finish()
}

// IsPlainText reports whether the reply to a request is no JSON.
func IsPlainText(req *agx.Request) bool {
	return req.ResponseFormat == "text" || req.ResponseFormat == "srt" || req.ResponseFormat == "vtt"
}

// writer writes a transcript for a client.
type writer struct {
	in  *inbound.Request
	out *inbound.Output
	// wire is the provider's body or its last event, for the keys that AGX does not read.
	wire jsonx.Value
	// segments holds the provider's events about those that have yet to be passed on.
	segments []jsonx.Value
}

// NewWriter returns the writer of the reply to a request from [Read].
func NewWriter(in *inbound.Request, out *inbound.Output) inbound.Writer {
	return &writer{in: in, out: out}
}

const segmentEvent = "transcript.text.segment"

func (w *writer) Observe(wire jsonx.Value) {
	switch {
	case wire == nil:
		w.segments = nil
	case wire.Get("type").Is(segmentEvent):
		w.segments = append(w.segments, wire)
	}
	w.wire = wire
}

func (w *writer) Open(int, *agx.Part)           {}
func (w *writer) Close(*agx.Part, inbound.Seal) {}

func (w *writer) Delta(piece string) {
	if w.out.Streams {
		w.passSegments()
		w.out.BeginEvent("").Field("type", "transcript.text.delta").Field("delta", piece)
		w.out.EndEvent()
	}
}

func (w *writer) passSegments() {
	for _, segment := range w.segments {
		w.out.BeginEvent("").Members(segment)
		w.out.EndEvent()
	}
	w.segments = nil
}

func (w *writer) End(res *agx.Response) {
	switch {
	case w.out.Streams:
		w.passSegments()
		w.out.BeginEvent("").Field("type", "transcript.text.done")
		w.writeTranscript(res)
		w.out.EndEvent()
	case w.in.Read.ResponseFormat == "text":
		w.out.Buf = append(w.out.Buf, res.Text()+"\n"...)
	case IsPlainText(&w.in.Read):
		w.out.Buf = append(w.out.Buf, res.Text()...)
	default:
		w.out.Open('{')
		w.writeTranscript(res)
		w.out.Close('}')
	}
}

func (w *writer) writeTranscript(res *agx.Response) {
	out := w.out.Field("text", res.Text()).MembersExcept(w.wire, "type", "text")
	if w.wire != nil || len(res.Messages) == 0 || res.Messages[0].Segments == nil {
		return
	}
	out.Key("segments").Open('[')
	for i, segment := range res.Messages[0].Segments {
		out.Open('{').Key("id").Int(i).Key("start").Float(segment.Start).Key("end").Float(segment.End)
		out.Field("text", segment.Text).Optional("speaker", segment.Speaker).Close('}')
	}
	out.Close(']')
}

func (w *writer) Fail(f inbound.Failure) { openaiapi.WriteErrorEvent(w.out, f) }
func (w *writer) KeepAlive()             { w.out.Comment() }
