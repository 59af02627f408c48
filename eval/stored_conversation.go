package eval

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"maps"
	"slices"
	"strings"

	"github.com/agx-framework/agx"
	"github.com/agx-framework/agx/agent"
	"github.com/agx-framework/agx/internal/access"
	"github.com/agx-framework/agx/internal/errs"
	"github.com/agx-framework/agx/internal/jsonx"
	"github.com/agx-framework/agx/internal/storage"
	"github.com/agx-framework/agx/internal/textx"
	"github.com/agx-framework/agx/store"
)

// CaseFrom turns the last answered turn of a conversation into a case, which is meant to be edited. It has no Name.
//
// Prompt is the user's message, and Request has its attachments and the messages before it, without their ids and
// reasoning. If the call's request was kept, Request also has its tools, its schema and its other settings, among which
// a secret reads "****". Expect asks for what the model's first reply to that message had: the same tool calls, or the
// same JSON, or else text that is as good.
//
// If a team answered, Prompt has all that the user wrote during its run, and the case has the run's Values and its
// tools' results. Expect asks for a call of each tool that was called, and for an answer that is as good. A run that
// has not completed is no answer.
//
// It fails with store.ErrNotFound if there is no conversation with the id. One that has no answer, or is a batch's or
// an evaluation's, gives an error of kind invalid_input.
func CaseFrom(ctx context.Context, st *store.Store, conversation string) (Case, error) {
	if err := checkHasTurns(ctx, st, conversation); err != nil {
		return Case{}, err
	}
	c, err := st.Conversation(ctx, conversation)
	if err != nil {
		return Case{}, err
	}
	runs, err := agent.NewRunner(agent.Options{Store: st})
	if err != nil {
		return Case{}, err
	}

	// Runs and plain requests may take turns. Each round looks at what follows a run, and then at the run.
	end := len(c.Messages)
	for _, id := range slices.Backward(c.Runs) {
		run, err := runs.Get(ctx, id)
		if err != nil {
			return Case{}, err
		}
		if reply := lastReply(c, run.Position+len(run.Messages), end); reply >= 0 {
			return caseOfReply(ctx, st, c, reply)
		}
		end = min(end, run.Position)
		if run.Status == agent.StatusCompleted {
			return caseOfRun(ctx, runs, run, c.Messages[:end])
		}
	}
	if reply := lastReply(c, 0, end); reply >= 0 {
		return caseOfReply(ctx, st, c, reply)
	}
	return Case{}, errs.Invalid("", "conversation %s has no answer in text, JSON or tool calls to make a case of", c.ID)
}

func checkHasTurns(ctx context.Context, st *store.Store, conversation string) error {
	return storage.Of(st).Read(ctx, func(tx *storage.Tx) error {
		c, err := tx.Conversation(storage.ScopeOf(st), conversation)
		if err != nil {
			return err
		}
		for _, run := range tx.RunsOf(c) {
			switch {
			case run.Team == storage.BatchTeam:
				return errs.Invalid("", "conversation %s holds a batch; draw a sample of stored calls to get its lines", c.ID)
			case storage.IsEvaluations(run.Team):
				return errs.Invalid("", "conversation %s belongs to an evaluation, which has its cases already", c.ID)
			}
		}
		return nil
	})
}

// lastReply returns the index of the first reply to the last user's message that has one, or -1. It looks at the
// messages from one position up to but not including another.
func lastReply(c *store.Conversation, from, upto int) int {
	reply := -1
	for i := upto - 1; i >= from; i-- {
		m := c.Messages[i]
		isPrefill := reply == i+1
		if m.Role == agx.RoleUser && reply >= 0 {
			return reply
		}
		if m.Role == agx.RoleAssistant && !isPrefill && isAnswer(m) && isConversational(callOf(c, i).Type) {
			reply = i
		}
	}
	return -1
}

func isAnswer(m agx.Message) bool {
	isCall := func(p agx.Part) bool { return p.Type == agx.PartToolCall }
	return !textx.Blank(m.Text()) || slices.ContainsFunc(m.Content, isCall)
}

// callOf returns the call that gave the message at an index. If none did, it returns one for text that has no ID.
func callOf(c *store.Conversation, index int) store.Call {
	for _, call := range slices.Backward(c.Calls) {
		isReply := call.Position == index && call.Error == nil && call.Response != nil && len(call.Response.Messages) > 0
		if isReply && call.Response.Messages[0].ID == c.Messages[index].ID {
			return call
		}
	}
	return store.Call{Type: agx.TypeText}
}

