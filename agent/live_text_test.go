package agent_test

import (
	"context"
	"strings"
	"sync"
	"testing"

	"github.com/agx-framework/agx"
	"github.com/agx-framework/agx/agent"
	"github.com/agx-framework/agx/internal/check"
)

func TestAFollowerGetsTheLastWordsOfLiveText(t *testing.T) {
	reply := strings.Repeat("every word counts ", 300)
	for name, addedByHook := range map[string]string{"all were streamed": "", "some never came": "and these"} {
		t.Run(name, func(t *testing.T) {
			following := make(chan struct{})
			r := scripted(t, solo(), says(reply)).hooked(agent.Hooks{
				AfterModel: func(_ context.Context, _ agent.Step, res *agx.Response) error {
					<-following
					res.Messages[0].Content[0].Text += addedByHook
					return nil
				},
			})
			id := r.start()

			var worker sync.WaitGroup
			defer worker.Wait()
			var live strings.Builder
			seen := sync.OnceFunc(func() { close(following) })
			for ev, err := range r.Events(t.Context(), id, 0) {
				check.NoError(t, err)
				if ev.Name == agent.RunStarted {
					worker.Go(func() { _, _ = r.work(id) })
				}
				if ev.Live {
					seen()
				}
				if ev.Name == agx.TextDelta {
					live.WriteString(ev.Part.Text)
				}
			}
			check.Equal(t, "the live text", live.String(), reply+addedByHook)
		})
	}
}
