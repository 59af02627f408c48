package openaiapi

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/agx-framework/agx"
	"github.com/agx-framework/agx/internal/jsonx"
	"github.com/agx-framework/agx/internal/media"
	"github.com/agx-framework/agx/internal/wire"
)

// encodeImage generates an image, or edits the ones in the request's message.
// It never asks for a stream: partial images cost extra, and the format has no event for them.
func encodeImage(req *agx.Request) (*wire.Message, error) {
	options, head := cmp.Or(req.Image, &agx.ImageOptions{}), wire.NewSettings(req)
	if options.N > 0 {
		head.Key("n").Int(options.N)
	}
	format := strings.Replace(strings.ToLower(options.Format), "jpg", "jpeg", 1)
	head.Optional("size", strings.ToLower(options.Size)).Optional("quality", strings.ToLower(options.Quality)).Optional("output_format", format)
	settings, err := wire.MergeOptions(&head, req, "prompt")
	if err != nil {
		return nil, err
	}
	message := req.Messages[len(req.Messages)-1]
	fields := settings.With("prompt", jsonx.Quote(message.Text()))
	uploads, err := imageUploads(message, options.Mask)
	if err != nil {
		return nil, err
	}
	m := &wire.Message{Path: "/images/generations", Body: fields}
	if uploads != nil {
		m, err = encodeForm("/images/edits", fields, uploads)
	}
	m.Params = wire.Params(settings)
	return m, err
}

func imageUploads(message agx.Message, mask *agx.File) ([]upload, error) {
	refuse := func(path, problem string) error {
		return &agx.Error{Kind: agx.KindInvalidInput, Path: path, Message: problem}
	}
	var uploads []upload
	for _, p := range message.Content {
		if p.Type != agx.PartImage && p.Type != agx.PartFile {
			continue
		}
		mediaType, data := p.Media()
		if data == nil || !media.IsImage(mediaType) {
			return nil, refuse("files", "a file to edit must be an image, sent as bytes")
		}
		uploads = append(uploads, upload{"image[]", agx.File{Data: data, MediaType: mediaType, Name: fmt.Sprint("image", len(uploads)+1)}})
	}
	if len(uploads) == 1 {
		uploads[0].field = "image"
	}
	if mask == nil {
		return uploads, nil
	}
	if uploads == nil || mask.Data == nil || !media.IsImage(mask.MediaType) {
		return nil, refuse("image.mask", "a mask must be an image, sent as bytes, and needs an image in files")
	}
	return append(uploads, upload{"mask", *mask}), nil
}

type imageDecoder struct{ reply *wire.Reply }

func (d *imageDecoder) Whole(body jsonx.Value) error {
	format, found := body.Get("output_format").Text(), false
	for _, image := range body.Get("data").Items() {
		found = d.add(image, format) || found
	}
	if !found {
		return wire.Unexpected(body)
	}
	d.close(body)
	return nil
}

func (d *imageDecoder) add(image jsonx.Value, format string) bool {
	address := image.Get("url").Text()
	if _, payload := media.Split(image.Get("b64_json").Text()); payload != "" {
		address = media.Join(cmp.Or(media.SniffBase64(payload), media.Label("", "."+format), "image/png"), payload)
	}
	if address != "" {
		d.reply.Open(agx.PartImage).ImageURL = address
	}
	return address != ""
}

func (d *imageDecoder) close(body jsonx.Value) {
	res := &d.reply.Response
	res.Object.ID, res.Object.CreatedAt = body.Get("id").Text(), int64(body.Get("created").Count())
	ReadUsage(body.Get("usage"), res)
	d.reply.Close(agx.StopEnd)
}

func (d *imageDecoder) Event(event jsonx.Value) error {
	if wire.HasError(event) {
		return wire.Failure(0, event)
	}
	if strings.HasSuffix(event.Get("type").Text(), ".completed") && d.add(event, event.Get("output_format").Text()) {
		d.close(event)
	}
	return nil
}
