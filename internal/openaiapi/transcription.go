package openaiapi

import (
	"cmp"
	"io"
	"strings"

	"github.com/agx-framework/agx"
	"github.com/agx-framework/agx/internal/jsonx"
	"github.com/agx-framework/agx/internal/wire"
)

func encodeTranscription(req *agx.Request) (*wire.Message, error) {
	head := wire.NewSettings(req)
	head.Optional("language", req.Language).Field("response_format", cmp.Or(req.ResponseFormat, "json"))
	if req.Temperature != nil {
		head.Key("temperature").Float(min(*req.Temperature, 1))
	}
	if req.ResponseFormat == "diarized_json" { // required for audio over 30 seconds
		head.Field("chunking_strategy", "auto")
	}
	if req.Stream {
		head.Key("stream").Bool(true)
	}
	settings, err := wire.MergeOptions(&head, req, "file")
	if err != nil {
		return nil, err
	}
	fields := settings
	if req.Prompt != "" {
		fields = fields.With("prompt", jsonx.Quote(req.Prompt))
	}
	m, err := encodeForm("/audio/transcriptions", fields, []upload{{"file", *req.File}})
	if m.Params = wire.Params(settings); req.Temperature != nil && *req.Temperature > 1 {
		m.Warnings = []agx.Warning{{Code: agx.WarnSettingAdjusted, Path: "temperature", Message: "a transcription takes at most 1, which is sent"}}
	}
	return m, err
}

type transcriptDecoder struct {
	reply *wire.Reply
	text  *wire.Part
}

func (d *transcriptDecoder) part() *wire.Part {
	if d.text == nil {
		d.text = d.reply.Open(agx.PartText)
	}
	return d.text
}

// ReadBody exists because a reply in text, srt or vtt is not JSON, even when it would parse.
func (d *transcriptDecoder) ReadBody(body io.Reader) error {
	data, err := io.ReadAll(body)
	if err != nil {
		return err
	}
	format, value := d.reply.Request.ResponseFormat, jsonx.Value(data)
	plain := format == "text" || format == "srt" || format == "vtt"
	if !plain || (value.IsObject() && (value.Get("text") != nil || wire.HasError(value))) {
		return wire.DecodeWhole(value, d)
	}
	if format == "text" {
		data = []byte(strings.TrimRight(string(data), "\r\n"))
	}
	d.reply.Set(d.part(), []byte(strings.ToValidUTF8(string(data), "\uFFFD")))
	d.reply.Close(agx.StopEnd)
	return nil
}

func (d *transcriptDecoder) Whole(body jsonx.Value) error {
	text := body.Get("text")
	if text.Kind() != '"' {
		return wire.Unexpected(body)
	}
	res := &d.reply.Response
	d.reply.Set(d.part(), text.Bytes())
	if ReadUsage(body.Get("usage"), res); res.Billing.AudioSeconds == 0 {
		res.Billing.AudioSeconds = body.Get("duration").Float()
	}
	segments := body.Get("segments")
	if words := body.Get("words"); words.First() != nil && (segments.First() == nil || d.wordsAsked()) {
		segments = words
	}
	for _, segment := range segments.Items() {
		d.addSegment(segment)
	}
	d.reply.Close(agx.StopEnd)
	return nil
}

func (d *transcriptDecoder) granularities() string {
	options := wire.Options(d.reply.Request)
	return string(options.Get("timestamp_granularities[]")) + string(options.Get("timestamp_granularities"))
}

func (d *transcriptDecoder) wordsAsked() bool { return strings.Contains(d.granularities(), "word") }

func (d *transcriptDecoder) addSegment(segment jsonx.Value) {
	if format := d.reply.Request.ResponseFormat; format != "verbose_json" && format != "diarized_json" && d.granularities() == "" {
		return
	}
	d.reply.Segments = append(d.reply.Segments, agx.Segment{
		Start: segment.Get("start").Float(), End: segment.Get("end").Float(),
		Text:    cmp.Or(segment.Get("text").Text(), segment.Get("word").Text()),
		Speaker: cmp.Or(segment.Get("speaker").Text(), segment.Get("speaker_id").Text()),
	})
}

func (d *transcriptDecoder) Event(event jsonx.Value) error {
	switch kind := event.Get("type").Text(); {
	case wire.HasError(event) || kind == "error":
		return wire.Failure(0, event)
	case kind == "transcript.text.delta":
		d.reply.Append(d.part(), event.Get("delta").Bytes())
	case kind == "transcription.text.delta": // Mistral's name
		d.reply.Append(d.part(), event.Get("text").Bytes())
	case kind == "transcript.text.segment":
		d.addSegment(event)
	case kind == "transcript.text.done" || kind == "transcription.done":
		return d.Whole(event)
	}
	return nil
}
