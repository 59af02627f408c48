package agent_test

import (
	"context"
	"fmt"
	"slices"
	"testing"

	"github.com/agx-framework/agx"
	"github.com/agx-framework/agx/agent"
	"github.com/agx-framework/agx/agxtest"
	"github.com/agx-framework/agx/internal/check"
)

func TestRunInAPoolSticksByItsConversationAndNeedsEveryPrice(t *testing.T) {
	priced := agxtest.Script(slices.Repeat([]agxtest.Reply{{Text: "Done"}}, 2)...)
	priced.Info.Price = &agx.Price{}
	var affinities []string
	watch := func(ctx context.Context, req *agx.Request, emit agx.Emit, next agx.Handler) (*agx.Response, error) {
		affinities = append(affinities, req.Affinity)
		return next(ctx, req, emit)
	}
	client, err := agx.NewClient(agx.Options{
		Providers:  map[string]agx.Provider{"priced": priced, "free": agxtest.Script(agxtest.Reply{Err: agx.KindQuota})},
		Pools:      map[string]agx.Pool{"fast": {{Model: "priced:m", Weight: 2}, {Model: "free:unpriced"}}},
		Middleware: []agx.Middleware{{Request: watch}},
	})
	check.NoError(t, err)
	team := &agent.Team{Name: "pooled", Agents: []*agent.Agent{{Name: "clerk", Model: "fast"}}}
	r := newRig(t, agent.Options{Client: client, Teams: []*agent.Team{team}})

	first, err := r.Run(t.Context(), agent.Input{Prompt: "Hello"})
	check.NoError(t, err)
	_, err = r.Run(t.Context(), agent.Input{Prompt: "Again", Conversation: first.Conversation})
	check.NoError(t, err)
	check.Equal(t, "affinities", affinities, []string{first.Conversation, first.Conversation})

	_, err = r.Run(t.Context(), agent.Input{Prompt: "Hello", Limits: agent.Limits{USD: agx.Dollars(1)}})
	check.Contains(t, fmt.Sprint(err), "unpriced has no price")
}
