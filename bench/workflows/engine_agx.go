package main

import (
	"context"

	"github.com/agx-framework/agx/agent"
	"github.com/agx-framework/agx/agxtest"
	"github.com/agx-framework/agx/store/auto"
	"github.com/agx-framework/agx/workflow"
)

// agxChain has steps as they are by default: not repeatable, so that each one's start is durable too.
var agxChain = workflow.Define("chain", func(w *workflow.Run, steps int) (last tally, err error) {
	for i := range steps {
		last, err = workflow.Step(w, stepName(i), func(context.Context) (tally, error) { return last.next(), nil })
		if err != nil {
			return tally{}, err
		}
	}
	return last, nil
})

type agxEngine struct{ runner *agent.Runner }

func openAGX(ctx context.Context, url string) (agxEngine, error) {
	runner, err := openRunner(ctx, url, agxChain.Team())
	return agxEngine{runner}, err
}

// openRunner returns a runner whose store the caller closes.
func openRunner(ctx context.Context, address string, team *agent.Team) (*agent.Runner, error) {
	st, err := auto.Open(ctx, address)
	if err != nil {
		return nil, err
	}
	runner, err := agent.NewRunner(agent.Options{Client: agxtest.Script().Client(), Store: st, Teams: []*agent.Team{team}})
	if err != nil {
		st.Close()
	}
	return runner, err
}

func (e agxEngine) close() { e.runner.Store().Close() }

func (e agxEngine) run(ctx context.Context, steps int) (string, tally, error) {
	run, err := agxChain.Run(ctx, e.runner, steps, agent.Input{})
	if err != nil {
		return "", tally{}, err
	}
	last, err := agxChain.Result(run)
	return run.ID, last, err
}

func (e agxEngine) storedSteps(ctx context.Context, id string) (stored int, err error) {
	for ev, err := range e.runner.Events(ctx, id, 0) {
		if err != nil {
			return 0, err
		}
		if ev.Name == agent.ToolFinished {
			stored++
		}
	}
	return stored, nil
}