func caseOfReply(ctx context.Context, st *store.Store, c *store.Conversation, index int) (Case, error) {
	call := callOf(c, index)
	req, err := st.Request(ctx, c.ID, call.ID)
	switch {
	case errors.Is(err, store.ErrNotFound):
		req = &agx.Request{Type: call.Type, Messages: c.Messages[:index]}
	case err != nil:
		return Case{}, err
	case call.Response.Warned(agx.WarnCorrected): // the request ends with the correction
		req.Messages = c.Messages[:index]
	}

	made := caseOfRequest(forAnyModel(req))
	out := outputOf(&agx.Response{Messages: c.Messages[index : index+1]})
	switch {
	case len(out.Calls) > 0:
		made.Expect.Calls = out.Calls
	case out.isProse():
		made.Expect.AsGoodAs = out.Text
	default:
		made.Expect.JSON = json.RawMessage(jsonx.Compact(out.asJSON()))
	}
	return made, nil
}

func caseOfRun(ctx context.Context, runs *agent.Runner, run *agent.Run, earlier []agx.Message) (Case, error) {
	asked := agx.Message{Role: agx.RoleUser}
	for _, m := range run.Messages {
		if m.Role == agx.RoleUser && m.Agent == "" { // the others are AGX's words in the user's place
			asked.Content = append(asked.Content, m.Content...)
		}
	}
	made := caseOfRequest(&agx.Request{Messages: append(slices.Clip(earlier), asked)})
	made.Values = maps.Clone(run.Values)
	maps.DeleteFunc(made.Values, func(key, value string) bool { // AGX's own marks say nothing of the question
		return strings.HasPrefix(key, "agx_") && (key != access.OwnerValue || value == "")
	})
	made.Expect.AsGoodAs = run.Answer

	steps, err := stepsOf(ctx, runs, run)
	if err != nil {
		return Case{}, err
	}
	for _, call := range steps.Calls {
		isListed := slices.ContainsFunc(made.Expect.Calls, func(listed ToolCall) bool { return listed.Name == call.Name })
		if !isListed {
			made.Expect.Calls = append(made.Expect.Calls, ToolCall{Name: call.Name})
		}
	}
	made.Tools, err = toolResultsOf(ctx, runs.Store(), run.ID)
	return made, err
}

// caseOfRequest returns a case that asks the same, with nothing in it that a person would not write. It changes req.
func caseOfRequest(req *agx.Request) Case {
	if req.Type != agx.TypeJSON || req.Schema != nil { // it goes without saying
		req.Type = ""
	}
	req.Cache = nil
	for i := range req.Tools {
		req.Tools[i].Cache = nil
	}
	req.Messages = withoutNoise(req.Messages)

	made := Case{Request: req}
	if last := len(req.Messages) - 1; last >= 0 {
		made.Prompt, req.Files = asPrompt(req.Messages[last])
		if made.Prompt != "" {
			req.Messages = req.Messages[:last]
		}
	}
	if text, _ := req.MarshalJSON(); string(text) == "{}" { // it has been JSON before
		made.Request = nil
	}
	return made
}

// asPrompt returns the words and the attachments of a message, or nothing if a prompt cannot stand for it.
func asPrompt(m agx.Message) (prompt string, files []agx.File) {
	var texts []string
	for _, part := range m.Content {
		switch part.Type {
		case agx.PartText, agx.PartJSON:
			texts = append(texts, part.Text)
		case agx.PartImage, agx.PartFile:
			files = append(files, agx.File{URL: cmp.Or(part.ImageURL, part.FileURL), Name: part.Name, Detail: part.Detail})
		default:
			return "", nil
		}
	}
	prompt = strings.Join(texts, "\n\n")
	if m.Role != agx.RoleUser || textx.Blank(prompt) {
		return "", nil
	}
	return prompt, files
}

func withoutNoise(messages []agx.Message) (plain []agx.Message) {
	for _, m := range messages {
		if content := plainParts(m.Content); len(content) > 0 {
			plain = append(plain, agx.Message{Role: m.Role, Content: content})
		}
	}
	return plain
}

func plainParts(parts []agx.Part) (plain []agx.Part) {
	for _, part := range parts {
		if part.Type == agx.PartReasoning || part.Type == agx.PartProvider {
			continue
		}
		part.Origin = nil
		part.Cache = nil
		part.Citations = nil
		part.Sources = nil
		part.Extra = ""
		part.Content = plainParts(part.Content)
		plain = append(plain, part)
	}
	return plain
}
