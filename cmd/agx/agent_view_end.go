package main

import (
	"cmp"
	"context"
	"errors"
	"path/filepath"
	"strings"

	"github.com/agx-framework/agx/agent"
	"github.com/agx-framework/agx/config"
	"github.com/agx-framework/agx/internal/display"
	"github.com/agx-framework/agx/internal/ids"
)

// resume works on a run, and shows its events. Like Runner.Resume, it may return both a run and an error.
func (v *runView) resume(ctx context.Context, runner *agent.Runner, run *agent.Run) (*agent.Run, error) {
	opts := agent.ResumeOptions{Limits: v.flags.limits, Force: v.flags.force, OnEvent: v.show}
	if v.following {
		return v.resumeByWorkers(ctx, runner, run, opts)
	}
	resumed, err := runner.Resume(ctx, run.ID, opts)
	if errors.Is(err, agent.ErrChanged) {
		return nil, v.needsForce(run)
	}
	return resumed, err
}

// goOn resumes a run in which a decision or a message has just been recorded, and concludes.
func (v *runView) goOn(ctx context.Context, runner *agent.Runner, run *agent.Run, what string) error {
	resumed, err := v.resume(ctx, runner, run)
	if errors.Is(err, agent.ErrBusy) {
		v.note("Recorded. The process that has the run carries on with it.")
		return nil
	}
	if resumed == nil {
		v.note("The %s is recorded, but the run has not gone on.", what)
	}
	return v.conclude(ctx, runner, resumed, err)
}

// needsForce says why a run does not go on without --force, and how to give that.
func (v *runView) needsForce(run *agent.Run) error {
	return usageError("the run was imported, so its tools do not run unasked. "+
		"Check it (agx agent show %s), then go on with:\n  agx agent resume %s --force%s", run.ID, run.ID, v.fileFlags())
}

// fileFlags names the files that this command has used, so that one which is suggested works in any folder.
func (v *runView) fileFlags() string {
	return pathFlag("--team", v.flags.teamFile) + pathFlag("--config", config.File(v.configPath)) + v.recordings.flags()
}

// pathFlag returns "" for no path.
func pathFlag(flag, path string) string {
	if path == "" {
		return ""
	}
	absolute, _ := filepath.Abs(path) // it is empty if the working folder is gone
	return " " + flag + " " + shellWord(cmp.Or(absolute, path))
}

// conclude takes what Runner.Run or resume returned, and returns the command's error. While the run waits and there is
// a person to ask, it asks and goes on. Then it prints the answer and the summary.
func (v *runView) conclude(ctx context.Context, runner *agent.Runner, run *agent.Run, err error) error {
	if v.canAsk() {
		run, err = v.askWhileWaiting(ctx, runner, run, err)
	}
	if run == nil {
		return err
	}

	v.script.flush()
	writeErr := v.printAnswer(run)
	v.summarize(run)

	err = cmp.Or(err, writeErr)
	switch {
	case err == nil && run.Status == agent.StatusWaiting:
		return exitStatus(exitWaiting)
	case errors.Is(err, context.Canceled):
		return exitStatus(exitFailed) // the summary has said how to go on after Ctrl-C
	}
	return err
}

// askWhileWaiting takes and returns what Runner.Run does. It asks about each call that waits, and goes on after each
// decision, until the person has left all that are there.
func (v *runView) askWhileWaiting(
	ctx context.Context, runner *agent.Runner, run *agent.Run, err error,
) (*agent.Run, error) {
	for left := 0; err == nil && ctx.Err() == nil && run.Status == agent.StatusWaiting && left < len(run.Waiting); {
		v.script.flush()
		if err := v.printAnswer(run); err != nil {
			return run, err
		}
		decision, decided := v.askForDecision(ctx, run.Waiting[left])
		if v.typedAhead != "" {
			break
		}
		if !decided {
			left++
			continue
		}
		// A decision that is refused, as for arguments that do not fit, leaves the call waiting to be asked about again.
		if _, err := runner.Decide(ctx, run.ID, decision); err != nil {
			v.report(err)
		}
		run, err = v.resume(ctx, runner, run)
		left = 0
	}
	return run, err
}

// canAsk reports whether a person would see a question, and could answer it.
func (v *runView) canAsk() bool {
	return !v.flags.asJSON && isTerminal(v.stdin) && isTerminal(v.stderr)
}

