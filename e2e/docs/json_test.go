package docs

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/agx-framework/agx"
	"github.com/agx-framework/agx/internal/check"
	"github.com/agx-framework/agx/provider/openai"
)

func TestJSONBlocksParse(t *testing.T) {
	provider := openai.New(openai.Config{APIKey: "unused", BaseURL: "http://127.0.0.1/v1"})
	client, err := agx.NewClient(agx.Options{Providers: map[string]agx.Provider{"openai": provider}})
	check.NoError(t, err)
	for _, block := range blocksIn(t, "json") {
		t.Run(placeOf(block), func(t *testing.T) {
			var keys map[string]json.RawMessage
			check.NoError(t, json.Unmarshal([]byte(block.Text), &keys))
			isRequest := keys["model"] != nil && keys["usage"] == nil
			if isRequest {
				checkRequest(t, client, block.Text)
			}
		})
	}
}

// checkRequest fails unless a request is valid and has no unknown key. It sends nothing.
func checkRequest(t *testing.T, client *agx.Client, text string) {
	req, err := agx.ParseRequest(strings.NewReader(text), agx.Limits{})
	check.NoError(t, err)
	wire, err := client.Preview(t.Context(), req)
	check.NoError(t, err)
	for _, warning := range wire.Warnings {
		if warning.Code == agx.WarnUnknownKey {
			t.Error(warning.Message)
		}
	}
}
