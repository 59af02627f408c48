package agent

import (
	"fmt"
	"strings"

	"github.com/agx-framework/agx"
	"github.com/agx-framework/agx/internal/jsonx"
)

// routeName is the tool with which a supervisor gives out work.
const routeName = "route"

// Route is a supervisor's call of its route tool.
type Route struct {
	// Next names the agents that are to work on it, all at once.
	Next []string `json:"next"`
	// Instructions is their task.
	Instructions string `json:"instructions"`
	// MessageToHuman is a note on progress, to show to the user. It may be empty.
	MessageToHuman string `json:"message_to_human,omitzero"`
}

// routeParameters is the route tool's schema, less the list of the agents' names.
const routeParameters = `{
	"type": "object",
	"properties": {
		"next": {"type": "array", "items": {"type": "string", "enum": %s}, "description": "The agents to work on it"},
		"instructions": {
			"type": "string",
			"description": "What they are to do, with the facts from other agents that they need"
		},
		"message_to_human": {"type": "string", "description": "A short note on progress, shown to the user at once"}
	},
	"required": ["next", "instructions"]
}`

func routeTool(team *Team) agx.Tool {
	names := new(jsonx.Writer).Strings(team.agentNames()).Buf
	return agx.Tool{
		Name:        routeName,
		Description: "Give a task to agents. They work at the same time, and their answers come back as the result.",
		Parameters:  []byte(jsonx.Compact(fmt.Appendf(nil, routeParameters, names))),
	}
}

func supervisorInstructions(team *Team) string {
	var text strings.Builder
	text.WriteString(team.Supervisor.Instructions)
	text.WriteString("\n\nUse the route tool to give work to these agents. They see the user's message and attachments, " +
		"but not each other's answers. When the work is done, answer the user yourself.")
	for _, a := range team.Agents {
		text.WriteString("\n- " + team.nameOf(a))
		if a.Description != "" {
			text.WriteString(": " + a.Description)
		}
	}
	return strings.TrimSpace(text.String())
}
