package openaichat

import (
	"cmp"
	"encoding/json"

	"github.com/agx-framework/agx"
	"github.com/agx-framework/agx/internal/jsonx"
	"github.com/agx-framework/agx/internal/openaiapi"
	"github.com/agx-framework/agx/internal/wire"
)

type decoder struct {
	reply     *wire.Reply
	text      *wire.Part
	reasoning reasoning
	calls     calls
	citations jsonx.Writer
	sources   jsonx.Value // Perplexity repeats its list in every chunk
	finish    string
	refused   bool
	scratch   []byte
}

func newDecoder(reply *wire.Reply) wire.Decoder { return &decoder{reply: reply} }

func (d *decoder) Whole(body jsonx.Value) error {
	choices, err := d.readChunk(body, true)
	if err != nil {
		return err
	}
	if choices.Kind() != '[' {
		return wire.Unexpected(body)
	}
	d.End()
	return nil
}

func (d *decoder) Event(chunk jsonx.Value) error {
	_, err := d.readChunk(chunk, false)
	return err
}

func (d *decoder) readChunk(chunk jsonx.Value, whole bool) (choices jsonx.Value, err error) {
	res := &d.reply.Response
	before, failed, complains := res.Usage, false, false
	for key, value := range chunk.Fields() {
		switch string(key) {
		case "id":
			if res.Object.ID == "" {
				res.Object.ID = value.Text()
			}
		case "model":
			if res.Object.Model == "" {
				res.Object.Model = value.Text()
			}
		case "created":
			res.Object.CreatedAt = cmp.Or(res.Object.CreatedAt, int64(value.Count()))
		case "service_tier":
			res.Usage.ServiceTier = cmp.Or(res.Usage.ServiceTier, openaiapi.Tier(value))
			before.ServiceTier = res.Usage.ServiceTier
		case "usage":
			openaiapi.ReadUsage(value, res)
		case "x_groq":
			openaiapi.ReadUsage(value.Get("usage"), res)
		case "citations":
			d.sources = jsonx.Compact(value)
		case "choices":
			choices = value
		case "error":
			failed = wire.IsError(value)
		case "detail", "message": // errors with no wrapper
			complains = complains || wire.IsError(value) || value.First() != nil
		case "object":
			failed = failed || value.Is("error")
		}
	}
	for _, choice := range choices.Items() {
		if whole || choice.Get("index").Count() == 0 {
			err = d.readChoice(choice, whole)
			break
		}
	}
	if failed || (complains && choices == nil && res.Usage == before) {
		return nil, wire.Failure(0, chunk)
	}
	if res.Usage != before {
		d.reply.ReportUsage()
	}
	return choices, err
}

func (d *decoder) readChoice(choice jsonx.Value, whole bool) error {
	var message, delta, failure jsonx.Value
	for key, value := range choice.Fields() {
		switch string(key) {
		case "message":
			message = value
		case "delta":
			delta = value
		case "finish_reason":
			if !value.Is("null") { // some servers quote it
				d.finish = cmp.Or(value.Text(), d.finish)
			}
		case "error":
			failure = value
		}
	}
	// Some servers send the message so far beside each delta, or an empty delta beside a whole message.
	if (whole && message.Present()) || (!delta.Present() && !d.repeats(message)) {
		delta = message
	}
	if d.readDelta(delta, whole); !delta.Present() && d.calls.last == nil { // the calls of a repeated message are still news
		for _, call := range message.Get("tool_calls").Items() {
			d.calls.read(d.reply, call, true, &d.scratch)
		}
	}
	switch d.reply.Settled = d.finish != ""; {
	case wire.IsError(failure):
		return wire.Failure(0, choice)
	case d.finish == "error" || d.finish == "abort" || d.finish == "insufficient_system_resource" || d.finish == "network_error":
		return &agx.Error{Kind: agx.KindServer, Code: d.finish, Retryable: true, Message: "the server ended the reply with " + d.finish}
	}
	return nil
}

// repeats reports whether a message in a stream only restates the text that came before it.
func (d *decoder) repeats(message jsonx.Value) bool {
	return d.text != nil && d.finish != "" && message.Get("content").Is(d.text.Joined())
}

// readDelta reads reasoning, text and calls in that order, whatever the order of the keys.
func (d *decoder) readDelta(delta jsonx.Value, whole bool) {
	var content, refusal, toolCalls, images jsonx.Value
	var thought thought
	for key, value := range delta.Fields() {
		switch string(key) {
		case "content":
			content = value
		case "refusal":
			refusal = value
		case "tool_calls":
			toolCalls = value
		case "images":
			images = value
		case "reasoning_content":
			thought.reasoningContent = value
		case "reasoning":
			thought.reasoning = value
		case "reasoning_details":
			thought.details = value
		case "extra_content":
			thought.extra = value
		case "annotations":
			for _, annotation := range value.Items() {
				d.citations.Raw(annotation)
			}
		}
	}
	d.reasoning.read(d.reply, thought)
	d.appendText(content.Bytes())
	for _, chunk := range content.Items() {
		for _, inner := range chunk.Get("thinking").Items() {
			d.reasoning.append(d.reply, "content", inner.Get("text").Bytes())
		}
		d.appendText(chunk.Get("text").Bytes())
	}
	if words := refusal.Bytes(); len(words) > 0 {
		d.refused = true
		d.appendText(words)
	}
	for _, image := range images.Items() {
		if address := image.Get("image_url").Get("url").Text(); address != "" {
			d.reply.Open(agx.PartImage).ImageURL = address
		}
	}
	for _, fragment := range toolCalls.Items() {
		d.calls.read(d.reply, fragment, whole, &d.scratch)
	}
}

func (d *decoder) appendText(piece []byte) {
	if len(piece) == 0 {
		return
	}
	if d.text == nil {
		d.text = d.reply.Open(agx.PartText)
	}
	d.reply.Append(d.text, piece)
}

// End closes the reply. Real servers leave out either the finish reason or [DONE].
func (d *decoder) End() {
	d.reasoning.close(d.reply)
	if d.text != nil && d.citations.Buf != nil {
		d.text.Citations = json.RawMessage("[" + string(d.citations.Buf) + "]")
	} else if d.text != nil && d.sources.First() != nil {
		d.text.Citations = json.RawMessage(d.sources)
	}
	switch {
	case d.finish == "length" || d.finish == "max_tokens" || d.finish == "model_length":
		d.reply.Close(agx.StopLength)
	case d.finish == "content_filter" || d.finish == "sensitive":
		d.reply.Close(agx.StopContentFilter)
	case d.refused || d.finish == "refusal":
		d.reply.Close(agx.StopRefusal)
	default:
		d.reply.Close(agx.StopEnd)
	}
}
