package config_test

import (
	"context"
	"errors"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"unicode/utf16"

	"github.com/agx-framework/agx"
	"github.com/agx-framework/agx/agxtest"
	"github.com/agx-framework/agx/config"
	"github.com/agx-framework/agx/internal/check"
	"github.com/agx-framework/agx/internal/testkit"
)

const sample = `# a comment
model: fast
aliases: {fast: "local:llama3:8b", gpt-4o: gpt-6-luna}
providers:
  local: &local
    base_url: http://127.0.0.1:9/v1
    headers: {X-Team: "${TEAM}"}
    quirks: {max_completion_tokens: true}
  twin: {<<: *local, api_key_env: TWIN_KEY}
  eu: {type: Azure, base_url: "http://127.0.0.1:9"}
  groq: {base_url: "http://127.0.0.1:9/groq"}
models:
  gpt-6-luna: {price: {input: 0.07}}
`

func load(t *testing.T, content string) (*config.Config, *agx.Client, error) {
	t.Helper()
	path := filepath.Join(t.TempDir(), "agx.yaml")
	check.NoError(t, os.WriteFile(path, []byte(content), 0o600))
	for name, value := range map[string]string{
		"TEAM": "blue", "OPENAI_API_KEY": "openai-secret", "OPENAI_BASE_URL": "http://127.0.0.1:9/v1",
		"AZURE_OPENAI_API_KEY": "azure-secret", "GROQ_API_KEY": "", "TWIN_KEY": "",
	} {
		t.Setenv(name, value)
	}
	c, err := config.Load(path)
	if err != nil {
		return nil, nil, err
	}
	client, err := c.Client()
	return c, client, err
}

func ask(model string) *agx.Request {
	return &agx.Request{Model: model, MaxTokens: 50, Messages: []agx.Message{agx.User("Hi")}}
}

func TestFileAsPeopleSaveIt(t *testing.T) {
	wide := []byte{0xFF, 0xFE}
	for _, unit := range utf16.Encode([]rune(sample)) {
		wide = append(wide, byte(unit), byte(unit>>8))
	}
	for name, content := range map[string]string{
		"clean": sample, "BOM": "\uFEFF" + sample, "CRLF": strings.ReplaceAll(sample, "\n", "\r\n"), "UTF-16": string(wide),
		"letter case": strings.NewReplacer("providers:", "Providers:", "base_url", "baseURL").Replace(sample),
	} {
		_, client, err := load(t, content)
		check.NoError(t, err)
		wire, err := client.Preview(context.Background(), ask(""))
		check.NoError(t, err)
		const want = `{"model":"llama3:8b","max_completion_tokens":50,"messages":[{"role":"user","content":"Hi"}]}`
		if string(wire.Body) != want || wire.URL != "http://127.0.0.1:9/v1/chat/completions" || wire.Headers["x-team"] != "blue" {
			t.Errorf("%s: got %+v, %s", name, wire, wire.Body)
		}
	}
}

func TestEachServerGetsOnlyItsOwnKey(t *testing.T) {
	c, _, err := load(t, sample)
	check.NoError(t, err)
	var sent *http.Request
	c.HTTPClient = &http.Client{Transport: testkit.Transport(func(req *http.Request) (*http.Response, error) {
		sent = req
		return testkit.Replying(400, "{}")(req)
	})}
	client, err := c.Client()
	check.NoError(t, err)
	for model, want := range map[string]string{
		"fast": "/v1/chat/completions  ", "eu:mine": "/openai/v1/responses  azure-secret", "gpt-4o": "/v1/responses Bearer openai-secret ",
	} {
		if _, err := client.Do(context.Background(), ask(model)); !errors.Is(err, agx.KindInvalidRequest) {
			t.Fatal(err)
		}
		if got := sent.URL.Path + " " + sent.Header.Get("Authorization") + " " + sent.Header.Get("Api-Key"); got != want {
			t.Errorf("%s: got %q, want %q", model, got, want)
		}
	}
	for model, variable := range map[string]string{"twin:m": "TWIN_KEY", "groq:m": "GROQ_API_KEY"} {
		if _, err := client.Do(context.Background(), ask(model)); !errors.Is(err, agx.KindMissingKey) || !strings.Contains(err.Error(), variable) {
			t.Errorf("%s: got %v", model, err)
		}
	}
}

func TestPriceOverrideKeepsTheRest(t *testing.T) {
	_, client, err := load(t, sample)
	check.NoError(t, err)
	target, err := client.Resolve("gpt-4o")
	check.NoError(t, err)
	if p := target.Info.Price; p.Input.String() != "0.07" || p.Output.String() != "0.5" || target.Info.ContextWindow != 1050000 {
		t.Errorf("got %+v", target.Info)
	}
}

func TestFaultsNameTheirLine(t *testing.T) {
	for content, want := range map[string]string{
		"model: a\naliasses: {}":                                        `agx.yaml:2:1: aliasses: unknown key; did you mean "aliases"?`,
		"providers:\n  x:\n    type: opnai":                             `agx.yaml:3:5: providers.x.type: "opnai" needs a base_url`,
		"providers:\n  groq:\n    concurrent: many":                     "agx.yaml:3:5: providers.groq.concurrent: expected a whole number",
		"providers:\n  groq:\n    idle_timeout: soon":                   "agx.yaml:3:5: providers.groq.idle_timeout",
		"providers:\n  groq:\n    quirks:\n      no_stops: true":        `agx.yaml:4:7: providers.groq.quirks.no_stops: unknown key; did you mean "no_stop"?`,
		"models:\n  m:\n    context_window: 1\n    price: {input: ten}": "agx.yaml:4:13: models.m.price.input",
		"model: [a\n": "agx.yaml:1:",
	} {
		if _, _, err := load(t, content); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want %s", content, err, want)
		}
	}
}

func TestSimulatedRepliesSaySo(t *testing.T) {
	c, _, err := load(t, sample)
	check.NoError(t, err)
	c.Simulate(agxtest.NewSimulator(agxtest.SimulatorOptions{}).Client())
	client, err := c.Client()
	check.NoError(t, err)
	for _, model := range []string{"fast", "eu:mine", "groq:m", "claude-anything"} {
		if res, err := client.Do(context.Background(), ask(model)); err != nil || !res.Warned(agx.WarnSimulated) {
			t.Errorf("%s: got %+v, %v", model, res, err)
		}
	}
}

func TestKeyVariablesIncludeTheStores(t *testing.T) {
	c, _, err := load(t, sample+"store: ${DATABASE_URL}\n")
	check.NoError(t, err)
	if got := strings.Join(c.KeyVariables(), " "); !strings.Contains(got, "DATABASE_URL") || !strings.Contains(got, "TWIN_KEY") {
		t.Errorf("got %s", got)
	}
}
