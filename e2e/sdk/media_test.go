package sdk

import (
	"bytes"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/openai/openai-go/v3"

	"github.com/agx-framework/agx"
	"github.com/agx-framework/agx/e2e/internal/harness"
	"github.com/agx-framework/agx/internal/check"
)

func exampleFile(t *testing.T, name string) []byte {
	data, err := os.ReadFile(filepath.Join(harness.Root(), "examples", "expenses", name))
	check.NoError(t, err)
	return data
}

func TestEmbeddings(t *testing.T) {
	const dimensions = 8
	r := newRig(t)
	req := &agx.Request{Model: "text-embedding-3-small", Input: []string{"a kite", prompt}, Dimensions: dimensions}
	params := openai.EmbeddingNewParams{
		Model:      req.Model,
		Dimensions: openai.Int(dimensions),
		Input:      openai.EmbeddingNewParamsInputUnion{OfArrayOfStrings: req.Input},
	}
	res, err := r.openAI().Embeddings.New(t.Context(), params)
	check.NoError(t, err)
	r.checkShape(res)
	vectors := make([][]float32, len(req.Input))
	for _, item := range res.Data {
		for _, value := range item.Embedding {
			vectors[item.Index] = append(vectors[item.Index], float32(value))
		}
	}
	check.Equal(t, "dimensions", len(vectors[1]), dimensions)

	byAGX := r.mustReplay(req)
	agree(r, "the vectors", vectors, byAGX.Embeddings)
	agree(r, "the usage", tokens{Prompt: res.Usage.PromptTokens}, tokensOf(byAGX.Usage))

	params.Dimensions = openai.Int(99_999)
	_, err = r.openAI().Embeddings.New(t.Context(), params)
	check.Equal(t, "kind, for too many dimensions", r.agreedFailure(err, req).Kind, agx.KindInvalidRequest)
}

// transcriptionParams asks the SDK for what req asks of AGX.
func transcriptionParams(req *agx.Request) openai.AudioTranscriptionNewParams {
	return openai.AudioTranscriptionNewParams{
		Model:          req.Model,
		File:           openai.File(bytes.NewReader(req.File.Data), "note.ogg", "audio/ogg"),
		ResponseFormat: openai.AudioResponseFormat(req.ResponseFormat),
	}
}

func TestTranscription(t *testing.T) {
	audio := exampleFile(t, "note.ogg")
	for _, test := range []struct {
		model       string
		format      string
		hasSegments bool
	}{
		{"gpt-4o-transcribe", "json", false},
		{"whisper-1", "verbose_json", true},
	} {
		t.Run(test.format, func(t *testing.T) {
			r := newRig(t)
			req := &agx.Request{Model: test.model, File: &agx.File{Data: audio}, ResponseFormat: test.format}
			res, err := r.openAI().Audio.Transcriptions.New(t.Context(), transcriptionParams(req))
			check.NoError(t, err)
			r.checkShape(res)

			var segments []agx.Segment
			for _, s := range res.Segments {
				segments = append(segments, agx.Segment{Start: s.Start, End: s.End, Text: s.Text})
			}
			hasSegments := len(segments) > 0
			if res.Text == "" || hasSegments != test.hasSegments {
				t.Errorf("got %s, want text, and segments: %t", res.RawJSON(), test.hasSegments)
			}

			byAGX := r.mustReplay(req)
			agree(r, "the text", res.Text, byAGX.Text())
			agree(r, "the segments", segments, byAGX.Messages[0].Segments)
			agree(r, "the seconds", res.Usage.Seconds, byAGX.Billing.AudioSeconds)
			agree(r, "the usage", tokens{Prompt: res.Usage.InputTokens, Output: res.Usage.OutputTokens}, tokensOf(byAGX.Usage))
		})
	}
}

func TestStreamedTranscription(t *testing.T) {
	r := newRig(t)
	req := &agx.Request{Model: "gpt-4o-transcribe", File: &agx.File{Data: exampleFile(t, "note.ogg")}, Stream: true}

	var last openai.TranscriptionStreamEventUnion
	var deltas string
	events := r.openAI().Audio.Transcriptions.NewStreaming(t.Context(), transcriptionParams(req))
	err := drain(events, func(event openai.TranscriptionStreamEventUnion) {
		r.checkShape(event)
		deltas += event.Delta
		last = event
	})
	check.NoError(t, err)
	if deltas == "" {
		t.Error("no text was streamed")
	}
	check.Equal(t, "the deltas", deltas, last.Text)

	byAGX := r.mustReplay(req)
	agree(r, "the text", last.Text, byAGX.Text())
	agree(r, "the usage", tokens{Prompt: last.Usage.InputTokens, Output: last.Usage.OutputTokens}, tokensOf(byAGX.Usage))
}

const imageModel = "gpt-image-2"

func TestGeneratedImages(t *testing.T) {
	r := newRig(t)
	params := openai.ImageGenerateParams{Model: imageModel, Prompt: prompt, N: openai.Int(2)}
	res, err := r.openAI().Images.Generate(t.Context(), params)
	check.NoError(t, err)
	r.agreeOnTwoImages(res)
}

func TestEditedImages(t *testing.T) {
	r := newRig(t)
	receipt := openai.File(bytes.NewReader(exampleFile(t, "receipt.png")), "receipt.png", "image/png")
	res, err := r.openAI().Images.Edit(t.Context(), openai.ImageEditParams{
		Model:  imageModel,
		Prompt: prompt,
		N:      openai.Int(2),
		Image:  openai.ImageEditParamsImageUnion{OfFile: receipt},
	})
	check.NoError(t, err)
	r.agreeOnTwoImages(res)
}

func TestStreamedImage(t *testing.T) {
	r := newRig(t)
	params := openai.ImageGenerateParams{Model: imageModel, Prompt: prompt, PartialImages: openai.Int(1)}

	var last openai.ImageGenStreamEventUnion
	events := r.openAI().Images.GenerateStreaming(t.Context(), params)
	err := drain(events, func(event openai.ImageGenStreamEventUnion) {
		r.checkShape(event)
		last = event
	})
	check.NoError(t, err)

	req := imageRequest()
	req.Stream = true
	r.agreeOnImages(req, []string{last.B64JSON}, tokens{Prompt: last.Usage.InputTokens, Output: last.Usage.OutputTokens})
}

func imageRequest() *agx.Request {
	return &agx.Request{Type: agx.TypeImage, Model: imageModel, Messages: []agx.Message{agx.User(prompt)}}
}

func (r *rig) agreeOnTwoImages(res *openai.ImagesResponse) {
	r.Helper()
	r.checkShape(res)
	if len(res.Data) != 2 {
		r.Fatalf("got %d images, want 2", len(res.Data))
	}
	images := []string{res.Data[0].B64JSON, res.Data[1].B64JSON}
	r.agreeOnImages(imageRequest(), images, tokens{Prompt: res.Usage.InputTokens, Output: res.Usage.OutputTokens})
}

// agreeOnImages checks that AGX finds the SDK's images, in base64, and its usage in the last reply.
func (r *rig) agreeOnImages(req *agx.Request, images []string, usage tokens) {
	r.Helper()
	res := r.mustReplay(req)
	var byAGX []string
	for _, part := range res.Messages[0].Content {
		byAGX = append(byAGX, strings.TrimPrefix(part.ImageURL, "data:image/png;base64,"))
	}
	agree(r, "the images", images, byAGX)
	agree(r, "the usage", usage, tokensOf(res.Usage))
}
