package sim

import (
	"bytes"
	"encoding/base64"
	"fmt"
	"image"
	"image/color"
	"image/gif"
	"image/jpeg"
	"image/png"
)

// webpPixel stands in for every WebP image, since the standard library has no encoder.
const webpPixel = "UklGRhoAAABXRUJQVlA4TA0AAAAvAAAAEAcQERGIiP4HAA=="

const svgTemplate = `<svg xmlns="http://www.w3.org/2000/svg" width="%d" height="%d">` +
	`<rect width="100%%" height="100%%" fill="#%x"/></svg>`

// draw returns an image file in colours that follow from seed. It has the shape that was asked for, but edges a
// sixteenth as long, which keeps tests quick.
func draw(seed digest, size image.Point, format string) []byte {
	size = size.Div(edgeStep)

	var out bytes.Buffer // writing to it cannot fail
	switch format {
	case "svg":
		fmt.Fprintf(&out, svgTemplate, size.X, size.Y, seed[:3])
	case "webp":
		pixel, _ := base64.StdEncoding.DecodeString(webpPixel)
		out.Write(pixel)
	case "jpeg":
		_ = jpeg.Encode(&out, gradient(seed, size), nil)
	case "gif":
		_ = gif.Encode(&out, gradient(seed, size), nil)
	default:
		_ = png.Encode(&out, gradient(seed, size))
	}
	return out.Bytes()
}

// gradient grows redder to the right and greener downwards. The seed gives half of each, and the place the other half.
func gradient(seed digest, size image.Point) image.Image {
	const half = 127
	canvas := image.NewRGBA(image.Rectangle{Max: size})
	for y := range size.Y {
		for x := range size.X {
			canvas.SetRGBA(x, y, color.RGBA{
				R: seed[0]/2 + uint8(half*x/size.X),
				G: seed[1]/2 + uint8(half*y/size.Y),
				B: seed[2],
				A: 255,
			})
		}
	}
	return canvas
}
