package gateway

import (
	"context"
	"slices"

	"github.com/agx-framework/agx"
)

// To AGX, JSON that was cut short or refused is an error. With the vendors' APIs it is a reply with a stop reason, and
// only a strict schema is sure to be met.

// acceptImperfect is request middleware that turns such an error into its reply. It runs within the recorder, so the
// reply is stored as any other: it continues its conversation, has an id to refer to, and is given again on a repeat.
func (r *reply) acceptImperfect(
	ctx context.Context, req *agx.Request, emit agx.Emit, next agx.Handler,
) (*agx.Response, error) {
	res, err := next(ctx, req, emit)
	if err == nil {
		return res, nil
	}
	res = r.usableReplyIn(agx.AsError(err))
	if res == nil {
		return nil, err
	}

	r.mu.Lock()
	defer r.mu.Unlock()
	r.isImperfect = true
	return res, nil
}

// usableReplyIn returns the reply in an error that the vendors' APIs would not take for one, or nil.
func (r *reply) usableReplyIn(e *agx.Error) *agx.Response {
	if e.Partial == nil || e.Partial.Object.StopReason == "" || r.in.Read.Type == agx.TypeImage {
		return nil
	}
	res := *e.Partial
	switch {
	case e.Kind == agx.KindTruncated, e.Kind == agx.KindRefused:
	case e.Kind == agx.KindBadOutput && (!r.in.SchemaBinds || res.Object.StopReason == agx.StopUnknown):
		res.Warnings = append(slices.Clip(res.Warnings), agx.Warning{Code: agx.WarnSchemaLoosened, Message: e.Message})
	default:
		return nil
	}
	return &res
}
