package eval

import (
	"bytes"
	"encoding/json"
	"fmt"
	"slices"
	"time"

	"github.com/agx-framework/agx"
	"github.com/agx-framework/agx/internal/batchrun"
	"github.com/agx-framework/agx/internal/jsonx"
	"github.com/agx-framework/agx/internal/protocol"
	"github.com/agx-framework/agx/internal/secret"
	"github.com/agx-framework/agx/internal/sent"
	"github.com/agx-framework/agx/internal/storage"
	"github.com/agx-framework/agx/store"
)

// pastCall is a call that has been drawn. Decoding it can take long, so that waits until its transaction has ended.
type pastCall struct {
	*storage.DrawnCall
	// request is nil for a batch's line, which has its own, and if it cannot be read.
	request *sent.Stored
}

// readPastCall returns nil if the call has been deleted since it was drawn.
func readPastCall(tx *storage.Tx, scope storage.Scope, row int64) *pastCall {
	drawn := tx.DrawCall(scope, row)
	if drawn == nil {
		return nil
	}
	call := &pastCall{DrawnCall: drawn}
	if !call.isOfLine() {
		// Only an import can have damaged it, and a failure of the store is the transaction's.
		call.request, _ = sent.Load(tx, call.Conversation, call.Body.Get("id").Text())
	}
	return call
}

func (c *pastCall) isOfLine() bool { return c.Line.Number != 0 }

func nameOfLine(batch string, line int) string { return fmt.Sprintf("%s line %d", batch, line) }

func (c *pastCall) name() string {
	if c.isOfLine() {
		return nameOfLine(c.Body.Get("run").Text(), c.Line.Number)
	}
	return fmt.Sprintf("%s call %d", c.Conversation.ID, c.Number)
}

// source is the same for the calls that Sample.Conversations counts as one.
func (c *pastCall) source() string {
	if c.isOfLine() {
		return c.name()
	}
	return c.Conversation.ID
}

// decode returns the request, and the call with its response. The request is nil if either cannot be read.
func (c *pastCall) decode() (req *agx.Request, record store.Call) {
	body := c.Body
	var err error
	switch {
	case c.isOfLine():
		body = body.With("response", c.Line.Result.Get("response"))
		req, err = batchrun.DecodeRequest(c.Line.Request)
	case c.request != nil:
		req, err = c.request.Decode()
	}
	if err != nil {
		return nil, record
	}
	if err := jsonx.Unmarshal(body, &record); err != nil || record.Response == nil {
		return nil, record
	}
	return req, record
}

// outputOfCall has the call's own figures, where its response has those of the whole request.
func outputOfCall(call store.Call) *Output {
	out := outputOf(call.Response)
	out.charge(call.Totals(), time.Duration(call.LatencyMS)*time.Millisecond)
	return &out
}

// forAnyModel removes what says where a request goes and how its reply travels, and returns the request.
func forAnyModel(req *agx.Request) *agx.Request {
	req.Model = ""
	req.Fallback = nil
	req.Affinity = ""
	req.Stream = false
	req.RetryMidStream = false
	req.Metadata = nil
	req.Extra = ""
	for provider, options := range req.ProviderOptions {
		req.ProviderOptions[provider] = json.RawMessage(jsonx.Value(options).Without("models")) // a router's fallbacks
	}
	return req
}

// isUnfit reports whether sending a request again could run a tool, or would not ask the same.
func isUnfit(req *agx.Request, res *agx.Response) bool {
	isHosted := func(tool agx.Tool) bool { return tool.Hosted != nil }
	if slices.ContainsFunc(req.Tools, isHosted) || addsTools(req.ProviderOptions) {
		return true
	}
	if hasPart(req.Messages, protocol.DeclaresTools) {
		return true
	}
	for _, options := range req.ProviderOptions {
		if hasSecret(options) || continuesAtProvider(jsonx.Value(options)) {
			return true
		}
	}
	// The hosted tools of a gateway's client are not in its stored request, so only their work shows them.
	return hasPart(res.Messages, isHostedWork)
}

// hasSecret also finds one that is not masked, which an import may have brought, and an evaluation would refuse.
func hasSecret(options json.RawMessage) bool {
	return bytes.Contains(sent.Mask(options), []byte(secret.Mask))
}

// continuesAtProvider reports whether options name a history that the provider keeps. Another model would lack it, and
// the same provider might add to it.
func continuesAtProvider(options jsonx.Value) bool {
	return options.Get("conversation").Present() || options.Get("previous_response_id").Present()
}

func hasPart(messages []agx.Message, fits func(agx.Part) bool) bool {
	return slices.ContainsFunc(messages, func(m agx.Message) bool { return slices.ContainsFunc(m.Content, fits) })
}

func isHostedWork(p agx.Part) bool {
	return p.Type == agx.PartProvider || slices.ContainsFunc(p.Sources, func(s agx.Source) bool { return s.URL != "" })
}
