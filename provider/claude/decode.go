package claude

import (
	"cmp"
	"encoding/json"

	"github.com/agx-framework/agx"
	"github.com/agx-framework/agx/internal/jsonx"
	"github.com/agx-framework/agx/internal/wire"
)

type decoder struct {
	reply               *wire.Reply
	blocks              map[int]*block
	order               []*block
	reason, explanation string
	hasText             bool
	scratch             []byte
}

// block is a content block that is being read.
type block struct {
	part      *wire.Part // nil for text until it has any
	kind      string
	start     jsonx.Value // as it began, less what the part holds
	signature string
	citations jsonx.Writer
	ended     bool
}

func newDecoder(reply *wire.Reply) wire.Decoder { return &decoder{reply: reply} }

func (d *decoder) Whole(body jsonx.Value) error {
	content := d.readMessage(body)
	if content.Kind() != '[' {
		return wire.Unexpected(body)
	}
	for _, value := range content.Items() {
		d.finish(d.open(value))
	}
	return d.close()
}

// readMessage reads all but the content, which it returns.
func (d *decoder) readMessage(message jsonx.Value) (content jsonx.Value) {
	o := &d.reply.Response.Object
	for key, value := range message.Fields() {
		switch string(key) {
		case "id":
			o.ID = value.Text()
		case "model":
			o.Model = value.Text()
		case "content":
			content = value
		case "stop_reason":
			d.reason = cmp.Or(value.Text(), d.reason)
		case "stop_details":
			d.explanation = cmp.Or(value.Get("explanation").Text(), d.explanation)
		case "usage":
			d.readUsage(value)
		}
	}
	return content
}

// readUsage takes running totals: a figure replaces the earlier one, and an absent one keeps it.
func (d *decoder) readUsage(usage jsonx.Value) {
	u, billing := &d.reply.Response.Usage, &d.reply.Response.Billing
	for key, value := range usage.Fields() {
		if !value.Present() {
			continue
		}
		switch string(key) {
		case "input_tokens":
			u.InputTokens = value.Count()
		case "cache_creation_input_tokens":
			u.CacheCreationInputTokens = value.Count()
		case "cache_read_input_tokens":
			u.CacheReadInputTokens = value.Count()
		case "output_tokens":
			u.OutputTokens = value.Count()
		case "output_tokens_details":
			u.ReasoningOutputTokens = value.Get("thinking_tokens").Count()
		case "cache_creation":
			billing.LongCacheWriteTokens = value.Get("ephemeral_1h_input_tokens").Count()
		case "service_tier":
			u.ServiceTier = value.Text()
		case "inference_geo":
			if value.Is("us") && billing.Premium == "" {
				billing.Premium = "us"
			}
		case "speed":
			if value.Is("fast") {
				billing.Premium = "fast"
			}
		}
	}
}

func (d *decoder) Event(event jsonx.Value) error {
	switch event.Get("type").Text() {
	case "message_start":
		for _, value := range d.readMessage(event.Get("message")).Items() {
			d.finish(d.open(value))
		}
		d.reply.ReportUsage()
	case "content_block_start":
		if d.blocks == nil {
			d.blocks = map[int]*block{}
		}
		b := d.open(event.Get("content_block"))
		d.blocks[event.Get("index").Count()], d.order = b, append(d.order, b)
	case "content_block_delta":
		b := d.blocks[event.Get("index").Count()]
		if b == nil {
			return wire.Unexpected(event)
		}
		d.readDelta(b, event.Get("delta"))
	case "content_block_stop":
		if b := d.blocks[event.Get("index").Count()]; b != nil {
			d.finish(b)
		}
	case "message_delta":
		d.readMessage(event.Get("delta"))
		d.readUsage(event.Get("usage"))
		d.reply.ReportUsage()
	case "message_stop":
		return d.close()
	case "error":
		return wire.Failure(0, event)
	case "":
		if wire.HasError(event) {
			return wire.Failure(0, event)
		}
	}
	return nil
}

