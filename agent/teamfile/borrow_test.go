package teamfile_test

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"github.com/agx-framework/agx/agent"
	"github.com/agx-framework/agx/agent/teamfile"
	"github.com/agx-framework/agx/internal/borrow"
	"github.com/agx-framework/agx/internal/check"
	"github.com/agx-framework/agx/internal/jsonx"
)

const lender = `Guards: {input: screen}
Tools: {add: {external: true}, spare: {external: true}, screen: {command: [screen]}}
Limits: {steps: 7}
`

func lend(t *testing.T, content, entry string) (*agent.Team, error) {
	t.Helper()
	path := filepath.Join(t.TempDir(), "desk.yaml")
	check.NoError(t, os.WriteFile(path, []byte(content), 0o600))
	return borrow.Tools(path, []byte(entry), nil)
}

func TestAnAgentBorrowsTheToolsThatAreInUse(t *testing.T) {
	const agents = "Transcriber: x\nSupervisor: {model: boss}\nAgents: {a: {tools: add}, b: {}}"
	for _, test := range []struct {
		content, entry string
		want           []string
	}{
		{lender, `{"model":"own"}`, []string{"add", "spare"}},
		{lender + agents, `{"model":"own"}`, []string{"add"}},
		{lender + agents, `{"model":"own","tools":["spare"]}`, []string{"spare"}},
	} {
		team, err := lend(t, test.content, test.entry)
		check.NoError(t, err)
		stored, err := teamfile.FromSource(team.Source, teamfile.Options{})
		check.NoError(t, err)
		entry := jsonx.Value(team.Source.Definition).Get("agents").Get(borrow.AgentName)
		again, err := lend(t, test.content, string(entry))
		check.NoError(t, err)
		check.Equal(t, "the definition", string(again.Source.Definition), string(team.Source.Definition))

		for _, team := range []*agent.Team{team, stored} {
			var tools []string
			for _, tool := range team.Agents[0].Tools {
				tools = append(tools, tool.Name)
			}
			check.Equal(t, "tools", tools, test.want)
			check.Equal(t, "agents", len(team.Agents), 1)
			check.Equal(t, "the supervisor", team.Supervisor, nil)
			check.Equal(t, "the transcriber", team.Transcriber, "")
			check.Equal(t, "the model", team.Agents[0].Model, "own")
			check.Equal(t, "guards", len(team.InputGuards), 1)
			check.Equal(t, "steps", team.Limits.Steps, 7)
		}
	}
}

func TestBorrowingNamesWhatIsWrong(t *testing.T) {
	for _, test := range []struct{ content, entry, want string }{
		{lender + "agents: {a: {}}", `{}`, "no tool or MCP server in use"},
		{lender, `{"tools":"ad"}`, `did you mean "add"`},
		{lender, `{"colour":"x"}`, "the agent assistant"},
		{"tools:\n  a: {command: [x], max_output: -1}", `{}`, "desk.yaml:2"},
	} {
		_, err := lend(t, test.content, test.entry)
		check.Contains(t, fmt.Sprint(err), test.want)
	}
}

func TestNoFileTakesTheBorrowersName(t *testing.T) {
	const team = "agents: {a: {tools: add}}\ntools: {add: {external: true}}\n"
	for file, content := range map[string]string{"desk.yaml": team + "name: agx-ask", "agx-ask.yaml": team} {
		path := filepath.Join(t.TempDir(), file)
		check.NoError(t, os.WriteFile(path, []byte(content), 0o600))
		_, err := teamfile.Load(path, teamfile.Options{})
		check.Contains(t, fmt.Sprint(err), file, "agx-ask is kept")
	}
}
