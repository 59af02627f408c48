package mcp

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/agx-framework/agx/agent"
	"github.com/agx-framework/agx/internal/ids"
	"github.com/agx-framework/agx/internal/schema"
	"github.com/agx-framework/agx/internal/textx"
	"github.com/agx-framework/agx/internal/toolset"
)

const (
	// everyTool stands for all tools in a Server's lists of names.
	everyTool = "*"
	// maxStrayExcerpt is how many characters of a stray line are quoted.
	maxStrayExcerpt = 80
)

func selects(list []string, name string) bool {
	return slices.Contains(list, everyTool) || slices.Contains(list, name)
}

// allows reports whether the agent may use a tool, by the server's own name for it.
func (s Server) allows(name string) bool {
	return len(s.Only) == 0 || selects(s.Only, name)
}

// listTools connects, and returns the server's tools that the agent may use.
func (o *opening) listTools(ctx context.Context) ([]*agent.Tool, error) {
	l, err := o.connection.list(ctx)
	if err != nil {
		return nil, err
	}
	if err := o.server.checkNames(o.connection.noteOffered(l.names)); err != nil {
		return nil, err
	}
	o.name = cmp.Or(o.server.Name, l.session.ownName(), "mcp")
	o.warnOfStrayOutput(l.session)

	tools := o.usableTools(l)
	server := toolset.Server{Name: o.name, Changed: l.isOutOfDate}
	if instructions := l.session.InitializeResult().Instructions; len(tools) > 0 && !textx.Blank(instructions) {
		server.Instructions = "The server " + o.name + " says this of its tools:\n" + o.secrets.redactKeys(instructions)
	}
	o.slot.Add(server)
	return tools, nil
}

// usableTools warns of each tool that it has to leave out.
func (o *opening) usableTools(l *listing) []*agent.Tool {
	var tools []*agent.Tool
	for i, name := range l.names {
		if !o.server.allows(name) {
			continue
		}
		if name != "" && slices.Contains(l.names[:i], name) {
			o.warnOfDropped(name, errors.New("it is listed twice, and a call can only name it, so the first is kept"))
			continue
		}
		tool, err := o.newTool(name, l)
		if err != nil {
			o.warnOfDropped(name, err)
			continue
		}
		tools = append(tools, tool)
	}

	// A fixed order keeps the prompt the same from one connection to the next, so that a provider's cache matches.
	slices.SortFunc(tools, func(a, b *agent.Tool) int { return strings.Compare(a.Name, b.Name) })
	return tools
}

func (o *opening) newTool(name string, l *listing) (*agent.Tool, error) {
	if name == "" {
		return nil, errors.New("it has no name")
	}
	listed := l.tools[name]
	if listed == nil {
		return nil, errors.New("its schema has an x-mcp-header that is not valid")
	}
	parameters, err := o.parametersOf(listed)
	if err != nil {
		return nil, fmt.Errorf("its schema cannot be used: %w", err)
	}

	return &agent.Tool{
		Name:         o.legalName(name, l.names),
		Origin:       o.name + "/" + name,
		Description:  o.secrets.redactKeys(listed.Description),
		Parameters:   parameters,
		Approval:     selects(o.server.Approval, name),
		ApprovalWhen: o.server.ApprovalWhen[name],
		Repeatable:   selects(o.server.Repeatable, name),
		Timeout:      o.server.Timeout,
		Run: func(ctx context.Context, call agent.Call) (agent.Result, error) {
			return o.callTool(ctx, name, call)
		},
	}, nil
}

// legalName returns a name that providers take. If a tool's would then be another's, it ends in a hash of its own, so
// that it does not depend on their order.
func (o *opening) legalName(name string, all []string) string {
	legal := ids.Name(name)
	isRival := func(other string) bool {
		return other != name && o.server.allows(other) && ids.Name(other) == legal
	}
	if legal == name || !slices.ContainsFunc(all, isRival) {
		return legal
	}
	distinct := ids.Name(legal + "_" + ids.Call(name))
	o.slot.Warn(agent.WarnToolRenamed, "the name %s is taken, so the tool %s/%s is offered as %s",
		legal, o.name, name, distinct)
	return distinct
}

// parametersOf returns a tool's schema as the server gave it, less any key in a default or an example.
// It returns nil if the server gave none.
func (o *opening) parametersOf(listed *mcp.Tool) (json.RawMessage, error) {
	if listed.InputSchema == nil {
		return nil, nil
	}
	parameters, err := json.Marshal(listed.InputSchema)
	if err != nil {
		return nil, err
	}
	parameters = []byte(o.secrets.redactKeys(string(parameters)))
	if _, err := schema.CompileTool(parameters); err != nil {
		return nil, err
	}

	if !schema.AllowsObject(parameters) {
		return nil, errors.New("a tool's arguments are an object")
	}
	return parameters, nil
}

func (o *opening) warnOfDropped(name string, why error) {
	o.slot.Warn(agent.WarnToolDropped, "the tool %s/%s is left out: %s", o.name, name, o.secrets.explain(why))
}

func (o *opening) warnOfStrayOutput(s *session) {
	if line := s.strays.first.Load(); line != nil {
		o.slot.Warn(agent.WarnOutputSkipped, "the server %s sends more than messages, and the rest is skipped, as in %q",
			o.name, textx.Excerpt(o.secrets.redact(*line), maxStrayExcerpt))
	}
}

// checkNames refuses a name that the server does not offer. A misspelt name must not leave a tool unguarded.
func (s Server) checkNames(offered []string) error {
	named := slices.Concat(s.Only, s.Approval, s.Repeatable)
	named = slices.DeleteFunc(named, func(name string) bool { return name == everyTool })
	for _, name := range slices.AppendSeq(named, maps.Keys(s.ApprovalWhen)) {
		if !slices.Contains(offered, name) {
			return fmt.Errorf("it has no tool %q; it has %s", name, strings.Join(offered, ", "))
		}
	}
	return nil
}
