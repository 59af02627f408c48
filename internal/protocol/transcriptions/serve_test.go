package transcriptions

import (
	"testing"

	"github.com/agx-framework/agx"
	"github.com/agx-framework/agx/internal/check"
	"github.com/agx-framework/agx/internal/jsonx"
	"github.com/agx-framework/agx/internal/protocol/inbound"
)

// FuzzRead checks that a request is refused as bad input, or can be sent on and answered.
func FuzzRead(f *testing.F) {
	f.Add("response_format", "srt", "temperature", "0.2", "")
	f.Add("timestamp_granularities", "word", "chunking_strategy[type]", "server_vad", "")
	f.Add("stream", "true", "file", "RIFF", "a.wav")
	f.Add("model[0]", "other", "file_id", "f", "")
	f.Fuzz(func(t *testing.T, name, value, otherName, otherValue, fileName string) {
		in, err := Read([]inbound.Field{
			{Name: "model", File: agx.File{Data: []byte("m")}},
			{Name: "file", File: agx.File{Data: []byte("RIFF"), Name: "a.wav"}},
			{Name: name, File: agx.File{Data: []byte(value)}},
			{Name: otherName, File: agx.File{Data: []byte(otherValue), Name: fileName}},
		}, agx.Limits{})
		if err != nil {
			check.ErrorIs(t, err, agx.KindInvalidInput)
			return
		}
		out := inbound.Output{Streams: in.Read.Stream}
		NewWriter(in, &out).End(&agx.Response{Messages: []agx.Message{agx.User("Hello.")}})
		check.Contains(t, out.Buf, "Hello.")

		req := in.Read
		_, err = in.Aim(&req, "p", &agx.ModelInfo{Dialect: agx.Dialect{API: in.API}})
		if err != nil {
			check.ErrorIs(t, err, agx.KindUnsupported)
			return
		}
		encoded, err := Codec{}.Encode(&req, agx.ModelInfo{})
		check.NoError(t, err)
		check.Equal(t, "the model that is sent", jsonx.Value(encoded.Summary).Get("model").Text(), "m")
	})
}
