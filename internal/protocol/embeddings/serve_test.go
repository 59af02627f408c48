package embeddings

import (
	"testing"

	"github.com/agx-framework/agx"
	"github.com/agx-framework/agx/internal/check"
	"github.com/agx-framework/agx/internal/jsonx"
)

// FuzzRead checks that a request is refused as bad input, or can be sent on and answered.
func FuzzRead(f *testing.F) {
	f.Add([]byte(`{"model":"m","input":"one"}`))
	f.Add([]byte(`{"model":"m","input":["one","two"],"encoding_format":"base64","dimensions":4,"user":"u","novel":{}}`))
	f.Add([]byte(`{"model":"m","input":[[1,2]],"file_id":"f"}`))
	f.Fuzz(func(t *testing.T, body []byte) {
		in, err := Read(body, agx.Limits{})
		if err != nil {
			check.ErrorIs(t, err, agx.KindInvalidInput)
			return
		}
		reply := jsonx.Value(Body(in, &agx.Response{Embeddings: [][]float32{{0.5}}}))
		if !reply.IsObject() {
			t.Fatalf("the reply is %s", reply)
		}

		req := in.Read
		_, err = in.Aim(&req, "p", &agx.ModelInfo{Dialect: agx.Dialect{API: in.API}})
		if err != nil {
			check.ErrorIs(t, err, agx.KindUnsupported)
			return
		}
		encoded, err := Codec{}.Encode(&req, agx.ModelInfo{})
		check.NoError(t, err)
		check.Equal(t, "the model that is sent", jsonx.Value(encoded.Body).Get("model").Text(), in.Read.Model)
	})
}
