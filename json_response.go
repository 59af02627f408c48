package agx

import (
	"cmp"

	"github.com/agx-framework/agx/internal/jsonx"
)

// usualResponseBytes is room for a short reply's JSON, so that writing one allocates once.
const usualResponseBytes = 1024

// MarshalJSON writes the response in the shape for its type: a transcription as its bare message,
// an embedding as its vectors with the model and the usage, and any other in full. It cannot fail.
func (r Response) MarshalJSON() ([]byte, error) {
	w := jsonx.Writer{Buf: make([]byte, 0, usualResponseBytes)}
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
		r.writeEmbeddings(w)
	} else {
		r.writeTurn(w, withUsage)
	}
	r.writeWarnings(w)
	if r.Cost != nil {
		r.Cost.write(w.Key("cost"))
	}
	w.Optional("conversation", r.Conversation)
	if r.ReplyCacheHit {
		w.Key("reply_cache_hit").Bool(true)
	}
	w.Members(jsonx.Value(r.Extra))
	w.Close('}')
}

func (r *Response) writeWarnings(w *jsonx.Writer) {
	if len(r.Warnings) == 0 {
		return
	}
	w.Key("warnings").Open('[')
	for i := range r.Warnings {
		r.Warnings[i].write(w)
	}
	w.Close(']')
}

func (r *Response) writeEmbeddings(w *jsonx.Writer) {
	w.Key("embeddings").Open('[')
	for _, vector := range r.Embeddings {
		w.Vector(vector)
	}
	w.Close(']')
	w.Field("model", r.Object.Model)
	r.Usage.write(w.Key("usage"))
}

func (r *Response) writeTurn(w *jsonx.Writer, withUsage bool) {
	w.Key("messages").Open('[')
	for i := range r.Messages {
		r.Messages[i].write(w)
	}
	w.Close(']')
	if withUsage {
		r.Usage.write(w.Key("usage"))
	}
	if len(r.RequestParams) > 0 {
		w.Key("request_params").Raw(r.RequestParams)
	}
	if r.Object != (ResponseObject{}) {
		r.Object.write(w.Key("response_object"))
	}
}

// UnmarshalJSON reads a response in any of its three shapes. It sets Type only for an embedding and a transcription.
func (r *Response) UnmarshalJSON(data []byte) error {
	type fields Response
	*r = Response{}
	if err := jsonx.UnmarshalOpen(data, (*fields)(r), &r.Extra); err != nil {
		return err
	}
	extra := jsonx.Value(r.Extra)
	switch {
	case r.Embeddings != nil:
		r.Type = TypeEmbedding
		r.Object.Model = extra.Get("model").Text()
		r.Extra = extraOf(extra.Without("model"))
	case r.Messages == nil && extra.Get("role") != nil:
		*r = Response{Type: TypeTranscription, Messages: make([]Message, 1)}
		return r.Messages[0].UnmarshalJSON(data)
	}
	return nil
}

// MarshalJSON writes every count, also when it is 0, and an empty ServiceTier as "standard". It cannot fail.
func (u Usage) MarshalJSON() ([]byte, error) {
	var w jsonx.Writer
	u.write(&w)
	return w.Buf, nil
}

func (u *Usage) write(w *jsonx.Writer) {
	w.Open('{')
	w.Key("input_tokens").Int(u.InputTokens)
	w.Key("cache_creation_input_tokens").Int(u.CacheCreationInputTokens)
	w.Key("cache_read_input_tokens").Int(u.CacheReadInputTokens)
	w.Key("output_tokens").Int(u.OutputTokens)
	w.Key("reasoning_output_tokens").Int(u.ReasoningOutputTokens)
	w.Field("service_tier", cmp.Or(u.ServiceTier, standardTier))
	w.Members(jsonx.Value(u.Extra))
	w.Close('}')
}

// UnmarshalJSON reads a usage, and keeps its unknown keys in Extra.
func (u *Usage) UnmarshalJSON(data []byte) error {
	type fields Usage
	return jsonx.UnmarshalOpen(data, (*fields)(u), &u.Extra)
}

// MarshalJSON writes the object, less Provider, Model and the stop reasons where they are empty. It cannot fail.
func (o ResponseObject) MarshalJSON() ([]byte, error) {
	var w jsonx.Writer
	o.write(&w)
	return w.Buf, nil
}

func (o *ResponseObject) write(w *jsonx.Writer) {
	w.Open('{')
	w.Field("id", o.ID)
	w.Field("object", o.Object)
	w.Key("created_at").Int(int(o.CreatedAt))
	w.Field("status", string(o.Status))
	w.Optional("provider", o.Provider)
	w.Optional("model", o.Model)
	w.Optional("stop_reason", string(o.StopReason))
	w.Optional("provider_stop_reason", o.ProviderStopReason)
	w.Members(jsonx.Value(o.Extra))
	w.Close('}')
}

// UnmarshalJSON reads the object, and keeps its unknown keys in Extra.
func (o *ResponseObject) UnmarshalJSON(data []byte) error {
	type fields ResponseObject
	return jsonx.UnmarshalOpen(data, (*fields)(o), &o.Extra)
}

// MarshalJSON writes the cost as in {"usd":0.00175}, with the exact digits. It cannot fail.
func (c Cost) MarshalJSON() ([]byte, error) {
	var w jsonx.Writer
	c.write(&w)
	return w.Buf, nil
}

func (c *Cost) write(w *jsonx.Writer) {
	w.Open('{')
	w.Key("usd").Verbatim(c.USD.String())
	w.Members(jsonx.Value(c.Extra))
	w.Close('}')
}

// UnmarshalJSON reads a cost, and keeps its unknown keys in Extra.
func (c *Cost) UnmarshalJSON(data []byte) error {
	type fields Cost
	return jsonx.UnmarshalOpen(data, (*fields)(c), &c.Extra)
}

// MarshalJSON writes the warning, less its Path if that is empty. It cannot fail.
func (w Warning) MarshalJSON() ([]byte, error) {
	var out jsonx.Writer
	w.write(&out)
	return out.Buf, nil
}

func (w *Warning) write(out *jsonx.Writer) {
	out.Open('{')
	out.Field("code", string(w.Code))
	out.Field("message", w.Message)
	out.Optional("path", w.Path)
	out.Members(jsonx.Value(w.Extra))
	out.Close('}')
}

// UnmarshalJSON reads a warning, and keeps its unknown keys in Extra.
func (w *Warning) UnmarshalJSON(data []byte) error {
	type fields Warning
	return jsonx.UnmarshalOpen(data, (*fields)(w), &w.Extra)
}
