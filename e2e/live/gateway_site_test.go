package live

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"github.com/anthropics/anthropic-sdk-go/v2"
	anthropicoption "github.com/anthropics/anthropic-sdk-go/v2/option"
	"github.com/openai/openai-go/v3"
	openaioption "github.com/openai/openai-go/v3/option"

	"github.com/agx-framework/agx"
	"github.com/agx-framework/agx/e2e/internal/harness"
	"github.com/agx-framework/agx/internal/check"
)

// gatewayConfig takes a local server's address and key. It has a provider for each protocol, named after it.
const gatewayConfig = `providers:
  chat: {type: llamacpp, base_url: "%[1]s/v1", api_key: %[2]s}
  responses: {type: openai, base_url: "%[1]s/v1", api_key: %[2]s}
  messages: {type: claude, base_url: "%[1]s", api_key: %[2]s}
`

// gatewayTeam takes a model. No client says the guide's name, so a reply that has it came from the team.
const gatewayTeam = `name: desk
agents:
  guide:
    model: %s
    instructions: You are a guide, and your name is Marigold. Answer in one short sentence.
    max_tokens: 48
`

// site is a real agx serve with a store and a team, in front of one local server.
type site struct {
	process *harness.Process
	key     harness.Key
}

// startSite serves one type of request until the test ends. It skips the test unless the local host is chosen.
func startSite(t *testing.T, kind agx.RequestType) *site {
	t.Helper()
	if !chosen(local) {
		t.Skip("the gateway is tested on the local models, and AGX_LIVE does not name them: see docs/real-models.md")
	}
	behind, err := localServers[kind]()
	check.NoError(t, err)

	folder := t.TempDir()
	config := fmt.Sprintf(gatewayConfig, behind.url, localKey)
	check.NoError(t, os.WriteFile(filepath.Join(folder, "agx.yaml"), []byte(config), 0o600))
	team := fmt.Sprintf(gatewayTeam, gatewayModel(chat, agx.TypeText))
	check.NoError(t, os.WriteFile(filepath.Join(folder, "team.yaml"), []byte(team), 0o600))

	opts := harness.Options{Dir: folder, Provider: behind.url, Args: []string{"--team", "team.yaml"}}
	key := harness.CreateKey(t, opts, "--scope", "call,chat")
	return &site{process: harness.Start(t, harness.Serve, opts), key: key}
}

// gatewayModel returns the name by which the gateway reaches the local model in a protocol.
func gatewayModel(behind protocol, kind agx.RequestType) string {
	return string(behind) + ":" + models[local][kind]
}

func (s *site) openAI() *openai.Client {
	return new(openai.NewClient(
		openaioption.WithBaseURL(s.process.URL+"/v1"),
		openaioption.WithAPIKey(s.key.Secret),
		openaioption.WithMaxRetries(0),
	))
}

func (s *site) anthropic() *anthropic.Client {
	return new(anthropic.NewClient(
		anthropicoption.WithoutEnvironmentDefaults(),
		anthropicoption.WithBaseURL(s.process.URL),
		anthropicoption.WithAPIKey(s.key.Secret),
		anthropicoption.WithMaxRetries(0),
	))
}
