package main

import (
	"cmp"
	"context"

	"github.com/agx-framework/agx"
	"github.com/agx-framework/agx/internal/pin"
	"github.com/agx-framework/agx/internal/textx"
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
	route.hasDefaultModel = true
	joinsSimulatedRun := f.toolsFile != "" && q.earlier.openRun != nil && wasSimulated(q.earlier.openRun)
	route.simulate = (route.simulate || joinsSimulatedRun) && !f.dryRun // that shows what the real provider would get

	if f.dryRun {
		a.recordings = recordings{} // nothing is sent, so nothing is recorded or replayed
	}

	last, err := a.setModelAndType(ctx, q.req, route.model, f.image)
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
	if failed := q.earlier.failed; to.isHeld && failed != nil && failed.Provider != last.Provider {
		const format = "warning: the latest request failed on %s:%s, so the conversation stays with %s"
		a.note(format, failed.Provider, failed.Model, last.Name())
	}
	if f.usage {
		to.meter = new(usageMeter)
		to.client = client.With(to.meter.middleware())
	}
	return to, nil
}

// setModelAndType says whether a request asks for an image, and gives it the model that it has if none is named. If the
// conversation has one of its own, it returns that instead.
func (a *app) setModelAndType(ctx context.Context, req *agx.Request, named string, wantsImage bool) (*pin.Pin, error) {
	cfg, err := a.loadConfig()
	if err != nil {
		return nil, err
	}
	cfg.Model = cfg.DefaultModel()

	var text, image lastTurn
	if req.Conversation != "" && textx.Blank(named) {
		text, err = a.lastTurnIn(ctx, req.Conversation, agx.TypeText)
		if err != nil {
			return nil, err
		}
		image, err = a.lastTurnIn(ctx, req.Conversation, agx.TypeImage)
		if err != nil {
			return nil, err
		}
	}

	switch {
	case wantsImage && image.answer == nil:
		req.Type = agx.TypeImage
		req.Model = defaultImageModel
		return nil, nil
	case wantsImage || endsOnImage(text, image):
		req.Type = agx.TypeImage
		return image.next(agx.TypeImage), nil
	case text != lastTurn{}:
		return text.next(agx.TypeText), nil
	}

	req.Model = cfg.Model
	// A name that does not resolve is reported later, once --provider has had its say.
	target, _ := resolve(cfg, cmp.Or(named, req.Model))
	if target.Info.Type == agx.TypeImage {
		req.Type = agx.TypeImage
	}
	return nil, nil
}
