package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/agx-framework/agx/agent"
)

func (v *runView) resume(ctx context.Context, runner *agent.Runner, id string) (*agent.Run, error) {
	run, err := runner.Resume(ctx, id, agent.ResumeOptions{Limits: v.flags.limits, Force: v.flags.force, OnEvent: v.show})
	if errors.Is(err, agent.ErrChanged) {
		cause := strings.TrimSuffix(err.Error(), ": "+agent.ErrChanged.Error())
		return nil, usageError("%s. Check it (agx agent show %s), then go on with:\n  agx agent resume %[2]s --force%s", cause, id, v.teamFlag())
	}
	return run, err
}

// teamFlag repeats --team in a suggested command.
func (v *runView) teamFlag() string {
	if v.flags.team == "" {
		return ""
	}
	return fmt.Sprintf(" --team %q", v.flags.team)
}

// conclude asks, on a terminal, about what the run waits for, and turns its end into an exit status.
func (v *runView) conclude(ctx context.Context, runner *agent.Runner, run *agent.Run, err error) error {
	for err == nil && run.Status == agent.StatusWaiting && !v.flags.asJSON && isTerminal(v.stdin) && isTerminal(v.stderr) {
		v.endSpeech()
		decision, asked := v.askAbout(ctx, run.Waiting[0])
		if !asked {
			break
		}
		if _, refusal := runner.Decide(ctx, run.ID, decision); refusal != nil {
			v.report(refusal)
		}
		run, err = v.resume(ctx, runner, run.ID)
	}
	if run == nil {
		return err
	}
	v.endSpeech()
	onScreen := v.live && isTerminal(v.stdout) && v.lastReply == run.Answer
	if run.Status == agent.StatusCompleted && !v.flags.asJSON && !onScreen {
		err = cmp.Or(err, v.deliver("%s\n", run.Answer))
	}
	switch v.summarize(run); {
	case err == nil && run.Status == agent.StatusWaiting:
		return exitStatus(exitWaiting)
	case errors.Is(err, context.Canceled):
		return exitStatus(exitFailed)
	}
	return err
}

var limitFlags = map[agent.Reason]string{
	agent.ReasonSteps: " --steps N", agent.ReasonTokens: " --tokens N", agent.ReasonUSD: " --usd DOLLARS", agent.ReasonTime: " --time DURATION",
}

func (v *runView) summarize(run *agent.Run) {
	v.endSpeech()
	v.note("\nRun %s: %s\n  steps %d, tokens %d, cost %s\n  conversation %s",
		run.ID, statusText(run), run.Steps, run.Totals.Tokens(), totalCost(run.Totals), run.Conversation)
	if v.replay && run.Error != nil {
		v.note("  %v", run.Error)
	} else if v.replay && run.Detail != "" {
		v.note("  %s", run.Detail)
	}
	for _, w := range run.Waiting {
		target := run.ID + v.teamFlag()
		if len(run.Waiting) > 1 {
			target += " --call " + w.Call
		}
		switch v.note("%s", describeWait(w)); w.WaitsFor {
		case agent.WaitApproval:
			v.note("  agx agent approve %s    (or deny)", target)
		case agent.WaitResult:
			v.note("  agx agent settle %s --result TEXT    (or --fail REASON)", target)
		default:
			v.note("  agx agent settle %s --result TEXT    (or --fail REASON, or --retry)", target)
		}
	}
	switch run.Status {
	case agent.StatusQueued, agent.StatusStopped, agent.StatusFailed, agent.StatusInterrupted:
		v.note("To go on: agx agent resume %s%s%s", run.ID, v.teamFlag(), limitFlags[run.Reason])
	}
}
