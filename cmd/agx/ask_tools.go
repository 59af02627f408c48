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
	"github.com/agx-framework/agx/internal/schema"
)

// With --tools, ask starts an ordinary run, of a team of one agent that has the file's tools. The run stores that
// agent's entry, and so the commands of agx agent can go on with it.

// checkTools refuses the flags that a run cannot honour.
func (f *askFlags) checkTools() error {
	switch {
	case f.toolsFile == "" && f.cmd.Flags().Changed("tools"):
		return usageError("--tools takes a team's file")
	case f.toolsFile == "":
		return nil
	case f.image:
		return usageError("--image cannot be combined with --tools, since a model of images calls none")
	case f.asksNothing():
		return nil
	case f.noStore:
		return usageError("--no-store cannot be combined with --tools: each call is stored, so that none runs twice")
	case f.baseURL != "":
		return usageError("--base-url cannot be combined with --tools, since a command that goes on with the run " +
			"would not know the address; add the provider to agx.yaml, or set its variable, such as OPENAI_BASE_URL")
	}
	return nil
}

// loadAskTeam returns the team that is to answer a question.
func (a *app) loadAskTeam(ctx context.Context, f *askFlags, q *question, to *destination) (*agent.Team, error) {
	if q.req.Type == agx.TypeImage {
		return nil, usageError("--tools needs a model of text, and this request is for an image; name one with --model")
	}
	if err := checkSchemaFlag(q.req.Schema); err != nil {
		return nil, err
	}
	model, err := to.modelForRun(ctx, q.req.Model)
	if err != nil {
		return nil, err
	}

	entry := askEntry{
		Model:        model,
		Instructions: q.earlier.instructionsWith(q.system),
		Output:       q.req.Schema,
		Strict:       f.strict,
		settings:     q.settings,
	}
	entry.Fallback = q.req.Fallback
	for _, name := range f.tools {
		if !slices.Contains(entry.Tools, name) {
			entry.Tools = append(entry.Tools, name)
		}
	}
	text, err := jsonx.Marshal(entry)
	if err != nil {
		return nil, err
	}
	return borrow.Tools(f.toolsFile, text, a.teamOptions().HideEnv)
}

// checkSchemaFlag comes before the team is loaded, which would lay the fault on the team's file.
func checkSchemaFlag(text []byte) error {
	if text == nil {
		return nil
	}
	if !json.Valid(text) {
		return usageError("--schema is not valid JSON")
	}
	if _, err := schema.Compile(text); err != nil {
		return usageError("--schema: %v", err)
	}
	return nil
}

// modelForRun spells a model out, so that a run stays with it if an alias or the default changes. It tries the way
// there first, since a stored run that fails at once would leave its prompt in the conversation.
func (d *destination) modelForRun(ctx context.Context, model string) (string, error) {
	probe := &agx.Request{Model: model, Messages: []agx.Message{agx.User("?")}}
	if _, err := d.client.Preview(ctx, probe); err != nil {
		return "", err
	}
	if d.isHeld {
		return model, nil
	}
	target, err := d.client.Resolve(model)
	return lastingName(target), err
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
	for _, hosted := range assistant.HostedTools {
		req.Tools = append(req.Tools, agx.Tool{Hosted: &hosted})
	}
	if len(assistant.Toolsets) > 0 {
		a.note("warning: a dry run contacts no MCP server, so their tools and instructions are not shown")
	}
}

// askWithTools works on a run until it ends or waits, or in a chat on one for each line.
func (a *app) askWithTools(ctx context.Context, f *askFlags, q *question, to *destination, team *agent.Team) error {
	st, err := a.openStore(ctx)
	if err != nil {
		return err
	}
	client, err := a.withReplyCache(to.client, st)
	if err != nil {
		return err
	}
	runner, err := agent.NewRunner(agent.Options{Client: client, Store: st, Teams: []*agent.Team{team}})
	if err != nil {
		return err
	}

	view := a.newRunView(agentFlags{asJSON: f.asJSON && !q.chatting})
	view.brief = true
	view.chatting = q.chatting
	chat := &teamChat{runView: view, runner: runner, meter: to.meter, partner: team.Agents[0].Model}
	chat.input = agent.Input{Files: q.req.Files, Values: map[string]string{}, OnEvent: view.show}
	if to.isSimulated {
		markSimulated(&chat.input)
	}
	a.recordings.mark(chat.input.Values)
	if open := q.earlier.openRun; storedAskEntry(open) != nil {
		if err := a.recordings.checkMayGoOn("run", open.Values, q.route.simulate); err != nil {
			return err
		}
		if err := checkMayJoin(a.config, open, team, to.isSimulated); err != nil {
			return err
		}
		chat.run = open
	}

	return a.inFork(ctx, f, q.req.Conversation, func(conversation string) error {
		chat.input.Conversation = conversation
		if q.chatting {
			return chat.converse(ctx)
		}
		defer a.noteUsage(to.meter, time.Now())
		run, err := chat.say(ctx, q.prompt)
		if view.flags.asJSON && run != nil {
			err = cmp.Or(err, printJSON(a.stdout, run))
		}
		return view.conclude(ctx, runner, run, err)
	})
}
