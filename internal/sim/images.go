package sim

import (
	"bytes"
	"cmp"
	"encoding/base64"
	"fmt"
	"image"
	"image/color"
	"image/gif"
	"image/jpeg"
	"image/png"
	"net/http"
	"strings"

	"github.com/agx-framework/agx/internal/sim/tree"
)

const imageFields = `model prompt n quality output_format output_compression stream partial_images size moderation
	background user safety_identifier complexity frame_count frame_duration_ms svg`

// imageReply is a whole reply, or a stream event.
type imageReply struct {
	Type         string      `json:"type,omitzero"`
	Created      int64       `json:"created,omitzero"`
	CreatedAt    int64       `json:"created_at,omitzero"`
	Data         []imageData `json:"data,omitzero"`
	Image        []byte      `json:"b64_json,omitzero"`
	PartialIndex *int        `json:"partial_image_index,omitzero"`
	Background   string      `json:"background"`
	Format       string      `json:"output_format"`
	Quality      string      `json:"quality"`
	Size         string      `json:"size"`
	Usage        imageUsage  `json:"usage,omitzero"`
}

type imageData struct {
	Image []byte `json:"b64_json"`
}

type imageUsage struct {
	Input   int `json:"input_tokens"`
	Details struct {
		Image int `json:"image_tokens"`
		Text  int `json:"text_tokens"`
	} `json:"input_tokens_details"`
	Output int `json:"output_tokens"`
	Total  int `json:"total_tokens"`
}

func imageGenerations(req Request) (reply, *apiError) {
	var c checker
	fields := c.parse(req.Body)
	c.only(fields, imageFields)
	return c.drawImages(fields, "image_generation", 0)
}

func imageEdits(req Request) (reply, *apiError) {
	var c checker
	if strings.HasPrefix(req.Header.Get("Content-Type"), "application/json") {
		fields := c.parse(req.Body)
		c.only(fields, imageFields+" input_fidelity images mask")
		sources := c.need(fields, "images", tree.Array)
		c.nonEmpty(sources)
		return c.drawImages(fields, "image_edit", len(sources.Items()))
	}
	const editable = "image/jpeg image/png image/webp"
	f := c.parseForm(req)
	c.only(f.fields, imageFields+" input_fidelity")
	sources := f.files["image"]
	if len(sources) == 0 {
		c.missing("image")
	}
	for _, file := range append(f.files["mask"], sources...) {
		if !among(file.contentType, editable) {
			c.refuse("image", "unsupported_file_mimetype", "Invalid file 'image': unsupported mimetype ('%s'). Supported file formats are %s.", file.contentType, quoteAll(editable))
		} else if !among(http.DetectContentType(file.data), editable) {
			c.refuse("image", "invalid_image_file", "Invalid image file or mode, please check your image file.")
		}
	}
	return c.drawImages(f.fields, "image_edit", len(sources))
}

func (c *checker) drawImages(fields *tree.Node, eventPrefix string, sources int) (reply, *apiError) {
	const tokensPerImage = 272
	setting := func(key, values, usual string) string {
		c.oneOf(fields.Get(key), values)
		return cmp.Or(strings.TrimPrefix(fields.Str(key), "auto"), usual)
	}
	c.need(fields, "model", tree.String)
	prompt := c.need(fields, "prompt", tree.String)
	c.sized(prompt, 32_000)
	c.integer(fields.Get("n"), 1, 10)
	c.integer(fields.Get("partial_images"), 0, 3)
	c.integer(fields.Get("output_compression"), 0, 100)
	size := c.readImageSize(fields.Str("size"))
	res := imageReply{
		Background: setting("background", "auto opaque transparent", "opaque"),
		Format:     setting("output_format", "png jpeg webp gif svg", "png"),
		Quality:    setting("quality", "auto low medium high xhigh max", "low"),
		Size:       fmt.Sprintf("%dx%d", size.X, size.Y),
	}
	if res.Background == "transparent" && res.Format == "jpeg" {
		c.refuse("background", "invalid_value", "Transparent background is not supported for JPEG output format")
	}
	if c.refusal != nil {
		return reply{}, c.refusal
	}

	for i := range fields.Get("n").Int(1) {
		res.Data = append(res.Data, imageData{draw(hashOf([]byte(prompt.Str())).nth(i), size, res.Format)})
	}
	u := &res.Usage
	u.Details.Text, u.Details.Image = tokensIn(prompt.Str()), sources*mediaTokens
	u.Input, u.Output = u.Details.Text+u.Details.Image, len(res.Data)*tokensPerImage
	u.Total = u.Input + u.Output
	if fields.Get("stream").True() {
		return reply{events: res.events(eventPrefix, fields.Get("partial_images").Int(0))}, nil
	}
	res.Created = createdAt
	return jsonReply(res), nil
}

func (c *checker) readImageSize(size string) image.Point {
	if size == "" || size == "auto" {
		return image.Pt(1024, 1024)
	}
	var p image.Point
	_, err := fmt.Sscanf(size, "%dx%d", &p.X, &p.Y)
	short, long := min(p.X, p.Y), max(p.X, p.Y)
	if err != nil || short < 16 || long > 3840 || short*long > 3840*2160 || long > 3*short || p.X%16 != 0 || p.Y%16 != 0 {
		c.refuse("size", "invalid_value", "Invalid size '%s'. Both edges must be multiples of 16, within a ratio of 3:1 and up to 3840x2160.", size)
	}
	return p
}

func (r imageReply) events(prefix string, partials int) []event {
	var events []event
	for _, data := range r.Data {
		e := r
		e.CreatedAt, e.Data, e.Image = createdAt, nil, data.Image
		for i := range partials {
			partial := e
			partial.Type, partial.PartialIndex, partial.Usage = prefix+".partial_image", &i, imageUsage{}
			events = append(events, event{name: partial.Type, data: encode(partial)})
		}
		e.Type = prefix + ".completed"
		events = append(events, event{name: e.Type, data: encode(e), closing: true})
	}
	return events
}

// draw paints a gradient at a sixteenth of the size, in colours that follow from seed.
func draw(seed digest, size image.Point, format string) []byte {
	size = size.Div(16)
	canvas := image.NewRGBA(image.Rectangle{Max: size})
	for y := range size.Y {
		for x := range size.X {
			canvas.SetRGBA(x, y, color.RGBA{seed[0]/2 + uint8(127*x/size.X), seed[1]/2 + uint8(127*y/size.Y), seed[2], 255})
		}
	}
	var out bytes.Buffer // writing to it cannot fail
	switch format {
	case "jpeg":
		_ = jpeg.Encode(&out, canvas, nil)
	case "gif":
		_ = gif.Encode(&out, canvas, nil)
	case "svg":
		fmt.Fprintf(&out, `<svg xmlns="http://www.w3.org/2000/svg" width="%d" height="%d"><rect width="100%%" height="100%%" fill="#%x"/></svg>`, size.X, size.Y, seed[:3])
	case "webp": // the standard library has no encoder, so this is one fixed pixel
		pixel, _ := base64.StdEncoding.DecodeString("UklGRhoAAABXRUJQVlA4TA0AAAAvAAAAEAcQERGIiP4HAA==")
		return pixel
	default:
		_ = png.Encode(&out, canvas)
	}
	return out.Bytes()
}
