package workflowtest

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/agx-framework/agx"
	"github.com/agx-framework/agx/agent"
	"github.com/agx-framework/agx/internal/flow"
	"github.com/agx-framework/agx/internal/secret"
)

// Report is what today's code made of a stored run. Its lists hold steps' ids, sorted.
type Report struct {
	// Next lists the steps that the code came to and that have no result. They would run, or go on waiting.
	Next []string
	// Unused lists the stored steps that it did not come to, and so did not check. They were removed or renamed, or are
	// behind a branch on a new step's result.
	Unused []string
	// Returned says that the function got to its end. Answer is then its result, as in agent.Run, or Err its error.
	Returned bool
	// Answer is empty unless the function Returned with no error.
	Answer string
	// Err is nil unless the function Returned one.
	Err error
}

// Replay runs a workflow's function against the results that a stored run has, as the next worker would. It runs no
// step and writes nothing, so the runner needs only a store, which may be read-only or filled from an export.
//
// It fails if the code would stop the run or panics, and if it gives a completed run another answer. To check the
// stored steps behind a new one, it goes on as if that had returned a zero value. A child workflow is replayed only
// while it is at work, since after that its result stands for it.
func Replay(ctx context.Context, runner *agent.Runner, workflow *agent.Team, id string) (Report, error) {
	if workflow == nil || flow.ProgramOf(workflow) == nil {
		return Report{}, errors.New("only a workflow's team can be replayed")
	}
	run, err := runner.Get(ctx, id)
	if err != nil {
		return Report{}, err
	}
	if run.Team != workflow.Name || len(run.Messages) == 0 {
		return Report{}, fmt.Errorf("run %s is one of %s, and not of %s", id, run.Team, workflow.Name)
	}
	r := replay{run: run, steps: map[string]map[string]*storedStep{}}
	if err := r.read(ctx, runner); err != nil {
		return Report{}, err
	}

	start := flow.Start{Run: run.ID, Owner: run.Owner, Message: run.Messages[0], Values: run.Values}
	end, err := r.execute(ctx, flow.ProgramOf(workflow), "", start)
	slices.Sort(r.report.Next)
	slices.Sort(r.report.Unused)
	if err != nil || end == nil {
		return r.report, err
	}
	return r.conclude(end)
}

type replay struct {
	run *agent.Run
	// steps holds those of each workflow by their paths. The outer key is the id of the step that started it, or "".
	steps  map[string]map[string]*storedStep
	report Report
}

type storedStep struct {
	id    string
	kind  flow.Kind
	items string
	// outcome is nil if it has not ended.
	outcome *flow.Outcome
	// input is a child workflow's.
	input *agx.Message
}

func (r *replay) read(ctx context.Context, runner *agent.Runner) error {
	for ev, err := range runner.Events(ctx, r.run.ID, 0) {
		if err != nil {
			return err
		}
		if ev.Step != "" {
			r.add(ev)
		}
		if ev.Sequence >= r.run.Sequence {
			break
		}
	}
	return nil
}

func (r *replay) add(ev agent.Event) {
	if r.steps[ev.Parent] == nil {
		r.steps[ev.Parent] = map[string]*storedStep{}
	}
	step := r.steps[ev.Parent][ev.Step]
	if step == nil {
		step = &storedStep{id: ev.Call, kind: flow.Kind(ev.StepKind), items: ev.ItemDigest}
		r.steps[ev.Parent][ev.Step] = step
	}

	if ev.Name == agent.TeamStarted && ev.Response != nil {
		step.input = &ev.Response.Messages[0]
	}
	if ev.Name == agent.RunWaiting { // an answer that did not fit was taken back
		step.outcome = nil
	}
	if ev.Part.Type == agx.PartToolResult && step.outcome == nil {
		step.outcome = &flow.Outcome{
			Kind:    step.kind,
			Output:  ev.Part.Output,
			Failed:  ev.Part.IsError,
			Error:   ev.Error,
			Expired: ev.Reason == agent.ReasonExpired,
		}
	}
}

