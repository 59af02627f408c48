package workflow

import (
	"context"
	"fmt"

	"github.com/agx-framework/agx"
	"github.com/agx-framework/agx/agent"
	"github.com/agx-framework/agx/internal/errs"
	"github.com/agx-framework/agx/internal/flow"
)

// Workflow is a function from In to Out whose runs are durable. It is safe for concurrent use once it is in a Runner.
//
// A run's prompt is its input, and its answer is its result. Each is plain text if its type is string, and JSON as
// from encoding/json otherwise. So any program that can start a team's run can start a workflow's.
type Workflow[In, Out any] struct {
	team    *agent.Team
	program *flow.Program
}

// Define makes a workflow. Its name is 1 to 64 letters, digits, '_' and '-', and is how a Runner finds it again.
// In must have a schema, as from agx.SchemaFor, which each input is checked against. agent.NewRunner reports either
// fault.
//
// If fn returns an error, its run fails with agent.ReasonWorkflow.
func Define[In, Out any](name string, fn func(*Run, In) (Out, error)) *Workflow[In, Out] {
	program := &flow.Program{Check: checkInput[In]}
	if !isText[In]() {
		program.Schema, program.Fault = agx.SchemaFor[In]()
	}
	program.Run = func(b *flow.Branch, input agx.Part) (agx.Part, error) {
		in, err := decodePart[In](input)
		if err != nil {
			b.FailInput(err)
		}
		out, err := fn(&Run{branch: b}, in)
		if err != nil {
			return agx.Part{}, err
		}
		return resultPart(out)
	}

	team := &agent.Team{Name: name}
	flow.Bind(team, program)
	return &Workflow[In, Out]{team: team, program: program}
}

// Version sets any word that you change with the code, and returns the workflow. During a deploy, a run then stays with
// the workers that have its version while there are any. Call it before the workflow is used.
func (wf *Workflow[In, Out]) Version(version string) *Workflow[In, Out] {
	wf.program.Version = version
	return wf
}

// Team returns the workflow as a team, for agent.Options.Teams. It is the same one each time. Set its Limits before it
// is used, and no other field. By default a workflow has no limit on steps, and runs 64 at once.
func (wf *Workflow[In, Out]) Team() *agent.Team { return wf.team }

// Tool returns a new tool with the workflow's name, for an agent. In must be a struct or a string. The workflow runs
// within the agent's run, and its result or its error goes to the model.
func (wf *Workflow[In, Out]) Tool(description string) *agent.Tool {
	return &agent.Tool{Name: wf.team.Name, Description: description, Team: wf.team}
}

// Run is agent.Runner.Run with a typed input. Of opts, Team and Prompt must be empty, and there can be no Conversation.
// It waits through the run's sleeps, and returns when that has ended or waits for a person or a signal.
func (wf *Workflow[In, Out]) Run(ctx context.Context, r *agent.Runner, in In, opts agent.Input) (*agent.Run, error) {
	input, err := wf.input(in, opts)
	if err != nil {
		return nil, err
	}
	return r.Run(ctx, input)
}

// Start is like [Workflow.Run], but leaves the run to the workers, as agent.Runner.Start does.
func (wf *Workflow[In, Out]) Start(ctx context.Context, r *agent.Runner, in In, opts agent.Input) (*agent.Run, error) {
	input, err := wf.input(in, opts)
	if err != nil {
		return nil, err
	}
	return r.Start(ctx, input)
}

func (wf *Workflow[In, Out]) input(in In, opts agent.Input) (agent.Input, error) {
	if opts.Team != "" || opts.Prompt != "" {
		return opts, errs.Invalid("prompt", "the workflow and its input take the place of a team and a prompt")
	}
	prompt, err := encodeInput(in)
	if err != nil {
		return opts, errs.Invalid("prompt", "the input cannot be stored: %v", err)
	}
	opts.Team = wf.team.Name
	opts.Prompt = prompt
	return opts, nil
}

// Result returns what a run of the workflow returned. It fails with agent.ErrUnfinished unless the run is completed.
func (wf *Workflow[In, Out]) Result(run *agent.Run) (Out, error) {
	var zero Out
	switch {
	case run == nil:
		return zero, agent.ErrUnfinished
	case run.Team != wf.team.Name:
		return zero, errs.Invalid("team", "the run is one of %s, and not of %s", run.Team, wf.team.Name)
	case run.Status != agent.StatusCompleted:
		return zero, fmt.Errorf("%w: it is %s", agent.ErrUnfinished, run.Status)
	}
	out, err := decodeMessage[Out](run.Answer)
	if err != nil {
		return zero, fmt.Errorf("the run's result does not fit: %w", err)
	}
	return out, nil
}
