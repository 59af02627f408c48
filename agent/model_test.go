package agent_test

import (
	"context"
	"iter"
	"testing"
	"time"

	"github.com/agx-framework/agx"
	"github.com/agx-framework/agx/agent"
	"github.com/agx-framework/agx/agxtest"
	"github.com/agx-framework/agx/internal/check"
	"github.com/agx-framework/agx/internal/ids"
	"github.com/agx-framework/agx/store"
)

// answering returns a runner whose model is a function, for a test in which a script could not know the order of calls.
// Each call that it answers costs a dollar.
func answering(t testing.TB, st *store.Store, team *agent.Team, window int, reply func(*agx.Request) (agx.Message, error)) *rig {
	t.Helper()
	model := modelFunc{Provider: agxtest.Script(), reply: reply}
	model.Info.ContextWindow = window
	client, err := agx.NewClient(agx.Options{Providers: map[string]agx.Provider{"test": model}, DefaultModel: "test:model", Backoff: time.Nanosecond})
	check.NoError(t, err)
	return newRig(t, agent.Options{Client: client, Store: st, Teams: []*agent.Team{team}})
}

type modelFunc struct {
	*agxtest.Provider
	reply func(*agx.Request) (agx.Message, error)
}

func (m modelFunc) Send(_ context.Context, req *agx.Request) iter.Seq2[agx.Event, error] {
	return func(yield func(agx.Event, error) bool) {
		message, err := m.reply(req)
		res := &agx.Response{Messages: []agx.Message{message}, Cost: &agx.Cost{USD: agx.Dollars(1)}}
		yield(agx.Event{Name: agx.StreamCompleted, Response: res}, err)
	}
}

func callOf(tool, arguments string) agx.Message {
	call := agx.Part{Type: agx.PartToolCall, CallID: ids.UUID(), Name: tool, Arguments: arguments}
	return agx.Message{Role: agx.RoleAssistant, Content: []agx.Part{call}}
}
