package workflow_test

import (
	"context"
	"errors"
	"testing"
	"time"

	"github.com/agx-framework/agx/agent"
	"github.com/agx-framework/agx/agxtest"
	"github.com/agx-framework/agx/internal/check"
	"github.com/agx-framework/agx/internal/testkit/stores"
	"github.com/agx-framework/agx/store"
	"github.com/agx-framework/agx/workflow"
)

func TestARetriedStepDoesNotGetItsCachedReply(t *testing.T) {
	type dated struct {
		Day time.Time `json:"day"`
	}
	picky := func(ctx context.Context) (string, error) {
		res, err := agent.ClientFrom(ctx).Do(ctx, asking("Pick."))
		if err != nil || res.Text() == "bad" {
			return "", errors.Join(err, errors.New("that will not do"))
		}
		return res.Text(), nil
	}
	team := define(func(w *workflow.Run) (string, error) {
		retry := workflow.Retry(workflow.RetryPolicy{Attempts: 2, Wait: time.Millisecond})
		if _, err := workflow.Extract[dated](w, "read", asking("When?"), retry); err != nil {
			return "", err
		}
		return workflow.Step(w, "pick", picky, retry)
	}).Team()

	st := stores.Open(t, stores.Address(t, "sqlite"))
	script := agxtest.Script(says(`{"day":"soon"}`), says(`{"day":"2026-12-01T00:00:00Z"}`), says("bad"), says("good"))
	client := script.Client().With(st.ReplyCache(store.ReplyCacheOptions{}))
	runner, err := agent.NewRunner(agent.Options{Client: client, Store: st, Teams: []*agent.Team{team}})
	check.NoError(t, err)
	run, err := runner.Run(t.Context(), agent.Input{Prompt: "{}"})
	check.NoError(t, err)
	check.Contains(t, run.Answer, "good")
}
