package store_test

import (
	"context"
	"crypto/sha256"
	"fmt"
	"io"
	"iter"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/agx-framework/agx"
	"github.com/agx-framework/agx/internal/check"
	"github.com/agx-framework/agx/internal/storage"
	"github.com/agx-framework/agx/internal/testkit/stores"
	"github.com/agx-framework/agx/store"
)

// embedder is a provider that always gives the same vectors.
type embedder [][]float32

func (embedder) Model(string) agx.ModelInfo { return agx.ModelInfo{} }

func (e embedder) Send(context.Context, *agx.Request) iter.Seq2[agx.Event, error] {
	return func(yield func(agx.Event, error) bool) {
		yield(agx.Event{Name: agx.StreamCompleted, Response: &agx.Response{Embeddings: e}}, nil)
	}
}

// embedding returns a recording client, and a request to it whose texts have about so many bytes each.
func embedding(t testing.TB, st *store.Store, count, dimensions, textBytes int) (*agx.Client, *agx.Request, embedder) {
	random := rand.New(rand.NewPCG(7, 8))
	req := &agx.Request{}
	var vectors embedder
	for i := range count {
		req.Input = append(req.Input, fmt.Sprint(i, strings.Repeat(" é\"", textBytes/5)))
		vector := make([]float32, dimensions)
		for j := range vector {
			vector[j] = float32(random.NormFloat64() / 40)
		}
		vectors = append(vectors, vector)
	}
	client, err := agx.NewClient(agx.Options{Providers: map[string]agx.Provider{"fixed": vectors}, DefaultProvider: "fixed", DefaultModel: "m"})
	check.NoError(t, err)
	return client.With(st.Recorder()), req, vectors
}

const blobBytes = "SELECT sum(length(data)) FROM agx_blobs"

func TestLargeEmbeddingIsStoredInChunks(t *testing.T) {
	stores.Each(t, func(t *testing.T, st *store.Store) {
		client, req, vectors := embedding(t, st, 1200, 256, 1000)
		copy(vectors[0], []float32{0, float32(math.Copysign(0, -1)), 1e-45, math.MaxFloat32, -1, 1e21})
		c := load(t, st, answer(t, client, *req).Conversation)
		check.Equal(t, "vectors", asJSON(t, c.Calls[0].Response.Embeddings), asJSON(t, vectors))
		again, err := st.Request(t.Context(), c.ID, c.Calls[0].ID)
		check.NoError(t, err)
		check.Equal(t, "input", again.Input, req.Input)

		line := export(t, st)
		copied := stores.Open(t, stores.Address(t, "sqlite"))
		importAll(t, copied, line)
		check.Equal(t, "the second export's hash", sha256.Sum256([]byte(export(t, copied))), sha256.Sum256([]byte(line)))
		for _, st := range []*store.Store{st, copied} {
			check.Equal(t, "chunks", rows(t, st, "agx_blobs"), 4)
			check.Equal(t, "chunks over 1 MiB", rows(t, st, "agx_blobs WHERE length(data) > 1048576"), 0)
			check.Equal(t, "calls over 1 KiB", rows(t, st, "agx_calls WHERE length(body) > 1024"), 0)
			check.Equal(t, "bytes of vectors", number(t, st, blobBytes)-len(asJSON(t, req.Input)), 1200*257*4+2*2)
			check.NoError(t, st.Delete(t.Context(), c.ID))
			wantEmpty(t, st)
		}
	})
}

func TestImportedVectorsKeepTheirSpelling(t *testing.T) {
	stores.Each(t, func(t *testing.T, st *store.Store) {
		for i, vector := range []string{`[0.5,-1]`, `[]`, `[0.50]`, `[0.12345678901234567]`, `[5E-1]`, `[null]`, `null`} {
			list := "[" + strings.Repeat(`[0.25,2],`, 200) + vector + "]"
			input := `"request":{"input":["` + strings.Repeat("word ", 300) + `"]}`
			for j, call := range []string{
				`{"type":"embedding","response":{"embeddings":` + list + `},` + input + `}`,
				`{` + input + `,"response":{"embeddings":` + list + `},"type":"embedding"}`,
			} {
				id := fmt.Sprint(i, "-", j)
				importAll(t, st, `{"version":1,"id":"`+id+`","calls":[`+call+`]}`)
				check.Contains(t, export(t, st, id), call)
				check.Equal(t, "vectors", len(load(t, st, id).Calls[0].Response.Embeddings), 201)
			}
		}
	})
}

func TestVectorsThatWereStoredAsTextStillRead(t *testing.T) {
	stores.Each(t, func(t *testing.T, st *store.Store) {
		importAll(t, st, `{"version":1,"id":"old","calls":[{}]}`)
		const body = `{"type":"embedding","response":{"embeddings":[[0.5,-1],[2,0]],"model":"m"}}`
		_, err := storage.Of(st).Pool().Exec("UPDATE agx_calls SET body = $1", []byte(body))
		check.NoError(t, err)
		check.Equal(t, "vectors", load(t, st, "old").Calls[0].Response.Embeddings, [][]float32{{0.5, -1}, {2, 0}})
		check.Contains(t, export(t, st), body)
	})
}

// BenchmarkEmbedding stores and reads one call of 2,048 vectors of 1,536 floats.
func BenchmarkEmbedding(b *testing.B) {
	for _, engine := range stores.Engines {
		st := stores.Open(b, stores.Address(b, engine))
		client, req, vectors := embedding(b, st, 2048, 1536, 20)
		var id string
		b.Run(engine+"/record", func(b *testing.B) {
			for b.Loop() {
				for _, vector := range vectors { // or the chunks would be stored already
					vector[0] += 0.001
				}
				res, err := client.Do(b.Context(), req)
				check.NoError(b, err)
				id = res.Conversation
			}
			const stored = "SELECT (coalesce((" + blobBytes + "), 0) + sum(length(body))) / count(*) FROM agx_calls"
			b.ReportMetric(float64(number(b, st, "SELECT CAST(("+stored+") AS BIGINT)")), "bytes/call")
		})
		b.Run(engine+"/read", func(b *testing.B) {
			for b.Loop() {
				_, err := st.Conversation(b.Context(), id)
				check.NoError(b, err)
			}
		})
		b.Run(engine+"/export", func(b *testing.B) {
			for b.Loop() {
				check.NoError(b, st.Export(b.Context(), io.Discard, id))
			}
		})
	}
}

func TestVectorsAreMeasuredAsJSONAndNotReadToFindTheModel(t *testing.T) {
	st := stores.Open(t, stores.Address(t, "sqlite"))
	res := answer(t, newRig(t, st).Client, agx.Request{Model: "text-embedding-3-small", Input: slices.Repeat([]string{"a"}, 20)})

	last, err := st.LastAnswer(t.Context(), res.Conversation, agx.TypeEmbedding)
	check.NoError(t, err)
	check.Equal(t, "vectors of the last answer", len(last.Response.Embeddings), 0)

	check.NoError(t, storage.Of(st).Read(t.Context(), func(tx *storage.Tx) error {
		c, err := tx.Conversation(storage.Scope{}, res.Conversation)
		read := int64(len(tx.Calls(c)[0]))
		if measured := tx.ConversationSize(c); measured < read*3/4 {
			t.Errorf("%d bytes were measured, and %d read", measured, read)
		}
		return err
	}))
}
