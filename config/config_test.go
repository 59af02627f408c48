package config_test

import (
	"encoding/binary"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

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

// nowhere is an address on loopback where nothing listens.
const nowhere = "http://127.0.0.1:9"

// load reads a file with this content, in an environment that has keys for OpenAI and Azure only.
func load(t *testing.T, content string) (*config.Config, error) {
	t.Helper()
	for name, value := range map[string]string{
		"TEAM":                 "blue",
		"OPENAI_API_KEY":       "openai-secret",
		"OPENAI_BASE_URL":      nowhere + "/v1",
		"ANTHROPIC_API_KEY":    "",
		"ANTHROPIC_AUTH_TOKEN": "",
		"ANTHROPIC_BASE_URL":   nowhere,
		"AZURE_OPENAI_API_KEY": "azure-secret",
		"GROQ_API_KEY":         "",
		"TWIN_KEY":             "",
	} {
		t.Setenv(name, value)
	}

	path := filepath.Join(t.TempDir(), "agx.yaml")
	check.NoError(t, os.WriteFile(path, []byte(content), 0o600))
	return config.Load(path)
}

func mustLoad(t *testing.T, content string) *config.Config {
	t.Helper()
	cfg, err := load(t, content)
	check.NoError(t, err)
	return cfg
}

func clientOf(t *testing.T, cfg *config.Config) *agx.Client {
	t.Helper()
	client, err := cfg.Client()
	check.NoError(t, err)
	return client
}

func ask(model string) *agx.Request {
	return &agx.Request{Model: model, MaxTokens: 50, Messages: []agx.Message{agx.User("Hi")}}
}

func TestFileAsPeopleSaveIt(t *testing.T) {
	for name, content := range map[string]string{
		"clean":       sample,
		"BOM":         "\uFEFF" + sample,
		"CRLF":        strings.ReplaceAll(sample, "\n", "\r\n"),
		"UTF-16":      testkit.UTF16(binary.LittleEndian, "\uFEFF"+sample),
		"letter case": strings.NewReplacer("providers:", "Providers:", "base_url", "baseURL").Replace(sample),
	} {
		wire, err := clientOf(t, mustLoad(t, content)).Preview(t.Context(), ask(""))
		check.NoError(t, err)

		const want = `{"model":"llama3:8b","max_completion_tokens":50,"messages":[{"role":"user","content":"Hi"}]}`
		check.Equal(t, name+": body", string(wire.Body), want)
		check.Equal(t, name+": URL", wire.URL, nowhere+"/v1/chat/completions")
		check.Equal(t, name+": header", wire.Headers["x-team"], "blue")
	}
}

func TestPriceOverrideKeepsTheRest(t *testing.T) {
	target, err := clientOf(t, mustLoad(t, sample)).Resolve("gpt-4o")
	check.NoError(t, err)

	check.Equal(t, "input price", target.Info.Price.Input.String(), "0.07")
	check.Equal(t, "output price", target.Info.Price.Output.String(), "0.5")
	check.Equal(t, "context window", target.Info.ContextWindow, 1050000)
}

func TestErrorsNameTheirLine(t *testing.T) {
	for content, want := range map[string]string{
		"model: a\naliasses: {}":                                        `agx.yaml:2:1: aliasses: unknown key; did you mean "aliases"?`,
		"providers:\n  x:\n    type: opnai":                             `agx.yaml:3:5: providers.x.type: "opnai" needs a base_url`,
		"providers:\n  groq:\n    concurrent: many":                     "agx.yaml:3:5: providers.groq.concurrent: expected a whole number",
		"providers:\n  groq:\n    idle_timeout: soon":                   "agx.yaml:3:5: providers.groq.idle_timeout",
		"providers:\n  groq:\n    quirks:\n      no_stops: true":        `agx.yaml:4:7: providers.groq.quirks.no_stops: unknown key; did you mean "no_stop"?`,
		"models:\n  m:\n    context_window: 1\n    price: {input: ten}": "agx.yaml:4:13: models.m.price.input",
		"models:\n  m: {sampling: often}":                               "agx.yaml:2:3: models.m: sampling is never",
		"model: [a\n":                                                   "agx.yaml:1:",
	} {
		cfg, err := load(t, content)
		if err == nil {
			_, err = cfg.Client()
		}
		check.Contains(t, fmt.Sprint(err), want)
	}
}

func TestSimulatedRepliesSaySo(t *testing.T) {
	cfg := mustLoad(t, sample)
	cfg.Simulate(agxtest.NewSimulator(agxtest.SimulatorOptions{}).Client())
	client := clientOf(t, cfg)

	for _, model := range []string{"fast", "eu:mine", "groq:m", "claude-anything"} {
		res, err := client.Do(t.Context(), ask(model))
		check.NoError(t, err)
		if !res.Warned(agx.WarnSimulated) {
			t.Errorf("%s: the warnings are %v", model, res.Warnings)
		}
	}
}

func TestDefaultModel(t *testing.T) {
	for _, c := range []struct{ file, openAIKey, claudeKey, want string }{
		{"", "", "", "gpt-6-luna"},
		{"", "key", "key", "gpt-6-luna"},
		{"", "", "key", "claude-sonnet-5-5"},
		{"model: mine", "", "key", "mine"},
	} {
		cfg := mustLoad(t, c.file)
		t.Setenv("OPENAI_API_KEY", c.openAIKey)
		t.Setenv("ANTHROPIC_API_KEY", c.claudeKey)
		check.Equal(t, fmt.Sprintf("%+v", c), cfg.DefaultModel(), c.want)
	}
}

func TestClientHasNoDefaultModelUnlessAsked(t *testing.T) {
	cfg := mustLoad(t, "")
	_, err := clientOf(t, cfg).Resolve("")
	check.ErrorIs(t, err, agx.KindInvalidInput)

	cfg.Model = cfg.DefaultModel()
	target, err := clientOf(t, cfg).Resolve("")
	check.NoError(t, err)
	check.Equal(t, "model", target.Model, "gpt-6-luna")
}
