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
	r, req := newRig(t), &agx.Request{Model: "text-embedding-3-small", Input: []string{"a kite", prompt}, Dimensions: 8}
	params := openai.EmbeddingNewParams{Model: req.Model, Dimensions: openai.Int(8), Input: openai.EmbeddingNewParamsInputUnion{OfArrayOfStrings: req.Input}}
	res, err := r.openAI().Embeddings.New(t.Context(), params)
	check.NoError(t, err)
	r.checkShape(res)
	vectors := make([][]float32, len(req.Input))
	for _, item := range res.Data {
		for _, value := range item.Embedding {
			vectors[item.Index] = append(vectors[item.Index], float32(value))
		}
	}
	byAGX := r.mustReplay(req)
	r.agree(vectors, byAGX.Embeddings)
	r.agree(tokens{Prompt: res.Usage.PromptTokens}, tokensOf(byAGX.Usage))
	if len(vectors[1]) != 8 {
		t.Errorf("the vectors are %v", vectors)
	}

	params.Dimensions = openai.Int(99_999)
	_, err = r.openAI().Embeddings.New(t.Context(), params)
	if got := r.agreedFailure(err, req); got.Kind != agx.KindInvalidRequest {
		t.Errorf("too many dimensions gave %v", got)
	}
}

func TestTranscription(t *testing.T) {
	audio := exampleFile(t, "note.ogg")
	params := func(req *agx.Request) openai.AudioTranscriptionNewParams {
		return openai.AudioTranscriptionNewParams{
			Model: req.Model, File: openai.File(bytes.NewReader(audio), "note.ogg", "audio/ogg"), ResponseFormat: openai.AudioResponseFormat(req.ResponseFormat),
		}
	}
	for model, format := range map[string]string{"gpt-4o-transcribe": "json", "whisper-1": "verbose_json"} {
		t.Run(format, func(t *testing.T) {
			r, req := newRig(t), &agx.Request{Model: model, File: &agx.File{Data: audio}, ResponseFormat: format}
			res, err := r.openAI().Audio.Transcriptions.New(t.Context(), params(req))
			check.NoError(t, err)
			var segments []agx.Segment
			for _, s := range res.Segments {
				segments = append(segments, agx.Segment{Start: s.Start, End: s.End, Text: s.Text})
			}
			if r.checkShape(res); res.Text == "" || (segments == nil) != (format == "json") {
				t.Errorf("got %s", res.RawJSON())
			}
			byAGX := r.mustReplay(req)
			r.agree(res.Text, byAGX.Text())
			r.agree(segments, byAGX.Messages[0].Segments)
			r.agree(res.Usage.Seconds, byAGX.Billing.AudioSeconds)
			r.agree(tokens{Prompt: res.Usage.InputTokens, Output: res.Usage.OutputTokens}, tokensOf(byAGX.Usage))
		})
	}
	t.Run("streamed", func(t *testing.T) {
		r, req := newRig(t), &agx.Request{Model: "gpt-4o-transcribe", File: &agx.File{Data: audio}, Stream: true}
		var last openai.TranscriptionStreamEventUnion
		var deltas string
		check.NoError(t, drain(r.openAI().Audio.Transcriptions.NewStreaming(t.Context(), params(req)), func(event openai.TranscriptionStreamEventUnion) {
			r.checkShape(event)
			last, deltas = event, deltas+event.Delta
		}))
		if deltas == "" || deltas != last.Text {
			t.Errorf("the deltas %q do not add up to %q", deltas, last.Text)
		}
		byAGX := r.mustReplay(req)
		r.agree(last.Text, byAGX.Text())
		r.agree(tokens{Prompt: last.Usage.InputTokens, Output: last.Usage.OutputTokens}, tokensOf(byAGX.Usage))
	})
}

func TestImages(t *testing.T) {
	const model = "gpt-image-2"
	agreeOnImages := func(r *rig, stream bool, images []string, usage tokens) {
		res := r.mustReplay(&agx.Request{Type: agx.TypeImage, Model: model, Stream: stream, Messages: []agx.Message{agx.User(prompt)}})
		var byAGX []string
		for _, part := range res.Messages[0].Content {
			byAGX = append(byAGX, strings.TrimPrefix(part.ImageURL, "data:image/png;base64,"))
		}
		r.agree(images, byAGX)
		r.agree(usage, tokensOf(res.Usage))
	}
	for name, send := range map[string]func(*rig) (*openai.ImagesResponse, error){
		"generated": func(r *rig) (*openai.ImagesResponse, error) {
			return r.openAI().Images.Generate(r.Context(), openai.ImageGenerateParams{Model: model, Prompt: prompt, N: openai.Int(2)})
		},
		"edited": func(r *rig) (*openai.ImagesResponse, error) {
			image := openai.ImageEditParamsImageUnion{OfFile: openai.File(bytes.NewReader(exampleFile(r.T, "receipt.png")), "receipt.png", "image/png")}
			return r.openAI().Images.Edit(r.Context(), openai.ImageEditParams{Model: model, Prompt: prompt, N: openai.Int(2), Image: image})
		},
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t)
			res, err := send(r)
			check.NoError(t, err)
			if r.checkShape(res); len(res.Data) != 2 {
				t.Fatalf("got %d images", len(res.Data))
			}
			agreeOnImages(r, false, []string{res.Data[0].B64JSON, res.Data[1].B64JSON}, tokens{Prompt: res.Usage.InputTokens, Output: res.Usage.OutputTokens})
		})
	}
	t.Run("streamed", func(t *testing.T) {
		r, params := newRig(t), openai.ImageGenerateParams{Model: model, Prompt: prompt, PartialImages: openai.Int(1)}
		var last openai.ImageGenStreamEventUnion
		check.NoError(t, drain(r.openAI().Images.GenerateStreaming(t.Context(), params), func(event openai.ImageGenStreamEventUnion) {
			r.checkShape(event)
			last = event
		}))
		agreeOnImages(r, true, []string{last.B64JSON}, tokens{Prompt: last.Usage.InputTokens, Output: last.Usage.OutputTokens})
	})
}
