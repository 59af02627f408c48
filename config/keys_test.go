package config_test

import (
	"fmt"
	"net/http"
	"slices"
	"testing"

	"github.com/agx-framework/agx"
	"github.com/agx-framework/agx/config"
	"github.com/agx-framework/agx/internal/check"
	"github.com/agx-framework/agx/internal/testkit"
)

// sent is where a request went, and the headers that can hold a key.
type sent struct{ path, authorization, apiKey string }

// send makes a request that no server gets, and returns what would have been sent.
func send(t *testing.T, cfg *config.Config, model string) (sent, error) {
	t.Helper()
	var got sent
	cfg.HTTPClient = &http.Client{Transport: testkit.Transport(func(req *http.Request) (*http.Response, error) {
		got.path = req.URL.Path
		got.authorization = req.Header.Get("Authorization")
		got.apiKey = req.Header.Get("Api-Key") + req.Header.Get("X-Api-Key")
		return testkit.Replying(400, "{}")(req)
	})}
	_, err := clientOf(t, cfg).Do(t.Context(), ask(model))
	return got, err
}

func TestEachServerGetsOnlyItsOwnKey(t *testing.T) {
	cfg := mustLoad(t, sample)
	cfg.Providers["like-openai"] = config.Provider{Type: "openai", BaseURL: nowhere + "/other"}
	cfg.Providers["like-claude"] = config.Provider{Type: "anthropic", BaseURL: nowhere + "/other"}
	cfg.Providers["asks"] = config.Provider{BaseURL: nowhere, APIKeyEnv: "OPENAI_API_KEY"}
	t.Setenv("ANTHROPIC_AUTH_TOKEN", "claude-token")

	for model, want := range map[string]sent{
		"fast":          {path: "/v1/chat/completions"},
		"eu:mine":       {path: "/openai/v1/responses", apiKey: "azure-secret"},
		"gpt-4o":        {path: "/v1/responses", authorization: "Bearer openai-secret"},
		"claude:m":      {path: "/v1/messages", authorization: "Bearer claude-token"},
		"like-openai:m": {path: "/other/responses"},
		"like-claude:m": {path: "/other/v1/messages"},
		"asks:m":        {path: "/chat/completions", authorization: "Bearer openai-secret"},
	} {
		got, err := send(t, cfg, model)
		check.ErrorIs(t, err, agx.KindInvalidRequest)
		check.Equal(t, model, got, want)
	}
}

func TestMissingKeyNamesItsVariable(t *testing.T) {
	cfg := mustLoad(t, sample)
	cfg.Providers["written"] = config.Provider{BaseURL: nowhere, APIKey: "${TWIN_KEY}"}

	for model, variable := range map[string]string{
		"twin:m":    "TWIN_KEY",
		"written:m": "TWIN_KEY",
		"groq:m":    "GROQ_API_KEY",
		"claude:m":  "ANTHROPIC_API_KEY",
	} {
		_, err := send(t, cfg, model)
		check.ErrorIs(t, err, agx.KindMissingKey)
		check.Contains(t, fmt.Sprint(err), "set "+variable)
	}
}

func TestAKeyInThePlaceOfItsVariableIsNotRepeated(t *testing.T) {
	cfg := mustLoad(t, sample)
	for _, key := range []string{"sk-PASTED1234", "gsk_Pasted1234", "AKIAPASTED1234567890", "KEY_0123456789ABCDEF0123"} {
		cfg.Providers["pasted"] = config.Provider{BaseURL: nowhere, APIKeyEnv: key}
		_, err := send(t, cfg, "pasted:m")
		check.ErrorIs(t, err, agx.KindMissingKey)
		check.Lacks(t, fmt.Sprint(err), key)
	}
}

func TestAServerWhoseAddressIsUnsetIsNotTakenForOpenAI(t *testing.T) {
	cfg := mustLoad(t, sample)
	t.Setenv("GATEWAY_URL", "")
	for _, kind := range []string{"", "openai-chat"} {
		cfg.Providers["gateway"] = config.Provider{Type: kind, BaseURL: "${GATEWAY_URL}", APIKey: "gateway-secret"}
		got, err := send(t, cfg, "gateway:m")
		check.Contains(t, fmt.Sprint(err), "providers.gateway.base_url", "set GATEWAY_URL")
		check.Equal(t, "what was sent", got, sent{})
		_, err = clientOf(t, cfg).Preview(t.Context(), ask("gateway:m"))
		check.Contains(t, fmt.Sprint(err), "set GATEWAY_URL")

		_, err = send(t, cfg, "fast")
		check.ErrorIs(t, err, agx.KindInvalidRequest) // the other providers are still called
	}

	cfg.Providers["proxied"] = config.Provider{BaseURL: "${GATEWAY_URL}", APIKeyEnv: "OPENAI_API_KEY"}
	check.Contains(t, previewOf(t, cfg, "proxied:m").URL, "api.openai.com")
}

func TestKeyVariablesIncludeTheStores(t *testing.T) {
	names := mustLoad(t, sample+"store: ${DATABASE_URL}\n").KeyVariables()
	slices.Sort(names)
	check.Equal(t, "variables", slices.Compact(names), []string{"DATABASE_URL", "TEAM", "TWIN_KEY"})
}