// execute runs one workflow's function as far as it gets. The End is nil if it is blocked on a step.
func (r *replay) execute(
	ctx context.Context, program *flow.Program, parent string, start flow.Start,
) (*flow.End, error) {
	steps := r.steps[parent]
	start.Outcomes = map[string]flow.Outcome{}
	start.Items = flow.Items{}
	for path, step := range steps {
		start.Items.Add(path, step.items)
		if step.outcome != nil {
			start.Outcomes[path] = *step.outcome
		}
	}
	x := flow.Execute(program, start)
	defer x.Stop()

	asked, end, err := settle(ctx, x)
	later := asked
	if err == nil && end == nil {
		later, err = lookAhead(ctx, x, asked, steps)
	}
	if err != nil {
		return nil, err
	}
	for path, step := range steps {
		if !x.Reached(path) {
			r.report.Unused = append(r.report.Unused, step.id)
		}
	}
	if end != nil {
		return end, nil
	}

	for _, step := range asked {
		r.report.Next = append(r.report.Next, start.Prefix+step.Path)
	}
	for _, step := range later {
		if err := r.goOnWith(ctx, step, steps[step.Path], start); err != nil {
			return nil, err
		}
	}
	return nil, nil
}

// lookAhead takes an execution past its new steps, for as long as there are stored ones that it has not come to. It
// returns the steps that were asked for, and the stored ones that it has come to since and that have not ended.
// Only a fault of a stored step counts there, since any other may come of a zero value.
func lookAhead(
	ctx context.Context, x *flow.Execution, asked []*flow.Step, stored map[string]*storedStep,
) ([]*flow.Step, error) {
	const mostRounds = 1000 // a loop may never end on zero values
	found := slices.Clone(asked)
	paths := slices.Collect(maps.Keys(stored))
	for range mostRounds {
		paths = slices.DeleteFunc(paths, x.Reached)
		if len(paths) == 0 || len(asked) == 0 {
			break
		}
		for _, step := range asked {
			if stored[step.Path] == nil {
				x.Settle(step.Path, flow.Outcome{Kind: step.Kind, Assumed: true})
			}
		}

		var end *flow.End
		asked, end, _ = settle(ctx, x)
		if end != nil && (end.Misfit != nil || errors.Is(end.Fault, flow.ErrKindChanged)) {
			return nil, end.Fault
		}
		if end != nil {
			break
		}
		for _, step := range asked {
			if stored[step.Path] != nil {
				found = append(found, step)
			}
		}
	}
	return found, ctx.Err()
}

// settle waits until an execution is quiet, and fails if it has ended in a fault.
func settle(ctx context.Context, x *flow.Execution) (asked []*flow.Step, _ *flow.End, _ error) {
	const checkEvery = 50 * time.Millisecond
	for ctx.Err() == nil {
		progress := x.Progress(checkEvery)
		asked = append(asked, progress.Asked...)
		switch end := progress.End; {
		case end != nil && end.Panic != nil:
			return nil, end, fmt.Errorf("panic: %s\n%s", end.Panic.Value, end.Panic.Stack)
		case end != nil:
			return asked, end, end.Fault
		case progress.Quiet:
			return asked, nil, nil
		}
	}
	return nil, nil, ctx.Err()
}

// goOnWith checks a step that has no outcome, and replays it if it is a child at work. Stored is nil for a new one.
func (r *replay) goOnWith(ctx context.Context, step *flow.Step, stored *storedStep, outer flow.Start) error {
	if step.Task != nil {
		if err := step.Task.Team.(*agent.Team).Validate(); err != nil {
			return flow.StepFault(outer.Prefix+step.Path, err)
		}
	}
	switch {
	case stored == nil:
		return nil
	case stored.kind != step.Kind:
		return flow.StepFault(stored.id, flow.KindChanged(stored.kind, step.Kind))
	case step.Kind != flow.KindWorkflow || stored.input == nil:
		return nil
	}

	start := flow.Start{Run: outer.Run, Owner: outer.Owner, Prefix: stored.id + "/", Message: *stored.input}
	start.Values = flow.Overlay(outer.Values, step.Task.Values)
	_, err := r.execute(ctx, flow.ProgramOf(step.Task.Team), stored.id, start)
	return err
}

func (r *replay) conclude(end *flow.End) (Report, error) {
	r.report.Returned = true
	r.report.Err = end.Err
	r.report.Answer = secret.Redact(end.Result.Text)
	switch {
	case r.run.Status != agent.StatusCompleted:
	case end.Err != nil:
		return r.report, fmt.Errorf("the run completed, and the code now fails: %w", end.Err)
	case r.report.Answer != r.run.Answer:
		return r.report, fmt.Errorf("the answer was %.500q, and the code now gives %.500q", r.run.Answer, r.report.Answer)
	}
	return r.report, nil
}
