package workflow_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/agx-framework/agx"
	"github.com/agx-framework/agx/agent"
	"github.com/agx-framework/agx/internal/check"
	"github.com/agx-framework/agx/store"
	"github.com/agx-framework/agx/workflow"
)

type claim struct {
	Employee string   `json:"employee"`
	Cents    int      `json:"cents"`
	Tags     []string `json:"tags"`
}

func TestAWorkflowHasTypedInputAndResult(t *testing.T) {
	r := newRig(t)
	double := workflow.Define("double", func(w *workflow.Run, in claim) (claim, error) {
		return workflow.Step(w, "double", func(ctx context.Context) (claim, error) {
			in.Cents *= 2
			in.Tags = []string{w.Value("team"), w.Owner(), strings.TrimPrefix(agent.CallFrom(ctx).IdempotencyKey, w.ID())}
			return in, nil
		})
	})
	r.options.Client = nil
	r.deploy(double.Team())

	in := agent.Input{Values: map[string]string{"team": "<sales>"}}
	run := r.expect(agent.StatusCompleted)(double.Run(r.ctx, r.As("ada"), claim{Employee: "e1", Cents: 21}, in))
	got, err := double.Result(r.get(run.ID))
	check.NoError(t, err)
	check.Equal(t, "result", got, claim{Employee: "e1", Cents: 42, Tags: []string{"<sales>", "ada", ":double"}})
	check.Equal(t, "steps", run.Steps, 1)

	var decoded claim
	check.NoError(t, run.Decode(&decoded))
	check.Equal(t, "decoded", decoded, got)
	for _, ev := range r.journal(run.ID) {
		text, err := json.Marshal(ev)
		check.NoError(t, err)
		var back agent.Event
		check.NoError(t, json.Unmarshal(text, &back))
		again, _ := json.Marshal(back)
		check.Equal(t, "an event that was read back", string(again), string(text))
	}
}

func TestInputThatDoesNotFitStartsNoRun(t *testing.T) {
	r := newRig(t)
	r.deploy(workflow.Define("pay", func(*workflow.Run, claim) (string, error) { return "", nil }).Team())
	for prompt, want := range map[string]string{
		`pay me`:                      "not JSON",
		`{"employee":"e1","tags":[]}`: "cents",
		`{"employee":"e1","cents":1,"tags":[],"cent":2}`:   "cent",
		`{"employee":"e1","cents":1e30,"tags":[]}`:         "cents",
		`{"employee":"e1","cents":1,"cents":2,"tags":[]}`:  "twice",
		`{"employee":"e1","cents":1,"tags":[]} and a rest`: "not JSON",
	} {
		_, err := r.Run(r.ctx, agent.Input{Prompt: prompt})
		check.ErrorIs(t, err, agx.KindInvalidInput)
		check.Contains(t, fmt.Sprint(err), want)
	}
	runs, err := r.List(r.ctx, agent.Filter{})
	check.NoError(t, err)
	check.Equal(t, "runs", len(runs), 0)
}

func TestTextAndFilesComeThroughAsTheyAre(t *testing.T) {
	r := newRig(t)
	echo := workflow.Define("echo", func(w *workflow.Run, in string) (string, error) {
		_, _ = workflow.Await[bool](w, "restart", 0)
		part, err := w.Files()[0].Part()
		return in + "|" + part.Name, err
	})
	r.deploy(echo.Team())
	for _, in := range []string{"", " \"quoted\"\n"} {
		files := []agx.File{{Data: []byte("a,b\n"), Name: "rows.csv"}}
		run := r.expect(agent.StatusWaiting)(echo.Run(r.ctx, r.Runner, in, agent.Input{Files: files}))
		r.decide(run.ID, agent.Decision{Action: agent.Approve})
		check.Equal(t, "answer", r.resume(run.ID, agent.StatusCompleted).Answer, in+"|rows.csv")
	}
}

func TestABadDefinitionIsRefusedByTheRunner(t *testing.T) {
	r := newRig(t)
	for want, team := range map[string]*agent.Team{
		"1 to 64":  workflow.Define("no spaces", func(*workflow.Run, string) (string, error) { return "", nil }).Team(),
		"chan int": workflow.Define("job", func(*workflow.Run, chan int) (string, error) { return "", nil }).Team(),
	} {
		_, err := agent.NewRunner(agent.Options{Store: r.options.Store, Teams: []*agent.Team{team}})
		check.Contains(t, fmt.Sprint(err), want)
	}
}

