package transcriptions

import (
	"bytes"
	"cmp"
	"io"
	"strings"

	"github.com/agx-framework/agx"
	"github.com/agx-framework/agx/internal/jsonx"
	"github.com/agx-framework/agx/internal/protocol"
	"github.com/agx-framework/agx/internal/protocol/openaiapi"
)

// decoder reads a transcript into one text part, with its times if they were asked for.
type decoder struct {
	reply *protocol.Reply
	text  *protocol.Part
}

func (d *decoder) textPart() *protocol.Part {
	if d.text == nil {
		d.text = d.reply.Open(agx.PartText)
	}
	return d.text
}

// ReadBody exists because a reply in text, srt or vtt is not JSON, even when it would parse, as "42" does.
func (d *decoder) ReadBody(body io.Reader) error {
	data, err := io.ReadAll(body)
	if err != nil {
		return err
	}
	if !IsPlainText(d.reply.Request) || isJSONReply(data) {
		return protocol.DecodeBody(d.reply, d, data)
	}

	if d.reply.Request.ResponseFormat == "text" {
		data = bytes.TrimRight(data, "\r\n")
	}
	d.reply.Set(d.textPart(), bytes.ToValidUTF8(data, []byte("\uFFFD")))
	d.reply.Close(agx.StopEnd)
	return nil
}

// isJSONReply spots a server that ignores the format, and an error that comes within a 200.
func isJSONReply(body jsonx.Value) bool {
	return body.IsObject() && (body.Get("text") != nil || protocol.HasError(body))
}

func (d *decoder) DecodeBody(body jsonx.Value) error {
	text := body.Get("text")
	if text.Kind() != '"' {
		return d.reply.Errors.Unexpected(body)
	}
	d.reply.Set(d.textPart(), text.Bytes())

	res := &d.reply.Response
	openaiapi.ReadUsage(body.Get("usage"), res)
	if res.Billing.AudioSeconds == 0 {
		res.Billing.AudioSeconds = body.Get("duration").Float()
	}
	for _, segment := range d.segmentsIn(body).Items() {
		d.addSegment(segment)
	}
	d.reply.Close(agx.StopEnd)
	return nil
}

func (d *decoder) DecodeEvent(event jsonx.Value) error {
	kind := event.Get("type").Text()
	if kind == "error" || protocol.HasError(event) {
		return d.reply.Errors.FromBody(event)
	}
	// The names that begin with "transcription" are Mistral's.
	switch kind {
	case "transcript.text.delta":
		d.reply.Append(d.textPart(), event.Get("delta").Bytes())
	case "transcription.text.delta":
		d.reply.Append(d.textPart(), event.Get("text").Bytes())
	case "transcript.text.segment":
		d.addSegment(event)
	case "transcript.text.done", "transcription.done":
		return d.DecodeBody(event)
	}
	return nil
}

// segmentsIn returns the reply's words if those were asked for or are all that it has, and otherwise its phrases.
func (d *decoder) segmentsIn(body jsonx.Value) jsonx.Value {
	words := body.Get("words")
	phrases := body.Get("segments")
	if words.First() != nil && (phrases.First() == nil || strings.Contains(d.granularities(), "word")) {
		return words
	}
	return phrases
}

// granularities returns the JSON of the user's option timestamp_granularities, under either of its names, or "".
func (d *decoder) granularities() string {
	options := protocol.Options(d.reply.Request)
	return string(options.Get("timestamp_granularities[]")) + string(options.Get("timestamp_granularities"))
}

// addSegment keeps times only if they were asked for. Some servers send them with every format.
func (d *decoder) addSegment(segment jsonx.Value) {
	format := d.reply.Request.ResponseFormat
	if format != "verbose_json" && format != "diarized_json" && d.granularities() == "" {
		return
	}
	d.reply.Segments = append(d.reply.Segments, agx.Segment{
		Start:   segment.Get("start").Float(),
		End:     segment.Get("end").Float(),
		Text:    cmp.Or(segment.Get("text").Text(), segment.Get("word").Text()),
		Speaker: cmp.Or(segment.Get("speaker").Text(), segment.Get("speaker_id").Text()),
	})
}
