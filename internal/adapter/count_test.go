package adapter_test

import (
	"net/http"
	"testing"

	"github.com/agx-framework/agx"
	"github.com/agx-framework/agx/internal/adapter"
	"github.com/agx-framework/agx/internal/check"
	"github.com/agx-framework/agx/internal/protocol/messages"
	"github.com/agx-framework/agx/internal/testkit"
	"github.com/agx-framework/agx/internal/transport"
)

func TestVendorsOwnHostIsNeverTakenToLackTheRoute(t *testing.T) {
	for status, want := range map[int]agx.ErrorKind{404: agx.KindNotFound, 501: agx.KindServer, 200: agx.KindBadReply} {
		web := agx.HTTPOptions{Client: &http.Client{Transport: testkit.Replying(status, `{"id":"x"}`)}}
		a := adapter.Adapter{
			Endpoint: transport.NewEndpoint(transport.Config{
				BaseURL: "http://127.0.0.1",
				Signer:  transport.NewKeySigner(transport.Key{Value: testkit.Key}, web),
				HTTP:    web,
			}),
			Codecs: adapter.Codecs{Conversation: messages.Codec{}},
			Model:  func(string) agx.ModelInfo { return agx.ModelInfo{Dialect: agx.Dialect{OwnModelsOnly: true}} },
		}
		_, err := a.CountTokens(t.Context(), &agx.Request{Model: "m", Messages: []agx.Message{agx.User("Hi")}})
		check.ErrorIs(t, err, want)
	}
}