func TestAStepsErrorIsStoredAndIsTheSameOnEveryPass(t *testing.T) {
	r := newRig(t)
	t.Setenv("BANK_API_KEY", "sk-0123456789abcdefghij")
	var seen []string
	run := r.run(agent.StatusWaiting, func(w *workflow.Run) (string, error) {
		_, err := workflow.Step(w, "pay", func(context.Context) (int, error) {
			r.effects.add("pay")
			return 0, errors.New("the bank refused sk-0123456789abcdefghij")
		})
		seen = append(seen, fmt.Sprintf("%#v", err))
		_, _ = workflow.Await[bool](w, "restart", 0)
		return "", err
	})
	r.decide(run.ID, agent.Decision{Action: agent.Approve})
	run = r.resume(run.ID, agent.StatusFailed)

	check.Equal(t, "reason", run.Reason, agent.ReasonWorkflow)
	check.Contains(t, run.Detail, `step "pay": the bank refused`)
	check.Lacks(t, run.Detail+seen[0], "0123456789")
	check.Equal(t, "the second pass", seen[1], seen[0])
	r.wantEffects("pay")
}

func TestASecretIsMaskedOnlyInTheStringsOfAResult(t *testing.T) {
	r := newRig(t)
	t.Setenv("BANK_API_KEY", "123456789012")
	run := r.run(agent.StatusCompleted, func(w *workflow.Run) (string, error) {
		got, err := workflow.Step(w, "read", func(context.Context) (claim, error) {
			return claim{Employee: `"123456789012"`, Cents: 123456789012}, nil
		})
		return fmt.Sprint(strings.Contains(got.Employee, "1234"), got.Cents == 123456789012), err
	})
	check.Equal(t, "in the string, and in the number", run.Answer, "false true")
	check.Equal(t, "detail", r.journal(run.ID)[3].Detail, "a secret in its result was masked")
}

func TestAResultThatMaskingSpoilsWaitsForAPerson(t *testing.T) {
	t.Setenv("BANK_API_KEY", "sk-0123456789abcdefghij")
	run := newRig(t).run(agent.StatusWaiting, func(w *workflow.Run) (string, error) {
		_, err := workflow.Step(w, "log", func(context.Context) ([]byte, error) { return []byte("sk-0123456789abcdefghij"), nil })
		return "", err
	})
	check.Contains(t, run.Waiting[0].Detail, "once a secret is masked")
}

func TestAFatalErrorLeavesTheStepToRunAgain(t *testing.T) {
	r := newRig(t)
	run := r.run(agent.StatusFailed, func(w *workflow.Run) (string, error) {
		return workflow.Step(w, "pay", func(context.Context) (string, error) {
			if r.effects.add("pay") == 1 {
				return "", fmt.Errorf("%w: no credentials", agent.ErrFatal)
			}
			return "paid", nil
		})
	})
	check.Equal(t, "reason", run.Reason, agent.ReasonTool)
	check.Contains(t, run.Detail, `step "pay"`, "no credentials")
	check.Equal(t, "answer", r.resume(run.ID, agent.StatusCompleted).Answer, "paid")
}

