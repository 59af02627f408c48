package provider_test

import (
	"bytes"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"image"
	"image/png"
	"testing"

	"github.com/agx-framework/agx"
	"github.com/agx-framework/agx/internal/check"
	"github.com/agx-framework/agx/internal/jsonx"
	"github.com/agx-framework/agx/internal/testkit"
)

const embeddingModel = "text-embedding-3-small"

func TestEmbeddingFormatsGiveTheSameVectors(t *testing.T) {
	client, sim := simulated(t)
	req := &agx.Request{Model: embeddingModel, Input: []string{"one", "two"}, Dimensions: 8}
	want := do(t, client, req).Embeddings
	check.Contains(t, lastSent(sim).Body, `"encoding_format":"base64"`)
	check.Equal(t, "shape", [2]int{len(want), len(want[1])}, [2]int{2, 8})
	req.EncodingFormat = "float"
	check.Equal(t, "vectors", do(t, client, req).Embeddings, want)
}

func TestEmbeddingsAreOrderedByIndex(t *testing.T) {
	client := answering(t, `{"data":[{"index":2,"embedding":[3e0]},{"index":0,"embedding":"AACAPw=="},{"embedding":[-0.25],"index":1}]}`)
	res, err := client.Embed(t.Context(), embeddingModel, "a", "b", "c")
	check.NoError(t, err)
	check.Equal(t, "vectors", res.Embeddings, [][]float32{{1}, {-0.25}, {3}})
}

func TestDamagedEmbeddingsFail(t *testing.T) {
	for body, kind := range map[string]agx.ErrorKind{
		`{"data":[{"embedding":[0.5]}]`:      agx.KindCutStream,
		`{"data":[{"embedding":[0.5`:         agx.KindCutStream,
		`{"data":[{"embedding":[null]}]}`:    agx.KindBadReply,
		`{"data":[{"embedding":"AAA="}]}`:    agx.KindBadReply,
		`{"data":[]}`:                        agx.KindBadReply,
		`<html>`:                             agx.KindBadReply,
		`{"error":{"message":"not loaded"}}`: agx.KindServer,
	} {
		if _, err := answering(t, body).Embed(t.Context(), embeddingModel, "a"); !errors.Is(err, kind) {
			t.Errorf("%s: the error is %v, want %s", body, err, kind)
		}
	}
}

func TestLongEmbeddingListsAreSplitInOrder(t *testing.T) {
	client, sim := simulated(t)
	req := &agx.Request{Model: embeddingModel, Dimensions: 4}
	for i := range 2050 {
		req.Input = append(req.Input, fmt.Sprint("text ", i))
	}
	all := do(t, client, req)
	check.Equal(t, "calls", len(sim.Requests()), 2)
	req.Input = req.Input[2047:]
	check.Equal(t, "vectors across the split", all.Embeddings[2047:], do(t, client, req).Embeddings)
	if all.Usage.InputTokens < 2050 {
		t.Errorf("the usage is %d tokens", all.Usage.InputTokens)
	}
}

func TestTranscriptionFormats(t *testing.T) {
	const diarize = "gpt-4o-transcribe-diarize"
	for _, c := range []struct {
		model, format, mark string
		segments            int
	}{
		{"whisper-1", "", "simulated", 0}, {"whisper-1", "text", "simulated", 0}, {"whisper-1", "srt", "00:00:02,000", 0},
		{"whisper-1", "vtt", "WEBVTT", 0}, {"whisper-1", "verbose_json", "simulated", 2},
		{"gpt-transcribe", "json", "simulated", 0}, {diarize, "diarized_json", "simulated", 2},
	} {
		t.Run(c.model+"/"+c.format, func(t *testing.T) {
			client, sim := simulated(t)
			req := &agx.Request{Model: c.model, ResponseFormat: c.format, File: testkit.Audio(), Language: "en"}
			req.File.Name = "mislabelled.mp3"
			whole := do(t, client, req).Messages[0]
			check.Contains(t, lastSent(sim).Body, `filename="mislabelled.wav"`, `name="language"`)
			check.Contains(t, []byte(whole.Text()), c.mark)
			check.Equal(t, "role", whole.Role, agx.RoleUser)
			check.Equal(t, "segments", len(whole.Segments), c.segments)
			if c.model == diarize && whole.Segments[0].Speaker == "" {
				t.Error("a segment has no speaker")
			}
			f := fold(t, client, req)
			f.addsUp(t)
			check.Equal(t, "the streamed message", f.last.Response.Messages[0], whole)
		})
	}
}

