package teamfile_test

import (
	"encoding/binary"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/agx-framework/agx"
	"github.com/agx-framework/agx/agent"
	"github.com/agx-framework/agx/agent/teamfile"
	"github.com/agx-framework/agx/internal/check"
	"github.com/agx-framework/agx/internal/testkit"
)

const sample = `supervisor: {model: gpt-6-luna, instructions: Send each expense to the right agent.}
agents:
  receipt_uploader:
    description: Files a receipt in the ledger
    model: claude-sonnet-5-5
    instructions: Upload the receipt, then give its number.
    tools: [upload]
tools:
  upload:
    description: Adds a receipt to the ledger
    parameters: {type: object, properties: {total: {type: number}}, required: [total]}
    command: [./ledger, add]   # no shell; arguments as JSON on standard input
    approval: true
    repeatable: false          # the default
mcp:
  policy: {command: [policy-server]}   # or url:
limits: {steps: 30, usd: 0.50}
`

func load(t *testing.T, content string) (*agent.Team, error) {
	t.Helper()
	path := filepath.Join(t.TempDir(), "desk.yaml")
	check.NoError(t, os.WriteFile(path, []byte(content), 0o600))
	return teamfile.Load(path, teamfile.Options{})
}

func TestSampleAsPeopleSaveIt(t *testing.T) {
	otherCase := strings.NewReplacer(
		"agents:", "Agents:", "tools:", "TOOLS:", "approval: true", "Approval: True", "usd", "USD", "limits", "Limits")
	for name, content := range map[string]string{
		"plain":        sample,
		"BOM and CRLF": "\uFEFF" + strings.ReplaceAll(sample, "\n", "\r\n"),
		"UTF-16":       testkit.UTF16(binary.LittleEndian, "\uFEFF"+sample),
		"letter case":  otherCase.Replace(sample),
		"one name":     strings.Replace(sample, "[upload]", "upload", 1),
	} {
		t.Run(name, func(t *testing.T) {
			team, err := load(t, content)
			check.NoError(t, err)
			check.Equal(t, "the name", team.Name, "desk")
			check.Equal(t, "the supervisor's model", team.Supervisor.Model, "gpt-6-luna")
			check.Equal(t, "the limits", team.Limits, agent.Limits{Steps: 30, USD: agx.Dollars(0.5)})

			uploader := team.Agents[0]
			check.Equal(t, "the agent", uploader.Name, "receipt_uploader")
			check.Equal(t, "its model", uploader.Model, "claude-sonnet-5-5")

			upload := uploader.Tools[0]
			check.Equal(t, "the tool", upload.Name, "upload")
			check.Equal(t, "its approval", upload.Approval, true)
			check.Equal(t, "its being repeatable", upload.Repeatable, false)
		})
	}
}

func TestErrorsNameTheirLine(t *testing.T) {
	// Each case replaces a piece of the sample, often one of these.
	const (
		model      = "model: claude-sonnet-5-5"
		repeatable = "repeatable: false"
		server     = "{command: [policy-server]}"
	)
	base := strings.Replace(sample, "[upload]", "[upload, policy]", 1)
	for _, c := range []struct {
		old, new string
		line     int
		want     string
	}{
		{"approval:", "approvel:", 13, `did you mean "approval"`},
		{"approval: true", "approval: yes", 13, "true or false"},
		{"approval: true", "approval:", 13, "true or false"},
		{repeatable, "approval: false", 14, "already defined"},
		{repeatable, "Approval: false", 14, "given twice"},
		{repeatable, "timeout: 30", 14, "such as 30s"},
		{repeatable, "max_output: -1", 14, "negative"},
		{repeatable, `env: {A: "${AGX_TEST_UNSET}"}`, 14, "AGX_TEST_UNSET is not set"},
		{repeatable, "approval_when:", 14, "JSON Schema"},
		{repeatable, "approval_when: {required: [total]}", 14, "leave out one of the two"},
		{repeatable, "team: gone.yaml", 14, "gone.yaml"},
		{repeatable, "team: desk.yaml", 14, "its own tool"},
		{repeatable, "team: [a]", 14, "name of a team's file"},
		{model, "handoffs: [other]", 5, "no supervisor"},
		{model, "cache: {tll: 1h}", 5, "lifetime"},
		{model, "cache: {ttl: banana}", 5, "lifetime"},
		{model, "corrections: -1", 5, "from 0 to 10"},
		{repeatable, "team: {file: a.yaml, definition: {}}", 14, "name of a team's file"},
		{"limits:", "guards: {input: }\nlimits:", 17, "name a tool"},
		{model, "top_p: 2", 5, "from 0 to 1"},
		{model, "provider_options: {top_k: 5}", 5, "a provider's name"},
		{model, `provider_options: {claude: {a: "${AGX_TEST_UNSET}"}}`, 5, "is not set"},
		{"limits:", "guards: {input: [uplod]}\nlimits:", 17, `did you mean "upload"`},
		{"limits:", "guards: {output: upload}\nlimits:", 17, "cannot wait"},
		{"[./ledger, add]", "./ledger add", 12, "no shell"},
		{"[./ledger, add]", "[./ledger, ~]", 12, "word 2"},
		{"[./ledger, add]", "[]", 9, "something to run"},
		{"type: number", "type: numbr", 11, "parameters"},
		{"type: object", "type: string", 11, "an object"},
		{"[upload,", "[uplod,", 7, `did you mean "upload"`},
		{model, "mcp: [polcy]", 5, `did you mean "policy"`},
		{model, "fallback: true", 5, "a list of names"},
		{model, "temperature: 7", 5, "0 to 2"},
		{model, "reasoning: {efort: low}", 5, "efort"},
		{model, "output: {type: 5}", 5, "output"},
		{"    " + model, "\t" + model, 5, "a tab"},
		{"receipt_uploader", "receipt uploader", 3, "letters"},
		{server, "{}", 16, "a command or a url"},
		{server, "{url: localhost}", 16, "http://"},
		{server, "{command: [a], headers: {A: b}}", 16, "takes env"},
		{server, "{command: [a], oauth: {login: true}}", 16, "not oauth"},
		{server, `{url: "http://127.0.0.1:9", oauth: {client_id: a}}`, 16, "a client_secret, or login"},
		{server, `{url: "http://127.0.0.1:9", oauth: {login: true, scope: a}}`, 16, `did you mean "scopes"`},
		{server, `{url: "http://127.0.0.1:9", oauth: {client_id: a, client_secret: "${AGX_TEST_UNSET}"}}`, 16, "is not set"},
		{"steps: 30", "step: 30", 17, `did you mean "steps"`},
		{"steps: 30", "steps: -1", 17, "negative"},
		{"usd: 0.50", "usd: 0", 17, "above 0"},
		{"usd: 0.50", "usd: lots", 17, "dollars"},
		{"{steps: 30, usd: 0.50}", "\n  steps: 30\n  tokns: 5", 19, `did you mean "tokens"`},
	} {
		_, err := load(t, strings.Replace(base, c.old, c.new, 1))
		check.ErrorIs(t, err, agx.KindInvalidInput)
		check.Contains(t, fmt.Sprint(err), fmt.Sprintf("desk.yaml:%d:", c.line), c.want)
	}
}