func TestAnUnknownOutcomeWaitsForAPerson(t *testing.T) {
	attempts := map[string]func(context.Context) (float64, error){
		"says so":   func(context.Context) (float64, error) { return 0, agent.ErrUnknownOutcome },
		"panics":    func(context.Context) (float64, error) { panic("boom") },
		"not JSON":  func(context.Context) (float64, error) { return math.NaN(), nil },
		"times out": func(ctx context.Context) (float64, error) { <-ctx.Done(); return 0, ctx.Err() },
	}
	for name, attempt := range attempts {
		t.Run(name, func(t *testing.T) {
			r := newRig(t)
			run := r.run(agent.StatusWaiting, func(w *workflow.Run) (string, error) {
				retry := workflow.Retry(workflow.RetryPolicy{})
				paid, err := workflow.Step(w, "pay", attempt, workflow.Timeout(100*time.Millisecond), retry, workflow.Show(7))
				return fmt.Sprint(paid), err
			})
			check.Equal(t, "waits for", run.Waiting[0].WaitsFor, agent.WaitOutcome)
			check.Equal(t, "shown", string(run.Waiting[0].Arguments), `{"value":7}`)

			r.decide(run.ID, agent.Decision{Call: "pay", Action: agent.Retry})
			check.Equal(t, "asked again", waitingIDs(r.resume(run.ID, agent.StatusWaiting)), []string{"pay/again"})
			check.ErrorIs(t, errorOf(r.Decide(r.ctx, run.ID, agent.Decision{Call: "pay", Action: agent.Retry})), store.ErrConflict)
			check.ErrorIs(t, errorOf(r.Decide(r.ctx, run.ID, agent.Decision{Action: agent.Supply, Text: "yes"})), agx.KindInvalidInput)

			r.decide(run.ID, agent.Decision{Action: agent.Supply, Text: "12.5"})
			check.Equal(t, "answer", r.resume(run.ID, agent.StatusCompleted).Answer, "12.5")
		})
	}
}

func TestARetryPolicyWaitsLongerEachTimeAndThenGivesUp(t *testing.T) {
	errBusy := errors.New("busy")
	cases := []struct {
		name      string
		policy    workflow.RetryPolicy
		failures  int
		wantWaits []time.Duration
		want      string
	}{
		{name: "succeeds", policy: workflow.RetryPolicy{Wait: time.Minute}, failures: 2, wantWaits: []time.Duration{time.Minute, 2 * time.Minute}, want: "done"},
		{
			name: "gives up", policy: workflow.RetryPolicy{Attempts: 4, Wait: day, MaxWait: 3 * day}, failures: 9,
			wantWaits: []time.Duration{day, 2 * day, 3 * day}, want: `step "fetch": busy`,
		},
		{name: "not worth it", policy: workflow.RetryPolicy{If: func(err error) bool { return !errors.Is(err, errBusy) }}, failures: 1, want: `step "fetch": busy`},
	}
	for _, c := range cases {
		t.Run(c.name, func(t *testing.T) {
			r := newRig(t)
			var times []time.Time
			run := r.run(agent.StatusCompleted, func(w *workflow.Run) (string, error) {
				return words(workflow.Step(w, "fetch", func(context.Context) (string, error) {
					times = append(times, r.clock.Now())
					if len(times) <= c.failures {
						return "", errBusy
					}
					return "done", nil
				}, workflow.Retry(c.policy)))
			})
			var waits []time.Duration
			for i := 1; i < len(times); i++ {
				waits = append(waits, times[i].Sub(times[i-1]).Round(time.Minute))
			}
			check.Equal(t, "waits", waits, c.wantWaits)
			check.Equal(t, "answer", run.Answer, c.want)
		})
	}
}

func TestARepeatableStepIsRetriedAfterAPanic(t *testing.T) {
	r := newRig(t)
	run := r.run(agent.StatusCompleted, func(w *workflow.Run) (string, error) {
		return workflow.Step(w, "look", func(context.Context) (string, error) {
			if r.effects.add("look") == 1 {
				panic("boom")
			}
			return "found", nil
		}, workflow.Repeatable(), workflow.Retry(workflow.RetryPolicy{}))
	})
	check.Equal(t, "answer and detail", run.Answer+run.Detail, "found")
}

func TestAStepMayAskTheUser(t *testing.T) {
	r := newRig(t)
	run := r.run(agent.StatusWaiting, func(w *workflow.Run) (string, error) {
		return workflow.Step(w, "clarify", func(ctx context.Context) (string, error) { return agent.Ask(ctx, "Which card?") })
	})
	check.ErrorIs(t, errorOf(r.Send(r.ctx, run.ID, agent.Message{Text: "Hello."})), store.ErrConflict)
	r.decide(run.ID, agent.Decision{Action: agent.Answer, Text: "The blue one."})
	check.Equal(t, "answer", r.resume(run.ID, agent.StatusCompleted).Answer, "The blue one.")
}

