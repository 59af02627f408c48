package images

import (
	"testing"

	"github.com/agx-framework/agx"
	"github.com/agx-framework/agx/internal/check"
	"github.com/agx-framework/agx/internal/jsonx"
	"github.com/agx-framework/agx/internal/protocol/inbound"
)

func FuzzRead(f *testing.F) {
	f.Add([]byte(`{"model":"m","prompt":"A cat","n":2,"size":"auto","background":"opaque","partial_images":1}`))
	f.Add([]byte(`{"model":"m","prompt":"p","images":[{"image_url":"data:image/png;base64,AA=="}],"stream":true}`))
	f.Add([]byte(`{"model":"m","prompt":"p","mask":{"image_url":{"url":"data:,"}},"image":{"file_id":"f"}}`))
	f.Fuzz(func(t *testing.T, body []byte) {
		in, err := Read(body, agx.Limits{})
		checkRead(t, in, err)
	})
}

func FuzzReadForm(f *testing.F) {
	f.Add("n", "2", "background", "opaque", "")
	f.Add("stream", "true", "mask", "\x89PNG", "mask.png")
	f.Add("output_compression", `{"file_id":1}`, "model[0]", "other", "")
	f.Fuzz(func(t *testing.T, name, value, otherName, otherValue, fileName string) {
		in, err := ReadForm([]inbound.Field{
			{Name: "model", File: agx.File{Data: []byte("m")}},
			{Name: "prompt", File: agx.File{Data: []byte("A cat")}},
			{Name: name, File: agx.File{Data: []byte(value)}},
			{Name: otherName, File: agx.File{Data: []byte(otherValue), Name: fileName}},
		}, agx.Limits{})
		checkRead(t, in, err)
		if err == nil {
			check.Equal(t, "model", in.Read.Model, "m")
		}
	})
}

// checkRead checks that a request was refused as bad input, or can be sent on and answered.
func checkRead(t *testing.T, in *inbound.Request, err error) {
	if err != nil {
		check.ErrorIs(t, err, agx.KindInvalidInput)
		return
	}
	var out inbound.Output
	image := agx.Part{Type: agx.PartImage, ImageURL: "data:image/png;base64,AA=="}
	NewWriter(in, &out).End(&agx.Response{Messages: []agx.Message{{Content: []agx.Part{image}}}})
	check.Equal(t, "the image", jsonx.Value(out.Buf).Get("data").First().Get("b64_json").Text(), "AA==")

	req := in.Read
	_, err = in.Aim(&req, "p", &agx.ModelInfo{Dialect: agx.Dialect{API: in.API}})
	if err != nil {
		check.ErrorIs(t, err, agx.KindUnsupported)
		return
	}
	encoded, err := Codec{}.Encode(&req, agx.ModelInfo{})
	if err != nil {
		check.ErrorIs(t, err, agx.KindInvalidInput)
		return
	}
	check.Equal(t, "the model that is sent", jsonx.Value(encoded.Body).Get("model").Text(), in.Read.Model)
}