func TestSecretsStayOutOfTheSource(t *testing.T) {
	t.Setenv("PART", "s3cret")
	for entry, kept := range map[string]string{
		`{command: [a], ENV: {API_KEY: s3cret, MODE: test}}`:                        `"MODE":"test"`,
		`{command: [a], env: {DB: "postgres://me:s3cret@127.0.0.1/db"}}`:            "@127.0.0.1/db",
		`{command: [a, --token, s3cret, --api-key=s3cret, --fast]}`:                 "--fast",
		`{command: [curl, -H, "Authorization: Bearer s3cret", --fail]}`:             "--fail",
		`{url: "http://127.0.0.1:9/mcp", Headers: {X-Auth: s3cret}}`:                "/mcp",
		`{url: "http://127.0.0.1:9", headers: {A: "s3cret${PART}"}}`:                `"A"`,
		`{url: "http://me:s3cret@127.0.0.1:9/${PART}?k=s3cret&j=${PART}"}`:          "j=${PART}",
		`{url: "http://127.0.0.1:9", OAuth: {client_id: me, clientSecret: s3cret}}`: `"client_id":"me"`,
		`{url: "http://127.0.0.1:9/s/s3cret0123456789abcdefghijk/mcp"}`:             "/mcp",
	} {
		team, err := load(t, "agents: {a: {mcp: s}}\nMCP: {s: "+entry+"}")
		check.NoError(t, err)
		check.Lacks(t, team.Source.Definition, "s3cret")
		check.Contains(t, team.Source.Definition, kept)

		_, err = teamfile.FromSource(team.Source, teamfile.Options{})
		check.Contains(t, fmt.Sprint(err), "mcp.s: its secret was not stored")
	}
}

func TestFromSource(t *testing.T) {
	const withReference = `{url: "http://127.0.0.1:9", headers: {Authorization: "Bearer ${TOKEN}"}}`
	team, err := load(t, strings.Replace(sample, "{command: [policy-server]}", withReference, 1))
	check.NoError(t, err)

	again, err := teamfile.FromSource(team.Source, teamfile.Options{})
	check.NoError(t, err)
	check.Equal(t, "the definition", string(again.Source.Definition), string(team.Source.Definition))
	check.Equal(t, "the tool's approval", again.Agents[0].Tools[0].Approval, true)

	for definition, want := range map[string]string{
		string(team.Source.Definition):     "tools.upload: the folder that its command runs in is gone",
		`{"agents":{"a":{"tools":["x"]}}}`: "agents.a.tools[0]: no tool",
		`{"agnts":{}}`:                     "agnts: unknown key",
		`[]`:                               "expected an object",
	} {
		source := &agent.Source{File: "gone/desk.yaml", Definition: []byte(definition)}
		_, err := teamfile.FromSource(source, teamfile.Options{})
		check.Contains(t, fmt.Sprint(err), "the run's copy of gone/desk.yaml: "+want)
	}
}

func TestProviderOptionsKeepTheirSecretsOutOfTheSource(t *testing.T) {
	t.Setenv("AGX_TEST_TOKEN", `from "the" environment`)
	const file = `agents:
  a:
    cache: {ttl: 1h}
    provider_options: {claude: {top_k: 5, mcp_servers: [{authorization_token: %q}]}}
`
	team, err := load(t, fmt.Sprintf(file, "${AGX_TEST_TOKEN}"))
	check.NoError(t, err)
	team, err = teamfile.FromSource(team.Source, teamfile.Options{})
	check.NoError(t, err)
	check.Contains(t, team.Agents[0].ProviderOptions["claude"], `"top_k":5`, `from \"the\" environment`)
	check.Equal(t, "the cache", team.Agents[0].Cache, &agx.Cache{TTL: "1h"})

	team, err = load(t, fmt.Sprintf(file, "written-out-123"))
	check.NoError(t, err)
	check.Lacks(t, team.Source.Definition, "written-out-123")
	_, err = teamfile.FromSource(team.Source, teamfile.Options{})
	check.Contains(t, fmt.Sprint(err), "the file is needed")
}
