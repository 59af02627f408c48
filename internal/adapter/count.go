package adapter

import (
	"context"
	"net/http"
	"slices"

	"github.com/agx-framework/agx"
	"github.com/agx-framework/agx/internal/jsonx"
	"github.com/agx-framework/agx/internal/protocol"
	"github.com/agx-framework/agx/internal/protocol/inbound"
	"github.com/agx-framework/agx/internal/transport"
)

// countingCodec is a codec whose API can count a prompt's tokens. The route takes a part of the usual body, and
// answers with "input_tokens".
type countingCodec interface {
	protocol.Codec
	CountRoute() (path string, keys []string)
}

// noRouteStatuses are those with which a server says that it has no such route.
var noRouteStatuses = []int{http.StatusNotFound, http.StatusMethodNotAllowed, http.StatusNotImplemented}

// CountTokens is as in agx.TokenCounter.
func (a *Adapter) CountTokens(ctx context.Context, req *agx.Request) (agx.TokenCount, error) {
	codec, canCount := a.Codecs.Conversation.(countingCodec)
	if !canCount {
		return agx.TokenCount{}, errCannotCount()
	}
	model := a.Model(req.Model)
	encoded, err := inbound.CallIn(ctx).Encode(codec, req, model)
	if err != nil {
		return agx.TokenCount{}, err
	}
	path, keys := codec.CountRoute()
	encoded.Path = path
	encoded.Body = withOnly(encoded.Body, keys)

	res, err := a.Endpoint.Do(ctx, new(forTransport(req, encoded)))
	if err != nil {
		return agx.TokenCount{}, err
	}
	defer res.Close()
	errorReader := errorsOf(codec)
	tokens, err := readCount(res, errorReader, model.Dialect.OwnModelsOnly)
	if err != nil {
		explained := res.Explain(err)
		errorReader.AddRequestID(explained, res.Header)
		return agx.TokenCount{}, explained
	}
	return agx.TokenCount{InputTokens: tokens, Warnings: noteReplay(encoded.Warnings, res.IsReplayed())}, nil
}

// withOnly returns an object with only some of its members, each byte for byte as it was.
func withOnly(object jsonx.Value, keys []string) []byte {
	w := jsonx.Writer{Buf: make([]byte, 0, len(object))}
	w.Open('{')
	for key, value := range object.Members() {
		if slices.Contains(keys, key) {
			w.Key(key).Raw(value)
		}
	}
	return w.Close('}').Buf
}

// readCount tells a failure from a server that cannot count. A vendor's own host can, so there a 404 is about the
// model. Some compatible servers answer an unknown route with 200, and no count.
func readCount(res *transport.Response, errorReader protocol.ErrorReader, isVendors bool) (int, error) {
	if !isVendors && slices.Contains(noRouteStatuses, res.Status) {
		return 0, errCannotCount()
	}
	if !res.OK() {
		return 0, errorReader.FromStatus(res.Status, res.StatusText(), res.ErrorBody())
	}
	if _, err := res.Open(transport.Framing{}); err != nil {
		return 0, err
	}
	body, err := res.ReadAll()
	if err != nil {
		return 0, err
	}

	tokens := jsonx.Value(body).Get("input_tokens").Count()
	switch {
	case tokens > 0: // no prompt is empty
		return tokens, nil
	case isVendors:
		return 0, errorReader.Unexpected(body)
	}
	return 0, errCannotCount()
}

func errCannotCount() error {
	return &agx.Error{Kind: agx.KindUnsupported, Message: "this server cannot count tokens"}
}
