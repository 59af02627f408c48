package agx

import (
	"cmp"

	"github.com/agx-framework/agx/internal/jsonx"
)

const standardTier = "standard"

// MarshalJSON implements [encoding/json.Marshaler].
func (r Response) MarshalJSON() ([]byte, error) {
	w := jsonx.Writer{Buf: make([]byte, 0, 1024)}
	if r.Type == TypeTranscription && len(r.Messages) == 1 {
		r.Messages[0].write(&w)
	} else {
		r.write(&w, true)
	}
	return w.Buf, nil
}

func (r *Response) write(w *jsonx.Writer, withUsage bool) {
	w.Open('{')
	if r.Embeddings != nil {
		w.Key("embeddings").Open('[')
		for _, vector := range r.Embeddings {
			w.Vector(vector)
		}
		w.Close(']').Field("model", r.Object.Model)
		r.Usage.write(w.Key("usage"))
	} else {
		r.writeTurn(w, withUsage)
	}
	if len(r.Warnings) > 0 {
		w.Key("warnings").Open('[')
		for _, warning := range r.Warnings {
			w.Open('{').Field("code", string(warning.Code)).Field("message", warning.Message)
			w.Optional("path", warning.Path).Members(jsonx.Value(warning.Extra)).Close('}')
		}
		w.Close(']')
	}
	if r.Cost != nil {
		w.Key("cost").Open('{').Key("usd").Verbatim(r.Cost.USD.String()).Members(jsonx.Value(r.Cost.Extra)).Close('}')
	}
	w.Optional("conversation", r.Conversation).Members(jsonx.Value(r.Extra)).Close('}')
}

func (r *Response) writeTurn(w *jsonx.Writer, withUsage bool) {
	w.Key("messages").Open('[')
	for i := range r.Messages {
		r.Messages[i].write(w)
	}
	if w.Close(']'); withUsage {
		r.Usage.write(w.Key("usage"))
	}
	if len(r.RequestParams) > 0 {
		w.Key("request_params").Raw(r.RequestParams)
	}
	if o := r.Object; o != (ResponseObject{}) {
		w.Key("response_object").Open('{').Field("id", o.ID).Field("object", o.Object)
		w.Key("created_at").Int(int(o.CreatedAt)).Field("status", string(o.Status))
		w.Optional("provider", o.Provider).Optional("model", o.Model).Optional("stop_reason", string(o.StopReason))
		w.Members(jsonx.Value(o.Extra)).Close('}')
	}
}

func (u *Usage) write(w *jsonx.Writer) {
	w.Open('{').Key("input_tokens").Int(u.InputTokens)
	w.Key("cache_creation_input_tokens").Int(u.CacheCreationInputTokens)
	w.Key("cache_read_input_tokens").Int(u.CacheReadInputTokens)
	w.Key("output_tokens").Int(u.OutputTokens).Key("reasoning_output_tokens").Int(u.ReasoningOutputTokens)
	w.Field("service_tier", cmp.Or(u.ServiceTier, standardTier)).Members(jsonx.Value(u.Extra)).Close('}')
}

// UnmarshalJSON reads a response in any of its three shapes.
func (r *Response) UnmarshalJSON(data []byte) error {
	type fields Response
	*r = Response{}
	if err := jsonx.UnmarshalOpen(data, (*fields)(r), &r.Extra); err != nil {
		return err
	}
	switch extra := jsonx.Value(r.Extra); {
	case r.Embeddings != nil:
		r.Type, r.Object.Model, r.Extra = TypeEmbedding, extra.Get("model").Text(), extraOf(extra.Without("model"))
	case r.Messages == nil && extra.Get("role") != nil:
		*r = Response{Type: TypeTranscription, Messages: make([]Message, 1)}
		return r.Messages[0].UnmarshalJSON(data)
	}
	return nil
}

// MarshalJSON implements [encoding/json.Marshaler].
func (c Cost) MarshalJSON() ([]byte, error) {
	type fields Cost
	return jsonx.MarshalOpen(fields(c), c.Extra)
}

// MarshalJSON implements [encoding/json.Marshaler].
func (o ResponseObject) MarshalJSON() ([]byte, error) {
	type fields ResponseObject
	return jsonx.MarshalOpen(fields(o), o.Extra)
}
