package agent_test

import (
	"context"
	"fmt"
	"iter"
	"testing"

	"github.com/agx-framework/agx"
	"github.com/agx-framework/agx/agent"
	"github.com/agx-framework/agx/internal/check"
	"github.com/agx-framework/agx/internal/storage"
)

// tireless is a model that always asks for another sum. Unlike a script, it keeps no requests.
type tireless struct{}

func (tireless) Model(string) agx.ModelInfo { return agx.ModelInfo{} }

func (tireless) Send(_ context.Context, req *agx.Request) iter.Seq2[agx.Event, error] {
	return func(yield func(agx.Event, error) bool) {
		call := callPart("add", fmt.Sprint("call_", len(req.Messages)))
		call.Arguments = fmt.Sprintf(`{"a":%d,"b":1}`, len(req.Messages))
		res := replyOf("", "", call).Response
		res.Usage = agx.Usage{InputTokens: 10, OutputTokens: 5}
		yield(agx.Event{Name: agx.StreamCompleted, Response: res}, nil)
	}
}

func stoppedAfter(t testing.TB, steps int) (*rig, *agent.Run) {
	client, err := agx.NewClient(agx.Options{Providers: map[string]agx.Provider{"tireless": tireless{}}, DefaultModel: "tireless"})
	check.NoError(t, err)
	team := solo(adder())
	team.Limits.Steps = steps
	r := newRig(t, agent.Options{Client: client, Teams: []*agent.Team{team}})
	r.exec("PRAGMA synchronous = OFF") // the disk's speed is not what is measured
	run := r.run(agent.StatusStopped)
	check.Equal(t, "steps", run.Steps, steps)
	return r, run
}

func TestSpaceGrowsInLineWithSteps(t *testing.T) {
	measure := func(steps int) (journal, all float64) {
		r, _ := stoppedAfter(t, steps)
		check.NoError(t, storage.Of(r.Store()).Pool().QueryRow(`SELECT (SELECT sum(length(body)) FROM agx_entries),
			(SELECT sum(length(body)) FROM agx_calls) + (SELECT sum(length(body)) FROM agx_messages) + (SELECT coalesce(sum(length(data)), 0) FROM agx_blobs)`,
		).Scan(&journal, &all))
		t.Logf("%d steps: %.0f bytes of journal, %.0f with the calls and the messages", steps, journal, journal+all)
		return journal, journal + all
	}
	shortJournal, shortAll := measure(100)
	longJournal, longAll := measure(1000)
	if ratio := max(longJournal/shortJournal, longAll/shortAll); ratio > 10.5 {
		t.Errorf("ten times the steps take %.1f times the space", ratio)
	}
}

// BenchmarkResume reads a run's journal, takes its lease, and stops again at the step limit.
func BenchmarkResume(b *testing.B) {
	for _, steps := range []int{100, 1000} {
		b.Run(fmt.Sprint(steps, " steps"), func(b *testing.B) {
			r, run := stoppedAfter(b, steps)
			for b.Loop() {
				r.resume(run.ID, agent.StatusStopped)
				b.StopTimer()
				r.exec(fmt.Sprint("DELETE FROM agx_entries WHERE number > ", run.Sequence))
				r.exec(fmt.Sprint("UPDATE agx_runs SET length = ", run.Sequence))
				b.StartTimer()
			}
		})
	}
}
