//go:build unix

package teamfile_test

import (
	"testing"

	"github.com/agx-framework/agx/agent"
	"github.com/agx-framework/agx/internal/check"
)

func TestASecretOfOneEntryIsMaskedInEveryTool(t *testing.T) {
	for name, value := range map[string]string{
		"TILL": "till-3318", "DOOR": "door-7754", "LOGIN": "login-2291", "SAFE_TOKEN": "safe-6406", "REGION": "eu-west-1",
	} {
		t.Setenv(name, value)
	}
	team, err := load(t, `agents: {a: {tools: [show]}}
tools:
  show:
    command: [sh, -c, "echo $TILL $DOOR $LOGIN $PLAIN $REGION"]
    env: {PLAIN: "${SAFE_TOKEN}"}
  pay:
    command: [pay]
    env: {PAY_KEY: "${REGION}/${TILL}"}
mcp:
  shop: {url: "http://127.0.0.1:9/?key=${DOOR}", oauth: {client_id: me, client_secret: "${LOGIN}"}}
`)
	check.NoError(t, err)
	result, err := team.Agents[0].Tools[0].Run(t.Context(), agent.Call{})
	check.NoError(t, err)
	check.Equal(t, "the output", result.Output, "**** **** **** **** eu-west-1")
}
