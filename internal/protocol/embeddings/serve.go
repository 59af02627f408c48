package embeddings

import (
	"encoding/base64"
	"encoding/binary"

	"github.com/agx-framework/agx"
	"github.com/agx-framework/agx/internal/jsonx"
	"github.com/agx-framework/agx/internal/protocol/inbound"
)

var requestKeys = inbound.Keys{
	Known:   []string{"model", "input", "encoding_format", "dimensions"},
	Guarded: []string{"file_id"},
}

// Read reads a client's request. Its format is left out, so that each provider is asked in the one that it has.
func Read(body []byte, limits agx.Limits) (*inbound.Request, error) {
	in, err := inbound.Parse(inbound.Chat, body, limits)
	if err != nil {
		return nil, err
	}
	in.SortKeys(&requestKeys)
	in.SendKeysAsOptions()

	own := in.Body()
	in.GuardFiles(own)
	in.Read.Type = agx.TypeEmbedding
	in.Read.Model = own.Get("model").Needed().Text()
	in.Read.Dimensions = own.Get("dimensions").Count()
	in.SetMetadata("user", own.Get("user").Text())
	if format := own.Get("encoding_format"); format.Present() && !format.Is("float") && !format.Is("base64") {
		format.Fail("expected float or base64")
	}

	input := own.Get("input").Needed()
	if first := input.Raw().First(); first != nil && first.Kind() != '"' {
		input.Fail("expected text, and not tokens, which differ from model to model; " +
			"in LangChain, set check_embedding_ctx_length=False")
	}
	in.Read.Input = input.Texts()
	return in, in.Finish()
}

// Body returns the reply to a request from [Read].
func Body(in *inbound.Request, res *agx.Response) []byte {
	inBase64 := in.Setting("encoding_format").Is("base64")
	var w jsonx.Writer
	w.Open('{').Field("object", "list").Key("data").Open('[')
	for i, vector := range res.Embeddings {
		w.Open('{').Field("object", "embedding").Key("index").Int(i).Key("embedding")
		if inBase64 {
			packed, _ := binary.Append(nil, binary.LittleEndian, vector) // floats always encode
			w.String(base64.StdEncoding.EncodeToString(packed))
		} else {
			w.Vector(vector)
		}
		w.Close('}')
	}
	w.Close(']').Field("model", in.Read.Model)
	tokens := res.Usage.PromptTokens()
	w.Key("usage").Open('{').Key("prompt_tokens").Int(tokens).Key("total_tokens").Int(tokens).Close('}')
	return w.Close('}').Buf
}
