package responses

import (
	"cmp"
	"strings"

	"github.com/agx-framework/agx"
	"github.com/agx-framework/agx/internal/jsonx"
	"github.com/agx-framework/agx/internal/protocol"
	"github.com/agx-framework/agx/internal/protocol/openaiapi"
)

// decoder reads one response. A stream says everything up to three times:
//
//	response.created             the response, with no output yet
//	response.output_item.added   for each item: the item, empty
//	response.….delta               its pieces
//	response.output_item.done      the item again, whole
//	response.completed           the response again, with every item, and the closing signal
//
// OpenAI sends all of these, but other servers leave out any of them except the last. So an item is opened by
// whichever event first mentions it, and finished by whichever first gives it whole, and later statements of it are
// ignored. A reply that is not streamed is then just a stream with nothing but the last event.
//
// This file has the response, and decode_items.go the life of an item.
// decode_identity.go works out which item an event is about.
type decoder struct {
	reply *protocol.Reply
	// byIndex holds the streamed items by their output_index, and streamed holds them in order.
	byIndex  map[int]*item
	streamed []*item
	// last is the item that was opened last.
	last    *item
	refused bool
	// scratch is where deltas and arguments are unescaped.
	scratch []byte
}

const eventPrefix = "response."

func (d *decoder) DecodeBody(body jsonx.Value) error { return d.readFinal(body, "") }

func (d *decoder) DecodeEvent(event jsonx.Value) error {
	switch name := strings.TrimPrefix(event.Get("type").Text(), eventPrefix); name {
	case "created":
		d.readResponse(event.Get("response"))
	case "output_item.added":
		d.addedItem(event.Get("output_index").Count(), d.asFunctionCall(event.Get("item")))
	case "output_item.done":
		value := d.asFunctionCall(event.Get("item"))
		d.finishItem(d.doneItem(event.Get("output_index").Count(), value), value)
	case "completed", "incomplete", "failed", "cancelled":
		return d.readFinal(event.Get("response"), name)
	case "done": // OpenRouter's name for any of those
		return d.readFinal(event.Get("response"), "")
	case "error":
		return d.reply.Errors.FromBody(event)
	case "":
		if protocol.HasError(event) { // from a gateway
			return d.reply.Errors.FromBody(event)
		}
	default:
		if kind := deltaKindOf([]byte(name)); kind != noDelta {
			d.readDelta(delta{
				kind:        kind,
				outputIndex: event.Get("output_index").Count(),
				section:     cmp.Or(event.Get("content_index").Count(), event.Get("summary_index").Count()),
				piece:       event.Get("delta").Bytes(),
			})
		}
	}
	return nil
}

// outcome holds the fields of a response that matter only once it is final.
type outcome struct {
	status string
	output jsonx.Value
	err    jsonx.Value
	// toolUsage has the provider's own counts of its tools.
	toolUsage jsonx.Value
	// whyIncomplete is the reason in incomplete_details. reportsCuts says that the key is there, if only as null.
	whyIncomplete string
	reportsCuts   bool
}

// readResponse reads a response's id, model and usage into the reply, and returns the rest.
func (d *decoder) readResponse(response jsonx.Value) outcome {
	res := &d.reply.Response
	res.Usage.ServiceTier = "" // the tier that was asked for, in response.created, may not be the one that served
	var o outcome
	for key, value := range response.Fields() {
		switch string(key) {
		case "id":
			res.Object.ID = value.Text()
		case "model":
			res.Object.Model = value.Text()
		case "created_at":
			res.Object.CreatedAt = int64(value.Count())
		case "service_tier":
			res.Usage.ServiceTier = openaiapi.Tier(value)
		case "usage":
			openaiapi.ReadUsage(value, res)
		case "status":
			o.status = value.Text()
		case "output":
			o.output = value
		case "error":
			o.err = value
		case "tool_usage":
			if o.toolUsage == nil {
				o.toolUsage = value
			}
		case "incomplete_details":
			o.whyIncomplete = protocol.StopWord(value.Get("reason"))
			o.reportsCuts = true
		}
	}
	return o
}

// readFinal reads the final response, and closes the reply. The event's name stands in for a missing status.
func (d *decoder) readFinal(response jsonx.Value, eventName string) error {
	o := d.readResponse(response)
	o.status = cmp.Or(o.status, eventName)
	d.reply.Response.Object.ProviderStopReason = o.whyIncomplete
	for index, value := range o.output.Items() {
		value = d.asFunctionCall(value)
		d.finishItem(d.finalItem(index, value), value)
	}
	d.readHostedTools(o.toolUsage, response)
	if err := d.checkStatus(&o, response); err != nil {
		return err
	}
	if d.last != nil && d.last.kind == reasoningItem {
		d.completeReasoning(d.last) // nothing follows it
	}
	return d.reply.End(d.ending(&o))
}

func (d *decoder) checkStatus(o *outcome, response jsonx.Value) error {
	if protocol.IsError(o.err) {
		return d.reply.Errors.FromBody(jsonx.Value("{}").With("error", o.err))
	}
	switch status := strings.ToLower(o.status); status {
	case "completed", "incomplete":
		return nil
	case "failed", "cancelled", "queued", "in_progress":
		return &agx.Error{
			Kind:      agx.KindServer,
			Retryable: status == "failed",
			Message:   "the response's status is " + status,
		}
	}
	if o.output.Kind() == '[' || d.streamed != nil { // it is a response all the same
		return nil
	}
	return d.reply.Errors.Unexpected(response)
}

// ending goes by the reason why a response is incomplete, or else by its status.
func (d *decoder) ending(o *outcome) protocol.Ending {
	ending := d.reply.Errors.Ending(cmp.Or(o.whyIncomplete, o.status))
	isIncomplete := strings.EqualFold(o.status, "incomplete")
	mayHideCut := o.whyIncomplete == "" && (isIncomplete || !o.reportsCuts)
	switch {
	case ending.IsBad():
	case mayHideCut && d.spentTokenLimit():
		ending.Reason = agx.StopLength
	case isIncomplete:
		ending.Reason = agx.StopUnknown
	case d.refused && ending.Reason == agx.StopEnd:
		ending.Reason = agx.StopRefusal
	}
	return ending
}

// spentTokenLimit is the only sign of a cut reply on a server that gives no reasons, or calls every response completed.
func (d *decoder) spentTokenLimit() bool {
	res := &d.reply.Response
	limit := jsonx.Value(res.RequestParams).Get("max_output_tokens").Count()
	return limit > 0 && res.Usage.OutputTokens == limit
}