func TestMisuseStopsTheRunAndNamesTheStep(t *testing.T) {
	nothing := func(context.Context) (string, error) { return "", nil }
	cases := map[string]body{
		`step "a": the name is used twice`: func(w *workflow.Run) (string, error) {
			_, _ = workflow.Step(w, "a", nothing)
			return workflow.Step(w, "a", nothing)
		},
		`step "a/b": a name is`: func(w *workflow.Run) (string, error) { return workflow.Step(w, "a/b", nothing) },
		`its workflow.Run is in use`: func(w *workflow.Run) (string, error) {
			return workflow.Step(w, "outer", func(context.Context) (string, error) { return workflow.Step(w, "inner", nothing) })
		},
		`is in use: a step`: func(w *workflow.Run) (string, error) {
			other := workflow.Go(w, func(w *workflow.Run) (string, error) { return workflow.Await[string](w, "never", 0) })
			return workflow.Step(w, "outer", func(context.Context) (string, error) { return other.Wait(w) })
		},
		`step "ask": only workflow.Step`: func(w *workflow.Run) (string, error) {
			return workflow.Await[string](w, "ask", 0, workflow.Repeatable())
		},
		`step "all": a map's limit`: func(w *workflow.Run) (string, error) {
			_, err := workflow.Map(w, "all", []int{1}, 0, func(*workflow.Run, int) (int, error) { return 0, nil })
			return "", err
		},
		`step "team": invalid input: agents`: func(w *workflow.Run) (string, error) {
			return workflow.Team(w, "team", &agent.Team{}, agent.Input{Prompt: "Go."})
		},
	}
	for want, fn := range cases {
		run := newRig(t).run(agent.StatusStopped, fn)
		check.Equal(t, "reason", run.Reason, agent.ReasonStep)
		check.Contains(t, run.Detail, want)
	}
}

func TestAPanicInTheFunctionFailsOnlyItsRun(t *testing.T) {
	run := newRig(t).run(agent.StatusFailed, func(w *workflow.Run) (string, error) {
		return workflow.Go(w, func(*workflow.Run) (string, error) { panic("boom") }).Wait(w)
	})
	check.Equal(t, "reason and detail", string(run.Reason)+" "+run.Detail, "panic job: panic: boom")
}

func TestASlowFunctionIsWaitedFor(t *testing.T) {
	r := newRig(t)
	stored := make(chan struct{})
	r.deploy(define(func(w *workflow.Run) (string, error) {
		_, _ = r.act(w, "first")
		<-stored // the driver must commit without it
		return r.act(w, "second")
	}).Team())
	onEvent := func(ev agent.Event) {
		if ev.Name == agent.ToolFinished && ev.Step == "first" {
			close(stored)
		}
	}
	r.expect(agent.StatusCompleted)(r.Run(r.ctx, agent.Input{OnEvent: onEvent}))
	r.wantEffects("first", "second")
}

func TestTheLimitOnStepsStopsALoopResumably(t *testing.T) {
	r := newRig(t)
	r.deploy(define(func(w *workflow.Run) (string, error) {
		for i := range 60 {
			_, _ = r.act(w, strconv.Itoa(i))
		}
		return "done", nil
	}).Team())
	run := r.expect(agent.StatusStopped)(r.Run(r.ctx, agent.Input{Limits: agent.Limits{Steps: 5}}))
	check.Equal(t, "effects", len(r.effects.sorted()), 5)

	r.expect(agent.StatusCompleted)(r.Resume(r.ctx, run.ID, agent.ResumeOptions{Limits: agent.Limits{Steps: 60}}))
	check.Equal(t, "effects", len(r.effects.sorted()), 60)
	check.Equal(t, "steps with no limit", r.expect(agent.StatusCompleted)(r.Run(r.ctx, agent.Input{})).Steps, 60)
}

func TestTheFunctionRunsOncePerProcessHoweverManySteps(t *testing.T) {
	r := newRig(t, says("a"), says("b"), says("c"))
	run := r.run(agent.StatusCompleted, func(w *workflow.Run) (string, error) {
		r.effects.add("pass")
		for i := range 3 {
			_, _ = workflow.Step(w, strconv.Itoa(i), func(ctx context.Context) (*agx.Response, error) {
				return agent.ClientFrom(ctx).Do(ctx, asking("Hello."))
			})
		}
		return "", nil
	})
	r.wantEffects("pass")
	check.Equal(t, "calls", run.Totals.Calls, 3)
}
