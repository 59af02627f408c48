package agx

import (
	"context"
	"slices"
	"strings"
	"time"

	"github.com/agx-framework/agx/internal/asked"
	"github.com/agx-framework/agx/internal/media"
	"github.com/agx-framework/agx/internal/textx"
)

// A request from package gateway was written in a vendor's protocol, and has more in it than a Request can hold.
// This file has all that the Client does about that. Package internal/protocol/inbound explains it.

type gatewaySource = asked.Source[Request, ModelInfo, Warning]

// gatewaySourceOf returns a request's source, or nil, and the context in which to answer it.
func gatewaySourceOf(ctx context.Context, req *Request) (context.Context, gatewaySource) {
	source := asked.SourceIn[Request, ModelInfo, Warning](ctx)
	if source != nil && source.Original() != req {
		return asked.Unmark(ctx), nil
	}
	return ctx, source
}

// A gateway's client retries too, and the two would multiply. It can also wait better than a server's slot can.
const (
	gatewayRetries = 1
	gatewayMaxWait = 5 * time.Second
)

// forGateway returns a copy of c that retries little.
func (c *Client) forGateway() *Client {
	brief := *c
	brief.retries = min(c.retries, gatewayRetries)
	brief.maxWait = min(c.maxWait, gatewayMaxWait)
	return &brief
}

// aimSource lets a request's source say what goes to the model, before any of it is fitted.
func (out *outgoing) aimSource(source gatewaySource) *Error {
	if source == nil {
		return nil
	}
	aim, err := source.Aim(&out.request, out.backend.name, &out.model)
	if err != nil {
		return AsError(err)
	}
	out.aim = aim
	out.warnings = append(out.warnings, aim.Warnings...)
	if aim.Trusted {
		out.dropTemplateRules()
	}
	return nil
}

// dropTemplateRules lifts the rules on the order of turns that a provider has only guessed from a model's name. The
// server's own are those that it gives a model with no name.
func (out *outgoing) dropTemplateRules() {
	dialect := &out.model.Dialect
	servers := out.backend.provider.Model("").Dialect
	dialect.NoLateSystem = dialect.NoLateSystem && servers.NoLateSystem
	dialect.NoRepeatedRole = dialect.NoRepeatedRole && servers.NoRepeatedRole
	dialect.NoAssistantFirst = dialect.NoAssistantFirst && servers.NoAssistantFirst
	dialect.NoUserAfterTool = dialect.NoUserAfterTool && servers.NoUserAfterTool
}

// isNative reports whether the provider gets the tools of a gateway's client, and its unknown blocks, as they came.
func (out *outgoing) isNative() bool { return out.aim != nil && out.aim.Native }

// keepsCacheMarks reports whether a gateway's client has set them for this very model.
func (out *outgoing) keepsCacheMarks() bool { return out.aim != nil && out.aim.AsNamed }

// callContext returns the context that the provider gets.
func (out *outgoing) callContext(ctx context.Context) context.Context {
	if out.aim == nil {
		return ctx
	}
	return out.aim.Begin(ctx, slices.Concat(out.earlierWarnings, out.warnings))
}

// isProvisional reports whether a delta may not add up to its part, because the schema was not sent as it was written.
// AGX's own readers take the done event's word, but a gateway's client has only the deltas.
func (out *outgoing) isProvisional(ev *Event) bool {
	switch {
	case out.aim == nil || !ev.Name.IsDelta():
		return false
	case ev.Part.Type == PartToolCall:
		return out.tools[ev.Part.Name].strict.Reshapes()
	case ev.Part.isText() && out.request.Type == TypeJSON: // a model that is not held to JSON may fence it as code
		isEnforced := out.request.Schema != nil && !out.request.SchemaAsHint
		return out.output.Reshapes() || (!isEnforced && out.model.Dialect.NoJSONMode)
	}
	return false
}

// isClients reports whether a part is a block of a gateway's client that goes to any model on its protocol.
func (h *handOver) isClients(p *Part) bool {
	return h.aim.Native && p.Origin != nil && p.Origin.Host == "" && p.Origin.Model == "" &&
		p.Origin.API == h.model.Dialect.API
}

// keepsBlank reports whether blank text goes as a gateway's client wrote it. Anthropic reads a reply's adjoining texts
// as one, and itself puts white space between those that have citations.
func (h *handOver) keepsBlank(at position, p *Part) bool {
	if !h.model.Dialect.NoBlankText {
		return h.aim.AsNamed
	}
	m := &h.in[at.message]
	neighbours := m.Content[max(at.part-1, 0):min(at.part+2, len(m.Content))]
	hasWords := func(other Part) bool { return other.isText() && !textx.Blank(other.Text) }
	return h.aim.Native && m.Role == RoleAssistant && p.Text != "" && slices.ContainsFunc(neighbours, hasWords)
}

// keepsLabel reports whether an attachment goes as a gateway's client wrote it, though AGX would label it otherwise.
// To change it would lose the rest of its block, such as a request for citations.
func (h *handOver) keepsLabel(m *mediaPlan) bool {
	if !h.aim.Native || m.refusal != nil || m.scaled != "" {
		return false
	}
	label, payload := media.Split(m.part.address())
	isSameText := media.IsText(label) && media.IsText(m.mediaType) && strings.HasSuffix(m.address, payload)
	return h.aim.Trusted || isSameText
}
