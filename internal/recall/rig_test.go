package recall_test

import (
	"context"
	"encoding/json"
	"slices"
	"strings"
	"testing"

	"github.com/agx-framework/agx"
	"github.com/agx-framework/agx/agxtest"
	"github.com/agx-framework/agx/internal/check"
	"github.com/agx-framework/agx/internal/ids"
	"github.com/agx-framework/agx/internal/recall"
	"github.com/agx-framework/agx/internal/storage"
	"github.com/agx-framework/agx/internal/testkit/stores"
	"github.com/agx-framework/agx/store"
)

const (
	chat      = "openai-chat"
	responses = "openai-responses"
	messages  = "anthropic-messages"
)

// gateway takes the steps that the real one does, for one owner and one protocol.
type gateway struct {
	t     testing.TB
	store *store.Store
	owner string
	api   string

	metadata map[string]string
	// outer is middleware outside the recorder.
	outer agx.Middleware
}

// onEachEngine gives a test a gateway for Chat Completions.
func onEachEngine(t *testing.T, test func(*testing.T, gateway)) {
	stores.Each(t, func(t *testing.T, st *store.Store) {
		test(t, gateway{t: t, store: st, owner: "acme", api: chat})
	})
}

func (g gateway) as(owner string) gateway {
	g.owner = owner
	return g
}

func (g gateway) speaking(api string) gateway {
	g.api = api
	return g
}

func (g gateway) db() *storage.DB { return storage.Of(g.store) }

func (g gateway) turn(history ...agx.Message) *recall.Turn {
	return recall.New(g.db(), g.owner, g.api, history)
}

// answered is a reply's id, and where it was stored.
type answered struct{ id, conversation string }

// send has a model give a reply to a history.
func (g gateway) send(reply agx.Message, history ...agx.Message) answered {
	g.t.Helper()
	id := strings.ReplaceAll(ids.UUID(), "-", "")
	res, err := g.try(id, replying(reply), history...)
	check.NoError(g.t, err)
	if res.Conversation == "" {
		g.t.Fatalf("the reply was not stored: %v", res.Warnings)
	}
	return answered{id: id, conversation: res.Conversation}
}

func (g gateway) try(id string, reply agxtest.Reply, history ...agx.Message) (*agx.Response, error) {
	turn := g.turn(history...)
	restored, err := turn.Restore(g.t.Context(), nil)
	if err != nil {
		return nil, err
	}
	var inner agx.Middleware
	if reply.Response != nil && reply.Response.Messages[0].ReasoningReset {
		inner.Request = resetReasoning
	}
	client := agxtest.Script(reply).Client().With(g.outer, g.store.As(g.owner).Recorder(), inner)
	return client.Do(turn.Mark(g.t.Context(), id), &agx.Request{Messages: restored, Metadata: g.metadata})
}

// resetReasoning marks a reply as the client does after a refusal. A provider cannot.
func resetReasoning(ctx context.Context, req *agx.Request, emit agx.Emit, next agx.Handler) (*agx.Response, error) {
	res, err := next(ctx, req, emit)
	if err == nil {
		res.Messages[0].ReasoningReset = true
	}
	return res, err
}

func replying(reply agx.Message) agxtest.Reply {
	reply.Content = slices.Clone(reply.Content)
	return agxtest.Reply{Response: &agx.Response{Messages: []agx.Message{reply}}}
}

func (g gateway) restore(history ...agx.Message) []agx.Message {
	g.t.Helper()
	restored, err := g.turn(history...).Restore(g.t.Context(), nil)
	check.NoError(g.t, err)
	return restored
}

func (g gateway) load(id string) *store.Conversation {
	g.t.Helper()
	c, err := g.store.Conversation(g.t.Context(), id)
	check.NoError(g.t, err)
	return c
}

func (g gateway) history(id string) []agx.Message {
	g.t.Helper()
	history, err := recall.History(g.t.Context(), g.db(), g.owner, id, nil)
	check.NoError(g.t, err)
	return history
}

func (g gateway) wantUnknown(id string) {
	g.t.Helper()
	_, err := recall.Reply(g.t.Context(), g.db(), g.owner, id, nil)
	check.ErrorIs(g.t, err, recall.ErrUnknown)
	_, err = recall.History(g.t.Context(), g.db(), g.owner, id, nil)
	check.ErrorIs(g.t, err, recall.ErrUnknown)
	_, err = recall.RunOf(g.t.Context(), g.db(), g.owner, id)
	check.ErrorIs(g.t, err, recall.ErrUnknown)
}

// wantApart fails if a turn has continued or forked any of some conversations.
func (g gateway) wantApart(turn answered, others ...answered) {
	g.t.Helper()
	check.Equal(g.t, "forked from", g.load(turn.conversation).ForkedFrom, "")
	for _, other := range others {
		check.Lacks(g.t, turn.conversation, other.conversation)
	}
}

func (g gateway) rows(table string) (count int) {
	g.t.Helper()
	check.NoError(g.t, g.db().Pool().QueryRowContext(g.t.Context(), "SELECT count(*) FROM "+table).Scan(&count))
	return count
}

// editing returns middleware that passes on other messages.
func editing(edit func([]agx.Message) []agx.Message) agx.Middleware {
	return agx.Middleware{
		Request: func(ctx context.Context, req *agx.Request, emit agx.Emit, next agx.Handler) (*agx.Response, error) {
			changed := *req
			changed.Messages = edit(slices.Clone(req.Messages))
			return next(ctx, &changed, emit)
		},
	}
}

var (
	user = agx.User
	said = agx.Assistant
)

func assistant(parts ...agx.Part) agx.Message {
	return agx.Message{Role: agx.RoleAssistant, Content: parts}
}

func text(words string) agx.Part { return agx.Part{Type: agx.PartText, Text: words} }

func call(id, name, arguments string) agx.Part {
	return agx.Part{Type: agx.PartToolCall, CallID: id, Name: name, Arguments: arguments}
}

func from(api, data string, p agx.Part) agx.Part {
	p.Origin = &agx.Origin{API: api, Host: "example.com", Model: "m", Data: json.RawMessage(data)}
	return p
}

func thought(words string) agx.Part {
	return from(messages, `{"signature":"s"}`, agx.Part{Type: agx.PartReasoning, Text: words})
}

// transcript joins the messages with "|", and puts reasoning in brackets.
func transcript(history []agx.Message) string {
	var lines []string
	for _, m := range history {
		line := ""
		for _, p := range m.Content {
			if p.Type == agx.PartReasoning {
				p.Text = "(" + p.Text + ")"
			}
			line += p.Text + p.Name + p.Output
		}
		lines = append(lines, line)
	}
	return strings.Join(lines, "|")
}

func asJSON(t *testing.T, history []agx.Message) string {
	t.Helper()
	data, err := json.Marshal(history)
	check.NoError(t, err)
	return string(data)
}
