package main

import (
	"cmp"
	"context"

	"github.com/agx-framework/agx"
	"github.com/agx-framework/agx/internal/pin"
	"github.com/agx-framework/agx/store"
)

// defaultImageModel is the model of --image, unless --model names another.
const defaultImageModel = "gpt-image-2.6-flare"

// destination is the way to a question's model.
type destination struct {
	// client has no recorder. meter counts its calls, and is nil without --usage.
	client *agx.Client
	meter  *usageMeter
	// isHeld says that the request's model is the conversation's own, with its provider. It must keep that very name,
	// since the client holds only that to the conversation's address.
	isHeld      bool
	isSimulated bool
}

// findModel gives a question's request its type, its model and its fallbacks, and returns the way to them.
func (a *app) findModel(ctx context.Context, f *askFlags, q *question) (*destination, error) {
	route := q.route
	joinsSimulatedRun := f.toolsFile != "" && q.earlier.openRun != nil && wasSimulated(q.earlier.openRun)
	route.simulate = (route.simulate || joinsSimulatedRun) && !f.dryRun // that shows what the real provider would get

	if err := a.setModelAndType(ctx, q.req, route.model, f.image); err != nil {
		return nil, err
	}
	last, err := a.lastAnswerFor(ctx, q.req, &route)
	if err != nil {
		return nil, err
	}
	client, err := a.unrecordedClientFor(q.req, &route, last)
	if err != nil {
		return nil, err
	}
	q.req.Fallback, err = route.resolveFallbacks(a.config, client, q.req.Model, q.settings.Fallback)
	if err != nil {
		return nil, err
	}

	to := &destination{client: client, isSimulated: route.simulate}
	to.isHeld = route.keepsTo(last) && last.Provider != ""
	if f.usage {
		to.meter = new(usageMeter)
		to.client = client.With(to.meter.middleware())
	}
	return to, nil
}

// setModelAndType says whether a request asks for an image, and gives it the model that it has if none is named.
// It leaves that empty if the conversation has one of its own.
func (a *app) setModelAndType(ctx context.Context, req *agx.Request, named string, wantsImage bool) error {
	cfg, err := a.loadConfig()
	if err != nil {
		return err
	}
	cfg.Model = cfg.DefaultModel()

	var last lastTurns
	if req.Conversation != "" && named == "" {
		last, err = a.lastTurnsIn(ctx, req.Conversation)
		if err != nil {
			return err
		}
	}
	switch {
	case wantsImage && last.image != nil:
		req.Type = agx.TypeImage
	case wantsImage:
		req.Type = agx.TypeImage
		req.Model = defaultImageModel
	case last.endOnImage():
		req.Type = agx.TypeImage
	case last.text == nil && last.unanswered == nil:
		req.Model = cfg.Model
		// A name that does not resolve is reported later, once --provider has had its say.
		target, _ := resolve(cfg, cmp.Or(named, req.Model))
		if target.Info.Type == agx.TypeImage {
			req.Type = agx.TypeImage
		}
	}
	return nil
}

// lastTurns holds what Store.LastAnswer says of a conversation, for text and for an image, and what unansweredModel
// does. Each may be nil.
type lastTurns struct {
	text, image *store.Call
	unanswered  *pin.Pin
}

func (a *app) lastTurnsIn(ctx context.Context, id string) (last lastTurns, err error) {
	st, err := a.openStore(ctx)
	if err != nil {
		return last, err
	}
	last.text, err = st.LastAnswer(ctx, id, agx.TypeText)
	if err != nil {
		return last, unknownIDAsUsage(err)
	}
	last.image, err = st.LastAnswer(ctx, id, agx.TypeImage)
	if err != nil {
		return last, err
	}
	last.unanswered, err = unansweredModel(ctx, st, id, last.text)
	return last, err
}

// endOnImage reports whether the newest turn is an image. One that stands in for text has the same time as itself.
func (l lastTurns) endOnImage() bool {
	isAnswer := l.image != nil && l.image.Status != agx.StatusFailed
	return isAnswer && l.unanswered == nil && !l.image.StartedAt.Before(l.text.StartedAt)
}