func (d *decoder) open(value jsonx.Value) *block {
	b := &block{kind: value.Get("type").Text()}
	switch b.kind {
	case "text":
		for _, citation := range value.Get("citations").Items() {
			b.citations.Raw(citation)
		}
		d.append(b, value.Get("text").Bytes())
	case "thinking":
		b.part, b.signature = d.reply.Open(agx.PartReasoning), value.Get("signature").Text()
		d.append(b, value.Get("thinking").Bytes())
	case "redacted_thinking":
		b.part = d.reply.Open(agx.PartReasoning)
		b.part.Origin = d.reply.Origin(jsonx.Compact(value))
	case "tool_use":
		b.part = d.reply.OpenCall(value.Get("id").Text(), value.Get("name").Text())
		if input := jsonx.Compact(value.Get("input")); len(input) > len("{}") && input.Present() {
			b.start = input
		}
		// A call that came from the provider's own code must say so when it goes back.
		if caller := value.Get("caller"); value.Get("toolset_name").Present() || (caller.Present() && !caller.Get("type").Is("direct")) {
			b.part.Origin = d.reply.Origin(value.Without("type", "id", "name", "input"))
		}
	default:
		b.part, b.start = d.reply.Open(agx.PartProvider), jsonx.Compact(value)
		b.part.Origin = d.reply.Origin(b.start)
	}
	return b
}

func (d *decoder) append(b *block, piece []byte) {
	if b.ended || len(piece) == 0 {
		return
	}
	if b.part == nil {
		b.part, d.hasText = d.reply.Open(agx.PartText), true
	}
	d.reply.Append(b.part, piece)
}

func (d *decoder) readDelta(b *block, delta jsonx.Value) {
	switch delta.Get("type").Text() {
	case "text_delta":
		d.append(b, delta.Get("text").Bytes())
	case "thinking_delta":
		d.append(b, delta.Get("thinking").Bytes())
	case "input_json_delta":
		d.append(b, delta.Get("partial_json").Bytes())
	case "signature_delta":
		b.signature += delta.Get("signature").Text()
	case "citations_delta":
		b.citations.Raw(delta.Get("citation"))
	default:
		if b.part != nil && b.part.Type == agx.PartProvider {
			b.start = jsonx.Merge(b.start, delta.Without("type"))
		}
	}
}

func (d *decoder) finish(b *block) {
	if b.ended || b.part == nil {
		return
	}
	p := b.part
	b.ended = true
	switch {
	case p.Type == agx.PartText && b.citations.Buf != nil:
		p.Citations = json.RawMessage("[" + string(b.citations.Buf) + "]")
	case b.kind == "thinking" && b.signature != "":
		p.Origin = d.reply.Origin(jsonx.Value(`{"type":"thinking"}`).With("signature", jsonx.Quote(b.signature)))
	case p.Type == agx.PartToolCall && p.Empty():
		if d.reply.Append(p, b.start); p.Empty() {
			return // no arguments, or cut before any: only the stop reason tells
		}
	case p.Type == agx.PartProvider:
		if input := jsonx.Value(p.Joined()); input.IsObject() {
			b.start = b.start.With("input", input)
		}
		p.Origin = d.reply.Origin(b.start)
	}
	d.reply.Finish(p)
}

func (d *decoder) close() error {
	for _, b := range d.order {
		d.finish(b)
	}
	switch d.reason {
	case "end_turn", "stop_sequence", "tool_use", "":
		d.reply.Close(agx.StopEnd)
	case "max_tokens", "model_context_window_exceeded":
		d.reply.Close(agx.StopLength)
	case "pause_turn", "compaction":
		d.reply.Close(agx.StopPause)
	case "refusal":
		if !d.hasText {
			d.append(&block{}, []byte(d.explanation))
		}
		d.reply.Close(agx.StopRefusal)
	case "schema_enforcement_failed":
		return &agx.Error{Kind: agx.KindBadOutput, Code: d.reason, Retryable: true, Message: "the provider could not hold the model to the schema"}
	default: // nothing says that a reply with a new stop reason is whole
		d.reply.Close(agx.StopEnd)
		d.reply.Response.Object.Status = agx.StatusIncomplete
	}
	return nil
}
