package main

import (
	"context"

	"github.com/openai/openai-go/v3"
	"github.com/openai/openai-go/v3/option"
)

// newOpenAIClient returns openai-go's client, which serves Responses, Chat Completions and embeddings.
func newOpenAIClient(transport *replay) *openai.Client {
	client := openai.NewClient(
		option.WithBaseURL(baseURL),
		option.WithAPIKey(apiKey),
		option.WithHTTPClient(transport.httpClient()),
	)
	return &client
}

func openAIEmbeddingsCall(client *openai.Client, j job) call {
	return func(ctx context.Context) (result, error) {
		var got result
		for _, batch := range j.batches {
			res, err := client.Embeddings.New(ctx, openai.EmbeddingNewParams{
				Model:          embeddingModel,
				EncodingFormat: embeddingFormat,
				Input:          openai.EmbeddingNewParamsInputUnion{OfArrayOfStrings: batch},
			})
			if err != nil {
				return result{}, err
			}
			got.vectors += len(res.Data)
			got.lastValue = float32(res.Data[len(res.Data)-1].Embedding[dimensions-1])
		}
		return got, nil
	}
}
