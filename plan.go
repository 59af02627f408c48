package agx

import (
	"context"
	"encoding/json"
	"slices"
	"time"

	"github.com/agx-framework/agx/internal/schema"
	"github.com/agx-framework/agx/internal/textx"
)

// plan is a request made ready for one model.
type plan struct {
	route   *route
	model   ModelInfo
	request Request
	notes   warnings
	// output and strictTools undo, on the reply, what was done to the schemas.
	output      *schema.Fitted
	strictTools map[string]*schema.Fitted
	// reasoningReset says that the history's reasoning is left out because the provider refused it.
	reasoningReset bool
}

func (x *exchange) plan(ctx context.Context, req *Request, name string, resetReasoning bool) (*plan, *Error) {
	route, name, err := x.client.route(name)
	if err != nil {
		return nil, err
	}
	p := &plan{route: route, model: route.provider.Model(name), request: *req, reasoningReset: resetReasoning}
	r := &p.request
	r.Model, r.Fallback, r.StreamCallback, r.ProviderOptions = name, nil, nil, nil
	if options := req.ProviderOptions[route.name]; options != nil {
		r.ProviderOptions = map[string]json.RawMessage{route.name: options}
	}
	if err = p.fit(x.attached); err == nil && (r.Strict || x.client.strict) {
		err = p.refuseChanges(ctx)
	}
	if err != nil {
		return nil, p.blame(err)
	}
	p.noteClosing()
	return p, nil
}

// refuseChanges is strict mode. A provider makes some changes itself, which its preview reveals.
func (p *plan) refuseChanges(ctx context.Context) *Error {
	changes := p.notes
	if previewer, ok := p.route.provider.(Previewer); ok && len(changes) == 0 && p.request.Type.conversational() {
		if shown, err := previewer.Preview(ctx, &p.request); err == nil { // the call reports an error
			changes = shown.Warnings
		}
	}
	for _, w := range changes {
		if w.Code != WarnSimulated {
			err := invalid(w.Path, "strict mode refuses a change: %s", w.Message)
			err.Code = string(w.Code)
			return err
		}
	}
	return nil
}

func (p *plan) fit(attached []attached) *Error {
	r, d := &p.request, &p.model.Dialect
	switch {
	case r.Type == TypeEmbedding && d.NoEmbedding, r.Type == TypeTranscription && d.NoTranscription, r.Type == TypeImage && d.NoImage:
		return &Error{Kind: KindUnsupported, Message: "this provider has no " + string(r.Type) + " API; the provider openai has one"}
	case r.Type == TypeEmbedding:
		if r.Dimensions > 0 && p.model.NoDimensions {
			p.drop("dimensions", "has one size of vector")
			r.Dimensions = 0
		}
		return nil
	case r.Type == TypeTranscription:
		if d.MaxAudioBytes > 0 && len(r.File.Data) > d.MaxAudioBytes {
			return invalid("file", "%s is %s, over this provider's limit of %s", r.File.title(), textx.Size(len(r.File.Data)), textx.Size(d.MaxAudioBytes))
		}
		return nil
	case r.Type == TypeImage:
		last := lastIndexOf(r.Messages, RoleUser)
		if last < 0 || textx.Blank(r.Messages[last].Text()) {
			return invalid("messages", "an image request needs a user message, whose text is the prompt")
		}
		r.Messages = r.Messages[last : last+1]
		return p.handOver(attached)
	}
	p.fitSettings()
	if err := p.fitTools(); err != nil {
		return err
	}
	if err := p.handOver(attached); err != nil {
		return err
	}
	return p.fitOutput()
}

func (p *plan) handOver(attached []attached) *Error {
	r := &p.request
	h := handOver{model: &p.model, in: withCanonicalRoles(r.Messages), attached: attached, notes: p.notes}
	// Where a trailing assistant turn is a prefill, it cannot go with thinking or a schema.
	h.userLast = p.model.Dialect.Schemas == SchemasClaude && (p.reasons() || r.Type == TypeJSON)
	if p.reasoningReset {
		h.reasoningFrom = len(r.Messages)
	}
	err := h.run()
	r.Messages, p.notes = h.out, h.notes
	return err
}

// closingNotice is how long before a model closes its calls are warned of that.
const closingNotice = 180 * 24 * time.Hour

func (p *plan) noteClosing() {
	m := &p.model
	if m.Closes == "" {
		return
	}
	state := "has been shut down by its maker"
	if day, err := time.Parse(time.DateOnly, m.Closes); err == nil {
		if state = "is reported to close on " + m.Closes; time.Until(day) > closingNotice {
			return
		} else if time.Until(day) < 0 {
			state = "was due to close on " + m.Closes
		}
	}
	if m.Successor != "" {
		state += "; its successor is " + m.Successor
	}
	p.notes = append(p.notes, Warning{Code: WarnModelClosing, Path: "model", Message: m.Name + " " + state})
}

// batches splits an embedding's inputs to fit the API's limits.
func (p *plan) batches() [][]string {
	d, input := &p.model.Dialect, p.request.Input
	var batches [][]string
	start, size := 0, 0
	for i, text := range input {
		if i > start && (i-start == d.MaxInputs || (d.MaxInputBytes > 0 && size+len(text) > d.MaxInputBytes)) {
			batches, start, size = append(batches, slices.Clip(input[start:i])), i, 0
		}
		size += len(text)
	}
	return append(batches, input[start:])
}
