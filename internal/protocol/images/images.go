// Package images is the codec for OpenAI's image API: generation, and the editing of attached images.
package images

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/agx-framework/agx"
	"github.com/agx-framework/agx/internal/errs"
	"github.com/agx-framework/agx/internal/jsonx"
	"github.com/agx-framework/agx/internal/media"
	"github.com/agx-framework/agx/internal/protocol"
	"github.com/agx-framework/agx/internal/protocol/openaiapi"
)

// Codec is the protocol.Codec for images. It never asks for a stream:
// partial images cost extra, and the format has no event for them.
type Codec struct{}

var paramNames protocol.ParamNames

// NewDecoder implements protocol.Codec.
func (Codec) NewDecoder(reply *protocol.Reply) protocol.Decoder { return &decoder{reply: reply} }

// Errors implements protocol.Codec.
func (Codec) Errors() *protocol.ErrorTable { return &openaiapi.Errors }

// Encode implements protocol.Codec. A message with images in it asks for an edit.
func (Codec) Encode(req *agx.Request, _ agx.ModelInfo) (*protocol.Request, error) {
	options := cmp.Or(req.Image, &agx.ImageOptions{})
	head := protocol.BeginSettings(req)
	writeSettings(&head, req.Model, options)
	settings, err := protocol.EndSettings(&head, req, "prompt")
	if err != nil {
		return nil, err
	}
	message := req.Messages[len(req.Messages)-1]
	fields := settings.With("prompt", jsonx.Quote(message.Text()))
	uploads, err := uploadsOf(message, options.Mask)
	if err != nil {
		return nil, err
	}

	encoded := &protocol.Request{Path: "/images/generations", Body: fields}
	if uploads != nil {
		encoded, err = openaiapi.EncodeForm("/images/edits", fields, uploads)
		if err != nil {
			return nil, err
		}
	}
	encoded.Params = paramNames.Params(settings, protocol.Extracted{})
	return encoded, nil
}

func writeSettings(w *jsonx.Writer, model string, options *agx.ImageOptions) {
	w.Field("model", model)
	if options.N > 0 {
		w.Key("n").Int(options.N)
	}
	w.Optional("size", strings.ToLower(options.Size))
	w.Optional("quality", strings.ToLower(options.Quality))
	w.Optional("output_format", strings.Replace(strings.ToLower(options.Format), "jpg", "jpeg", 1))
}

// uploadsOf returns the images to edit, and then the mask. It returns nil when there is nothing to edit.
func uploadsOf(message agx.Message, mask *agx.File) ([]openaiapi.Upload, error) {
	var uploads []openaiapi.Upload
	for _, p := range message.Content {
		if p.Type != agx.PartImage && p.Type != agx.PartFile {
			continue
		}
		mediaType, data := p.Media()
		if data == nil || !media.IsImage(mediaType) {
			return nil, errs.Invalid("files", "a file to edit must be an image, sent as bytes")
		}
		file := agx.File{Data: data, MediaType: mediaType, Name: fmt.Sprint("image", len(uploads)+1)}
		uploads = append(uploads, openaiapi.Upload{Field: "image[]", File: file})
	}
	if len(uploads) == 1 {
		uploads[0].Field = "image"
	}

	if mask == nil {
		return uploads, nil
	}
	if uploads == nil || mask.Data == nil || !media.IsImage(mask.MediaType) {
		return nil, errs.Invalid("image.mask", "a mask must be an image, sent as bytes, and needs an image in files")
	}
	return append(uploads, openaiapi.Upload{Field: "mask", File: *mask}), nil
}
