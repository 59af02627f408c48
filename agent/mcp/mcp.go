// Package mcp gives agents the tools of a Model Context Protocol server, over standard input and output or streamable
// HTTP.
//
// Describe the server with a [Server], and add its Tools method to an agent's Toolsets. The runner connects when it
// begins work on a run, and disconnects when it stops. Only tools are used: not a server's prompts or resources.
//
// If a server dies or hangs during a call, nobody knows whether the tool did its work. The call then fails with
// [agent.ErrUnknownOutcome], so that a person settles it unless the tool is repeatable, and the next call connects
// again. Each call carries its idempotency key in _meta, as "agx/idempotencyKey".
package mcp

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/agx-framework/agx/agent"
)

const defaultTimeout = time.Minute

// Server describes an MCP server. Set either Command or URL. A Server holds no connection, so one value may serve many
// agents and runs at once.
type Server struct {
	// Command is a program and its arguments, to start with no shell. It speaks over standard input and output.
	Command []string
	// Dir is the folder that Command runs in, and that a relative path to it starts from.
	// The default is the current one.
	Dir string
	// Env adds variables to Command's environment, and so is the way to give it a secret.
	// Command inherits the rest of the environment, less the variables whose names look like a secret's.
	Env map[string]string
	// HideEnv names more variables that Command must not inherit.
	HideEnv []string

	// URL is the address of a server that speaks streamable HTTP. Redirects are not followed.
	URL string
	// Headers are set on every request to URL, such as for authorisation.
	Headers map[string]string

	// Only limits the tools to these. The default is all. Here and in the next two fields, a tool is named as the
	// server names it, "*" stands for all, and a name that the server lacks is an error.
	Only []string
	// Approval names the tools whose calls wait for a person. The default is none.
	Approval []string
	// Repeatable names the tools that may run again after an unknown outcome. The default is none: a server's own
	// hints are not trusted.
	Repeatable []string

	// Timeout bounds connecting and listing the tools, and then each call. The default is one minute.
	Timeout time.Duration
}

// Tools connects to the server and lists its tools, sorted by name. It is an [agent.Toolset]. In a tool's name, each
// character that providers refuse becomes '_'. The tools may be called concurrently.
//
// ctx bounds only the connecting and the listing. If there is no error, the caller must call release, which ends the
// connection and any program that was started, within about a second. It may be called twice, and the tools fail after
// it. The secrets that Tools can recognise in URL, Headers and Env are masked in its errors and those of the tools.
func (s Server) Tools(ctx context.Context) (tools []*agent.Tool, release func(), err error) {
	hasCommand := len(s.Command) > 0
	hasURL := s.URL != ""
	if hasCommand == hasURL {
		return nil, nil, errors.New("an MCP server needs either a command or a URL")
	}

	s.Timeout = cmp.Or(s.Timeout, defaultTimeout)
	ctx, cancel := context.WithTimeout(ctx, s.Timeout)
	defer cancel()

	c := &connection{server: s}
	tools, err = c.listTools(ctx)
	if err != nil {
		if errors.Is(ctx.Err(), context.DeadlineExceeded) {
			err = fmt.Errorf("no answer within %s: %w", s.Timeout, err)
		}
		c.release()
		return nil, nil, fmt.Errorf("MCP server: %s", s.redact(err))
	}
	return tools, c.release, nil
}
