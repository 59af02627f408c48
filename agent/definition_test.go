package agent

import (
	"encoding/json"
	"testing"
	"time"

	"github.com/agx-framework/agx"
	"github.com/agx-framework/agx/internal/check"
)

// A stored run resumes only while its team's definition has the same bytes. If this test fails, so would
// every run that is waiting in a user's store. Never change what it wants: leave a new key out when it is unset.
func TestDefinitionKeepsItsBytes(t *testing.T) {
	pay := &Tool{
		Name:        "pay",
		Description: "Pays <now> & \"for good\"\n",
		Parameters:  json.RawMessage(`{"type": "object", "properties": {"z": {"minimum": 1.50}, "\u00e9": {}}}`),
		Approval:    true,
		Timeout:     time.Minute,
	}
	lookUp := &Tool{Name: "look_up", Repeatable: true, External: true}
	for _, c := range []struct {
		name string
		team Team
		want string
	}{
		{
			name: "one agent with nothing set",
			team: Team{Agents: []*Agent{{Model: "m"}}},
			want: `{"agent":{"model":"m","output":null,"tools":[]}}`,
		},
		{
			name: "a team with everything set",
			team: Team{
				Name:        "office",
				Transcriber: "ears",
				Limits:      Limits{Steps: 3},
				Supervisor:  &Agent{Model: "boss", Instructions: "Délègue.\u2028"},
				Agents: []*Agent{{
					Name:         "clerk",
					Description:  "Pays",
					Model:        "m",
					Fallback:     []string{"n"},
					Instructions: "Be\tbrief.",
					Tools:        []*Tool{pay, lookUp},
					Output:       json.RawMessage(`{ "type": "string" }`),
					MaxTokens:    9,
					Temperature:  new(0.5),
					Reasoning:    &agx.Reasoning{Effort: "low"},
				}},
			},
			want: `{"supervisor":{"model":"boss","instructions":"Délègue.` + "\u2028" + `","output":null,"tools":[]},` +
				`"clerk":{"description":"Pays","model":"m","instructions":"Be\tbrief.","output":{"type":"string"},"tools":[` +
				`{"name":"pay","description":"Pays <now> & \"for good\"\n",` +
				`"parameters":{"type":"object","properties":{"z":{"minimum":1.50},"é":{}}},` +
				`"approval":true,"repeatable":false,"external":false},` +
				`{"name":"look_up","parameters":null,"approval":false,"repeatable":true,"external":true}]}}`,
		},
		{
			name: "a team from a file, less its limits",
			team: Team{Source: &Source{Definition: json.RawMessage(`{"name": "b", "limits": {"steps": 3}, "agents": {}}`)}},
			want: `{"name":"b","agents":{}}`,
		},
	} {
		check.Equal(t, c.name, string(c.team.definition().text), c.want)
	}
}
