package agent_test

import (
	"context"
	"errors"
	"slices"
	"testing"

	"github.com/agx-framework/agx"
	"github.com/agx-framework/agx/agent"
	"github.com/agx-framework/agx/agxtest"
	"github.com/agx-framework/agx/internal/check"
	"github.com/agx-framework/agx/store"
)

func caching(t *testing.T, team *agent.Team, replies ...agxtest.Reply) *rig {
	r := scripted(t, team, replies...)
	return r.with(func(o *agent.Options) { o.Client = o.Client.With(o.Store.ReplyCache(store.ReplyCacheOptions{})) })
}

func TestARunFromTheReplyCache(t *testing.T) {
	tool, runs := counted("look")
	r := caching(t, solo(tool), calling("look"), says("Seen."), says("Not seen."))
	first := r.run(agent.StatusCompleted)

	dollar, _ := agx.ParseUSD("1")
	r.script.Info.Price = &agx.Price{}
	again := r.expect(agent.StatusCompleted)(r.Run(t.Context(), agent.Input{Prompt: first.Title, Limits: agent.Limits{USD: dollar}}))
	check.Equal(t, "answer", again.Answer, "Seen.")
	check.Equal(t, "totals", again.Totals, store.Totals{Calls: 2})
	check.Equal(t, "runs of the tool", runs.Load(), 2)

	anothers := r.expect(agent.StatusCompleted)(r.As("ann").Run(t.Context(), agent.Input{Prompt: first.Title}))
	check.Equal(t, "another owner's answer", anothers.Answer, "Not seen.")

	check.NoError(t, r.Store().Delete(t.Context(), first.Conversation))
	r.script.For("", says("Anew."))
	check.Equal(t, "the answer after deleting", r.run(agent.StatusCompleted).Answer, "Anew.")
}

func TestARunDoesNotGetARefusedReplyAgain(t *testing.T) {
	team := solo()
	team.OutputGuards = []agent.Guard{func(_ context.Context, _ agent.Step, m agx.Message) error {
		if m.Text() == "Rude." {
			return errors.New("it is rude")
		}
		return nil
	}}
	r := caching(t, team, says("Rude."), says("<think>Hm.</think>"), says("Polite."), says("Kind."))
	r.run(agent.StatusStopped)
	check.Equal(t, "the answer after an empty turn", r.run(agent.StatusCompleted).Answer, "Polite.")
}

func TestAToolThatFailsDoesNotGetItsReplyAgain(t *testing.T) {
	var got []string
	picky := toolOf("picky", func(ctx context.Context) (string, error) {
		res, err := agent.ClientFrom(ctx).Do(ctx, &agx.Request{Messages: []agx.Message{agx.User("Pick.")}})
		if err != nil {
			return "", err
		}
		got = append(got, res.Text())
		if res.Text() == "bad" {
			return "", errors.New("that will not do")
		}
		return "ok", nil
	})
	pick := calling("picky")
	caching(t, solo(picky), pick, says("bad"), pick, says("good"), pick, says("Done.")).run(agent.StatusCompleted)
	check.Equal(t, "the tool's replies", got, []string{"bad", "good", "good"})
}

func TestAHitStillTellsHowFullTheWindowIs(t *testing.T) {
	full := calling(`add {"a":100,"b":1}`)
	full.Usage = agx.Usage{InputTokens: 900, OutputTokens: 5}
	r := caching(t, solo(adder()), slices.Concat(sums(4), []agxtest.Reply{full, says("Sums are done."), says("Done.")})...)
	r.script.Info.ContextWindow = 1000
	r.run(agent.StatusCompleted)
	check.Equal(t, "totals with the summary", r.run(agent.StatusCompleted).Totals, store.Totals{Calls: 7})
}

func TestARunCanGoPastTheReplyCache(t *testing.T) {
	asking := toolOf("ask", func(ctx context.Context) (string, error) {
		_, err := agent.ClientFrom(ctx).Do(context.Background(), &agx.Request{Messages: []agx.Message{agx.User("Pick.")}})
		return "ok", err
	})
	r := caching(t, solo(asking), calling("ask"), says("a"), says("First."), calling("ask"), says("b"), says("Second."))
	first := r.run(agent.StatusCompleted)
	again := r.expect(agent.StatusCompleted)(r.Run(t.Context(), agent.Input{Prompt: first.Title, NoReplyCache: true}))
	check.Equal(t, "the answer", again.Answer, "Second.")
	check.Equal(t, "the cached answer", r.run(agent.StatusCompleted).Answer, "First.")
}
