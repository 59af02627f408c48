package workflow

import (
	"errors"

	"github.com/agx-framework/agx/agent"
	"github.com/agx-framework/agx/internal/flow"
)

// Team gives a team a task, as a step, and returns its answer. That is JSON if the agent has an Output.
//
// The team works within this run, as one that is an agent's tool does, and need not be one of the runner's. So each of
// its own steps is durable, and its approvals are the run's. Of the input it takes Prompt and Files, Values over the
// run's, and Limits over the team's. It has 50 steps by default. A team that reaches a limit of its own, or whose
// guards refuse the task, gives a [*StepError].
func Team(w *Run, name string, team *agent.Team, in agent.Input, opts ...Option) (string, error) {
	isForRun := in.Team != "" || in.Conversation != "" || in.IdempotencyKey != "" || in.Metadata != nil
	switch {
	case team == nil:
		w.branch.Fail(name, errors.New("its team is nil"))
	case isForRun || in.OnEvent != nil:
		w.branch.Fail(name, errors.New("a team's input here has only Prompt, Files, Values and Limits"))
	}

	task := &flow.Task{Team: team, Prompt: in.Prompt, Values: in.Values, Limits: flow.Limits(in.Limits)}
	task.Files = buffered(in.Files...)
	step := &flow.Step{Kind: flow.KindTeam, Task: task}
	if flow.ProgramOf(team) != nil {
		step.Kind = flow.KindWorkflow
		return take(w, name, step, opts, textOfResult)
	}
	return take(w, name, step, opts, decodeMessage[string])
}

// Child runs another workflow as a step, within this run, and returns its result. Its steps have ids that begin with
// this step's, and its error comes back as a [*StepError]. Workflows may be nested 32 deep. To give a child files,
// values or limits, pass its [Workflow.Team] to [Team].
func Child[In, Out any](w *Run, name string, child *Workflow[In, Out], in In, opts ...Option) (Out, error) {
	if child == nil {
		w.branch.Fail(name, errors.New("its workflow is nil"))
	}
	input, err := encodeInput(in)
	if err != nil {
		w.branch.Fail(name, err)
	}
	step := &flow.Step{Kind: flow.KindWorkflow, Task: &flow.Task{Team: child.team, Prompt: input}}
	return take(w, name, step, opts, decode[Out])
}
