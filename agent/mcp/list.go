package mcp

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/agx-framework/agx/agent"
	"github.com/agx-framework/agx/internal/ids"
	"github.com/agx-framework/agx/internal/schema"
)

// everyTool stands for all tools in a Server's lists of names.
const everyTool = "*"

func selects(list []string, name string) bool {
	return slices.Contains(list, everyTool) || slices.Contains(list, name)
}

// listTools connects, and returns the server's tools that the agent may use.
func (c *connection) listTools(ctx context.Context) ([]*agent.Tool, error) {
	s, err := c.open(ctx)
	if err != nil {
		return nil, err
	}

	var tools []*agent.Tool
	var offered []string
	for listed, err := range s.Tools(ctx, nil) {
		if err != nil {
			return nil, s.withStderr(err)
		}
		offered = append(offered, listed.Name)
		if len(c.server.Only) > 0 && !selects(c.server.Only, listed.Name) {
			continue
		}
		tool, err := c.newTool(listed)
		if err != nil {
			return nil, fmt.Errorf("the schema of its tool %q: %w", listed.Name, err)
		}
		tools = append(tools, tool)
	}
	if err := c.server.checkNames(offered); err != nil {
		return nil, err
	}

	// A fixed order keeps the prompt the same from one connection to the next, so that a provider's cache matches.
	slices.SortFunc(tools, func(a, b *agent.Tool) int { return strings.Compare(a.Name, b.Name) })
	return tools, nil
}

// newTool fails only if the tool's schema is unusable.
func (c *connection) newTool(listed *mcp.Tool) (*agent.Tool, error) {
	parameters, err := json.Marshal(listed.InputSchema)
	if err != nil {
		return nil, err
	}
	if _, err := schema.Compile(parameters); err != nil {
		return nil, err
	}

	return &agent.Tool{
		Name:        ids.Name(listed.Name),
		Description: listed.Description,
		Parameters:  parameters,
		Approval:    selects(c.server.Approval, listed.Name),
		Repeatable:  selects(c.server.Repeatable, listed.Name),
		Timeout:     c.server.Timeout,
		Run: func(ctx context.Context, call agent.Call) (agent.Result, error) {
			return c.callTool(ctx, listed.Name, call)
		},
	}, nil
}

// checkNames refuses a name that the server does not offer. A misspelt name must not leave a tool unguarded.
func (s Server) checkNames(offered []string) error {
	for _, name := range slices.Concat(s.Only, s.Approval, s.Repeatable) {
		if name != everyTool && !slices.Contains(offered, name) {
			return fmt.Errorf("it has no tool %q; it has %s", name, strings.Join(offered, ", "))
		}
	}
	return nil
}
