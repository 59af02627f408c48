package agx

import (
	"context"
	"maps"
	"slices"

	"github.com/agx-framework/agx/internal/jsonx"
	"github.com/agx-framework/agx/internal/match"
	"github.com/agx-framework/agx/internal/media"
	"github.com/agx-framework/agx/internal/replycache"
)

// cacheQuestion is all that can change a call's reply.
type cacheQuestion struct {
	// Owner is bytes because JSON would spell different strings alike that are not UTF-8.
	Owner       []byte
	IsSimulated bool
	Provider    string
	API         string
	Address     string
	// URL and Headers are those of a preview, and Route has what that masks, but for the API key.
	URL     string
	Headers map[string]string
	Route   replycache.Route
	// ClientsWords is nil unless the provider gets those of a gateway's client.
	ClientsWords jsonx.Value
	Request      *Request
}

// cacheQuestion returns the question that the call asks.
func (out *outgoing) cacheQuestion(ctx context.Context, owner string) (*cacheQuestion, error) {
	question := &cacheQuestion{
		Owner:       []byte(owner),
		IsSimulated: replycache.IsSimulated(ctx),
		Provider:    out.backend.name,
		API:         out.model.Dialect.API,
		Address:     out.model.Dialect.Address,
		Request:     withoutIncidentals(out.request),
	}
	if out.isNative() {
		question.ClientsWords = out.aim.Words()
	}
	if previewer, ok := out.backend.provider.(Previewer); ok {
		asking, route := replycache.AskRoute(ctx)
		wire, err := previewer.Preview(asking, question.Request)
		if err != nil {
			return nil, err
		}
		question.URL = wire.URL
		question.Headers = withoutBoundary(wire.Headers)
		question.Route = *route
	}
	return question, nil
}

// key returns the question's digest.
func (q *cacheQuestion) key() (string, error) {
	text, err := jsonx.Marshal(q)
	return match.Digest(text), err
}

// withoutBoundary leaves out the content's type, which for an upload has a random part.
func withoutBoundary(headers map[string]string) map[string]string {
	rest := maps.Clone(headers)
	delete(rest, "content-type")
	return rest
}

// withoutIncidentals clears what cannot change the reply to a fitted request. It names what goes, and not what stays,
// so that a field which is added later counts.
func withoutIncidentals(r Request) *Request {
	r.Stream = false
	r.RetryMidStream = false
	r.Corrections = 0
	r.Strict = false
	r.Cache = nil
	r.Metadata = nil
	r.Extra = ""

	r.Tools = slices.Clone(r.Tools)
	for i := range r.Tools {
		r.Tools[i].Cache = nil
		r.Tools[i].Extra = ""
	}
	r.Messages = slices.Clone(r.Messages)
	for i := range r.Messages {
		m := &r.Messages[i]
		m.ID = ""
		m.Agent = ""
		m.Segments = nil
		m.Extra = ""
		m.Content = withoutCacheMarks(m.Content)
	}
	return &r
}

func withoutCacheMarks(parts []Part) []Part {
	parts = slices.Clone(parts)
	for i := range parts {
		parts[i].Cache = nil
		parts[i].Content = withoutCacheMarks(parts[i].Content)
	}
	return parts
}

// hasRemoteMedia reports whether the provider is to fetch an attachment, whose bytes the key then cannot cover.
func hasRemoteMedia(parts []Part) bool {
	return slices.ContainsFunc(parts, func(p Part) bool {
		return (p.isMedia() && !media.IsDataURL(p.address())) || hasRemoteMedia(p.Content)
	})
}
