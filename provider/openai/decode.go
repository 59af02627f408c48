package openai

import (
	"cmp"
	"encoding/json"
	"slices"
	"strings"

	"github.com/agx-framework/agx"
	"github.com/agx-framework/agx/internal/jsonx"
	"github.com/agx-framework/agx/internal/media"
	"github.com/agx-framework/agx/internal/openaiapi"
	"github.com/agx-framework/agx/internal/wire"
)

type decoder struct {
	reply    *wire.Reply
	items    map[int]*item // by output_index, in a stream
	streamed []*item
	last     *item
	refused  bool
	scratch  []byte
}

// item is an output item that is being read.
type item struct {
	identity
	parts    []*wire.Part // a message has one for each piece of content; any other item has one
	labels   []int        // the content_index of each streamed part of a message
	section  int          // of the reasoning's summary
	done     bool
	restated bool // found in the final response
	// A reasoning item is replayed only with the item after it, so each knows the other.
	reasoning, follower *item
	replay              jsonx.Value
}

func newDecoder(reply *wire.Reply) wire.Decoder { return &decoder{reply: reply} }

func (d *decoder) Whole(body jsonx.Value) error { return d.readResponse(body, "") }

// header holds what readHeader leaves to its caller.
type header struct {
	status                     string
	output, failure, shortfall jsonx.Value
	reportsCuts                bool // it has incomplete_details, if only as null
}

func (d *decoder) readHeader(response jsonx.Value) (h header) {
	res, tier := &d.reply.Response, ""
	for key, value := range response.Fields() {
		switch string(key) {
		case "id":
			res.Object.ID = value.Text()
		case "model":
			res.Object.Model = value.Text()
		case "created_at":
			res.Object.CreatedAt = int64(value.Count())
		case "service_tier":
			tier = openaiapi.Tier(value)
		case "usage":
			openaiapi.ReadUsage(value, res)
		case "status":
			h.status = value.Text()
		case "output":
			h.output = value
		case "error":
			h.failure = value
		case "incomplete_details":
			h.shortfall, h.reportsCuts = value.Get("reason"), true
		}
	}
	res.Usage.ServiceTier = tier
	return h
}

func (d *decoder) readResponse(response jsonx.Value, status string) error {
	h := d.readHeader(response)
	for i, value := range h.output.Items() {
		if it := d.itemIn(i, value); !it.done {
			d.finish(it, value)
		}
	}
	switch status = cmp.Or(h.status, status); {
	case wire.IsError(h.failure):
		return wire.Failure(0, jsonx.Value("{}").With("error", h.failure))
	case status == "failed" || status == "cancelled" || status == "queued" || status == "in_progress":
		return &agx.Error{Kind: agx.KindServer, Retryable: status == "failed", Message: "the response's status is " + status}
	case status != "completed" && status != "incomplete" && (status != "" || (h.output.Kind() != '[' && d.items == nil)):
		return wire.Unexpected(response)
	}
	d.release(d.last)
	switch {
	case status == "incomplete" && h.shortfall.Is("content_filter"):
		d.reply.Close(agx.StopContentFilter)
	case status == "incomplete" || (!h.reportsCuts && d.spentLimit()):
		d.reply.Close(agx.StopLength)
	case d.refused:
		d.reply.Close(agx.StopRefusal)
	default:
		d.reply.Close(agx.StopEnd)
	}
	return nil
}

// spentLimit is the only sign of a cut reply on a server that calls every response completed.
func (d *decoder) spentLimit() bool {
	res := &d.reply.Response
	limit := jsonx.Value(res.RequestParams).Get("max_output_tokens").Count()
	return limit > 0 && res.Usage.OutputTokens == limit
}

func (d *decoder) Event(event jsonx.Value) error {
	kind := strings.TrimPrefix(event.Get("type").Text(), "response.")
	switch kind {
	case "created":
		d.readHeader(event.Get("response"))
	case "completed", "incomplete", "failed", "cancelled":
		return d.readResponse(event.Get("response"), kind)
	case "done": // OpenRouter's name
		return d.readResponse(event.Get("response"), "")
	case "output_item.added", "output_item.done":
		index, value := event.Get("output_index").Count(), event.Get("item")
		if it := d.announced(index, value, kind == "output_item.added"); kind == "output_item.done" && !it.done {
			d.finish(it, value)
		}
	case "error":
		return wire.Failure(0, event)
	case "":
		if wire.HasError(event) {
			return wire.Failure(0, event)
		}
	default:
		if channel := deltaChannel([]byte(kind)); channel != 0 {
			index := cmp.Or(event.Get("content_index").Count(), event.Get("summary_index").Count())
			d.readDelta(channel, event.Get("output_index").Count(), index, event.Get("delta").Bytes())
		}
	}
	return nil
}

type channel uint8

const (
	textChannel channel = iota + 1
	refusalChannel
	reasoningChannel
	argumentsChannel
)

func deltaChannel(kind []byte) channel {
	switch string(kind) {
	case "output_text.delta":
		return textChannel
	case "refusal.delta":
		return refusalChannel
	case "reasoning_summary_text.delta", "reasoning_text.delta":
		return reasoningChannel
	case "function_call_arguments.delta":
		return argumentsChannel
	}
	return 0
}

