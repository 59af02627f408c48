package mcp_test

import (
	"fmt"

	"github.com/agx-framework/agx/agent"
	"github.com/agx-framework/agx/agent/mcp"
)

func ExampleServer() {
	policy := mcp.Server{
		Command:    []string{"policy-server"},
		Approval:   []string{"change_policy"},
		Repeatable: []string{"look_up"},
	}
	checker := &agent.Agent{Model: "gpt-6-luna", Toolsets: []agent.Toolset{policy.Tools}}

	team := agent.Team{Agents: []*agent.Agent{checker}}
	fmt.Println(team.Validate()) // the server starts when a run does
}
