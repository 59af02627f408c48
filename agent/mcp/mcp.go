// Package mcp gives agents the tools of a Model Context Protocol server, over standard input and output or HTTP.
//
// Describe the server with a [Server], and add its Tools method to an agent's Toolsets. The runner connects when it
// begins work on a run, and disconnects when it stops. A worker keeps the connection for a later run. Only a server's
// tools and its instructions are used: not its prompts or resources.
//
// If a server dies or hangs during a call, nobody knows whether the tool did its work. The call then fails with
// [agent.ErrUnknownOutcome], so that a person settles it unless the tool is repeatable. A call that the server never
// got, or that it refused, is sent again or is an ordinary error. Each call carries its idempotency key in _meta, as
// "agx/idempotencyKey". docs/mcp.md has the details.
//
// # Reading the source
//
// Server.Tools makes an opening, which lists the tools (list.go) and calls them (call.go). Openings use a connection
// (connection.go), which outlives them and any one session (session.go). A session speaks through a link, to a program
// (stdio.go) or to an address (http.go). The link notes in a call's delivery whether the server may have acted on it,
// and mends what the SDK could not read (mend.go).
package mcp

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/modelcontextprotocol/go-sdk/auth"

	"github.com/agx-framework/agx/agent"
	"github.com/agx-framework/agx/internal/toolset"
)

const defaultTimeout = time.Minute

// Server describes an MCP server. Set either Command or URL. A Server holds no connection, so one value may serve many
// agents and runs at once.
type Server struct {
	// Name goes before the name of a tool of its own when another tool has that name, as in wiki_search. It must not
	// change during a run. The default is the name that the server gives itself.
	Name string

	// Command is a program and its arguments, to start with no shell. It speaks over standard input and output.
	// On Unix, it is killed with its children if this process dies.
	Command []string
	// Dir is the folder that Command runs in, and that a relative path to it starts from.
	// The default is the current one.
	Dir string
	// Env adds variables to Command's environment, and so is the way to give it a secret.
	// Command inherits the rest of the environment, less what an [agent.Command] would not: secrets, and the
	// addresses of databases.
	Env map[string]string
	// HideEnv names more variables that Command must not inherit. Their values are masked too.
	HideEnv []string

	// URL is the address of a server that speaks streamable HTTP, or the older HTTP with SSE.
	// A redirect is followed only within its origin.
	URL string
	// Headers are set on every request to URL, such as for authorisation.
	Headers map[string]string
	// OAuth gets the tokens for URL. The MCP SDK's packages auth and auth/extauth have handlers. It may be called
	// concurrently. Two runs use the same connection only if they have the same handler, so give each user their own.
	OAuth auth.OAuthHandler

	// Only limits the tools to these. The default is all. Here and in the next three fields, a tool is named as the
	// server names it, "*" stands for all, and a name that the server lacks is an error.
	Only []string
	// Approval names the tools whose calls wait for a person. The default is none.
	Approval []string
	// ApprovalWhen holds an agent.Tool.ApprovalWhen for each tool that Approval does not name. "*" is not taken here.
	ApprovalWhen map[string]json.RawMessage
	// Repeatable names the tools that may run again after an unknown outcome. The default is none: a server's own
	// hints are not trusted.
	Repeatable []string

	// Timeout bounds connecting and listing the tools, and then each call. The default is one minute.
	Timeout time.Duration
}

// Tools connects to the server and lists its tools, sorted by name. It is an [agent.Toolset]. In a tool's name, each
// character that providers refuse becomes '_'. A tool that cannot be offered is left out with a warning, which outside
// a run goes to slog's default logger. The tools may be called concurrently.
//
// ctx bounds only the connecting and the listing. If there is no error, the caller must call release, which ends the
// connection and any program that was started, within about a second, unless a worker keeps them. It may be called
// twice, and the tools fail after it. OAuth's tokens, and the secrets that Tools can recognise in the other fields and
// in this process's environment, are masked in its errors, and in the tools' errors and results.
func (s Server) Tools(ctx context.Context) (tools []*agent.Tool, release func(), err error) {
	hasCommand := len(s.Command) > 0
	hasURL := s.URL != ""
	if hasCommand == hasURL {
		return nil, nil, errors.New("an MCP server needs either a command or a URL")
	}
	if hasCommand && s.OAuth != nil {
		return nil, nil, errors.New("an MCP server needs a URL to use OAuth")
	}

	s.Timeout = cmp.Or(s.Timeout, defaultTimeout)
	ctx, cancel := context.WithTimeout(ctx, s.Timeout)
	defer cancel()

	o := s.open(toolset.SlotFrom(ctx))
	tools, err = o.listTools(ctx)
	if err != nil {
		reason := o.secrets.explain(err)
		if errors.Is(ctx.Err(), context.DeadlineExceeded) {
			reason = fmt.Sprintf("no answer within %s: %s", s.Timeout, reason)
		}
		o.release()
		return nil, nil, fmt.Errorf("%s: %s", s.title(), reason)
	}
	return tools, o.release, nil
}

func (s Server) title() string {
	if s.Name == "" {
		return "MCP server"
	}
	return "MCP server " + s.Name
}

// opening is what the tools of one call of Server.Tools share.
type opening struct {
	server     Server
	slot       *toolset.Slot
	connection *connection
	secrets    *secrets
	// name is Server.Name, or its default.
	name string

	release  func()
	released atomic.Bool
}

func (s Server) open(slot *toolset.Slot) *opening {
	suits := func(other toolset.Connection) bool {
		c, ok := other.(*connection)
		return ok && c.server.connectsLike(s)
	}
	acquired, letGo := slot.Acquire(suits, func() toolset.Connection { return newConnection(s) })

	c := acquired.(*connection)
	o := &opening{server: s, slot: slot, connection: c, secrets: c.secrets}
	o.release = sync.OnceFunc(func() {
		o.released.Store(true)
		letGo()
	})
	return o
}

// connectsLike reports whether two servers are reached in the same way, with the same credentials. Two names are
// two servers, since each may be meant to keep a state of its own.
func (s Server) connectsLike(other Server) bool {
	sameProgram := slices.Equal(s.Command, other.Command) && s.Dir == other.Dir
	sameEnvironment := maps.Equal(s.Env, other.Env) && slices.Equal(s.HideEnv, other.HideEnv)
	sameAddress := s.URL == other.URL && maps.Equal(s.Headers, other.Headers)
	canCompare := s.OAuth == nil || reflect.ValueOf(s.OAuth).Comparable() // or else == would panic
	return s.Name == other.Name && sameProgram && sameEnvironment && sameAddress && canCompare && s.OAuth == other.OAuth
}