func (d *decoder) readDelta(c channel, outputIndex, index int, piece []byte) {
	kind := [...]string{"", "message", "message", "reasoning", "function_call"}[c]
	it := d.items[outputIndex]
	if it != nil && (it.kind != kind || it.done) && d.last.kind == kind { // some servers leave the index out
		it = d.last
	} else if it == nil || it.kind != kind { // and some announce no items
		it = d.track(outputIndex, d.open(jsonx.Value(`{"type":"`+kind+`"}`)))
	}
	if it.done || len(piece) == 0 {
		return
	}
	if kind == "message" {
		d.refused = d.refused || c == refusalChannel
		d.reply.Append(d.textPart(it, index), piece)
		return
	}
	if c == reasoningChannel && index != it.section && !it.parts[0].Empty() {
		d.reply.Append(it.parts[0], []byte(sectionBreak))
	}
	it.section = index
	d.reply.Append(it.parts[0], piece)
}

const sectionBreak = "\n\n"

// textPart takes a content_index as a label, since not every server counts from 0 in each message.
func (d *decoder) textPart(it *item, label int) *wire.Part {
	if i := slices.Index(it.labels, label); i >= 0 {
		return it.parts[i]
	}
	it.labels, it.parts = append(it.labels, label), append(it.parts, d.reply.Open(agx.PartText))
	return it.parts[len(it.parts)-1]
}

func (d *decoder) open(value jsonx.Value) *item {
	it := &item{identity: identify(value)}
	if d.last != nil && d.last.kind == "reasoning" {
		it.reasoning, d.last.follower = d.last, it
		d.release(d.last)
	}
	switch d.last = it; it.kind {
	case "message":
	case "reasoning":
		it.parts = []*wire.Part{d.reply.Open(agx.PartReasoning)}
	case "function_call":
		it.parts = []*wire.Part{d.reply.OpenCall(it.callID, value.Get("name").Text())}
	default:
		it.parts = []*wire.Part{d.reply.Open(agx.PartProvider)}
		it.parts[0].Origin = d.reply.Origin(jsonx.Compact(value))
	}
	return it
}

// origin keeps the given keys of an item, and its id if reasoning depends on it.
func (d *decoder) origin(it *item, value jsonx.Value, keys ...string) *agx.Origin {
	var w jsonx.Writer
	if it.reasoning != nil && (it.reasoning.replay != nil || !it.reasoning.done) && it.id != "" {
		w.Field("id", it.id)
	}
	for _, key := range keys {
		if kept := value.Get(key); kept.Present() && !kept.Is("") {
			w.Key(key).Raw(kept)
		}
	}
	if w.Buf == nil {
		return nil
	}
	return d.reply.Origin([]byte("{" + string(w.Buf) + "}"))
}

func (d *decoder) finish(it *item, value jsonx.Value) {
	switch it.done = true; it.kind {
	case "message":
		d.finishMessage(it, value)
	case "reasoning":
		d.finishReasoning(it, value)
	case "function_call":
		p := it.parts[0]
		p.Name, p.Origin = cmp.Or(p.Name, value.Get("name").Text()), d.origin(it, value, "namespace")
		if d.reply.Set(p, openaiapi.Arguments(value.Get("arguments"), &d.scratch)); !p.Empty() {
			d.reply.Finish(p)
		}
	default:
		p := it.parts[0]
		if image := value.Get("result").Text(); it.kind == "image_generation_call" && image != "" {
			p.Type, value = agx.PartImage, value.Without("result")
			p.ImageURL = media.Join(cmp.Or(media.SniffBase64(image), "image/png"), image)
		}
		p.Origin = d.reply.Origin(jsonx.Compact(value))
		d.reply.Finish(p)
	}
}

func (d *decoder) finishMessage(it *item, value jsonx.Value) {
	contents, next := value.Get("content"), 0
	for _, content := range contents.Items() {
		text := content.Get("text")
		if content.Get("type").Is("refusal") {
			text, d.refused = content.Get("refusal"), true
		}
		if len(text) <= len(`""`) { // it had no deltas, and so has no part
			continue
		}
		if next == len(it.parts) {
			it.parts = append(it.parts, d.reply.Open(agx.PartText))
		}
		p := it.parts[next]
		next++
		d.reply.Set(p, text.Bytes())
		if citations := content.Get("annotations"); citations.First() != nil {
			p.Citations = json.RawMessage(jsonx.Compact(citations))
		}
	}
	if it.parts == nil && contents.First() != nil { // reasoning may depend on an empty message
		it.parts = append(it.parts, d.reply.Open(agx.PartText))
	}
	for _, p := range it.parts {
		p.Origin = d.origin(it, value, "phase")
		d.reply.Finish(p)
	}
}

func (d *decoder) finishReasoning(it *item, value jsonx.Value) {
	var sections []string
	for _, key := range [...]string{"summary", "content"} {
		for _, section := range value.Get(key).Items() {
			if text := section.Get("text").Text(); text != "" {
				sections = append(sections, text)
			}
		}
	}
	d.reply.Set(it.parts[0], []byte(strings.Join(sections, sectionBreak)))
	// With store:false, an id alone refers to nothing.
	if value.Get("encrypted_content").Text() != "" || value.Get("content").First() != nil {
		if it.replay = value.Without("status"); !value.Get("summary").Present() {
			it.replay = it.replay.With("summary", jsonx.Value("[]"))
		}
		if value.Get("content").First() == nil {
			it.replay = it.replay.Without("content")
		}
	}
	if it.follower != nil {
		d.release(it)
	}
}

// release ends a reasoning part, once it is known what follows it.
func (d *decoder) release(it *item) {
	if it == nil || it.kind != "reasoning" || !it.done {
		return
	}
	if data := it.replay; data != nil {
		if it.follower == nil || it.follower.id != "" {
			data = data.With("next", jsonx.Quote(cmp.Or(it.follower, &item{}).id))
		}
		it.parts[0].Origin = d.reply.Origin(data)
	}
	d.reply.Finish(it.parts[0])
}
