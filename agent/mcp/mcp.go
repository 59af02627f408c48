// Package mcp gives agents the tools of a Model Context Protocol server, over
// standard input and output or streamable HTTP.
package mcp

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/agx-framework/agx"
	"github.com/agx-framework/agx/agent"
	"github.com/agx-framework/agx/internal/ids"
	"github.com/agx-framework/agx/internal/schema"
	"github.com/agx-framework/agx/internal/secret"
)

// Server describes an MCP server. Add its Tools method to an agent's Toolsets.
type Server struct {
	// Command, Dir, Env and HideEnv start a server, as in agent.Command.
	Command []string
	Dir     string
	Env     map[string]string
	HideEnv []string
	// URL and Headers reach one over HTTP.
	URL     string
	Headers map[string]string

	// Only limits the tools to these. Approval and Repeatable name the tools
	// with those properties, or hold "*" for all: a server's own hints are not trusted.
	Only, Approval, Repeatable []string
	// Timeout bounds connecting, and each call. The default is one minute.
	Timeout time.Duration
}

// Tools connects and lists the server's tools. It is an agent.Toolset.
func (s Server) Tools(ctx context.Context) (tools []*agent.Tool, release func(), err error) {
	if (len(s.Command) == 0) == (s.URL == "") {
		return nil, nil, errors.New("an MCP server needs either a command or a URL")
	}
	s.Timeout = cmp.Or(s.Timeout, time.Minute)
	ctx, cancel := context.WithTimeout(ctx, s.Timeout)
	defer cancel()
	c := &connection{server: s}
	l, err := c.open(ctx)
	if err == nil {
		tools, err = c.list(ctx, l)
	}
	if err != nil {
		if errors.Is(ctx.Err(), context.DeadlineExceeded) {
			err = fmt.Errorf("no answer within %s: %w", s.Timeout, err)
		}
		c.release()
		return nil, nil, fmt.Errorf("MCP server: %s", s.redact(err))
	}
	return tools, c.release, nil
}

// redact keeps a key in the URL, a header or the environment out of the journal.
func (s Server) redact(err error) string {
	text := err.Error()
	var secrets []string
	if u, _ := url.Parse(s.URL); u != nil {
		secrets = append(secrets, u.RawQuery, u.User.String(), u.User.Username(), strings.TrimPrefix(u.EscapedPath(), "/"))
	} else {
		secrets = append(secrets, s.URL)
	}
	for _, value := range s.Headers {
		secrets = append(secrets, strings.TrimPrefix(value, "Bearer "))
	}
	for name, value := range s.Env {
		if secret.IsName(name) || strings.Contains(value, "@") {
			secrets = append(secrets, value)
		}
	}
	for _, secret := range secrets {
		if len(secret) > 4 {
			text = strings.ReplaceAll(text, secret, "****")
		}
	}
	return text
}

func (c *connection) list(ctx context.Context, l *link) ([]*agent.Tool, error) {
	s := &c.server
	var tools []*agent.Tool
	names := []string{"*"}
	for listed, err := range l.Tools(ctx, nil) {
		if err != nil {
			return nil, l.explain(err)
		}
		in := func(list []string) bool { return slices.Contains(list, "*") || slices.Contains(list, listed.Name) }
		if names = append(names, listed.Name); len(s.Only) > 0 && !in(s.Only) {
			continue
		}
		parameters, err := json.Marshal(listed.InputSchema)
		if err == nil {
			_, err = schema.Compile(parameters)
		}
		if err != nil {
			return nil, fmt.Errorf("the schema of its tool %q: %w", listed.Name, err)
		}
		tools = append(tools, &agent.Tool{
			Name: ids.Name(listed.Name), Description: listed.Description, Parameters: parameters,
			Approval: in(s.Approval), Repeatable: in(s.Repeatable), Timeout: s.Timeout,
			Run: func(ctx context.Context, call agent.Call) (agent.Result, error) {
				return c.call(ctx, listed.Name, call)
			},
		})
	}
	for _, name := range slices.Concat(s.Only, s.Approval, s.Repeatable) {
		if !slices.Contains(names, name) { // a misspelt name must not leave a tool unguarded
			return nil, fmt.Errorf("it has no tool %q; it has %s", name, strings.Join(names[1:], ", "))
		}
	}
	slices.SortFunc(tools, func(a, b *agent.Tool) int { return strings.Compare(a.Name, b.Name) })
	return tools, nil
}

func (c *connection) call(ctx context.Context, name string, call agent.Call) (agent.Result, error) {
	l, err := c.open(ctx)
	if err != nil {
		return agent.Result{}, fmt.Errorf("the MCP server cannot be reached: %s", c.server.redact(err))
	}
	// A write to a server that has stopped reading ignores ctx, and ends only when the server does.
	defer context.AfterFunc(ctx, func() { c.drop(l) })()
	reply, err := l.CallTool(ctx, &mcp.CallToolParams{
		Name: name, Arguments: call.Arguments, Meta: mcp.Meta{"agx/idempotencyKey": call.IdempotencyKey},
	})
	// These codes are the server's own word that it did not run the tool.
	if refusal, ok := errors.AsType[*jsonrpc.Error](err); ok && refusal.Code <= jsonrpc.CodeInvalidRequest && refusal.Code >= jsonrpc.CodeInvalidParams {
		return agent.Result{}, errors.New(c.server.redact(err))
	}
	if err != nil {
		c.drop(l)
		return agent.Result{}, fmt.Errorf("%w: the MCP server: %s", agent.ErrUnknownOutcome, c.server.redact(l.explain(err)))
	}
	return resultOf(reply), nil
}

func resultOf(reply *mcp.CallToolResult) agent.Result {
	result := agent.Result{IsError: reply.IsError}
	var lines []string
	for _, content := range reply.Content {
		switch c := content.(type) {
		case *mcp.TextContent:
			lines = append(lines, c.Text)
		case *mcp.ImageContent:
			result.Files = append(result.Files, agx.File{Data: c.Data, MediaType: c.MIMEType})
		case *mcp.AudioContent:
			result.Files = append(result.Files, agx.File{Data: c.Data, MediaType: c.MIMEType})
		case *mcp.ResourceLink:
			lines = append(lines, strings.TrimSpace(c.Name+" "+c.URI))
		case *mcp.EmbeddedResource:
			if r := c.Resource; r != nil && len(r.Blob) > 0 {
				result.Files = append(result.Files, agx.File{Data: r.Blob, MediaType: r.MIMEType, Name: r.URI})
			} else if r != nil {
				lines = append(lines, r.Text)
			}
		}
	}
	if lines == nil && reply.StructuredContent != nil {
		text, _ := json.Marshal(reply.StructuredContent) // it was decoded from JSON
		lines = append(lines, string(text))
	}
	result.Output = strings.Join(lines, "\n")
	return result
}
