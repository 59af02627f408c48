package mcp

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/agx-framework/agx"
	"github.com/agx-framework/agx/agent"
)

// callTool runs a tool, by the server's own name for it.
//
// What matters about an error is whether the tool may have run. If it cannot have, the error is an ordinary one, which
// goes back to the model. Otherwise it wraps agent.ErrUnknownOutcome, so that nothing repeats the call unasked.
func (c *connection) callTool(ctx context.Context, name string, call agent.Call) (agent.Result, error) {
	s, err := c.open(ctx)
	if err != nil {
		return agent.Result{}, fmt.Errorf("the MCP server cannot be reached: %s", c.server.redact(err))
	}

	// A write to a server that has stopped reading ignores ctx, and ends only when the server does.
	stopWatching := context.AfterFunc(ctx, func() { c.drop(s) })
	defer stopWatching()

	reply, err := s.CallTool(ctx, &mcp.CallToolParams{
		Name:      name,
		Arguments: call.Arguments,
		Meta:      mcp.Meta{"agx/idempotencyKey": call.IdempotencyKey},
	})
	if wasRejected(err) {
		return agent.Result{}, errors.New(c.server.redact(err))
	}
	if err != nil {
		c.drop(s)
		reason := c.server.redact(s.withStderr(err))
		return agent.Result{}, fmt.Errorf("%w: the MCP server: %s", agent.ErrUnknownOutcome, reason)
	}
	return resultOf(reply), nil
}

// wasRejected reports whether an error is the server's own word that it did not run the tool.
func wasRejected(err error) bool {
	rpcError, ok := errors.AsType[*jsonrpc.Error](err)
	if !ok {
		return false
	}
	switch rpcError.Code {
	case jsonrpc.CodeInvalidRequest, jsonrpc.CodeMethodNotFound, jsonrpc.CodeInvalidParams:
		return true
	}
	return false
}

// resultOf joins a reply's texts into lines, and attaches its media. Structured content is used only if there is no
// text, because servers are meant to send the same in both.
func resultOf(reply *mcp.CallToolResult) agent.Result {
	var lines []string
	var files []agx.File
	for _, content := range reply.Content {
		switch c := content.(type) {
		case *mcp.TextContent:
			lines = append(lines, c.Text)
		case *mcp.ImageContent:
			files = append(files, agx.File{Data: c.Data, MediaType: c.MIMEType})
		case *mcp.AudioContent:
			files = append(files, agx.File{Data: c.Data, MediaType: c.MIMEType})
		case *mcp.ResourceLink:
			lines = append(lines, strings.TrimSpace(c.Name+" "+c.URI))
		case *mcp.EmbeddedResource:
			switch r := c.Resource; {
			case r == nil:
				continue
			case len(r.Blob) > 0:
				files = append(files, agx.File{Data: r.Blob, MediaType: r.MIMEType, Name: r.URI})
			default:
				lines = append(lines, r.Text)
			}
		}
	}

	if len(lines) == 0 && reply.StructuredContent != nil {
		text, _ := json.Marshal(reply.StructuredContent) // it was decoded from JSON
		lines = append(lines, string(text))
	}
	return agent.Result{Output: strings.Join(lines, "\n"), Files: files, IsError: reply.IsError}
}
