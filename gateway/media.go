package gateway

import (
	"net/http"
	"strings"

	"github.com/agx-framework/agx/internal/errs"
	"github.com/agx-framework/agx/internal/httpapi"
	"github.com/agx-framework/agx/internal/protocol/embeddings"
	"github.com/agx-framework/agx/internal/protocol/images"
	"github.com/agx-framework/agx/internal/protocol/inbound"
	"github.com/agx-framework/agx/internal/protocol/transcriptions"
)

// These are the routes that hold no conversation.

func (g *Gateway) serveEmbeddings(x *httpapi.Exchange) error {
	body, err := readBody(x)
	if err != nil {
		return err
	}
	in, err := embeddings.Read(body, g.front.Client.Limits())
	if err != nil {
		return err
	}
	if err := g.prepare(x, in); err != nil {
		return err
	}

	res, err := g.clientFor(x, in).Do(in.Mark(x.Ctx), &in.Read)
	if err != nil {
		return inClientsTerms(err, in)
	}
	describeAnswer(x.W.Header(), in, res)
	x.Reply(http.StatusOK, jsonType, embeddings.Body(in, res))
	return nil
}

func (g *Gateway) serveTranscription(x *httpapi.Exchange) error {
	fields, err := readForm(x)
	if err != nil {
		return err
	}
	in, err := transcriptions.Read(fields, g.front.Client.Limits())
	if err != nil {
		return err
	}
	if err := g.prepare(x, in); err != nil {
		return err
	}
	return g.answer(x.Ctx, x, in, transcriptions.NewWriter)
}

func (g *Gateway) serveImages(x *httpapi.Exchange) error {
	in, err := g.readImageRequest(x)
	if err != nil {
		return err
	}
	if strings.HasSuffix(x.R.URL.Path, "/edits") && len(in.Read.Files) == 0 {
		return errs.Invalid(in.ClientPath("files"), "an edit needs an image")
	}
	if err := g.prepare(x, in); err != nil {
		return err
	}
	return g.answer(x.Ctx, x, in, images.NewWriter, images.Warnings(in)...)
}

func (g *Gateway) readImageRequest(x *httpapi.Exchange) (*inbound.Request, error) {
	if x.IsForm() {
		fields, err := readForm(x)
		if err != nil {
			return nil, err
		}
		return images.ReadForm(fields, g.front.Client.Limits())
	}
	body, err := readBody(x)
	if err != nil {
		return nil, err
	}
	return images.Read(body, g.front.Client.Limits())
}

func readForm(x *httpapi.Exchange) ([]inbound.Field, error) {
	form, err := x.ReadForm()
	if err != nil {
		return nil, err
	}
	fields := make([]inbound.Field, len(form))
	for i, field := range form {
		fields[i] = inbound.Field{Name: field.Name, File: field.File()}
	}
	return fields, nil
}
