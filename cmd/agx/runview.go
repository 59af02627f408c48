package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"github.com/agx-framework/agx"
	"github.com/agx-framework/agx/agent"
	"github.com/agx-framework/agx/internal/jsonx"
	"github.com/agx-framework/agx/internal/textx"
)

// runView shows a run: its events as JSON, or its progress on standard error and its answer on standard output.
type runView struct {
	*app
	flags agentFlags
	// speaker is the agent whose words are being printed as they come. Others are printed when they have finished.
	speaker string
}

func (a *app) newRunView(f agentFlags) *runView { return &runView{app: a, flags: f} }

func (v *runView) line(agentName, format string, args ...any) {
	v.endSpeech()
	v.note("%s: %s", agentName, fmt.Sprintf(format, args...))
}

func (v *runView) endSpeech() {
	if v.speaker != "" {
		v.speaker = ""
		v.note("")
	}
}

func (v *runView) show(ev agent.Event) {
	if v.flags.asJSON {
		_ = printLine(v.stdout, ev) // the run matters more than its reader
		return
	}
	switch ev.Name {
	case agent.RunStarted:
		v.note("Run %s", ev.Run)
	case agx.TextDelta, agent.RouteMessageDelta:
		if v.speaker == "" && isTerminal(v.stderr) {
			v.speaker = ev.Agent
			fmt.Fprintf(v.stderr, "%s: ", ev.Agent)
		}
		if v.speaker == ev.Agent {
			fmt.Fprint(v.stderr, printable(ev.Part.Text))
		}
	case agent.UserMessage:
		if len(ev.Attempts) > 0 {
			v.line("transcript", "%s", ev.Response.Text())
		}
	case agent.ModelReplied:
		v.showReply(ev)
	case agent.Routed:
		v.line(ev.Agent, "→ %s: %s", strings.Join(ev.Route.Next, ", "), textx.Excerpt(ev.Route.Instructions, 200))
	case agent.ToolStarted:
		v.line(ev.Agent, "%s %s", ev.Tool, textx.Excerpt(string(ev.Arguments), 200))
	case agent.ToolFinished:
		if ev.Part.IsError {
			v.line(ev.Agent, "%s failed: %s", ev.Tool, textx.Excerpt(ev.Part.Output, 200))
		} else if ev.Tool != "route" {
			v.line(ev.Agent, "%s gave: %s", ev.Tool, textx.Excerpt(ev.Part.Output, 200))
		}
	case agent.RunDecided:
		v.line(ev.Agent, "%s: a person chose to %s", ev.Tool, ev.Action)
	case agent.Summarized:
		v.line(ev.Agent, "summarised its older turns")
	}
}

func (v *runView) showReply(ev agent.Event) {
	if ev.Response == nil {
		return
	}
	text := ev.Response.Text()
	for _, p := range ev.Response.Messages[0].Content {
		if p.Type == agx.PartToolCall && p.Name == "route" {
			text += jsonx.Value(p.Arguments).Get("message_to_human").Text()
		}
	}
	if v.speaker == ev.Agent {
		v.endSpeech()
	} else if text != "" {
		v.line(ev.Agent, "%s", text)
	}
	for _, w := range ev.Response.Warnings {
		if w.Code != agx.WarnSimulated { // the cost says so
			v.line(ev.Agent, "warning: %s", w)
		}
	}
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
		run, err = runner.Resume(ctx, run.ID, agent.ResumeOptions{OnEvent: v.show})
	}
	if run == nil {
		return err
	}
	if v.summarize(run); run.Status == agent.StatusCompleted && !v.flags.asJSON && !isTerminal(v.stdout) {
		v.say("%s\n", run.Answer)
	}
	switch {
	case err == nil && run.Status == agent.StatusWaiting:
		return exitStatus(exitWaiting)
	case errors.Is(err, context.Canceled):
		return exitStatus(exitFailed)
	}
	return err
}

func (v *runView) summarize(run *agent.Run) {
	v.endSpeech()
	v.note("Run %s is %s after %d steps, %d tokens, %s. Its conversation is %s.",
		run.ID, statusText(run), run.Steps, run.Totals.Tokens(), totalCost(run.Totals), run.Conversation)
	for _, w := range run.Waiting {
		v.note("%s", describeWait(w))
		if w.For == agent.WaitApproval {
			v.note("  agx agent approve %s --call %s    (or deny)", run.ID, w.Call)
		} else {
			v.note("  agx agent settle %s --call %s --result TEXT    (or --fail REASON%s)", run.ID, w.Call, map[bool]string{true: ", or --retry"}[w.For == agent.WaitOutcome])
		}
	}
	if run.Status == agent.StatusQueued || run.Status == agent.StatusStopped || run.Status == agent.StatusFailed || run.Status == agent.StatusInterrupted {
		v.note("  agx agent resume %s", run.ID)
	}
}

// describeWait shows the arguments whole: a person must see all that they approve.
func describeWait(w agent.Waiting) string {
	what := fmt.Sprintf("%s %s", w.Tool, escapeControls(w.Arguments))
	switch w.For {
	case agent.WaitApproval:
		return w.Agent + " asks to run " + what
	case agent.WaitResult:
		return w.Agent + " waits for the result of " + what
	}
	return fmt.Sprintf("%s may or may not have run %s: %s", w.Agent, what, w.Detail)
}

func (v *runView) askAbout(ctx context.Context, w agent.Waiting) (_ agent.Decision, asked bool) {
	type choice struct {
		action   agent.Action
		question string
	}
	menu, choices := "[y] approve, [n] deny, [e] edit", map[string]choice{"y": {agent.Approve, ""}, "n": {agent.Deny, "Reason: "}, "e": {agent.Approve, "Arguments as JSON: "}}
	if w.For != agent.WaitApproval {
		menu, choices = "[s] supply the result, [f] fail", map[string]choice{"s": {agent.Supply, "Result: "}, "f": {agent.Fail, "Reason: "}}
	}
	if w.For == agent.WaitOutcome {
		menu, choices["r"] = menu+", [r] run it again", choice{action: agent.Retry}
	}
	v.note("%s", describeWait(w))
	answer, err := v.prompt(ctx, menu+", or Enter to leave it waiting: ")
	key := strings.ToLower(answer[:min(len(answer), 1)])
	chosen, known := choices[key]
	d := agent.Decision{Call: w.Call, Action: chosen.action}
	if known && chosen.question != "" {
		d.Text, err = v.prompt(ctx, chosen.question)
	}
	if key == "e" {
		d.Arguments, d.Text, known = json.RawMessage(d.Text), "", d.Text != ""
	}
	return d, known && err == nil
}