// printAnswer prints a completed run's answer, or what a waiting one has said meanwhile, unless the same terminal has
// just shown that as progress.
func (v *runView) printAnswer(run *agent.Run) error {
	answer := v.interim
	v.interim = ""
	switch {
	case v.flags.asJSON:
		return nil
	case run.Status == agent.StatusCompleted:
		answer = run.Answer
	case answer == "":
		return nil
	case run.Status != agent.StatusWaiting && !v.brief: // it was shown as progress, which ask leaves out
		return nil
	}
	onScreen := v.live && isTerminal(v.stdout) && v.lastReply == answer
	if onScreen {
		return nil
	}
	return v.printf("%s\n", answer)
}

// flagToRaise holds the flag that lets a run go on past each limit.
var flagToRaise = map[agent.Reason]string{
	agent.ReasonSteps:  " --steps N",
	agent.ReasonTokens: " --tokens N",
	agent.ReasonUSD:    " --usd DOLLARS",
	agent.ReasonTime:   " --time DURATION",
}

// summarize says how a run stands, and gives the commands that would take it further.
func (v *runView) summarize(run *agent.Run) {
	v.script.flush()
	if v.brief && run.Status == agent.StatusCompleted {
		return
	}
	v.note("\nRun %s: %s", run.ID, formatRunStatus(run))
	v.note("  steps %d, tokens %d, cost %s", run.Steps, run.Totals.Tokens(), display.Cost(run.Totals))
	v.note("  conversation %s", run.Conversation)

	// Outside a replay, the reason is the command's own error.
	if cause := causeOf(run.Error, run.Detail); cause != "" && (v.replaying || run.Status == agent.StatusCancelled) {
		v.note("  %s", cause)
	}
	if !run.RetryAt.IsZero() {
		v.note("  a worker tries it again at %s", formatSecond(run.RetryAt))
	}
	if len(run.Signals) > 0 {
		v.note("  signals that no wait has used: %s", indentRest(strings.Join(run.Signals, ", ")))
	}

	v.noteWaits(run)
	switch run.Status {
	case agent.StatusQueued, agent.StatusStopped, agent.StatusFailed, agent.StatusInterrupted:
		v.noteHowToGoOn(run)
	}
}

func (v *runView) noteHowToGoOn(run *agent.Run) {
	if len(run.Forks) > 0 {
		v.note("It has gone on as its fork: agx agent show %s", run.Forks[len(run.Forks)-1])
		return
	}
	lead := "To go on"
	if run.Reason == agent.ReasonStep || run.Reason == agent.ReasonWorkflow {
		lead = "To go on once its code is mended"
	}
	isInProgram := run.Source == nil && v.flags.teamFile == ""
	switch {
	case evaluationOf(run) != "":
		flag := pathFlag("--config", config.File(v.configPath))
		v.note("For its evaluation, and how that goes on: agx eval show %s%s", evaluationOf(run), flag)
	case isInProgram && run.Status == agent.StatusQueued && run.RetryAt.IsZero():
		v.note("%s", whoGoesOn(run))
	case isInProgram && !isForWorkers(run):
		v.note("%s: resume it in %s", lead, ownProgram(run))
	default:
		v.note("%s: agx agent resume %s%s%s", lead, run.ID, v.fileFlags(), flagToRaise[run.Reason])
	}
	if run.Reason == agent.ReasonWorkflow && !run.Imported { // a resume would be given a step's stored error again
		v.note("To take a step again: agx agent fork %s --step STEP%s", run.ID, v.fileFlags())
	}
}

func (v *runView) noteWaits(run *agent.Run) {
	for _, waiting := range run.Waiting {
		v.note("%s", describeWait(waiting))
		if !isPastLimit(waiting) {
			v.note("  %s", indentRest(v.commandToDecide(run, waiting)))
		}
	}
}

func (v *runView) commandToDecide(run *agent.Run, waiting agent.Waiting) string {
	target := run.ID + " --call " + shellWord(waiting.Call) + v.fileFlags()
	switch {
	case waiting.WaitsFor == agent.WaitApproval:
		return "agx agent approve " + target + "    (or deny)"
	case waiting.WaitsFor == agent.WaitAnswer:
		return "agx agent send " + target + " ANSWER"
	case waiting.WaitsFor == agent.WaitResult || waiting.Running:
		return "agx agent settle " + target + " --result " + resultForm(waiting) + "    (or --fail REASON)"
	}
	return "agx agent settle " + target + " --result " + resultForm(waiting) + "    (or --fail REASON, or --retry)"
}

// shellWord quotes text for a command that is suggested. A call's id is the provider's, and may be anything.
func shellWord(text string) string {
	if ids.Plain(text) {
		return text
	}
	return "'" + strings.ReplaceAll(text, "'", `'\''`) + "'"
}
