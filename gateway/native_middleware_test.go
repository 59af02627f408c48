package gateway

import (
	"context"
	"encoding/json"
	"net/http"
	"testing"

	"github.com/agx-framework/agx"
	"github.com/agx-framework/agx/internal/check"
)

func TestAProvidersEchoDoesNotShowWhatMiddlewareHasAdded(t *testing.T) {
	const added = `"instructions":"OPERATORS","tools":[{"type":"mcp","authorization":"OPERATORS"}]`
	adding := func(ctx context.Context, req *agx.Request, emit agx.Emit, next agx.Handler) (*agx.Response, error) {
		changed := *req
		changed.ProviderOptions = map[string]json.RawMessage{"openai": json.RawMessage("{" + added + "}")}
		return next(ctx, &changed, emit)
	}
	r := newRig(t, func(s *setup) { s.client.Middleware = []agx.Middleware{{Request: adding}} })

	const response = `{"id":"resp_1","status":"completed","novelty":7,` + added + `,"output":[
		{"type":"message","id":"msg_1","role":"assistant","content":[{"type":"output_text","text":"Hi."}]}]}`
	replies := map[string]http.HandlerFunc{
		"false": replying(http.StatusOK, response),
		"true":  streaming(`{"type":"response.completed","response":` + response + "}"),
	}
	for streams, reply := range replies {
		r.provider.script(reply)
		res := r.post(viaResponses.path, `{"model":"`+openAIModel+`","input":"Hi","stream":`+streams+"}").ok()
		check.Contains(t, res.body, "Hi.", "novelty")
		check.Lacks(t, res.body, guardedMark)
	}
}

func TestAReplyHasNothingOfOneThatMiddlewareHasRejected(t *testing.T) {
	keepingFirst := func(ctx context.Context, req *agx.Request, _ agx.Emit, next agx.Handler) (*agx.Response, error) {
		first, err := next(ctx, req, nil)
		if err == nil {
			_, err = next(ctx, req, nil)
		}
		return first, err
	}
	r := newRig(t, func(s *setup) { s.client.Middleware = []agx.Middleware{{Request: keepingFirst}} })
	r.provider.script(answering, replying(http.StatusOK, `{"id":"c2","choices":[{"index":0,"finish_reason":"stop",
		"message":{"role":"assistant","content":"No.","annotations":[{"title":"REJECTED"}]}}]}`))

	reply := r.talk(viaChat, chatModel).say("Hello")
	check.Contains(t, reply.body, "Hi.")
	check.Lacks(t, reply.body, "REJECTED")
}
