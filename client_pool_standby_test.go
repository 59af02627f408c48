package agx_test

import (
	"fmt"
	"strconv"
	"testing"
	"time"

	"github.com/agx-framework/agx"
	"github.com/agx-framework/agx/internal/check"
)

var withStandbys = pooling(
	agx.PoolMember{Model: "c:m", Standby: true}, agx.PoolMember{Model: "a:m"}, agx.PoolMember{Model: "b:m", Standby: true},
)

func TestStandbysAreAskedInOrderAndOnlyAfterTheOthers(t *testing.T) {
	r := newPoolRig(t, withStandbys)
	for i := range 20 {
		check.Equal(t, "the member", r.answerer(turnFor(strconv.Itoa(i))), "a")
		embedding := &agx.Request{Type: agx.TypeEmbedding, Model: "fast", Input: []string{"x"}}
		check.Equal(t, "the member for an embedding", r.answerer(embedding), "a")
	}
	r.called()

	r.fail("a", transient(agx.KindServer, 0))
	r.fail("c", transient(agx.KindServer, 0))
	r.answerer(turnFor("one"))
	check.Equal(t, "calls after failures", r.called(), "a c b")

	r.fail("a", nil)
	r.fail("c", nil)
	check.Equal(t, "the member once it has recovered", r.answerer(turnFor("one")), "a")

	r.fail("a", transient(agx.KindRateLimit, time.Hour))
	r.answerer(turnFor("one"))
	r.called()
	r.answerer(turnFor("two"))
	check.Equal(t, "calls while it cools", r.called(), "c")
	count, err := r.CountTokens(t.Context(), turnFor("two"))
	check.NoError(t, err)
	check.Equal(t, "who counts", count.Provider, "c")
}

func TestOnlyReasoningInAToolLoopKeepsAConversationOnAStandby(t *testing.T) {
	r := newPoolRig(t, withStandbys)
	reasoning := reasonedAt("b").Content[0]
	call := agx.Part{Type: agx.PartToolCall, CallID: "c1", Name: "look", Arguments: "{}"}
	after := func(parts ...agx.Part) string {
		req := turnFor("one")
		req.Messages = append(req.Messages, agx.Message{Role: agx.RoleAssistant, Content: parts}, agx.User("Go on"))
		return r.answerer(req)
	}
	check.Equal(t, "after reasoning and a call", after(reasoning, call), "b")
	check.Equal(t, "after reasoning and words", after(reasoning, agx.Part{Type: agx.PartText, Text: "Yes"}), "a")
	check.Equal(t, "after a call alone", after(call), "a")
}

func TestStandbysOfNestedPools(t *testing.T) {
	r := newPoolRig(t, func(o *agx.Options) {
		o.Pools = map[string]agx.Pool{
			"inner":  {{Model: "c:m", Standby: true}, {Model: "b:m"}},
			"shared": {{Model: "inner"}, {Model: "a:m"}},
			"behind": {{Model: "inner", Standby: true}, {Model: "a:m"}},
			"twice":  {{Model: "inner"}, {Model: "c:m"}},
		}
	})
	for pool, want := range map[string]string{
		"shared": "b false, a false, c true, ", "behind": "a false, b true, c true, ", "twice": "b false, c false, ",
	} {
		targets, err := r.Targets(pool)
		check.NoError(t, err)
		got := ""
		for _, target := range targets {
			got += fmt.Sprintf("%s %t, ", target.Provider, target.Standby)
		}
		check.Equal(t, pool, got, want)

		resolved, err := r.Resolve(pool)
		check.NoError(t, err)
		check.Equal(t, "where it resolves", resolved.Provider, want[:1])
	}
}