func TestWordTimesBecomeSegments(t *testing.T) {
	client, _ := simulated(t)
	res := do(t, client, &agx.Request{
		Model: "whisper-1", File: testkit.Audio(), ResponseFormat: "verbose_json",
		ProviderOptions: map[string]json.RawMessage{"openai": []byte(`{"timestamp_granularities":["word"]}`)},
	})
	check.Equal(t, "the first word", res.Messages[0].Segments[0].Text, "This")
}

func TestAPlainTranscriptMayLookLikeAnything(t *testing.T) {
	for _, words := range []string{"", "42", `"Hi"`, "data: the new oil", "error: none"} {
		var x testkit.Exchange
		x.Response.Status = 200
		x.Response.Body = words + "\n"
		x.Response.Headers = map[string]string{"content-type": "text/plain"}
		res := do(t, clientOn(t, x.Serve(unsplit)), &agx.Request{Model: "whisper-1", File: testkit.Audio(), ResponseFormat: "text"})
		check.Equal(t, "text", res.Text(), words)
	}
}

func picture(t *testing.T) agx.File {
	t.Helper()
	var out bytes.Buffer
	check.NoError(t, png.Encode(&out, image.NewNRGBA(image.Rect(0, 0, 4, 4))))
	return agx.File{Data: out.Bytes()}
}

func TestImagesAreGeneratedAndEdited(t *testing.T) {
	client, sim := simulated(t)
	req := hello("gpt-image-2")
	req.Type = agx.TypeImage
	req.Image = &agx.ImageOptions{N: 2, Format: "JPG", Size: "1024x1024"}
	images := partsOf(do(t, client, req), agx.PartImage)
	check.Equal(t, "images", len(images), 2)
	check.Contains(t, []byte(images[0].ImageURL), "data:image/jpeg;base64,")

	req.Image = &agx.ImageOptions{Mask: new(picture(t))}
	if _, err := client.Do(t.Context(), req); !errors.Is(err, agx.KindInvalidInput) {
		t.Errorf("a mask with no image gave %v", err)
	}
	for _, field := range []string{`name="image"`, `name="image[]"`} {
		req.Files = append(req.Files, picture(t))
		check.Equal(t, "edited images", len(partsOf(fold(t, client, req).last.Response, agx.PartImage)), 1)
		check.Equal(t, "path", lastSent(sim).Path, "/v1/images/edits")
		check.Contains(t, lastSent(sim).Body, field, `name="mask"`, "Hello.")
		shown, err := client.Preview(t.Context(), req)
		check.NoError(t, err)
		check.Equal(t, "the mask in a preview", jsonx.Value(shown.Body).Get("mask").Get("content_type").Text(), "image/png")
	}
}

func TestAttachmentsTakeEachAPIsShape(t *testing.T) {
	pdf := agx.File{Name: "dir/report.pdf", Data: []byte("%PDF-1.4\n%%EOF\n")}
	notes := agx.File{Name: "notes.txt", Data: []byte("Buy milk")}
	for _, c := range []struct {
		model string
		file  agx.File
		shape string // empty when the API cannot take the file
	}{
		{responsesModel, pdf, `"type":"input_file","filename":"report.pdf","file_data":"data:application/pdf;base64,`},
		{claudeModel, pdf, `"media_type":"application/pdf","data":"` + base64.StdEncoding.EncodeToString(pdf.Data)},
		{chatModel, pdf, `"file":{"filename":"report.pdf","file_data":"data:application/pdf;base64,`},
		{responsesModel, notes, `<file name=\"notes.txt\">\nBuy milk\n</file>`},
		{claudeModel, notes, `"media_type":"text/plain","data":"Buy milk"`},
		{chatModel, notes, `"content":"Hello.\n\n<file name=`},
		{responsesModel, picture(t), `"type":"input_image","image_url":"data:image/png;base64,`},
		{claudeModel, picture(t), `"type":"base64","media_type":"image/png"`},
		{chatModel, picture(t), `"image_url":{"url":"data:image/png;base64,`},
		{responsesModel, *testkit.Audio(), ""},
		{claudeModel, *testkit.Audio(), ""},
		{chatModel, *testkit.Audio(), `"format":"wav"`},
	} {
		client, sim := simulated(t)
		req := hello(c.model)
		req.Files = []agx.File{c.file}
		if c.shape != "" {
			do(t, client, req)
			check.Contains(t, lastSent(sim).Body, c.shape)
		} else if _, err := client.Do(t.Context(), req); !errors.Is(err, agx.KindUnsupported) {
			t.Errorf("%s given %s: the error is %v", c.model, c.file.Name, err)
		}
	}
}
