package sim

import (
	"fmt"
	"image"
	"net/http"
	"slices"
	"strings"

	"github.com/agx-framework/agx/internal/sim/tree"
)

const (
	maxImagePrompt   = 32_000
	maxImages        = 10
	maxPartialImages = 3
	maxCompression   = 100
	tokensPerImage   = 272 // of output, whatever the size
)

// The rules for an image's size, in pixels.
const (
	defaultEdge    = 1024
	edgeStep       = 16
	maxEdge        = 3840
	maxPixels      = 3840 * 2160
	maxAspectRatio = 3
)

const (
	imageFields wordList = `model prompt n quality output_format output_compression stream partial_images size
		moderation background user safety_identifier complexity frame_count frame_duration_ms svg`
	editableTypes wordList = "image/jpeg image/png image/webp"
)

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

// imageGenerations is the endpoint that makes images from a prompt.
func imageGenerations(req Request) (reply, *apiError) {
	var c checker
	fields := c.parse(req.Body)
	c.allowOnly(fields, imageFields)
	return c.answerWithImages(fields, "image_generation", 0)
}

// imageEdits is the endpoint that also takes source images: by reference in JSON, or as uploads in a form.
func imageEdits(req Request) (reply, *apiError) {
	var c checker
	read := c.readEditForm
	if strings.HasPrefix(req.Header.Get("Content-Type"), "application/json") {
		read = c.readEditJSON
	}
	fields, sources := read(req)
	return c.answerWithImages(fields, "image_edit", sources)
}

func (c *checker) readEditJSON(req Request) (fields *tree.Node, sources int) {
	fields = c.parse(req.Body)
	c.allowOnly(fields, imageFields+" input_fidelity images mask")
	images := c.required(fields, "images", tree.Array)
	c.checkNotEmpty(images)
	return fields, len(images.Items())
}

func (c *checker) readEditForm(req Request) (fields *tree.Node, sources int) {
	f := c.parseForm(req)
	c.allowOnly(f.fields, imageFields+" input_fidelity")
	images := f.files["image"]
	if len(images) == 0 {
		c.refuseMissing("image")
	}

	for _, file := range slices.Concat(f.files["mask"], images) {
		switch {
		case !editableTypes.has(file.contentType):
			c.refuseParam("image", "unsupported_file_mimetype",
				"Invalid file 'image': unsupported mimetype ('%s'). Supported file formats are %s.",
				file.contentType, editableTypes.quoted())
		case !editableTypes.has(http.DetectContentType(file.data)):
			c.refuseParam("image", "invalid_image_file", "Invalid image file or mode, please check your image file.")
		}
	}
	return f.fields, len(images)
}

// answerWithImages reads the settings that both endpoints share, and draws the images.
// The source images count as input, but are not looked at.
func (c *checker) answerWithImages(fields *tree.Node, eventPrefix string, sources int) (reply, *apiError) {
	res, size := c.readImageSettings(fields)
	if c.err != nil {
		return reply{}, c.err
	}

	prompt := fields.Str("prompt")
	seed := hashOf([]byte(prompt))
	for i := range fields.Get("n").Int(1) {
		res.Data = append(res.Data, imageData{Image: draw(seed.nth(i), size, res.Format)})
	}
	res.Usage = usageOfImages(prompt, sources, len(res.Data))

	if fields.Get("stream").True() {
		return reply{events: res.events(eventPrefix, fields.Get("partial_images").Int(0))}, nil
	}
	res.Created = createdAt
	return jsonReply(res), nil
}

// readImageSettings returns a reply that has only the settings, and the size to draw.
func (c *checker) readImageSettings(fields *tree.Node) (imageReply, image.Point) {
	c.required(fields, "model", tree.String)
	c.checkLength(c.required(fields, "prompt", tree.String), maxImagePrompt)
	c.checkInteger(fields.Get("n"), 1, maxImages)
	c.checkInteger(fields.Get("partial_images"), 0, maxPartialImages)
	c.checkInteger(fields.Get("output_compression"), 0, maxCompression)
	size := c.readImageSize(fields.Str("size"))

	background := c.readImageChoice(fields.Get("background"), "auto opaque transparent", "opaque")
	format := c.readImageChoice(fields.Get("output_format"), "png jpeg webp gif svg", "png")
	quality := c.readImageChoice(fields.Get("quality"), "auto low medium high xhigh max", "low")
	if background == "transparent" && format == "jpeg" {
		c.refuseParam("background", "invalid_value", "Transparent background is not supported for JPEG output format")
	}

	sizeName := fmt.Sprintf("%dx%d", size.X, size.Y)
	return imageReply{Background: background, Format: format, Quality: quality, Size: sizeName}, size
}

// readImageChoice returns the usual value for a setting that is absent or "auto".
func (c *checker) readImageChoice(setting *tree.Node, values wordList, usual string) string {
	c.checkChoice(setting, values)
	if value := setting.Str(); value != "" && value != "auto" {
		return value
	}
	return usual
}

func (c *checker) readImageSize(name string) image.Point {
	if name == "" || name == "auto" {
		return image.Pt(defaultEdge, defaultEdge)
	}
	var size image.Point
	_, err := fmt.Sscanf(name, "%dx%d", &size.X, &size.Y)
	if err != nil || !isAllowedSize(size) {
		c.refuseParam("size", "invalid_value",
			"Invalid size '%s'. Both edges must be multiples of 16, within a ratio of 3:1 and up to 3840x2160.", name)
	}
	return size
}

func isAllowedSize(size image.Point) bool {
	short := min(size.X, size.Y)
	long := max(size.X, size.Y)
	if short < edgeStep || short%edgeStep != 0 || long%edgeStep != 0 {
		return false
	}
	return long <= maxEdge && short*long <= maxPixels && long <= maxAspectRatio*short
}

func usageOfImages(prompt string, sources, drawn int) imageUsage {
	var u imageUsage
	u.Details.Text = tokensIn(prompt)
	u.Details.Image = sources * mediaTokens
	u.Input = u.Details.Text + u.Details.Image
	u.Output = drawn * tokensPerImage
	u.Total = u.Input + u.Output
	return u
}

// events returns each image's previews, which are the finished image each time, and then the image with the usage.
func (r imageReply) events(prefix string, partials int) []event {
	var events []event
	for _, data := range r.Data {
		completed := r
		completed.Type = prefix + ".completed"
		completed.CreatedAt = createdAt
		completed.Data = nil
		completed.Image = data.Image

		for i := range partials {
			partial := completed
			partial.Type = prefix + ".partial_image"
			partial.PartialIndex = &i
			partial.Usage = imageUsage{}
			events = append(events, event{name: partial.Type, data: encode(partial)})
		}
		events = append(events, event{name: completed.Type, data: encode(completed), closing: true})
	}
	return events
}
