package images

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/agx-framework/agx"
	"github.com/agx-framework/agx/internal/ids"
	"github.com/agx-framework/agx/internal/jsonx"
	"github.com/agx-framework/agx/internal/media"
	"github.com/agx-framework/agx/internal/protocol/inbound"
	"github.com/agx-framework/agx/internal/protocol/openaiapi"
)

var (
	formKeys = inbound.FormKeys{
		Files:   []string{"image", "mask"},
		Scalars: []string{"n", "stream", "partial_images", "output_compression"},
	}
	// Partial images cost extra, and are never asked for.
	requestKeys = inbound.Keys{
		Known: []string{
			"model", "prompt", "n", "size", "quality", "output_format", "stream", "partial_images", "images", "mask",
		},
		Guarded: []string{"file_id"},
	}
)

// pathsOf returns the client's names for the places in a request that has been read. It has its images under a key.
func pathsOf(req *agx.Request, imagesKey string) map[string]string {
	paths := map[string]string{
		"messages": "prompt", "messages[0]": "prompt", "files": imagesKey, "image.mask": "mask",
		"image.n": "n", "image.size": "size", "image.quality": "quality", "image.format": "output_format",
	}
	for i := range req.Files {
		place := fmt.Sprintf("%s[%d]", imagesKey, i)
		paths[fmt.Sprintf("files[%d]", i)] = place
		paths[fmt.Sprintf("messages[0].content[%d]", i+1)] = place // where it is once it has joined the prompt
	}
	return paths
}

// Warnings returns those for what a request asks of every provider in vain.
func Warnings(in *inbound.Request) []agx.Warning {
	if in.Setting("partial_images").Count() == 0 {
		return nil
	}
	const message = "partial images are never asked for; each image comes when it is whole"
	return []agx.Warning{{Code: agx.WarnSettingDropped, Path: "partial_images", Message: message}}
}

// Read reads a client's request in JSON, for a new image or for an edit.
func Read(body []byte, limits agx.Limits) (*inbound.Request, error) {
	in, err := inbound.Parse(inbound.Chat, body, limits)
	if err != nil {
		return nil, err
	}
	readSettings(in)
	for image := range in.Body().Get("images").Items() {
		in.Read.Files = append(in.Read.Files, readImage(image))
	}
	if mask := in.Body().Get("mask"); mask.Present() {
		in.Read.Image.Mask = new(readImage(mask))
	}
	in.Paths = pathsOf(&in.Read, "images")
	return in, in.Finish()
}

func readImage(image inbound.Value) agx.File {
	address := image.Get("image_url")
	switch address.Kind() {
	case '{':
		address = address.Get("url")
	case 0: // as xAI has it
		address = image.Get("url")
	}
	if !media.IsDataURL(address.Text()) {
		image.Fail("expected an image_url that is a data URL, or else a multipart body with the image's bytes")
	}
	return agx.File{Base64: address.Text()}
}

// ReadForm reads a client's request for an edit, with its images as files.
func ReadForm(fields []inbound.Field, limits agx.Limits) (*inbound.Request, error) {
	in, files, err := inbound.ParseForm(fields, &formKeys, limits)
	if err != nil {
		return nil, err
	}
	readSettings(in)
	in.Read.Files = files["image"]
	if masks := files["mask"]; masks != nil {
		in.Read.Image.Mask = &masks[0]
	}
	if len(files["mask"]) > 1 {
		in.Body().Get("mask").Fail("expected one file at most")
	}
	if images := in.Body().Get("images"); images.Present() {
		images.Fail("a form has its images as files, named image or image[]")
	}
	in.Paths = pathsOf(&in.Read, "image")
	return in, in.Finish()
}

func readSettings(in *inbound.Request) {
	in.SortKeys(&requestKeys)
	in.SendKeysAsOptions()

	body := in.Body()
	in.GuardFiles(body)
	for key, value := range body.Members() {
		if !ids.Plain(key) { // in a form, a server may read model[0] as model, and so get round a key's list of models
			value.Fail("expected a name of letters, digits, '_' and '-'")
		}
	}

	req := &in.Read
	req.Type = agx.TypeImage
	req.Model = body.Get("model").Needed().Text()
	req.Stream = body.Get("stream").True()
	req.Messages = []agx.Message{agx.User(body.Get("prompt").Needed().Text())}
	req.Image = &agx.ImageOptions{
		N:       body.Get("n").Count(),
		Size:    body.Get("size").Text(),
		Quality: body.Get("quality").Text(),
		Format:  body.Get("output_format").Text(),
	}
	in.SetMetadata("user", body.Get("user").Text())
}

// writer writes images for a client. A stream has one event for each, when all are made.
type writer struct {
	in  *inbound.Request
	out *inbound.Output
	// wire is the provider's body, for the keys that AGX does not read.
	wire jsonx.Value
}

// NewWriter returns the writer of the reply to a request from [Read] or [ReadForm].
func NewWriter(in *inbound.Request, out *inbound.Output) inbound.Writer {
	return &writer{in: in, out: out}
}

func (w *writer) Observe(wire jsonx.Value)      { w.wire = wire }
func (w *writer) Open(int, *agx.Part)           {}
func (w *writer) Delta(string)                  {}
func (w *writer) Close(*agx.Part, inbound.Seal) {}
func (w *writer) Fail(f inbound.Failure)        { openaiapi.WriteErrorEvent(w.out, f) }
func (w *writer) KeepAlive()                    { w.out.Comment() }

func (w *writer) End(res *agx.Response) {
	var addresses []string
	for _, m := range res.Messages {
		for _, p := range m.Content {
			if p.Type == agx.PartImage {
				addresses = append(addresses, p.ImageURL)
			}
		}
	}
	if w.out.Streams {
		w.writeEvents(res, addresses)
		return
	}

	entries := w.wire.Get("data").List()
	out := w.out.Open('{').Key("created").Int(int(res.Object.CreatedAt)).Key("data").Open('[')
	for i, address := range addresses {
		writeImage(out.Open('{'), address)
		if len(entries) == len(addresses) {
			out.MembersExcept(entries[i], "b64_json", "url")
		}
		out.Close('}')
	}
	out.Close(']')
	w.writeRest(res)
	out.Close('}')
}

func (w *writer) writeEvents(res *agx.Response, addresses []string) {
	name := "image_generation.completed"
	if len(w.in.Read.Files) > 0 {
		name = "image_edit.completed"
	}
	for _, address := range addresses {
		out := w.out.BeginEvent(name).Key("created_at").Int(int(res.Object.CreatedAt))
		writeImage(out, address)
		if w.wire.Get("output_format") == nil {
			mediaType, _ := media.Split(address)
			out.Field("output_format", cmp.Or(strings.TrimPrefix(mediaType, "image/"), "png"))
		}
		w.writeRest(res)
		w.out.EndEvent()
	}
}

func writeImage(out *jsonx.Writer, address string) {
	if !media.IsDataURL(address) {
		out.Field("url", address)
		return
	}
	_, payload := media.Split(address)
	out.Field("b64_json", payload)
}

func (w *writer) writeRest(res *agx.Response) {
	w.out.MembersExcept(w.wire, "type", "created", "created_at", "data", "b64_json", "url")
	if !w.wire.Get("usage").Present() && res.Usage.OutputTokens > 0 {
		out := w.out.Key("usage").Open('{')
		out.Key("input_tokens").Int(res.Usage.PromptTokens()).Key("output_tokens").Int(res.Usage.OutputTokens)
		out.Key("total_tokens").Int(res.Usage.PromptTokens() + res.Usage.OutputTokens).Close('}')
	}
}
