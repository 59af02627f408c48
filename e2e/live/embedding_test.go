package live

import (
	"math"
	"testing"

	"github.com/agx-framework/agx"
	"github.com/agx-framework/agx/internal/check"
)

func TestSimilarSentencesAreCloser(t *testing.T) {
	sentences := []string{"A cat sleeps on the sofa.", "Interest rates rose again.", "A kitten is napping on the couch."}
	eachRoute(t, agx.TypeEmbedding, func(t *testing.T, r route) {
		for _, encoding := range []string{"float", "base64"} {
			res, err := r.client(t).Do(t.Context(), &agx.Request{Input: sentences, EncodingFormat: encoding})
			check.NoError(t, err)
			if len(res.Embeddings) != len(sentences) || res.Usage.InputTokens == 0 {
				t.Fatalf("%s: %d vectors, with usage %+v", encoding, len(res.Embeddings), res.Usage)
			}
			unrelated := cosine(res.Embeddings[0], res.Embeddings[1])
			similar := cosine(res.Embeddings[0], res.Embeddings[2])
			t.Logf("%s: similar %.2f, unrelated %.2f", encoding, similar, unrelated)
			clearlyCloser := similar > unrelated+0.3 // false if either is NaN
			if !clearlyCloser {
				t.Errorf("%s: the similar sentence scores %.2f, and the unrelated one %.2f", encoding, similar, unrelated)
			}
		}
	})
}

func cosine(a, b []float32) float64 {
	return dot(a, b) / math.Sqrt(dot(a, a)*dot(b, b))
}

func dot(a, b []float32) float64 {
	sum := 0.0
	for i := range a {
		sum += float64(a[i]) * float64(b[i])
	}
	return sum
}
