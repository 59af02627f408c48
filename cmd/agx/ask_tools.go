package main

import (
	"cmp"
	"context"
	"encoding/json"
	"slices"
	"time"

	"github.com/agx-framework/agx"
	"github.com/agx-framework/agx/agent"
	"github.com/agx-framework/agx/internal/borrow"
	"github.com/agx-framework/agx/internal/jsonx"
)

// With --tools, ask starts an ordinary run, of a team of one agent that has the file's tools. The run stores that
// agent's entry, and so the commands of agx agent can go on with it.

// askEntry is the agent, as a team file would have it.
type askEntry struct {
	Model        string          `json:"model,omitzero"`
	Instructions string          `json:"instructions,omitzero"`
	Output       json.RawMessage `json:"output,omitzero"`
	Strict       bool            `json:"strict,omitzero"`
	Tools        []string        `json:"tools,omitempty"`
	settings
}

// storedAskEntry returns the agent of a run that ask started, or nil for any other run.
func storedAskEntry(run *agent.Run) jsonx.Value {
	if run == nil || run.Team != borrow.TeamName || run.Source == nil {
		return nil
	}
	return jsonx.Value(run.Source.Definition).Get("agents").Get(borrow.AgentName)
}

// checkTools refuses the flags that a run cannot honour.
func (f *askFlags) checkTools() error {
	switch {
	case f.toolsFile == "" && f.cmd.Flags().Changed("tools"):
		return usageError("--tools takes a team's file")
	case f.toolsFile == "" && len(f.tools) > 0:
		return usageError("--tool picks from a team's file, so it needs --tools")
	case f.toolsFile == "":
		return nil
	case f.image:
		return usageError("--image cannot be combined with --tools, since a model of images calls none")
	case f.dryRun:
		return nil
	case f.noStore:
		return usageError("--no-store cannot be combined with --tools: each call is stored, so that none runs twice")
	case f.baseURL != "":
		return usageError("--base-url cannot be combined with --tools, since a command that goes on with the run " +
			"would not know the address; add the provider to agx.yaml, or set its variable, such as OPENAI_BASE_URL")
	}
	return nil
}

// loadAskTeam returns the team that is to answer a question. It spells out the question's model, so that the run stays
// with it if an alias or the default changes.
func (a *app) loadAskTeam(f *askFlags, q *question) (*agent.Team, error) {
	req := q.req
	if req.Type == agx.TypeImage {
		return nil, usageError("--tools needs a model of text, and this request is for an image; name one with --model")
	}
	if req.Conversation == "" || f.model != "" { // any other is held, by its present name, to whoever answered last
		target, err := q.client.Resolve(req.Model)
		if err != nil {
			return nil, err
		}
		req.Model = target.Provider + ":" + target.Model
	}

	var picked []string
	for _, name := range f.tools {
		if !slices.Contains(picked, name) {
			picked = append(picked, name)
		}
	}
	entry, err := jsonx.Marshal(askEntry{
		Model:        req.Model,
		Instructions: cmp.Or(f.system, q.instructions),
		Output:       req.Schema,
		Strict:       f.strict,
		Tools:        picked,
		settings:     f.settings,
	})
	if err != nil {
		return nil, usageError("--schema is not valid JSON") // nothing else in the entry can fail
	}

	return borrow.Tools(f.toolsFile, entry, a.teamOptions().HideEnv)
}

// offerTools makes a request like the first of an agent's run, for --dry-run. It leaves out the tools of MCP servers,
// since a server must be started or called to learn them.
func (a *app) offerTools(req *agx.Request, assistant *agent.Agent) {
	if assistant.Instructions != "" {
		req.Messages = slices.Insert(req.Messages, 0, agx.System(assistant.Instructions))
	}
	req.Cache = &agx.Cache{}
	for _, tool := range assistant.Tools {
		offer := agx.Tool{Name: tool.Name, Description: tool.Description, Parameters: tool.Parameters, Strict: tool.Strict}
		req.Tools = append(req.Tools, offer)
		if tool.Team != nil && tool.Parameters == nil {
			a.note("warning: %s is a team, and a run gives it a parameter for its task, which is not shown", tool.Name)
		}
	}
	if len(assistant.Toolsets) > 0 {
		a.note("warning: a dry run contacts no MCP server, so their tools and instructions are not shown")
	}
}

// askWithTools works on a run until it ends or waits, or in a chat on one for each line.
func (a *app) askWithTools(ctx context.Context, f *askFlags, q *question, team *agent.Team) error {
	// A stored run that fails at once would leave its prompt in the conversation, so the way to the model is tried first.
	probe := &agx.Request{Model: q.req.Model, Messages: []agx.Message{agx.User("?")}}
	if _, err := q.client.Preview(ctx, probe); err != nil {
		return err
	}
	st, err := a.openStore(ctx)
	if err != nil {
		return err
	}
	runner, err := agent.NewRunner(agent.Options{Client: q.client, Store: st, Teams: []*agent.Team{team}})
	if err != nil {
		return err
	}

	view := a.newRunView(agentFlags{asJSON: f.asJSON && !q.chatting})
	view.brief = true
	view.chatting = q.chatting
	chat := &teamChat{runView: view, runner: runner, meter: q.meter, partner: cmp.Or(q.req.Model, "the default model")}
	chat.input = agent.Input{
		Files:        q.req.Files,
		Conversation: q.req.Conversation,
		Values:       map[string]string{},
		OnEvent:      view.show,
	}
	if f.simulate {
		markSimulated(&chat.input)
	}
	chat.run = q.openRun

	if q.chatting {
		return chat.converse(ctx)
	}
	defer a.noteUsage(q.meter, time.Now())
	run, err := chat.say(ctx, q.prompt)
	if view.flags.asJSON && run != nil {
		err = cmp.Or(err, printJSON(a.stdout, run))
	}
	return view.conclude(ctx, runner, run, err)
}

// withInstructions puts a system prompt before the history that the recorder has loaded. It is not stored.
func withInstructions(instructions string) agx.Middleware {
	add := func(ctx context.Context, req *agx.Request, emit agx.Emit, next agx.Handler) (*agx.Response, error) {
		instructed := *req
		instructed.Messages = slices.Concat([]agx.Message{agx.System(instructions)}, req.Messages)
		return next(ctx, &instructed, emit)
	}
	return agx.Middleware{Request: add}
}
