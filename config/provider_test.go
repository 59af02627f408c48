package config_test

import (
	"fmt"
	"testing"

	"github.com/agx-framework/agx"
	"github.com/agx-framework/agx/config"
	"github.com/agx-framework/agx/internal/check"
	"github.com/agx-framework/agx/provider/openaichat"
)

func TestUseProvider(t *testing.T) {
	const file = `providers: {Desk: {base_url: "http://127.0.0.1:9/desk"}}`
	for _, c := range []struct{ name, baseURL, wantName, wantURL string }{
		{"Desk", "", "Desk", nowhere + "/desk/chat/completions"},
		{"Desk", nowhere + "/moved", "Desk", nowhere + "/moved/chat/completions"},
		{"OpenAI", "", "openai", nowhere + "/v1/responses"},
		{"Ollama", "", "ollama", "http://localhost:11434/v1/chat/completions"},
		{"mine", nowhere + "/mine", "mine", nowhere + "/mine/chat/completions"},
	} {
		cfg := mustLoad(t, file)
		name, err := cfg.UseProvider(c.name, c.baseURL)
		check.NoError(t, err)
		check.Equal(t, "name", name, c.wantName)

		wire, err := clientOf(t, cfg).Preview(t.Context(), ask(name+":m"))
		check.NoError(t, err)
		check.Equal(t, "URL", wire.URL, c.wantURL)
	}
}

func TestUseProviderRefusesAnUnknownName(t *testing.T) {
	var cfg config.Config
	_, err := cfg.UseProvider("nobody", "")
	check.ErrorIs(t, err, config.ErrUnknownProvider)
	check.ErrorIs(t, err, agx.KindInvalidInput)
	check.Equal(t, "entries", cfg.Providers, nil)

	_, err = cfg.UseProvider("nobody", nowhere)
	check.NoError(t, err)
}

// dialectOf shows the quirks of the provider "it", whose entry is given in YAML. Nothing is sent.
func dialectOf(t *testing.T, entry string) agx.Dialect {
	t.Helper()
	target, err := clientOf(t, mustLoad(t, "providers:\n  it: "+entry)).Resolve("it:m")
	check.NoError(t, err)
	return target.Info.Dialect
}

func TestQuirksAreLaidOverThePresets(t *testing.T) {
	const atOllama = `base_url: "http://localhost:11434/v1/"`
	for _, c := range []struct {
		entry                      string
		noToolChoice, noLateSystem bool
	}{
		{`{type: ollama}`, true, false},
		{`{type: ollama, quirks: {no_tool_choice: false}}`, false, false},
		{`{type: ollama, quirks: {no_late_system: true}}`, true, true},
		{`{` + atOllama + `}`, true, false},
		{`{` + atOllama + `, quirks: {no_tool_choice: false}}`, false, false},
		{`{` + atOllama + `, quirks: {no_late_system: true}}`, true, true},
		{`{type: vllm, ` + atOllama + `, quirks: {no_late_system: false}}`, false, false},
	} {
		dialect := dialectOf(t, c.entry)
		check.Equal(t, c.entry+": no_tool_choice", dialect.NoToolChoice, c.noToolChoice)
		check.Equal(t, c.entry+": no_late_system", dialect.NoLateSystem, c.noLateSystem)
	}
}

// With a quirks key it is this package that recognises an address, and without one it is openaichat. They must agree.
func TestEmptyQuirksChangeNothing(t *testing.T) {
	for _, preset := range openaichat.Presets() {
		if preset.KeyVariable != "" {
			continue // a test names no address but loopback
		}
		got := dialectOf(t, fmt.Sprintf(`{base_url: %q, quirks: {}}`, preset.BaseURL))
		want := dialectOf(t, fmt.Sprintf(`{base_url: %q}`, preset.BaseURL))
		check.Equal(t, preset.Name, got, want)
	}
}
